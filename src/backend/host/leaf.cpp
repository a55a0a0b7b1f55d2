// Blocked right-looking LU, in Crout's order within a block. Each thread touches only its own rows, which so stay in
// its cache, and keeps its own copy of the block's pivot rows. The threads meet once a column, to choose the pivot.
#include "backend/host/leaf.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <memory>
#include <new>
#include <span>
#include <thread>
#include <utility>

#include "backend/host/laswp.hpp"
#include "backend/host/threads.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

/// Room for elements, which std::complex would spend time on zeroing.
template <class T, int64_t Count>
struct alignas(64) Storage {
  T* data() { return reinterpret_cast<T*>(parts.data()); }
  std::array<Real<T>, Count * sizeof(T) / sizeof(Real<T>)> parts;
};

/// What a thread shows the others for one column. It has two, used in turn, so it never overwrites one still being
/// read.
template <class T>
struct alignas(128) Offer {
  std::atomic<int64_t> column = -1;  ///< stored last
  int64_t row = 0;
  Real<T> magnitude = 0;
  alignas(128) Storage<T, widest_leaf> candidate;
  Storage<T, widest_leaf> diagonal_row;  ///< from the first thread, for the place that the pivot row leaves
};

template <class T>
void wait_for_all(std::span<Offer<T>> offers, int64_t column) {
  constexpr int polls_before_yielding = 256;
  for (int polls = 0;; polls += polls < polls_before_yielding ? 1 : 0) {
    // Reading all of them each time overlaps the cache misses.
    bool all = true;
    for (const Offer<T>& offer : offers) all &= offer.column.load(std::memory_order_acquire) == column;
    if (all) return;
    if (polls == polls_before_yielding) std::this_thread::yield();
    pause_between_polls();
  }
}

/// One thread's part of the factorization. The first thread's rows include the whole diagonal.
template <class T>
class LeafWorker {
 public:
  /// `offers` has two for each thread, or none for a thread alone.
  LeafWorker(View<T> a, const VectorKernels<T>& kernels, int thread, std::span<Offer<T>> offers)
      : a_(a), kernels_(kernels), thread_(thread), offers_(offers), own_{boundary(thread), boundary(thread + 1)} {}

  void factor(Pivots pivots, Pivoting pivoting) {
    constexpr int64_t depth = VectorKernels<T>::depth;
    // Column p is the block's pivot row p. The padding keeps the columns in different sets of the cache.
    Storage<T, depth*(widest_leaf + 16)> storage;
    const View<T> pivot_rows{storage.data(), a_.n, depth, round_up(a_.n, 32) + 16};

    const int64_t diagonal = std::min(a_.m, a_.n);
    for (int64_t first = 0; first < diagonal; first += depth) {
      const Range block{first, std::min(first + depth, diagonal)};
      const Range right{block.end, a_.n};
      factor_block(block, pivot_rows, pivots, pivoting);
      if (alone()) finish_pivot_rows(block, pivot_rows, pivots.slice(block));
      if (block.end == diagonal) break;
      // A22 -= L21 U12
      kernels_.gemm(own_from(block.end), a_.columns(block), pivot_rows.rows(right), a_.columns(right));
    }
  }

 private:
  /// Several threads exchange whole rows at once, which saves a meeting. One alone exchanges only the block's columns,
  /// and later the others column by column, which suits the cache better.
  [[nodiscard]] bool alone() const { return offers_.empty(); }

  void factor_block(Range block, View<T> pivot_rows, Pivots pivots, Pivoting pivoting) const {
    for (int64_t k = block.begin; k < block.end; ++k) {
      T* const u = &pivot_rows(0, k - block.begin);
      // A(k:, k) -= L(k:, block) U(block, k)
      kernels_.subtract_combination(own_from(k), a_.columns({block.begin, k}), &pivot_rows(k, 0), pivot_rows.ld,
                                    &a_(0, k));
      const int64_t row = alone() ? take_pivot_row(k, block, pivoting, u) : agree_on_pivot_row(k, pivoting, u);
      update_pivot_row(k, {k + 1, block.end}, block, pivot_rows);
      if (!alone()) update_pivot_row(k, {block.end, a_.n}, block, pivot_rows);
      if (thread_ == 0) {
        pivots.rows[k] = pivots.first + row;
        write_row(u, k, alone() ? block : Range{0, a_.n});
      }
      divide_column(k, u[k]);
    }
  }

  /// U(k, columns) -= L(k, block) U(block, columns)
  void update_pivot_row(int64_t k, Range columns, Range block, View<T> pivot_rows) const {
    const int64_t done = k - block.begin;
    T* const u = &pivot_rows(0, done);
    kernels_.subtract_combination(columns, pivot_rows.columns({0, done}), u + block.begin, 1, u);
  }

  /// What a thread alone has left undone outside the block's columns.
  void finish_pivot_rows(Range block, View<T> pivot_rows, Pivots pivots) const {
    const View<T> a = a_.below(block.begin);
    const Range right{block.end, a.n};
    laswp(pivots, a.columns({0, block.begin}));
    laswp(pivots, a.columns(right));
    for (int64_t j = right.begin; j < right.end; ++j) {
      for (int64_t p = 0; p < block.size(); ++p) pivot_rows(j, p) = a(p, j);
    }
    for (int64_t k = block.begin + 1; k < block.end; ++k) update_pivot_row(k, right, block, pivot_rows);
    for (int64_t j = right.begin; j < right.end; ++j) {
      for (int64_t p = 1; p < block.size(); ++p) a(p, j) = pivot_rows(j, p);
    }
  }

  [[nodiscard]] int64_t threads() const { return std::max<int64_t>(std::ssize(offers_) / 2, 1); }

  [[nodiscard]] int64_t boundary(int64_t thread) const {
    return std::min(a_.m, round_up(a_.m * thread / threads(), VectorKernels<T>::row_grid));
  }

  [[nodiscard]] Range own_from(int64_t row) const { return {std::max(own_.begin, row), own_.end}; }

  void read_row(int64_t row, T* to) const {
    for (int64_t j = 0; j < a_.n; ++j) to[j] = a_(row, j);
  }
  void write_row(const T* from, int64_t row, Range columns) const {
    for (int64_t j = columns.begin; j < columns.end; ++j) a_(row, j) = from[j];
  }

  /// As in LAPACK, a NaN is the pivot only if it lies on the diagonal.
  [[nodiscard]] int64_t own_candidate(int64_t k, Pivoting pivoting) const {
    const bool forced = pivoting == Pivoting::none || (thread_ == 0 && std::isnan(magnitude(a_(k, k))));
    return forced ? own_from(k).begin : kernels_.find_largest(own_from(k), &a_(0, k));
  }

  /// Moves the pivot row to `u` and row k to its place, which is returned.
  int64_t take_pivot_row(int64_t k, Range block, Pivoting pivoting, T* u) const {
    const int64_t row = own_candidate(k, pivoting);
    for (int64_t j = block.begin; j < block.end; ++j) u[j] = std::exchange(a_(row, j), a_(k, j));
    return row;
  }

  /// The same for whole rows, among several threads.
  int64_t agree_on_pivot_row(int64_t k, Pivoting pivoting, T* u) const {
    const std::span<Offer<T>> offers = offers_.subspan(k % 2 * threads(), threads());
    Offer<T>& own = offers[thread_];
    const int64_t row = own_candidate(k, pivoting);
    read_row(row, own.candidate.data());
    if (thread_ == 0) read_row(k, own.diagonal_row.data());
    own.row = row;
    own.magnitude = magnitude(a_(row, k));
    own.column.store(k, std::memory_order_release);

    wait_for_all(offers, k);
    Offer<T>* best = &offers.front();
    for (Offer<T>& offer : offers) {
      if (pivoting == Pivoting::partial && offer.magnitude > best->magnitude) best = &offer;
    }
    std::copy_n(best->candidate.data(), a_.n, u);
    if (best == &own) write_row(offers.front().diagonal_row.data(), row, {0, a_.n});
    return best->row;
  }

  /// The reciprocal of a subnormal pivot may overflow, and a zero pivot leaves its column as it is.
  void divide_column(int64_t k, T pivot) const {
    const Range rows = own_from(k + 1);
    if (magnitude(pivot) >= std::numeric_limits<Real<T>>::min()) return kernels_.scale(rows, T(1) / pivot, &a_(0, k));
    if (pivot == T(0)) return;
    for (int64_t i = rows.begin; i < rows.end; ++i) a_(i, k) /= pivot;
  }

  View<T> a_;
  const VectorKernels<T>& kernels_;
  int thread_;
  std::span<Offer<T>> offers_;
  Range own_;
};

}  // namespace

template <class T>
void factor_leaf(View<T> a, Pivots pivots, Pivoting pivoting, const VectorKernels<T>& kernels) {
  if (a.empty()) return;
  const int wanted = a.m * a.n < tuning::cpu_leaf_shared_elements
                         ? 1
                         : thread_count(a.m / std::max(tuning::cpu_leaf_rows_per_thread, a.n));
  const std::unique_ptr<Offer<T>[]> offers(wanted > 1 ? new (std::nothrow) Offer<T>[2 * static_cast<size_t>(wanted)]
                                                      : nullptr);
  run_on_threads(offers ? wanted : 1, [&](int thread, int threads) {
    const std::span in_use(offers.get(), threads > 1 ? 2 * static_cast<size_t>(threads) : 0);
    LeafWorker<T>(a, kernels, thread, in_use).factor(pivots, pivoting);
  });
}

#define INSTANTIATE(T) template void factor_leaf(View<T>, Pivots, Pivoting, const VectorKernels<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
