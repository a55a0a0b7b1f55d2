#pragma once

#include "interfaces/scalapack/mpi/submatrix.hpp"
#include "ranks/interface.hpp"

namespace getrf::mpi {

/// A grid's processes in one row, in the order of their ranks. They all make it together.
class RowOfProcesses {
 public:
  RowOfProcesses(Int grid_context, const ranks::Transport& transport, const ranks::Attempt& attempt);
  RowOfProcesses(const RowOfProcesses&) = delete;
  RowOfProcesses& operator=(const RowOfProcesses&) = delete;
  ~RowOfProcesses() { Cblacs_gridexit(context); }

  const ranks::Transport& transport;
  const ranks::Attempt& attempt;
  Int context;
};

/// The copy of a submatrix on a row of processes, in blocks of `nb` columns. Every call is collective.
template <class T>
class Redistributed {
 public:
  /// Makes the copy. One call of pXgemr2d spans at most `strip_elements` of a process's memory.
  Redistributed(const RowOfProcesses& row, const Submatrix<T>& original, int64_t nb, int64_t strip_elements);

  [[nodiscard]] const Submatrix<T>& copy() const { return copy_; }
  /// pXgemr2d ends the process if it cannot have its buffers, so that much is asked for first.
  void check_room() const;
  void copy_back() const;

 private:
  const RowOfProcesses& row_;
  Submatrix<T> original_;
  std::shared_ptr<void> memory_;
  Submatrix<T> copy_;
  int64_t strip_width_;
};

}  // namespace getrf::mpi
