#include "backend/host/blas_call.hpp"

#include <array>
#include <vector>

#include "backend/host/blas.hpp"

namespace getrf::host {
namespace {

/// As a row. With a negative increment, the BLAS counts from the far end.
template <class T>
View<T> blas_vector(T* data, int64_t length, int64_t increment) {
  return {increment < 0 ? data - (length - 1) * increment : data, 1, length, increment};
}

/// Through gemm, whose columns have no gaps.
template <class T>
void run_gemv(Op op, T alpha, Input<T> a, View<T> x, T beta, View<T> y) {
  std::vector<T> columns(x.n + y.n);
  for (int64_t i = 0; i < x.n; ++i) columns[i] = x(0, i);
  for (int64_t i = 0; i < y.n; ++i) columns[x.n + i] = y(0, i);
  blas::scaled_gemm<T>(op, Op::none, alpha, a, {columns.data(), x.n, 1, x.n}, beta, {&columns[x.n], y.n, 1, y.n});
  for (int64_t i = 0; i < y.n; ++i) y(0, i) = columns[x.n + i];
}

template <class T>
void run_blas_of(const BlasCall& call) {
  const T alpha = *static_cast<const T*>(call.alpha);
  const T beta = *static_cast<const T*>(call.beta);
  for (int64_t index = 0; index < call.count; ++index) {
    const auto member = [&](const BlasCall::Operand& operand) {
      if (call.routine == BlasCall::Routine::gemv_batched) return static_cast<T* const*>(operand.data)[index];
      return static_cast<T*>(const_cast<void*>(operand.data)) + index * operand.stride;
    };
    const auto matrix = [&](const BlasCall::Operand& operand, Op op, int64_t m, int64_t n) {
      return View<T>{member(operand), op == Op::none ? m : n, op == Op::none ? n : m, operand.ld};
    };
    if (call.routine == BlasCall::Routine::gemm_strided) {
      blas::scaled_gemm<T>(call.op_a, call.op_b, alpha, matrix(call.a, call.op_a, call.m, call.k),
                           matrix(call.b, call.op_b, call.k, call.n), beta, matrix(call.c, Op::none, call.m, call.n));
    } else {
      const bool is_plain = call.op_a == Op::none;
      run_gemv<T>(call.op_a, alpha, matrix(call.a, Op::none, call.m, call.n),
                  blas_vector(member(call.b), is_plain ? call.n : call.m, call.b.ld), beta,
                  blas_vector(member(call.c), is_plain ? call.m : call.n, call.c.ld));
    }
  }
}

}  // namespace

void run_blas(const BlasCall& call) {
  std::array{run_blas_of<float>, run_blas_of<double>, run_blas_of<std::complex<float>>,
             run_blas_of<std::complex<double>>}[call.precision](call);
}

}  // namespace getrf::host
