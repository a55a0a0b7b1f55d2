// Blocked LU of a band of any width by one block, in place. All threads factor a panel together. Then each warp takes
// a strip of the columns right of it through the exchanges, the triangular solve and the product.
#include "kernels/band/launchers.hpp"
#include "kernels/band/tile.cuh"
#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp_size;
constexpr int W = strip_tile;  // the columns of a panel

/// Rows and columns count from the corner of the current panel.
template <class T>
class WideBand {
 public:
  using Update = StripUpdate<T, true, WideBand>;
  struct Shared {
    Candidate offers[warps];
    T pivot_row[W];
    T displaced_row[W];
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
      int pivot = this_lane();
      __syncthreads();
      for (int s = 0; s < min(W, min(rows_, columns_)); ++s) {
        const int p = find_pivot(s);
        eliminate(s, p);
        if (this_lane() == s) pivot = p;
        if (threadIdx.x == 0) ipiv.set(k + s, k + p + 1);
        if (info == 0 && magnitude(shared_.pivot_row[s]) == 0) info = k + s + 1;
        reach = max(reach, k + p + a_.ku + 1);
      }
      columns_ = static_cast<int>(min(int64_t{columns_}, reach - k));
      if (columns_ > W) Update({corner_, a_.ld, kl_, rows_, pivot}, *this).run(W, columns_, warps);
    }
    return info;
  }

  __device__ Stored<T>& operator()(int i, int j) const { return at(i, j); }
  /// For an entry that is not below the band.
  __device__ bool has_place(int i, int j) const { return j < columns_ && j - i <= kv_; }

 private:
  __device__ Stored<T>& at(int i, int j) const { return corner_[i + j * a_.ld]; }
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

  const Band<Stored<T>>& a_;
  Shared& shared_;
  Stored<T>* corner_;
  int kl_;
  int kv_;
  int rows_ = 0;
  int columns_ = 0;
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
  using E = Element<T>;
  const Grid grid{std::min(batch.count, most_band_blocks), threads, WideBand<E>::Update::shared_bytes(warps)};
  return launch(queue, grid, wide_bands_kernel<E>, batch);
}

#define INSTANTIATE(T) template cudaError_t factor_wide_bands<T>(const Queue&, const BandBatch&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
