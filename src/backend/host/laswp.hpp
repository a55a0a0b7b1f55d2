#pragma once

#include "backend/view.hpp"

namespace getrf::host {

/// A = P A, on several threads if A is large.
template <class T>
void laswp(Pivots pivots, View<T> a);

}  // namespace getrf::host
