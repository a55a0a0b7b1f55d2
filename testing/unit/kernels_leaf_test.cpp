#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels_fixture.hpp"

namespace getrf::testing {
namespace {

enum class Content { random, zero_columns, zero, dominant, few_ties, many_ties, extreme, one_nan, all_nan, infinities };
constexpr std::array content_names{"random",   "zero columns", "zero",          "dominant, no pivoting",
                                   "few ties", "many ties",    "extreme scale", "one NaN",
                                   "all NaN",  "infinities"};
constexpr std::array kind_names{"best", "portable", "any_height"};

class Leaf : public KernelTest {
 public:
  static constexpr int64_t widest = 512;

  /// Factors m rows and at most `columns` columns with each kind of kernel.
  void check(int64_t m, int64_t columns, Content content) {
    for (const LeafKind kind : {LeafKind::best, LeafKind::portable, LeafKind::any_height}) {
      in_precision([&]<class T>(T) {
        const int64_t limit = stream->kernels<T>().widest_leaf(m, kind);
        ASSERT_GE(limit, 1);
        const int64_t n = std::min({m, columns, limit});
        SCOPED_TRACE(::testing::Message() << m << " x " << n << ", " << content_names.at(static_cast<size_t>(content))
                                          << ", kind " << kind_names.at(static_cast<size_t>(kind)));
        check_kind<T>(m, n, content, kind);
      });
      if (!is_on(Machine::Kind::cuda)) break;  // the host has one kernel
    }
  }

  /// The heights around each power of two from `lowest` to `highest`, as wide as is quick to check.
  void check_heights(int64_t lowest, int64_t highest) {
    const int64_t elements = is_on(Machine::Kind::cuda) ? 1 << 20 : 1 << 17;
    for (int64_t power = lowest; power <= highest; power *= 2) {
      for (const int64_t m : {power, power + 1}) check(m, std::max<int64_t>(elements / power, 3), Content::random);
      check(power - 1, draw(random, 1, 9), Content::random);
    }
  }

  void check_special_contents(int64_t m, int64_t n) {
    for (size_t content = 1; content < content_names.size(); ++content) check(m, n, static_cast<Content>(content));
  }

 private:
  template <class T>
  void check_kind(int64_t m, int64_t n, Content content, LeafKind kind) {
    if (content == Content::few_ties) return check_forced(tied_matrix<T>(random, m, n, 6 * n, 1), kind);
    if (content == Content::many_ties) return check_forced(tied_matrix<T>(random, m, n, m, 1), kind);
    if (content == Content::extreme) {
      for (const double scale : extreme_scales<T>()) {
        SCOPED_TRACE(scale);
        check_forced(tied_matrix<T>(random, m, n, 6 * n, scale), kind);
      }
      return;
    }
    PaddedMatrix<T> a = make_matrix<T>(m, n, content);
    PaddedMatrix<T> factors = a;
    const Pivoting pivoting = content == Content::dominant ? Pivoting::none : Pivoting::partial;
    std::vector<int64_t> rows = factor(factors, pivoting, kind);
    const Pivots pivots{rows.data(), 0, n};
    if (content == Content::one_nan || content == Content::all_nan || content == Content::infinities) {
      EXPECT_TRUE(are_in_range(pivots, m));
      EXPECT_FALSE(std::isfinite(max_magnitude<T>(factors.view())));
      return;
    }
    EXPECT_TRUE(is_lu_of<T>(factors.view(), pivots, a.view(), pivoting));
    for (int64_t j = 0; j < n; ++j) {
      if (max_magnitude<T>(a.view().columns({j, j + 1})) != 0) continue;
      ASSERT_EQ(rows[j], j) << "the pivot of a zero column";
      ASSERT_EQ(factors(j, j), T(0)) << "column " << j;
    }
  }

  template <class T>
  PaddedMatrix<T> make_matrix(int64_t m, int64_t n, Content content) {
    using Limits = std::numeric_limits<Real<T>>;
    PaddedMatrix<T> a = random_matrix<T>(random, m, n, any_padding(m), content == Content::zero ? 0 : 1);
    for (int64_t j = 0; j < n; ++j) {
      if (content == Content::zero_columns && j % 3 != 1) std::fill_n(&a(0, j), m, T(0));
      if (content == Content::all_nan) std::fill_n(&a(0, j), m, T(Limits::quiet_NaN()));
      if (content == Content::infinities) a(draw(random, 0, m - 1), j) = Limits::infinity();
      if (content == Content::dominant) a(j, j) += static_cast<Real<T>>(2 * n + 2);
    }
    // Partial pivoting would take this one.
    if (content == Content::dominant && m > n) a(m - 1, 0) = static_cast<Real<T>>(4 * n + 8);
    if (content == Content::one_nan) a(m / 2, 0) = Limits::quiet_NaN();
    return a;
  }

  /// For a matrix whose pivots no rounding can change.
  template <class T>
  void check_forced(PaddedMatrix<T> a, LeafKind kind) {
    PaddedMatrix<T> expected = a;
    const std::vector<int64_t> expected_rows = reference_lu(expected.view());
    const std::vector<int64_t> rows = factor(a, Pivoting::partial, kind);
    for (size_t j = 0; j < rows.size(); ++j) ASSERT_EQ(rows[j], expected_rows[j]) << "pivot " << j;
    EXPECT_TRUE(matches<T>(a.view(), expected.view(), 0, 8 * std::numeric_limits<Real<T>>::epsilon()));
  }

  /// Returns the pivots, counted from the top of the leaf.
  template <class T>
  std::vector<int64_t> factor(PaddedMatrix<T>& a, Pivoting pivoting, LeafKind kind) {
    const int64_t n = a.view().n;
    const int64_t first = std::array<int64_t, 3>{0, 77, int64_t{1} << 32}.at(random() % 3);
    PaddedMatrix<int64_t> pivots(n, 1, 0);
    OnDevice device_a(*this, a);
    OnDevice device_pivots(*this, pivots);
    stream->kernels<T>().factor_leaf(device_a.view(), {device_pivots.view().data, first, n}, pivoting, kind);
    device_a.fetch();
    device_pivots.fetch();
    std::vector<int64_t> rows(n);
    for (int64_t j = 0; j < n; ++j) rows[j] = pivots(j, 0) - first;
    return rows;
  }
};

TEST_P(Leaf, SmallSquares) {
  for (const int64_t n : {1, 2, 3, 8, 17, 32, 33, 64}) check(n, n, Content::random);
}

TEST_P(Leaf, SmallHeights) {
  for (const int64_t m : {2, 31, 33, 129, 513, 1025, 2500, 9000}) check(m, 5, Content::random);
}

TEST_P(Leaf, SmallSpecialContents) {
  check_special_contents(3, 3);
  check_special_contents(300, 6);
}

TEST_P(Leaf, EveryWidth) {
  for (int64_t n = 1; n <= 256; n += n < 34 ? 1 : 15) {
    // A short leaf, and one whose rows several blocks share.
    for (const int64_t m : {n + draw(random, 0, 256), draw(random, 513, 700)}) check(m, n, Content::random);
  }
  for (const int64_t n : {63, 65, 127, 128, 129, 255, 256, 257, 511, 512}) check(n, n, Content::random);
}

TEST_P(Leaf, HeightsAroundPowersOfTwo) { check_heights(32, 4096); }

TEST_P(Leaf, TallHeightsAroundPowersOfTwo) { check_heights(8192, 131072); }

TEST_P(Leaf, HeightsBetweenPowersOfTwo) {
  for (const int64_t m : {700, 1500, 3000, 6000, 12000}) check(m, 67, Content::random);
  for (const int64_t m : {24000, 50000}) check(m, 19, Content::random);
  for (const int64_t m : {140000, 300000}) check(m, 4, Content::random);
}

TEST_P(Leaf, SpecialContents) {
  check_special_contents(100, widest);
  check_special_contents(400, 70);
  check_special_contents(1000, 40);
  check_special_contents(5000, 19);
  check_special_contents(20000, 9);
  check_special_contents(70000, 3);
}

GETRF_TEST_ON_EVERY_TARGET(Leaf);

}  // namespace
}  // namespace getrf::testing
