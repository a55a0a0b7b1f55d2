// Blocked LU of a band of any width by one block, in place. All threads factor a panel together. Then each warp takes
// a strip of the columns right of it through the exchanges, the triangular solve and the product.
#include "kernels/band/launchers.hpp"
#include "kernels/band/traced_row.cuh"
#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp_size;
/// Of a panel. Its exchanges move twice as many rows, which is one for each lane.
constexpr int W = warp_size / 2;

/// Rows and columns count from the corner of the current panel.
template <class T>
class WideBand {
  static constexpr int strip = sizeof(T) > 8 ? 16 : 32;
  static constexpr int together = sizeof(T) > 8 ? 4 : 8;  ///< columns whose loads are in flight
  struct alignas(16) Column {
    T at[W + Pack<T>::size];  // padded, for lanes that take one each
  };

 public:
  struct Shared {
    Candidate offers[warps];
    T pivot_row[W];
    T displaced_row[W];
    T triangle[W][W];
    Column u[warps][strip];
  };

  __device__ WideBand(const Band<Stored<T>>& a, Shared& shared)
      : a_(a), shared_(shared), corner_(a.data), kl_(static_cast<int>(a.kl)), kv_(static_cast<int>(a.kv)) {
    __builtin_assume(__isGlobal(corner_));
  }

  /// Returns info.
  __device__ int64_t run(Integers ipiv) {
    clear_fill_in();
    int64_t info = 0;
    int64_t reach = 0;  // the pivot rows so far end before this column
    for (int64_t k = 0; k < a_.pivots(); k += W, corner_ += W * (a_.ld + 1)) {
      rows_ = static_cast<int>(min(a_.m - k, a_.kl + W));
      columns_ = static_cast<int>(min(a_.n - k, a_.kv + W));
      pivot_ = this_lane();
      __syncthreads();
      for (int s = 0; s < min(W, min(rows_, columns_)); ++s) {
        const int p = find_pivot(s);
        eliminate(s, p);
        if (this_lane() == s) pivot_ = p;
        if (threadIdx.x == 0) ipiv.set(k + s, k + p + 1);
        if (info == 0 && magnitude(shared_.pivot_row[s]) == 0) info = k + s + 1;
        reach = max(reach, k + p + a_.ku + 1);
      }
      columns_ = static_cast<int>(min(int64_t{columns_}, reach - k));
      if (columns_ > W) update();
    }
    return info;
  }

 private:
  __device__ Stored<T>& at(int i, int j) const { return corner_[i + j * a_.ld]; }
  /// For an entry that is not below the band.
  __device__ bool has_place(int i, int j) const { return i < rows_ && j < columns_ && j - i <= kv_; }
  __device__ int end_of_column(int s) const { return min(rows_, s + kl_ + 1); }

  __device__ void clear_fill_in() const {
    for (int64_t j = this_warp(); j < a_.n; j += warps) {
      for (int64_t i = max(int64_t{0}, j - a_.kv) + this_lane(); i < min(a_.m, j - a_.ku); i += warp_size)
        a_(i, j) = T{};
    }
  }

  /// A thread reads only the rows that it eliminates.
  __device__ int find_pivot(int s) const {
    Candidate mine{{0, 0}, INT_MAX, 0};
    for (int i = threadIdx.x; i < end_of_column(s); i += threads) {
      const PivotKey key = key_of(T(at(i, s)), i, s, true);
      if (beats(key, i, mine.key, mine.position)) mine = {key, i, i};
    }
    const int lane = this_lane();
    if (lane == WarpArgmax(mine.key.high, lane).winner(mine, lane)) shared_.offers[threadIdx.x / warp_size] = mine;
    __syncthreads();
    const Candidate offer = shared_.offers[lane % warps];
    return shared_.offers[WarpArgmax(offer.key.high, lane % warps).winner(offer, lane % warps)].position;
  }

  /// One step in the panel, with the pivot in row p.
  __device__ void eliminate(int s, int p) const {
    if (const int j = threadIdx.x; j >= s && j < W && has_place(s, j)) {
      const T rising = at(p, j);
      shared_.displaced_row[j] = at(s, j);
      at(s, j) = shared_.pivot_row[j] = rising;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < end_of_column(s); i += threads) {
      if (i <= s) continue;
      T row[W];
      const T l = scaled_by_pivot(i == p ? shared_.displaced_row[s] : T(at(i, s)), shared_.pivot_row[s]);
#pragma unroll
      for (int j = 1; j < W; ++j) row[j] = load_if<T>(j > s && has_place(s, j), &at(i, j));
      at(i, s) = l;
#pragma unroll
      for (int j = 1; j < W; ++j) {
        if (j > s && has_place(s, j))
          at(i, j) = minus_product(i == p ? shared_.displaced_row[j] : row[j], l, shared_.pivot_row[j]);
      }
    }
  }

  __device__ TracedRow<T, W> trace(int i) const {
    return TracedRow<T, W>::of_l(corner_, a_.ld, kl_, i < rows_ ? i : -1, pivot_);
  }

  __device__ void update() const {
    const int lane = this_lane();
    const int pivot = from_lane(pivot_, lane % W);
    const int target = lane < W ? lane : pivot;
    __syncthreads();
    const TracedRow<T, W> moved = trace(target);
    if (threadIdx.x < W) {
#pragma unroll
      for (int s = 0; s < W; ++s) shared_.triangle[s][lane] = moved.entries[s];
    }
    __syncthreads();
    Column* const u = shared_.u[this_warp()];
    for (int first = W + this_warp() * strip; first < columns_; first += warps * strip) {
      exchange(first, moved.origin, target, u);
      __syncwarp();
      if (lane < strip) substitute(u[lane]);
      __syncwarp();
      for (int c = lane / W; c < strip; c += warp_size / W) {
        if (has_place(lane % W, first + c)) at(lane % W, first + c) = u[c].at[lane % W];
      }
      for (int top = W; top < rows_; top += warp_size) subtract_product(top + lane, first, u);
    }
  }

  /// The panel's rows go to u, and those that they displace go down.
  __device__ void exchange(int first, int origin, int target, Column* u) const {
    for (int done = 0; done < strip; done += together) {
      T x[together];
#pragma unroll
      for (int c = 0; c < together; ++c)
        x[c] = load_if<T>(origin >= 0 && has_place(origin, first + done + c), &at(origin, first + done + c));
      __syncwarp();
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (this_lane() < W) u[done + c].at[target] = x[c];
        if (target >= W && has_place(target, first + done + c)) at(target, first + done + c) = x[c];
      }
    }
  }

  __device__ void substitute(Column& column) const {
    Column x = column;
#pragma unroll
    for (int s = 0; s < W; ++s) {
#pragma unroll
      for (int i = s + 1; i < W; ++i) x.at[i] = minus_product(x.at[i], shared_.triangle[s][i], x.at[s]);
    }
    column = x;
  }

  __device__ void subtract_product(int i, int first, const Column* u) const {
    const TracedRow<T, W> l = trace(i);
    const int count = i < rows_ ? min(strip, columns_ - first) : 0;
#pragma unroll 1
    for (int done = 0; done < count; done += together) {
      T x[together];
#pragma unroll
      for (int c = 0; c < together; ++c) x[c] = load_if<T>(done + c < count, &at(i, first + done + c));
#pragma unroll
      for (int c = 0; c < together; ++c) {
        const Column column = u[done + c];
#pragma unroll
        for (int s = 0; s < W; ++s) x[c] = minus_product(x[c], l.entries[s], column.at[s]);
      }
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (done + c < count) at(i, first + done + c) = x[c];
      }
    }
  }

  const Band<Stored<T>>& a_;
  Shared& shared_;
  Stored<T>* corner_;
  int kl_;
  int kv_;
  int rows_ = 0;
  int columns_ = 0;
  int pivot_ = 0;  ///< lane s has that of the panel's column s
};

template <class T>
__global__ __launch_bounds__(threads, 2) void wide_bands_kernel(BandBatch batch) {
  __shared__ typename WideBand<T>::Shared shared;
  for (int64_t index = blockIdx.x; index < batch.count; index += gridDim.x) {
    const Band<Stored<T>> a = batch.band<Stored<T>>(index);
    const int64_t info = WideBand<T>(a, shared).run(batch.pivots(index));
    if (threadIdx.x == 0) batch.info.set(index, info);
  }
}

}  // namespace

template <class T>
cudaError_t factor_wide_bands(const Queue& queue, const BandBatch& batch) {
  return launch(queue, {std::min(batch.count, most_band_blocks), threads}, wide_bands_kernel<Element<T>>, batch);
}

#define INSTANTIATE(T) template cudaError_t factor_wide_bands<T>(const Queue&, const BandBatch&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
