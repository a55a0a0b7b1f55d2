// Small matrices that have broken LU libraries, as members of a batch whose other members must not notice.
#include <algorithm>
#include <cmath>
#include <limits>

#include "testing/unit/batched/stored_batch.hpp"

namespace getrf::testing {
namespace {

class BatchNumbers : public BatchFixture {
 protected:
  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

  /// Factors `a` between two ordinary members, which must get the bits that they get beside each other.
  Factors factor_among_others(const Matrix& a) {
    std::vector<Matrix> members(3, random(a.m, a.n));
    StoredBatch ordinary = store_batch(Form::strided, members);
    ordinary.getrf();
    members[1] = a;
    StoredBatch batch = store_batch(Form::strided, members);
    batch.getrf();
    const std::vector<Factors> factors = batch.factors();
    const Factors expected = ordinary.factors()[1];
    EXPECT_TRUE(same_bits(factors[0], expected));
    EXPECT_TRUE(same_bits(factors[2], expected));
    return factors[1];
  }

  /// Gives `check` the matrix, its factors and the index of the block's corner: for the block alone, and inside an
  /// identity where it ends at a panel's boundary, crosses it and starts at it.
  void wherever(const Matrix& block, const std::function<void(const Matrix&, const Factors&, Int)>& check) {
    check(block, factor_among_others(block), 0);
    const auto check_inside = [&](Int n, Int corner) {
      SCOPED_TRACE(::testing::Message() << "n " << n << ", corner " << corner);
      const Matrix a = inside_identity(block, n, corner);
      check(a, factor_among_others(a), corner);
    };
    check_inside(13, 4);
    check_inside(30, 20);
    for (const Int corner : {32 - block.m, Int{31}, Int{32}}) check_inside(45, corner);
    if (is_on(Machine::Kind::cuda)) check_inside(240, 31);
  }
};

TEST_P(BatchNumbers, NanReachesTheFactors) {
  for (const Matrix& block :
       {filled(8, 8, nan), from_rows({{-1, 2}, {nan, 5}}), from_rows({{-1, 2, 3}, {nan, 5, 6}, {7, 8, 10}})}) {
    wherever(block, [](const Matrix& /*a*/, const Factors& f, Int /*corner*/) {
      EXPECT_EQ(f.info, 0);
      EXPECT_TRUE(pivots_in_range(f));
      EXPECT_TRUE(std::ranges::any_of(f.lu.elements, [](Scalar x) { return std::isnan(x.real()); }));
    });
  }
}

TEST_P(BatchNumbers, AnInfinityInTheFirstRowOfUStaysAsItIs) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  wherever(from_rows({{1, 0, inf, 1, 1, 1}, {0.5, 1, 1, 1, 1, 1}}), [](const Matrix& a, const Factors& f, Int k) {
    for (Int j = k; j < a.n; ++j) ASSERT_EQ(f.lu(k, j), a(k, j)) << "column " << j;
  });
}

TEST_P(BatchNumbers, SingularMembersAreFactoredToTheEnd) {
  for (const Int n : {2, 3}) {
    wherever(filled(n, n, 1),
             [](const Matrix& a, const Factors& f, Int k) { EXPECT_TRUE(is_lu(precision(), a, f, k + 2)); });
  }
  wherever({4, 4}, [](const Matrix& a, const Factors& f, Int k) {
    EXPECT_EQ(f.info, k + 1);
    EXPECT_TRUE(f.lu == a);
    for (Int i = 0; i < a.m; ++i) ASSERT_EQ(f.ipiv[i], i + 1);
  });
  for (const auto& [m, n, k] :
       {std::array<Int, 3>{20, 20, 7}, {100, 100, 33}, {240, 240, 33}, {240, 240, 100}, {2100, 40, 10}}) {
    Matrix a = random(m, n, k);
    std::fill_n(&a(0, k - 1), m, 0);
    std::fill_n(&a(0, n - 1), m, 0);  // a later zero must not win
    EXPECT_TRUE(is_lu(precision(), a, factor_among_others(a), k)) << "column " << k;
  }
}

TEST_P(BatchNumbers, SubnormalPivotsAreFoundAndDividedBy) {
  const double tiny = precision().single ? 0x1p-130 : 0x1p-1030;
  wherever(from_rows({{tiny, 0}, {tiny / 2, 1}}), [](const Matrix& /*a*/, const Factors& f, Int k) {
    EXPECT_EQ(f.info, 0);
    EXPECT_EQ(f.lu(k + 1, k), 0.5);
    EXPECT_EQ(f.lu(k + 1, k + 1), 1.0);
  });
  const double least = precision().single ? 0x1p-149 : 0x1p-1074;
  wherever(from_rows({{0, least}, {least, 0}}), [&](const Matrix& a, const Factors& f, Int k) {
    Matrix u = identity(a.n);
    u(k, k) = u(k + 1, k + 1) = least;
    EXPECT_EQ(f.info, 0);
    EXPECT_EQ(f.ipiv[k], k + 2);
    EXPECT_TRUE(f.lu == u);
  });
}

TEST_P(BatchNumbers, SolvesDivideBySubnormalPivots) {
  const double tiny = precision().single ? 0x1p-130 : 0x1p-1030;
  for (const auto& [n, nrhs] : {std::pair<Int, Int>{2, 1}, {5, 1}, {40, 1}, {40, 9}}) {
    Matrix b = filled(n, nrhs, 1);
    for (Int j = 0; j < nrhs; ++j) b(1, j) = tiny;
    StoredBatch batch = store_batch(Form::strided, {inside_identity(filled(1, 1, tiny), n, 1)}, {b});
    EXPECT_EQ(batch.gesv(), std::vector<Int>(1));
    EXPECT_TRUE(batch.b.fetch()[0] == filled(n, nrhs, 1));
  }
}

TEST_P(BatchNumbers, AnIllConditionedLKeepsTheResidualSmall) {
  for (const Int n : {100, is_on(Machine::Kind::cuda) ? 1040 : 200}) {
    const Matrix a = with_ill_conditioned_l(precision(), n, {0});
    StoredBatch batch = store_batch(Form::strided, {a});
    batch.getrf();
    EXPECT_TRUE(is_lu(precision(), a, batch.factors()[0])) << n;
  }
}

TEST_P(BatchNumbers, FirstOfEqualMagnitudesIsThePivot) {
  wherever(from_rows({{1}, {-2}, {2}}),
           [](const Matrix& /*a*/, const Factors& f, Int k) { EXPECT_EQ(f.ipiv[k], k + 2); });
  wherever(from_rows({{-2}, {2}}), [](const Matrix& /*a*/, const Factors& f, Int k) { EXPECT_EQ(f.ipiv[k], k + 1); });
  // The first exchange puts row 1 behind row 2, which is then the first of the two.
  wherever(from_rows({{0, 1, 0}, {0, 1, 1}, {1, 0, 0}}),
           [](const Matrix& /*a*/, const Factors& f, Int k) { EXPECT_EQ(f.ipiv[k + 1], k + 2); });
  for (const Int m : {500, 2000, 5000}) {
    for (const Int first : {0, 31, 32, 300}) {
      Matrix a = filled(m, 1, 0.5);
      for (Int i = first; i < m; i += 37) a(i, 0) = i % 2 == 0 ? -3 : 3;
      EXPECT_EQ(factor_among_others(a).ipiv[0], first + 1) << m;
    }
  }
}

TEST_P(BatchNumbers, ASingularMembersRightHandSideAndInverseAreUnchanged) {
  for (const auto& [n, nrhs] : {std::pair<Int, Int>{2, 1}, {2, 2}, {2, 40}, {40, 1}, {40, 40}}) {
    const Matrix b = random(n, nrhs);
    const Matrix zero{n, n};
    Matrix twice = identity(n);
    for (Scalar& x : twice.elements) x *= 2;
    const std::vector<Int> infos{1, 0, 0, 2};
    StoredBatch batch = store_batch(Form::strided, {zero, twice, twice, filled(n, n, 1)}, {b, b, b, b});
    EXPECT_EQ(batch.gesv(), infos);
    std::vector<Matrix> x = batch.b.fetch();
    EXPECT_TRUE(x[0] == b && x[3] == b && product('N', twice, x[1]) == b && x[2] == x[1]);
    if (nrhs != n) continue;
    EXPECT_EQ(batch.getri(), infos);
    x = batch.b.fetch();
    EXPECT_TRUE(x[0] == b && x[3] == b && product('N', twice, x[1]) == identity(n) && x[2] == x[1]);
  }
}

TEST_P(BatchNumbers, ASolveTakesPivotsThatNameEarlierRows) {
  for (const auto& [n, nrhs] : {std::pair<Int, Int>{2, 1}, {9, 1}, {70, 1}, {70, 9}}) {
    const Matrix b = random(n, nrhs);
    Matrix exchanged = b;
    StoredBatch batch = store_batch(Form::strided, {identity(n)}, {b});
    for (Int i = 0; i < n; ++i) {
      const Int pivot = (i * i + 5) % n;
      batch.set_pivot(0, i, pivot + 1);
      for (Int j = 0; j < nrhs; ++j) std::swap(exchanged(i, j), exchanged(pivot, j));
    }
    batch.getrs('N');
    EXPECT_TRUE(batch.b.fetch()[0] == exchanged);
    batch.getrs('T');
    EXPECT_TRUE(batch.b.fetch()[0] == b);
  }
}

class BatchComplexNumbers : public BatchNumbers {};

TEST_P(BatchComplexNumbers, MagnitudeIsTheSumOfTheParts) {
  wherever(from_rows({{3}, {Scalar(2, 2)}}),
           [](const Matrix& /*a*/, const Factors& f, Int k) { EXPECT_EQ(f.ipiv[k], k + 2); });
}

TEST_P(BatchComplexNumbers, DivisionNeitherOverflowsNorUnderflows) {
  const double huge = precision().single ? 0x1p100 : 0x1p600;
  for (const double s : {huge, 1 / huge}) {
    wherever(from_rows({{Scalar(s, s)}, {s / 2}}), [](const Matrix& /*a*/, const Factors& f, Int k) {
      EXPECT_EQ(f.info, 0);
      EXPECT_EQ(f.lu(k + 1, k), Scalar(0.25, -0.25));
    });
  }
}

TEST_P(BatchComplexNumbers, AHugePivotDoesNotSpoilTheDivisionByAnOrdinaryOne) {
  const double huge = precision().single ? 0x1p100 : 0x1p1000;
  for (const auto& [n, nrhs] : {std::pair<Int, Int>{2, 1}, {5, 1}, {40, 1}, {40, 9}}) {
    const Matrix a = inside_identity(from_rows({{0.5, 0}, {0, huge}}), n, 0);
    Matrix x{n, nrhs};
    for (Int j = 0; j < nrhs; ++j) x(0, j) = huge;
    StoredBatch batch = store_batch(Form::strided, {a}, {product('N', a, x)});
    EXPECT_EQ(batch.gesv(), std::vector<Int>(1));
    EXPECT_TRUE(batch.b.fetch()[0] == x) << n << ", " << nrhs;
  }
}

RUN_ACROSS(precisions, BatchNumbers, {host_machine, cuda_machine, one_by_one_cuda_machine});
RUN_ACROSS(precisions, BatchComplexNumbers, {host_machine, cuda_machine, one_by_one_cuda_machine},
           [](const Variant& v) { return v.precision->complex; });

}  // namespace
}  // namespace getrf::testing
