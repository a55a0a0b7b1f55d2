#include "runtime/errors.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string>

#include "backend/error.hpp"

namespace getrf::runtime {
namespace {

// An array takes no allocation to fill, and is still there for calls from exit handlers.
thread_local std::array<char, 512> error_text{};

}  // namespace

BadArgument::BadArgument(int position, std::string_view name, std::string_view fault)
    : std::invalid_argument("argument " + std::to_string(position) + " (" + std::string(name) + ") " +
                            std::string(fault)),
      position_(position) {}

getrf_int_t report(const std::exception& failure) {
  const std::string_view text = std::string_view(failure.what()).substr(0, error_text.size() - 1);
  *std::ranges::replace_copy(text, error_text.begin(), '\n', ' ').out = '\0';
  if (const auto* argument = dynamic_cast<const BadArgument*>(&failure)) return -argument->position();
  if (const auto* error = dynamic_cast<const Error*>(&failure)) return error->status();
  return dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? GETRF_ERROR_HOST_MEMORY : GETRF_ERROR_INTERNAL;
}

const char* last_error() { return error_text.data(); }

}  // namespace getrf::runtime
