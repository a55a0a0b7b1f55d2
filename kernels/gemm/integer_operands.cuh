// The kernels that turn A and B into planes of residues.
#pragma once

#include "kernels/gemm/integer_layout.cuh"

namespace getrf::kernels::integer {

/// The rows of A or the columns of B.
template <class R, int Parts>
struct Vectors {
  const Entry<R, Parts>* data;
  int64_t count;
  int64_t ld;
  bool are_rows;
  double* balance;  ///< for each inner index
  Scale* scales;    ///< for each vector

  [[nodiscard]] __device__ int64_t inner_stride() const { return are_rows ? ld : 1; }
  [[nodiscard]] __host__ __device__ const Entry<R, Parts>* vector(int64_t v) const {
    return data + (are_rows ? v : v * ld);
  }
  [[nodiscard]] Vectors part(int64_t first, int64_t size) const {
    return {vector(first), size, ld, are_rows, balance, scales + first};
  }
};

inline constexpr int sums_per_block = 16;
inline constexpr int summing_threads = sums_per_block * partial_sums;

/// The block's sums, in its first threads. `partial(sum, lane)` gives a partial sum. Adjacent threads take adjacent
/// lanes if `along`, else adjacent sums.
template <class Partial>
__device__ double block_sums(bool along, Partial partial) {
  __shared__ double partials[sums_per_block][partial_sums + 1];
  const int t = static_cast<int>(threadIdx.x);
  const int which = along ? t / partial_sums : t % sums_per_block;
  const int lane = along ? t % partial_sums : t / sums_per_block;
  partials[which][lane] = partial(which, lane);
  __syncthreads();
  double sum = 0;
  for (int i = 0; i < partial_sums && t < sums_per_block; ++i) sum += partials[t][i];
  __syncthreads();
  return sum;
}

/// Also starts the counter of the first plane products.
template <class R, int Parts>
__global__ __launch_bounds__(summing_threads) void balance_kernel(Vectors<R, Parts> a, Vectors<R, Parts> b, int k,
                                                                  bool by_column, int* next_item) {
  await_previous_kernel();
  const int first = static_cast<int>(blockIdx.x) * sums_per_block;
  const auto sample = [&](const Vectors<R, Parts>& x) {
    return block_sums(x.are_rows, [&](int which, int lane) {
      const int64_t offset = min(first + which, k - 1) * x.inner_stride();
      double sum = 0;
#pragma unroll 8
      for (int s = lane; s < sample_size(x.count); s += partial_sums) {
        sum = add_magnitude(sum, x.vector(sample_index(s, x.count))[offset]);
      }
      return sum;
    });
  };
  const double a_sum = sample(a);
  const double b_sum = by_column ? 0 : sample(b);
  const int h = first + static_cast<int>(threadIdx.x);
  if (threadIdx.x >= sums_per_block || h >= k) return;
  a.balance[h] = by_column ? balance(a_sum, a.count) : balance(a_sum, a.count, b_sum, b.count);
  b.balance[h] = 1 / a.balance[h];
  if (h == 0) *next_item = 0;
}

/// The first blocks take A, and the others B.
template <class R, int Parts>
__global__ __launch_bounds__(summing_threads) void scale_kernel(Vectors<R, Parts> a, Vectors<R, Parts> b, int k,
                                                                Rule rule) {
  constexpr int in_flight = 8;
  await_previous_kernel();
  const int64_t a_blocks = ceil_div(a.count, sums_per_block);
  const Vectors<R, Parts> x = blockIdx.x < a_blocks ? a : b;
  const int64_t first = (blockIdx.x < a_blocks ? blockIdx.x : blockIdx.x - a_blocks) * sums_per_block;
  const double squares = block_sums(!x.are_rows, [&](int which, int lane) {
    const Entry<R, Parts>* const vector = x.vector(min(first + which, x.count - 1));
    double sum = 0;
    for (int start = lane; start < k; start += in_flight * partial_sums) {
      Entry<R, Parts> entries[in_flight] = {};
      double balances[in_flight] = {};
#pragma unroll
      for (int i = 0, h = start; i < in_flight; ++i, h += partial_sums) {
        if (h < k) entries[i] = vector[h * x.inner_stride()];
        if (h < k) balances[i] = x.balance[h];
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) sum = add_square(sum, entries[i], balances[i]);
    }
    return sum;
  });
  const int64_t v = first + threadIdx.x;
  if (threadIdx.x < sums_per_block && v < x.count) x.scales[v] = make_scale(squares, rule);
}

/// How a block of residues_kernel shares out one slice of its vectors.
template <class R, int Parts>
struct Conversion {
  static constexpr int threads = 256;
  static constexpr int entries = sizeof(Entry<R, Parts>) > 8 ? 8 : 16;  ///< of a thread
  static constexpr int lanes = slice / entries;                         ///< of a vector
  static constexpr int vectors = threads / lanes;

  struct alignas(entries) Bytes {
    unsigned word[entries / 4];
  };
};

/// Fills the planes, with zeros beyond the operand. The order within a slice is free, as long as A and B share it.
template <class R, int Parts>
__global__ __launch_bounds__(Conversion<R, Parts>::threads,
                             2) void residues_kernel(Vectors<R, Parts> x, int k, double gain,
                                                     const __grid_constant__ Moduli<R, Parts> m, Planes planes) {
  using C = Conversion<R, Parts>;
  await_previous_kernel();
  // Adjacent blocks read adjacent memory.
  const int slices = planes.depth / slice;
  const int groups = planes.vectors / C::vectors;
  const int block = static_cast<int>(blockIdx.x);
  const int first = (x.are_rows ? block / groups : block % slices) * slice;
  const int v = (x.are_rows ? block % groups : block / slices) * C::vectors + static_cast<int>(threadIdx.x) / C::lanes;
  const int lane = static_cast<int>(threadIdx.x) % C::lanes;

  Entry<R, Parts> entries[C::entries] = {};
#pragma unroll
  for (int i = 0, h = first + lane; i < C::entries; ++i, h += C::lanes) {
    if (v < x.count && h < k) entries[i] = x.vector(v)[h * x.inner_stride()];
  }
  const double factor = v < x.count ? x.scales[v].factor : 0;
  Rounded<R, Parts> rounded[C::entries];
#pragma unroll
  for (int i = 0, h = first + lane; i < C::entries; ++i, h += C::lanes) {
    rounded[i] = {entries[i], x.balance[min(h, k - 1)], factor, gain};
  }

  const int place = !x.are_rows ? v : planes.boxed ? boxed_vector(position(v)) : position(v);
  std::int8_t* const to = planes.data + planes.offset(place, first + lane * C::entries);
  const auto store = [&](int plane, auto byte) {
    typename C::Bytes bytes;
#pragma unroll
    for (int i = 0; i < C::entries; i += 4) {
      bytes.word[i / 4] = pack(byte(rounded[i]), byte(rounded[i + 1]), byte(rounded[i + 2]), byte(rounded[i + 3]));
    }
    *reinterpret_cast<typename C::Bytes*>(to + plane * planes.plane_bytes()) = bytes;
  };
  store(m.planes, [](const Rounded<R, Parts>& entry) { return entry.magnitude(); });
#pragma unroll 1
  for (int l = 0; l < m.count; ++l) {
#pragma unroll
    for (int which = 0; which < Parts; ++which) {
      store(l * Parts + which, [&](const Rounded<R, Parts>& entry) { return entry.residue(m, l, which); });
    }
  }
}

}  // namespace getrf::kernels::integer
