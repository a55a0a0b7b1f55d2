/* Memory and copies. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_MEMORY_H
#define GETRF_MEMORY_H

#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Allocates bytes on a logical device. Stores null in *pointer for 0 bytes and on failure. */
getrf_int_t getrf_malloc_device(getrf_int_t device, size_t bytes, void** pointer) GETRF_SYMBOL(getrf_malloc_device);

/* Frees what getrf_malloc_device gave; null is allowed. */
getrf_int_t getrf_free_device(void* pointer) GETRF_SYMBOL(getrf_free_device);

/* Allocates page-locked host memory, which devices copy at full speed. Stores null for 0 bytes and on failure. */
getrf_int_t getrf_malloc_pinned(size_t bytes, void** pointer) GETRF_SYMBOL(getrf_malloc_pinned);

/* Frees what getrf_malloc_pinned gave; null is allowed. */
getrf_int_t getrf_free_pinned(void* pointer) GETRF_SYMBOL(getrf_free_pinned);

/* Copies an m x n matrix with elements of element_size bytes from the host to a device. */
getrf_int_t getrf_set_matrix(getrf_int_t m, getrf_int_t n, size_t element_size, const void* A, getrf_int_t lda,
                             void* dA, getrf_int_t ldda) GETRF_SYMBOL(getrf_set_matrix);

/* Copies a matrix from a device to the host. */
getrf_int_t getrf_get_matrix(getrf_int_t m, getrf_int_t n, size_t element_size, const void* dA, getrf_int_t ldda,
                             void* A, getrf_int_t lda) GETRF_SYMBOL(getrf_get_matrix);

/* Copies a host matrix into the block-cyclic layout of getrf_Xgetrf_mgpu. d_lA points to an array of ngpu device
 * pointers of any element type. */
getrf_int_t getrf_scatter_matrix(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_int_t nb, size_t element_size,
                                 const void* A, getrf_int_t lda, const void* d_lA, getrf_int_t ldda)
    GETRF_SYMBOL(getrf_scatter_matrix);

/* Copies a matrix from the block-cyclic layout to the host. */
getrf_int_t getrf_gather_matrix(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_int_t nb, size_t element_size,
                                const void* d_lA, getrf_int_t ldda, void* A, getrf_int_t lda)
    GETRF_SYMBOL(getrf_gather_matrix);

/* How many of n columns, dealt out to ngpu devices nb at a time, lie on the given one; -i if argument i is bad. */
getrf_int_t getrf_local_columns(getrf_int_t ngpu, getrf_int_t n, getrf_int_t nb, getrf_int_t device)
    GETRF_SYMBOL(getrf_local_columns);

#ifdef __cplusplus
}
#endif

#endif
