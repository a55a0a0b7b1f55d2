#pragma once

#include <algorithm>

#include "backend/host/band.hpp"
#include "backend/host/blas.hpp"
#include "backend/host/cpu_lu.hpp"
#include "backend/host/elementwise.hpp"
#include "backend/host/integer_gemm.hpp"
#include "backend/host/laswp.hpp"
#include "backend/host/leaf.hpp"
#include "backend/host/ordered.hpp"
#include "backend/host/trsm.hpp"
#include "backend/kernels.hpp"

namespace getrf::host {

/// Runs each call at once, on the CPU.
template <class T>
class HostKernels final : public Kernels<T> {
 public:
  explicit HostKernels(int64_t& integer_multiplies) : integer_multiplies_(integer_multiplies) {}

  void gemm(Op op, Input<T> a, Input<T> b, View<T> c) override { blas::gemm<T>(op, a, b, c); }

  void integer_gemm(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how) override {
    if (how.overlap.await_b_and_c) how.overlap.await_b_and_c();
    integer_multiplies_ += host::integer_gemm<T>(a, b, c, how);
    if (how.overlap.first_enqueued) how.overlap.first_enqueued();
  }

  [[nodiscard]] int64_t integer_gemm_workspace(int64_t m, int64_t n, int64_t k, int64_t /*side*/) const override {
    return host::integer_gemm_workspace<T>(m, n, k);
  }

  [[nodiscard]] int64_t widest_leaf(int64_t /*rows*/, LeafKind /*kind*/) const override { return host::widest_leaf; }

  void factor_leaf(View<T> a, Pivots pivots, Pivoting pivoting, LeafKind /*kind*/) override {
    factor_panel(a, pivots, pivoting);
  }

  void laswp(Pivots pivots, View<T> a) override { host::laswp(pivots, a); }
  void undo_laswp(Pivots pivots, View<T> a) override {
    for (int64_t j = 0; j < a.n; ++j) {
      for (int64_t s = pivots.count - 1; s >= 0; --s) std::swap(a(s, j), a(pivots.rows[s] - pivots.first, j));
    }
  }

  void laswp_trsm(Pivots pivots, Input<T> l, View<T> a) override {
    host::laswp(pivots, a);
    blas::solve_unit_lower<T>(l, a.top(l.n));
  }

  void deferred_laswp(Pivots pivots, std::span<const DeferredColumns> groups, View<T> a,
                      std::span<std::byte> /*scratch*/) override {
    for (const DeferredColumns& group : groups) {
      host::laswp(pivots.slice({group.first_missing, pivots.count}),
                  a.columns(group.columns).below(group.first_missing));
    }
  }

  [[nodiscard]] int64_t deferred_laswp_scratch(int64_t /*rows*/, int64_t /*columns*/) const override { return 0; }

  void find_zero_pivot(Input<T> a, int64_t offset, int64_t* info) override {
    for (int64_t i = 0; i < std::min(a.m, a.n) && *info == 0; ++i) {
      if (a(i, i) == T(0)) *info = offset + i + 1;
    }
  }

  void trsm(Triangle triangle, Op op, Input<T> a, View<T> b) override { host::trsm<T>(triangle, op, a, b); }

  void ordered_gemm(Op op, Input<T> a, Input<T> b, View<T> c) override { host::ordered_gemm<T>(op, a, b, c); }

  void ordered_trsm(Triangle triangle, Op op, Input<T> a, View<T> b) override {
    host::ordered_trsm<T>(triangle, op, a, b);
  }

  void ordered_laswp_trsm(Pivots pivots, Input<T> l, View<T> a) override {
    host::laswp(pivots, a);
    host::ordered_trsm<T>(Triangle::unit_lower, Op::none, l, a.top(l.n));
  }

  void permute(Move move, const int64_t* order, Input<T> from, View<T> to) override {
    if (to.empty() || order[0] < 0) return;
    for (int64_t j = 0; j < to.n; ++j) {
      const T* const source = &from(0, j);
      T* const target = &to(0, move == Move::scatter_columns ? order[j] : j);
      if (move == Move::gather_rows) {
        for (int64_t i = 0; i < to.m; ++i) target[i] = source[order[i]];
      } else if (move == Move::scatter_rows) {
        for (int64_t i = 0; i < to.m; ++i) target[order[i]] = source[i];
      } else {
        std::copy_n(source, to.m, target);
      }
    }
  }

  void transpose(Op op, Input<T> from, View<T> to) override {
    for (int64_t j = 0; j < to.n; ++j) {
      for (int64_t i = 0; i < to.m; ++i) to(i, j) = entry_of<T>(op, from, i, j);
    }
  }

  void set_identity(View<T> a) override {
    for (int64_t j = 0; j < a.n; ++j) {
      for (int64_t i = 0; i < a.m; ++i) a(i, j) = T(i == j ? 1 : 0);
    }
  }

  void move_band_block(BandMove move, Band<T> band, int64_t row, int64_t column, Pivots pivots,
                       View<T> dense) override {
    host::move_band_block(move, band, row, column, pivots, dense);
  }
  void clear_fill_in(Band<T> band) override { host::clear_fill_in(band); }

  Elementwise<T>& elementwise() override { return host::elementwise<T>(); }

 private:
  int64_t& integer_multiplies_;
};

}  // namespace getrf::host
