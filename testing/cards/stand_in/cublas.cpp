// cuBLAS's handles, and the rules for the arguments of a product.
#include <algorithm>

#include "machine.hpp"

using namespace getrf::cards;

namespace {

cublasStatus_t blas_call(const char* name, const std::function<void()>& body, Fails fails = Fails::at_once) {
  const cudaError_t error = run_call(name, body, fails);
  if (error == cudaSuccess) return CUBLAS_STATUS_SUCCESS;
  if (error == cudaErrorMemoryAllocation) return CUBLAS_STATUS_ALLOC_FAILED;
  return error == cudaErrorInvalidValue ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasHandle_t in_its_context(cublasHandle_t handle) {
  require(live(handle)->context == current_context(), cudaErrorInvalidResourceHandle,
          "the handle belongs to another context");
  return handle;
}

int64_t size_of(cudaDataType type) {
  if (type == CUDA_R_8I) return 1;
  if (type == CUDA_R_32I || type == CUDA_R_32F) return 4;
  return type == CUDA_C_64F ? 16 : 8;
}

/// For an operand that is m x n after `op`.
void check_operand(cublasOperation_t op, int64_t m, int64_t n, const void* data, cudaDataType type, int64_t ld) {
  if (op != CUBLAS_OP_N) std::swap(m, n);
  const int64_t size = size_of(type);
  require(m >= 0 && n >= 0 && ld >= std::max<int64_t>(1, m), cudaErrorInvalidValue,
          "a size or leading dimension is bad");
  require(reinterpret_cast<uintptr_t>(data) % std::max<int64_t>(size, 4) == 0, cudaErrorInvalidValue,
          "an operand is misaligned");
  require(type != CUDA_R_8I || ld % 4 == 0, cudaErrorInvalidValue, "8-bit columns must lie a multiple of 4 apart");
  if (m > 0 && n > 0) require_on_card(current_context(), data, ((n - 1) * ld + m) * size);
}

cudaStream_t stream_of(cublasHandle_t handle) {
  const cudaStream_t stream = resolve(in_its_context(handle)->stream);
  require(stream->context == handle->context, cudaErrorInvalidResourceHandle, "the stream belongs to another context");
  return stream;
}

void launch(cudaStream_t stream) {
  enqueue(stream);
  ++record().kernels[stream->context->card];
}

/// `count` is 0 for one matrix, and else that of the pointers in each operand.
cublasStatus_t gemv(const char* name, cublasHandle_t handle, cudaDataType type, cublasOperation_t op, int64_t m,
                    int64_t n, const void* a, int64_t lda, const void* x, int64_t incx, const void* y, int64_t incy,
                    int64_t count) {
  return blas_call(name, [&] {
    const cudaStream_t stream = stream_of(handle);
    require(incx != 0 && incy != 0 && lda >= std::max<int64_t>(1, m), cudaErrorInvalidValue,
            "an increment or lda is bad");
    if (count > 0) {
      for (const void* array : {a, x, y}) require_on_card(stream->context, array, count * sizeof(void*));
    } else {
      check_operand(CUBLAS_OP_N, m, n, a, type, lda);
      check_operand(CUBLAS_OP_N, 1, op == CUBLAS_OP_N ? n : m, x, type, std::abs(incx));
      check_operand(CUBLAS_OP_N, 1, op == CUBLAS_OP_N ? m : n, y, type, std::abs(incy));
    }
    launch(stream);
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "cuBLAS error"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return blas_call(__func__, [&] {
    require_no_capture();
    *handle = &machine().blas_handles.emplace_back(cublasContext{{current_context()}});
  });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const auto destroy = [&] {
    require_no_capture();
    in_its_context(handle)->destroyed = true;
  };
  return blas_call(__func__, destroy, Fails::afterwards);
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return blas_call(__func__, [&] { live(handle)->stream = stream; });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  return blas_call(__func__, [&] {
    require(reinterpret_cast<uintptr_t>(workspace) % 256 == 0, cudaErrorInvalidValue, "the workspace is misaligned");
    require_on_card(live(handle)->context, workspace, bytes);
  });
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m,
                               int64_t n, int64_t k, const void* /*alpha*/, const void* a, cudaDataType type_a,
                               int64_t lda, const void* b, cudaDataType type_b, int64_t ldb, const void* /*beta*/,
                               void* c, cudaDataType type_c, int64_t ldc, cublasComputeType_t compute,
                               cublasGemmAlgo_t /*algorithm*/) {
  return blas_call(__func__, [&] {
    const cudaStream_t stream = stream_of(handle);
    check_operand(op_a, m, k, a, type_a, lda);
    check_operand(op_b, k, n, b, type_b, ldb);
    check_operand(CUBLAS_OP_N, m, n, c, type_c, ldc);
    launch(stream);
    if (type_a == CUDA_R_8I) ++record().integer_products;
    if (type_a != CUDA_R_8I && compute != CUBLAS_COMPUTE_32F_PEDANTIC && compute != CUBLAS_COMPUTE_64F_PEDANTIC)
      ++record().lax_products;
  });
}

#define DEFINE_TYPED_CALLS(X, T, type)                                                                                \
  cublasStatus_t cublas##X##gemv_v2_64(cublasHandle_t handle, cublasOperation_t op, int64_t m, int64_t n, const T*,   \
                                       const T* a, int64_t lda, const T* x, int64_t incx, const T*, T* y,             \
                                       int64_t incy) {                                                                \
    return gemv(__func__, handle, type, op, m, n, a, lda, x, incx, y, incy, 0);                                       \
  }                                                                                                                   \
  cublasStatus_t cublas##X##gemvBatched_64(cublasHandle_t handle, cublasOperation_t op, int64_t m, int64_t n,         \
                                           const T*, const T* const* a, int64_t lda, const T* const* x, int64_t incx, \
                                           const T*, T* const* y, int64_t incy, int64_t count) {                      \
    return gemv(__func__, handle, type, op, m, n, a, lda, x, incx, y, incy, count);                                   \
  }                                                                                                                   \
  cublasStatus_t cublas##X##gemmStridedBatched_64(                                                                    \
      cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m, int64_t n, int64_t k,         \
      const T*, const T* a, int64_t lda, long long stride_a, const T* b, int64_t ldb, long long stride_b, const T*,   \
      T* c, int64_t ldc, long long stride_c, int64_t count) {                                                         \
    return blas_call(__func__, [&] {                                                                                  \
      const cudaStream_t stream = stream_of(handle);                                                                  \
      for (const int64_t i : {int64_t{0}, count - 1}) {                                                               \
        check_operand(op_a, m, k, a + i * stride_a, type, lda);                                                       \
        check_operand(op_b, k, n, b + i * stride_b, type, ldb);                                                       \
        check_operand(CUBLAS_OP_N, m, n, c + i * stride_c, type, ldc);                                                \
      }                                                                                                               \
      launch(stream);                                                                                                 \
    });                                                                                                               \
  }
DEFINE_TYPED_CALLS(S, float, CUDA_R_32F)
DEFINE_TYPED_CALLS(D, double, CUDA_R_64F)
DEFINE_TYPED_CALLS(C, cuComplex, CUDA_C_32F)
DEFINE_TYPED_CALLS(Z, cuDoubleComplex, CUDA_C_64F)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
