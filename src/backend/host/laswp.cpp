#include "backend/host/laswp.hpp"

#include <utility>

#include "backend/host/threads.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

/// A few columns share each pass over the pivots: enough to overlap their cache misses, and few enough to stay in
/// the cache even where the leading dimension maps them all to the same set.
constexpr int64_t columns_per_pass = 4;

template <int64_t Columns, class T>
void swap_in_columns(Pivots pivots, T* top, int64_t ld) {
  for (int64_t i = 0; i < pivots.count; ++i) {
    const int64_t other = pivots.rows[i] - pivots.first;
    for (int64_t j = 0; j < Columns; ++j) std::swap(top[i + j * ld], top[other + j * ld]);
  }
}

template <class T>
void swap_serially(Pivots pivots, View<T> a) {
  int64_t j = 0;
  for (; j + columns_per_pass <= a.n; j += columns_per_pass) swap_in_columns<columns_per_pass>(pivots, &a(0, j), a.ld);
  for (; j < a.n; ++j) swap_in_columns<1>(pivots, &a(0, j), a.ld);
}

}  // namespace

template <class T>
void laswp(Pivots pivots, View<T> a) {
  if (a.empty()) return;
  run_on_threads(thread_count(pivots.count * a.n / tuning::cpu_swaps_per_thread), [&](int thread, int threads) {
    swap_serially(pivots, a.columns({a.n * thread / threads, a.n * (thread + 1) / threads}));
  });
}

#define INSTANTIATE(T) template void laswp(Pivots, View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
