#include "testing/support/matrix.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "backend/host/blas.hpp"

namespace getrf::testing {

Matrix from_rows(std::initializer_list<std::initializer_list<Scalar>> rows) {
  Matrix a{static_cast<Int>(rows.size()), static_cast<Int>(rows.begin()->size())};
  for (Int i = 0; i < a.m; ++i) {
    for (Int j = 0; j < a.n; ++j) a(i, j) = rows.begin()[i].begin()[j];
  }
  return a;
}

Matrix filled(Int m, Int n, Scalar value) { return {m, n, std::vector<Scalar>(static_cast<size_t>(m) * n, value)}; }

Matrix identity(Int n) {
  Matrix a{n, n};
  for (Int i = 0; i < n; ++i) a(i, i) = 1;
  return a;
}

Matrix inside_identity(const Matrix& block, Int n, Int corner) {
  Matrix a = identity(n);
  for (Int j = 0; j < block.n; ++j) std::ranges::copy(block.column(j), &a(corner, corner + j));
  return a;
}

Matrix random_matrix(const Precision& precision, Int m, Int n, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto part = [](uint64_t bits) { return static_cast<double>(bits & 0xffffff) * 0x1p-23 - 1; };
  Matrix a{m, n};
  for (Scalar& element : a.elements) {
    const uint64_t bits = random();
    element = {part(bits), precision.complex ? part(bits >> 32) : 0};
  }
  return a;
}

Matrix with_ill_conditioned_l(const Precision& precision, Int n, std::initializer_list<Int> corners) {
  constexpr Int block = 64;
  const Matrix draws = random_matrix(precision_named('d'), block, block, 1);
  const Matrix noise = random_matrix(precision, block, n, 2);
  Matrix a = identity(n);
  for (const Int corner : corners) {
    for (Int j = corner; j < n; ++j) {
      Scalar* const column = &a(corner, j);
      for (Int k = std::min(j - corner, block - 1); k >= 0; --k) {
        if (corner + k < j) column[k] = noise(k, j) / 1024.0;
        for (Int i = k + 1; i < block; ++i) column[i] += (0.2 * draws(i, k).real() - 0.7) * column[k];
      }
    }
  }
  return a;
}

Matrix product(char trans, const Matrix& a, const Matrix& x) {
  const Op op = trans == 'N' ? Op::none : trans == 'T' ? Op::transpose : Op::conjugate_transpose;
  Matrix y{trans == 'N' ? a.m : a.n, x.n};
  host::blas::gemm<Scalar>(op, a.view(), x.view(), {y.elements.data(), y.m, y.n, y.m});
  for (Scalar& entry : y.elements) entry = -entry;
  return y;
}

double norm_of(char norm, const Matrix& a) {
  std::vector<double> sums(a.n);
  for (Int j = 0; j < a.n; ++j) {
    for (Int i = 0; i < a.m; ++i) sums[norm == 'I' ? i : j] += std::abs(a(i, j));
  }
  return std::ranges::max(sums);
}

Factors without_exchanges(const Matrix& lu) {
  Factors factors{lu, std::vector<Int>(lu.n)};
  std::iota(factors.ipiv.begin(), factors.ipiv.end(), 1);
  return factors;
}

}  // namespace getrf::testing
