// The two steps of blocked substitution, shared by the leaf and the triangular solve. Both read U from shared memory,
// where a column starts on 16 bytes and the next lies an odd multiple of 16 bytes further, which avoids bank conflicts.
#pragma once

#include "kernels/common/launch.cuh"
#include "kernels/common/scalar.cuh"

namespace getrf::kernels {

/// The distance between such columns, for `rows` that fill a multiple of 128 bytes.
template <class T>
__host__ __device__ constexpr int padded(int rows) {
  return rows + Pack<T>::size;
}

/// Solves L X = B for `Count` columns, each spread over W neighbouring lanes: x is the thread's row of them. L is a
/// packed W x W block, of which only the part below the diagonal counts.
template <class T, int W, int Count>
__device__ void substitute(const T* l, T (&x)[Count]) {
  const int row = threadIdx.x % W;
#pragma unroll
  for (int k = 0; k < W - 1; ++k) {
    const T factor = l[row + k * W];
#pragma unroll
    for (int c = 0; c < Count; ++c) {
      const T solved = from_lane(x[c], k, W);
      if (row > k) x[c] = minus_product(x[c], factor, solved);
    }
  }
}

/// 32 rows of W multipliers in a warp's registers, a row to a lane. Bit i of `rows` says that row i takes part.
template <class T, int W>
class FmaStrip {
 public:
  __device__ void load(const T* l, int64_t ld, unsigned rows) {
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int k = 0; k < W; ++k) l_[k] = rows >> lane & 1 ? l[lane + k * ld] : T{};
  }

  /// The same from entry(row, column).
  template <class Entry>
  __device__ void gather(Entry entry) {
#pragma unroll
    for (int k = 0; k < W; ++k) l_[k] = entry(threadIdx.x % warp_size, k);
  }

  /// C -= L U. U must be readable up to the next multiple of 8 columns. C is fetched up to `Ahead` columns early. Its
  /// type converts to and from T.
  template <int Ahead, class Stored, class Index>
  __device__ void gemm(const T* u, int ldu, Stored* c, Index ldc, unsigned rows, int columns) const {
    constexpr int size = Pack<T>::size;
    constexpr int group = sizeof(T) > 8 ? 4 : 8;
    const int lane = threadIdx.x % warp_size;
    if ((rows >> lane & 1) == 0) return;
    c += lane;
    T ahead[group];
#pragma unroll
    for (int j = 0; j < group; ++j) ahead[j] = j < columns ? T(c[j * ldc]) : T{};
#pragma unroll 1
    for (; columns > 0; columns -= group, u += group * ldu, c += group * ldc) {
      T sum[group];
#pragma unroll
      for (int j = 0; j < group; ++j) {
        sum[j] = ahead[j];
        if (group + j < columns) ahead[j] = c[(group + j) * ldc];
      }
#pragma unroll
      for (int p = 0; p < W / size; ++p) {
#pragma unroll
        for (int j = 0; j < group; ++j) {
          const Pack<T> factors = reinterpret_cast<const Pack<T>*>(u + j * ldu)[p];
#pragma unroll
          for (int e = 0; e < size; ++e) sum[j] = minus_product(sum[j], l_[p * size + e], factors.at[e]);
        }
      }
#pragma unroll
      for (int j = 0; j < group; ++j) {
        if (j < columns) c[j * ldc] = sum[j];
      }
    }
  }

 private:
  T l_[W];
};

/// The same on Hopper's FP64 tensor cores, which round as the ordinary units do. Lane 4g + t holds rows g, g + 8,
/// g + 16 and g + 24, and a quarter of the inner index: one Pack of U (two reals, or one complex) for each product.
template <class T, int W>
class TensorStrip {
 public:
  __device__ void load(const T* l, int64_t ld, unsigned rows) {
#pragma unroll
    for (int i = 0; i < products; ++i) {
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        const T* source = l + row(r) + pack(i) * Pack<T>::size * ld;
        const bool present = rows >> row(r) & 1;
        if constexpr (complex) {
          l_[i][r] = present ? *reinterpret_cast<const double2*>(source) : double2{};
        } else {
          l_[i][r] = present ? double2{source[0], source[ld]} : double2{};
        }
      }
    }
  }

  template <class Entry>
  __device__ void gather(Entry entry) {
#pragma unroll
    for (int i = 0; i < products; ++i) {
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        const T first = entry(row(r), pack(i) * Pack<T>::size);
        if constexpr (complex) {
          l_[i][r] = {first.re, first.im};
        } else {
          l_[i][r] = {first, entry(row(r), pack(i) * Pack<T>::size + 1)};
        }
      }
    }
  }

  template <int Ahead, class Stored, class Index>
  __device__ void gemm(const T* u, int ldu, Stored* c, Index ldc, unsigned rows, int columns) const {
    constexpr int tiles = Ahead / 8;
    const int own_column = threadIdx.x % 4 * 2;
    c += row(0) + own_column * ldc;
    u += row(0) * ldu;
    rows >>= row(0);
    T sum[tiles][4][2];
    const auto for_each_entry = [&](int tile, int first, auto visit) {
#pragma unroll
      for (int j = 0; j < 2; ++j) {
        Stored* const column = c + (first + j) * ldc;
#pragma unroll
        for (int r = 0; r < 4; ++r) {
          visit(sum[tile][r][j], column[8 * r], (rows >> 8 * r & 1) && first + own_column + j < columns);
        }
      }
    };
    const auto fetch = [](T& held, const Stored& entry, bool present) { held = present ? T(entry) : T{}; };
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile) for_each_entry(tile, tile * 8, fetch);
#pragma unroll 1
    for (int done = 0; done < columns; done += Ahead) {
#pragma unroll
      for (int tile = 0; tile < tiles; ++tile) {
        const int first = done + tile * 8;
        if (first >= columns) return;
#pragma unroll
        for (int i = 0; i < products; ++i) {
          const double2 factors = reinterpret_cast<const double2*>(u + first * ldu)[pack(i)];
#pragma unroll
          for (int r = 0; r < 4; r += 2) subtract(sum[tile][r], sum[tile][r + 1], l_[i][r], l_[i][r + 1], factors);
        }
        for_each_entry(tile, first, [](const T& held, Stored& entry, bool present) {
          if (present) entry = held;
        });
        if (first + Ahead < columns) for_each_entry(tile, first + Ahead, fetch);
      }
    }
  }

  /// One product, for 16 rows and 8 columns.
  __device__ static void subtract(T (&top)[2], T (&bottom)[2], double2 upper, double2 lower, double2 u) {
    if constexpr (complex) {
      add_product(top[0].re, top[1].re, bottom[0].re, bottom[1].re, upper, lower, -u.x, u.y);
      add_product(top[0].im, top[1].im, bottom[0].im, bottom[1].im, upper, lower, -u.y, -u.x);
    } else {
      add_product(top[0], top[1], bottom[0], bottom[1], upper, lower, -u.x, -u.y);
    }
  }

 private:
  static constexpr bool complex = sizeof(T) == sizeof(double2);
  static constexpr int products = W / Pack<T>::size / 4;

  __device__ static int row(int r) { return threadIdx.x % warp_size / 4 + 8 * r; }
  /// Any order of the inner index gives the product; with this one, eight lanes read eight different banks.
  __device__ static int pack(int i) {
    return products == 1 ? threadIdx.x % 4 : threadIdx.x % 4 * 2 + i % 2 + i / 2 * 8;
  }

  __device__ static void add_product(double& c0, double& c1, double& c2, double& c3, double2 upper, double2 lower,
                                     double b0, double b1) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(upper.x), "d"(lower.x), "d"(upper.y), "d"(lower.y), "d"(b0), "d"(b1));
  }

  double2 l_[products][4];
};

#if __CUDA_ARCH__ == 900
template <class T, int W>
using Strip = std::conditional_t<sizeof(Magnitude<T>) == sizeof(double), TensorStrip<T, W>, FmaStrip<T, W>>;
#else
template <class T, int W>
using Strip = FmaStrip<T, W>;
#endif

/// A mask of the first `count` rows of a strip.
__device__ inline unsigned first_rows(int count) { return count >= warp_size ? all_lanes : (1U << max(count, 0)) - 1; }

}  // namespace getrf::kernels
