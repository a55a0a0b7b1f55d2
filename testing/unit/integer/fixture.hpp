#pragma once

#include "testing/unit/kernels_fixture.hpp"

namespace getrf::testing {

/// Of C -= A B.
template <class T>
struct Operands {
  PaddedMatrix<T> a, b, c;
};

/// An entry of C - A B in extended precision.
struct ExactEntry {
  using Long = std::complex<long double>;
  Long value;
  Long size;  ///< in each part, the sum of the magnitudes of that part's terms

  template <class T>
  ExactEntry(Operands<T>& x, int64_t i, int64_t j) : value(x.c(i, j)), size(absolute(value)) {
    for (int64_t h = 0; h < x.a.view().n; ++h) {
      value -= Long(x.a(i, h)) * Long(x.b(h, j));
      const Long a = absolute(Long(x.a(i, h)));
      const Long b = absolute(Long(x.b(h, j)));
      size += Long(a.real() * b.real() + a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
    }
  }

  /// Whether each part is within `roundoffs` u times its size, and `absolute_error` more.
  template <class T>
  [[nodiscard]] bool is_near(T result, double roundoffs, long double absolute_error = 0) const {
    const Long error = absolute(Long(result) - value);
    const Long bound = size * (0.5L * roundoffs * std::numeric_limits<Real<T>>::epsilon());
    return error.real() <= bound.real() + absolute_error && error.imag() <= bound.imag() + absolute_error;
  }

  static Long absolute(Long x) { return {std::abs(x.real()), std::abs(x.imag())}; }
};

class IntegerProductTest : public KernelTest {
 public:
  template <class T>
  Operands<T> operands(int64_t m, int64_t n, int64_t k) {
    return {random_matrix<T>(random, m, k, any_padding(m)), random_matrix<T>(random, k, n, any_padding(k)),
            random_matrix<T>(random, m, n, any_padding(m))};
  }

  /// C - A B by Kernels::integer_gemm, with the workspace for chunks of this side.
  template <class T>
  PaddedMatrix<T> multiply(Operands<T>& x, IntegerProduct how = {}, int64_t side = 1) {
    PaddedMatrix<T> result = x.c;
    const OnDevice a(*this, x.a);
    const OnDevice b(*this, x.b);
    OnDevice c(*this, result);
    Kernels<T>& kernels = stream->kernels<T>();
    const Buffer memory =
        context->device_buffer(kernels.integer_gemm_workspace(c.view().m, c.view().n, a.view().n, side));
    how.workspace = {memory.memory.get(), memory.size};
    kernels.integer_gemm(a.view(), b.view(), c.view(), how);
    c.fetch();
    return result;
  }

  /// Calls visit(entry, i, j).
  template <class T, class Visit>
  static void for_each_entry(PaddedMatrix<T>& matrix, Visit visit) {
    for (int64_t j = 0; j < matrix.view().n; ++j) {
      for (int64_t i = 0; i < matrix.view().m; ++i) visit(matrix(i, j), i, j);
    }
  }
};

}  // namespace getrf::testing
