#include "runtime/environment.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <utility>

#include "backend/error.hpp"

namespace getrf::runtime {
namespace {

constexpr int64_t largest = std::numeric_limits<int64_t>::max();

/// Decimal digits and nothing else.
std::optional<int64_t> parse_number(std::string_view text, int64_t least, int64_t most = largest) {
  int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end || text.starts_with('-') || value < least || value > most) return {};
  return value;
}

std::optional<int64_t> parse_bytes(std::string_view text) {
  const size_t suffix = std::string_view("KkMmGg").find(text.back());
  if (suffix == std::string_view::npos) return parse_number(text, 1);
  const int64_t unit = int64_t{1024} << (10 * (suffix / 2));
  const auto count = parse_number(text.substr(0, text.size() - 1), 1, largest / unit);
  return count ? std::optional(*count * unit) : std::nullopt;
}

std::optional<std::vector<int>> parse_devices(std::string_view text) {
  std::vector<int> devices;
  for (size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(text.find(',', begin), text.size());
    const auto device = parse_number(text.substr(begin, end - begin), 0, std::numeric_limits<int>::max());
    if (!device || devices.size() == GETRF_MAX_DEVICES) return {};
    devices.push_back(static_cast<int>(*device));
  }
  return devices;
}

template <class Value>
std::optional<Value> parse_word(std::string_view text,
                                std::initializer_list<std::pair<std::string_view, Value>> words) {
  for (const auto& [word, value] : words) {
    if (text == word) return value;
  }
  return {};
}

std::optional<getrf_backend> parse_backend(std::string_view text) {
  return parse_word<getrf_backend>(
      text, {{"auto", GETRF_BACKEND_AUTO}, {"cuda", GETRF_BACKEND_CUDA}, {"host", GETRF_BACKEND_HOST}});
}

std::optional<lu::PanelPlace> parse_panel(std::string_view text) {
  using lu::PanelPlace;
  return parse_word<PanelPlace>(text, {{"auto", PanelPlace::automatic},
                                       {"cpu", PanelPlace::cpu},
                                       {"gpu", PanelPlace::gpu},
                                       {"lapack", PanelPlace::lapack}});
}

std::optional<bool> parse_switch(std::string_view text) { return parse_word<bool>(text, {{"0", false}, {"1", true}}); }

}  // namespace

Settings parse_environment(const Lookup& lookup) {
  const auto read = [&](const char* variable, auto& setting, auto parse, const char* expected) {
    const char* const text = lookup(variable);
    if (text == nullptr || *text == '\0') return;
    const auto value = parse(text);
    if (!value)
      throw Error(GETRF_ERROR_SETTING, std::string(variable) + " must be " + expected + ", not '" + text + "'");
    setting = *value;
  };
  const auto number_from = [](int64_t least) { return [=](const char* text) { return parse_number(text, least); }; };
  const auto any_text = [](const char* text) { return std::optional(text); };

  Settings settings;
  read("GETRF_BACKEND", settings.backend, parse_backend, "auto, cuda or host");
  read("GETRF_DEVICES", settings.devices, parse_devices, "1 to 16 device numbers with commas between them");
  read("GETRF_PANEL", settings.panel, parse_panel, "auto, cpu, gpu or lapack");
  read("GETRF_NB", settings.nb, number_from(1), "a whole number, 1 or more");
  read("GETRF_MAX_DEVICE_MEMORY", settings.max_device_memory, parse_bytes,
       "a whole number of bytes, 1 or more, with or without K, M or G after it");
  read("GETRF_OFFLOAD_MIN", settings.offload_min, number_from(0), "a whole number, 0 or more");
  read("GETRF_LOG", settings.log, parse_switch, "0 or 1");
  read("GETRF_TRACE", settings.trace, any_text, "a path");
  return settings;
}

}  // namespace getrf::runtime
