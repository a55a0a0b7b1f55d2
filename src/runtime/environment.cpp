#include "runtime/environment.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/error.hpp"

namespace getrf::runtime {
namespace {

constexpr int64_t largest = std::numeric_limits<int64_t>::max();

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// A parser of each value's spellings, in any letter case.
template <class Value>
auto one_of(std::vector<std::pair<Value, std::vector<std::string_view>>> choices) {
  return [choices = std::move(choices)](std::string_view text) -> std::optional<Value> {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };  // in any locale
    const auto is_text = [&](std::string_view word) { return std::ranges::equal(text, word, {}, lower); };
    for (const auto& [value, spellings] : choices) {
      if (std::ranges::any_of(spellings, is_text)) return value;
    }
    return {};
  };
}

/// Decimal digits and nothing else.
std::optional<int64_t> parse_number(std::string_view text, int64_t least, int64_t most = largest) {
  int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end || text.starts_with('-') || value < least || value > most) return {};
  return value;
}

/// Such as 1000, 6G, 1.5 GB or 512MiB. Every unit is a power of 1024.
std::optional<int64_t> parse_bytes(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto units = one_of<int>({{0, {"", "b"}},
                                  {10, {"k", "kb", "kib"}},
                                  {20, {"m", "mb", "mib"}},
                                  {30, {"g", "gb", "gib"}},
                                  {40, {"t", "tb", "tib"}}});
  const auto shift = units(trimmed(text.substr(number.size())));
  std::string digits(number);
  const size_t points = std::erase(digits, '.');
  const auto count = parse_number(digits, 1);
  if (!count || !shift || points > (*shift > 0 ? 1 : 0)) return {};
  const size_t decimals = points > 0 ? digits.size() - number.find('.') : 0;
  const long double bytes = std::ldexp(static_cast<long double>(*count), *shift) / std::pow(10.0L, decimals);
  return bytes >= 1 && bytes <= largest ? std::optional(static_cast<int64_t>(bytes)) : std::nullopt;
}

std::optional<std::vector<int>> parse_devices(std::string_view text) {
  std::vector<int> devices;
  for (size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(text.find(',', begin), text.size());
    const auto device = parse_number(trimmed(text.substr(begin, end - begin)), 0, std::numeric_limits<int>::max());
    if (!device || devices.size() == GETRF_MAX_DEVICES) return {};
    devices.push_back(static_cast<int>(*device));
  }
  return devices;
}

}  // namespace

Settings parse_environment(const Lookup& lookup) {
  const auto read = [&](const char* variable, auto& setting, auto parse, const char* expected) {
    const char* const typed = lookup(variable);
    const std::string text(trimmed(typed != nullptr ? typed : ""));
    if (text.empty()) return;
    const auto value = parse(text);
    if (!value)
      throw Error(GETRF_ERROR_SETTING, std::string(variable) + " must be " + expected + ", not '" + text + "'");
    setting = *value;
  };
  const auto number_from = [](int64_t least) {
    return [=](std::string_view text) { return parse_number(text, least); };
  };
  const auto any_text = [](const std::string& text) { return std::optional(text); };
  const auto backends = one_of<getrf_backend>(
      {{GETRF_BACKEND_AUTO, {"auto"}}, {GETRF_BACKEND_CUDA, {"cuda", "gpu"}}, {GETRF_BACKEND_HOST, {"host", "cpu"}}});
  using enum lu::PanelPlace;
  const auto panels = one_of<lu::PanelPlace>(
      {{automatic, {"auto"}}, {cpu, {"cpu", "host"}}, {gpu, {"gpu", "cuda"}}, {lapack, {"lapack"}}});
  const auto maths = one_of<lu::Math>(
      {{lu::Math::automatic, {"auto"}}, {lu::Math::native, {"native"}}, {lu::Math::integer, {"integer"}}});
  const auto links = one_of<Link>({{Link::automatic, {"auto"}}, {Link::nccl, {"nccl"}}, {Link::mpi, {"mpi"}}});
  const auto on_or_off = one_of<bool>({{true, {"1", "on", "true", "yes"}}, {false, {"0", "off", "false", "no"}}});
  const char* const on_or_off_words = "1, on, true or yes, or else 0, off, false or no";

  Settings settings;
  read("GETRF_BACKEND", settings.backend, backends, "auto, cuda or host");
  read("GETRF_DEVICES", settings.devices, parse_devices, "1 to 16 device numbers with commas between them");
  read("GETRF_PEER_COPIES", settings.peer_copies, on_or_off, on_or_off_words);
  read("GETRF_LINK", settings.link, links, "auto, nccl or mpi");
  read("GETRF_PANEL", settings.panel, panels, "auto, cpu, gpu or lapack");
  read("GETRF_MATH", settings.math, maths, "auto, native or integer");
  read("GETRF_REPRODUCIBLE", settings.reproducible, on_or_off, on_or_off_words);
  read("GETRF_NB", settings.nb, number_from(1), "a whole number, 1 or more");
  read("GETRF_MAX_DEVICE_MEMORY", settings.max_device_memory, parse_bytes,
       "a size above 0, such as 1000000, 512M or 1.5G");
  read("GETRF_OFFLOAD_MIN", settings.offload_min, number_from(0), "a whole number, 0 or more");
  read("GETRF_LOG", settings.log, on_or_off, on_or_off_words);
  read("GETRF_TRACE", settings.trace, any_text, "a path");
  return settings;
}

}  // namespace getrf::runtime
