#pragma once

#include <cstdint>
#include <string_view>

namespace getrf::testers {

enum class Family : uint8_t {
  rand,
  rands,
  randn,
  zero,
  ones,
  identity,
  jordan,
  kronecker,
  rowgraded,
  colgraded,
  lognormal,
  laplace1,
  laplace2,
  helmholtz1,
  helmholtz2,
  multiquadric,
  gausswide,
  gaussnarrow,
  markov,
  chebyshev,
  laplacian,
  complexstep,
  damped,
  diag,
  svd,
  poev,
  heev
};
enum class Spectrum : uint8_t { rand, rands, randn, arith, geo, logrand, cluster0, cluster1 };
enum class Scale : uint8_t { one, ufl, ofl, small, large };

/// What --matrix and --cond describe.
struct MatrixKind {
  Family family = Family::rand;
  Spectrum spectrum = Spectrum::rand;
  bool reversed = false;  ///< the spectrum rises
  Scale scale = Scale::one;
  bool dominant = false;
  double cond = 0;  ///< 0 for 1 / sqrt(epsilon)

  [[nodiscard]] bool has_spectrum() const { return family >= Family::diag; }
  [[nodiscard]] bool uses_cond() const { return spectrum >= Spectrum::arith || family == Family::kronecker; }
  [[nodiscard]] bool is_hermitian() const { return family >= Family::poev; }
};

/// Of the right-hand sides for a matrix of this kind. A tiny matrix needs a small B, or X would overflow.
inline MatrixKind right_side_kind(const MatrixKind& matrix) {
  return {.family = Family::rands, .scale = matrix.scale == Scale::ufl ? Scale::small : Scale::one};
}

/// Reads a name such as "svd_geo_ufl".
MatrixKind parse_matrix_kind(std::string_view name);

}  // namespace getrf::testers
