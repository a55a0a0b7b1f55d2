#include "testing/benchmark/sweep_cases.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "testing/testers/random.hpp"
#include "testing/testers/text.hpp"

namespace getrf::benchmark::sweep {
namespace {

constexpr int64_t largest_member = 512;   // cuBLAS takes too long beyond
constexpr int64_t most_members = 100000;  // the host makes their pointers
constexpr int64_t loosest_bound = 65536;

class Dice {
 public:
  Dice(uint64_t seed, int64_t index) : key_(testers::mix(testers::mix(seed, 0), index)) {}

  int64_t below(int64_t end) {
    return static_cast<int64_t>(testers::mix(key_, throws_++) % static_cast<uint64_t>(end));
  }

  /// Log-uniform, both ends included.
  int64_t between(int64_t least, int64_t most) {
    const double share = static_cast<double>(below(1 << 30)) / (1 << 30);
    const double ratio = static_cast<double>(most + 1) / static_cast<double>(least);
    return std::min(most, static_cast<int64_t>(static_cast<double>(least) * std::pow(ratio, share)));
  }

  /// The same, but one in four is round.
  int64_t size(int64_t least, int64_t most) {
    const int64_t drawn = between(least, most);
    return drawn >= 32 && below(4) == 0 ? drawn / 32 * 32 : drawn;
  }

 private:
  uint64_t key_;
  int64_t throws_ = 0;
};

struct Field {
  std::string_view name;
  int64_t Case::*value;
  int64_t otherwise;  ///< what it is if the text leaves it out
  int64_t least = 1;
  int64_t most = 1 << 30;
};

/// The numbers that the case's routine takes.
std::vector<Field> fields_of(const Case& c) {
  std::vector<Field> fields{{"n", &Case::n, 0}};
  if ((c.routine->takes & takes_m) != 0) fields.push_back({"m", &Case::m, c.n});
  if ((c.routine->takes & takes_band) != 0) {
    fields.push_back({"kl", &Case::kl, 0, 0, c.n - 1});
    fields.push_back({"ku", &Case::ku, c.kl, 0, c.n - 1});
  }
  if ((c.routine->takes & takes_nrhs) != 0) fields.push_back({"nrhs", &Case::nrhs, 1});
  fields.push_back({"pad", &Case::pad, 0, 0});
  if (c.routine->form != Form::single) fields.push_back({"count", &Case::count, 1});
  if (c.routine->form == Form::varying) {
    fields.push_back({"least", &Case::least, c.n, 1, c.n});
    fields.push_back({"bound", &Case::bound, c.n, c.n});
  }
  fields.push_back({"reproducible", &Case::reproducible, 0, 0, 1});
  return fields;
}

void draw_varying(Dice& dice, Case& c) {
  c.least = dice.between(1, c.n);
  c.bound = c.n;
  c.reproducible = dice.below(8) == 0 ? 1 : 0;
  // A few members would go one by one at the size of a far larger bound, which can take seconds.
  const int64_t loosest = std::min(loosest_bound, 64 * c.count);
  if (dice.below(4) == 0 && loosest > c.n) c.bound = dice.between(c.n, loosest);
}

}  // namespace

Case draw_case(std::span<const Routine> routines, uint64_t seed, int64_t index, int64_t largest) {
  Dice dice(seed, index);
  Case c{.precision = "sdcz"[dice.below(4)]};
  // Single calls and batches get half of the cases each, however many forms there are.
  const bool mixed = std::ranges::count(routines, Form::single, &Routine::form) % std::ssize(routines) != 0;
  const bool single = dice.below(2) == 0;
  do {
    c.routine = &routines[dice.below(std::ssize(routines))];
  } while (mixed && (c.routine->form == Form::single) != single);

  const bool batch = c.routine->form != Form::single;
  const int64_t most = batch ? std::min(largest, largest_member) : largest;
  c.m = c.n = dice.size(batch ? 1 : std::min<int64_t>(8, most), most);
  if ((c.routine->takes & takes_m) != 0 && dice.below(2) == 0) {
    const int64_t longer = dice.size(c.n, std::min(16 * largest, largest * largest / c.n));
    (dice.below(2) == 0 ? c.m : c.n) = longer;
  }
  if ((c.routine->takes & takes_band) != 0) {
    c.kl = dice.between(1, c.n) - 1;
    c.ku = dice.below(2) == 0 ? c.kl : dice.between(1, c.n) - 1;
  }
  if ((c.routine->takes & takes_nrhs) != 0) c.nrhs = dice.below(4) == 0 ? 1 : dice.size(1, most);
  if ((c.routine->takes & takes_trans) != 0) c.trans = "NNTC"[dice.below(4)];
  if (dice.below(2) == 0) c.pad = dice.below(2) == 0 ? 1 + dice.below(7) : (32 - c.m % 32) % 32;
  if (batch) {
    const int64_t room = largest * largest / ((c.n + c.pad) * std::max(c.n, c.nrhs));
    c.count = dice.between(1, std::clamp<int64_t>(room, 1, most_members));
  }
  if (c.routine->form == Form::varying) draw_varying(dice, c);
  return c;
}

std::string to_text(const Case& c) {
  std::string text = std::string{c.precision, ':'}.append(c.routine->name);
  for (const Field& field : fields_of(c)) {
    if (c.*field.value == field.otherwise) continue;
    text.append(":").append(field.name).append("=").append(std::to_string(c.*field.value));
  }
  return c.trans == 'N' ? text : text + ":trans=" + c.trans;
}

Case parse_case(std::span<const Routine> routines, std::string_view text) {
  const auto require = [&](bool holds, const std::string& fault) {
    if (!holds)
      throw std::runtime_error(std::string("'").append(text) + "' is not a case like d:getrs:n=777:nrhs=33: " + fault);
  };
  std::vector<std::string_view> words = testers::split(text, ':');
  require(words.size() > 1 && words[0].size() == 1 && words[0].find_first_of("sdcz") == 0,
          "it must start with a precision and a routine");
  const auto routine = std::ranges::find(routines, words[1], &Routine::name);
  require(routine != routines.end(), "no routine has that name");
  Case c{.precision = words[0][0], .routine = &*routine};
  words.erase(words.begin(), words.begin() + 2);

  const auto take = [&](std::string_view name) -> std::optional<std::string_view> {
    const std::string start = std::string(name) + '=';
    const auto word = std::ranges::find_if(words, [&](std::string_view w) { return w.starts_with(start); });
    if (word == words.end()) return std::nullopt;
    const std::string_view value = word->substr(start.size());
    words.erase(word);
    return value;
  };
  // n comes first, and the other fields' ranges depend on it.
  for (size_t i = 0; i < fields_of(c).size(); ++i) {
    const Field field = fields_of(c)[i];
    const auto given = take(field.name);
    const int64_t value = given ? testers::to_integer(*given).value_or(-1) : field.otherwise;
    require(
        value >= field.least && value <= field.most,
        std::string(field.name) + " must be from " + std::to_string(field.least) + " to " + std::to_string(field.most));
    c.*field.value = value;
  }
  if ((routine->takes & takes_m) == 0) c.m = c.n;
  if ((routine->takes & takes_trans) != 0) {
    const std::string_view trans = take("trans").value_or("N");
    require(trans == "N" || trans == "T" || trans == "C", "trans must be N, T or C");
    c.trans = trans[0];
  }
  if (!words.empty()) require(false, std::string(words[0]) + " is repeated, or means nothing to this routine");
  return c;
}

}  // namespace getrf::benchmark::sweep
