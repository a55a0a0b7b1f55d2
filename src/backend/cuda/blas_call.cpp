#include "backend/cuda/blas_call.hpp"

namespace getrf::cuda {

cublasStatus_t run_blas(cublasHandle_t handle, const BlasCall& call) {
  const TypedCublas& typed = typed_cublas(call.precision);
  const cublasOperation_t op_a = operation(call.op_a);
  const BlasCall::Operand &a = call.a, &b = call.b, &c = call.c;
  if (call.routine == BlasCall::Routine::gemv)
    return typed.gemv(handle, op_a, call.m, call.n, call.alpha, a.data, a.ld, b.data, b.ld, call.beta, c.data, c.ld);
  if (call.routine == BlasCall::Routine::gemv_batched) {
    return typed.gemv_batched(handle, op_a, call.m, call.n, call.alpha, a.data, a.ld, b.data, b.ld, call.beta, c.data,
                              c.ld, call.count);
  }
  return typed.gemm_strided(handle, op_a, operation(call.op_b), call.m, call.n, call.k, call.alpha, a.data, a.ld,
                            a.stride, b.data, b.ld, b.stride, call.beta, c.data, c.ld, c.stride, call.count);
}

}  // namespace getrf::cuda
