// The kernels that take the sums of an integer product to C.
#pragma once

#include "kernels/gemm/integer_guard.hpp"
#include "kernels/gemm/integer_layout.cuh"

namespace getrf::kernels::integer {

/// A chunk of C, with everything indexed from its corner.
template <class R, int Parts>
struct Chunk {
  Matrix<Entry<R, Parts>> c;
  const Scale* row_scales;
  const Scale* column_scales;
  Sums sums;
  Verdicts verdicts;

  /// The sums at `word_rows` positions.
  [[nodiscard]] __device__ unsigned word(int plane, int first_position, int column) const {
    const std::int8_t* const bytes = sums.data + plane * sums.plane_bytes() + int64_t{column} * sums.rows;
    return __ldcs(reinterpret_cast<const unsigned*>(bytes + first_position));
  }
};

__device__ inline int byte_of(unsigned word, int index) { return static_cast<std::uint8_t>(word >> 8 * index); }

inline constexpr int tile_words = tile / word_rows;  ///< in a column of a tile
inline constexpr int guard_threads = 1024;

/// A block judges a tile, as a whole or by column, by the lower bounds in a plane for each part. Also starts the two
/// counters of the next plane products.
template <class R, int Parts>
__global__ __launch_bounds__(guard_threads) void guard_kernel(Chunk<R, Parts> in, Rule rule, int k, bool by_column,
                                                              int64_t* tally, int* next_items) {
  constexpr int stride = guard_threads / tile_words;
  constexpr int in_flight = 8;
  constexpr int rounds = tile / (in_flight * stride);
  __shared__ Scale scales[2][tile];
  __shared__ int largest_needs[2];
  __shared__ bool failed_columns[tile];
  await_previous_kernel();
  const int t = static_cast<int>(threadIdx.x);
  const int top = static_cast<int>(blockIdx.x) % (in.sums.rows / tile) * tile;
  const int left = static_cast<int>(blockIdx.x) / (in.sums.rows / tile) * tile;
  const auto rows = static_cast<int>(min(in.c.m - top, int64_t{tile}));
  const auto columns = static_cast<int>(min(in.c.n - left, int64_t{tile}));
  if (blockIdx.x == 0 && t < 2) next_items[t] = 0;
  if (t < tile) failed_columns[t] = false;
  if (t < 2) largest_needs[t] = 0;
  __syncthreads();
  if (const int side = t / tile, v = t % tile; side < 2 && v < (side == 0 ? rows : columns)) {
    scales[side][v] = side == 0 ? in.row_scales[top + v] : in.column_scales[left + v];
    atomicMax(&largest_needs[side], scales[side][v].need);
  }
  __syncthreads();

  // Most bounds are enough for any entry of the tile, which four bytes show at once.
  const int largest_need = largest_needs[0] + largest_needs[1];
  const auto is_ample = [&](unsigned word) {
    return largest_need <= largest_bound && __vcmpltu4(word, largest_need * 0x01010101U) == 0;
  };
  const int first_position = t % tile_words * word_rows;
  bool settled = false;
#pragma unroll 1
  for (int round = 0; round < Parts * rounds && !settled; ++round) {
    const int part = round / rounds;
    const int start = t / tile_words + round % rounds * in_flight * stride;
    unsigned words[in_flight];
    bool ample = true;
#pragma unroll
    for (int w = 0; w < in_flight; ++w) words[w] = in.word(part, top + first_position, left + start + w * stride);
#pragma unroll
    for (const unsigned word : words) ample = ample && is_ample(word);
#pragma unroll 1
    for (int r = 0; r < word_rows && !ample && !settled; ++r) {
      const int i = row_at(first_position + r);
      if (i >= rows) break;
      const Scale row = scales[0][i];
#pragma unroll
      for (int w = 0, j = start; w < in_flight; ++w, j += stride) {
        const auto c = [&] { return in.c.data[top + i + (left + j) * in.c.ld].part[part]; };
        if (j < columns && !accepts(part, byte_of(words[w], r), row, scales[1][j], rule, c)) {
          failed_columns[j] = true;
          settled = !by_column;
        }
      }
    }
  }
  const bool whole = __syncthreads_or(settled) != 0;
  const bool refused = t < columns && (whole || failed_columns[t]);
  const unsigned word = __ballot_sync(all_lanes, refused);
  const int accepted = columns - __syncthreads_count(refused);
  Verdict& verdict = in.verdicts.at(top / tile, left / tile);
  if (t < tile && t % warp_size == 0) verdict.refused[t / warp_size] = word;
  if (t != 0) return;
  verdict.all_refused = accepted == 0;
  atomicAdd(reinterpret_cast<unsigned long long*>(tally), 1ULL * rows * accepted * k);
}

inline constexpr int subtract_threads = 256;
inline constexpr int subtract_columns = subtract_threads / tile_words;

/// A block takes a few columns of a tile.
template <class R, int Parts>
__global__ __launch_bounds__(subtract_threads, 2) void subtract_kernel(Chunk<R, Parts> in,
                                                                       const __grid_constant__ Moduli<R, Parts> m) {
  await_previous_kernel();
  const int t = static_cast<int>(threadIdx.x);
  const int tile_row = static_cast<int>(blockIdx.x) % (in.sums.rows / tile);
  const int j = static_cast<int>(blockIdx.x) / (in.sums.rows / tile) * subtract_columns + t / tile_words;
  if (j >= in.c.n || (in.verdicts.refused(int64_t{tile_row} * tile, j) & 1) != 0) return;
  const int first_position = tile_row * tile + t % tile_words * word_rows;
  Entry<R, Parts>* const column = in.c.data + j * in.c.ld;

  unsigned words[Moduli<R, Parts>::planes];
#pragma unroll
  for (int plane = 0; plane < m.planes; ++plane) words[plane] = in.word(plane, first_position, j);
  Entry<R, Parts> entries[word_rows];
  double units[word_rows];
#pragma unroll
  for (int r = 0; r < word_rows; ++r) {
    const int64_t i = min(int64_t{row_at(first_position + r)}, in.c.m - 1);
    entries[r] = row_at(first_position + r) < in.c.m ? column[i] : Entry<R, Parts>{};
    units[r] = in.row_scales[i].inverse * in.column_scales[j].inverse;
  }
  // With an odd leading dimension two stores share a sector of memory, which is slow unless they come together. The
  // widest entries have no registers for that.
  constexpr int together = sizeof(Entry<R, Parts>) > 8 ? 1 : word_rows;
#pragma unroll
  for (int first = 0; first < word_rows; first += together) {
#pragma unroll
    for (int r = first; r < first + together; ++r) {
      const auto residue = [&](int plane) { return byte_of(words[plane], r); };
      entries[r] = subtract(entries[r], m, residue, units[r]);
    }
#pragma unroll
    for (int r = first; r < first + together; ++r) {
      if (const int i = row_at(first_position + r); i < in.c.m) column[i] = entries[r];
    }
  }
}

}  // namespace getrf::kernels::integer
