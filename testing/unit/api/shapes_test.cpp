// Shapes, storage and layouts.
#include <algorithm>
#include <limits>
#include <random>
#include <utility>

#include "doors.hpp"

namespace getrf::testing {
namespace {

class Shapes : public DoorTest {};

TEST_P(Shapes, EmptyMatricesAreLeftAlone) {
  for (const auto& [m, n] : {std::pair<Int, Int>{0, 0}, {0, 3}, {3, 0}}) {
    Operand operand(*rig, door(), precision(), {m, n}, {.padding = 2});
    EXPECT_EQ(operand.factor(), 0) << getrf_last_error();
    EXPECT_EQ(runtime::last_path().route, runtime::Route::none);
    EXPECT_TRUE(operand.fetch().ipiv.empty());
  }
}

TEST_P(Shapes, RandomShapesWidthsAndDeviceCounts) {
  std::mt19937_64 random(std::hash<std::string>{}(::testing::PrintToString(GetParam())));
  const auto up_to = [&](Int most) { return static_cast<Int>(1 + random() % most); };
  // On a GPU each device count costs a new set of cuBLAS handles, so the precisions share the counts out.
  const bool every_count = GetParam().machine.kind != Machine::Kind::cuda;
  const Int shared_count = static_cast<Int>(2 * (&precision() - precisions().data()) + 2);
  for (Int trial = 0; trial < 16; ++trial) {
    const Matrix a =
        random_matrix(precision(), up_to(trial % 4 == 0 ? 8 : 160), up_to(trial % 5 == 0 ? 8 : 160), trial);
    const Storage storage{.padding = up_to(4) - 1, .ngpu = every_count ? trial % 8 + 1 : shared_count, .nb = up_to(48)};
    const Int nb = trial % 3 == 0 ? 0 : up_to(48);
    set_nb(nb);
    rig->handle()->settings.peer_copies = up_to(2) == 1;
    ASSERT_TRUE(is_lu(precision(), a, factor(a, storage)))
        << a.m << " x " << a.n << ", nb " << nb << ", " << storage.ngpu << " devices by " << storage.nb;
  }
}

TEST_P(Shapes, SizesAroundTheBlockWidth) {
  constexpr Int nb = 16;
  set_nb(nb);
  for (const Int n : {Int{1}, nb - 1, nb, nb + 1, 3 * nb - 1, 3 * nb, 3 * nb + 1}) {
    const Matrix a = random_matrix(precision(), n, n, n);
    EXPECT_TRUE(is_lu(precision(), a, factor(a, {.ngpu = 3, .nb = nb}))) << n;
  }
}

TEST_P(Shapes, WidthsBeyondTheMatrix) {
  constexpr Int widest = std::numeric_limits<Int>::max();
  set_nb(widest);
  const Matrix a = random_matrix(precision(), 70, 50, 1);
  EXPECT_TRUE(is_lu(precision(), a, factor(a, {.nb = widest})));
}

TEST_P(Shapes, PaddingAndAlignmentLeaveTheFactorsAlone) {
  const Matrix a = random_matrix(precision(), 140, 135, 2);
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

INSTANTIATE_FOR_VARIANTS(Shapes, all_machines);

class DevicePivots : public DoorTest {};

TEST_P(DevicePivots, MatchHostPivots) {
  const Matrix a = random_matrix(precision(), 90, 70, 3);
  const Storage storage{.nb = 16};
  const Factors expected = factor(a, storage);
  Operand operand(*rig, door(), precision(), a, storage);
  operand.keep_pivots_on(door().takes_ngpu ? 2 : 0);
  operand.factor();
  EXPECT_TRUE(same_bits(operand.fetch(), expected));
}

INSTANTIATE_FOR_VARIANTS(DevicePivots, {host_machine, shuffled_machine, cuda_machine}, [](const Variant& v) {
  return v.door->route == runtime::Route::device && v.door->name != "async";
});

class WithoutPivoting : public DoorTest {
 protected:
  Factors factor_without_pivoting(const Matrix& a) {
    Operand operand(*rig, door(), precision(), a);
    operand.factor_without_pivoting();
    EXPECT_EQ(runtime::last_path().route, door().route);
    return operand.fetch();
  }
};

TEST_P(WithoutPivoting, DominantMatricesOfEveryShape) {
  for (const auto& [m, n] : {std::pair<Int, Int>{150, 150}, {150, 40}, {40, 150}}) {
    Matrix a = random_matrix(precision(), m, n, 4);
    for (Int i = 0; i < std::min(m, n); ++i) a(i, i) = 300;
    EXPECT_TRUE(is_lu(precision(), a, factor_without_pivoting(a)));
  }
}

TEST_P(WithoutPivoting, KeepsASmallPivotAndReportsAZero) {
  EXPECT_EQ(factor_without_pivoting(from_rows({{1, 2}, {4, 3}})).lu.elements, from_rows({{1, 2}, {4, -5}}).elements);
  EXPECT_EQ(factor_without_pivoting(from_rows({{0, 1}, {1, 0}})).info, 1);
}

INSTANTIATE_FOR_VARIANTS(WithoutPivoting, {host_machine, shuffled_machine, cuda_machine}, [](const Variant& v) {
  return v.door->name == "host" || v.door->name == "small" || v.door->name == "gpu";
});

TEST(ResidualCheck, NoticesOneDroppedExchangeInSinglePrecision) {
  Rig rig(host_machine);
  const Precision& single = precision_named('s');
  const Matrix a = random_matrix(single, 300, 300, 5);
  Operand operand(rig, door_named("host"), single, a);
  operand.factor();
  Factors factors = operand.fetch();
  ASSERT_TRUE(is_lu(single, a, factors));
  ASSERT_NE(std::exchange(factors.ipiv[200], 201), 201);
  EXPECT_FALSE(is_lu(single, a, factors));
}

}  // namespace
}  // namespace getrf::testing
