#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "backend/host/integer_gemm.hpp"
#include "kernels/band/band.hpp"
#include "testing/support/shuffled_elementwise.hpp"

namespace getrf::testing {

/// Checks each call's arguments, and defers it to the host back end's kernel.
template <class T>
class ShuffledKernels final : public Kernels<T> {
 public:
  explicit ShuffledKernels(const Lane& lane) : lane_(lane) {}

  void gemm(Op op, Input<T> a, Input<T> b, View<T> c) override {
    if (c.empty() || b.empty()) return;
    const bool plain = op == Op::none;
    require((plain ? a.m : a.n) == c.m && (plain ? a.n : a.m) == b.m && b.n == c.n, "a product of unequal sizes");
    lane_.launch({bytes(a), bytes(b), bytes(c)}, [=, *this] { host().gemm(op, a, b, c); });
  }

  /// The work is split in two operations that share the workspace, so that another stream's use of it would show.
  void integer_gemm(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how) override {
    if (c.empty() || b.empty()) return;
    require(a.m == c.m && a.n == b.m && b.n == c.n, "a product of unequal sizes");
    const int64_t size = std::ssize(how.workspace);
    const Input<std::byte> workspace{how.workspace.data(), size, 1, size};
    const Queue* const user = &lane_.queue;
    lane_.launch({workspace}, [=] { std::memcpy(how.workspace.data(), &user, sizeof(void*)); });
    if (how.overlap.await_b_and_c) how.overlap.await_b_and_c();
    lane_.launch({bytes(a), bytes(b), bytes(c), workspace}, [=, *this] {
      require(std::memcmp(how.workspace.data(), &user, sizeof(void*)) == 0, "two streams in one workspace");
      *lane_.integer_multiplies += host::integer_gemm<T>(a, b, c, how);
    });
    if (how.overlap.first_enqueued) how.overlap.first_enqueued();
  }

  /// As on a card, longer chunks take more.
  [[nodiscard]] int64_t integer_gemm_workspace(int64_t m, int64_t n, int64_t k, int64_t side) const override {
    return host::integer_gemm_workspace<T>(m, n, k) +
           (side > 1 ? lane_.machine.card(lane_.device).faster_product_bytes : 0);
  }

  [[nodiscard]] int64_t widest_leaf(int64_t /*rows*/, LeafKind /*kind*/) const override {
    return lane_.machine.card(lane_.device).widest_leaf;
  }

  void factor_leaf(View<T> a, Pivots pivots, Pivoting pivoting, LeafKind kind) override {
    if (a.empty()) return;
    require(a.n <= std::min(a.m, widest_leaf(a.m, kind)) && pivots.count == a.n, "a leaf of the wrong width");
    lane_.launch({bytes(a), pivots.view().bytes()}, [=, *this] { host().factor_leaf(a, pivots, pivoting, kind); });
  }

  void laswp(Pivots pivots, View<T> a) override {
    if (a.empty()) return;
    lane_.launch({bytes(a), pivots.view().bytes()}, [=, *this] { host().laswp(checked(pivots, a), a); });
  }

  void undo_laswp(Pivots pivots, View<T> a) override {
    if (a.empty()) return;
    lane_.launch({bytes(a), pivots.view().bytes()}, [=, *this] { host().undo_laswp(checked(pivots, a), a); });
  }

  void laswp_trsm(Pivots pivots, Input<T> l, View<T> a) override {
    if (a.empty()) return;
    require(l.m == l.n && (l.n == pivots.count || pivots.count == 0), "a triangle of the wrong size");
    lane_.launch({bytes(l), bytes(a), pivots.view().bytes()},
                 [=, *this] { host().laswp_trsm(checked(pivots, a), l, a); });
  }

  void deferred_laswp(Pivots pivots, std::span<const DeferredColumns> groups, View<T> a,
                      std::span<std::byte> scratch) override {
    if (a.empty() || groups.empty()) return;
    const int64_t size = std::ssize(scratch);
    require(pivots.first == 0 && std::ranges::is_sorted(groups, {}, &DeferredColumns::first_missing),
            "lagging columns out of order");
    require(groups.back().columns.end <= a.n, "lagging columns outside the matrix");
    require(size >= deferred_laswp_scratch(a.m, groups.back().columns.end), "too little scratch");
    lane_.launch({bytes(a), pivots.view().bytes(), {scratch.data(), size, 1, size}},
                 [=, *this, groups = std::vector(groups.begin(), groups.end())] {
                   std::ranges::fill(scratch, std::byte{0xff});
                   host().deferred_laswp(checked(pivots, a), groups, a, scratch);
                 });
  }

  /// The host needs none; this much is spoiled, as a card's kernel would.
  [[nodiscard]] int64_t deferred_laswp_scratch(int64_t rows, int64_t columns) const override {
    return 16 * rows + columns;
  }

  void find_zero_pivot(Input<T> a, int64_t offset, int64_t* info) override {
    if (a.empty()) return;
    lane_.launch({bytes(a), View<int64_t>{info, 1, 1, 1}.bytes()},
                 [=, *this] { host().find_zero_pivot(a, offset, info); });
  }

  void trsm(Triangle triangle, Op op, Input<T> a, View<T> b) override {
    if (b.empty()) return;
    require(a.m == b.m && a.n == b.m, "a triangle of the wrong size");
    lane_.launch({bytes(a), bytes(b)}, [=, *this] { host().trsm(triangle, op, a, b); });
  }

  void ordered_gemm(Op op, Input<T> a, Input<T> b, View<T> c) override {
    if (c.empty() || b.empty()) return;
    lane_.launch({bytes(a), bytes(b), bytes(c)}, [=, *this] { host().ordered_gemm(op, a, b, c); });
  }

  void ordered_trsm(Triangle triangle, Op op, Input<T> a, View<T> b) override {
    if (!b.empty()) lane_.launch({bytes(a), bytes(b)}, [=, *this] { host().ordered_trsm(triangle, op, a, b); });
  }

  void ordered_laswp_trsm(Pivots pivots, Input<T> l, View<T> a) override {
    if (a.empty()) return;
    lane_.launch({bytes(l), bytes(a), pivots.view().bytes()},
                 [=, *this] { host().ordered_laswp_trsm(checked(pivots, a), l, a); });
  }

  void permute(Move move, const int64_t* order, Input<T> from, View<T> to) override {
    if (to.empty()) return;
    require(from.m == to.m && from.n == to.n, "a reordering between unequal sizes");
    const Input<int64_t> indices{order, 1, move == Move::scatter_columns ? to.n : to.m, 1};
    lane_.launch({indices.bytes(), from.bytes(), to.bytes()}, [=, *this] { host().permute(move, order, from, to); });
  }

  void transpose(Op op, Input<T> from, View<T> to) override {
    require(from.m == to.n && from.n == to.m, "a transpose between unequal sizes");
    lane_.launch({bytes(from), bytes(to)}, [=, *this] { host().transpose(op, from, to); });
  }

  void set_identity(View<T> a) override {
    if (!a.empty()) lane_.launch({bytes(a)}, [=, *this] { host().set_identity(a); });
  }

  void move_band_block(BandMove move, Band<T> band, int64_t row, int64_t column, Pivots pivots,
                       View<T> dense) override {
    if (dense.empty()) return;
    require(row >= 0 && row + dense.m <= band.m && column >= 0 && column + dense.n <= band.n, "a block outside a band");
    lane_.launch({diagonal_of(band).bytes(), bytes(dense), pivots.view().bytes()},
                 [=, *this] { host().move_band_block(move, band, row, column, checked(pivots, dense), dense); });
  }

  void clear_fill_in(Band<T> band) override {
    lane_.launch({diagonal_of(band).bytes()}, [=, *this] { host().clear_fill_in(band); });
  }

  Elementwise<T>& elementwise() override { return elementwise_; }

 private:
  [[nodiscard]] Kernels<T>& host() const { return lane_.host.kernels<T>(); }

  void require(bool condition, const char* violation) const {
    if (!condition) lane_.machine.refuse(violation);
  }

  [[nodiscard]] Input<std::byte> bytes(Input<T> a) const { return lane_.aligned(a); }

  static Input<T> diagonal_of(Band<T> band) { return {band.data, 1, band.pivots(), band.ld + 1}; }

  /// Pivots that are read before they are written would send the host's kernel outside the matrix.
  [[nodiscard]] Pivots checked(Pivots pivots, Input<T> a) const {
    for (int64_t i = 0; i < pivots.count; ++i) {
      require(pivots.rows[i] >= pivots.first + i && pivots.rows[i] < pivots.first + a.m, "a pivot out of range");
    }
    return pivots;
  }

  Lane lane_;
  ShuffledElementwise<T> elementwise_{lane_};
};

}  // namespace getrf::testing
