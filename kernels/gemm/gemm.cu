// C -= op(A) B on the FP64 tensor cores, for operands at any alignment. Single precision is widened in the registers.
// Whatever the tile, an entry's terms are added in the order of the inner index.
//
// A complex product is a real one of twice the height and depth, in which each entry of A stands for [re -im; im re].
#include <complex>

#include "kernels/common/tiles.cuh"
#include "kernels/gemm/integer_layout.cuh"
#include "kernels/ordered_kernels.hpp"

namespace getrf::kernels {
namespace {

constexpr int depth = 16;  // of the inner index, in one stage of shared memory

/// A block's square or oblong of C, shared among 2 by `WarpsAcross` warps. An element is `Parts` reals in a column.
template <class R, int Parts, int Rows, int Columns, int Stages, int WarpsAcross = 2>
class Tile {
 public:
  static constexpr int threads = 2 * WarpsAcross * warp_size;

 private:
  // With these distances, the threads that read together meet different banks.
  static constexpr int lda = Rows + 32 / sizeof(R);
  static constexpr int ldb = depth + 4;
  static constexpr int a_columns = depth / Parts;
  static constexpr int stage_size = a_columns * lda + Columns * ldb;
  // One instruction multiplies 16 x 4 by 4 x 8.
  static constexpr int down = Rows / 2 / 16;
  static constexpr int across = Columns / WarpsAcross / 8;

 public:
  using Real = R;
  static constexpr size_t shared_bytes = Stages * stage_size * sizeof(R);
  static int64_t count(Matrix<R> c) { return ceil_div(c.m, Rows) * ceil_div(c.n, Columns); }

  __device__ Tile(OperandForm form, Matrix<const R> a, Matrix<const R> b, Matrix<R> c, integer::Verdicts only)
      : a_(a), b_(b), c_(c), unfetched_(static_cast<int>(b.m)) {
    // Blocks sweep a band of rows at a time, so that its part of A stays in the L2 cache.
    constexpr unsigned band = 1024 / Rows;
    const auto per_band = band * static_cast<unsigned>(ceil_div(c.n, Columns));
    const unsigned first = blockIdx.x / per_band * band;
    const unsigned height = min(band, static_cast<unsigned>(ceil_div(c.m, Rows)) - first);
    const int64_t top = int64_t{first + blockIdx.x % per_band % height} * Rows;
    const int64_t left = int64_t{blockIdx.x % per_band / height} * Columns;
    rows_ = static_cast<int>(min(c.m - top, int64_t{Rows}));
    columns_ = static_cast<int>(min(c.n - left, int64_t{Columns}));
    own_columns_ = first_rows(columns_ - warp_column());
    wanted_ = true;
    if (only.tiles != nullptr) {
      own_columns_ &= only.refused(top / Parts, left + warp_column());
      wanted_ = __syncthreads_or(own_columns_ != 0) != 0;
    }
    // The threads with an odd inner index and an even row hold the -im of a complex entry. A conjugate swaps the two.
    const int conjugated = form == OperandForm::conjugate_transposed ? 1 : 0;
    sign_ = thread() % 2 != conjugated && own_row() % 2 == conjugated ? 1U << 31 : 0;
    const int64_t row = top + min(thread() % Rows, rows_ - 1);
    if (form != OperandForm::plain) a_.ld = Parts;
    a_.data += (form == OperandForm::plain ? row : row / Parts * a.ld + row % Parts) + thread() / Rows * a_.ld;
    b_.data += thread() % depth + (left + thread() / depth) * b.ld;
    c_.data += top + left * c.ld;
  }

  __device__ void run() {
    if (!wanted_) return;
    constexpr int steps = depth / 4;
    const int slices = ceil_div(unfetched_, depth);
#pragma unroll
    for (int stage = 0; stage < Stages - 1; ++stage) fetch(stage, 0, 1);
    Factors factors[2];
    await_stage();
    load(factors[0], 0, 0);
    int reading = 0;
    int writing = Stages - 1;
#pragma unroll 1
    for (int left = slices; left > 0; --left) {
      if (left == min(slices, 4)) prefetch_c();
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        if (step == steps - 1) {
          await_stage();
          writing = reading;
          reading = reading + 1 == Stages ? 0 : reading + 1;
        }
        load(factors[(step + 1) % 2], reading, (step + 1) % steps);
#pragma unroll
        for (int i = 0; i < down; ++i) {
          const double2 a = {with_sign(factors[step % 2].a[i][0]), with_sign(factors[step % 2].a[i][1])};
#pragma unroll
          for (int j = 0; j < across; ++j) add_product(sum_[i][j], a, factors[step % 2].b[j]);
          // Copies are spread between the products, so that the tensor cores never wait for their issue.
          if (step < steps - 1) fetch(writing, step * down + i, (steps - 1) * down);
        }
      }
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    subtract_from_c();
  }

 private:
  struct Factors {
    R a[down][2];
    R b[across];
  };

  __device__ static int thread() { return static_cast<int>(threadIdx.x); }
  __device__ static int own_row() { return thread() / warp_size % 2 * (Rows / 2) + thread() % warp_size / 4; }
  __device__ static int warp_column() { return thread() / warp_size / 2 * (Columns / WarpsAcross); }

  __device__ static void copy_or_zero(R* shared, const R* global, bool present) {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(global), "n"(sizeof(R)),
                 "r"(present ? int{sizeof(R)} : 0)
                 : "memory");
  }

  /// Starts one of `pieces` of the copies that bring the next slice of A and B.
  __device__ void fetch(int stage, int piece, int pieces) {
    constexpr int a_stride = threads / Rows;
    constexpr int b_stride = threads / depth;
    R* const to = shared_memory<R>() + stage * stage_size;
#pragma unroll
    for (int k = 0; k < a_columns; k += a_stride) {
      if (k * pieces / a_columns != piece) continue;
      const int column = k + thread() / Rows;
      copy_or_zero(to + thread() % Rows + column * lda, a_.data, column * Parts < unfetched_);
      a_.data += a_stride * a_.ld;
    }
#pragma unroll
    for (int j = 0; j < Columns; j += b_stride) {
      if (j * pieces / Columns != piece) continue;
      const int row = thread() % depth;
      const int column = j + thread() / depth;
      copy_or_zero(to + a_columns * lda + row + column * ldb, b_.data, row < unfetched_ && column < columns_);
      b_.data += b_stride * b_.ld;
    }
    if (piece + 1 < pieces) return;
    b_.data += depth - Columns * b_.ld;
    unfetched_ -= depth;
    asm volatile("cp.async.commit_group;" ::: "memory");
  }

  __device__ static void await_stage() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Stages - 2) : "memory");
    __syncthreads();
  }

  __device__ static void load(Factors& factors, int stage, int step) {
    const R* const from = shared_memory<R>() + stage * stage_size;
    const int k = step * 4 + thread() % 4;
    const R* const a = from + (own_row() ^ thread() % Parts) + k / Parts * lda;
    const R* const b = from + a_columns * lda + k + (warp_column() + thread() % warp_size / 4) * ldb;
#pragma unroll
    for (int j = 0; j < across; ++j) factors.b[j] = b[j * 8 * ldb];
#pragma unroll
    for (int i = 0; i < 2 * down; ++i) factors.a[i / 2][i % 2] = a[i * 8];
  }

  __device__ double with_sign(double a) const {
    if constexpr (Parts == 1) return a;
    return __hiloint2double(static_cast<int>(__double2hiint(a) ^ sign_), __double2loint(a));
  }

  __device__ static void add_product(double (&c)[4], double2 a, double b) {
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
                 : "d"(a.x), "d"(a.y), "d"(b));
  }

  __device__ void prefetch_c() const {
    constexpr int line = 128 / sizeof(R);
    constexpr int lines = Rows / line + 1;
#pragma unroll 1
    for (int i = thread(); i < columns_ * lines; i += threads) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(c_.data + min(i % lines * line, rows_ - 1) + i / lines * c_.ld));
    }
  }

  /// The L2 cache adds, so that the block need not wait for C. Each entry gets one addition, so the bits repeat.
  /// In single precision it would flush subnormal numbers.
  __device__ void subtract_from_c() const {
#pragma unroll
    for (int j = 0; j < across; ++j) {
#pragma unroll
      for (int e = 0; e < 4; ++e) {
#pragma unroll
        for (int i = 0; i < down; ++i) {
          const int row = own_row() + i * 16 + e / 2 * 8;
          const int column = j * 8 + thread() % 4 * 2 + e % 2;
          if (row >= rows_ || (own_columns_ >> column & 1) == 0) continue;
          R* const entry = c_.data + row + (warp_column() + column) * c_.ld;
          if constexpr (std::is_same_v<R, double>) {
            atomicAdd(entry, -sum_[i][j][e]);
          } else {
            *entry = static_cast<R>(__ldg(entry) - sum_[i][j][e]);
          }
        }
      }
    }
  }

  Matrix<const R> a_;  ///< from the thread's next copy on
  Matrix<const R> b_;  ///< likewise
  Matrix<R> c_;        ///< from the tile's corner on
  bool wanted_;
  unsigned own_columns_;  ///< a bit for each of the warp's that is to be written
  unsigned sign_;
  int unfetched_;
  int rows_;
  int columns_;
  double sum_[down][across][4] = {};
};

template <class Tile, int Blocks, class R = typename Tile::Real>
__global__ __launch_bounds__(Tile::threads, Blocks) void gemm_kernel([[maybe_unused]] OperandForm form,
                                                                     [[maybe_unused]] Matrix<const R> a,
                                                                     [[maybe_unused]] Matrix<const R> b,
                                                                     [[maybe_unused]] Matrix<R> c,
                                                                     [[maybe_unused]] integer::Verdicts only) {
  // probe_device reports no clusters for older code, so it is never launched.
#if __CUDA_ARCH__ >= 900
  await_previous_kernel();
  admit_next_kernel();
  Tile(form, a, b, c, only).run();
#endif
}

template <class Tile, int Blocks, class R = typename Tile::Real>
cudaError_t launch_tiles(const Queue& queue, OperandForm form, Matrix<const R> a, Matrix<const R> b, Matrix<R> c,
                         integer::Verdicts only) {
  return launch(queue, {Tile::count(c), Tile::threads, Tile::shared_bytes, Launch::independent, Start::early},
                gemm_kernel<Tile, Blocks>, form, a, b, c, only);
}

template <class T>
using RealOf = decltype(std::real(T{}));
template <class T>
constexpr int parts = sizeof(T) / sizeof(RealOf<T>);
template <class T>
using Large = Tile<RealOf<T>, parts<T>, 128, 64, 3>;

template <class T>
auto as_real(Matrix<T> a) {
  using Real = std::conditional_t<std::is_const_v<T>, const RealOf<T>, RealOf<T>>;
  return Matrix<Real>{reinterpret_cast<Real*>(a.data), a.m * parts<T>, a.n, a.ld * parts<T>};
}

/// cuBLAS has its full rate only where every column starts at a sector of memory.
template <class T>
bool aligned_for_cublas(Matrix<T> a) {
  constexpr size_t sector = 32;
  return a.ld * sizeof(T) % sector == 0 && reinterpret_cast<uintptr_t>(a.data) % sector == 0;
}

}  // namespace

template <class T>
bool gemm_beats_cublas(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  const Tuning& tuning = queue.tuning;
  if (queue.largest_cluster == 0 || a.n > tuning.gemm_deepest) return false;
  const bool aligned = aligned_for_cublas(a) && aligned_for_cublas(b) && aligned_for_cublas(c);
  // A complex product copies half as much of A for each instruction, and so keeps up with cuBLAS at any size.
  return parts<T> == 2 || a.n <= tuning.gemm_shallow || c.m * c.n <= tuning.gemm_multiplies / a.n || !aligned;
}

template <class T>
cudaError_t ordered_gemm(const Queue& queue, OperandForm form, Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  using Small = Tile<RealOf<T>, parts<T>, 32, 32, 5>;
  const bool large = Large<T>::count(as_real(c)) > queue.multiprocessors && c.n > 32;
  return (large ? launch_tiles<Large<T>, 2> : launch_tiles<Small, 4>)(queue, form, as_real(a), as_real(b), as_real(c),
                                                                      {});
}

template <class T>
cudaError_t gemm(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  return ordered_gemm(queue, OperandForm::plain, a, b, c);
}

template <class T>
cudaError_t integer::gemm_refused(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
                                  Verdicts verdicts) {
  // These products are deep, and in real double precision a larger tile then saves more copies than it costs.
  if constexpr (std::is_same_v<T, double>) {
    return launch_tiles<Tile<double, 1, 128, 128, 5, 4>, 1>(queue, OperandForm::plain, a, b, c, verdicts);
  } else {
    return launch_tiles<Large<T>, 2>(queue, OperandForm::plain, as_real(a), as_real(b), as_real(c), verdicts);
  }
}

#define INSTANTIATE(T)                                                                                       \
  template cudaError_t ordered_gemm(const Queue&, OperandForm, Matrix<const T>, Matrix<const T>, Matrix<T>); \
  template cudaError_t integer::gemm_refused(const Queue&, Matrix<const T>, Matrix<const T>, Matrix<T>, Verdicts);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

#define INSTANTIATE_DOUBLE(T)                                                                 \
  template bool gemm_beats_cublas(const Queue&, Matrix<const T>, Matrix<const T>, Matrix<T>); \
  template cudaError_t gemm(const Queue&, Matrix<const T>, Matrix<const T>, Matrix<T>);
INSTANTIATE_DOUBLE(double)
INSTANTIATE_DOUBLE(std::complex<double>)

}  // namespace getrf::kernels
