// Blocked right-looking LU of a member that lies in a block's shared memory, and so is read once and written once. It
// lies there by rows, with gesv's right-hand sides as further columns. One warp factors a panel in its registers.
#include "kernels/batched/lanes.cuh"
#include "kernels/common/tiles.cuh"
#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {
namespace {

constexpr int W = 8;

/// Of the block's shared memory: the pivots, and then the rows. Both counts are rounded up to W.
template <class T>
struct Layout {
  int pivots;
  int rows;
  int ld;  ///< an odd multiple of 16 bytes, which avoids bank conflicts

  Layout(int m, int n, int nrhs)
      : pivots(ceil_div(std::min(m, n), W) * W),
        rows(ceil_div(m, W) * W),
        ld((ceil_div(n + nrhs, Pack<T>::size) | 1) * Pack<T>::size) {}
  [[nodiscard]] size_t bytes() const { return pivots * sizeof(int) + rows * sizeof(T) * ld; }
};

template <class T>
class SharedMember {
  static constexpr int size = Pack<T>::size;

 public:
  __device__ SharedMember(const Batch& batch, const MemberOf<T>& p, Layout<T> layout, int nrhs)
      : batch_(batch),
        p_(p),
        pivots_(shared_memory<int>()),
        a_(reinterpret_cast<T*>(pivots_ + layout.pivots)),
        ld_(layout.ld),
        columns_(p.n + nrhs),
        warp_(this_warp()) {}

  __device__ void load() const {
    batch_.is_band ? start_loading_band() : start_loading(p_.a, p_.lda, 0, p_.n);
    start_loading(p_.b, p_.ldb, p_.n, columns_);
    await_copies();
    __syncthreads();
  }

  /// A lane holds up to R rows of a panel.
  template <int R>
  __device__ void factor(bool pivoting) const {
    if (batch_.diagonals.kl == 0) {
      for (int i = threadIdx.x; i < min(p_.m, p_.n); i += blockDim.x) pivots_[i] = i;
      return __syncthreads();
    }
#pragma unroll 1
    for (int k = 0; k < min(p_.m, p_.n); k += W) {
      const int steps = min(W, min(p_.m, p_.n) - k);
      if (warp_ == 0) factor_panel_with_fewest_rows<R>(k, steps, pivoting);
      __syncthreads();
      // A = P A
      if (pivoting) exchange_rows(k, steps);
      __syncthreads();
      if (k + W >= columns_) break;
      // U12 = inv(L11) A12
      substitute(k);
      __syncthreads();
      // A22 = A22 - L21 U12
      subtract(k);
      __syncthreads();
    }
  }

  __device__ void store(bool pivoting) const {
    if (batch_.is_band) store_band();
    for (int i = this_lane(); i < p_.m && !batch_.is_band; i += warp_size) {
#pragma unroll 8
      for (int j = warp_; j < p_.n; j += block_warps()) p_.a[i + j * p_.lda] = at(i, j);
    }
    for (int i = threadIdx.x; i < min(p_.m, p_.n) && pivoting; i += blockDim.x) p_.ipiv.set(i, pivots_[i] + 1);
  }

  /// Counted from 1, or 0. Every warp finds the same.
  __device__ int first_zero_pivot() const {
    unsigned earliest = 0;
    for (int i = this_lane(); i < min(p_.m, p_.n); i += warp_size) {
      if (magnitude(at(i, i)) == 0) earliest = max(earliest, ~static_cast<unsigned>(i));
    }
    return static_cast<int>(~warp_max(earliest) + 1);
  }

  /// Stores X = inv(U) B, since the factorization has applied P and L to B. A warp takes a column.
  __device__ void solve() const {
#pragma unroll 1
    for (int c = p_.n + warp_; c < columns_; c += block_warps()) {
#pragma unroll 1
      for (int end = p_.n; end > 0; end -= warp_size) solve_rows(max(0, end - warp_size), end, c);
    }
  }

 private:
  __device__ T& at(int i, int j) const { return a_[i * ld_ + j]; }
  __device__ Pack<T>* packs(int i, int j) const { return reinterpret_cast<Pack<T>*>(&at(i, j)); }

  __device__ void start_loading(const Stored<T>* from, int64_t ld, int begin, int end) const {
    for (int i = this_lane(); i < p_.m; i += warp_size) {
#pragma unroll 4
      for (int j = begin + warp_; j < end; j += block_warps()) start_copy(from + i + (j - begin) * ld, &at(i, j));
    }
  }

  /// Of the panel at column k.
  __device__ int end_of_rows(int k) const { return min(p_.m, k + W + static_cast<int>(batch_.diagonals.kl)); }

  __device__ void start_loading_band() const {
    for (int i = this_lane(); i < p_.m; i += warp_size) {
#pragma unroll 4
      for (int j = warp_; j < p_.n; j += block_warps()) {
        batch_.diagonals.is_given(i, j) ? start_copy(p_.a + i + j * p_.lda, &at(i, j)) : void(at(i, j) = T{});
      }
    }
  }

  /// A warp takes the columns of a panel, and follows each row back through that panel's exchanges.
  __device__ void store_band() const {
#pragma unroll 1
    for (int k = warp_ * W; k < p_.n; k += block_warps() * W) {
#pragma unroll 1
      for (int i = max(0, k - static_cast<int>(batch_.diagonals.kv)) + this_lane(); i < end_of_rows(k);
           i += warp_size) {
        int row = i;
#pragma unroll
        for (int j = k + W - 1; j >= k; --j) {
          if (j < p_.n && batch_.diagonals.holds(row, j)) p_.a[row + j * p_.lda] = at(i, j);
          if (j < min(p_.m, p_.n)) row = after_exchange(row, j, pivots_[j]);
        }
      }
    }
  }

  template <int R>
  __device__ void factor_panel_with_fewest_rows(int k, int steps, bool pivoting) const {
    constexpr int fewer = R > 4 ? R - 2 : R - 1;
    if constexpr (fewer > 0) {
      if (end_of_rows(k) - k <= fewer * warp_size) return factor_panel_with_fewest_rows<fewer>(k, steps, pivoting);
    }
    factor_panel<R>(k, steps, pivoting);
  }

  /// Rows change places by index, and are stored where they end up. Columns beyond the member's hold anything.
  template <int R>
  __device__ void factor_panel(int k, int steps, bool pivoting) const {
    Pack<T> v[R][W / size];
    int position[R];
#pragma unroll
    for (int q = 0; q < R; ++q) {
      const int row = k + q * warp_size + this_lane();
      position[q] = row < end_of_rows(k) ? row : -1;
#pragma unroll
      for (int p = 0; p < W / size; ++p)
        v[q][p] = row < end_of_rows(k) && k + p * size < ld_ ? packs(row, k)[p] : Pack<T>{};
    }
    __syncwarp();
#pragma unroll
    for (int j = 0; j < W; ++j) {
      if (j >= steps) break;
      eliminate(v, position, k, j, pivoting);
    }
    __syncwarp();
#pragma unroll
    for (int q = 0; q < R; ++q) {
#pragma unroll
      for (int p = 0; p < W / size; ++p) {
        if (position[q] >= 0 && k + p * size < ld_) packs(position[q], k)[p] = v[q][p];
      }
    }
  }

  /// Step j of the panel. The pivot row reaches the other lanes through the member's first rows that the panel has.
  template <int R>
  __device__ __forceinline__ void eliminate(Pack<T> (&v)[R][W / size], int (&position)[R], int k, int j,
                                            bool pivoting) const {
    const auto entry = [&](int q, int c) -> T& { return v[q][c / size].at[c % size]; };
    Candidate mine{key_of(entry(0, j), position[0], k + j, pivoting), position[0], 0};
    T own = entry(0, j);
#pragma unroll
    for (int q = 1; q < R; ++q) {
      const PivotKey key = key_of(entry(q, j), position[q], k + j, pivoting);
      const bool better = beats(key, position[q], mine.key, mine.position);
      if (better) mine = {key, position[q], q};
      if (better) own = entry(q, j);
    }
    // Each lane inverts its candidate while the best is being found.
    const T own_inverse = reciprocal(own);
    const unsigned safe = __ballot_sync(all_lanes, has_safe_reciprocal(own));
    const int winner = WarpArgmax(mine.key.high, this_lane()).winner(mine, this_lane());
    Pack<T>* const u = packs(k + j, k);
#pragma unroll
    for (int q = 0; q < R; ++q) {
#pragma unroll
      for (int p = (j + 1) / size; p < W / size; ++p) {
        if (this_lane() == winner && mine.row == q && k + p * size < ld_) u[p] = v[q][p];
      }
    }
    if (this_lane() == winner) pivots_[k + j] = mine.position;
    const int pivot_position = from_lane(mine.position, winner);
    const T inverse = from_lane(own_inverse, winner);
    __syncwarp();
    Pack<T> pivot_row[W / size];
#pragma unroll
    for (int p = (j + 1) / size; p < W / size; ++p) pivot_row[p] = k + p * size < ld_ ? u[p] : Pack<T>{};
    T multipliers[R];
#pragma unroll
    for (int q = 0; q < R; ++q) multipliers[q] = times(entry(q, j), inverse);
    if (__builtin_expect((safe >> winner & 1) == 0, false)) {
      const T pivot = from_lane(own, winner);
#pragma unroll
      for (int q = 0; q < R; ++q) multipliers[q] = multiplier(entry(q, j), pivot);
    }
#pragma unroll
    for (int q = 0; q < R; ++q) {
      position[q] = after_exchange(position[q], k + j, pivot_position);
      const bool below = position[q] > k + j;
      if (below) entry(q, j) = multipliers[q];
#pragma unroll
      for (int c = j + 1; c < W; ++c) {
        if (below) entry(q, c) = minus_product(entry(q, c), multipliers[q], pivot_row[c / size].at[c % size]);
      }
    }
  }

  __device__ void exchange_rows(int k, int steps) const {
#pragma unroll 1
    for (int outside = (batch_.is_band ? k : 0) + threadIdx.x * size; outside < max(k, columns_ - W);
         outside += blockDim.x * size) {
      const int j = outside < k ? outside : outside + W;
      int pivots[W];
#pragma unroll
      for (int s = 0; s < W; ++s) pivots[s] = pivots_[k + s];
#pragma unroll
      for (int s = 0; s < W; ++s) {
        if (s >= steps) break;
        const Pack<T> rising = *packs(pivots[s], j);
        *packs(pivots[s], j) = *packs(k + s, j);
        *packs(k + s, j) = rising;
      }
    }
  }

  __device__ void substitute(int k) const {
#pragma unroll 1
    for (int j = k + W + threadIdx.x; j < columns_; j += blockDim.x) {
      T x[W];
#pragma unroll
      for (int i = 0; i < W; ++i) x[i] = at(k + i, j);
#pragma unroll
      for (int i = 1; i < W; ++i) {
#pragma unroll
        for (int p = 0; p * size < i; ++p) {
          const Pack<T> l = packs(k + i, k)[p];
#pragma unroll
          for (int e = 0; e < size; ++e) {
            if (p * size + e < i) x[i] = minus_product(x[i], l.at[e], x[p * size + e]);
          }
        }
      }
#pragma unroll
      for (int i = 1; i < W; ++i) at(k + i, j) = x[i];
    }
  }

  /// Rows are the columns of the transpose, so a strip is 32 columns of U12.
  __device__ void subtract(int k) const {
    const int first = k + W;
    const int strips = ceil_div(columns_ - first, warp_size);
    const int tiles = ceil_div(max(0, end_of_rows(k) - first), 8);
    // Each warp takes the same number of tiles, down one strip and on into the next.
    const int share = ceil_div(strips * tiles, block_warps());
    int begin = warp_ * share;
#pragma unroll 1
    for (int left = first; left < columns_; left += warp_size, begin -= tiles) {
      const int top = first + 8 * max(0, begin);
      const int rows = min(end_of_rows(k), first + 8 * (begin + share)) - top;
      if (rows <= 0) continue;
      Strip<T, W> strip;
      strip.gather([&](int c, int i) { return left + c < columns_ ? at(k + i, left + c) : T{}; });
      strip.template gemm<(sizeof(T) > 8 ? 8 : 16)>(&at(top, k), ld_, &at(top, left), ld_, first_rows(columns_ - left),
                                                    rows);
    }
  }

  /// Up to 32 rows of column c, whose later ones are solved.
  __device__ void solve_rows(int begin, int end, int c) const {
    // Lanes beyond the last row repeat it.
    const int i = min(begin + this_lane(), end - 1);
    const Diagonal<T> diagonal(at(i, i));
    const auto kv = static_cast<int>(batch_.diagonals.kv);
    T x = at(i, c);
#pragma unroll 8
    for (int j = end; j < min(p_.n, end + kv); ++j) x = minus_product(x, at(i, j), at(j, c));
    const auto substitute_with = [&](auto divide) {
#pragma unroll 4
      for (int j = end - 1; j > begin && kv > 0; --j) {
        const T u = at(i, j);
        const T solved = from_lane(divide(x), j - begin);
        if (i < j) x = minus_product(x, u, solved);
      }
      x = divide(x);
    };
    if (diagonal.all_safe) {
      substitute_with([&](T y) { return times(y, diagonal.inverse); });
    } else {
      substitute_with([&](T y) { return divide_by_any(y, diagonal.value); });
    }
    __syncwarp();
    if (begin + this_lane() < end) p_.b[i + (c - p_.n) * p_.ldb] = at(i, c) = x;
    __syncwarp();
  }

  const Batch& batch_;
  const MemberOf<T>& p_;
  int* pivots_;
  T* a_;
  int ld_;
  int columns_;
  int warp_;
};

template <int R>
constexpr int most_threads = R <= 2 ? 128 : 256;

/// What fits in a multiprocessor's registers, with R rows of a panel and 56 more for each thread.
template <class T, int R>
constexpr int resident_blocks = std::max<int>(1, (64 << 10) / most_threads<R> / (R * W * sizeof(T) / 4 + 56));

template <class T, int R>
__global__ __launch_bounds__(most_threads<R>,
                             resident_blocks<T, R>) void factor_shared(const __grid_constant__ Batch batch,
                                                                       int64_t first_block, Layout<T> layout,
                                                                       bool solves) {
  const int64_t index = first_block + blockIdx.x;
  const MemberOf<T> p = member_of<T>(batch, index);
  const SharedMember<T> member(batch, p, layout, solves ? p.nrhs : 0);
  member.load();
  member.template factor<R>(batch.pivoting);
  member.store(batch.pivoting);
  const int info = member.first_zero_pivot();
  if (threadIdx.x == 0) batch.report(index, p.error != 0 ? p.error : info);
  if (info == 0) member.solve();
}

/// The most rows of a panel that a lane holds.
template <class T>
constexpr int most_lane_rows = sizeof(T) > 8   ? 4
                               : sizeof(T) > 4 ? 6
                                               : 8;

template <class T>
Layout<T> layout_of(const Batch& batch, bool solves) {
  return {static_cast<int>(batch.m.value), static_cast<int>(batch.n.value),
          solves ? static_cast<int>(batch.nrhs.value) : 0};
}

template <class T, int R>
cudaError_t launch_shared(const Queue& queue, const Batch& batch, const BatchTuning& tuning, bool solves) {
  const Layout<T> layout = layout_of<T>(batch, solves);
  // The fewer members a multiprocessor holds, the more warps each gets.
  const int64_t held =
      std::min<int64_t>(blocks_with_room(queue, layout.bytes()), ceil_div(batch.count, queue.multiprocessors));
  const int warps = std::min(tuning.shared_factor_warps, resident_blocks<T, R> * most_threads<R> / warp_size);
  const int threads = std::clamp<int>(warps / held * warp_size, warp_size, most_threads<R>);
  return launch_batch(queue, {batch.count, threads, layout.bytes()}, factor_shared<T, R>, batch, layout, solves);
}

}  // namespace

template <class T>
bool factors_in_shared_memory(const Queue& queue, const Batch& batch, const BatchTuning& tuning, bool solves) {
  using E = Element<T>;
  if (batch.m.value > most_lane_rows<E> * warp_size || batch.n.value > queue.shared_bytes) return false;
  const int held = blocks_with_room(queue, layout_of<E>(batch, solves).bytes());
  if (batch.has_fewer_than(queue.multiprocessors + 1)) return held > 0;
  // During a panel, only another member can keep the multiprocessor busy. B is worth a fifth of those at most.
  return batch.m.value <= tuning.shared_factor_rows && held > 1 &&
         5 * held >= 4 * blocks_with_room(queue, layout_of<E>(batch, false).bytes());
}

template <class T>
cudaError_t factor_in_shared_memory(const Queue& queue, const Batch& batch, const BatchTuning& tuning, bool solves) {
  using E = Element<T>;
  if (batch.m.value <= 2 * warp_size) return launch_shared<E, 2>(queue, batch, tuning, solves);
  if (batch.m.value <= 4 * warp_size) return launch_shared<E, 4>(queue, batch, tuning, solves);
  return launch_shared<E, most_lane_rows<E>>(queue, batch, tuning, solves);
}

#define INSTANTIATE(T)                                                                             \
  template bool factors_in_shared_memory<T>(const Queue&, const Batch&, const BatchTuning&, bool); \
  template cudaError_t factor_in_shared_memory<T>(const Queue&, const Batch&, const BatchTuning&, bool);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
