#pragma once

#include <tuple>

#include "backend/tuning.hpp"

/// The function whose name has the letter of type T between its two parts.
#define GETRF_IN_PRECISION(prefix, name) \
  std::get<tuning::precision<T>>(std::make_tuple(prefix##s##name, prefix##d##name, prefix##c##name, prefix##z##name))
