// A bad argument or pivot is named, and leaves the operands as they were.
#include <gmock/gmock.h>

#include <cstring>

#include "testing/unit/band/fixture.hpp"

namespace getrf::testing {
namespace {

using ::testing::HasSubstr;

class BandArguments : public BandFixture {
 protected:
  /// Of any of the calls. They start as good ones, for two members.
  struct Arguments {
    char trans = 'N';
    Int m = 6, n = 6, kl = 2, ku = 1, nrhs = 1;
    Address ab;
    Int ldab = 6;
    int64_t stride_ab = 36;
    Address ipiv, b;
    Int ldb = 6;
    int64_t stride_b = 6;
    Address info;
    int64_t count = 2;
  };
  struct Fault {
    std::string_view name;
    void (*make)(Arguments&);
    const char* text;
  };

  static constexpr std::array<Fault, 17> faults_to_make{{
      {"trans", [](Arguments& a) { a.trans = 'X'; }, "trans"},
      {"m", [](Arguments& a) { a.m = -1; }, "negative"},
      {"n", [](Arguments& a) { a.n = -1; }, "negative"},
      {"kl", [](Arguments& a) { a.kl = -1; }, "kl"},
      {"kl", [](Arguments& a) { a.kl = std::numeric_limits<Int>::max(); }, "2^30"},
      {"ku", [](Arguments& a) { a.ku = -1; }, "ku"},
      {"nrhs", [](Arguments& a) { a.nrhs = -1; }, "nrhs"},
      {"ab", [](Arguments& a) { a.ab = {}; }, "null"},
      {"ldab", [](Arguments& a) { a.ldab = 5; }, "2 kl + ku + 1"},
      {"ldab", [](Arguments& a) { a.m = a.n = a.ldab = 0; }, "2 kl + ku + 1"},
      {"stride_ab", [](Arguments& a) { a.stride_ab = -1; }, "strideAB"},
      {"ipiv", [](Arguments& a) { a.ipiv = {}; }, "null"},
      {"b", [](Arguments& a) { a.b = {}; }, "null"},
      {"ldb", [](Arguments& a) { a.ldb = 5; }, "leading dimension"},
      {"stride_b", [](Arguments& a) { a.stride_b = 5; }, "overlap"},
      {"info", [](Arguments& a) { a.info = {}; }, "null"},
      {"count", [](Arguments& a) { a.count = -1; }, "count"},
  }};

  /// `names` are the call's arguments in order.
  void expect_each_to_be_refused(Place place, const std::vector<std::string_view>& names,
                                 const std::function<Int(const Arguments&)>& call) {
    const Matrix values = random(6, 12);
    const StoredMatrix ab = store(values, place);
    const StoredMatrix b = store(values, place);
    const bool strided = names.front() == "handle";
    std::vector<Int> on_host{1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6};
    const Buffer pivots = context->device_integers(on_host);
    const Buffer infos = context->device_integers({9, 9});
    for (const Fault& each : faults_to_make) {
      const auto place_of_fault = std::ranges::find(names, each.name);
      if (place_of_fault == names.end()) continue;
      Arguments arguments{.ab = ab.data(),
                          .ipiv = strided ? pivots.at() : Address{on_host.data()},
                          .b = b.data(),
                          .info = strided ? infos.at() : Address{&info}};
      each.make(arguments);
      EXPECT_EQ(call(arguments), -(place_of_fault - names.begin() + 1)) << each.name;
      EXPECT_THAT(getrf_last_error(), HasSubstr(each.text));
    }
    EXPECT_TRUE(ab.fetch() == values && b.fetch() == values);
    EXPECT_EQ(pivots.integers(), on_host);
  }
};

TEST_P(BandArguments, OfTheBlockingCalls) {
  for (const Place place : {Place::host, Place::device}) {
    const bool host = place == Place::host;
    expect_each_to_be_refused(place, {"m", "n", "kl", "ku", "ab", "ldab", "ipiv", "info"}, [&](const Arguments& a) {
      return (host ? getrf_dgbtrf : getrf_dgbtrf_gpu)(a.m, a.n, a.kl, a.ku, a.ab, a.ldab, a.ipiv, a.info);
    });
    expect_each_to_be_refused(place, {"trans", "n", "kl", "ku", "nrhs", "ab", "ldab", "ipiv", "b", "ldb", "info"},
                              [&](const Arguments& a) {
                                return (host ? getrf_dgbtrs : getrf_dgbtrs_gpu)(a.trans, a.n, a.kl, a.ku, a.nrhs, a.ab,
                                                                                a.ldab, a.ipiv, a.b, a.ldb, a.info);
                              });
    expect_each_to_be_refused(place, {"n", "kl", "ku", "nrhs", "ab", "ldab", "ipiv", "b", "ldb", "info"},
                              [&](const Arguments& a) {
                                return (host ? getrf_dgbsv : getrf_dgbsv_gpu)(a.n, a.kl, a.ku, a.nrhs, a.ab, a.ldab,
                                                                              a.ipiv, a.b, a.ldb, a.info);
                              });
  }
}

TEST_P(BandArguments, OfTheStridedCalls) {
  expect_each_to_be_refused(
      Place::device, {"handle", "m", "n", "kl", "ku", "ab", "ldab", "stride_ab", "ipiv", "info", "count"},
      [&](const Arguments& a) {
        return getrf_dgbtrf_strided(handle(), a.m, a.n, a.kl, a.ku, a.ab, a.ldab, a.stride_ab, a.ipiv, a.info, a.count);
      });
  std::vector<std::string_view> names{"handle",    "n",    "kl", "ku",  "nrhs",     "ab",   "ldab",
                                      "stride_ab", "ipiv", "b",  "ldb", "stride_b", "info", "count"};
  expect_each_to_be_refused(Place::device, names, [&](const Arguments& a) {
    return getrf_dgbsv_strided(handle(), a.n, a.kl, a.ku, a.nrhs, a.ab, a.ldab, a.stride_ab, a.ipiv, a.b, a.ldb,
                               a.stride_b, a.info, a.count);
  });
  names.insert(names.begin() + 1, "trans");
  expect_each_to_be_refused(Place::device, names, [&](const Arguments& a) {
    return getrf_dgbtrs_strided(handle(), a.trans, a.n, a.kl, a.ku, a.nrhs, a.ab, a.ldab, a.stride_ab, a.ipiv, a.b,
                                a.ldb, a.stride_b, a.info, a.count);
  });
}

TEST_P(BandArguments, BandsThatAreFactoredMustNotOverlap) {
  const StoredMatrix ab = store(random(6, 12), Place::device);
  const Buffer integers = context->device_integers(std::vector<Int>(14));
  for (const int64_t stride : {0, 35}) {
    EXPECT_EQ(getrf_dgbtrf_strided(handle(), 6, 6, 2, 1, ab.data(), 6, stride, integers.at(2 * sizeof(Int)),
                                   integers.at(), 2),
              -8);
    EXPECT_THAT(getrf_last_error(), HasSubstr("overlap"));
  }
}

TEST_P(BandArguments, APivotOutsideTheBandLeavesBAlone) {
  const BandSystem good = gbtrf(random_band(40, 40, 3, 2));
  const Matrix b = random(40, 2);
  for_each_way(8, [&] {
    for (const auto& [step, row] : {std::pair(0, 0), {39, 41}, {20, 20}, {20, 25}, {5, -1}}) {
      BandSystem factors = good;
      factors.ipiv[step] = row;
      const BandSystem after = gbtrs(step == 20 ? 'T' : 'N', factors, b);
      EXPECT_EQ(after.info, way.form == BandWay::Form::strided ? -10 : -8) << step;
      EXPECT_TRUE(after.b == b);
    }
  });
}

TEST_P(BandArguments, DoublesOnAFourByteBoundaryWork) {
  const Banded a = random_band(30, 30, 9, 3);
  const Matrix b = random(30, 2);
  std::vector<double> values(a.ab.elements.size() + b.elements.size());
  precision().store(a.ab.elements, values.data());
  precision().store(b.elements, values.data() + a.ab.elements.size());
  const Buffer memory = host_buffer(values.size() * sizeof(double) + 4);
  std::memcpy(memory.at(4), values.data(), memory.size - 4);
  std::vector<Int> ipiv(30);
  const size_t b_offset = 4 + a.ab.elements.size() * sizeof(double);
  ASSERT_EQ(getrf_dgbsv(30, 9, 3, 2, memory.at(4), a.ab.m, ipiv.data(), memory.at(b_offset), 30, &info), 0);
  std::memcpy(values.data(), memory.at(b_offset), memory.size - b_offset);
  Matrix x = b;
  precision().load(values.data(), x.elements);
  EXPECT_TRUE(solves_band('N', a, x, b));
}

RUN_ACROSS(precisions, BandArguments, one_of_each_kind, [](const Variant& v) { return v.precision->letter == 'd'; });

}  // namespace
}  // namespace getrf::testing
