// A triangular solve for many columns on Hopper's FP64 tensor cores, after row exchanges if there are any.
//
// A block holds a few columns of B in shared memory. Each warp takes 8 or 16 of their rows into registers, subtracts
// the tiles of 8 rows above as these are solved, and then solves its own. It works on the transpose, whose accumulators
// have the layout of a product's first operand. Nothing is inverted, and single precision is widened in the registers.
#include <algorithm>

#include "kernels/common/tiles.cuh"
#include "kernels/laswp/pivot_rows.cuh"
#include "kernels/trsm/system.cuh"

namespace getrf::kernels {
namespace {

/// A block has `Across` products' worth of columns.
template <class T, bool Unit, int Across>
class WideTrsm {
  static constexpr bool complex = sizeof(T) > sizeof(Magnitude<T>);
  using Wide = std::conditional_t<complex, Complex<double>, double>;
  static constexpr int tile = 8;
  static constexpr int down = complex ? 1 : 2;  ///< the tiles that a warp takes at a time
  /// A product takes 16 real columns, or both parts of 8 complex ones. Lane 4 g + t has rows 2 t and 2 t + 1 of each
  /// eighth column from g on.
  static constexpr int lane_columns = complex ? Across : 2 * Across;

 public:
  static constexpr int threads = 256;
  static constexpr int columns = tile * lane_columns;
  static constexpr int most_rows = largest_wide_trsm;
  static_assert(threads == widest_wide_laswp_trsm, "a thread makes each exchange");

  struct alignas(16) Shared {
    /// For each warp. At first it holds the plan of the exchanges, at 12 bytes each.
    T diagonal[std::max<int>(threads / warp_size, 12 * threads / sizeof(T[down][tile][tile]))][down][tile][tile];
    uint64_t solved[most_rows / tile];  ///< a barrier for each tile
  };

  __host__ __device__ static int held_ld(int rows) { return padded<T>(ceil_div(rows, warp_size) * warp_size); }
  static size_t shared_bytes(int rows) { return sizeof(Shared) + columns * held_ld(rows) * sizeof(T); }

  __device__ explicit WideTrsm(const System<T>& system)
      : s_(system),
        shared_(*shared_memory<Shared>()),
        held_(reinterpret_cast<T*>(&shared_ + 1)),
        n_(static_cast<int>(system.n)),
        ldh_(held_ld(n_)),
        warp_(this_warp()) {}

  __device__ void run(Exchanges exchanges) {
    const int64_t first_column = blockIdx.x * int64_t{columns};
    const int count = static_cast<int>(min(s_.columns - first_column, int64_t{columns}));
    T* const b = s_.b + first_column * s_.ldb;
    if (threadIdx.x < most_rows / tile)
      asm volatile("mbarrier.init.shared.b64 [%0], 32;" ::"r"(barrier(threadIdx.x * tile)) : "memory");
    prefetch_triangle();
    await_previous_kernel();
    admit_next_kernel();
    if (Unit && exchanges.count > 0) {
      gather_pivot_rows(exchanges, n_, b, s_.ldb, count, held_, ldh_, &shared_.diagonal);
    } else {
      for_each_entry(b, count, [](T& held, const T& entry) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address(&held)), "l"(&entry), "n"(sizeof(T))
                     : "memory");
      });
      asm volatile("cp.async.wait_all;" ::: "memory");
      __syncthreads();
    }
#pragma unroll 1
    for (int first = warp_ * down * tile; first < n_; first += threads / warp_size * down * tile) solve_rows(first);
    __syncthreads();
    for_each_entry(b, count, [](const T& held, T& entry) { entry = held; });
  }

 private:
  struct alignas(2 * sizeof(T) > 16 ? 16 : 2 * sizeof(T)) Pair {
    T at[2];
  };
  /// Eight rows of X.
  struct Rows {
    Wide at[lane_columns][2];
  };
  /// Eight columns of the triangle in the warp's rows. A lane has columns 2 t and 2 t + 1 of each eighth row from g on.
  struct Factors {
    T at[down][2];
  };

  __device__ static int lane() { return threadIdx.x % warp_size; }
  __device__ static int g() { return lane() / 4; }
  __device__ static int t() { return lane() % 4; }
  __device__ static unsigned address(const void* shared) {
    return static_cast<unsigned>(__cvta_generic_to_shared(shared));
  }
  __device__ unsigned barrier(int row) const { return address(&shared_.solved[row / tile]); }

  __device__ static Wide widened(T x) {
    if constexpr (complex)
      return {x.re, x.im};
    else
      return x;
  }
  __device__ static T narrowed(Wide x) {
    if constexpr (complex)
      return {static_cast<Magnitude<T>>(x.re), static_cast<Magnitude<T>>(x.im)};
    else
      return static_cast<T>(x);
  }

  /// Rows beyond the last repeat it. What they give reaches no row that counts.
  __device__ const T& entry(int row, int column) const {
    return s_.a[min(row, n_ - 1) * s_.row_stride + min(column, n_ - 1) * s_.column_stride];
  }

  __device__ void prefetch_triangle() const {
    constexpr int line = 128 / sizeof(T);
    const bool by_columns = abs(s_.row_stride) == 1;
    const int lines = ceil_div(n_, line);
    for (int64_t i = blockIdx.x * int64_t{threads} + threadIdx.x; i < lines * n_; i += gridDim.x * int64_t{threads}) {
      const int along = static_cast<int>(i) % lines * line;
      const int other = static_cast<int>(i) / lines;
      if (by_columns ? along + line > other : along <= other)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(by_columns ? &entry(along, other) : &entry(other, along)));
    }
  }

  template <class Visit>
  __device__ void for_each_entry(T* b, int count, Visit visit) const {
    for (int j = warp_; j < count; j += threads / warp_size) {
#pragma unroll 4
      for (int i = lane(); i < n_; i += warp_size) visit(held_[i + j * ldh_], b[i * s_.b_stride + j * s_.ldb]);
    }
  }

  __device__ Pair& held(int row, int c) const {
    // In this order of the columns, the lanes that read together meet different banks.
    constexpr int together = 16 / sizeof(T);
    const int column = together == 1 ? g() : g() % together * (tile / together) + g() / together;
    return *reinterpret_cast<Pair*>(held_ + row + 2 * t() + (column + c * tile) * ldh_);
  }

  __device__ Rows load(int row) const {
    Rows x;
#pragma unroll
    for (int c = 0; c < lane_columns; ++c) {
      const Pair pair = held(row, c);
      x.at[c][0] = widened(pair.at[0]);
      x.at[c][1] = widened(pair.at[1]);
    }
    return x;
  }

  __device__ static void add_product(double& c0, double& c1, double& c2, double& c3, double a0, double a1, double a2,
                                     double a3, double b0, double b1) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(a0), "d"(a2), "d"(a1), "d"(a3), "d"(b0), "d"(b1));
  }

  /// Y -= L X
  __device__ void subtract(Rows& y, const T (&l)[2], const Rows& x) const {
    const Wide l0 = conjugate_if(s_.conjugated, widened(l[0]));
    const Wide l1 = conjugate_if(s_.conjugated, widened(l[1]));
#pragma unroll
    for (int c = 0; c < Across; ++c) {
      if constexpr (complex) {
        auto& [y0, y1] = y.at[c];
        const auto& [x0, x1] = x.at[c];
        add_product(y0.re, y1.re, y0.im, y1.im, x0.re, x1.re, x0.im, x1.im, -l0.re, -l1.re);
        add_product(y0.re, y1.re, y0.im, y1.im, x0.im, x1.im, -x0.re, -x1.re, l0.im, l1.im);
      } else {
        add_product(y.at[2 * c][0], y.at[2 * c][1], y.at[2 * c + 1][0], y.at[2 * c + 1][1], x.at[2 * c][0],
                    x.at[2 * c][1], x.at[2 * c + 1][0], x.at[2 * c + 1][1], -l0, -l1);
      }
    }
  }

  /// For pivots that have no safe reciprocal.
  __device__ __noinline__ static void substitute_by_division(const T* l, T* x) {
    for (int k = 0; k < tile; ++k) {
      const T pivot = l[k + k * tile];
      x[k] = magnitude(pivot) == 0 ? quotient(x[k], pivot) : multiplier(x[k], pivot);
      for (int i = k + 1; i < tile; ++i) x[i] = minus_product(x[i], l[i + k * tile], x[k]);
    }
  }

  /// x = inv(L) x for a tile on the diagonal, which holds the pivots' reciprocals.
  __device__ static void substitute(const T* l, T* column) {
    struct alignas(16) Column {
      T at[tile];
    };
    Column x = *reinterpret_cast<Column*>(column);
#pragma unroll
    for (int k = 0; k < tile; ++k) {
      const Column factors = reinterpret_cast<const Column*>(l)[k];
      if (!Unit) x.at[k] = times(x.at[k], factors.at[k]);
#pragma unroll
      for (int i = k + 1; i < tile; ++i) x.at[i] = minus_product(x.at[i], factors.at[i], x.at[k]);
    }
    *reinterpret_cast<Column*>(column) = x;
  }

  /// Returns whether some pivot has no safe reciprocal. Otherwise the reciprocals take the pivots' places.
  __device__ bool stage_diagonal(int first) {
    auto& tiles = shared_.diagonal[warp_];
#pragma unroll
    for (int i = 0; i < down; ++i) {
#pragma unroll
      for (int e = 0; e < 2; ++e)
        tiles[i][2 * t() + e][g()] =
            conjugate_if(s_.conjugated, entry(first + i * tile + g(), first + i * tile + 2 * t() + e));
    }
    if constexpr (Unit) return false;
    __syncwarp();
    const bool has_pivot = lane() < down * tile;
    T& pivot = tiles[lane() / tile % down][lane() % tile][lane() % tile];
    constexpr auto range = safe_range<Magnitude<T>>;
    const bool is_unsafe = has_pivot && !(magnitude(pivot) >= 1 / range && magnitude(pivot) <= range);
    const bool must_divide = __any_sync(all_lanes, is_unsafe);
    if (has_pivot && !must_divide) pivot = reciprocal(pivot);
    return must_divide;
  }

  __device__ void solve_rows(int first) {
    const T* source[down];
#pragma unroll
    for (int i = 0; i < down; ++i) source[i] = &entry(first + i * tile + g(), 0) + 2 * t() * s_.column_stride;
    const auto fetch = [&](Factors& factors, int column) {
      if (column >= first) return;
#pragma unroll
      for (int i = 0; i < down; ++i) {
        factors.at[i][0] = source[i][0];
        factors.at[i][1] = source[i][s_.column_stride];
        source[i] += tile * s_.column_stride;
      }
    };
    constexpr int in_flight = 4;
    Factors ahead[in_flight];
#pragma unroll
    for (int d = 0; d < in_flight; ++d) fetch(ahead[d], d * tile);
    T between[2];
    if (down > 1) {
#pragma unroll
      for (int e = 0; e < 2; ++e) between[e] = entry(first + tile + g(), first + 2 * t() + e);
    }
    const bool must_divide = stage_diagonal(first);
    Rows own[down];
#pragma unroll
    for (int i = 0; i < down; ++i) own[i] = load(first + i * tile);

#pragma unroll 1
    for (int done = 0; done < first; done += in_flight * tile) {
#pragma unroll
      for (int d = 0; d < in_flight; ++d) {
        const int k = done + d * tile;
        if (k >= first) break;
        asm volatile(
            "{.reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra.uni again;}" ::"r"(
                barrier(k))
            : "memory");
        const Rows x = load(k);
#pragma unroll
        for (int i = 0; i < down; ++i) subtract(own[i], ahead[d].at[i], x);
        fetch(ahead[d], k + in_flight * tile);
      }
    }
#pragma unroll
    for (int k = 0; k < down; ++k) {
      const int row = first + k * tile;
#pragma unroll
      for (int c = 0; c < lane_columns; ++c) held(row, c) = {narrowed(own[k].at[c][0]), narrowed(own[k].at[c][1])};
      __syncwarp();
      const T* const l = &shared_.diagonal[warp_][k][0][0];
      if (lane() < columns) {
        T* const column = held_ + row + lane() * ldh_;
        __builtin_expect(must_divide, false) ? substitute_by_division(l, column) : substitute(l, column);
      }
      asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier(row)) : "memory");
      __syncwarp();
      if (k + 1 < down) subtract(own[down - 1], between, load(row));
    }
  }

  const System<T>& s_;
  Shared& shared_;
  T* held_;
  int n_;
  int ldh_;
  int warp_;
};

template <class T, bool Unit, int Across>
__global__ __launch_bounds__(256, 2) void wide_trsm_kernel([[maybe_unused]] Exchanges exchanges,
                                                           [[maybe_unused]] const __grid_constant__ System<T> system) {
#if __CUDA_ARCH__ >= 900
  WideTrsm<T, Unit, Across>(system).run(exchanges);
#endif
}

template <class T, bool Unit, int Across = 1>
cudaError_t launch_wide(const Queue& queue, Exchanges exchanges, const System<T>& system) {
  using Solve = WideTrsm<T, Unit, Across>;
  const int64_t blocks = ceil_div(system.columns, Solve::columns);
  if (Across == 1 && blocks > queue.multiprocessors) return launch_wide<T, Unit, 2>(queue, exchanges, system);
  const size_t shared_bytes = Solve::shared_bytes(static_cast<int>(system.n));
  return launch(queue, {blocks, Solve::threads, shared_bytes, Launch::independent, Start::early},
                wide_trsm_kernel<T, Unit, Across>, exchanges, system);
}

}  // namespace

template <class T>
cudaError_t wide_trsm(const Queue& queue, TriangleForm form, Matrix<const T> a, Matrix<T> b) {
  using E = Element<T>;
  if (a.n > largest_wide_trsm) return cudaErrorInvalidValue;
  return (form.upper ? launch_wide<E, false> : launch_wide<E, true>)(queue, {},
                                                                     as_lower(form, on_device(a), on_device(b)));
}

template <class T>
cudaError_t wide_laswp_trsm(const Queue& queue, Exchanges exchanges, Matrix<const T> l, Matrix<T> a) {
  if (l.n > widest_wide_laswp_trsm) return cudaErrorInvalidValue;
  return launch_wide<Element<T>, true>(queue, exchanges, as_lower({}, on_device(l), on_device(a)));
}

#define INSTANTIATE(T)                                                                    \
  template cudaError_t wide_trsm(const Queue&, TriangleForm, Matrix<const T>, Matrix<T>); \
  template cudaError_t wide_laswp_trsm(const Queue&, Exchanges, Matrix<const T>, Matrix<T>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
