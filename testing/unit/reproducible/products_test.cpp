// The kernels whose bits do not depend on how their operands are cut or stored.
#include <cstring>

#include "testing/unit/kernels_fixture.hpp"

namespace getrf::testing {
namespace {

class OrderedKernels : public KernelTest {
 public:
  static int64_t scaled(int64_t size) { return is_on(Machine::Kind::cuda) ? 8 * size + 1 : size; }

  /// Runs work(A, B, C) on copies with new leading dimensions, and returns C.
  template <class T, class Work>
  PaddedMatrix<T> run(PaddedMatrix<T>& a, PaddedMatrix<T>& b, PaddedMatrix<T>& c, Work work) {
    std::array copies{moved(a), moved(b), moved(c)};
    const OnDevice on_a(*this, copies[0]);
    const OnDevice on_b(*this, copies[1]);
    OnDevice on_c(*this, copies[2]);
    work(on_a.view(), on_b.view(), on_c.view());
    on_c.fetch();
    return copies[2];
  }

  /// Calls visit(range) for a first single index, and then for ranges of any length up to `size`.
  template <class Visit>
  void in_pieces(int64_t size, Visit visit) {
    for (Range piece{0, 1}; piece.begin < size;
         piece = {piece.end, std::min(size, piece.end + draw(random, 1, size / 2))})
      visit(piece);
  }

  template <class T>
  static int64_t differences(View<T> x, View<T> y) {
    int64_t count = 0;
    for (int64_t j = 0; j < x.n; ++j) count += std::memcmp(&x(0, j), &y(0, j), x.m * sizeof(T)) != 0 ? 1 : 0;
    return count;
  }

  template <class T>
  static double tolerance(int64_t k) {
    return 16 * static_cast<double>(k) * std::numeric_limits<Real<T>>::epsilon();
  }

 private:
  template <class T>
  PaddedMatrix<T> moved(PaddedMatrix<T>& from) {
    const View<T> view = from.view();
    PaddedMatrix<T> to(view.m, view.n, any_padding(view.m));
    for (int64_t j = 0; j < view.n; ++j) std::copy_n(&view(0, j), view.m, &to(0, j));
    return to;
  }
};

TEST_P(OrderedKernels, ProductsMayBeCutAnywhere) {
  in_precision([&]<class T>(T) {
    Kernels<T>& kernels = stream->kernels<T>();
    const int64_t m = scaled(170), n = scaled(130), k = 77;
    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
      auto a = random_matrix<T>(random, op == Op::none ? m : k, op == Op::none ? k : m, 0);
      auto b = random_matrix<T>(random, k, n, 0);
      auto c = random_matrix<T>(random, m, n, 0);
      auto usual = run(a, b, c, [&](View<T> x, View<T> y, View<T> z) { kernels.gemm(op, x, y, z); });
      auto whole = run(a, b, c, [&](View<T> x, View<T> y, View<T> z) { kernels.ordered_gemm(op, x, y, z); });
      auto cut = run(a, b, c, [&](View<T> x, View<T> y, View<T> z) {
        in_pieces(m, [&](Range i) {
          const View<T> rows = op == Op::none ? x.rows(i) : x.columns(i);
          in_pieces(n, [&](Range j) { kernels.ordered_gemm(op, rows, y.columns(j), z.block(i, j)); });
        });
      });
      EXPECT_TRUE(matches<T>(whole.view(), usual.view(), tolerance<T>(k))) << static_cast<int>(op);
      EXPECT_EQ(differences(cut.view(), whole.view()), 0) << static_cast<int>(op);
    }
  });
}

TEST_P(OrderedKernels, SolvesMayBeCutBetweenColumns) {
  in_precision([&]<class T>(T) {
    Kernels<T>& kernels = stream->kernels<T>();
    const int64_t n = scaled(75), nrhs = scaled(40);
    auto a = random_matrix<T>(random, n, n, 0, 1.0 / static_cast<double>(n));
    for (int64_t i = 0; i < n; ++i) a(i, i) = make_scalar<T>(1.5, 0.5);
    auto b = random_matrix<T>(random, n, nrhs, 0);
    for (const Triangle triangle : {Triangle::unit_lower, Triangle::upper}) {
      for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
        auto usual = run(a, b, b, [&](View<T> t, View<T>, View<T> x) { kernels.trsm(triangle, op, t, x); });
        auto whole = run(a, b, b, [&](View<T> t, View<T>, View<T> x) { kernels.ordered_trsm(triangle, op, t, x); });
        auto cut = run(a, b, b, [&](View<T> t, View<T>, View<T> x) {
          in_pieces(nrhs, [&](Range j) { kernels.ordered_trsm(triangle, op, t, x.columns(j)); });
        });
        EXPECT_TRUE(matches<T>(whole.view(), usual.view(), tolerance<T>(n)));
        EXPECT_EQ(differences(cut.view(), whole.view()), 0);
      }
    }
  });
}

TEST_P(OrderedKernels, IntegerProductsByColumnMayBeCutBetweenColumns) {
  in_precision([&]<class T>(T) {
    Kernels<T>& kernels = stream->kernels<T>();
    const int64_t m = scaled(270), n = scaled(70), k = 64;
    auto a = random_matrix<T>(random, m, k, 0);
    auto b = random_matrix<T>(random, k, n, 0);
    auto c = random_matrix<T>(random, m, n, 0);
    // The large entries of the first row meet the small ones of two columns.
    for (int64_t h = 0; h < k; h += 2) {
      for (T* small : {&a(0, h), &b(h + 1, 3), &b(h + 1, n - 1)}) *small *= Real<T>(1e-12);
    }
    c(0, 3) = c(0, n - 1) = 0;
    auto usual = run(a, b, c, [&](View<T> x, View<T> y, View<T> z) { kernels.gemm(Op::none, x, y, z); });
    for (const bool portable : {false, true}) {
      const Buffer memory = context->device_buffer(kernels.integer_gemm_workspace(m, n, k, portable ? m : 600));
      IntegerProduct how{.workspace = {memory.memory.get(), memory.size}, .portable = portable, .by_column = true};
      auto cut = run(a, b, c, [&](View<T> x, View<T> y, View<T> z) {
        in_pieces(n, [&](Range j) { kernels.integer_gemm(x, y.columns(j), z.columns(j), how); });
      });
      EXPECT_EQ(stream->take_integer_multiplies(), (m * n - 2 * 256) * k);
      int told = 0;
      how.overlap = {5, [&] { ++told; }};
      auto whole = run(a, b, c, [&](View<T> x, View<T> y, View<T> z) { kernels.integer_gemm(x, y, z, how); });
      EXPECT_EQ(stream->take_integer_multiplies(), (m * n - 2 * 256) * k);
      EXPECT_EQ(told, 1);
      EXPECT_TRUE(matches<T>(whole.view(), usual.view(), tolerance<T>(k)));
      EXPECT_EQ(differences(cut.view(), whole.view()), 0);
    }
  });
}

TEST_P(OrderedKernels, AnIntegerProductReadsNeitherBNorCBeforeItAwaitsThem) {
  in_precision([&]<class T>(T) {
    Kernels<T>& kernels = stream->kernels<T>();
    const int64_t m = scaled(270), n = scaled(70), k = 64;
    auto a = random_matrix<T>(random, m, k, 0);
    auto b = random_matrix<T>(random, k, n, 0);
    auto c = random_matrix<T>(random, m, n, 0);
    const OnDevice late_b(*this, b);
    const OnDevice late_c(*this, c);
    for (const int64_t side : {int64_t{1}, m}) {
      const Buffer memory = context->device_buffer(kernels.integer_gemm_workspace(m, n, k, side));
      IntegerProduct how{.workspace = {memory.memory.get(), memory.size}, .by_column = true};
      auto expected = run(a, b, c, [&](View<T> x, View<T> y, View<T> z) { kernels.integer_gemm(x, y, z, how); });
      ASSERT_EQ(stream->take_integer_multiplies(), m * n * k);
      // Where the guard refuses nothing, the two differ in no bit, since both scale by A alone.
      how.by_column = false;
      int awaited = 0;
      auto result = run(a, b, c, [&](View<T> x, View<T> y, View<T> z) {
        for (const View<T> unset : {y, z}) kernels.set_identity(unset);
        how.overlap.await_b_and_c = [&] {
          stream->copy<T>(late_b.view(), y);
          stream->copy<T>(late_c.view(), z);
          ++awaited;
        };
        kernels.integer_gemm(x, y, z, how);
      });
      EXPECT_EQ(awaited, 1);
      EXPECT_EQ(stream->take_integer_multiplies(), m * n * k);
      EXPECT_EQ(differences(result.view(), expected.view()), 0);
    }
  });
}

GETRF_TEST_ON_EVERY_TARGET(OrderedKernels);

}  // namespace
}  // namespace getrf::testing
