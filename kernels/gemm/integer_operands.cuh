// The kernels that turn A and B into planes of residues.
#pragma once

#include "kernels/gemm/integer_balance.hpp"
#include "kernels/gemm/integer_guard.hpp"
#include "kernels/gemm/integer_layout.cuh"

namespace getrf::kernels::integer {

/// The rows of A or the columns of B.
template <class R, int Parts>
struct Vectors {
  const Entry<R, Parts>* data;
  int64_t count;
  int64_t ld;
  bool are_rows;
  double* weights;  ///< for each sampled vector
  double* balance;  ///< for each inner index
  Scale* scales;    ///< for each vector

  [[nodiscard]] __device__ int64_t inner_stride() const { return are_rows ? ld : 1; }
  [[nodiscard]] __host__ __device__ const Entry<R, Parts>* vector(int64_t v) const {
    return data + (are_rows ? v : v * ld);
  }
  [[nodiscard]] Vectors part(int64_t first, int64_t size) const {
    return {vector(first), size, ld, are_rows, weights, balance, scales + first};
  }
};

inline constexpr int sums_per_block = 16;
inline constexpr int summing_threads = sums_per_block * partial_sums;

/// A thread's place among the partial sums of its block. Adjacent threads take adjacent lanes if `along`, else adjacent
/// sums.
struct PartialSum {
  __device__ explicit PartialSum(bool along)
      : which(static_cast<int>(along ? threadIdx.x / partial_sums : threadIdx.x % sums_per_block)),
        lane(static_cast<int>(along ? threadIdx.x % partial_sums : threadIdx.x / sums_per_block)) {}
  int which;
  int lane;
};

inline constexpr int weight_blocks = most_sampled / warp_size;  ///< for each operand

/// A thread takes a sampled vector. The first blocks take A, and any others B.
template <class R, int Parts>
__global__ __launch_bounds__(warp_size) void weight_kernel(Vectors<R, Parts> a, Vectors<R, Parts> b, int k) {
  await_previous_kernel();
  const Vectors<R, Parts> x = blockIdx.x < weight_blocks ? a : b;
  const int s = static_cast<int>(blockIdx.x % weight_blocks * warp_size + threadIdx.x);
  if (s >= sampled_vectors(x.count)) return;
  const auto exponents = [&](int64_t v) {
    return Exponents([&](int h) { return x.vector(v)[h * x.inner_stride()]; }, k);
  };
  x.weights[s] = exponents(sampled_vector(s, x.count)).weight(exponents(0));
}

/// Also starts the counter of the first plane products.
template <class R, int Parts>
__global__ __launch_bounds__(summing_threads) void balance_kernel(Vectors<R, Parts> a, Vectors<R, Parts> b, int k,
                                                                  bool by_a, int* next_item) {
  __shared__ double partials[2][sums_per_block][partial_sums + 1];
  __shared__ double sizes[2][sums_per_block];
  await_previous_kernel();
  const int first = static_cast<int>(blockIdx.x) * sums_per_block;
  const int t = static_cast<int>(threadIdx.x);
  const auto sample = [&](const Vectors<R, Parts>& x, int side) {
    const auto [which, lane] = PartialSum(x.are_rows);
    const int64_t offset = min(first + which, k - 1) * x.inner_stride();
    double sum = 0;
#pragma unroll 8
    for (int s = lane; s < sampled_vectors(x.count); s += partial_sums) {
      sum = add_magnitude(sum, x.vector(sampled_vector(s, x.count))[offset], x.weights[s]);
    }
    partials[side][which][lane] = sum;
    if (lane == 0) sizes[side][which] = 0;
  };
  sample(a, 0);
  if (!by_a) sample(b, 1);
  __syncthreads();
  for (int side = 0; side < (by_a ? 1 : 2); ++side) {
    const auto [which, lane] = PartialSum(true);
    if (is_median(partials[side][which], lane)) sizes[side][which] = partials[side][which][lane];
  }
  __syncthreads();
  const int h = first + t;
  if (t >= sums_per_block || h >= k) return;
  a.balance[h] = by_a ? balance(sizes[0][t]) : balance(sizes[0][t], sizes[1][t]);
  b.balance[h] = 1 / a.balance[h];
  if (h == 0) *next_item = 0;
}

/// The first blocks take A, and the others B.
template <class R, int Parts>
__global__ __launch_bounds__(summing_threads, 2) void scale_kernel(Vectors<R, Parts> a, Vectors<R, Parts> b, int k,
                                                                   Rule rule) {
  constexpr int in_flight = 8;
  __shared__ Survey partials[sums_per_block][partial_sums + 1];
  await_previous_kernel();
  const int64_t a_blocks = ceil_div(a.count, sums_per_block);
  const Vectors<R, Parts> x = blockIdx.x < a_blocks ? a : b;
  const int64_t first = (blockIdx.x < a_blocks ? blockIdx.x : blockIdx.x - a_blocks) * sums_per_block;
  const auto [which, lane] = PartialSum(!x.are_rows);
  const Entry<R, Parts>* const vector = x.vector(min(first + which, x.count - 1));
  Survey sum{};
  for (int start = lane; start < k; start += in_flight * partial_sums) {
    Entry<R, Parts> entries[in_flight] = {};
    double balances[in_flight] = {};
#pragma unroll
    for (int i = 0, h = start; i < in_flight; ++i, h += partial_sums) {
      if (h < k) entries[i] = vector[h * x.inner_stride()];
      if (h < k) balances[i] = x.balance[h];
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) sum.add(entries[i], balances[i]);
  }
  partials[which][lane] = sum;
  __syncthreads();
  const int64_t v = first + threadIdx.x;
  if (threadIdx.x >= sums_per_block || v >= x.count) return;
  Survey survey{};
  for (int i = 0; i < partial_sums; ++i) survey += partials[threadIdx.x][i];
  x.scales[v] = make_scale(survey, rule);
}

/// How a block of residues_kernel shares out one slice of its vectors.
template <class R, int Parts>
struct Conversion {
  static constexpr int threads = 256;
  static constexpr int entries = 16 / Parts;     ///< of a thread
  static constexpr int lanes = slice / entries;  ///< of a vector
  static constexpr int vectors = threads / lanes;

  struct alignas(entries) Bytes {
    unsigned word[entries / 4];
  };
};

/// Stores the magnitudes of an entry at this byte of a vector, in each of their planes.
template <class R, int Parts>
__device__ void store_magnitudes(const Planes& planes, int vector, int byte, bool of_b, Entry<R, Parts> entry,
                                 double balance, double factor, double gain) {
  using Bytes = Entry<std::int8_t, Parts>;
#pragma unroll
  for (int plane = 0; plane < Parts; ++plane) {
    Bytes bytes;
#pragma unroll
    for (int i = 0; i < Parts; ++i) bytes.part[i] = magnitude(entry, i, of_b && plane == 1, balance, factor, gain);
    *reinterpret_cast<Bytes*>(planes.data + plane * planes.plane_bytes() + planes.offset(vector, byte)) = bytes;
  }
}

/// Fills the planes, with zeros beyond the operand. The order within a slice is free, as long as A and B share it.
template <class R, int Parts, bool Boxed>
__global__ __launch_bounds__(Conversion<R, Parts>::threads,
                             3) void residues_kernel(Vectors<R, Parts> x, int k, Sample sample, double gain,
                                                     const __grid_constant__ Moduli<R, Parts> m, Converted out) {
  using C = Conversion<R, Parts>;
  const Planes& planes = out.residues;
  await_previous_kernel();
  // Adjacent blocks read adjacent memory.
  const int slices = planes.depth / slice;
  const int groups = planes.vectors / C::vectors;
  const int block = static_cast<int>(blockIdx.x);
  const int first = (x.are_rows ? block / groups : block % slices) * slice;
  const int v = (x.are_rows ? block % groups : block / slices) * C::vectors + static_cast<int>(threadIdx.x) / C::lanes;
  const int lane = static_cast<int>(threadIdx.x) % C::lanes;

  // Of the thread's entry i, which has the inner index first + lane + i * C::lanes.
  const int present = v < x.count ? ceil_div(k - first - lane, C::lanes) : 0;
  const Entry<R, Parts>* const source = x.vector(v) + (first + lane) * x.inner_stride();
  const int64_t stride = C::lanes * x.inner_stride();
  const auto entry = [&](int i) { return i < present ? source[i * stride] : Entry<R, Parts>{}; };
  const auto balance = [&](int i) { return i < present ? x.balance[first + lane + i * C::lanes] : 0; };

  Entry<R, Parts> entries[C::entries];
#pragma unroll
  for (int i = 0; i < C::entries; ++i) entries[i] = entry(i);
  const double factor = v < x.count ? x.scales[v].factor : 0;
  Rounded<R, Parts> rounded[C::entries];
#pragma unroll
  for (int i = 0; i < C::entries; ++i) rounded[i] = {entries[i], balance(i), factor};

  const int place = !x.are_rows ? v : Boxed ? boxed_vector(position(v)) : position(v);
#pragma unroll 2
  for (int i = 0; i * C::lanes < sample.run; ++i) {
    const int byte = sample.position<Parts>(first + lane + i * C::lanes);
    if (byte >= 0) store_magnitudes(out.magnitudes, place, byte, !x.are_rows, entry(i), balance(i), factor, gain);
  }

  std::int8_t* const to = planes.data + planes.offset(place, first + lane * C::entries);
#pragma unroll 1
  for (int l = 0; l < m.count; ++l) {
    const int offset = Boxed ? 0 : m.modulus[l].p / 2;
#pragma unroll
    for (int which = 0; which < Parts; ++which) {
      const auto byte = [&](int i) { return rounded[i].residue(m, l, which, offset) - offset; };
      typename C::Bytes bytes;
#pragma unroll
      for (int i = 0; i < C::entries; i += 4) bytes.word[i / 4] = pack(byte(i), byte(i + 1), byte(i + 2), byte(i + 3));
      *reinterpret_cast<typename C::Bytes*>(to + (l * Parts + which) * planes.plane_bytes()) = bytes;
    }
  }
}

}  // namespace getrf::kernels::integer
