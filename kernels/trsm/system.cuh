#pragma once

#include "kernels/common/scalar.cuh"
#include "kernels/solve_kernels.hpp"

namespace getrf::kernels {

/// Every form is a lower triangle to the kernel: strides transpose it, and negative ones reverse it.
template <class T>
struct System {
  const T* a;
  int64_t row_stride;
  int64_t column_stride;
  T* b;
  int64_t b_stride;
  int64_t ldb;
  int64_t n;
  int64_t columns;
  bool unit;
  bool conjugated;
};

template <class R>
__device__ R conjugate_if(bool /*wanted*/, R x) {
  return x;
}
template <class R>
__device__ Complex<R> conjugate_if(bool wanted, Complex<R> x) {
  return {x.re, wanted ? -x.im : x.im};
}

template <class T>
System<T> as_lower(TriangleForm form, Matrix<const T> a, Matrix<T> b) {
  const bool reversed = form.upper != form.transposed;
  const int64_t sign = reversed ? -1 : 1;
  const int64_t start = reversed ? a.n - 1 : 0;
  return {.a = a.data + start * (a.ld + 1),
          .row_stride = sign * (form.transposed ? a.ld : 1),
          .column_stride = sign * (form.transposed ? 1 : a.ld),
          .b = b.data + start,
          .b_stride = sign,
          .ldb = b.ld,
          .n = a.n,
          .columns = b.n,
          .unit = !form.upper,
          .conjugated = form.conjugated};
}

}  // namespace getrf::kernels
