// Each thread has a block of columns, which so stays in its cache. It applies every earlier block as soon as that is
// factored, and then gives its own to LAPACK, a column at a time. On more, a BLAS would pack its operands and wake its
// threads for work that takes microseconds, and the time would depend on how fast the host wakes them.
#include "backend/host/lapack_panel.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include "backend/host/blas.hpp"
#include "backend/host/laswp.hpp"
#include "backend/host/leaf.hpp"
#include "backend/host/threads.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

/// Applies a factored block to columns right of it, on this thread.
template <class T>
void apply_block(View<T> block, Pivots pivots, View<T> right) {
  constexpr int64_t depth = VectorKernels<T>::depth;
  std::array<T, depth * depth> storage;
  laswp(pivots, right);
  for (int64_t first = 0; first < right.n; first += depth) {
    const View<T> c = right.columns({first, std::min(first + depth, right.n)});
    for (int64_t top = 0; top < block.n; top += depth) {
      const Range inner{top, std::min(top + depth, block.n)};
      const View<T> transposed{storage.data(), c.n, inner.size(), depth};
      // U12 = inv(L11) A12
      for (int64_t j = 0; j < c.n; ++j) {
        for (int64_t k = top; k < inner.end; ++k) {
          transposed(j, k - top) = c(k, j);
          for (int64_t i = k + 1; i < inner.end; ++i) c(i, j) -= block(i, k) * c(k, j);
        }
      }
      // A22 -= L21 U12
      VectorKernels<T>::fastest().gemm({inner.end, c.m}, block.columns(inner), transposed, c);
    }
  }
}

template <class T>
void factor_by_halves(View<T> a, Pivots pivots, bool nears_overflow) {
  if (a.n > 1) {
    const Range left{0, ceil_div(a.n, 2)};
    const Range right{left.end, a.n};
    factor_by_halves(a.columns(left), pivots.slice(left), nears_overflow);
    apply_block(a.columns(left), pivots.slice(left), a.columns(right));
    factor_by_halves(a.columns(right).below(left.end), pivots.slice(right), nears_overflow);
    return laswp(pivots.slice(right), a.columns(left).below(left.end));
  }
  if (nears_overflow) return factor_leaf(a, pivots, Pivoting::partial, VectorKernels<T>::fastest());
  blas::getrf2(a, pivots.rows);
  pivots.rows[0] = pivots.first + std::clamp<int64_t>(pivots.rows[0] - 1, 0, a.m - 1);
}

/// A count that only rises, for other threads to wait on.
class Count {
 public:
  void raise_to(int64_t count) {
    value_ = static_cast<int>(count);
    value_.notify_all();
  }
  void await(int64_t count) const {
    for (int seen = value_; seen < count; seen = value_) wait_while(value_, seen);
  }

 private:
  std::atomic<int> value_ = 0;
};

}  // namespace

template <class T>
void factor_panel_with_lapack(View<T> a, Pivots pivots, const PanelCopies& copies) {
  if (a.empty()) return;
  blas::check_sizes(a.m, a.n, a.ld);  // the threads must not throw
  // The blocks follow from the shape alone, so that the number of threads changes no bit.
  const int64_t wanted =
      std::clamp<int64_t>(a.m * a.n / tuning::lapack_elements_per_thread, 1, tuning::lapack_panel_blocks);
  const int64_t width = ceil_div(a.n, wanted);
  const auto blocks = static_cast<int>(ceil_div(a.n, width));
  const auto columns_of = [&](int block) { return Range{block * width, std::min(a.n, (block + 1) * width)}; };
  const bool overlaps = a.m * width * int64_t{sizeof(T)} >= tuning::lapack_overlapped_block_bytes;
  const int received_first = overlaps ? 1 : blocks;
  const int sent_early = overlaps ? blocks - 1 : 0;

  Count received;               // blocks
  Count factored;               // columns
  bool nears_overflow = false;  // in a block so far
  const auto factor_block = [&](int block) {
    const Range own = columns_of(block);
    received.await(block + 1);
    const bool own_nears_overflow = blas::nears_overflow<T>(a.columns(own));
    for (int earlier = 0; earlier < block; ++earlier) {
      const Range k = columns_of(earlier);
      factored.await(k.end);
      apply_block(a.columns(k).below(k.begin), pivots.slice(k), a.columns(own).below(k.begin));
    }
    nears_overflow = nears_overflow || own_nears_overflow;
    factor_by_halves(a.columns(own).below(own.begin), pivots.slice(own), nears_overflow);
    factored.raise_to(own.end);
  };
  std::exception_ptr failure;
  const auto attempt = [&](const auto& copy, auto columns) {
    try {
      if (!failure) copy(columns);
    } catch (...) {
      failure = std::current_exception();
    }
  };

  copies.receive(columns_of(received_first - 1).end);
  received.raise_to(received_first);
  run_on_threads(thread_count(blocks), [&](int thread, int threads) {
    for (int block = thread; block < blocks; block += threads) {
      factor_block(block);
      if (block > 0 || received_first == blocks) continue;
      attempt(copies.receive, a.n);
      received.raise_to(blocks);
    }
    for (int block = 0; thread == 0 && block < sent_early; ++block) {
      factored.await(columns_of(block).end);
      attempt(copies.send, columns_of(block));
    }
    factored.await(a.n);
    for (int block = sent_early + thread; block < blocks; block += threads) {
      const Range own = columns_of(block);
      laswp(pivots.slice({own.end, a.n}), a.columns(own).below(own.end));
    }
  });
  if (failure) std::rethrow_exception(failure);
  copies.send({sent_early * width, a.n});
}

#define INSTANTIATE(T) template void factor_panel_with_lapack(View<T>, Pivots, const PanelCopies&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
