#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "testing/testers/matrix.hpp"
#include "testing/testers/source.hpp"
#include "testing/testers/verdict.hpp"

namespace getrf::testers {

/// The right-hand sides of a system, and its solution if A is not singular.
template <class T>
struct Solution {
  Source<T> b;
  Matrix<T> x;
  Source<T> exact{};  ///< where B was made from it
};

/// What the solvers that refine say of their work.
template <class T>
struct Report {
  int64_t iter = 0;  ///< of mixed precision; the rest is gesvx's
  double rcond = 0;
  double reciprocal_growth = 0;
  std::vector<double> ferr;
  std::vector<double> berr;
  std::vector<Real<T>> row_scales;
  std::vector<Real<T>> column_scales;
};

/// All that a factorization or a solver returns.
template <class T>
struct Factors {
  Matrix<T> lu;
  std::vector<int64_t> pivots;  ///< counting from 1; empty without pivoting
  int64_t info = 0;
  std::optional<Solution<T>> solution;
  Report<T> report{};

  /// No columns where there is no system.
  [[nodiscard]] Matrix<T> x() const { return solution ? solution->x : Matrix<T>(); }
};

/// Whether these are factors of `a`: the error that `check` names and the probe are below `tolerance` times the unit
/// roundoff, and the pivots, the multipliers and info are as partial pivoting leaves them. With a solution, the error
/// is that of its worst column.
template <class T>
Verdict check_factors(const Source<T>& a, const Factors<T>& factors, Check check, double tolerance);

/// log10|det(A)| from the factors of a square matrix, which may have been scaled.
template <class T>
double log10_determinant(Matrix<T> lu, const Report<T>& report = {}) {
  double sum = 0;
  for (const auto* scales : {&report.row_scales, &report.column_scales}) {
    for (const double scale : *scales) sum -= std::log10(scale);
  }
  for (int64_t i = 0; i < lu.n; ++i) sum += std::log10(std::abs(Wide<T>(lu(i, i))));
  return sum;
}

}  // namespace getrf::testers
