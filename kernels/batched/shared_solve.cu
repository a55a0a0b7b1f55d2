// Solves for columns that stay in a block's shared memory from the first sweep to the last, while the factors pass by.
// A short band is first copied there too, as a dense matrix whose L has all the exchanges.
#include "kernels/batched/block_row.cuh"
#include "kernels/batched/check.cuh"
#include "kernels/batched/rescale.cuh"

namespace getrf::kernels {
namespace {

constexpr int W = 16;

template <class T>
__host__ __device__ constexpr int column_length(int n) {
  return padded<T>(ceil_div(n, W) * W);
}

/// A row number for each row, and then what BlockRow needs.
template <class T>
constexpr size_t shared_bytes(int n, int columns) {
  return ceil_div(n, W) * W * sizeof(int) + BlockRow<T, W>::shared_bytes(columns, column_length<T>(n));
}

/// That a band adds, with an odd leading dimension against bank conflicts.
template <class T>
size_t bytes_of_copy(const Batch& batch) {
  return batch.is_band ? batch.n.value * (batch.n.value | 1) * sizeof(T) : 0;
}

template <class T, bool inverting, bool IsBand>
class SharedColumns {
 public:
  __device__ SharedColumns(const Batch& batch, const MemberOf<T>& p, int first, int columns)
      : batch_(batch),
        p_(p),
        first_(first),
        columns_(columns),
        ld_(column_length<T>(p.n)),
        sources_(shared_memory<int>()),
        top_(reinterpret_cast<T*>(sources_ + ceil_div(p.n, W) * W), ld_),
        x_(top_.columns()),
        warp_(this_warp()) {}

  __device__ void solve(int64_t index) const {
    const bool unsafe_pivot = inverting && sees_unsafe_pivot<T>(p_);
    find_sources();
    inverting ? load_identity() : load();
    if (IsBand) await_copies(), __syncthreads();
    Operator<T> a = IsBand ? Operator<T>(copy_of_band(), p_.n | 1) : Operator<T>(p_, transposed());
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
      // The identity's columns are zero above their diagonal, and stay so in the first sweep.
      const int zeros = inverting && pass == 0 ? first_ : BlockRow<T, W>::no_zeros;
      if (!IsBand || pass == 1 || batch_.diagonals.kl > 0)
        top_.sweep(a, max(0, zeros) / W * W, p_.n, columns_, (pass == 0) != transposed(), zeros);
      if (pass == 1) break;
      // With rows and columns in reverse order, an upper triangle is a lower one.
      a = a.reversed(p_.n);
      reverse_rows();
    }
    store();
    if (inverting)
      rescale_in_block<T>(batch_, index, unsafe_pivot, first_, columns_, sources_,
                          [&](int j) { return x_[p_.n - 1 + j * ld_]; });
  }

 private:
  __device__ bool transposed() const { return !inverting && !IsBand && batch_.transposed; }
  __device__ T* copy_of_band() const { return x_ + ceil_div(columns_, 8) * 8 * ld_; }

  /// Row i of P B is row sources_[i] of B, and column i of inv(L U) is column sources_[i] of inv(A).
  __device__ void find_sources() const {
    int* const pivots = reinterpret_cast<int*>(x_);
    for (int i = threadIdx.x; i < p_.n; i += blockDim.x) pivots[i] = static_cast<int>(p_.ipiv[i]) - 1;
    __syncthreads();
    for (int i = (inverting ? first_ : 0) + threadIdx.x; i < (inverting ? first_ + columns_ : p_.n); i += blockDim.x) {
      int source = i;
#pragma unroll 8
      for (int s = p_.n - 1; s >= 0; --s) {
        if constexpr (IsBand) {
          T* const to = copy_of_band() + i + s * (p_.n | 1);
          batch_.diagonals.holds(source, s) ? start_copy(p_.a + source + s * p_.lda, to) : void(*to = T{});
        }
        source = after_exchange(source, s, pivots[s]);
      }
      sources_[i] = source;
    }
    __syncthreads();
  }

  __device__ void load_identity() const {
    for (int i = this_lane(); i < p_.n; i += warp_size) {
#pragma unroll 4
      for (int j = warp_; j < columns_; j += block_warps()) x_[i + j * ld_] = one_if<T>(i == first_ + j);
    }
  }

  __device__ void load() const {
    for (int i = this_lane(); i < p_.n; i += warp_size) {
      const Stored<T>* const row = p_.b + (batch_.transposed ? i : sources_[i]) + first_ * p_.ldb;
#pragma unroll 4
      for (int j = warp_; j < columns_; j += block_warps()) start_copy(row + j * p_.ldb, x_ + i + j * ld_);
    }
    if (std::is_floating_point_v<T> || !batch_.conjugated) return;
    // A^H X = B is A^T conj(X) = conj(B).
    await_copies();
    for (int i = this_lane(); i < p_.n; i += warp_size) {
#pragma unroll 1
      for (int j = warp_; j < columns_; j += block_warps()) x_[i + j * ld_] = conjugate_if(true, x_[i + j * ld_]);
    }
  }

  __device__ void reverse_rows() const {
    for (int i = this_lane(); i < p_.n / 2; i += warp_size) {
#pragma unroll 4
      for (int j = warp_; j < columns_; j += block_warps()) {
        T* const column = x_ + j * ld_;
        const T upper = column[i];
        column[i] = column[p_.n - 1 - i];
        column[p_.n - 1 - i] = upper;
      }
    }
  }

  __device__ void store() const {
    for (int i = this_lane(); i < p_.n; i += warp_size) {
      Stored<T>* const row = p_.b + (transposed() ? sources_[i] : i);
#pragma unroll 4
      for (int j = warp_; j < columns_; j += block_warps()) {
        const int column = inverting ? sources_[first_ + j] : first_ + j;
        row[column * p_.ldb] = conjugate_if(!inverting && batch_.conjugated, x_[p_.n - 1 - i + j * ld_]);
      }
    }
  }

  const Batch& batch_;
  const MemberOf<T>& p_;
  int first_;
  int columns_;
  int ld_;
  int* sources_;
  BlockRow<T, W> top_;
  T* x_;
  int warp_;
};

/// The inverse has its own kernel, so that neither it nor a solve gives registers to the other's branches.
template <class T, bool inverting, bool IsBand = false>
__global__ __launch_bounds__(most_member_threads, 1) void solve_shared(const __grid_constant__ Batch batch,
                                                                       int64_t first_block, int parts, int chunk) {
  const Task task(first_block + blockIdx.x, parts);
  const MemberOf<T> p = member_of<T>(batch, task.member);
  int first = task.part * chunk;
  int columns = min(chunk, p.nrhs - first);
  if (!check_in_block<T>(batch, task.member, p, task.part == 0) || columns <= 0) return;
#pragma unroll 1
  for (;;) {
    SharedColumns<T, inverting, IsBand>(batch, p, first, columns).solve(task.member);
    first += parts * chunk;
    columns = min(chunk, p.nrhs - first);
    // Inverses never vary in size, so each has a task for every chunk.
    if (inverting || columns <= 0) return;
    __syncthreads();
  }
}

/// A multiple of 8.
template <class T>
int columns_within(int n, int64_t bytes) {
  const int64_t room = bytes - static_cast<int64_t>(shared_bytes<T>(n, 0));
  return static_cast<int>(std::max<int64_t>(0, room) / (column_length<T>(n) * sizeof(T)) / 8 * 8);
}

}  // namespace

template <class T>
bool solves_in_shared_memory(const Queue& queue, const Batch& batch) {
  return batch.n.value <= queue.shared_bytes &&
         columns_within<Element<T>>(static_cast<int>(batch.n.value),
                                    queue.shared_bytes - static_cast<int64_t>(bytes_of_copy<T>(batch))) > 0;
}

template <class T>
cudaError_t solve_in_shared_memory(const Queue& queue, const Batch& batch, const BatchTuning& tuning) {
  using E = Element<T>;
  const int n = static_cast<int>(batch.n.value);
  const int nrhs = std::max(1, static_cast<int>(batch.nrhs.value));
  const int64_t copy = bytes_of_copy<E>(batch);
  // Few columns make a block read the factors for little work, and many leave room for too few blocks.
  int widest =
      std::clamp(columns_within<E>(n, tuning.solve_bytes), tuning.solve_fewest_columns, tuning.solve_most_columns);
  widest = std::min<int64_t>({widest, columns_within<E>(n, queue.shared_bytes - copy),
                              ceil_div(batch.count * nrhs, 8 * queue.multiprocessors) * 8});
  const int chunk = ceil_div(nrhs, 8 * ceil_div(nrhs, widest)) * 8;
  const int parts = parts_of_columns(queue, batch, chunk);
  const size_t bytes = shared_bytes<E>(n, chunk) + copy;
  const int64_t held =
      std::min<int64_t>(blocks_with_room(queue, bytes), ceil_div(batch.count * parts, queue.multiprocessors));
  const int tiles = ceil_div(n, warp_size) * chunk / 8;
  const int warps =
      std::clamp<int>(most_member_threads / warp_size / held, ceil_div(chunk, warp_size), std::max(4, tiles));
  const auto kernel = batch.is_band                            ? solve_shared<E, false, true>
                      : batch.routine == Batch::Routine::getri ? solve_shared<E, true>
                                                               : solve_shared<E, false>;
  return launch_batch(queue, {batch.count * parts, warps * warp_size, bytes}, kernel, batch, parts, chunk);
}

#define INSTANTIATE(T)                                                  \
  template bool solves_in_shared_memory<T>(const Queue&, const Batch&); \
  template cudaError_t solve_in_shared_memory<T>(const Queue&, const Batch&, const BatchTuning&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
