#pragma once

#include "mpi/submatrix.hpp"

namespace getrf::scalapack {

using namespace mpi;

inline constexpr int m_position = 1;
inline constexpr int n_position = 2;
inline constexpr int a_position = 3;
inline constexpr int ia_position = 4;
inline constexpr int ja_position = 5;
inline constexpr int desca_position = 6;
inline constexpr int ipiv_position = 7;

// Entry j of the descriptor, counted from 1, has the position 600 + j.
inline constexpr int entries_position = 100 * desca_position;
inline constexpr int context_position = entries_position + 2;
inline constexpr int nb_position = entries_position + 6;

/// The arguments of pXgetrf.
struct Arguments {
  int m = 0;
  int n = 0;
  void* a = nullptr;
  int ia = 1;
  int ja = 1;
  const int* desca = nullptr;
  int* ipiv = nullptr;

  /// One that belongs to no grid if desca is null.
  [[nodiscard]] Descriptor descriptor() const;
  [[nodiscard]] Range rows() const { return {int64_t{ia} - 1, int64_t{ia} - 1 + m}; }
  [[nodiscard]] Range columns() const { return {int64_t{ja} - 1, int64_t{ja} - 1 + n}; }
  template <class T>
  [[nodiscard]] Submatrix<T> matrix() const {
    return {static_cast<T*>(a), descriptor(), rows(), columns()};
  }

  /// Throws runtime::BadArgument with ScaLAPACK's position. It is collective, and every process of the grid throws
  /// alike.
  void check() const;
};

}  // namespace getrf::scalapack
