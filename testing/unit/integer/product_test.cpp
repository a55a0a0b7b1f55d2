// Kernels::integer_gemm: against sums in extended precision, and on a GPU against the bits of the host's.
#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>

#include "backend/host/integer_gemm.hpp"
#include "testing/unit/integer/fixture.hpp"

namespace getrf::testing {
namespace {

constexpr int64_t tile = 256;

class IntegerProducts : public IntegerProductTest {
 public:
  /// Checks C -= A B with the least and the most workspace, and with the kernels of either kind of card. The guard must
  /// refuse the tiles that hold the `refused` entries, and no others. Returns C.
  template <class T>
  PaddedMatrix<T> check(Operands<T>& x, const std::vector<std::pair<int64_t, int64_t>>& refused = {}) {
    const View<T> c = x.c.view();
    const int64_t k = x.a.view().n;
    SCOPED_TRACE(::testing::Message() << "m " << c.m << ", n " << c.n << ", k " << k);
    const auto is_refused = [&](int64_t i, int64_t j) {
      return std::ranges::any_of(refused,
                                 [&](auto at) { return at.first / tile == i / tile && at.second / tile == j / tile; });
    };
    PaddedMatrix<T> reference = x.c;
    const Buffer memory = host_buffer(host::integer_gemm_workspace<T>(c.m, c.n, k));
    const int64_t multiplies =
        host::integer_gemm<T>(x.a.view(), x.b.view(), reference.view(), {{memory.memory.get(), memory.size}});
    int64_t accepted = 0;
    for (int64_t i = 0; i < c.m * c.n; ++i) accepted += is_refused(i % c.m, i / c.m) ? 0 : k;
    EXPECT_EQ(multiplies, accepted);

    for (int way = 0; way < (is_on(Machine::Kind::cuda) ? 4 : 1); ++way) {
      PaddedMatrix<T> result = multiply(x, {.portable = way / 2 == 1}, way % 2 == 0 ? 1 : 4 * tile);
      EXPECT_EQ(stream->take_integer_multiplies(), multiplies) << "way " << way;
      int64_t differences = 0;
      for (int64_t j = 0; j < c.n; ++j) {
        for (int64_t i = 0; i < c.m; ++i) {
          differences += !is_refused(i, j) && std::memcmp(&result(i, j), &reference(i, j), sizeof(T)) != 0 ? 1 : 0;
        }
      }
      EXPECT_EQ(differences, 0) << "way " << way;
      for (int sample = 0; sample < 300; ++sample) {
        EXPECT_TRUE(is_accurate(x, result, draw(random, 0, c.m - 1), draw(random, 0, c.n - 1))) << "way " << way;
      }
      for (const auto& [i, j] : refused) EXPECT_TRUE(is_accurate(x, result, i, j)) << "way " << way;
    }
    return reference;
  }

  /// In C(0, 0), a huge entry of A meets a zero, and all others have the given values. The other rows and columns keep
  /// the balancing from shrinking that entry.
  template <class T>
  Operands<T> beside_a_huge_entry(int64_t k, double huge, double a, double b, double c) {
    Operands<T> x = operands<T>(4, 4, k);
    for_each_entry(x.a, [&](T& entry, int64_t i, int64_t h) {
      entry = make_scalar<T>(i > 0 ? 1 : h == 1 ? huge : a, 0);
    });
    for_each_entry(x.b, [&](T& entry, int64_t h, int64_t j) { entry = make_scalar<T>(j > 0 ? 1 : h == 1 ? 0 : b, 0); });
    for_each_entry(x.c, [&](T& entry, int64_t i, int64_t j) { entry = make_scalar<T>(i + j > 0 ? 1e30 : c, 0); });
    return x;
  }

 private:
  /// Within 32 u (|A| |B| + |C|) in each part, or not finite if the exact result is not.
  template <class T>
  static AssertionResult is_accurate(Operands<T>& x, PaddedMatrix<T>& result, int64_t i, int64_t j) {
    using Limits = std::numeric_limits<Real<T>>;
    const ExactEntry exact(x, i, j);
    const bool finite = std::abs(exact.value) <= Limits::max();
    if (finite ? exact.is_near(result(i, j), 32, 16.0L * x.a.view().n * Limits::denorm_min())
               : !std::isfinite(magnitude(result(i, j)))) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << "C(" << i << ", " << j << ") is " << result(i, j) << ", not "
                                         << exact.value;
  }
};

TEST_P(IntegerProducts, SmallShapes) {
  in_precision([&]<class T>(T) {
    for (const auto& [m, n, k] : {std::array{1, 1, 40}, {70, 50, 33}, {257, 3, 129}, {2, 513, 128}}) {
      Operands<T> x = operands<T>(m, n, k);
      check(x);
    }
  });
}

TEST_P(IntegerProducts, ManyTilesAndMoreThanOnePieceOfDepth) {
  in_precision([&]<class T>(T) {
    Operands<T> wide = is_on(Machine::Kind::cuda) ? operands<T>(1100, 2400, 600) : operands<T>(300, 300, 70);
    check(wide);
    Operands<T> deep = operands<T>(9, 5, 8300);
    check(deep);
  });
}

TEST_P(IntegerProducts, SmallIntegersComeOutExactly) {
  in_precision([&]<class T>(T) {
    Operands<T> x = operands<T>(40, 30, 200);
    const auto whole = [&] { return make_scalar<T>(double(draw(random, -99, 99)), double(draw(random, -99, 99))); };
    for (const View<T>& matrix : {x.a.view(), x.b.view(), x.c.view()}) {
      for (int64_t i = 0; i < matrix.m * matrix.n; ++i) matrix(i % matrix.m, i / matrix.m) = whole();
    }
    PaddedMatrix<T> result = check(x);
    for (int64_t i = 0; i < 40 * 30 * 200; ++i)
      x.c(i % 40, i / 40 % 30) -= x.a(i % 40, i / 1200) * x.b(i / 1200, i / 40 % 30);
    EXPECT_TRUE(matches<T>(result.view(), x.c.view()));
  });
}

/// Parallel vectors give the largest product that two norms allow. Their sizes sweep the range of one scale.
TEST_P(IntegerProducts, SmallParallelVectorsDoNotWrapAround) {
  in_precision([&]<class T>(T) {
    Operands<T> x = operands<T>(200, 200, 16);
    for (int64_t i = 0; i < 200 * 16; ++i) {
      const int64_t v = i / 16;
      const double size = std::exp2(static_cast<double>(v) / 200) * (v % 2 == 0 ? 1 : -1);
      x.a(v, i % 16) = x.b(i % 16, v) = make_scalar<T>(size, v % 3 == 0 ? size : 0);
    }
    PaddedMatrix<T> result = check(x);
    for (int64_t i = 0; i < 200 * 200; ++i) x.c(i % 200, i / 200) -= Real<T>(16) * x.a(i % 200, 0) * x.b(0, i / 200);
    EXPECT_TRUE(matches<T>(result.view(), x.c.view(), 1e-3));
  });
}

TEST_P(IntegerProducts, SmallGradedAndZeroVectorsAreAccepted) {
  in_precision([&]<class T>(T) {
    Operands<T> x = operands<T>(90, 60, 100);
    for (int64_t h = 0; h < 100; ++h) {
      const auto grade = static_cast<Real<T>>(std::pow(10, h % 13 - 6));
      for (int64_t i = 0; i < 90; ++i) x.a(i, h) *= i == 7 ? 0 : grade * static_cast<Real<T>>(std::pow(10, i % 9));
      for (int64_t j = 0; j < 60; ++j) x.b(h, j) *= j == 5 ? 0 : 1 / grade;
    }
    x.c(7, 0) = x.c(0, 5) = 0;
    PaddedMatrix<T> result = check(x);
    EXPECT_EQ(result(7, 0), T(0));
    EXPECT_EQ(result(0, 5), T(0));
  });
}

TEST_P(IntegerProducts, SmallEntriesThatMatterSendTheirTileToANativeProduct) {
  in_precision([&]<class T>(T) {
    Operands<T> x = operands<T>(300, 270, 64);
    // The large entries of this row meet the small ones of this column.
    for (int64_t h = 0; h < 64; ++h) (h % 2 == 0 ? x.a(299, h) : x.b(h, 3)) *= Real<T>(1e-12);
    x.c(299, 3) = make_scalar<T>(100, 100);
    check(x);
    x.c(299, 3) = 0;
    check(x, {{299, 3}});
  });
}

TEST_P(IntegerProducts, SmallTermsThatAnExactSumNeedsAreKept) {
  in_precision([&]<class T>(T) {
    constexpr int digits = std::numeric_limits<Real<T>>::digits;
    for (int bits = digits; bits < digits + 12; ++bits) {
      Operands<T> x = beside_a_huge_entry<T>(1024, std::ldexp(1, bits), 0, 0, std::ldexp(1, digits - 2));
      x.a(0, 2) = 0.5;
      x.b(2, 0) = 1;
      EXPECT_EQ(multiply(x)(0, 0), x.c(0, 0) - x.a(0, 2)) << bits;
    }
  });
}

/// All the small entries are rounded the same way, so the error comes near its bound where C just lets the tile pass.
TEST_P(IntegerProducts, SmallErrorsThatAddUpStayWithinTheBound) {
  in_precision([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    const double huge = std::ldexp(1 + Limits::epsilon(), precision().single ? 30 : 58);
    for (const int64_t k : {16, 64, 4096}) {
      const double root_k = std::sqrt(k);
      int accepted = 0;
      for (int bits = -10; bits < 8; ++bits) {
        Operands<T> x = beside_a_huge_entry<T>(k, huge, 0.49, 0.7, std::ldexp(1, Limits::digits + bits));
        const T result = multiply(x)(0, 0);
        if (stream->take_integer_multiplies() == 0) continue;
        ++accepted;
        EXPECT_TRUE(ExactEntry(x, 0, 0).is_near(result, root_k * std::min(root_k, 24.0) + 1)) << k << ", " << bits;
      }
      EXPECT_GT(accepted, 0) << k;
    }
  });
}

TEST_P(IntegerProducts, SmallProductsInAnyRoundingMode) {
  in_precision([&]<class T>(T) {
    Operands<T> x = operands<T>(20, 20, 64);
    PaddedMatrix<T> nearest = multiply(x);
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      std::fesetround(mode);
      PaddedMatrix<T> result = multiply(x);
      std::fesetround(FE_TONEAREST);
      EXPECT_TRUE(matches<T>(result.view(), nearest.view(), 256 * precision().roundoff)) << mode;
    }
  });
}

TEST_P(IntegerProducts, AWorkspaceServesShallowerProducts) {
  in_precision([&]<class T>(T) {
    const auto bytes = [&](int64_t k) { return stream->kernels<T>().integer_gemm_workspace(300, 1, k, 1); };
    for (int64_t k = 2; k <= 8193; ++k) ASSERT_GE(bytes(k), bytes(k - 1)) << k;
  });
}

TEST_P(IntegerProducts, SmallOperandsAtTheEndsOfTheRange) {
  in_precision([&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    for (const Real<T> extreme : {Limits::infinity(), Limits::quiet_NaN(), Limits::max() / 4}) {
      Operands<T> x = operands<T>(260, 20, 32);
      x.a(258, 9) = extreme;
      // Balancing must not shrink the entry, or spread its size to the other rows.
      for (int64_t j = 0; j < 20; ++j) x.b(9, j) = 0;
      check(x, {{258, 0}});
    }
    // Subnormal results are rounded once in single precision, and refused in double.
    Operands<T> x = operands<T>(20, 20, 32);
    for (int64_t i = 0; i < 20 * 32; ++i) x.a(i % 20, i / 20) *= Limits::min() / 64;
    for (int64_t i = 0; i < 20 * 20; ++i) x.c(i % 20, i / 20) = 0;
    precision().single ? check(x) : check(x, {{0, 0}});
    if (precision().single) return;
    // So are doubles whose scales would leave the range in a product.
    for (const int exponent : {-500, 500}) {
      Operands<T> y = operands<T>(20, 20, 32);
      for (PaddedMatrix<T>* matrix : {&y.a, &y.b, &y.c, &y.c})
        for_each_entry(*matrix, [&](T& entry, int64_t, int64_t) { entry *= std::ldexp(Real<T>(1), exponent); });
      check(y, {{0, 0}});
    }
  });
}

GETRF_TEST_ON_EVERY_TARGET(IntegerProducts);

using IntegerComplexProducts = IntegerProducts;

/// Rounding wipes out these parts, yet leaves every entry within the bound on its modulus. No guard on that can see it.
TEST_P(IntegerComplexProducts, SmallPartsSendTheirTileToANativeProduct) {
  in_precision([&]<class T>(T) {
    for (const T turn : {T(1), make_scalar<T>(0, 1)}) {
      Operands<T> x = operands<T>(300, 270, 64);
      const auto shrink = [](T& entry) { entry = make_scalar<T>(std::real(entry), std::imag(entry) * 1e-20); };
      for (int64_t h = 0; h < 64; ++h) {
        for (T* entry : {&x.a(299, h), &x.b(h, 3)}) shrink(*entry);
        x.a(299, h) *= turn;
      }
      x.c(299, 3) = make_scalar<T>(1, 1);
      check(x);
      x.c(299, 3) = turn;
      check(x, {{299, 3}});

      const T unguarded = multiply(x, {.guarded = false})(299, 3);
      stream->take_integer_multiplies();
      const ExactEntry exact(x, 299, 3);
      EXPECT_LE(std::abs(ExactEntry::Long(unguarded) - exact.value), 4 * precision().roundoff * std::abs(exact.size));
      EXPECT_FALSE(exact.is_near(unguarded, 0.5 / precision().roundoff / 64 / 64));
    }
  });
}

RUN_ACROSS(precisions, IntegerComplexProducts, {host_machine, cuda_machine},
           [](const Variant& v) { return v.precision->complex; });

}  // namespace
}  // namespace getrf::testing
