// The kernels that take the sums of an integer product to C.
#pragma once

#include "kernels/gemm/integer_guard.hpp"
#include "kernels/gemm/integer_layout.cuh"

namespace getrf::kernels::integer {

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

/// The sums of four entries of C, in all planes. Words count down the columns of a chunk.
template <class R, int Parts>
class Word {
 public:
  __device__ Word(const Chunk<R, Parts>& in, int index)
      : in_(in),
        j_(index / (in.sums.rows / word_rows)),
        first_position_(index % (in.sums.rows / word_rows) * word_rows) {}

  [[nodiscard]] __device__ bool is_refused() const { return (in_.verdicts.refused(first_position_, j_) & 1) != 0; }
  [[nodiscard]] __device__ bool has(int r) const { return row(r) < in_.c.m; }
  [[nodiscard]] __device__ Entry<R, Parts>& entry(int r) const { return in_.c.data[row(r) + j_ * in_.c.ld]; }

  __device__ void load() {
#pragma unroll
    for (int plane = 0; plane < Moduli<R, Parts>::planes; ++plane) bytes_[plane] = in_.word(plane, first_position_, j_);
#pragma unroll
    for (int r = 0; r < word_rows; ++r) row_units_[r] = in_.row_scales[has(r) ? row(r) : 0].inverse;
    column_unit_ = in_.column_scales[j_].inverse;
  }

  [[nodiscard]] __device__ Entry<double, Parts> increment(int r) const {
    return integer::increment<R, Parts>([&](int plane) { return byte_of(bytes_[plane], r); }, row_units_[r],
                                        column_unit_);
  }

 private:
  [[nodiscard]] __device__ int row(int r) const { return row_at(first_position_ + r); }

  const Chunk<R, Parts>& in_;
  int j_;
  int first_position_;
  unsigned bytes_[Moduli<R, Parts>::planes];
  double row_units_[word_rows];
  double column_unit_;
};

/// Leaves the additions to the L2 cache, which rounds as a multiprocessor does. It would flush subnormal floats.
template <int Parts>
__device__ void subtract_in_cache(Word<double, Parts> word) {
  // The verdict travels beside the sums, and so costs no wait of its own.
  const bool accepted = !word.is_refused();
  word.load();
#pragma unroll
  for (int r = 0; r < word_rows; ++r) {
    const Entry<double, Parts> by = word.increment(r);
#pragma unroll
    for (int part = 0; part < Parts; ++part) {
      asm volatile(
          "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p red.global.add.f64 [%0], %1; }" ::"l"(&word.entry(r).part[part]),
          "d"(by.part[part]), "r"(int{accepted && word.has(r)}));
    }
  }
}

inline constexpr int subtract_threads = 256;

template <class R, int Parts>
__global__ __launch_bounds__(subtract_threads, 2) void subtract_kernel(Chunk<R, Parts> in) {
  await_previous_kernel();
  const int index = blockIdx.x * subtract_threads + threadIdx.x;
  Word word(in, index);
  if (index >= in.words() || word.is_refused()) return;
  word.load();
  Entry<R, Parts> entries[word_rows];
#pragma unroll
  for (int r = 0; r < word_rows; ++r) entries[r] = word.has(r) ? word.entry(r) : Entry<R, Parts>{};
  // With an odd leading dimension two stores share a sector of memory, which is slow unless they come together. The
  // widest entries have no registers for that.
  constexpr int together = sizeof(Entry<R, Parts>) > 8 ? 1 : word_rows;
#pragma unroll
  for (int first = 0; first < word_rows; first += together) {
#pragma unroll
    for (int r = first; r < first + together; ++r) entries[r] = incremented(entries[r], word.increment(r));
#pragma unroll
    for (int r = first; r < first + together; ++r) {
      if (word.has(r)) word.entry(r) = entries[r];
    }
  }
}

}  // namespace getrf::kernels::integer
