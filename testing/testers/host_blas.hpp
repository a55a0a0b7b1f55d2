#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "testing/testers/band.hpp"
#include "testing/testers/check.hpp"

// The BLAS and LAPACK that the testers compare with and check by.
namespace getrf::testers {

struct BlasFacts {
  std::string build;
  std::string kernel;
  int threads = 0;
};

BlasFacts blas_facts();

/// Empty unless the loaded BLAS has other integers than the testers were compiled for.
std::string blas_width_error();

template <class T>
struct HostBlas {
  /// LAPACK's factorization, with min(m, n) pivots counting from 1. Returns its info.
  static int64_t getrf(Matrix<T> a, std::span<int64_t> pivots);

  /// LAPACK's solve with those factors.
  static void getrs(Matrix<T> lu, std::span<const int64_t> pivots, Matrix<T> b);

  /// The same two for a band.
  static int64_t gbtrf(BandMatrix<T> a, std::span<int64_t> pivots);
  static void gbtrs(char trans, BandMatrix<T> lu, std::span<const int64_t> pivots, Matrix<T> b);

  /// LAPACK's gesvx, which may equilibrate A and B in place. Returns its info, but 0 for n + 1.
  static int64_t gesvx(Matrix<T> a, Matrix<T> lu, Matrix<T> b, Matrix<T> x, Report<T>& report);

  /// LAPACK's dsgesv or zcgesv, for those precisions. Returns its info.
  static int64_t gesv_mixed(Matrix<T> a, Matrix<T> b, Matrix<T> x, Report<T>& report);

  /// C += A B.
  static void add_product(Matrix<T> a, Matrix<T> b, Matrix<T> c);

  /// B = L times the top l.n rows of B, where L is the unit lower trapezoid of `l` and B has l.m rows.
  static void multiply_by_lower(Matrix<T> l, Matrix<T> b);
};

}  // namespace getrf::testers
