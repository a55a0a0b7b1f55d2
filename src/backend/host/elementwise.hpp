#pragma once

#include "backend/elementwise.hpp"

namespace getrf::host {

/// It has no state, so all streams share it.
template <class T>
Elementwise<T>& elementwise();

}  // namespace getrf::host
