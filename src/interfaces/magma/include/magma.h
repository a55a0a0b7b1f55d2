/* MAGMA's older interface. It differs from magma_v2.h in the calls below, which take no queue or no device. */
#ifndef GETRF_MAGMA_H
#define GETRF_MAGMA_H

/* Its programs count on getting cuBLAS's older interface, unless they have chosen the newer one. */
#if __has_include(<cublas.h>) && !defined(CUBLAS_V2_H_)
#include <cublas.h>
#endif

#include "magma_v2.h"

#define MagmaUpperLowerStr MagmaFullStr
#define MAGMA_C_CNJG MAGMA_C_CONJ
#define MAGMA_Z_CNJG MAGMA_Z_CONJ

/* A null queue stands for the default stream of the current device. */
#define magma_queue_create(queue) magma_queue_create(magma_queue_get_device(NULL), queue)

#define magma_setmatrix(...) magma_setmatrix(__VA_ARGS__, NULL)
#define magma_getmatrix(...) magma_getmatrix(__VA_ARGS__, NULL)
#define magma_setvector(...) magma_setvector(__VA_ARGS__, NULL)
#define magma_getvector(...) magma_getvector(__VA_ARGS__, NULL)
#define magma_ssetmatrix(...) magma_ssetmatrix(__VA_ARGS__, NULL)
#define magma_sgetmatrix(...) magma_sgetmatrix(__VA_ARGS__, NULL)
#define magma_ssetvector(...) magma_ssetvector(__VA_ARGS__, NULL)
#define magma_sgetvector(...) magma_sgetvector(__VA_ARGS__, NULL)
#define magma_dsetmatrix(...) magma_dsetmatrix(__VA_ARGS__, NULL)
#define magma_dgetmatrix(...) magma_dgetmatrix(__VA_ARGS__, NULL)
#define magma_dsetvector(...) magma_dsetvector(__VA_ARGS__, NULL)
#define magma_dgetvector(...) magma_dgetvector(__VA_ARGS__, NULL)
#define magma_csetmatrix(...) magma_csetmatrix(__VA_ARGS__, NULL)
#define magma_cgetmatrix(...) magma_cgetmatrix(__VA_ARGS__, NULL)
#define magma_csetvector(...) magma_csetvector(__VA_ARGS__, NULL)
#define magma_cgetvector(...) magma_cgetvector(__VA_ARGS__, NULL)
#define magma_zsetmatrix(...) magma_zsetmatrix(__VA_ARGS__, NULL)
#define magma_zgetmatrix(...) magma_zgetmatrix(__VA_ARGS__, NULL)
#define magma_zsetvector(...) magma_zsetvector(__VA_ARGS__, NULL)
#define magma_zgetvector(...) magma_zgetvector(__VA_ARGS__, NULL)
#define magma_isetmatrix(...) magma_isetmatrix(__VA_ARGS__, NULL)
#define magma_igetmatrix(...) magma_igetmatrix(__VA_ARGS__, NULL)
#define magma_isetvector(...) magma_isetvector(__VA_ARGS__, NULL)
#define magma_igetvector(...) magma_igetvector(__VA_ARGS__, NULL)

#define magma_sgemv(...) magma_sgemv(__VA_ARGS__, NULL)
#define magma_dgemv(...) magma_dgemv(__VA_ARGS__, NULL)
#define magma_cgemv(...) magma_cgemv(__VA_ARGS__, NULL)
#define magma_zgemv(...) magma_zgemv(__VA_ARGS__, NULL)

/* The asynchronous copies keep their queue. */
#undef magma_setmatrix_async
#undef magma_getmatrix_async
#undef magma_setvector_async
#undef magma_getvector_async
#define magma_setmatrix_async(...) (magma_setmatrix)(__VA_ARGS__)
#define magma_getmatrix_async(...) (magma_getmatrix)(__VA_ARGS__)
#define magma_setvector_async(...) (magma_setvector)(__VA_ARGS__)
#define magma_getvector_async(...) (magma_getvector)(__VA_ARGS__)

#define GETRF_MAGMA_V1_CYCLIC(verb, m, n, from, ld_from, to, ld_to, ngpu, nb) \
  (magma_##verb##matrix_1D_col_bcyclic)(ngpu, m, n, nb, from, ld_from, to, ld_to, NULL)
#define magma_ssetmatrix_1D_col_bcyclic(...) GETRF_MAGMA_V1_CYCLIC(sset, __VA_ARGS__)
#define magma_sgetmatrix_1D_col_bcyclic(...) GETRF_MAGMA_V1_CYCLIC(sget, __VA_ARGS__)
#define magma_dsetmatrix_1D_col_bcyclic(...) GETRF_MAGMA_V1_CYCLIC(dset, __VA_ARGS__)
#define magma_dgetmatrix_1D_col_bcyclic(...) GETRF_MAGMA_V1_CYCLIC(dget, __VA_ARGS__)
#define magma_csetmatrix_1D_col_bcyclic(...) GETRF_MAGMA_V1_CYCLIC(cset, __VA_ARGS__)
#define magma_cgetmatrix_1D_col_bcyclic(...) GETRF_MAGMA_V1_CYCLIC(cget, __VA_ARGS__)
#define magma_zsetmatrix_1D_col_bcyclic(...) GETRF_MAGMA_V1_CYCLIC(zset, __VA_ARGS__)
#define magma_zgetmatrix_1D_col_bcyclic(...) GETRF_MAGMA_V1_CYCLIC(zget, __VA_ARGS__)

#endif
