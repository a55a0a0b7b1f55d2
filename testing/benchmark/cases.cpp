#include "testing/benchmark/cases.hpp"

#include <fmt/core.h>
#include <getrf/types.h>

#include <algorithm>
#include <array>
#include <limits>
#include <stdexcept>

#include "testing/benchmark/partitions.hpp"
#include "testing/testers/text.hpp"

namespace getrf::benchmark {
namespace {

using testers::split;

/// In the order of Variant.
constexpr std::array<std::string_view, 11> variant_names = {
    "default", "cpu", "lapack", "gpu", "portable", "reproducible", "async", "mgpu", "partitions", "pageable", "pinned"};

struct NamedSet {
  std::string_view name;
  std::string_view members;  ///< cases and other sets
};

constexpr std::array<NamedSet, 15> sets = {{
    {"quick", "d:1024,2048,4096,8192,20000"},
    {"targets", "d:1024,2048,4096,8192,16384,20000,32768 z:4096,8192,16384 s:8192,16384 c:8192,16384"},
    {"small", "d:128 s:128,512,1024,2048 c:128,512,1024,2048 z:128,512,1024,2048"},
    {"large", "d:49152,80000 z:32768 s:32768 c:32768"},
    {"cliffs",
     "d:256,257,512,513,1023,1025,2047,4097,8191,8193,20001,20002 d:4096:lda=4099 d:100000x512,2048x50000 "
     "s:256,4096,4097,16385 c:256,4096,4097,8193,16385 z:256,4097,8193,16385"},
    {"panels", "d:2048,8192,20000:cpu d:2048,8192,20000:lapack d:2048,8192,20000:gpu"},
    {"portable", "d:8192,20000:portable"},
    {"reproducible",
     "d:2048,8192,20000,32768:reproducible z:16384:reproducible s:16384:reproducible c:16384:reproducible"},
    {"async", "d:2048,8192,16384,32768:async z:8192,16384:async s:16384:async c:16384:async"},
    {"mgpu", "d:8192,32768:mgpu=1 d:8192,32768:mgpu=4"},
    {"partitions",
     "d:8192,20000:partitions=1 d:8192,20000:partitions=2 d:8192,20000:partitions=3 d:8192,20000:partitions=4 "
     "d:32768:partitions=1 d:32768:partitions=4 z:24576:partitions=1 z:24576:partitions=4"},
    {"solves", "d:20000:nrhs=1 d:20000:nrhs=1000 d:20000:partitions=1:nrhs=1000 d:20000:partitions=4:nrhs=1000"},
    {"host", "z:1501,1920:pageable z:1501,1920:pinned d:8192,20000:pageable d:8192,20000:pinned d:20000:pinned=4"},
    {"variants", "panels portable reproducible async mgpu partitions host"},
    {"all", "targets small cliffs variants large"},
}};

int64_t positive(std::string_view text, int64_t most = std::numeric_limits<int32_t>::max()) {
  const int64_t value = testers::to_integer(text).value_or(0);
  if (value < 1 || value > most) throw std::invalid_argument(fmt::format("'{}' is not from 1 to {}", text, most));
  return value;
}

void apply_option(std::string_view option, Case& c) {
  const auto sides = split(option, '=');
  const auto* const named = std::ranges::find(variant_names, sides.front());
  const auto variant = static_cast<Variant>(named - variant_names.begin());
  if (named != variant_names.end() && sides.size() <= (variant >= Variant::mgpu ? 2 : 1)) {
    c.variant = variant;
    c.devices = sides.size() == 1
                    ? 1
                    : positive(sides[1], variant == Variant::partitions ? most_partitions : GETRF_MAX_DEVICES);
  } else if (sides.size() == 2 && sides[0] == "lda") {
    c.lda = positive(sides[1]);
  } else if (sides.size() == 2 && sides[0] == "nb") {
    c.nb = positive(sides[1]);
  } else if (sides.size() == 2 && (sides[0] == "nrhs" || sides[0] == "nrhs_transposed")) {
    c.nrhs = positive(sides[1]);
    c.transposed = sides[0] != "nrhs";
  } else {
    throw std::invalid_argument(fmt::format("'{}' is no variant or option", option));
  }
}

Case with_size(Case c, std::string_view size) {
  const auto sides = split(size, 'x');
  if (sides.size() > 2) throw std::invalid_argument(fmt::format("'{}' is not N or MxN", size));
  c.m = positive(sides.front());
  c.n = positive(sides.back());
  if (c.lda == 0) c.lda = c.m;
  if (c.lda < c.m) throw std::invalid_argument(fmt::format("lda {} is less than m {}", c.lda, c.m));
  if (c.nrhs > 0 && (c.m != c.n || c.on_host() || c.variant == Variant::async))
    throw std::invalid_argument("a solve needs a square matrix on the GPU, and a blocking call");
  // Keeps byte counts from overflowing.
  if (c.lda * c.n > int64_t{1} << 48U) throw std::invalid_argument(fmt::format("no memory holds {}", size));
  return c;
}

}  // namespace

std::string_view name_of(Variant variant) { return variant_names.at(static_cast<size_t>(variant)); }

std::vector<Case> parse_cases(std::string_view text) {
  std::vector<Case> cases;
  if (const auto* const set = std::ranges::find(sets, text, &NamedSet::name); set != sets.end()) {
    for (const auto member : split(set->members, ' '))
      std::ranges::copy(parse_cases(member), std::back_inserter(cases));
    return cases;
  }
  const auto fields = split(text, ':');
  if (fields.size() < 2 || fields[0].size() != 1 || fields[0].find_first_of("sdcz") != 0) {
    throw std::invalid_argument(fmt::format("'{}' is neither a set nor a case such as d:8192; see --help", text));
  }
  Case pattern{.precision = fields[0][0]};
  for (size_t i = 2; i < fields.size(); ++i) apply_option(fields[i], pattern);
  for (const auto size : split(fields[1], ',')) cases.push_back(with_size(pattern, size));
  return cases;
}

std::string describe_cases() {
  std::string text =
      "A case is PRECISION:SIZE[,SIZE...][:VARIANT][:lda=N][:nb=N], with a precision of s, d, c or z and a size\n"
      "of N or MxN. The variants are default, cpu, lapack and gpu (the kinds of panel), portable (that leaf, on\n"
      "any card), reproducible (as GETRF_REPRODUCIBLE=1), async (that call, in its preferred workspace),\n"
      "mgpu=K (K logical devices on the one card), partitions=K (K devices of 32 multiprocessors each), and\n"
      "pageable[=K] and pinned[=K] (host matrices, copies included).\n"
      "With :nrhs=K or :nrhs_transposed=K the time is that of a solve for K columns, without cuSOLVER's.\n\n"
      "Sets:\n";
  for (const auto& set : sets) text += fmt::format("  {:<12} {}\n", set.name, set.members);
  return text;
}

}  // namespace getrf::benchmark
