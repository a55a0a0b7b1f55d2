// The few of MAGMA's BLAS routines that its LU's users call. Each only enqueues.
#include "api/for_magma.hpp"
#include "arguments.hpp"
#include "backend/blas_call.hpp"
#include "backend/tuning.hpp"
#include "queue.hpp"
#include "status.hpp"

using namespace getrf::magma;
using getrf::BlasCall;
using Int = magma_int_t;

namespace {

template <class T>
void multiply(const char* call, magma_trans_t trans_a, magma_trans_t trans_b, T alpha, T beta, BlasCall blas,
              magma_queue_t queue) {
  blas.precision = getrf::tuning::precision<std::remove_pointer_t<decltype(ours(&alpha))>>;
  blas.alpha = &alpha;
  blas.beta = &beta;
  const OnQueueDevice device(call, queue);
  check(call, with_handle(queue, [&](getrf_handle_t handle) {
          return getrf_private_blas(handle, call, ours(trans_a), ours(trans_b), &blas);
        }));
}

}  // namespace

#define DEFINE_BLAS(X, T)                                                                                              \
  void magma_##X##gemv(magma_trans_t trans, Int m, Int n, T alpha, const T* dA, Int ldda, const T* dx, Int incx,       \
                       T beta, T* dy, Int incy, magma_queue_t queue) {                                                 \
    const BlasCall blas{.routine = BlasCall::Routine::gemv, .m = m, .n = n, .a{dA, ldda}, .b{dx, incx}, .c{dy, incy}}; \
    multiply(__func__, trans, MagmaNoTrans, alpha, beta, blas, queue);                                                 \
  }                                                                                                                    \
  void magmablas_##X##gemv_batched(magma_trans_t trans, Int m, Int n, T alpha, const T* const* dA_array, Int ldda,     \
                                   const T* const* dx_array, Int incx, T beta, T* const* dy_array, Int incy,           \
                                   Int count, magma_queue_t queue) {                                                   \
    const BlasCall blas{.routine = BlasCall::Routine::gemv_batched,                                                    \
                        .m = m,                                                                                        \
                        .n = n,                                                                                        \
                        .a{dA_array, ldda},                                                                            \
                        .b{dx_array, incx},                                                                            \
                        .c{dy_array, incy},                                                                            \
                        .count = count};                                                                               \
    multiply(__func__, trans, MagmaNoTrans, alpha, beta, blas, queue);                                                 \
  }                                                                                                                    \
  void magmablas_##X##gemm_batched_strided(magma_trans_t transA, magma_trans_t transB, Int m, Int n, Int k, T alpha,   \
                                           const T* dA, Int ldda, Int strideA, const T* dB, Int lddb, Int strideB,     \
                                           T beta, T* dC, Int lddc, Int strideC, Int count, magma_queue_t queue) {     \
    const BlasCall blas{.routine = BlasCall::Routine::gemm_strided,                                                    \
                        .m = m,                                                                                        \
                        .n = n,                                                                                        \
                        .k = k,                                                                                        \
                        .a{dA, ldda, strideA},                                                                         \
                        .b{dB, lddb, strideB},                                                                         \
                        .c{dC, lddc, strideC},                                                                         \
                        .count = count};                                                                               \
    multiply(__func__, transA, transB, alpha, beta, blas, queue);                                                      \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_BLAS)
