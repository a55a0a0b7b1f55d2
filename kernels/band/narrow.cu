// LU of a narrow band by one block, which keeps the rows that can still become pivots, the window, in its registers.
//
// A lane has R slots for rows. Rows are never exchanged: the pivot row leaves its slot for U, and the band's next row
// enters there. A warp has C neighbouring columns. When they are the first, it factors them alone as a panel, and then
// takes the columns after the last. Every warp applies that panel to its own, so the block meets twice for C columns.
#include <array>

#include "kernels/band/launchers.hpp"
#include "kernels/batched/members.cuh"
#include "kernels/panel/elimination.cuh"

namespace getrf::kernels {
namespace {

/// Rows and columns count from the corner of the current panel.
template <class T, int R>
class Window {
  static constexpr int C = window_columns(sizeof(T));
  using Row = CandidateRow<T, C>;

 public:
  struct Panel {
    T multipliers[C][R * warp_size];
    alignas(16) int pivot_slots[C];
  };
  struct Shared {
    Panel panels[2];
    int positions[R * warp_size];  ///< of the row in each slot, after the exchanges so far; negative for none
    int64_t info;
  };
  /// A warp's part of the rows of C steps. They pass through here so that global memory is accessed by columns.
  struct Tiles {
    Row entering[C];
    Row leaving[C];
  };

  __device__ Window(const Band<Stored<T>>& a, Shared& shared, Tiles& tiles)
      : corner_(a.data), a_(a), shared_(shared), tiles_(tiles), free_slot_(kl()) {
    __builtin_assume(__isGlobal(corner_));
  }

  /// Ends with a barrier, after which the shared memory has info.
  __device__ void run() {
    int first = this_warp() * C;  // of the warp's columns
    measure(0);
    load_first_rows(first);
    Tile for_panel = first == 0 ? fetch(0, 0) : Tile{};
    int parity = 0;
    for (int64_t k = 0; k < a_.pivots(); k += C, first -= C, parity ^= 1) {
      measure(k);
      const bool has_panel = first == 0;
      if (has_panel) {
        stage<true>(for_panel);
        first = block_warps() * C;
      }
      // The panel hides the wait for these.
      const Tile for_update = fetch(0, first);
      if (first == C) for_panel = fetch(C, C);
      if (has_panel) factor(k, shared_.panels[parity]);
      stage<false>(for_update);
      // The next panel waits for its own update, so that goes first, with the shared memory to itself.
#pragma unroll 1
      for (int turn = 0; turn < 2; ++turn) {
        __syncthreads();
        if ((first == C) == (turn == 0)) update(shared_.panels[parity]);
      }
      store_u<false>(first);
      corner_ += C * (a_.ld + 1);
    }
    __syncthreads();
  }

 private:
  static constexpr int lane_share = ceil_div(C * C, warp_size);
  struct Tile {
    T at[lane_share];
  };

  __device__ static int slot(int q) { return q * warp_size + this_lane(); }
  __device__ int kl() const { return static_cast<int>(a_.kl); }
  __device__ Stored<T>& at(int i, int j) const { return corner_[i + j * a_.ld]; }
  __device__ int steps() const { return min(C, min(rows_, columns_)); }

  __device__ void measure(int64_t k) {
    rows_ = static_cast<int>(min(a_.m - k, int64_t{INT_MAX}));
    columns_ = static_cast<int>(min(a_.n - k, int64_t{INT_MAX}));
  }

  /// Of an entry that no step has touched. The fill-in starts as zero.
  __device__ T given(int i, int j) const {
    return load_if<T>(i < rows_ && j < columns_ && i - j <= kl() && j - i <= static_cast<int>(a_.ku), &at(i, j));
  }

  __device__ void load_first_rows(int first) {
#pragma unroll
    for (int q = 0; q < R; ++q) {
#pragma unroll
      for (int c = 0; c < C; ++c) v_[q][c] = slot(q) < kl() ? given(slot(q), first + c) : T{};
      if (first == 0) shared_.positions[slot(q)] = slot(q) < kl() ? slot(q) : -1;
    }
    if (threadIdx.x == 0) shared_.info = 0;
  }

  /// Calls visit(e, s, c) for the lane's share of a tile: its entry e is in the row of step s and in column c.
  template <class Visit>
  __device__ static void for_each_in_tile(Visit visit) {
#pragma unroll
    for (int e = 0; e < lane_share; ++e) {
      if (slot(e) < C * C) visit(e, slot(e) % C, slot(e) / C);
    }
  }

  /// The rows that enter in the C steps from `step` on, in the columns from `first` on.
  __device__ Tile fetch(int step, int first) const {
    Tile tile{};
    for_each_in_tile([&](int e, int s, int c) { tile.at[e] = given(step + s + kl(), first + c); });
    return tile;
  }

  /// Each step of a panel shifts its columns left, so there a row starts with the pivot column.
  template <bool IsPanel>
  __device__ void stage(const Tile& tile) const {
    for_each_in_tile([&](int e, int s, int c) {
      reinterpret_cast<T*>(tiles_.entering[s].row)[IsPanel ? (c - s + C) % C : c] = tile.at[e];
    });
  }

  template <bool IsPanel>
  __device__ void store_u(int first) const {
    for_each_in_tile([&](int /*e*/, int s, int c) {
      const int j = first + c;
      if (s < rows_ && j < columns_ && j >= s && j - s <= static_cast<int>(a_.kv))
        at(s, j) = tiles_.leaving[s].element(IsPanel ? c - s : c);
    });
  }

  __device__ void enter(int s, int free_slot) {
#pragma unroll
    for (int q = 0; q < R; ++q) {
      if (slot(q) != free_slot) continue;
#pragma unroll
      for (int c = 0; c < C; c += Pack<T>::size) {
        const Pack<T> pack = tiles_.entering[s].row[c / Pack<T>::size];
#pragma unroll
        for (int e = 0; e < Pack<T>::size; ++e) v_[q][c + e] = pack.at[e];
      }
    }
  }

  /// The pivot row of step s leaves for the tile.
  __device__ const Row& find_pivot(int s, const int (&position)[R], T (&multipliers)[R]) const {
    Candidate mine{key_of(v_[0][0], position[0], s, true), position[0], slot(0)};
    T value = v_[0][0];
#pragma unroll
    for (int q = 1; q < R; ++q) {
      const PivotKey key = key_of(v_[q][0], position[q], s, true);
      if (beats(key, position[q], mine.key, mine.position)) mine = {key, position[q], slot(q)}, value = v_[q][0];
    }
    Row& pivot = tiles_.leaving[s];
    const auto take_from = [&](int lane) {
      if (lane == this_lane()) pivot.candidate = mine;
#pragma unroll
      for (int q = 0; q < R; ++q) {
        if (lane == this_lane() && mine.row == slot(q)) pivot.template set_row<C>(v_[q]);
      }
      __syncwarp();
    };
    const WarpArgmax argmax(mine.key.high, this_lane());
    // Each lane inverts its own candidate while the best is being found.
    const T inverse = from_lane(reciprocal(value), argmax.leader());
    take_from(argmax.leader());
#pragma unroll
    for (int q = 0; q < R; ++q) multipliers[q] = times(v_[q][0], inverse);
    if (__builtin_expect(argmax.ordinary<T>(), true)) return pivot;
    take_from(WarpArgmax::break_tie(mine, this_lane()));
#pragma unroll
    for (int q = 0; q < R; ++q) multipliers[q] = multiplier(v_[q][0], pivot.element(0));
    return pivot;
  }

  /// Writes the panel's part of the results, and leaves zeros for the warp's next columns.
  __device__ void factor(int64_t k, Panel& panel) {
    int position[R];
#pragma unroll
    for (int q = 0; q < R; ++q) position[q] = shared_.positions[slot(q)];
    int free_slot = free_slot_;
    Stored<T>* column = corner_;
    __syncwarp();
#pragma unroll 1
    for (int s = 0; s < steps(); ++s, column += a_.ld) {
      enter(s, free_slot);
#pragma unroll
      for (int q = 0; q < R; ++q) {
        if (slot(q) == free_slot) position[q] = s + kl() < rows_ ? s + kl() : -1;
      }
      T multipliers[R];
      const Row& pivot = find_pivot(s, position, multipliers);
      const Candidate chosen = pivot.candidate;
      subtract_pivot_row<C, 1>(v_, multipliers, pivot);
#pragma unroll
      for (int q = 0; q < R; ++q) {
        position[q] = exchanged(position[q], s, chosen.position);
        panel.multipliers[s][slot(q)] = multipliers[q];
        if (position[q] > s) column[position[q]] = multipliers[q];
      }
      free_slot = chosen.row;
    }
#pragma unroll
    for (int q = 0; q < R; ++q) {
      shared_.positions[slot(q)] = max(position[q] - C, -1);
#pragma unroll
      for (int c = 0; c < C; ++c) v_[q][c] = T{};
    }
    store_pivots(k, panel);
    store_u<true>(0);
  }

  __device__ void store_pivots(int64_t k, Panel& panel) const {
    const int s = this_lane();
    if (s < steps()) {
      panel.pivot_slots[s] = tiles_.leaving[s].candidate.row;
      a_.ipiv.set(k + s, k + tiles_.leaving[s].candidate.position + 1);
    }
    const unsigned zeros = __ballot_sync(all_lanes, s < steps() && magnitude(tiles_.leaving[s].element(0)) == 0);
    if (zeros != 0 && s == 0 && shared_.info == 0) shared_.info = k + __ffs(static_cast<int>(zeros));
    __syncwarp();
  }

  __device__ void update(const Panel& panel) {
#pragma unroll
    for (int s = 0; s < C; ++s) {
      if (s >= steps()) break;
      const int pivot_slot = panel.pivot_slots[s];
      T multipliers[R];
#pragma unroll
      for (int q = 0; q < R; ++q) multipliers[q] = panel.multipliers[s][slot(q)];
      enter(s, free_slot_);
#pragma unroll
      for (int q = 0; q < R; ++q) {
        if (slot(q) == pivot_slot) tiles_.leaving[s].template set_row<C>(v_[q]);
      }
      __syncwarp();
      subtract_pivot_row<C, 0>(v_, multipliers, tiles_.leaving[s]);
      free_slot_ = pivot_slot;
    }
  }

  Stored<T>* corner_;
  const Band<Stored<T>>& a_;
  Shared& shared_;
  Tiles& tiles_;
  int free_slot_;
  int rows_ = 0;
  int columns_ = 0;
  T v_[R][C];
};

template <class T, int R>
__global__ __launch_bounds__(most_window_warps(sizeof(T), R) * warp_size) void narrow_bands_kernel(Batch batch) {
  using W = Window<T, R>;
  __shared__ typename W::Shared shared;
  for (int64_t index = blockIdx.x; index < batch.count; index += gridDim.x) {
    const Band<Stored<T>> a(batch, index);
    W(a, shared, shared_memory<typename W::Tiles>()[this_warp()]).run();
    if (threadIdx.x == 0) batch.info.set(index, shared.info);
  }
}

}  // namespace

template <class T>
cudaError_t factor_narrow_bands(const Queue& queue, const Batch& batch) {
  using E = Element<T>;
  const BandShape shape(batch);
  if (!shape.is_narrow(sizeof(T))) return cudaErrorInvalidValue;
  const std::array kernels{narrow_bands_kernel<E, 1>, narrow_bands_kernel<E, 2>, narrow_bands_kernel<E, 3>,
                           narrow_bands_kernel<E, most_window_slots>};
  const int warps = static_cast<int>(shape.window_warps(sizeof(T)));
  const Grid grid{std::min(batch.count, most_band_blocks), warps * warp_size,
                  warps * sizeof(typename Window<E, 1>::Tiles)};
  return launch(queue, grid, kernels[shape.window_slots() - 1], batch);
}

#define INSTANTIATE(T) template cudaError_t factor_narrow_bands<T>(const Queue&, const Batch&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
