/* MAGMA's LU routines and their usual company, over libgetrf, for programs written to MAGMA 2.
 *
 * A call that returns nothing reports a failure with a line on stderr. The thread's next routine with an info argument,
 * or else magma_finalize, then returns that failure. */
#ifndef GETRF_MAGMA_V2_H
#define GETRF_MAGMA_V2_H

#include "magma_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GETRF_MAGMA_CALL(Result, name, ...) Result magma_##name(__VA_ARGS__) GETRF_MAGMA_SYMBOL(magma_##name);
#define GETRF_MAGMABLAS_CALL(name, ...) void magmablas_##name(__VA_ARGS__) GETRF_MAGMA_SYMBOL(magmablas_##name);

GETRF_MAGMA_CALL(magma_int_t, init, void)
GETRF_MAGMA_CALL(magma_int_t, finalize, void)
GETRF_MAGMA_CALL(void, print_environment, void)
GETRF_MAGMA_CALL(const char*, strerror, magma_int_t status)
GETRF_MAGMA_CALL(double, wtime, void)
GETRF_MAGMA_CALL(double, sync_wtime, magma_queue_t queue)

static inline magma_int_t magma_ceildiv(magma_int_t x, magma_int_t y) { return x / y + (x % y > 0); }
static inline magma_int_t magma_roundup(magma_int_t x, magma_int_t y) { return y * magma_ceildiv(x, y); }
static inline const char* lapack_trans_const(magma_trans_t trans) {
  return trans == MagmaNoTrans ? "N" : trans == MagmaTrans ? "T" : trans == MagmaConjTrans ? "C" : "?";
}

/* Devices are libgetrf's logical ones. magma_num_gpus gives MAGMA_NUM_GPUS, or 1, but no more than there are. */
GETRF_MAGMA_CALL(magma_int_t, num_gpus, void)
GETRF_MAGMA_CALL(void, getdevices, magma_device_t* devices, magma_int_t size, magma_int_t* count)
GETRF_MAGMA_CALL(void, getdevice, magma_device_t* device)
GETRF_MAGMA_CALL(void, setdevice, magma_device_t device)
GETRF_MAGMA_CALL(void, device_sync, void)

/* A queue is its device's default stream, or the stream that it was made from. Every copy waits for it, and blocks. */
struct CUstream_st;
GETRF_MAGMA_CALL(void, queue_create, magma_device_t device, magma_queue_t* queue)
GETRF_MAGMA_CALL(void, queue_create_from_cuda, magma_device_t device, struct CUstream_st* stream, void* cublas,
                 void* cusparse, magma_queue_t* queue)
GETRF_MAGMA_CALL(void, queue_destroy, magma_queue_t queue)
GETRF_MAGMA_CALL(void, queue_sync, magma_queue_t queue)
GETRF_MAGMA_CALL(magma_int_t, queue_get_device, magma_queue_t queue)
GETRF_MAGMA_CALL(struct CUstream_st*, queue_get_cuda_stream, magma_queue_t queue)

/* An event is CUDA's, and null without a GPU. */
GETRF_MAGMA_CALL(void, event_create, magma_event_t* event)
GETRF_MAGMA_CALL(void, event_create_untimed, magma_event_t* event)
GETRF_MAGMA_CALL(void, event_destroy, magma_event_t event)

GETRF_MAGMA_CALL(magma_int_t, malloc, magma_ptr* pointer, size_t bytes)
GETRF_MAGMA_CALL(magma_int_t, malloc_cpu, void** pointer, size_t bytes)
GETRF_MAGMA_CALL(magma_int_t, malloc_pinned, void** pointer, size_t bytes)
GETRF_MAGMA_CALL(magma_int_t, free, magma_ptr pointer)
GETRF_MAGMA_CALL(magma_int_t, free_cpu, void* pointer)
GETRF_MAGMA_CALL(magma_int_t, free_pinned, void* pointer)

/* magma_Xmalloc, magma_Xmalloc_cpu and magma_Xmalloc_pinned count elements. */
#define GETRF_MAGMA_ALLOCATOR(X, T, name)                                                                          \
  static inline magma_int_t magma_##X##name(T** pointer, size_t count) {                                           \
    void* memory = NULL;                                                                                           \
    const magma_int_t status = magma_##name(&memory, count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T)); \
    *pointer = (T*)memory;                                                                                         \
    return status;                                                                                                 \
  }

/* magma_{set,get}{matrix,vector}[_async] take an element's size; with X before the verb they take its type. */
#define GETRF_MAGMA_UNTYPED_COPIES(verb)                                                                         \
  GETRF_MAGMA_CALL(void, verb##matrix, magma_int_t m, magma_int_t n, magma_int_t element_size, const void* from, \
                   magma_int_t ld_from, void* to, magma_int_t ld_to, magma_queue_t queue)                        \
  GETRF_MAGMA_CALL(void, verb##vector, magma_int_t n, magma_int_t element_size, const void* from,                \
                   magma_int_t step_from, void* to, magma_int_t step_to, magma_queue_t queue)
GETRF_MAGMA_UNTYPED_COPIES(set)
GETRF_MAGMA_UNTYPED_COPIES(get)
#define magma_setmatrix_async magma_setmatrix
#define magma_getmatrix_async magma_getmatrix
#define magma_setvector_async magma_setvector
#define magma_getvector_async magma_getvector

#define GETRF_MAGMA_COPIES(X, T, verb, mode)                                                                         \
  static inline void magma_##X##verb##matrix##mode(magma_int_t m, magma_int_t n, const T* from, magma_int_t ld_from, \
                                                   T* to, magma_int_t ld_to, magma_queue_t queue) {                  \
    magma_##verb##matrix(m, n, sizeof(T), from, ld_from, to, ld_to, queue);                                          \
  }                                                                                                                  \
  static inline void magma_##X##verb##vector##mode(magma_int_t n, const T* from, magma_int_t step_from, T* to,       \
                                                   magma_int_t step_to, magma_queue_t queue) {                       \
    magma_##verb##vector(n, sizeof(T), from, step_from, to, step_to, queue);                                         \
  }

#define GETRF_MAGMA_TYPED_HELPERS(X, T)      \
  GETRF_MAGMA_ALLOCATOR(X, T, malloc)        \
  GETRF_MAGMA_ALLOCATOR(X, T, malloc_cpu)    \
  GETRF_MAGMA_ALLOCATOR(X, T, malloc_pinned) \
  GETRF_MAGMA_COPIES(X, T, set, )            \
  GETRF_MAGMA_COPIES(X, T, get, )            \
  GETRF_MAGMA_COPIES(X, T, set, _async)      \
  GETRF_MAGMA_COPIES(X, T, get, _async)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_TYPED_HELPERS)
GETRF_MAGMA_TYPED_HELPERS(i, magma_int_t)

/* C does not add const below a pointer's first level by itself, as C++ does. */
#ifdef __cplusplus
#define GETRF_MAGMA_PARTS(T) const T* const*
#else
#define GETRF_MAGMA_PARTS(T) const void*
#endif

/* magma_Xgetrf_mgpu takes block columns of width magma_get_Xgetrf_nb(m, n). magma_Xgetri_gpu does not use dwork. */
#define GETRF_MAGMA_ROUTINES(X, T)                                                                                     \
  GETRF_MAGMA_CALL(void, X##setmatrix_1D_col_bcyclic, magma_int_t ngpu, magma_int_t m, magma_int_t n, magma_int_t nb,  \
                   const T* A, magma_int_t lda, T* const d_lA[], magma_int_t ldda, const magma_queue_t queues[])       \
  GETRF_MAGMA_CALL(void, X##getmatrix_1D_col_bcyclic, magma_int_t ngpu, magma_int_t m, magma_int_t n, magma_int_t nb,  \
                   GETRF_MAGMA_PARTS(T) d_lA, magma_int_t ldda, T* A, magma_int_t lda, const magma_queue_t queues[])   \
  GETRF_MAGMA_CALL(magma_int_t, get_##X##getrf_nb, magma_int_t m, magma_int_t n)                                       \
  GETRF_MAGMA_CALL(magma_int_t, get_##X##getrf_native_nb, magma_int_t m, magma_int_t n)                                \
  GETRF_MAGMA_CALL(magma_int_t, get_##X##getri_nb, magma_int_t n)                                                      \
  GETRF_MAGMA_FACTORIZATION(X##getrf, T)                                                                               \
  GETRF_MAGMA_FACTORIZATION(X##getrf_gpu, T)                                                                           \
  GETRF_MAGMA_FACTORIZATION(X##getrf_native, T)                                                                        \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_m, magma_int_t ngpu, magma_int_t m, magma_int_t n, T* A, magma_int_t lda,     \
                   magma_int_t* ipiv, magma_int_t* info)                                                               \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_mgpu, magma_int_t ngpu, magma_int_t m, magma_int_t n, T* const d_lA[],        \
                   magma_int_t ldda, magma_int_t* ipiv, magma_int_t* info)                                             \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_nopiv, magma_int_t m, magma_int_t n, T* A, magma_int_t lda,                   \
                   magma_int_t* info)                                                                                  \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_nopiv_gpu, magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,             \
                   magma_int_t* info)                                                                                  \
  GETRF_MAGMA_CALL(magma_int_t, X##getrs_gpu, magma_trans_t trans, magma_int_t n, magma_int_t nrhs, const T* dA,       \
                   magma_int_t ldda, const magma_int_t* ipiv, T* dB, magma_int_t lddb, magma_int_t* info)              \
  GETRF_MAGMA_CALL(magma_int_t, X##getrs_nopiv_gpu, magma_trans_t trans, magma_int_t n, magma_int_t nrhs, const T* dA, \
                   magma_int_t ldda, T* dB, magma_int_t lddb, magma_int_t* info)                                       \
  GETRF_MAGMA_SOLVER(X##gesv, T)                                                                                       \
  GETRF_MAGMA_SOLVER(X##gesv_gpu, T)                                                                                   \
  GETRF_MAGMA_CALL(magma_int_t, X##gesv_nopiv_gpu, magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, T* dB,    \
                   magma_int_t lddb, magma_int_t* info)                                                                \
  GETRF_MAGMA_CALL(magma_int_t, X##getri_gpu, magma_int_t n, T* dA, magma_int_t ldda, const magma_int_t* ipiv,         \
                   T* dwork, magma_int_t lwork, magma_int_t* info)
#define GETRF_MAGMA_FACTORIZATION(name, T)                                                                    \
  GETRF_MAGMA_CALL(magma_int_t, name, magma_int_t m, magma_int_t n, T* A, magma_int_t lda, magma_int_t* ipiv, \
                   magma_int_t* info)
#define GETRF_MAGMA_SOLVER(name, T)                                                                                    \
  GETRF_MAGMA_CALL(magma_int_t, name, magma_int_t n, magma_int_t nrhs, T* A, magma_int_t lda, magma_int_t* ipiv, T* B, \
                   magma_int_t ldb, magma_int_t* info)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_ROUTINES)

/* The expert routines wait for their queues, and return when they are done. They use no block width, event or
 * workspace of the caller's: a query, with a negative *lwork_host or *lwork_device, gives 0 for both. */
#define GETRF_MAGMA_WORK void *host_work, magma_int_t *lwork_host, void *device_work, magma_int_t *lwork_device
#define GETRF_MAGMA_EXPERTS(X, T)                                                                                      \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_gpu_expert, magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,            \
                   magma_int_t* ipiv, magma_int_t* info, magma_int_t nb, magma_mode_t mode)                            \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_expert_gpu_work, magma_int_t m, magma_int_t n, T* dA, magma_int_t ldda,       \
                   magma_int_t* ipiv, magma_int_t* info, magma_mode_t mode, magma_int_t nb, magma_int_t recnb,         \
                   GETRF_MAGMA_WORK, const magma_event_t* events, const magma_queue_t* queues)                         \
  GETRF_MAGMA_CALL(magma_int_t, X##getrs_expert_gpu_work, magma_trans_t trans, magma_int_t n, magma_int_t nrhs,        \
                   const T* dA, magma_int_t ldda, const magma_int_t* ipiv, T* dB, magma_int_t lddb, magma_int_t* info, \
                   magma_mode_t mode, GETRF_MAGMA_WORK, magma_queue_t queue)                                           \
  GETRF_MAGMA_CALL(magma_int_t, X##getri_expert_gpu_work, magma_int_t n, T* dA, magma_int_t ldda,                      \
                   const magma_int_t* ipiv, magma_int_t* info, magma_mode_t mode, GETRF_MAGMA_WORK,                    \
                   const magma_queue_t* queues)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_EXPERTS)

/* Solves A X = B in host memory and leaves A unchanged. It pivots, in place of MAGMA's random butterflies. */
#define GETRF_MAGMA_RBT(X, T)                                                                                  \
  GETRF_MAGMA_CALL(magma_int_t, X##gesv_rbt, magma_bool_t refine, magma_int_t n, magma_int_t nrhs, const T* A, \
                   magma_int_t lda, T* B, magma_int_t ldb, magma_int_t* info)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_RBT)

/* Solves op(A) X = B as getrf_dsgesv_gpu does. ipiv, and the factors in dA after a fallback, are those of A itself.
 * dipiv gets the row exchanges as a permutation from 0, made in reverse order for a transpose. The work arrays are not
 * used. The _iteref solvers are dsgesv_gpu under other names. */
#define GETRF_MAGMA_MIXED_SOLVER(name, T, Single)                                                                    \
  GETRF_MAGMA_CALL(magma_int_t, name, magma_trans_t trans, magma_int_t n, magma_int_t nrhs, T* dA, magma_int_t ldda, \
                   magma_int_t* ipiv, magma_int_t* dipiv, const T* dB, magma_int_t lddb, T* dX, magma_int_t lddx,    \
                   T* dworkd, Single* dworks, magma_int_t* iter, magma_int_t* info)
GETRF_MAGMA_MIXED_SOLVER(dsgesv_gpu, double, float)
GETRF_MAGMA_MIXED_SOLVER(dsgesv_iteref_gpu, double, float)
GETRF_MAGMA_MIXED_SOLVER(dhgesv_iteref_gpu, double, float)
GETRF_MAGMA_MIXED_SOLVER(zcgesv_gpu, magmaDoubleComplex, magmaFloatComplex)

/* Stores first + row + column ld + i stride in the device array's entry i, and blocks as a copy does. */
#define GETRF_MAGMA_SET_POINTER(X, T)                                                                              \
  GETRF_MAGMA_CALL(void, X##set_pointer, T** array, T* first, magma_int_t ld, magma_int_t row, magma_int_t column, \
                   magma_int_t stride, magma_int_t count, magma_queue_t queue)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_SET_POINTER)
GETRF_MAGMA_SET_POINTER(i, magma_int_t)

/* Batches work on the queue's device, where all their arrays lie, and wait for the queue. Up to order 32, getrf of
 * square members and gesv with one right-hand side only enqueue. The inverse never touches its dinfo_array. */
#define GETRF_MAGMA_BATCHES(X, T)                                                                                     \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_batched, magma_int_t m, magma_int_t n, T* const* dA_array, magma_int_t ldda, \
                   magma_int_t* const* dipiv_array, magma_int_t* dinfo_array, magma_int_t count, magma_queue_t queue) \
  GETRF_MAGMA_CALL(magma_int_t, X##getrs_batched, magma_trans_t trans, magma_int_t n, magma_int_t nrhs,               \
                   T* const* dA_array, magma_int_t ldda, magma_int_t* const* dipiv_array, T* const* dB_array,         \
                   magma_int_t lddb, magma_int_t count, magma_queue_t queue)                                          \
  GETRF_MAGMA_CALL(magma_int_t, X##gesv_batched, magma_int_t n, magma_int_t nrhs, T* const* dA_array,                 \
                   magma_int_t ldda, magma_int_t* const* dipiv_array, T* const* dB_array, magma_int_t lddb,           \
                   magma_int_t* dinfo_array, magma_int_t count, magma_queue_t queue)                                  \
  GETRF_MAGMA_CALL(magma_int_t, X##getri_outofplace_batched, magma_int_t n, T* const* dA_array, magma_int_t ldda,     \
                   magma_int_t* const* dipiv_array, T* const* dX_array, magma_int_t lddx, magma_int_t* dinfo_array,   \
                   magma_int_t count, magma_queue_t queue)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_BATCHES)

/* Batches that give no pivots. They wait for the queue, and getrs never touches its dinfo_array. gesv_rbt does pivot,
 * so dA_array holds nothing of use afterwards. */
#define GETRF_MAGMA_BATCHES_WITHOUT_PIVOTS(X, T)                                                          \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_nopiv_batched, magma_int_t m, magma_int_t n, T* const* dA_array, \
                   magma_int_t ldda, magma_int_t* dinfo_array, magma_int_t count, magma_queue_t queue)    \
  GETRF_MAGMA_CALL(magma_int_t, X##getrs_nopiv_batched, magma_trans_t trans, GETRF_MAGMA_SYSTEMS(T))      \
  GETRF_MAGMA_CALL(magma_int_t, X##gesv_nopiv_batched, GETRF_MAGMA_SYSTEMS(T))                            \
  GETRF_MAGMA_CALL(magma_int_t, X##gesv_rbt_batched, GETRF_MAGMA_SYSTEMS(T))
#define GETRF_MAGMA_SYSTEMS(T)                                                                                 \
  magma_int_t n, magma_int_t nrhs, T *const *dA_array, magma_int_t ldda, T *const *dB_array, magma_int_t lddb, \
      magma_int_t *dinfo_array, magma_int_t count, magma_queue_t queue
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_BATCHES_WITHOUT_PIVOTS)

/* Members with sizes of their own, in device arrays. getrf_vbatched checks those, and waits for the queue. The others
 * only enqueue, and give a member with a bad size a negative info. Of their further arguments they use only max_m and
 * max_n; a query, with a negative *lwork, gives 0. */
#define GETRF_MAGMA_VBATCHES(X, T)                                                                                     \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_vbatched, const magma_int_t* d_m, const magma_int_t* d_n, T* const* dA_array, \
                   const magma_int_t* d_ldda, magma_int_t* const* dipiv_array, magma_int_t* dinfo_array,               \
                   magma_int_t count, magma_queue_t queue)                                                             \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_vbatched_max_nocheck, const magma_int_t* d_m, const magma_int_t* d_n,         \
                   const magma_int_t* d_minmn, magma_int_t max_m, magma_int_t max_n, magma_int_t max_minmn,            \
                   magma_int_t max_mxn, magma_int_t nb, magma_int_t recnb, T* const* dA_array,                         \
                   const magma_int_t* d_ldda, magma_int_t* const* dipiv_array, magma_int_t* const* dpivinfo_array,     \
                   magma_int_t* dinfo_array, magma_int_t count, magma_queue_t queue)                                   \
  GETRF_MAGMA_CALL(magma_int_t, X##getrf_vbatched_max_nocheck_work, const magma_int_t* d_m, const magma_int_t* d_n,    \
                   magma_int_t max_m, magma_int_t max_n, magma_int_t max_minmn, magma_int_t max_mxn,                   \
                   T* const* dA_array, const magma_int_t* d_ldda, magma_int_t* const* dipiv_array,                     \
                   magma_int_t* dinfo_array, void* work, magma_int_t* lwork, magma_int_t count, magma_queue_t queue)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_VBATCHES)

/* Band matrices in LAPACK's storage. The batches wait for their queue. gbtrs leaves dinfo_array alone. */
#define GETRF_MAGMA_BANDS(X, T)                                                                                        \
  GETRF_MAGMA_CALL(magma_int_t, X##gbtrf_native, magma_int_t m, magma_int_t n, magma_int_t kl, magma_int_t ku, T* dAB, \
                   magma_int_t lddab, magma_int_t* dipiv, magma_int_t* info)                                           \
  GETRF_MAGMA_CALL(magma_int_t, X##gbsv_native, magma_int_t n, magma_int_t kl, magma_int_t ku, magma_int_t nrhs,       \
                   T* dAB, magma_int_t lddab, magma_int_t* dipiv, T* dB, magma_int_t lddb, magma_int_t* info)          \
  GETRF_MAGMA_CALL(magma_int_t, X##gbtrf_batched_strided, magma_int_t m, magma_int_t n, magma_int_t kl,                \
                   magma_int_t ku, T* dAB, magma_int_t lddab, magma_int_t strideAB, magma_int_t* dipiv,                \
                   magma_int_t stride_piv, magma_int_t* dinfo_array, magma_int_t count, magma_queue_t queue)           \
  GETRF_MAGMA_CALL(magma_int_t, X##gbtrs_batched_strided, magma_trans_t trans, GETRF_MAGMA_BAND_SYSTEMS(T))            \
  GETRF_MAGMA_CALL(magma_int_t, X##gbsv_batched_strided, GETRF_MAGMA_BAND_SYSTEMS(T))
#define GETRF_MAGMA_BAND_SYSTEMS(T)                                                                                 \
  magma_int_t n, magma_int_t kl, magma_int_t ku, magma_int_t nrhs, T *dAB, magma_int_t lddab, magma_int_t strideAB, \
      magma_int_t *dipiv, magma_int_t stride_piv, T *dB, magma_int_t lddb, magma_int_t strideB,                     \
      magma_int_t *dinfo_array, magma_int_t count, magma_queue_t queue
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_BANDS)

/* The BLAS, which only enqueue. */
#define GETRF_MAGMA_BLAS(X, T)                                                                                    \
  GETRF_MAGMA_CALL(void, X##gemv, magma_trans_t trans, magma_int_t m, magma_int_t n, T alpha, const T* dA,        \
                   magma_int_t ldda, const T* dx, magma_int_t incx, T beta, T* dy, magma_int_t incy,              \
                   magma_queue_t queue)                                                                           \
  GETRF_MAGMABLAS_CALL(X##gemv_batched, magma_trans_t trans, magma_int_t m, magma_int_t n, T alpha,               \
                       GETRF_MAGMA_PARTS(T) dA_array, magma_int_t ldda, GETRF_MAGMA_PARTS(T) dx_array,            \
                       magma_int_t incx, T beta, T* const* dy_array, magma_int_t incy, magma_int_t count,         \
                       magma_queue_t queue)                                                                       \
  GETRF_MAGMABLAS_CALL(X##gemm_batched_strided, magma_trans_t transA, magma_trans_t transB, magma_int_t m,        \
                       magma_int_t n, magma_int_t k, T alpha, const T* dA, magma_int_t ldda, magma_int_t strideA, \
                       const T* dB, magma_int_t lddb, magma_int_t strideB, T beta, T* dC, magma_int_t lddc,       \
                       magma_int_t strideC, magma_int_t count, magma_queue_t queue)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_BLAS)

/* These print a matrix on standard output, with four decimals. */
#define GETRF_MAGMA_PRINTS(X, T)                                                              \
  GETRF_MAGMA_CALL(void, X##print, magma_int_t m, magma_int_t n, const T* A, magma_int_t lda) \
  GETRF_MAGMA_CALL(void, X##print_gpu, magma_int_t m, magma_int_t n, const T* dA, magma_int_t ldda, magma_queue_t queue)
GETRF_MAGMA_PRECISIONS(GETRF_MAGMA_PRINTS)

#ifdef __cplusplus
}
#endif

#endif
