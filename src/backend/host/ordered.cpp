#include "backend/host/ordered.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "backend/host/threads.hpp"
#include "backend/host/trsm.hpp"
#include "backend/host/vector_kernels.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

constexpr int64_t tile_rows = 128;
template <class T>
constexpr int64_t tile_columns = (is_complex<T> ? 2 : 4) * VectorKernels<T>::column_grid;
constexpr int64_t substituted_rows = 16;

/// Calls work(i) for i from 0 to count - 1, on as many threads as the multiplications are worth.
template <class Work>
void share_out(int64_t count, int64_t multiplies, const Work& work) {
  const int wanted = thread_count(std::min(count, multiplies / tuning::cpu_ordered_multiplies_per_thread));
  run_on_threads(wanted, [&](int thread, int threads) {
    for (int64_t i = count * thread / threads; i < count * (thread + 1) / threads; ++i) work(i);
  });
}

/// Works on padded copies, so that the same instructions serve every entry, wherever it lies.
template <class T>
void subtract_from_tile(Op op, Input<T> a, Input<T> b, View<T> c) {
  using Vector = VectorKernels<T>;
  const int64_t m = round_up(c.m, Vector::row_grid);
  const int64_t n = round_up(c.n, Vector::column_grid);
  std::array<T, tile_rows * tile_columns<T>> sums{};
  std::array<T, tile_rows * Vector::depth> a_slice{};
  std::array<T, tile_columns<T> * Vector::depth> b_slice{};
  for (int64_t j = 0; j < c.n; ++j) std::copy_n(&c(0, j), c.m, &sums[j * m]);
  for (int64_t first = 0; first < b.m; first += Vector::depth) {
    const int64_t depth = std::min(Vector::depth, b.m - first);
    for (int64_t h = 0; h < depth; ++h) {
      for (int64_t i = 0; i < c.m; ++i) a_slice[i + h * m] = entry_of<T>(op, a, i, first + h);
      for (int64_t j = 0; j < c.n; ++j) b_slice[j + h * n] = b(first + h, j);
    }
    Vector::fastest().gemm({0, m}, {a_slice.data(), m, depth, m}, {b_slice.data(), n, depth, n},
                           {sums.data(), m, n, m});
  }
  for (int64_t j = 0; j < c.n; ++j) std::copy_n(&sums[j * m], c.m, &c(0, j));
}

}  // namespace

template <class T>
void ordered_gemm(Op op, Input<T> a, Input<T> b, View<T> c) {
  if (c.empty() || b.empty()) return;
  const int64_t down = ceil_div(c.m, tile_rows);
  share_out(down * ceil_div(c.n, tile_columns<T>), c.m * c.n * b.m, [&](int64_t tile) {
    const int64_t top = tile % down * tile_rows;
    const int64_t left = tile / down * tile_columns<T>;
    const Range rows{top, std::min(c.m, top + tile_rows)};
    const Range columns{left, std::min(c.n, left + tile_columns<T>)};
    subtract_from_tile<T>(op, op == Op::none ? a.rows(rows) : a.columns(rows), b.columns(columns),
                          c.block(rows, columns));
  });
}

template <class T>
void ordered_trsm(Triangle triangle, Op op, Input<T> a, View<T> b) {
  if (b.empty()) return;
  if (a.n > substituted_rows) {
    return trsm_by_halves<T>(triangle, op, a, b, substituted_rows, std::bind_front(ordered_trsm<T>, triangle, op),
                             ordered_gemm<T>);
  }
  share_out(b.n, a.n * a.n * b.n, [&](int64_t j) { substitute<T>(triangle, op, a, b.columns({j, j + 1})); });
}

#define INSTANTIATE(T)                                            \
  template void ordered_gemm<T>(Op, Input<T>, Input<T>, View<T>); \
  template void ordered_trsm<T>(Triangle, Op, Input<T>, View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
