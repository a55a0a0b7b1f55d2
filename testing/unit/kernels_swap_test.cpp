#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels_fixture.hpp"

namespace getrf::testing {
namespace {

enum class Pattern { random, identity, chain, last_row, few_rows, top_block };
constexpr std::array pattern_names{"random", "identity", "chain", "last row", "few rows", "top block"};

/// `count` exchanges among m rows, applied to n columns.
struct Shape {
  int64_t m;
  int64_t n;
  int64_t count;
  Pattern pattern = Pattern::random;
  int64_t idle_columns = 0;  ///< beyond the n, which deferred_laswp is told of but has no work in

  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    return out << shape.m << " x " << shape.n << ", " << shape.count
               << " pivots: " << pattern_names.at(static_cast<size_t>(shape.pattern));
  }
};

std::vector<Shape> with_every_pattern(std::initializer_list<Shape> shapes) {
  std::vector<Shape> all;
  for (Shape shape : shapes) {
    for (size_t pattern = 0; pattern < pattern_names.size(); ++pattern) {
      shape.pattern = static_cast<Pattern>(pattern);
      all.push_back(shape);
    }
  }
  return all;
}

class Swaps : public KernelTest {
 public:
  void check_swap_rows(const Shape& shape) {
    in_precision([&]<class T>(T) {
      SCOPED_TRACE(::testing::Message() << "laswp, " << shape);
      PaddedMatrix<T> a = random_matrix<T>(random, shape.m, shape.n, any_padding(shape.m));
      PaddedMatrix<T> swapped = a;
      run(shape, a, swapped, [&](Pivots pivots, View<T> on) { stream->kernels<T>().laswp(pivots, on); });
      EXPECT_TRUE(matches<T>(a.view(), swapped.view()));
    });
  }

  void check_swap_and_solve(const Shape& shape, bool ill_conditioned = false) {
    in_precision([&]<class T>(T) {
      SCOPED_TRACE(::testing::Message() << "laswp_trsm, " << shape);
      check_solve<T>(shape, ill_conditioned, &Kernels<T>::laswp_trsm);
      // On Hopper this is the way to the kernel of the other cards.
      if (is_on(Machine::Kind::cuda)) check_solve<T>(shape, ill_conditioned, &Kernels<T>::ordered_laswp_trsm);
    });
  }

  void check_both(const std::vector<Shape>& shapes) {
    for (const Shape& shape : shapes) {
      check_swap_rows(shape);
      check_swap_and_solve(shape);
    }
  }

  /// Up to `group_count` groups, with gaps between some.
  void check_catch_up(const Shape& shape, int64_t group_count) {
    std::vector<DeferredColumns> groups;
    for (int64_t g = 0; g < group_count; ++g) {
      const Range columns{shape.n * g / group_count, shape.n * (g + 1) / group_count - (g % 5 == 3 ? 1 : 0)};
      const int64_t first_missing = (shape.count - 1) * (g + 1) / (group_count + draw(random, 0, 1));
      if (columns.empty() || (!groups.empty() && first_missing <= groups.back().first_missing)) continue;
      groups.push_back({columns, first_missing});
    }
    in_precision([&]<class T>(T) {
      SCOPED_TRACE(::testing::Message() << "deferred_laswp, " << shape << ", " << groups.size() << " groups");
      check_groups<T>(shape, groups);
    });
  }

 private:
  int64_t pivot_of(const Shape& shape, int64_t i) {
    switch (shape.pattern) {
      case Pattern::identity:
        return i;
      case Pattern::chain:
        return std::min(i + 1, shape.m - 1);
      case Pattern::last_row:
        return shape.m - 1;
      case Pattern::few_rows:
        return std::clamp(shape.count + draw(random, -2, 2), i, shape.m - 1);
      case Pattern::top_block:
        return draw(random, i, shape.count - 1);
      default:
        return draw(random, i, shape.m - 1);
    }
  }

  PaddedMatrix<int64_t> make_pivots(const Shape& shape, int64_t first) {
    PaddedMatrix<int64_t> rows(shape.count, 1, 0);
    for (int64_t i = 0; i < shape.count; ++i) rows(i, 0) = first + pivot_of(shape, i);
    return rows;
  }

  /// Draws pivots, gives them and `a` to the kernel, and applies them to `swapped`.
  template <class T, class Kernel>
  void run(const Shape& shape, PaddedMatrix<T>& a, PaddedMatrix<T>& swapped, Kernel kernel) {
    const int64_t first = draw(random, 0, 1) * 1001;
    PaddedMatrix<int64_t> rows = make_pivots(shape, first);
    reference_swap_rows({rows.view().data, first, shape.count}, swapped.view());
    OnDevice device_a(*this, a);
    const OnDevice device_rows(*this, rows);
    kernel(Pivots{device_rows.view().data, first, shape.count}, device_a.view());
    device_a.fetch();
  }

  template <class T>
  void check_solve(const Shape& shape, bool ill_conditioned, decltype(&Kernels<T>::laswp_trsm) solve) {
    const int64_t k = shape.count;
    const double root = std::sqrt(static_cast<double>(k));
    PaddedMatrix<T> l = random_matrix<T>(random, k, k, any_padding(k), ill_conditioned ? 0.2 / root : 1 / root);
    for (int64_t j = 0; j < k; ++j) {
      std::fill_n(&l(0, j), j + 1, PaddedMatrix<T>::guard);
      for (int64_t i = j + 1; ill_conditioned && i < std::min<int64_t>(k, 64); ++i) {
        l(i, j) = make_scalar<T>(-0.001 * static_cast<double>(draw(random, 500, 900)), 0);
      }
    }
    PaddedMatrix<T> a = random_matrix<T>(random, shape.m, shape.n, any_padding(shape.m));
    // A solution of modest size, which a product with inv(L) could reach only by cancellation.
    if (ill_conditioned) multiply_by_unit_lower<T>(l.view(), a.view());
    PaddedMatrix<T> swapped = a;
    const OnDevice device_l(*this, l);
    run(shape, a, swapped,
        [&](Pivots pivots, View<T> on) { (stream->kernels<T>().*solve)(pivots, device_l.view(), on); });

    EXPECT_TRUE(matches<T>(a.view().below(k), swapped.view().below(k))) << "counted from row " << k;
    const double tolerance = 16 * root * std::numeric_limits<Real<T>>::epsilon() * max_magnitude<T>(a.view().top(k));
    ASSERT_TRUE(std::isfinite(tolerance));
    multiply_by_unit_lower<T>(l.view(), a.view());
    EXPECT_TRUE(matches<T>(a.view().top(k), swapped.view().top(k), tolerance)) << "in L X";
  }

  /// The top rows of X = L times themselves.
  template <class T>
  static void multiply_by_unit_lower(Input<T> l, View<T> x) {
    for (int64_t j = 0; j < x.n; ++j) {
      for (int64_t p = l.n - 1; p >= 0; --p) {
        const T factor = x(p, j);
        for (int64_t i = p + 1; i < l.m; ++i) x(i, j) += l(i, p) * factor;
      }
    }
  }

  template <class T>
  void check_groups(const Shape& shape, const std::vector<DeferredColumns>& groups) {
    Kernels<T>& kernels = stream->kernels<T>();
    PaddedMatrix<T> a = random_matrix<T>(random, shape.m, shape.n, any_padding(shape.m));
    PaddedMatrix<T> expected = a;
    PaddedMatrix<int64_t> rows = make_pivots(shape, 0);
    for (const auto& [range, first] : groups) {
      reference_swap_rows({&rows(first, 0), first, shape.count - first}, expected.view().columns(range).below(first));
    }
    const int64_t columns = shape.n + shape.idle_columns;
    const int64_t scratch_bytes = kernels.deferred_laswp_scratch(shape.m, columns);
    if (shape.idle_columns > 0 && is_on(Machine::Kind::cuda)) {
      ASSERT_GT(scratch_bytes, 0) << "too narrow for the kernel that composes the exchanges";
    }
    PaddedMatrix<int64_t> scratch(ceil_div(scratch_bytes, sizeof(int64_t)), 1, 0);

    OnDevice device_a(*this, a, shape.idle_columns);
    View<T> whole = device_a.view();
    whole.n = columns;
    OnDevice device_scratch(*this, scratch);
    const OnDevice device_rows(*this, rows);
    kernels.deferred_laswp({device_rows.view().data, 0, shape.count}, groups, whole,
                           {device_scratch.view().bytes().data, static_cast<size_t>(scratch_bytes)});
    device_a.fetch();
    device_scratch.fetch();
    EXPECT_TRUE(matches<T>(a.view(), expected.view()));
  }
};

TEST_P(Swaps, SmallShapes) { check_both({{1, 1, 1}, {2, 3, 1}, {5, 1, 5}, {64, 33, 32}, {200, 9, 65}, {400, 3, 300}}); }

TEST_P(Swaps, SmallPatterns) { check_both(with_every_pattern({{9, 2, 7}, {90, 17, 40}})); }

TEST_P(Swaps, SmallEmptyMatrix) { check_both({{4, 0, 2}}); }

TEST_P(Swaps, CountsAroundPowersOfTwo) {
  for (int64_t power = 4; power <= 1024; power *= 2) {
    for (const int64_t count : {power - 1, power, power + 1}) {
      check_both({{count + draw(random, 0, 3000), draw(random, 1, power < 512 ? 70 : 9), count}});
    }
  }
}

TEST_P(Swaps, Patterns) { check_both(with_every_pattern({{128, 130, 128}, {1000, 35, 256}, {2000, 5, 700}})); }

TEST_P(Swaps, ManyPivots) {
  for (const Shape& shape : with_every_pattern({{2048, 40, 2048}, {9000, 11, 5000}})) check_swap_rows(shape);
  check_both({{2100, 5, 2048}, {6000, 1, 5000}});
}

TEST_P(Swaps, ManyColumns) { check_both({{3, 70000, 2}, {60, 5000, 32}, {300, 1025, 130}, {600, 257, 512}}); }

TEST_P(Swaps, TallMatrix) { check_both({{300000, 2, 3}, {70000, 5, 200}}); }

TEST_P(Swaps, IllConditionedTriangle) {
  for (const int64_t count : {32, 64, 128, 600}) check_swap_and_solve({count + 10, 20, count, Pattern::identity}, true);
  check_swap_and_solve({64, 3000, 64, Pattern::identity}, true);
}

TEST_P(Swaps, SmallCatchUp) {
  check_catch_up({3, 2, 3}, 1);
  check_catch_up({5, 4, 2}, 0);
  check_catch_up({1500, 12, 1200}, 3);
  for (const Shape& shape : with_every_pattern({{50, 40, 45}})) check_catch_up(shape, 7);
}

TEST_P(Swaps, CatchUpManyGroups) {
  for (const int64_t groups : {2, 31, 33, 64, 65, 129, 200}) check_catch_up({700, 450, 650}, groups);
  for (const Shape& shape : with_every_pattern({{3000, 70, 3000}})) check_catch_up(shape, 20);
}

// A GPU composes the exchanges only with a column for every 64 rows, and else makes them in turn.
TEST_P(Swaps, CatchUpHeights) {
  for (const int64_t m : {70000, 65537, 58000, 32769, 29000, 16385, 14000, 8193, 4097, 1025, 255}) {
    const int64_t count = m - draw(random, 0, 1) * (m / 3);
    check_catch_up({m, 7, count}, 3);
    check_catch_up({.m = m, .n = 21, .count = count, .idle_columns = m / 64}, 3);
  }
}

TEST_P(Swaps, CatchUpWideGroups) { check_catch_up({400, 3000, 400}, 2); }

TEST_P(Swaps, CatchUpTallWithFewPivots) {
  check_catch_up({1100000, 2, 2}, 1);
  for (const Shape& shape : with_every_pattern({{100000, 4, 40}})) check_catch_up(shape, 3);
}

GETRF_TEST_ON_EVERY_TARGET(Swaps);

}  // namespace
}  // namespace getrf::testing
