// What only batches of bands have: members that must not disturb each other.
#include <cmath>

#include "testing/unit/band/fixture.hpp"

namespace getrf::testing {
namespace {

class BandBatches : public BandFixture {
 protected:
  static std::vector<BandSystem> random_systems(Int count, Int n, Int kl, Int ku, Int nrhs) {
    std::vector<BandSystem> systems;
    for (Int i = 0; i < count; ++i) systems.push_back({random_band(n, n, kl, ku, i + 1), random(n, nrhs, i + 1000)});
    return systems;
  }

  void for_both_paths(const std::function<void()>& check) {
    for (const lu::BatchPath path : {lu::BatchPath::kernels, lu::BatchPath::one_by_one}) {
      choose({BandWay::Form::strided, path, 8});
      SCOPED_TRACE(way);
      check();
    }
  }
};

TEST_P(BandBatches, ASingularOrNanMemberDisturbsNoOther) {
  const std::vector<BandSystem> regular = random_systems(7, 37, 5, 4, 2);
  std::vector<BandSystem> given = regular;
  for (Int i = 16; i <= 25; ++i) given[2].a(i, 20) = 0;
  given[5].a(3, 3) = NAN;
  for_both_paths([&] {
    const std::vector<BandSystem> undisturbed = run(BandRoutine::gbsv, regular);
    const std::vector<BandSystem> after = run(BandRoutine::gbsv, given);
    EXPECT_TRUE(is_band_lu(given[2].a, after[2], 21));
    EXPECT_TRUE(after[2].b == given[2].b);
    EXPECT_EQ(after[5].info, 0);
    for (const int i : {0, 1, 3, 4, 6}) {
      EXPECT_TRUE(is_band_lu(given[i].a, after[i]));
      EXPECT_TRUE(solves_band('N', given[i].a, after[i].b, given[i].b));
      EXPECT_TRUE(after[i].b == undisturbed[i].b);
    }
  });
}

TEST_P(BandBatches, AMemberWithABadPivotKeepsItsBAndDisturbsNoOther) {
  choose({BandWay::Form::strided, lu::BatchPath::faster});
  // Each of these sizes has kernels of its own. The first pivot lies above its step, and the second below the band.
  for (const auto& [n, nrhs] : {std::pair(2, 1), {7, 2}, {37, 2}, {37, 300}, {150, 800}}) {
    const std::vector<BandSystem> given = random_systems(4, n, 1, 4, nrhs);
    std::vector<BandSystem> factors = given;
    for (BandSystem& system : factors) system.b = {};
    factors = run(BandRoutine::gbtrf, factors);
    for (int i = 0; i < 4; ++i) factors[i].b = given[i].b;
    factors[1].ipiv[n - 1] = n - 1;
    factors[2].ipiv[0] = 3;
    for (const char trans : {'N', 'T'}) {
      const std::vector<BandSystem> after = run(BandRoutine::gbtrs, factors, trans);
      for (const int i : {1, 2}) EXPECT_TRUE(after[i].info == -10 && after[i].b == given[i].b) << n << trans << i;
      for (const int i : {0, 3})
        EXPECT_TRUE(after[i].info == 0 && solves_band(trans, given[i].a, after[i].b, given[i].b)) << n << trans << i;
    }
  }
}

TEST_P(BandBatches, RectangularMembersHaveTheirPivotsInARow) {
  std::vector<BandSystem> given;
  for (int i = 0; i < 5; ++i) given.push_back({random_band(20, 33, 4, 6, i + 1)});
  for_both_paths([&] {
    const std::vector<BandSystem> after = run(BandRoutine::gbtrf, given);
    for (int i = 0; i < 5; ++i) EXPECT_TRUE(is_band_lu(given[i].a, after[i])) << i;
  });
}

TEST_P(BandBatches, MoreMembersThanACardHasRoomFor) {
  const std::vector<BandSystem> given = random_systems(is_on(Machine::Kind::cuda) ? 10000 : 700, 20, 2, 2, 1);
  choose({BandWay::Form::strided, lu::BatchPath::faster});
  const std::vector<BandSystem> after = run(BandRoutine::gbsv, given);
  for (size_t i = 0; i < given.size(); ++i) ASSERT_TRUE(solves_band('N', given[i].a, after[i].b, given[i].b)) << i;
}

TEST_P(BandBatches, MoreWideMembersThanMultiprocessors) {
  const std::vector<BandSystem> given = random_systems(is_on(Machine::Kind::cuda) ? 200 : 3, 170, 70, 70, 1);
  choose({BandWay::Form::strided, lu::BatchPath::kernels});
  const std::vector<BandSystem> after = run(BandRoutine::gbsv, given);
  for (const size_t i : {size_t{0}, given.size() - 1})
    EXPECT_TRUE(is_band_lu(given[i].a, after[i]) && solves_band('N', given[i].a, after[i].b, given[i].b)) << i;
}

TEST_P(BandBatches, RightHandSidesEnoughToFillACard) {
  choose({BandWay::Form::strided, lu::BatchPath::faster});
  const double tiny = precision().single ? 0x1p-70 : 0x1p-600;
  // The longer ones have no dense copy in shared memory.
  for (const auto& [n, kl, ku] :
       {std::array{53, 0, 0}, {53, 0, 3}, {53, 35, 20}, {149, 0, 3}, {149, 3, 2}, {149, 35, 20}}) {
    std::vector<BandSystem> given = random_systems(is_on(Machine::Kind::cuda) ? 70 : 3, n, kl, ku, 51);
    for (Scalar& entry : given[1].a.ab.elements) entry *= tiny;
    for (int64_t i = given[2].a.view().top(20); i < given[2].a.view().end(20); ++i) given[2].a(i, 20) = 0;
    const std::vector<BandSystem> after = run(BandRoutine::gbsv, given);
    EXPECT_TRUE(after[2].info == 21 && after[2].b == given[2].b);
    for (const size_t i : {size_t{0}, size_t{1}, given.size() - 1})
      EXPECT_TRUE(i == 2 || solves_band('N', given[i].a, after[i].b, given[i].b)) << i;
  }
}

TEST_P(BandBatches, WithAStrideOfZeroAllShareTheFactors) {
  const Banded a = random_band(37, 37, 5, 4);
  const BandSystem factors = gbtrf(a);
  const Matrix b = random(37, 6, 2);
  const StoredMatrix ab = store(factors.a.ab, Place::device);
  const StoredMatrix x = store(b, Place::device);
  const Buffer ipiv = context->device_integers(factors.ipiv);
  const Buffer infos = context->device_integers({9, 9, 9});
  ASSERT_EQ(CALL(gbtrs_strided, handle(), 'N', 37, 5, 4, 2, ab.data(), ab.ld, 0, ipiv.at(), x.data(), x.ld, 2 * x.ld,
                 infos.at(), 3),
            0);
  EXPECT_TRUE(solves_band('N', a, x.fetch(), b));
  EXPECT_EQ(infos.integers(), std::vector<Int>(3, 0));
}

RUN_ACROSS(precisions, BandBatches, one_of_each_kind);

}  // namespace
}  // namespace getrf::testing
