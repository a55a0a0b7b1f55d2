// Turns a sequence of row exchanges into moves that can all happen at once.
#pragma once

#include "kernels/common/launch.cuh"

namespace getrf::kernels {

/// What exchange i leaves behind: row i's final content, and perhaps that of one row below the top block.
struct Moves {
  int64_t to_top_from;
  int to_top;       ///< i
  int to_low_from;  ///< a row of the top block, or -1 for no such move; it goes to row to_top_from
};

/// Sorts the exchanges by the row that they name, so that neighbouring threads touch neighbouring memory, and so that
/// the exchanges which share a row stand together. The whole block builds it, in shared memory.
class SwapPlan {
 public:
  static constexpr int index_bits = 12;

  /// The length of the sort.
  __host__ __device__ static int capacity(int count) {
    int power = 2;
    while (power < count) power *= 2;
    return power;
  }
  __host__ __device__ static size_t bytes(int count) { return capacity(count) * (sizeof(uint64_t) + sizeof(int)); }

  __device__ SwapPlan(Exchanges exchanges, void* shared)
      : count_(static_cast<int>(exchanges.count)),
        sorted_(static_cast<uint64_t*>(shared)),
        filled_by_(reinterpret_cast<int*>(sorted_ + capacity(count_))) {
    const int length = capacity(count_);
    for (int i = threadIdx.x; i < length; i += blockDim.x) {
      sorted_[i] = i < count_ ? static_cast<uint64_t>(exchanges.rows[i] - exchanges.first) << index_bits | i : ~0ULL;
      filled_by_[i] = -1;
    }
    __syncthreads();
    sort(length);
    for (int s = threadIdx.x; s < count_; s += blockDim.x) {
      const int64_t row = row_of(s);
      const bool last_from_above = s + 1 == count_ || row_of(s + 1) != row || index_of(s + 1) == row;
      if (row < count_ && index_of(s) != row && last_from_above) filled_by_[row] = index_of(s);
    }
    __syncthreads();
  }

  /// The moves of the exchange that stands at place s of the sorted order.
  __device__ Moves moves(int s) const {
    const int64_t row = row_of(s);
    if (s > 0 && row_of(s - 1) == row) return {origin(index_of(s - 1)), index_of(s), -1};
    if (row < count_) return {row, index_of(s), -1};
    int last = s;
    while (last + 1 < count_ && row_of(last + 1) == row) ++last;
    return {row, index_of(s), origin(index_of(last))};
  }

 private:
  __device__ int64_t row_of(int s) const { return static_cast<int64_t>(sorted_[s] >> index_bits); }
  __device__ int index_of(int s) const { return static_cast<int>(sorted_[s] & ((1 << index_bits) - 1)); }

  /// The original row that lies in row i when its turn comes.
  __device__ int origin(int i) const {
    while (filled_by_[i] >= 0) i = filled_by_[i];
    return i;
  }

  __device__ void sort(int length) {
    for (int run = 2; run <= length; run *= 2) {
      for (int gap = run / 2; gap > 0; gap /= 2) {
        for (int pair = threadIdx.x; pair < length / 2; pair += blockDim.x) {
          const int low = 2 * pair - (pair & (gap - 1));
          const uint64_t a = sorted_[low];
          const uint64_t b = sorted_[low + gap];
          if ((a > b) == ((low & run) == 0)) {
            sorted_[low] = b;
            sorted_[low + gap] = a;
          }
        }
        __syncthreads();
      }
    }
  }

  int count_;
  uint64_t* sorted_;  ///< the named row, then the exchange's own index
  int* filled_by_;    ///< for each top row, the last earlier exchange that named it, or -1
};

}  // namespace getrf::kernels
