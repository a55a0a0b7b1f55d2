// Every routine on random members, at sizes and counts on both sides of each change of kernel.
#include <algorithm>
#include <numeric>

#include "testing/unit/batched/stored_batch.hpp"

namespace getrf::testing {
namespace {

using Shape = std::pair<Int, Int>;

class BatchSizes : public BatchFixture {
 protected:
  /// Copies of three members that give a large card enough blocks.
  static int64_t many() { return is_on(Machine::Kind::cuda) && !is_one_by_one() ? 100 : 2; }

  void expect_factored(Form form, const std::vector<Matrix>& a, int64_t copies) {
    StoredBatch batch = store_batch(form, a, {}, copies);
    batch.getrf();
    const std::vector<Factors> factors = batch.factors();
    for (size_t i = 0; i < a.size(); ++i) {
      EXPECT_EQ(factors[i].info, 0);
      if (a[i].elements.empty()) continue;
      EXPECT_TRUE(is_lu(precision(), a[i], factors[i])) << a[i].m << " x " << a[i].n << ", copies " << copies;
    }
  }

  /// Through gesv, and then through getrs with each of N, T and C.
  void expect_solved(Form form, const std::vector<Matrix>& a, const std::vector<Matrix>& b, int64_t copies) {
    StoredBatch batch = store_batch(form, a, b, copies);
    std::vector<Matrix> before = b;
    for (const char call : {'g', 'N', 'T', 'C'}) {
      EXPECT_EQ(call == 'g' ? batch.gesv() : batch.getrs(call), std::vector<Int>(a.size()));
      const std::vector<Matrix> x = batch.b.fetch();
      for (size_t i = 0; i < a.size(); ++i) {
        if (x[i].elements.empty()) continue;
        EXPECT_TRUE(solves(precision(), call == 'g' ? 'N' : call, a[i], x[i], before[i])) << call << ' ' << copies;
      }
      before = x;
    }
  }
};

TEST_P(BatchSizes, SquareMembersAreFactored) {
  for (const Int n :
       {1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 40, 53, 64, 65, 97, 112, 128, 129, 160, 168, 170, 200, 232}) {
    expect_factored(Form::strided, random_members(n, n, 3), many() / 2);
    expect_factored(Form::pointers, random_members(n, n, 2), 1);
  }
}

TEST_P(BatchSizes, LargeMembersAreFactored) {
  expect_factored(Form::pointers, random_members(290, 290, 1), 3 * many() / 2);
  expect_factored(Form::strided, random_members(545, 545, 1), 2);
  expect_factored(Form::strided, random_members(283, 283, 1), many());
  if (is_on(Machine::Kind::cuda)) {
    expect_factored(Form::varying, {random(700, 700), random(300, 700), random(700, 200)}, (many() + 9) / 10);
  }
  expect_factored(Form::strided, random_members(2060, 330, 1), 2);
  expect_factored(Form::varying, {random(400, 400), random(150, 400), random(400, 150), random(20, 390)}, many());
  expect_factored(Form::varying, {random(330, 200), random(140, 330), random(70, 70), random(96, 250)},
                  (many() + 2) / 3);
}

TEST_P(BatchSizes, TallAndWideMembersAreFactored) {
  for (const auto& [m, n] :
       {Shape{2, 1}, {3, 1}, {7, 2}, {30, 9}, {33, 1}, {70, 20}, {100, 45}, {600, 37}, {2100, 43}}) {
    expect_factored(Form::strided, random_members(m, n, 2), 2);
    expect_factored(Form::pointers, random_members(n, m, 2), 2);
  }
}

TEST_P(BatchSizes, EmptyMembersGetAnInfo) {
  for (const auto& [m, n] : {Shape{0, 0}, {0, 3}, {3, 0}, {0, 100}, {100, 0}}) {
    for (const Form form : all_forms) expect_factored(form, random_members(m, n, 3), 1);
  }
  for (const Form form : all_forms) {
    expect_solved(form, random_members(0, 0, 3), random_members(0, 40, 3), 1);
    for (const Int n : {5, 50}) expect_solved(form, random_members(n, n, 3), random_members(n, 0, 3), 1);
  }
  EXPECT_EQ(store_batch(Form::strided, random_members(0, 0, 2)).getri(), std::vector<Int>(2));
}

TEST_P(BatchSizes, MembersMayDifferInSize) {
  for (const Int most : {2, 4, 7, 13, 32, 60, 150}) {
    std::vector<Matrix> rectangles{random(most, 1), random(2, most), Matrix{0, most}};
    std::vector<Matrix> squares;
    for (const Int n : {Int{1}, most, Int{0}, most / 2, most - 1}) squares.push_back(random(n, n, n));
    rectangles.insert(rectangles.end(), squares.begin(), squares.end());
    expect_factored(Form::varying, rectangles, 3);
    for (const Int nrhs : {2, 37}) {
      std::vector<Matrix> b;
      for (const Matrix& a : squares) b.push_back(random(a.n, nrhs - Int(b.size() % 3), 7));
      expect_solved(Form::varying, squares, b, 3);
    }
  }
  expect_factored(Form::varying, {random(2100, 40), random(600, 70), random(3, 90), random(40, 40)}, 1);
}

TEST_P(BatchSizes, WithoutPivotingTheDiagonalIsThePivot) {
  for (const auto& [m, n] : {Shape{2, 2}, {3, 3}, {20, 20}, {70, 50}, {50, 70}, {170, 170}, {2100, 20}}) {
    for (const Form form : fixed_size_forms) {
      std::vector<Matrix> a = random_members(m, n, 2);
      for (Int i = 0; i < std::min(m, n); ++i) a[0](i, i) = a[1](i, i) = 256;
      a[0](1, 0) = 512;  // which pivoting would take
      StoredBatch batch = store_batch(form, a);
      EXPECT_EQ(batch.getrf_nopiv(), std::vector<Int>(2));
      const std::vector<Matrix> lu = batch.a.fetch();
      EXPECT_EQ(lu[0](1, 0), 2.0);
      for (size_t i = 0; i < a.size(); ++i) {
        Factors factors{lu[i], std::vector<Int>(std::min(m, n))};
        std::iota(factors.ipiv.begin(), factors.ipiv.end(), 1);
        EXPECT_TRUE(has_small_residual(precision(), a[i], factors)) << m << " x " << n;
      }
    }
  }
}

TEST_P(BatchSizes, SystemsAreSolved) {
  for (const Int n : {1, 2, 3, 8, 11, 32, 33, 64, 70}) {
    for (const Int nrhs : {1, 3, 9, 33}) {
      expect_solved(Form::strided, random_members(n, n, 3), random_members(n, nrhs, 3, 2), many());
    }
    expect_solved(Form::pointers, random_members(n, n, 2), random_members(n, 70, 2, 2), 1);
  }
  for (const Int nrhs : {1, 10}) {
    expect_solved(Form::pointers, random_members(300, 300, 1), random_members(300, nrhs, 1, 2), 2);
  }
}

TEST_P(BatchSizes, MembersAreInverted) {
  for (const Int n : {1, 2, 7, 16, 32, 33, 38, 64, 101}) {
    for (const Form form : fixed_size_forms) {
      const std::vector<Matrix> a = random_members(n, n, 2);
      StoredBatch batch = store_batch(form, a, random_members(n, n, 2, 2), form == Form::strided ? 2 * many() : 1);
      batch.getrf();
      const std::vector<Matrix> lu = batch.a.fetch();
      EXPECT_EQ(batch.getri(), std::vector<Int>(2));
      EXPECT_TRUE(batch.a.fetch() == lu);
      const std::vector<Matrix> x = batch.b.fetch();
      for (size_t i = 0; i < a.size(); ++i) EXPECT_TRUE(solves(precision(), 'N', a[i], x[i], identity(n)));
    }
  }
}

TEST_P(BatchSizes, AStrideOfZeroSharesTheFactors) {
  for (const Int n : {2, 6, 40}) {
    const Matrix a = random(n, n);
    const std::vector<Matrix> b = random_members(n, 2, 3, 2);
    StoredBatch factored = store_batch(Form::strided, {a});
    factored.getrf();
    const StoredOperand x(*context, precision(), b, 1, Form::strided);
    const Buffer infos = context->device_integers({9, 9, 9});
    ASSERT_EQ(CALL(getrs_strided, handle(), 'N', n, 2, factored.a.first(), factored.a.ld, 0, factored.ipiv.at(),
                   x.first(), x.ld, x.stride, infos.at(), 3),
              0);
    EXPECT_EQ(infos.integers(), std::vector<Int>(3));
    for (size_t i = 0; i < b.size(); ++i) EXPECT_TRUE(solves(precision(), 'N', a, x.fetch()[i], b[i]));
  }
}

// Their columns are stored whole.
TEST_P(BatchSizes, AlignedMembersOfOrderTwoAreSolved) {
  const StoredMatrix a = store(from_rows({{1, 2, 4, 1}, {2, 2, 2, 1}}), Place::device);
  const StoredMatrix b = store(from_rows({{5, 7}, {6, 5}}), Place::device);
  const Buffer ipiv = context->device_integers({0, 0, 0, 0});
  const Buffer infos = context->device_integers({9, 9});
  ASSERT_EQ(CALL(gesv_strided, handle(), 2, 1, a.data(), 2, 4, ipiv.at(), b.data(), 2, 2, infos.at(), 2), 0);
  EXPECT_EQ(infos.integers(), std::vector<Int>(2));
  EXPECT_EQ(ipiv.integers(), (std::vector<Int>{2, 2, 1, 2}));
  EXPECT_TRUE(a.fetch() == from_rows({{2, 2, 4, 1}, {0.5, 1, 0.5, 0.5}}));
  EXPECT_TRUE(b.fetch() == from_rows({{1, 1}, {2, 3}}));
}

TEST_P(BatchSizes, CountsGoPastAGridsSecondDimension) {
  expect_solved(Form::strided, random_members(3, 3, 1), random_members(3, 1, 1, 2), is_one_by_one() ? 5 : 65537);
}

RUN_ACROSS(precisions, BatchSizes, batch_machines,
           [](const Variant& v) { return v.machine.kind != Machine::Kind::shuffled || v.precision->letter == 'c'; });

class BatchExtremes : public BatchSizes {};

TEST_P(BatchExtremes, HalfAMillionRightHandSides) {
  const Matrix a = random(2, 2);
  const Matrix b = random(2, 524281, 2);
  StoredBatch batch = store_batch(Form::strided, {a}, {b});
  EXPECT_EQ(batch.gesv(), std::vector<Int>(1));
  EXPECT_TRUE(solves(precision(), 'N', a, batch.b.fetch()[0], b));
}

TEST_P(BatchExtremes, MembersOfTwoLongRowsOrColumns) {
  const Int length = is_on(Machine::Kind::cuda) ? 4194305 : 70001;
  expect_factored(Form::strided, {random(length, 2)}, 2);
  expect_factored(Form::strided, {random(2, length)}, 2);
}

RUN_ACROSS(precisions, BatchExtremes, {host_machine, cuda_machine},
           [](const Variant& v) { return v.precision->letter == 's'; });

class LooseBounds : public BatchSizes {};

// Members on both sides of each class of sizes, and more large ones than one list holds.
TEST_P(LooseBounds, MembersFarBelowThemAreFactored) {
  const auto expect_right = [&](const std::vector<Matrix>& a, int64_t copies, Int bound) {
    StoredBatch batch = store_batch(Form::varying, a, {}, copies);
    batch.a.most_rows = batch.a.most_columns = bound;
    EXPECT_EQ(batch.getrf(), std::vector<Int>(a.size()));
    const std::vector<Factors> factors = batch.factors();
    for (size_t i = 0; i < a.size(); ++i) {
      if (a[i].elements.empty()) continue;
      EXPECT_TRUE(is_lu(precision(), a[i], factors[i])) << i << " under " << bound;
    }
  };
  expect_right({random(600, 600), random(3, 3), Matrix{0, 4}, random(2100, 70), random(70, 900)}, 4, 1 << 20);
  expect_right({random(40, 40), random(2, 2), random(35, 3), random(3, 50), random(1, 1)}, 1000, 1 << 20);
  expect_right({random(40, 40000), random(300, 300)}, 1, 1 << 30);
  expect_right({random(32, 32), random(33, 32), random(80, 80), random(80, 81), random(1024, 9), random(1025, 9)}, 1,
               1 << 20);
  expect_right({random(81, 4), random(8, 8), random(9, 9), random(16, 17)}, 1100, 1 << 20);
  expect_right({random(300, 300), random(3, 3)}, 20, 2000);
}

TEST_P(LooseBounds, ManyTinySystemsAreSolved) {
  const std::vector<Matrix> a{random(8, 8), random(9, 9), random(17, 17)};
  const std::vector<Matrix> b{random(8, 2, 2), random(9, 9, 2), random(17, 1, 2)};
  StoredBatch batch = store_batch(Form::varying, a, b, 1400);
  batch.a.most_rows = 1 << 20;
  EXPECT_EQ(batch.gesv(), std::vector<Int>(a.size()));
  const std::vector<Matrix> x = batch.b.fetch();
  for (size_t i = 0; i < a.size(); ++i) EXPECT_TRUE(solves(precision(), 'N', a[i], x[i], b[i])) << i;
}

TEST_P(LooseBounds, SystemsFarBelowThemAreSolved) {
  const std::vector<Matrix> a{random(90, 90), random(3, 3), random(20, 20), random(50, 50), random(200, 200)};
  const std::vector<Matrix> b{random(90, 5, 2), random(3, 300, 2), random(20, 1, 2), random(50, 70, 2),
                              random(200, 2, 2)};
  for (const Int most_columns : {300, 1 << 30}) {
    StoredBatch batch = store_batch(Form::varying, a, b, most_columns == 300 ? 30 : 1);
    batch.a.most_rows = 1 << 20;
    batch.b.most_columns = most_columns;
    EXPECT_EQ(batch.gesv(), std::vector<Int>(a.size()));
    const std::vector<Matrix> x = batch.b.fetch();
    EXPECT_EQ(batch.getrs('T'), std::vector<Int>(a.size()));
    const std::vector<Matrix> y = batch.b.fetch();
    for (size_t i = 0; i < a.size(); ++i) {
      EXPECT_TRUE(solves(precision(), 'N', a[i], x[i], b[i])) << i;
      EXPECT_TRUE(solves(precision(), 'T', a[i], y[i], x[i])) << i;
    }
  }
}

RUN_ACROSS(precisions, LooseBounds, {host_machine, cuda_machine});

class BatchOfLongColumns : public BatchSizes {};

TEST_P(BatchOfLongColumns, IsSolvedThoughEightOfThemExceedSharedMemory) {
  constexpr Int n = 1760;
  expect_solved(Form::strided, random_members(n, n, 1), random_members(n, 9, 1, 2), 2);
}

RUN_ACROSS(precisions, BatchOfLongColumns, {cuda_machine}, [](const Variant& v) { return v.precision->letter == 'z'; });

}  // namespace
}  // namespace getrf::testing
