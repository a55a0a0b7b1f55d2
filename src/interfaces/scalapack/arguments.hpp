#pragma once

#include "interfaces/scalapack/mpi/submatrix.hpp"
#include "ranks/interface.hpp"

namespace getrf::scalapack {

using namespace mpi;

inline const ranks::Library& library() { return *ranks::GETRF_PRIVATE_RANKS; }

enum class Routine { getrf, getrs, gesv };

/// Where a routine has its arguments, counted from 1. After a matrix come its i, its j and its descriptor.
struct Positions {
  Int m;
  Int n;
  Int nrhs;
  Int a;
  Int ipiv = a + 4;
  Int b = a + 5;
};

/// The arguments of pXgetrf, pXgetrs or pXgesv.
struct Arguments {
  Int m = 0;  ///< n, for a routine that solves
  Int n = 0;
  void* a = nullptr;
  Int ia = 1;
  Int ja = 1;
  const Int* desca = nullptr;
  Int* ipiv = nullptr;
  Routine routine = Routine::getrf;
  Int nrhs = 0;
  void* b = nullptr;
  Int ib = 1;
  Int jb = 1;
  const Int* descb = nullptr;
  char trans = 'N';

  [[nodiscard]] bool factors() const { return routine != Routine::getrs; }
  [[nodiscard]] Op op() const;
  [[nodiscard]] Positions positions() const;

  /// One that belongs to no grid if desca is null.
  [[nodiscard]] Descriptor descriptor() const { return Descriptor::from(desca); }
  [[nodiscard]] Descriptor descriptor_of_b() const { return Descriptor::from(descb); }
  template <class T>
  [[nodiscard]] Submatrix<T> matrix() const {
    return {static_cast<T*>(a), descriptor(), indices(ia, m), indices(ja, n)};
  }
  template <class T>
  [[nodiscard]] Submatrix<T> right_hand_sides() const {
    return {static_cast<T*>(b), descriptor_of_b(), indices(ib, n), indices(jb, nrhs)};
  }

  /// Refuses a bad argument with ScaLAPACK's position. It is collective, and every process of the grid throws alike.
  void check() const;

 private:
  static Range indices(int64_t first, int64_t count) { return {first - 1, first - 1 + count}; }
};

/// Which arguments are device memory. A device that has failed may no longer say, so this comes before the work.
struct OnDevice {
  explicit OnDevice(const Arguments& x) : a(holds(x.a)), b(x.nrhs > 0 && holds(x.b)), ipiv(holds(x.ipiv)) {}

  bool a, b, ipiv;

 private:
  static bool holds(const void* array) { return array != nullptr && library().is_on_device(array); }
};

}  // namespace getrf::scalapack
