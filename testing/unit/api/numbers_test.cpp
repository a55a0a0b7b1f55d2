// Small matrices that have broken LU libraries, alone and around the boundaries of panels.
#include <getrf/getrf.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <limits>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

class Numbers : public Fixture {
 protected:
  /// Gives `check` the matrix, its factors and the index of the block's corner: for the block alone, and inside an
  /// identity where it ends at a boundary, crosses one and starts at one.
  void wherever(const Matrix& block, const std::function<void(const Matrix&, const Factors&, Int)>& check) {
    const auto check_inside = [&](Int n, Int corner, Int nb) {
      SCOPED_TRACE(::testing::Message() << "n " << n << ", nb " << nb << ", corner " << corner);
      const Matrix a = inside_identity(block, n, corner);
      if (!HasFailure()) check(a, factor(a, {.nb = nb}), corner);
    };
    check(block, factor(block), 0);
    for (const auto& [nb, boundary] : {std::pair<Int, Int>{12, 24}, {0, 32}, {0, 128}}) {
      set_nb(nb);
      for (const Int corner : {boundary - block.m, boundary - 1, boundary}) {
        check_inside(boundary + block.m + 5, corner, nb > 0 ? nb : boundary);
      }
    }
    if (entry().route != Route::out_of_core) return;
    // The library chooses the slabs, but these corners span more than one.
    for (Int corner = 20; corner < 38; ++corner) check_inside(64, corner, 64);
  }

  void expect_nan_in_factors(const Matrix& block) {
    wherever(block, [](const Matrix& /*a*/, const Factors& f, Int /*corner*/) {
      EXPECT_EQ(f.info, 0);
      EXPECT_TRUE(pivots_in_range(f));
      EXPECT_TRUE(std::ranges::any_of(f.lu.elements, [](Scalar x) { return std::isnan(x.real()); }));
    });
  }
};

TEST(FloatingPointFlags, StayAsTheCallerLeftThem) {
  constexpr double huge = std::numeric_limits<double>::max();
  std::array a{1.0, 1.0, -huge, huge};
  std::array<Int, 2> ipiv{};
  Int info = 0;
  std::feclearexcept(FE_ALL_EXCEPT);
  std::feraiseexcept(FE_DIVBYZERO);
  EXPECT_EQ(getrf_dgetrf(2, 2, a.data(), 2, ipiv.data(), &info), 0);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), FE_DIVBYZERO);
  EXPECT_TRUE(std::isinf(a[3]));
}

TEST_P(Numbers, AllNan) { expect_nan_in_factors(filled(8, 8, nan)); }

TEST_P(Numbers, OneNan) { expect_nan_in_factors(from_rows({{-1, 2, 3}, {nan, 5, 6}, {7, 8, 10}})); }

TEST_P(Numbers, AnInfinityInTheFirstRowOfUStaysAsItIs) {
  static constexpr double inf = std::numeric_limits<double>::infinity();
  for (const Matrix& block : {from_rows({{1, 0, inf, 1, 1, 1}, {0.5, 1, 1, 1, 1, 1}}), from_rows({{1, inf, 1}})}) {
    wherever(block, [](const Matrix& a, const Factors& f, Int k) {
      EXPECT_EQ(f.ipiv[k], k + 1);
      // Below the first row an entry passes through products, and cuBLAS's complex ones multiply it by 1 + 0i.
      const bool may_become_nan = k > 0 && precision().complex && is_on(Machine::Kind::cuda);
      for (Int j = k; j < a.n; ++j) {
        if (may_become_nan && a(k, j) == inf && std::isnan(f.lu(k, j).imag())) continue;
        ASSERT_EQ(f.lu(k, j), a(k, j)) << "column " << j;
      }
    });
  }
}

TEST_P(Numbers, OnesAreSingularAtTheSecondPivot) {
  wherever(filled(3, 3, 1),
           [](const Matrix& a, const Factors& f, Int k) { EXPECT_TRUE(is_lu(precision(), a, f, k + 2)); });
}

TEST_P(Numbers, ZerosStayAsTheyAre) {
  const auto check = [](const Matrix& a, const Factors& f, Int k) {
    EXPECT_EQ(f.info, k + 1);
    EXPECT_TRUE(f.lu == a);
    for (Int i = 0; i < a.m; ++i) ASSERT_EQ(f.ipiv[i], i + 1);
  };
  const Matrix zero{140, 140};
  check(zero, factor(zero), 0);
  wherever({4, 4}, check);
}

TEST_P(Numbers, ZeroColumnIsReportedAndTheRestFactored) {
  for (const Int k : {1, 32, 33, 128, 129, 150}) {
    Matrix a = random(150, 150, k);
    std::fill_n(&a(0, k - 1), a.m, 0);
    std::fill_n(&a(0, a.n - 1), a.m, 0);  // a later zero, on another device, must not win
    EXPECT_TRUE(is_lu(precision(), a, factor(a, {.nb = 32}), k)) << "column " << k;
  }
}

TEST_P(Numbers, SubnormalPivotIsDividedBy) {
  const double tiny = precision().single ? 0x1p-130 : 0x1p-1030;
  wherever(from_rows({{tiny, 0}, {tiny / 2, 1}}), [](const Matrix& a, const Factors& f, Int k) {
    EXPECT_TRUE(is_lu(precision(), a, f));
    EXPECT_EQ(f.lu(k + 1, k), 0.5);
    EXPECT_EQ(f.lu(k + 1, k + 1), 1.0);
  });
}

TEST_P(Numbers, SubnormalPivotIsFound) {
  const double tiny = precision().single ? double{1e-40F} : 1e-310;
  wherever(from_rows({{0, tiny}, {tiny, 0}}), [&](const Matrix& a, const Factors& f, Int k) {
    Matrix u = identity(a.n);
    u(k, k) = u(k + 1, k + 1) = tiny;
    EXPECT_EQ(f.info, 0);
    EXPECT_EQ(f.ipiv[k], k + 2);
    EXPECT_TRUE(f.lu == u);
  });
}

TEST_P(Numbers, FirstOfEqualMagnitudesIsThePivot) {
  wherever(from_rows({{1}, {-2}, {2}}),
           [](const Matrix& /*a*/, const Factors& f, Int k) { EXPECT_EQ(f.ipiv[k], k + 2); });
  // Rows of different warps and blocks, and of different threads on the CPU.
  const std::vector<Int> rows{0, 31, 32, 700, 1024, 5000, 19998, 19999};
  for (auto first = rows.begin(); first + 1 != rows.end(); ++first) {
    Matrix a = filled(20000, 1, 0.5);
    for (auto row = first; row != rows.end(); ++row) a(*row, 0) = *row % 2 == 0 ? -3 : 3;
    EXPECT_EQ(factor(a).ipiv[0], *first + 1);
  }
}

class ComplexNumbers : public Numbers {};

TEST_P(ComplexNumbers, MagnitudeIsTheSumOfTheParts) {
  wherever(from_rows({{3}, {Scalar(2, 2)}}), [](const Matrix& a, const Factors& f, Int k) {
    EXPECT_TRUE(is_lu(precision(), a, f));
    EXPECT_EQ(f.ipiv[k], k + 2);
  });
}

TEST_P(ComplexNumbers, DivisionNeitherOverflowsNorUnderflows) {
  const double huge = precision().single ? 0x1p100 : 0x1p600;
  for (const double s : {huge, 1 / huge}) {
    wherever(from_rows({{Scalar(s, s)}, {s / 2}}), [](const Matrix& /*a*/, const Factors& f, Int k) {
      EXPECT_EQ(f.info, 0);
      EXPECT_EQ(f.lu(k + 1, k), Scalar(0.25, -0.25));
    });
  }
}

RUN_ACROSS(entry_points, Numbers, all_machines);
RUN_ACROSS(entry_points, ComplexNumbers, all_machines, [](const Variant& v) { return v.precision->complex; });

}  // namespace
}  // namespace getrf::testing
