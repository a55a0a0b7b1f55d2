// The inverse and the estimate of its norm.
#include <cmath>
#include <limits>

#include "testing/support/fixture.hpp"
#include "testing/support/scaled_matrix.hpp"

namespace getrf::testing {
namespace {

class Inverse : public Fixture {
 protected:
  Matrix invert(const Factors& f, const Storage& storage = {}) {
    const StoredMatrix a = store(f.lu, Place::device, storage);
    CALL(getri_gpu, f.lu.n, a.data(), a.ld, f.ipiv.data(), &info);
    return a.fetch();
  }

  double rcond(char norm, const Matrix& lu, double a_norm, const Storage& storage = {}) {
    const StoredMatrix a = store(lu, Place::device, storage);
    const StoredMatrix result(*context, precision_named(precision().single ? 's' : 'd'), filled(1, 1, -1), Place::host);
    CALL(gecon_gpu, norm, lu.n, a.data(), a.ld, a_norm, result.data(), &info);
    return result.fetch()(0, 0).real();
  }
};

TEST_P(Inverse, SolvesForTheIdentity) {
  for (const auto& [n, nb] : {std::pair<Int, Int>{1, 0}, {9, 1}, {48, 16}, {49, 16}, {90, 0}, {150, 70}}) {
    const Matrix a = random(n, n, n);
    const Factors f = factor_on_cpu(a);
    set_nb(nb);
    const Matrix x = invert(f, n % 2 == 0 ? awkward() : Storage{});
    ASSERT_EQ(info, 0) << getrf_last_error();
    EXPECT_TRUE(solves(precision(), 'N', a, x, identity(n)));
  }
  invert({});
  EXPECT_EQ(info, 0);
}

TEST_P(Inverse, StaysInRangeHoweverRowsOrColumnsAreScaled) {
  for (const auto& [n, nb] : {std::pair<Int, Int>{2, 0}, {21, 8}, {is_on(Machine::Kind::cuda) ? 600 : 21, 0}}) {
    set_nb(nb);
    for (const ScaledMatrix& a : widely_scaled_matrices(precision(), n))
      EXPECT_TRUE(a.has_inverse(precision(), invert(factor_on_cpu(a.matrix()))));
  }
}

// Neither the tiny entry nor the distance to the small pivot may keep the heavy row from being scaled.
TEST_P(Inverse, StaysInRangeForSparseRows) {
  const double huge = precision().single ? 0x1p100 : 0x1p850;
  EXPECT_EQ(invert(without_exchanges(from_rows({{huge, huge, 0}, {0, 1, 1}, {0, 0, 1 / huge}}))),
            from_rows({{1 / huge, -1, huge}, {0, 1, -huge}, {0, 0, huge}}));
  EXPECT_EQ(invert(without_exchanges(from_rows({{huge, 1 / huge, huge}, {0, 1, 0}, {0, 0, 1 / huge}}))),
            from_rows({{1 / huge, 0, -huge}, {0, 1, 0}, {0, 0, huge}}));
  // Here the tiny entry is as large as its column's pivot, as if that column were scaled.
  const Matrix x = invert(without_exchanges(from_rows({{huge, huge, 1 / huge}, {0, 1, 1}, {0, 0, 1 / huge}})));
  EXPECT_EQ(x, from_rows({{1 / huge, -1, huge}, {0, 1, -huge}, {0, 0, huge}}));
}

// The first row's products overflow, although their sum is zero.
TEST_P(Inverse, StaysInRangeWhereProductsCancel) {
  const double huge = precision().single ? 0x1p66 : 0x1p514;
  const double large = 0x1p45;
  const Matrix x = invert(without_exchanges(from_rows({{huge, huge, huge}, {0, large, large}, {0, 0, 1 / huge}})));
  EXPECT_EQ(x, from_rows({{1 / huge, -1 / large, 0}, {0, 1 / large, -huge}, {0, 0, huge}}));
}

// Each multiplier is in range, but inv(L) holds their product.
TEST_P(Inverse, StaysInRangeForAChainOfSmallMultipliers) {
  const double huge = precision().single ? 0x1p90 : 0x1p850;
  for (const Int nb : {1, 3}) {
    set_nb(nb);
    EXPECT_EQ(invert(without_exchanges(from_rows({{huge, 0, 0}, {1 / huge, 1, 0}, {0, 1 / huge, 1 / huge}}))),
              from_rows({{1 / huge, 0, 0}, {-1 / huge, 1, 0}, {1 / huge, -1, huge}}));
  }
}

// No scale is extreme here: the entries of the inverse grow from row to row.
TEST_P(Inverse, StaysInRangeWhereTheInverseGrows) {
  const Int n = precision().single ? 14 : 104;
  Matrix u{n, n};
  for (Int i = 0; i < n; ++i) u(i, i) = 0x1p20;
  for (Int i = 1; i < n; ++i) u(i - 1, i) = -0x1p30;
  EXPECT_EQ(invert(without_exchanges(u))(0, n - 1), std::ldexp(1, 10 * static_cast<int>(n - 1) - 20));
}

TEST_P(Inverse, LeavesBadFactorsAlone) {
  Factors f = factor_on_cpu(random(20, 20));
  f.lu(11, 11) = f.lu(15, 15) = 0;
  EXPECT_EQ(invert(f).elements, f.lu.elements);
  EXPECT_EQ(info, 12);
  f.ipiv[3] = 21;
  EXPECT_EQ(invert(f).elements, f.lu.elements);
  EXPECT_EQ(info, -4);
}

TEST_P(Inverse, TheEstimateIsCloseAndNeverTooPessimistic) {
  for (const Int n : {1, 2, 30, 100}) {
    // A light row sets the two norms apart.
    Matrix a = random(n, n, n);
    for (Int j = 0; j < n; ++j) a(0, j) /= 64;
    const Factors f = factor_on_cpu(a);
    const Matrix inverse = invert(f);
    for (const char norm : {'1', 'O', 'I'}) {
      const double exact = 1 / (norm_of(norm, a) * norm_of(norm, inverse));
      const double estimate = rcond(norm, f.lu, norm_of(norm, a), awkward());
      EXPECT_EQ(info, 0) << getrf_last_error();
      EXPECT_GE(estimate, 0.99 * exact) << norm << n;
      EXPECT_LE(estimate, 2 * exact) << norm << n;
    }
  }
}

TEST_P(Inverse, TheEstimateDoesNotDependOnTheScale) {
  for (const int exponent : {precision().single ? -130 : -1030, precision().single ? 126 : 1022}) {
    Matrix u = identity(4);
    for (Int i = 0; i < 4; ++i) u(i, i) = std::ldexp(1, exponent - (i == 2 ? 4 : 0));
    EXPECT_NEAR(rcond('1', u, std::ldexp(1, exponent)), 1.0 / 16, 1e-6) << exponent;
  }
}

TEST_P(Inverse, TheEstimateSurvivesEntriesOfVeryDifferentSizes) {
  const auto [huge, small, exact] = precision().single ? std::array{1e30, 1e6, 5e-25} : std::array{1e200, 1e-9, 5e-210};
  const Matrix u = from_rows({{huge, huge}, {0, small}});
  for (const char norm : {'1', 'I'}) {
    EXPECT_NEAR(rcond(norm, u, norm_of(norm, u)) / exact, 1, 1e-3) << norm;
    EXPECT_EQ(info, 0) << getrf_last_error();
  }
}

// Rounding may leave a tiny pivot in place of the zero, in a direction that the usual trial vectors miss.
TEST_P(Inverse, TheEstimateFindsASingularBlockInsideAnIdentity) {
  const Matrix block = from_rows({{4, -3, 2, -1}, {-1, 2, -3, 4}, {3, -4, 1, -2}, {-2, 1, -4, 3}});
  for (const Int corner : {0, 511, 512, 526}) {
    const Matrix a = inside_identity(block, 530, corner);
    for (const PanelPlace panel : panel_places) {
      if (GetParam().is_slow() && (corner != 511 || panel != PanelPlace::gpu)) continue;
      const Variant variant{GetParam().machine, &precision(), &entry_named("gpu"), panel};
      const Matrix lu = testing::factor(*context, variant, a).lu;
      for (const char norm : {'1', 'I'}) {
        EXPECT_LT(rcond(norm, lu, norm_of(norm, a)), 2 * precision().roundoff) << variant << ", " << norm << corner;
        EXPECT_EQ(info, 0) << getrf_last_error();
      }
    }
  }
}

TEST_P(Inverse, EstimatesAtTheEdges) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  Matrix lu = factor_on_cpu(random(70, 70)).lu;
  EXPECT_EQ(rcond('1', {}, 0), 1);
  EXPECT_EQ(rcond('1', lu, 0), 0);
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(rcond('i', lu, infinity), 0);
  EXPECT_EQ(info, -5);
  for (const double a_norm : {infinity, nan}) {
    EXPECT_EQ(rcond('1', {}, a_norm), 1);
    EXPECT_EQ(info, 0);
  }
  for (const auto& [norm, a_norm, complaint] :
       {std::tuple{'F', 1.0, -1}, {'1', -1.0, -5}, {'1', -infinity, -5}, {'1', nan, -5}}) {
    EXPECT_TRUE(std::isnan(a_norm) ? std::isnan(rcond(norm, lu, a_norm)) : rcond(norm, lu, a_norm) == -1);
    EXPECT_EQ(info, complaint);
  }
  lu(40, 40) = 0;
  EXPECT_EQ(rcond('1', lu, 1), 0);
  EXPECT_EQ(info, 0);
  lu(40, 40) = 1;
  lu(69, 3) = nan;
  EXPECT_TRUE(std::isnan(rcond('I', lu, 1)));
  EXPECT_EQ(info, 1);
}

RUN_ACROSS(modes, Inverse, each_kind_and_h100);

}  // namespace
}  // namespace getrf::testing
