#include "testing/benchmark/sweep_cases.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>

namespace getrf::benchmark::sweep {
namespace {

constexpr std::array routines{
    Routine{"getrf", Form::single, takes_m}, Routine{"getrs", Form::single, takes_nrhs | takes_trans},
    Routine{"getri_strided", Form::strided}, Routine{"gesv_vbatched", Form::varying, takes_nrhs}};

TEST(SweepCases, ThoseDrawnStayWithinTheLimitAndAreReadBack) {
  for (const int64_t largest : {1, 40, 4096}) {
    for (int64_t i = 0; i < 2000; ++i) {
      const Case c = draw_case(routines, 7, i, largest);
      ASSERT_TRUE(parse_case(routines, to_text(c)) == c) << to_text(c);
      ASSERT_LE(c.m * std::max(c.n, c.nrhs) * c.count, largest * largest) << to_text(c);
    }
  }
}

TEST(SweepCases, ASeedRepeatsItsCasesAndAnotherGivesOthers) {
  std::set<std::string> texts;
  for (int64_t i = 0; i < 100; ++i) {
    for (const uint64_t seed : {1, 1, 2}) texts.insert(to_text(draw_case(routines, seed, i, 4096)));
  }
  EXPECT_GT(texts.size(), 190);
  EXPECT_LE(texts.size(), 200);
}

TEST(SweepCases, EveryKindIsDrawn) {
  std::array<int, 10> seen{};
  for (int64_t i = 0; i < 2000; ++i) {
    const Case c = draw_case(routines, 3, i, 4096);
    const std::array kinds{c.m > c.n,           c.m<c.n, c.n % 2 == 1, c.n> 2048 && c.m > 2048,
                           c.pad > 0,           c.nrhs > 1000,
                           c.trans == 'C',      c.count > 10000,
                           c.bound > 100 * c.n, c.reproducible == 1};
    std::ranges::transform(seen, kinds, seen.begin(), std::plus{});
  }
  for (size_t i = 0; i < seen.size(); ++i) EXPECT_GT(seen[i], 5) << i;
}

TEST(SweepCases, OneRoutineCanBeDrawnAlone) {
  for (const Routine& routine : routines) EXPECT_EQ(draw_case({&routine, 1}, 1, 0, 100).routine, &routine);
}

TEST(SweepCases, FieldsComeInAnyOrderAndHaveDefaults) {
  const Case expected{.precision = 'z', .routine = &routines[1], .m = 77, .n = 77, .nrhs = 1, .trans = 'C', .pad = 3};
  EXPECT_TRUE(parse_case(routines, "z:getrs:trans=C:pad=3:n=77") == expected);
  EXPECT_EQ(to_text(expected), "z:getrs:n=77:pad=3:trans=C");
}

TEST(SweepCases, BandsOfEveryShapeAreDrawnAndReadBack) {
  constexpr std::array bands{Routine{"gbsv", Form::single, takes_band | takes_nrhs}};
  std::set<std::pair<int, bool>> shapes;
  for (int64_t i = 0; i < 500; ++i) {
    const Case c = draw_case(bands, 7, i, 400);
    ASSERT_TRUE(parse_case(bands, to_text(c)) == c) << to_text(c);
    shapes.emplace(std::clamp<int>(static_cast<int>(c.kl - c.ku), -1, 1), std::max(c.kl, c.ku) > c.n / 2);
  }
  EXPECT_EQ(shapes.size(), 6);
  EXPECT_EQ(parse_case(bands, "d:gbsv:n=9:kl=3").ku, 3);
  EXPECT_THROW(parse_case(bands, "d:gbsv:n=9:ku=9"), std::runtime_error);
}

TEST(SweepCases, WhatIsNoCaseIsRefused) {
  for (const char* text :
       {"", "d", "q:getrf:n=1", "d:potrf:n=1", "d:getrf", "d:getrf:n=0", "d:getrf:n=x", "d:getrf:n=1:n=2",
        "d:getrf:n=1:", "d:getrf:n=4:nrhs=1", "d:getrf:n=4:trans=T", "d:getrs:n=4:trans=X", "d:getrs:n=4:count=2",
        "d:getrf:n=4:pad=-1", "d:gesv_vbatched:n=4:bound=3", "d:gesv_vbatched:n=4:least=5", "d:getrf:n=9999999999"}) {
    EXPECT_THROW(parse_case(routines, text), std::runtime_error) << text;
  }
}

}  // namespace
}  // namespace getrf::benchmark::sweep
