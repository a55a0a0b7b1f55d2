// Values that break LU, in bands. The right results are Reference LAPACK's for the dense matrix.
#include <cmath>

#include "testing/unit/band/fixture.hpp"

namespace getrf::testing {
namespace {

class BandNumbers : public BandFixture {
 protected:
  /// Calls check(corner, A) in each way: for the block alone, and inside an identity before, on and after the end of a
  /// panel, a window and a tile.
  void for_each_place(const Matrix& block, const std::function<void(Int, const Banded&)>& check) {
    for_each_way(8, [&] {
      check(0, Banded(block, block.n - 1, block.n - 1));
      for (const Int corner : {29, 31, 32}) {
        SCOPED_TRACE(::testing::Message() << "from row " << corner);
        check(corner, Banded(inside_identity(block, 50, corner), block.n, block.n - 1));
      }
    });
  }

  static bool pivots_are_in_the_band(const BandSystem& f) {
    for (Int i = 0; i < std::ssize(f.ipiv); ++i) {
      if (f.ipiv[i] <= i || f.ipiv[i] > f.a.view().end(i)) return false;
    }
    return true;
  }
};

TEST_P(BandNumbers, AllNan) {
  for_each_place(filled(8, 8, NAN), [&](Int /*corner*/, const Banded& a) {
    const BandSystem f = gbsv(a, random(a.n, 1));
    EXPECT_EQ(f.info, 0);
    EXPECT_TRUE(pivots_are_in_the_band(f));
  });
}

TEST_P(BandNumbers, OneNanIsNoPivotAndReachesTheFactors) {
  for_each_place(from_rows({{-1, 2, 3}, {NAN, 5, 6}, {7, 8, 10}}), [&](Int k, const Banded& a) {
    const BandSystem f = gbtrf(a);
    EXPECT_EQ(f.info, 0);
    EXPECT_EQ(f.ipiv[k], k + 3);
    EXPECT_TRUE(std::isnan(f.a(k + 2, k + 2).real()));
    EXPECT_TRUE(pivots_are_in_the_band(f));
  });
}

TEST_P(BandNumbers, OnesAreSingularAndLeaveBAlone) {
  for_each_place(filled(3, 3, 1), [&](Int k, const Banded& a) {
    const Matrix b = random(a.n, 2);
    const BandSystem f = gbsv(a, b);
    EXPECT_TRUE(is_band_lu(a, f, k + 2));
    EXPECT_TRUE(f.b == b);
  });
}

TEST_P(BandNumbers, ZeroMatrix) {
  const Banded a(40, 40, 5, 3);
  for_each_way(8, [&] {
    const BandSystem f = gbtrf(a);
    EXPECT_EQ(f.info, 1);
    for (Int j = 0; j < a.n; ++j) {
      EXPECT_EQ(f.ipiv[j], j + 1);
      for (int64_t i = a.view().top_of_u(j); i < a.view().end(j); ++i) EXPECT_EQ(f.a(i, j), Scalar(0));
    }
  });
}

TEST_P(BandNumbers, AZeroColumnGivesItsNumberAndCompleteFactors) {
  for (const Int k : {0, 15, 16, 49}) {
    const Banded a = random_band(50, 50, 6, 4);
    for (int64_t i = a.view().top(k); i < a.view().end(k); ++i) a(i, k) = 0;
    for_each_way(8, [&] { EXPECT_TRUE(is_band_lu(a, gbtrf(a), k + 1)); });
  }
}

TEST_P(BandNumbers, ASubnormalPivotDividesExactly) {
  const double tiny = precision().single ? 0x1p-130 : 0x1p-1030;
  for_each_place(from_rows({{tiny, 0}, {tiny / 2, 1}}), [&](Int k, const Banded& a) {
    const BandSystem f = gbtrf(a);
    EXPECT_EQ(f.info, 0);
    EXPECT_EQ(f.a(k + 1, k), Scalar(0.5));
    EXPECT_EQ(f.a(k + 1, k + 1), Scalar(1));
  });
}

TEST_P(BandNumbers, SubnormalsOffTheDiagonalAreExchangedAndSolvedFor) {
  const double tiny = precision().single ? 0x1p-135 : 0x1p-1035;
  for_each_place(from_rows({{0, tiny}, {tiny, 0}}), [&](Int k, const Banded& a) {
    Matrix b = filled(a.n, 1, 1);
    b(k, 0) = b(k + 1, 0) = tiny;
    const BandSystem f = gbsv(a, b);
    EXPECT_EQ(f.info, 0);
    EXPECT_EQ(f.a(k, k), Scalar(tiny));
    EXPECT_EQ(f.a(k + 1, k + 1), Scalar(tiny));
    EXPECT_TRUE(f.b == filled(a.n, 1, 1));
    EXPECT_TRUE(gbtrs('C', f, b).b == filled(a.n, 1, 1));
  });
}

TEST_P(BandNumbers, TheFirstOfEqualMagnitudesIsThePivot) {
  for (const Int first : {0, 5, 37}) {
    const Banded a = random_band(120, 3, 110, 1);
    a(0, 0) = 0;
    for (const Int row : {first, first + 1, first + 32, first + 70}) a(row, 0) = row % 2 == 0 ? 4 : -4;
    for_each_way(2, [&] { EXPECT_EQ(gbtrf(a).ipiv[0], first + 1); });
  }
}

TEST_P(BandNumbers, AnIllConditionedLKeepsTheResidualSmall) {
  const Banded a(with_ill_conditioned_l(precision(), 200, {0, 100}), 63, 199);
  const Matrix b = random(200, 1);
  for_each_way(64, [&] {
    const BandSystem f = gbsv(a, b);
    EXPECT_TRUE(is_band_lu(a, f));
    EXPECT_TRUE(solves_band('N', a, f.b, b));
  });
}

TEST_P(BandNumbers, ProductsKeepAllTheirBits) {
  const Int half = is_on(Machine::Kind::cuda) ? 1024 : 40;
  const Banded a(2 * half, 2 * half, half, half);
  for (Int i = 0; i < half; ++i) {
    a(i, i) = a(half + i, half + i) = 1;
    a(i, half + i) = 1 + 0x1p-20;
    a(half + i, i) = 0.5;
  }
  choose({BandWay::Form::gpu, lu::BatchPath::one_by_one, half / 8});
  const BandSystem f = gbtrf(a);
  for (Int i = half; i < a.n; ++i) ASSERT_EQ(f.a(i, i), Scalar(0.5 - 0x1p-21)) << i;
}

TEST_P(BandNumbers, InOneLaunchAnInfinitySpreadsOnlyAlongTheBand) {
  choose({BandWay::Form::strided, lu::BatchPath::kernels});
  // Each of these sizes has kernels of its own.
  for (const auto& [n, nrhs] : {std::pair(2, 1), {12, 1}, {12, 50}, {40, 1}, {40, 4000}, {300, 1}}) {
    Matrix b = filled(n, nrhs, 1);
    b(n / 2, 0) = INFINITY;
    const Matrix x = gbsv({identity(n), 0, 0}, b).b;
    for (Int i = 0; i < n; ++i) EXPECT_EQ(x(i, 0) == Scalar(1), i != n / 2) << i << " of " << n;

    Banded upper(identity(n), 0, 1);
    upper(0, 1) = INFINITY;
    EXPECT_TRUE(are_same(gbtrf(upper).a.ab, upper.ab)) << n;
  }
}

TEST_P(BandNumbers, InAShortBandAnInfinityMeetsNoZeroFromOutside) {
  if (precision().complex) GTEST_SKIP() << "a complex product with an infinity has a NaN";
  choose({BandWay::Form::strided, lu::BatchPath::kernels});
  const BandSystem f = gbtrf({from_rows({{4, INFINITY, 0, 0}, {1, 4, 1, 0}, {0, 1, 4, 1}, {0, 0, 1, 4}}), 1, 1});
  EXPECT_EQ(f.a(3, 3), Scalar(3.75));
}

RUN_ACROSS(precisions, BandNumbers, one_of_each_kind);

class ComplexBandNumbers : public BandNumbers {};

TEST_P(ComplexBandNumbers, ThePivotsMeasureIsTheSumOfItsParts) {
  for_each_place(from_rows({{3, 1}, {{2, 2}, 5}}), [&](Int k, const Banded& a) { EXPECT_EQ(gbtrf(a).ipiv[k], k + 2); });
}

TEST_P(ComplexBandNumbers, HugeAndTinyPivotsDivideExactly) {
  for (const int sign : {1, -1}) {
    const double s = std::ldexp(1, sign * (precision().single ? 80 : 600));
    for_each_place(from_rows({{{s, s}, 0}, {s / 2, 1}}),
                   [&](Int k, const Banded& a) { EXPECT_EQ(gbtrf(a).a(k + 1, k), Scalar(0.25, -0.25)); });
  }
}

RUN_ACROSS(precisions, ComplexBandNumbers, one_of_each_kind, [](const Variant& v) { return v.precision->complex; });

}  // namespace
}  // namespace getrf::testing
