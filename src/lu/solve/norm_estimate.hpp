#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "backend/elementwise.hpp"

namespace getrf::lu {

/// Infinite if there is a NaN.
template <class T>
double one_norm(std::span<const T> x) {
  double sum = 0;
  for (const T entry : x) sum += modulus(entry);
  return std::isnan(sum) ? std::numeric_limits<double>::infinity() : sum;
}

/// Replaces each column x of a host matrix by M x, or by M^H x if `adjoint`.
template <class T>
using ApplyMatrices = std::function<void(std::vector<T>& x, bool adjoint)>;

/// Lower bounds on the 1-norms of `count` matrices of order n, infinite where a product is not finite. `apply` gets
/// count or 2 count columns, of which column j belongs to matrix j mod count.
template <class T>
std::vector<double> estimate_one_norms(int64_t n, int64_t count, const ApplyMatrices<T>& apply);

}  // namespace getrf::lu
