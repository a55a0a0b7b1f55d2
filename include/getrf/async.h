/* Calls that only enqueue. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_ASYNC_H
#define GETRF_ASYNC_H

#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The _async calls put their work on the handle's stream (getrf_set_stream) and return at once. They neither wait for
 * the device nor allocate on it, and can be captured in a CUDA graph. The operands and the workspace must stay valid
 * until the work has run. The stream belongs to the device that owns the operands, which may be any for managed memory.
 * Panels are always factored on the GPU, and there is no trace and no progress report.
 *
 * Each returns 0 once its work is enqueued, -i for bad argument i, or a getrf_status. Only a call that returns 0 writes
 * d_info, in stream order.
 *
 * A handle's first asynchronous call or _workspace query on a device creates streams and starts cuBLAS, which CUDA
 * forbids during a capture. So make the query before the capture. The handle must outlive a graph, and its other
 * asynchronous work must not run at the same time as a replay. */

/* Stores in *bytes the workspace for getrf_Xgetrf_async with the handle's present settings, and readies the handle for
 * the device. It gives the size with which the call is fastest, or less if the device is nearly full; see
 * getrf_set_workspace for the least. dA is not read: it only gives the device and the alignment. A null dA means a
 * matrix that is aligned to the size of its elements, on the first device of GETRF_DEVICES if that is set, else on the
 * current one. */
getrf_int_t getrf_sgetrf_workspace(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, const float* dA, size_t* bytes)
    GETRF_SYMBOL(getrf_sgetrf_workspace);
getrf_int_t getrf_dgetrf_workspace(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, const double* dA, size_t* bytes)
    GETRF_SYMBOL(getrf_dgetrf_workspace);
getrf_int_t getrf_cgetrf_workspace(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, const getrf_complex_float* dA,
                                   size_t* bytes) GETRF_SYMBOL(getrf_cgetrf_workspace);
getrf_int_t getrf_zgetrf_workspace(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, const getrf_complex_double* dA,
                                   size_t* bytes) GETRF_SYMBOL(getrf_zgetrf_workspace);

/* Enqueues what getrf_Xgetrf_native does.
 *
 *   d_ipiv  min(m, n) entries in device memory
 *   d_work  device memory with any alignment and any contents; may be null if the query gave 0
 *   bytes   its size, from the least workspace up; the result does not depend on it
 *   d_info  device memory; gets 0, or +i if U(i,i) is the first zero pivot */
getrf_int_t getrf_sgetrf_async(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, float* dA, getrf_int_t ldda,
                               getrf_int_t* d_ipiv, void* d_work, size_t bytes, getrf_int_t* d_info)
    GETRF_SYMBOL(getrf_sgetrf_async);
getrf_int_t getrf_dgetrf_async(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, double* dA, getrf_int_t ldda,
                               getrf_int_t* d_ipiv, void* d_work, size_t bytes, getrf_int_t* d_info)
    GETRF_SYMBOL(getrf_dgetrf_async);
getrf_int_t getrf_cgetrf_async(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_complex_float* dA,
                               getrf_int_t ldda, getrf_int_t* d_ipiv, void* d_work, size_t bytes, getrf_int_t* d_info)
    GETRF_SYMBOL(getrf_cgetrf_async);
getrf_int_t getrf_zgetrf_async(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_complex_double* dA,
                               getrf_int_t ldda, getrf_int_t* d_ipiv, void* d_work, size_t bytes, getrf_int_t* d_info)
    GETRF_SYMBOL(getrf_zgetrf_async);

/* As getrf_Xgetrf_workspace, for getrf_Xgetrs_async. Either of dA and dB may be null. */
getrf_int_t getrf_sgetrs_workspace(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs, const float* dA,
                                   const float* dB, size_t* bytes) GETRF_SYMBOL(getrf_sgetrs_workspace);
getrf_int_t getrf_dgetrs_workspace(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs, const double* dA,
                                   const double* dB, size_t* bytes) GETRF_SYMBOL(getrf_dgetrs_workspace);
getrf_int_t getrf_cgetrs_workspace(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                                   const getrf_complex_float* dA, const getrf_complex_float* dB, size_t* bytes)
    GETRF_SYMBOL(getrf_cgetrs_workspace);
getrf_int_t getrf_zgetrs_workspace(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                                   const getrf_complex_double* dA, const getrf_complex_double* dB, size_t* bytes)
    GETRF_SYMBOL(getrf_zgetrs_workspace);

/* Enqueues what getrf_Xgetrs_gpu does. d_ipiv, d_work and bytes are as for getrf_Xgetrf_async.
 *
 *   d_info  device memory; gets 0, or -7 if a pivot is not between 1 and n, in which case dB is unchanged */
getrf_int_t getrf_sgetrs_async(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs, const float* dA,
                               getrf_int_t ldda, const getrf_int_t* d_ipiv, float* dB, getrf_int_t lddb, void* d_work,
                               size_t bytes, getrf_int_t* d_info) GETRF_SYMBOL(getrf_sgetrs_async);
getrf_int_t getrf_dgetrs_async(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs, const double* dA,
                               getrf_int_t ldda, const getrf_int_t* d_ipiv, double* dB, getrf_int_t lddb, void* d_work,
                               size_t bytes, getrf_int_t* d_info) GETRF_SYMBOL(getrf_dgetrs_async);
getrf_int_t getrf_cgetrs_async(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                               const getrf_complex_float* dA, getrf_int_t ldda, const getrf_int_t* d_ipiv,
                               getrf_complex_float* dB, getrf_int_t lddb, void* d_work, size_t bytes,
                               getrf_int_t* d_info) GETRF_SYMBOL(getrf_cgetrs_async);
getrf_int_t getrf_zgetrs_async(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                               const getrf_complex_double* dA, getrf_int_t ldda, const getrf_int_t* d_ipiv,
                               getrf_complex_double* dB, getrf_int_t lddb, void* d_work, size_t bytes,
                               getrf_int_t* d_info) GETRF_SYMBOL(getrf_zgetrs_async);

#ifdef __cplusplus
}
#endif

#endif
