// Bands of every shape, through every form and algorithm, and together with LAPACK.
#include "testing/unit/band/fixture.hpp"

namespace getrf::testing {
namespace {

class BandShapes : public BandFixture {
 protected:
  void expect_factors_and_solutions(const Banded& a, Int nrhs) {
    SCOPED_TRACE(::testing::Message() << a.m << " x " << a.n << ", kl = " << a.kl << ", ku = " << a.ku);
    const BandSystem factors = gbtrf(a);
    ASSERT_TRUE(is_band_lu(a, factors));
    if (a.m != a.n) return;
    const Matrix b = random(a.n, nrhs, 2);
    for (const char trans : {'N', 'T', 'C'}) {
      const BandSystem solved = gbtrs(trans, factors, b);
      EXPECT_EQ(solved.info, 0);
      EXPECT_TRUE(are_same(solved.a.ab, factors.a.ab));
      EXPECT_TRUE(solves_band(trans, a, solved.b, b));
    }
    const BandSystem solved = gbsv(a, b);
    EXPECT_TRUE(are_same(solved.a.ab, factors.a.ab) && solved.ipiv == factors.ipiv);
    EXPECT_TRUE(solves_band('N', a, solved.b, b));
  }
};

TEST_P(BandShapes, FromADiagonalToMoreThanFull) {
  for_each_way(3, [&] {
    // The other forms add nothing that is a card's own, and each call there takes a millisecond.
    if (is_on(Machine::Kind::cuda) && way.form != BandWay::Form::gpu) return;
    for (const auto& [m, n] : {std::pair(1, 1), {2, 2}, {10, 10}, {1, 7}, {7, 1}, {13, 6}, {6, 13}}) {
      for (const Int kl : {0, 1, 4, 14}) {
        for (const Int ku : {0, 2, 14}) expect_factors_and_solutions(random_band(m, n, kl, ku), 2);
      }
    }
  });
}

TEST_P(BandShapes, AroundTheSizesOfWindowsTilesAndPanels) {
  for_each_way(16, [&] {
    for (const auto& [n, kl, ku] :
         {std::array{31, 1, 1}, {32, 15, 1}, {33, 16, 16}, {65, 31, 32}, {97, 33, 20}, {112, 7, 70}, {113, 70, 3}})
      expect_factors_and_solutions(random_band(n, n, kl, ku), 3);
    expect_factors_and_solutions(random_band(100, 49, 20, 9), 0);
    expect_factors_and_solutions(random_band(49, 100, 20, 9), 0);
  });
}

TEST_P(BandShapes, WideOnesAsPlanned) {
  for (const BandWay::Form form :
       {is_on(Machine::Kind::host) ? BandWay::Form::cpu : BandWay::Form::gpu, BandWay::Form::strided}) {
    choose({form, lu::BatchPath::faster});
    expect_factors_and_solutions(random_band(200, 200, 50, 50), 1);
    expect_factors_and_solutions(random_band(300, 300, 150, 110), 9);
  }
}

TEST_P(BandShapes, PanelsTooTallForOneBlock) {
  if (!is_on(Machine::Kind::cuda)) GTEST_SKIP() << "only a card has several kernels for panels";
  choose({BandWay::Form::gpu, lu::BatchPath::one_by_one});
  expect_factors_and_solutions(random_band(600, 600, 420, 30), 2);
}

TEST_P(BandShapes, OnBothSidesOfWhatFitsInRegisters) {
  choose({BandWay::Form::strided, lu::BatchPath::kernels, 0, true});
  for (const auto& [n, kl, ku] : {std::array{41, 36, 39},
                                  {100, 63, 1},
                                  {130, 64, 16},
                                  {140, 127, 1},
                                  {140, 128, 0},
                                  {270, 2, 254},
                                  {270, 2, 255}})
    expect_factors_and_solutions(random_band(n, n, kl, ku), 1);
}

TEST_P(BandShapes, TooWideForRegistersAndNotSquare) {
  choose({BandWay::Form::strided, lu::BatchPath::kernels, 0, true});
  for (const auto& [m, n, kl, ku] :
       {std::array{200, 37, 150, 3}, {37, 300, 9, 280}, {161, 290, 130, 140}, {300, 300, 0, 290}})
    expect_factors_and_solutions(random_band(m, n, kl, ku), 1);
}

TEST_P(BandShapes, ChunksOfColumnsLongerThanABlock) {
  if (!is_on(Machine::Kind::cuda)) GTEST_SKIP() << "only a card solves in chunks";
  choose({BandWay::Form::strided, lu::BatchPath::kernels});
  const Banded a = random_band(330, 330, 300, 9);
  const Matrix b = random(330, 2200, 2);
  const Matrix x = gbsv(a, b).b;
  const auto last_columns = [](const Matrix& all) {
    return Matrix{330, 40, {all.elements.end() - 330 * 40, all.elements.end()}};
  };
  EXPECT_TRUE(solves_band('N', a, last_columns(x), last_columns(b)));
}

TEST_P(BandShapes, ColumnsLongerThanABlockInOneLaunch) {
  choose({BandWay::Form::strided, lu::BatchPath::kernels});
  // Several blocks share the rows of a lone right-hand side.
  constexpr Int n = 640;
  constexpr Int kl = 560;
  Banded a = random_band(n, n, kl, 9);
  // These pivots lie further down than a block has threads.
  for (const Int j : {0, 7, 40}) a(j + kl, j) = 100;
  const Matrix b = random(n, 2, 2);
  const BandSystem both = gbsv(a, b);
  EXPECT_TRUE(is_band_lu(a, both));
  EXPECT_EQ(both.ipiv[40], 41 + kl);
  EXPECT_TRUE(solves_band('N', a, both.b, b));
  EXPECT_TRUE(solves_band('T', a, gbtrs('T', both, b).b, b));
  const Matrix first{n, 1, {b.elements.begin(), b.elements.begin() + n}};
  EXPECT_TRUE(std::ranges::equal(gbtrs('N', both, first).b.elements, both.b.column(0)));
}

TEST_P(BandShapes, LapackSolvesWithOurFactorsAndWeWithItsOwn) {
  for (const auto& [n, kl, ku] : {std::array{40, 3, 5}, {150, 40, 70}}) {
    const Banded a = random_band(n, n, kl, ku);
    const Matrix b = random(n, 2, 2);
    const BandSystem theirs = lapack_gbtrf(a);
    ASSERT_TRUE(is_band_lu(a, theirs));
    for_each_way(16, [&] {
      const BandSystem ours = gbtrf(a);
      for (const char trans : {'N', 'T', 'C'}) {
        EXPECT_TRUE(solves_band(trans, a, lapack_gbtrs(trans, ours, b), b));
        EXPECT_TRUE(solves_band(trans, a, gbtrs(trans, theirs, b).b, b));
      }
    });
  }
}

TEST_P(BandShapes, PaddedAndUnalignedOnesGiveTheSamePivots) {
  const Banded a = random_band(50, 50, 9, 12);
  for_each_way(4, [&] {
    storage = {};
    const std::vector<Int> pivots = gbtrf(a).ipiv;
    storage = awkward();
    EXPECT_EQ(gbtrf(a).ipiv, pivots);
    expect_factors_and_solutions(a, 2);
  });
}

TEST_P(BandShapes, TheRowsForFillInMayHoldAnything) {
  const Banded unset = random_band(30, 40, 6, 3);
  Banded set = unset;
  for (Int j = 0; j < set.n; ++j) {
    for (int64_t i = set.view().top_of_u(j); i < std::min<int64_t>(set.m, j - set.ku); ++i) set(i, j) = 5;
  }
  for_each_way(4, [&] { EXPECT_TRUE(are_same(gbtrf(unset).a.ab, gbtrf(set).a.ab)); });
}

TEST_P(BandShapes, ManyRightHandSides) {
  const Banded a = random_band(5, 5, 2, 1);
  const Matrix b = random(5, precision().letter == 's' ? 70000 : 1025, 2);
  for_each_way(2, [&] { EXPECT_TRUE(solves_band('N', a, gbsv(a, b).b, b)); });
}

TEST_P(BandShapes, EmptyOnesAreLeftAlone) {
  for_each_way(2, [&] {
    for (const auto& [m, n] : {std::pair(0, 0), {0, 3}, {3, 0}}) EXPECT_EQ(gbtrf({m, n, 1, 2}).info, 0);
    EXPECT_EQ(gbsv({0, 0, 1, 2}, {0, 2}).info, 0);
    const Banded a = random_band(6, 6, 1, 2);
    EXPECT_TRUE(is_band_lu(a, gbsv(a, {6, 0})));
    EXPECT_EQ(gbtrs('N', {a}, {6, 0}).info, 0) << "without right-hand sides, the pivots are not read";
  });
}

TEST_P(BandShapes, ReproducibleBitsDependOnTheMatrixAlone) {
  const Banded a = random_band(200, 200, 90, 80);
  const Matrix b = random(200, 9, 2);
  const Matrix first_column{200, 1, {b.elements.begin(), b.elements.begin() + 200}};
  choose({BandWay::Form::offload, lu::BatchPath::faster, 0, true});
  const BandSystem alone = gbsv(a, first_column);
  EXPECT_TRUE(is_band_lu(a, alone));
  choose({BandWay::Form::strided, lu::BatchPath::faster, 0, true});
  storage = awkward();
  for (const BandSystem& member : run(BandRoutine::gbsv, std::vector<BandSystem>(2, {a, b}))) {
    EXPECT_TRUE(are_same(member.a.ab, alone.a.ab));
    EXPECT_TRUE(std::ranges::equal(member.b.column(0), alone.b.elements));
  }
}

RUN_ACROSS(precisions, BandShapes, one_of_each_kind);

}  // namespace
}  // namespace getrf::testing
