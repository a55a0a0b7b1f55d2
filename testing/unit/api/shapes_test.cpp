// Shapes, storage and layouts.
#include <algorithm>
#include <limits>
#include <random>
#include <utility>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class Shapes : public Fixture {};

TEST_P(Shapes, EmptyMatricesAreLeftAlone) {
  for (const auto& [m, n] : {std::pair<Int, Int>{0, 0}, {0, 3}, {3, 0}}) {
    Operand operand = operand_for({m, n}, {.padding = 2});
    EXPECT_EQ(operand.factor(), 0) << getrf_last_error();
    EXPECT_EQ(last_path().route, Route::none);
    EXPECT_TRUE(operand.fetch().ipiv.empty());
  }
}

TEST_P(Shapes, RandomShapesWidthsAndDeviceCounts) {
  std::mt19937_64 draws(std::hash<std::string>{}(::testing::PrintToString(GetParam())));
  const auto up_to = [&](Int most) { return static_cast<Int>(1 + draws() % most); };
  // On a GPU each device count costs a new set of cuBLAS handles, so the precisions share the counts out.
  const bool every_count = !is_on(Machine::Kind::cuda);
  const Int shared_count = static_cast<Int>(2 * (&precision() - precisions().data()) + 2);
  for (Int trial = 0; trial < 16; ++trial) {
    const Matrix a = random(up_to(trial % 4 == 0 ? 8 : 160), up_to(trial % 5 == 0 ? 8 : 160), trial);
    const Storage storage{.padding = up_to(4) - 1, .ngpu = every_count ? trial % 8 + 1 : shared_count, .nb = up_to(48)};
    const Int nb = trial % 3 == 0 ? 0 : up_to(48);
    set_nb(nb);
    settings().peer_copies = up_to(2) == 1;
    ASSERT_TRUE(is_lu(precision(), a, factor(a, storage)))
        << a.m << " x " << a.n << ", nb " << nb << ", " << storage.ngpu << " devices by " << storage.nb;
  }
}

TEST_P(Shapes, SizesAroundTheBlockWidth) {
  constexpr Int nb = 16;
  set_nb(nb);
  for (const Int n : {Int{1}, nb - 1, nb, nb + 1, 3 * nb - 1, 3 * nb, 3 * nb + 1}) {
    const Matrix a = random(n, n, n);
    EXPECT_TRUE(is_lu(precision(), a, factor(a, {.ngpu = 3, .nb = nb}))) << n;
  }
}

TEST_P(Shapes, WidthsBeyondTheMatrix) {
  constexpr Int widest = std::numeric_limits<Int>::max();
  set_nb(widest);
  const Matrix a = random(70, 50, 1);
  EXPECT_TRUE(is_lu(precision(), a, factor(a, {.nb = widest})));
}

TEST_P(Shapes, PaddingAndAlignmentLeaveTheFactorsAlone) {
  const Matrix a = random(140, 135, 2);
  const Factors plain = factor(a);
  // The last is a complex matrix that is aligned only to its real type.
  const size_t natural = precision().complex ? precision().size / 2 : precision().size;
  for (const Storage& storage :
       {Storage{20, 0}, Storage{1, 0}, Storage{3, 3 * precision().size}, Storage{1, natural}}) {
    const Factors f = factor(a, storage);
    EXPECT_TRUE(is_lu(precision(), a, f));
    EXPECT_EQ(f.ipiv, plain.ipiv);
    // A BLAS may choose its kernel by alignment, so the last bits can differ.
    EXPECT_TRUE(std::ranges::equal(f.lu.elements, plain.lu.elements,
                                   [](Scalar x, Scalar y) { return std::abs(x - y) < 1e5 * precision().roundoff; }));
  }
}

RUN_ACROSS(entry_points, Shapes, all_machines);

class DevicePivots : public Fixture {};

TEST_P(DevicePivots, MatchHostPivots) {
  const Matrix a = random(90, 70, 3);
  const Storage storage{.nb = 16};
  const Factors expected = factor(a, storage);
  Operand operand = operand_for(a, storage);
  operand.keep_pivots_on(entry().takes_ngpu() ? 2 : 0);
  operand.factor();
  EXPECT_TRUE(same_bits(operand.fetch(), expected));
}

RUN_ACROSS(entry_points, DevicePivots, each_kind_and_h100,
           [](const Variant& v) { return v.entry->route == Route::device && v.entry->name != "async"; });

class WithoutPivoting : public Fixture {
 protected:
  Factors factor_without_pivoting(const Matrix& a, const Storage& storage = {}) {
    Operand operand = operand_for(a, storage);
    operand.factor_without_pivoting();
    EXPECT_EQ(last_path().route, entry().route);
    EXPECT_EQ(last_path().panel, GetParam().expected_panel(Pivoting::none));
    return operand.fetch();
  }
};

TEST_P(WithoutPivoting, DominantMatricesOfEveryShape) {
  for (const auto& [m, n] : {std::pair<Int, Int>{150, 150}, {150, 40}, {40, 150}}) {
    Matrix a = random(m, n, 4);
    for (Int i = 0; i < std::min(m, n); ++i) a(i, i) = 300;
    EXPECT_TRUE(is_lu(precision(), a, factor_without_pivoting(a)));
  }
}

TEST_P(WithoutPivoting, NoRowMovesWherePivotingWouldMoveSome) {
  constexpr Int n = 150;
  Matrix a = random(n, n);
  // Dominant by rows, which scaling them keeps, while partial pivoting would now prefer the later ones.
  for (Int i = 0; i < n; ++i) {
    a(i, i) = 2 * n;
    for (Int j = 0; j < n && i >= n / 2; ++j) a(i, j) *= 1024;
  }
  const Factors f = factor_without_pivoting(a, awkward());
  EXPECT_EQ(f.info, 0) << getrf_last_error();
  EXPECT_TRUE(has_small_residual(precision(), a, f));
  EXPECT_NE(factor_on_cpu(a).ipiv, f.ipiv);
}

TEST_P(WithoutPivoting, ASmallHostMatrixStaysOnTheCpu) {
  Operand small(*context, entry_named("small"), precision(), from_rows({{1, 2}, {4, 3}}));
  EXPECT_EQ(small.factor_without_pivoting(), 0);
  EXPECT_EQ(last_path().route, Route::cpu);
  EXPECT_EQ(small.fetch().lu.elements, from_rows({{1, 2}, {4, -5}}).elements);
}

TEST_P(WithoutPivoting, KeepsASmallPivotAndReportsAZero) {
  EXPECT_EQ(factor_without_pivoting(from_rows({{1, 2}, {4, 3}})).lu.elements, from_rows({{1, 2}, {4, -5}}).elements);
  EXPECT_EQ(factor_without_pivoting(from_rows({{0, 1}, {1, 0}})).info, 1);
}

RUN_ACROSS(entry_points, WithoutPivoting, one_of_each_kind, [](const Variant& v) {
  return v.enters_by({"host", "small", "gpu"});
});

TEST(ResidualCheck, NoticesOneDroppedExchangeInSinglePrecision) {
  const Precision& single = precision_named('s');
  const Matrix a = random_matrix(single, 300, 300, 5);
  const Context context(host_machine);
  Factors factors = factor_on_host(single, a);
  ASSERT_TRUE(is_lu(single, a, factors));
  ASSERT_NE(std::exchange(factors.ipiv[200], 201), 201);
  EXPECT_FALSE(is_lu(single, a, factors));
}

}  // namespace
}  // namespace getrf::testing
