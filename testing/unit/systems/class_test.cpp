// The C++ class, whose header a consumer also compiles as C++17.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <getrf/getrf.hpp>
#include <type_traits>

namespace {

using getrf::LU;
using getrf::MatrixView;

template <class T>
class Class : public ::testing::Test {};
using Precisions = ::testing::Types<float, std::complex<double>>;
TYPED_TEST_SUITE(Class, Precisions);

TYPED_TEST(Class, ReachesEveryCall) {
  using T = TypeParam;
  const std::array<T, 4> a{2, 1, 4, 3};  // [2 1; 4 3]
  LU moved(MatrixView(a.data(), 2, 2, GETRF_ROW_MAJOR), GETRF_REFINE);
  LU<T> lu = std::move(moved);
  EXPECT_FALSE(lu.in_lower_precision());
  std::array<T, 2> b{4, 10};
  const getrf::ErrorBounds bounds = lu.solve_with_bounds({b.data(), 2, 1});
  EXPECT_EQ(b, (std::array<T, 2>{1, 2}));
  EXPECT_TRUE(bounds.forward.at(0) > 0 && bounds.backward.at(0) == 0);
  EXPECT_NEAR(lu.rcond('I'), 1.0 / 21, 1e-6);
  EXPECT_EQ(lu.reciprocal_pivot_growth(), 1);
  EXPECT_EQ(lu.slogdet().sign, T(1));
  EXPECT_DOUBLE_EQ(lu.slogdet().log_magnitude, std::log(2));

  std::array<T, 4> x{};
  lu.inverse({x.data(), 2, 2});
  EXPECT_EQ(x, (std::array<T, 4>{1.5, -2, -0.5, 1}));
  EXPECT_EQ(lu.factors({x.data(), 2, 2}).ipiv, (std::vector<getrf_int_t>{2, 2}));
  EXPECT_EQ(x, (std::array<T, 4>{4, 0.5, 3, -0.5}));
  T d = 10;
  lu.schur({a.data(), 2, 1}, MatrixView<T>(b.data(), 1, 2), {&d, 1, 1});
  EXPECT_EQ(d, T(13.5));

  lu.refill({a.data(), 2, 2});
  b = {4, 10};
  lu.solve({b.data(), 2, 1}, 'T');
  EXPECT_EQ(b, (std::array<T, 2>{1, 2}));
}

TYPED_TEST(Class, OverwritesOnlyByName) {
  using T = TypeParam;
  std::array<T, 4> a{2, 4, 1, 3};
  getrf_factors_option options = GETRF_EQUILIBRATE | GETRF_REFINE;
  options |= GETRF_OVERWRITE;
  EXPECT_THROW(LU<T>({a.data(), 2, 2}, options), getrf::Exception);
  const LU copied(MatrixView(a.data(), 2, 2), {}, 1);
  EXPECT_EQ(a, (std::array<T, 4>{2, 4, 1, 3}));
  const auto lu = LU<T>::overwriting({a.data(), 2, 2});
  EXPECT_NE(a, (std::array<T, 4>{2, 4, 1, 3}));
  std::array<T, 2> b{4, 10};
  lu.solve({b.data(), 2, 1});
  EXPECT_EQ(b, (std::array<T, 2>{1, 2}));
}

TYPED_TEST(Class, IsRestoredFromItsFactors) {
  using T = TypeParam;
  const std::array<T, 4> a{2, 4096, 1, 3072};
  const LU<T> original({a.data(), 2, 2}, GETRF_EQUILIBRATE);
  std::array<T, 4> saved{};
  auto pivots = original.factors({saved.data(), 2, 2});
  const auto plain = LU<T>::restore({saved.data(), 2, 2}, pivots);
  const auto refining = LU<T>::restore({saved.data(), 2, 2}, pivots, {a.data(), 2, 2}, GETRF_REFINE);
  for (const LU<T>* lu : {&plain, &refining}) {
    std::array<T, 2> b{4, 10240};
    lu->solve({b.data(), 2, 1});
    EXPECT_EQ(b, (std::array<T, 2>{1, 2}));
  }
  EXPECT_EQ(refining.rcond(), original.rcond());
  EXPECT_THROW(static_cast<void>(plain.rcond()), getrf::Exception);
  pivots.row_scales.pop_back();
  EXPECT_THROW(static_cast<void>(LU<T>::restore({saved.data(), 2, 2}, pivots)), getrf::Exception);
}

TEST(EmptyClass, IsFilledLater) {
  const std::array<double, 4> a{2, 4, 1, 3};
  std::array<double, 2> b{4, 10};
  LU<double> lu;
  EXPECT_TRUE(!lu && lu.size() == 0);
  EXPECT_THROW(lu.solve({b.data(), 2, 1}), getrf::Exception);
  lu.refill({a.data(), size_t{2}, int64_t{2}});
  lu.solve({b.data(), b.size(), 1});
  EXPECT_TRUE(lu && lu.size() == 2);
  EXPECT_EQ(b, (std::array<double, 2>{1, 2}));
}

/// [2 1; 4 3] by columns.
struct Packed {
  std::vector<double> entries{2, 4, 1, 3};
  [[nodiscard]] const double* data() const { return entries.data(); }
  static size_t rows() { return 2; }
  static size_t cols() { return 2; }
};
struct WithStride : Packed {
  WithStride() : Packed{{2, 4, 0, 1, 3}} {}
  static size_t stride() { return 3; }
};
struct WithLd : Packed {
  WithLd() : Packed{{2, 4, 0, 1, 3}} {}
  static int ld() { return 3; }
};
struct ByRows : Packed {
  ByRows() : Packed{{2, 1, 0, 4, 3}} {}
  const double& operator()(size_t i, size_t j) const { return entries[3 * i + j]; }
};

TEST(ClassOfAProgramsMatrix, FindsItsOrderAndStride) {
  for (const auto& lu : {LU(Packed()), LU(WithStride()), LU(WithLd()), LU(ByRows())}) {
    std::array<double, 2> b{4, 10};
    lu.solve({b.data(), 2, 1});
    EXPECT_EQ(b, (std::array<double, 2>{1, 2}));
  }
}

TEST(ClassOfAProgramsMatrix, RefusesASizeThatDoesNotFit) {
  if (sizeof(getrf_int_t) == 8) GTEST_SKIP() << "every size fits";
  EXPECT_THROW(MatrixView<double>(nullptr, (size_t{1} << 32) + 2, 2), getrf::Exception);
}

static_assert(std::is_constructible_v<LU<float>, MatrixView<float>, getrf_factors_option, int>);
static_assert(!std::is_constructible_v<LU<float>, MatrixView<float>, int>, "a count of devices passes for options");

TYPED_TEST(Class, ThrowsItsErrors) {
  using T = TypeParam;
  std::array<T, 4> ones{1, 1, 1, 1};
  EXPECT_THROW(LU<T>({ones.data(), 1, 2}), getrf::Exception);
  const LU<T> lu({ones.data(), 2, 2});
  EXPECT_EQ(lu.zero_pivot(), 2);
  EXPECT_THROW(lu.solve({ones.data(), 2, 1}), getrf::SingularMatrix);
  EXPECT_THROW(lu.solve({ones.data(), 1, 1}), getrf::Exception);
  try {
    static_cast<void>(lu.rcond('F'));
    ADD_FAILURE() << "no exception";
  } catch (const getrf::Exception& error) {
    EXPECT_EQ(error.status(), -2);
    EXPECT_NE(std::string(error.what()).find("norm"), std::string::npos);
  }
}

}  // namespace
