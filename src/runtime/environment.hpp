#pragma once

#include <functional>

#include "runtime/settings.hpp"

namespace getrf::runtime {

/// Gives a variable's value, or null if it is not set.
using Lookup = std::function<const char*(const char* variable)>;

/// Reads every GETRF_ variable; blanks around a value do not count, and an empty one is unset. A value that makes no
/// sense throws GETRF_ERROR_SETTING with a text that names the variable.
Settings parse_environment(const Lookup& lookup);

}  // namespace getrf::runtime
