#pragma once

#include "interfaces/scalapack/mpi/blacs.hpp"

namespace getrf::mpi {

/// Some rows and columns of a ScaLAPACK matrix, on a process of its grid.
template <class T>
struct Submatrix {
  T* data = nullptr;  ///< this process's part of the whole matrix
  Descriptor descriptor;
  Range rows;
  Range columns;

  [[nodiscard]] Grid grid() const { return Grid(descriptor.context); }
  [[nodiscard]] Axis row_axis() const { return Axis::rows(descriptor, grid()); }
  [[nodiscard]] Axis column_axis() const { return Axis::columns(descriptor, grid()); }

  /// The process column that holds the first column.
  [[nodiscard]] int first_process_column() const {
    return static_cast<int>((descriptor.first_column + columns.begin / descriptor.nb) % grid().columns);
  }

  [[nodiscard]] int64_t columns_of_process(int column) const {
    return Axis(grid().columns, descriptor.nb, descriptor.first_column, column).local(columns).size();
  }

  /// This process's elements.
  [[nodiscard]] View<T> local() const {
    return View<T>{data, 0, 0, descriptor.ld}.block(row_axis().local(rows), column_axis().local(columns));
  }
};

/// Gives each process the pivots of its own rows, as global row numbers from 1. pivot(i) counts from 0 in a.
template <class T, class Pivot>
void store_pivots(const Submatrix<T>& a, Int* ipiv, Pivot pivot) {
  const Axis rows = a.row_axis();
  for (int64_t i = 0; i < std::min(a.rows.size(), a.columns.size()); ++i) {
    const int64_t row = a.rows.begin + i;
    if (rows.holds(row)) ipiv[rows.count_before(row)] = static_cast<Int>(a.rows.begin + pivot(i) + 1);
  }
  // ScaLAPACK takes a matrix of one row for a row vector, whose pivot it looks for on every process.
  if (a.descriptor.m == 1 && ipiv != nullptr) ipiv[0] = 1;
}

}  // namespace getrf::mpi
