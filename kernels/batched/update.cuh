// Applies a few panels to the other columns of members in device memory, in one pass over those. A block takes some
// columns: their pivot rows go to shared memory and become U12, and the other rows move as they are updated.
#pragma once

#include "kernels/batched/block_row.cuh"
#include "kernels/batched/deep_product.cuh"

namespace getrf::kernels {

inline constexpr int narrow_chunk = 32;

/// What the exchanges of the panels come to. Rows count from the panels' first.
struct alignas(16) Moves {
  static constexpr int most = most_update_panels * panel_width<float>;

  int pivots[most];
  int near_sources[most];  ///< of the pivot rows
  int far_sources[most];   ///< of the rows that the pivots name
  int strip_sources[most_member_threads];
};

template <class T>
class ColumnUpdate {
  static constexpr int W = panel_width<T>;

 public:
  static size_t shared_bytes(int panels, int columns) {
    return sizeof(Moves) + BlockRow<T, W>::shared_bytes(columns, padded<T>(panels * W));
  }

  __device__ ColumnUpdate(const MemberOf<T>& p, int k, int panels, int left, int columns)
      : p_(p),
        k_(k),
        depth_(min(panels * W, min(p.m, p.n) - k)),
        columns_(columns),
        ldu_(padded<T>(panels * W)),
        c_(p.a + k + left * p.lda),
        moves_(*shared_memory<Moves>()),
        top_(reinterpret_cast<T*>(&moves_ + 1), ldu_),
        u_(top_.columns()),
        warp_(this_warp()) {}

  __device__ void run() const {
    // A12 = (P A)12
    find_moves();
    start_loading_pivot_rows();
    // U12 = inv(L11) A12
    top_.sweep(Operator<T>(p_, false).from(k_), 0, depth_, columns_, true);
    // A22 = (P A)22 - L21 U12
    subtract();
    __syncthreads();
    for (int i = this_lane(); i < depth_; i += warp_size) {
#pragma unroll 4
      for (int j = warp_; j < columns_; j += block_warps()) c_[i + j * p_.lda] = u_[i + j * ldu_];
    }
  }

 private:
  __device__ void find_moves() const {
    for (int i = threadIdx.x; i < depth_; i += blockDim.x) {
      moves_.pivots[i] = p_.ipiv.data != nullptr ? static_cast<int>(p_.ipiv[k_ + i]) - 1 - k_ : i;
    }
    __syncthreads();
    for (int t = threadIdx.x; t < 2 * depth_; t += blockDim.x) {
      int source = t < depth_ ? t : moves_.pivots[t - depth_];
#pragma unroll 8
      for (int s = depth_ - 1; s >= 0; --s) source = after_exchange(source, s, moves_.pivots[s]);
      (t < depth_ ? moves_.near_sources[t] : moves_.far_sources[t - depth_]) = source;
    }
    __syncthreads();
  }

  __device__ void start_loading_pivot_rows() const {
    for (int i = this_lane(); i < depth_; i += warp_size) {
      const Stored<T>* const row = c_ + moves_.near_sources[i];
#pragma unroll 4
      for (int j = warp_; j < columns_; j += block_warps()) start_copy(row + j * p_.lda, u_ + i + j * ldu_);
    }
  }

  /// A row that a pivot names takes the values of a top row, and those stay as they are until all warps are done.
  __device__ void subtract() const {
    using Product = DeepProduct<T>;
    const int end = p_.m - k_;
    const int across = ceil_div(columns_, Product::width);
    int* const sources = moves_.strip_sources + warp_ * warp_size;
#pragma unroll 1
    for (int task = warp_; task < ceil_div(end - depth_, warp_size) * across; task += block_warps()) {
      const int top = depth_ + task / across * warp_size;
      const int left = task % across * Product::width;
      sources[this_lane()] = top + this_lane();
      __syncwarp();
      for (int s = this_lane(); s < depth_; s += warp_size) {
        const unsigned row = moves_.pivots[s] - top;
        if (row < warp_size) atomicExch(&sources[row], moves_.far_sources[s]);
      }
      __syncwarp();
      Product product(top, end, columns_ - left);
      product.load(c_ + left * p_.lda, p_.lda, [&](int i) { return sources[i - top]; });
      product.subtract(p_.a + k_ + k_ * p_.lda, p_.lda, u_ + left * ldu_, ldu_, depth_);
      __syncwarp();
      product.store(c_ + left * p_.lda, p_.lda);
    }
  }

  const MemberOf<T>& p_;
  int k_;
  int depth_;  ///< less than that of the panels only if no rows are below them
  int columns_;
  int ldu_;
  Stored<T>* c_;  ///< from row k on
  Moves& moves_;
  BlockRow<T, W> top_;
  T* u_;
  int warp_;
};

/// Up to `chunk` columns from `left` on.
template <class T>
__device__ __forceinline__ void update_chunk(const MemberOf<T>& p, int left, int chunk, Update update) {
  const int columns = min(chunk, min(update.end, p.n) - left);
  if (update.k >= min(p.m, p.n) || columns <= 0) return;
  if (left > update.k) return ColumnUpdate<T>(p, update.k, update.panels, left, columns).run();
  const int last = min(update.k + update.panels * panel_width<T>, min(p.m, p.n));
#pragma unroll 1
  for (int first = update.k; first < last; first += warp_size) {
    const RowMoves moves(p.ipiv, first, min(warp_size, last - first));
    moves.apply_in_place<T, 4>(p.a, p.lda, first, left, left + columns, this_warp(), block_warps());
  }
}

}  // namespace getrf::kernels
