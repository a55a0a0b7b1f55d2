#pragma once

#include "backend/kernels.hpp"
#include "backend/view.hpp"

// The CPU's BLAS, on views. Its integers may be narrower or wider than the library's. Each call throws
// GETRF_ERROR_INTEGER_WIDTH for a size that does not fit them, and does nothing for an empty view.
namespace getrf::host::blas {

/// Throws unless the process has a BLAS that the library can call.
void check_usable();

/// Throws GETRF_ERROR_INTEGER_WIDTH unless the BLAS can take a matrix of these sizes.
void check_sizes(int64_t m, int64_t n, int64_t ld);

/// A place among the threads that may be inside the BLAS at once; waits for one. OpenBLAS crashes with too many. The
/// calls below take their own. Where must_work_alone(), it also keeps a BLAS that is built on OpenMP to this thread.
class Slot {
 public:
  Slot();
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

 private:
  int threads_before_ = 1;
};

/// Whether A has a NaN, an Inf, or entries that may soon overflow. The BLAS's trsm multiplies by a unit diagonal and by
/// padding zeros, and so would put NaN into rows that it should not change.
template <class T>
bool nears_overflow(Input<T> a);

/// C = alpha op(A) op(B) + beta C.
template <class T>
void scaled_gemm(Op op_a, Op op_b, T alpha, Input<T> a, Input<T> b, T beta, View<T> c);

/// C -= op(A) B.
template <class T>
void gemm(Op op, Input<T> a, Input<T> b, View<T> c);

/// B = inv(op(the triangle of A)) B. The BLAS may multiply by the reciprocals of the diagonal.
template <class T>
void trsm(Triangle triangle, Op op, Input<T> a, View<T> b);

/// LAPACK's Xgetrf2, with its 1-based pivots.
template <class T>
void getrf2(View<T> a, int64_t* ipiv);

/// B = inv(L) B, where L is the unit lower triangle of `l`.
template <class T>
void solve_unit_lower(Input<T> l, View<T> b) {
  trsm<T>(Triangle::unit_lower, Op::none, l, b);
}

}  // namespace getrf::host::blas
