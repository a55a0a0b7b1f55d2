// What libgetrf exports for libgetrf_magma alone. These are no part of the API: one that changes gets a new name.
#pragma once

#include <getrf/types.h>

namespace getrf {
struct BlasCall;
}

extern "C" {

/// As getrf_create, with the settings of the handle that the thread uses. Its calls work on the device of its stream.
getrf_int_t getrf_private_create_for_queue(getrf_handle_t* handle) GETRF_SYMBOL(getrf_private_create_for_queue);

/// Sends the thread's host matrices to the current device (1), to the first `count` logical ones, or as usual (0).
void getrf_private_set_host_devices(getrf_int_t count) GETRF_SYMBOL(getrf_private_set_host_devices);

/// Enqueues the product on the handle's stream, with the letters in place of its two ops. `name` is for the log, and a
/// bad argument has its number in MAGMA's routine.
getrf_int_t getrf_private_blas(getrf_handle_t handle, const char* name, char trans_a, char trans_b,
                               const getrf::BlasCall* arguments) GETRF_SYMBOL(getrf_private_blas);

/// As getrf_dsgesv_gpu and getrf_zcgesv_gpu, for op(A) X = B. The pivots and any factors are those of A itself.
getrf_int_t getrf_private_dsgesv_gpu(char trans, getrf_int_t n, getrf_int_t nrhs, double* dA, getrf_int_t ldda,
                                     getrf_int_t* ipiv, const double* dB, getrf_int_t lddb, double* dX,
                                     getrf_int_t lddx, getrf_int_t* iter, getrf_int_t* info)
    GETRF_SYMBOL(getrf_private_dsgesv_gpu);
getrf_int_t getrf_private_zcgesv_gpu(char trans, getrf_int_t n, getrf_int_t nrhs, getrf_complex_double* dA,
                                     getrf_int_t ldda, getrf_int_t* ipiv, const getrf_complex_double* dB,
                                     getrf_int_t lddb, getrf_complex_double* dX, getrf_int_t lddx, getrf_int_t* iter,
                                     getrf_int_t* info) GETRF_SYMBOL(getrf_private_zcgesv_gpu);

/// As getrf_Xgetrs_batched and getrf_Xgetri_batched, without infos; and the strided band calls, with a stride of the
/// pivots. Those number a bad argument as MAGMA's routine does, after a handle.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define GETRF_DECLARE_BATCHES(X, T)                                                                                   \
  getrf_int_t getrf_private_##X##getrs_batched(                                                                       \
      getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs, const T* const* dA_array, getrf_int_t ldda, \
      const getrf_int_t* const* d_ipiv_array, T* const* dB_array, getrf_int_t lddb, int64_t count)                    \
      GETRF_SYMBOL(getrf_private_##X##getrs_batched);                                                                 \
  getrf_int_t getrf_private_##X##getri_batched(getrf_handle_t handle, getrf_int_t n, const T* const* dA_array,        \
                                               getrf_int_t ldda, const getrf_int_t* const* d_ipiv_array,              \
                                               T* const* dX_array, getrf_int_t lddx, int64_t count)                   \
      GETRF_SYMBOL(getrf_private_##X##getri_batched);                                                                 \
  getrf_int_t getrf_private_##X##band_batch(                                                                          \
      getrf_handle_t handle, const char* name, bool factors, bool solves, char trans, getrf_int_t m, getrf_int_t n,   \
      getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, T* dAB, getrf_int_t lddab, int64_t strideAB,                  \
      getrf_int_t* d_ipiv, int64_t stride_piv, T* dB, getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info,         \
      int64_t count) GETRF_SYMBOL(getrf_private_##X##band_batch);
// NOLINTEND(bugprone-macro-parentheses)
GETRF_DECLARE_BATCHES(s, float)
GETRF_DECLARE_BATCHES(d, double)
GETRF_DECLARE_BATCHES(c, getrf_complex_float)
GETRF_DECLARE_BATCHES(z, getrf_complex_double)
#undef GETRF_DECLARE_BATCHES
}
