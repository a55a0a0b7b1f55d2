#pragma once

#include <cmath>
#include <vector>

#include "backend/elementwise.hpp"
#include "lu/operand.hpp"

// What the host learns of a matrix on the devices, which is not empty. Each of these waits.
namespace getrf::lu {

/// Of each row or column.
template <class T>
struct LineSizes {
  std::vector<Real<T>> sums;
  std::vector<Real<T>> maxima;
};

/// As Elementwise::reduce. Empty weights are ones; a counting run gets empty vectors.
template <class T>
LineSizes<T> reduce(DeviceGroup& group, Workspace& workspace, Reduction how, const DistributedMatrix<T>& a,
                    const std::vector<Real<T>>& row_weights = {});

/// 0 if there are none, and NaN if one is.
template <class Values>
double largest_of(const Values& values) {
  double largest = 0;
  for (const double value : values) largest = value > largest || std::isnan(value) ? value : largest;
  return largest;
}

enum class Norm { one, infinity };

struct Norms {
  double one = 0;
  double infinity = 0;
  double largest = 0;  ///< of the entries
  std::vector<double> column_maxima{};
  std::vector<double> row_sums{};

  [[nodiscard]] double of(Norm norm) const { return norm == Norm::one ? one : infinity; }
};

/// Each of the two takes a pass over the matrix. One alone stands in for the other.
enum class Lines { rows, columns, both };

template <class T>
Norms measure_norms(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a, Lines lines);

/// Of a square matrix.
template <class T>
std::vector<T> fetch_diagonal(DeviceGroup& group, const DistributedMatrix<T>& a);

}  // namespace getrf::lu
