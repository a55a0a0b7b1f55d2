// Each loop is written once, on the compiler's generic vectors, and inlined into one function for each instruction set.
#include "backend/host/vector_kernels.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backend/host/pack.hpp"

namespace getrf::host {
namespace {

/// For registers of `Bytes` bytes.
template <class T, int Bytes>
class Loops {
 public:
  GETRF_INLINE static void gemm(Range rows, const Input<T>& a, const Input<T>& b, const View<T>& c) {
    for_each_run(rows, [a, b, c]<int Rows, int Count>(int64_t first, int strips) GETRF_INLINE {
      // A copy of these rows of A, which no leading dimension can push out of the cache.
      std::array<Strip<Rows, Count>, (Count > 1 ? longest_run : 1) * VectorKernels<T>::depth * parts> packed;
      for (int64_t p = 0; p < a.n; ++p) {
        for (int s = 0; s < strips; ++s) {
          unrolled<Count>([&](int r) GETRF_INLINE {
            Pack<T, Rows> pack;
            pack.load(&a(first + s * strip_rows + r * Rows, p));
            packed[(s * a.n + p) * parts][r] = pack;
            if constexpr (is_complex<T>) {
              pack.rotate(typename Pack<T, Rows>::Lanes{});
              packed[(s * a.n + p) * parts + 1][r] = pack;
            }
          });
        }
      }
      int64_t j = 0;
      const auto sweep = [&]<int Columns>() GETRF_INLINE {
        for (; j + Columns <= c.n; j += Columns) {
          for (int s = 0; s < strips; ++s) {
            subtract_tile<Columns>(&packed[s * a.n * parts], b, j, &c(first + s * strip_rows, j), c.ld);
          }
        }
      };
      sweep.template operator()<tile_columns>();
      if constexpr (Count > 1) sweep.template operator()<4>();
      sweep.template operator()<1>();
    });
  }

  GETRF_INLINE static void subtract_combination(Range rows, const Input<T>& a, const T* x, int64_t stride, T* y) {
    for_each_strip(rows, [a, x, stride, y]<int Rows, int Count>(int64_t i) GETRF_INLINE {
      Strip<Rows, Count> sum;
      unrolled<Count>([&](int r) GETRF_INLINE { sum[r].load(y + i + r * Rows); });
      for (int64_t p = 0; p < a.n; ++p) {
        unrolled<Count>([&](int r) GETRF_INLINE {
          Pack<T, Rows> pack;
          pack.load(&a(i + r * Rows, p));
          sum[r].v -= pack.v * std::real(x[p * stride]);
          if constexpr (is_complex<T>) {
            pack.rotate(typename Pack<T, Rows>::Lanes{});
            sum[r].v -= pack.v * x[p * stride].imag();
          }
        });
      }
      unrolled<Count>([&](int r) GETRF_INLINE { sum[r].store(y + i + r * Rows); });
    });
  }

  GETRF_INLINE static void scale(Range rows, T factor, T* x) {
    for_each_strip(rows, [factor, x]<int Rows, int Count>(int64_t i) GETRF_INLINE {
      unrolled<Count>([&](int r) GETRF_INLINE {
        Pack<T, Rows> pack;
        pack.load(x + i + r * Rows);
        Pack<T, Rows> product{pack.v * std::real(factor)};
        if constexpr (is_complex<T>) {
          pack.rotate(typename Pack<T, Rows>::Lanes{});
          product.v += pack.v * factor.imag();
        }
        product.store(x + i + r * Rows);
      });
    });
  }

  /// Finds the first group of rows that holds the largest magnitude, and then the row in it.
  GETRF_INLINE static int64_t find_largest(Range rows, const T* x) {
    constexpr int packs = 4;
    constexpr int64_t group = int64_t{packs} * pack_rows;
    Real<T> largest = -1;
    int64_t found = rows.begin;
    int64_t i = rows.begin;
    for (; i + group <= rows.end; i += group) {
      Pack<T, pack_rows> most{};
      most.v -= 1;
      unrolled<packs>([&](int r) GETRF_INLINE {
        Pack<T, pack_rows> pack;
        pack.load(x + i + r * pack_rows);
        pack.take_magnitudes(typename Pack<T, pack_rows>::Lanes{});
        most.v = pack.v > most.v ? pack.v : most.v;
      });
      const Real<T> in_group = largest_lane<pack_rows * parts>(most.v);
      found = in_group > largest ? i : found;
      largest = std::max(largest, in_group);
    }
    while (largest >= 0 && found + 1 < i && magnitude(x[found]) != largest) ++found;
    for (; i < rows.end; ++i) {
      found = magnitude(x[i]) > largest ? i : found;
      largest = std::max(largest, magnitude(x[i]));
    }
    return found;
  }

 private:
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr int pack_rows = Bytes / sizeof(T);
  static constexpr int strip_rows = 2 * pack_rows;
  /// With two registers to a column, the sums fill 16 of AVX-512's 32 registers, or 12 of 16.
  static constexpr int tile_columns = Bytes == 64 ? 8 : 6;
  /// As many strips of A as fill 16 KB.
  static constexpr int longest_run = 16384 / (2 * Bytes * VectorKernels<T>::depth * parts);
  static_assert(VectorKernels<T>::row_grid % strip_rows == 0 && VectorKernels<T>::column_grid % tile_columns == 0);

  template <int Rows, int Count>
  using Strip = std::array<Pack<T, Rows>, Count>;

  /// Covers the rows with body<Rows, Count>(first row, strips): runs of whole strips on their grid, and single narrower
  /// ones at both ends.
  template <class Body>
  GETRF_INLINE static void for_each_run(Range rows, const Body& body) {
    for (int64_t i = rows.begin; i < rows.end;) {
      const int64_t strips = i % strip_rows == 0 ? std::min<int64_t>((rows.end - i) / strip_rows, longest_run) : 0;
      const int64_t end = std::min(rows.end, (i / strip_rows + std::max<int64_t>(strips, 1)) * strip_rows);
      if (strips > 0) {
        body.template operator()<pack_rows, 2>(i, static_cast<int>(strips));
      } else {
        cover_remainder<pack_rows>(i, end, body);
      }
      i = end;
    }
  }

  template <class Body>
  GETRF_INLINE static void for_each_strip(Range rows, const Body& body) {
    for_each_run(rows, [&]<int Rows, int Count>(int64_t first, int strips) GETRF_INLINE {
      for (int s = 0; s < strips; ++s) body.template operator()<Rows, Count>(first + s * strip_rows);
    });
  }

  template <int Rows, class Body>
  GETRF_INLINE static void cover_remainder(int64_t i, int64_t end, const Body& body) {
    if (i + Rows <= end) body.template operator()<Rows, 1>(std::exchange(i, i + Rows), 1);
    if constexpr (Rows > 1) cover_remainder<Rows / 2>(i, end, body);
  }

  template <int Columns, int Rows, size_t Count>
  GETRF_INLINE static void subtract_tile(const std::array<Pack<T, Rows>, Count>* a, const Input<T>& b, int64_t j, T* c,
                                         int64_t ldc) {
    std::array<Pack<T, Rows>, Count * Columns> sum;
    const auto place = [&](int s) GETRF_INLINE { return c + s % Count * Rows + s / Count * ldc; };
    unrolled<Count * Columns>([&](int s) GETRF_INLINE {
      sum[s].load(place(s));
      // The next columns: a run is too short for the hardware's prefetcher.
      if (Count > 1 && (Bytes == 64 || s % Count == 0) && j + 2 * Columns <= b.m) {
        __builtin_prefetch(place(s) + Columns * ldc, 1, 2);
      }
    });
    for (int64_t p = 0; p < b.n * parts; ++p) {
      const Real<T>* const factors = reinterpret_cast<const Real<T>*>(&b(j, p / parts)) + p % parts;
      unrolled<Count * Columns>([&](int s)
                                    GETRF_INLINE { sum[s].v -= a[p][s % Count].v * factors[s / Count * parts]; });
    }
    unrolled<Count * Columns>([&](int s) GETRF_INLINE { sum[s].store(place(s)); });
  }

  template <int Lanes>
  GETRF_INLINE static Real<T> largest_lane(const typename VectorOf<Real<T>, Lanes>::Type& v) {
    if constexpr (Lanes == 2) {
      return std::max<Real<T>>(v[0], v[1]);
    } else {
      return [&]<int... Lane>(std::integer_sequence<int, Lane...>) GETRF_INLINE {
        const auto low = __builtin_shufflevector(v, v, Lane...);
        const auto high = __builtin_shufflevector(v, v, (Lane + Lanes / 2)...);
        return largest_lane<Lanes / 2>(low > high ? low : high);
      }
      (std::make_integer_sequence<int, Lanes / 2>{});
    }
  }
};

struct Baseline {
  static constexpr int bytes = 16;
  template <auto Loop, class Result, class... Arguments>
  static Result run(Arguments... arguments) {
    return Loop(arguments...);
  }
};

#ifdef __x86_64__
struct Avx2 {
  static constexpr int bytes = 32;
  template <auto Loop, class Result, class... Arguments>
  [[gnu::target("avx2,fma")]] static Result run(Arguments... arguments) {
    return Loop(arguments...);
  }
};

struct Avx512 {
  static constexpr int bytes = 64;
  template <auto Loop, class Result, class... Arguments>
  [[gnu::target("avx512f,avx512vl,avx512dq,fma")]] static Result run(Arguments... arguments) {
    return Loop(arguments...);
  }
};
#endif

template <class T, class Target>
VectorKernels<T> compiled_for() {
  using L = Loops<T, Target::bytes>;
  return {Target::template run<L::gemm>, Target::template run<L::subtract_combination>, Target::template run<L::scale>,
          Target::template run<L::find_largest>};
}

}  // namespace

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return InstructionSet::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

template <class T>
VectorKernels<T> VectorKernels<T>::in([[maybe_unused]] InstructionSet instructions) {
#ifdef __x86_64__
  if (instructions == InstructionSet::avx512) return compiled_for<T, Avx512>();
  if (instructions == InstructionSet::avx2) return compiled_for<T, Avx2>();
#endif
  return compiled_for<T, Baseline>();
}

template <class T>
const VectorKernels<T>& VectorKernels<T>::fastest() {
  static const VectorKernels kernels = in(best_instruction_set());
  return kernels;
}

#define INSTANTIATE(T) template struct VectorKernels<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
