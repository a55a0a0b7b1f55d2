// The calls of <getrf/batched.h>, in four precisions.
#include <getrf/batched.h>

#include "api/batch_arguments.hpp"
#include "api/for_magma.hpp"

using getrf::api::enqueue_batch;
using getrf::api::Int;
using getrf::api::pointers;
using getrf::api::strided;
using BatchRoutine = getrf::Batch::Routine;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(P, T)                                                                                             \
  Int getrf_##P##getrf_strided(getrf_handle_t handle, Int m, Int n, T* dA, Int ldda, int64_t strideA, Int* d_ipiv,     \
                               Int* d_info, int64_t count) {                                                           \
    return enqueue_batch<T>(                                                                                           \
        __func__, handle,                                                                                              \
        {.routine = BatchRoutine::getrf, .m = {m}, .n = {n}, .a = strided("dA", dA, ldda, strideA), .ipiv = d_ipiv},   \
        d_info, count);                                                                                                \
  }                                                                                                                    \
  Int getrf_##P##getrf_nopiv_strided(getrf_handle_t handle, Int m, Int n, T* dA, Int ldda, int64_t strideA,            \
                                     Int* d_info, int64_t count) {                                                     \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getrf,                                                           \
                             .m = {m},                                                                                 \
                             .n = {n},                                                                                 \
                             .a = strided("dA", dA, ldda, strideA),                                                    \
                             .pivoting = false},                                                                       \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##getrs_strided(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, Int ldda,              \
                               int64_t strideA, const Int* d_ipiv, T* dB, Int lddb, int64_t strideB, Int* d_info,      \
                               int64_t count) {                                                                        \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getrs,                                                           \
                             .trans = trans,                                                                           \
                             .n = {n},                                                                                 \
                             .nrhs = {nrhs},                                                                           \
                             .a = strided("dA", dA, ldda, strideA),                                                    \
                             .ipiv = d_ipiv,                                                                           \
                             .b = strided("dB", dB, lddb, strideB)},                                                   \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##gesv_strided(getrf_handle_t handle, Int n, Int nrhs, T* dA, Int ldda, int64_t strideA, Int* d_ipiv,   \
                              T* dB, Int lddb, int64_t strideB, Int* d_info, int64_t count) {                          \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::gesv,                                                            \
                             .n = {n},                                                                                 \
                             .nrhs = {nrhs},                                                                           \
                             .a = strided("dA", dA, ldda, strideA),                                                    \
                             .ipiv = d_ipiv,                                                                           \
                             .b = strided("dB", dB, lddb, strideB)},                                                   \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##getri_strided(getrf_handle_t handle, Int n, const T* dA, Int ldda, int64_t strideA,                   \
                               const Int* d_ipiv, T* dX, Int lddx, int64_t strideX, Int* d_info, int64_t count) {      \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getri,                                                           \
                             .n = {n},                                                                                 \
                             .a = strided("dA", dA, ldda, strideA),                                                    \
                             .ipiv = d_ipiv,                                                                           \
                             .b = strided("dX", dX, lddx, strideX)},                                                   \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##getrf_batched(getrf_handle_t handle, Int m, Int n, T* const* dA_array, Int ldda,                      \
                               Int* const* d_ipiv_array, Int* d_info, int64_t count) {                                 \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getrf,                                                           \
                             .m = {m},                                                                                 \
                             .n = {n},                                                                                 \
                             .a = pointers("dA_array", dA_array, ldda),                                                \
                             .ipiv = d_ipiv_array},                                                                    \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##getrf_nopiv_batched(getrf_handle_t handle, Int m, Int n, T* const* dA_array, Int ldda, Int* d_info,   \
                                     int64_t count) {                                                                  \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getrf,                                                           \
                             .m = {m},                                                                                 \
                             .n = {n},                                                                                 \
                             .a = pointers("dA_array", dA_array, ldda),                                                \
                             .pivoting = false},                                                                       \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##getrs_batched(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* const* dA_array, Int ldda, \
                               const Int* const* d_ipiv_array, T* const* dB_array, Int lddb, Int* d_info,              \
                               int64_t count) {                                                                        \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getrs,                                                           \
                             .trans = trans,                                                                           \
                             .n = {n},                                                                                 \
                             .nrhs = {nrhs},                                                                           \
                             .a = pointers("dA_array", dA_array, ldda),                                                \
                             .ipiv = d_ipiv_array,                                                                     \
                             .b = pointers("dB_array", dB_array, lddb)},                                               \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_private_##P##getrs_batched(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* const* dA_array,   \
                                       Int ldda, const Int* const* d_ipiv_array, T* const* dB_array, Int lddb,         \
                                       int64_t count) {                                                                \
    return enqueue_batch<T>("getrf_" #P "getrs_batched", handle,                                                       \
                            {.routine = BatchRoutine::getrs,                                                           \
                             .trans = trans,                                                                           \
                             .n = {n},                                                                                 \
                             .nrhs = {nrhs},                                                                           \
                             .a = pointers("dA_array", dA_array, ldda),                                                \
                             .ipiv = d_ipiv_array,                                                                     \
                             .b = pointers("dB_array", dB_array, lddb),                                                \
                             .has_info = false},                                                                       \
                            nullptr, count);                                                                           \
  }                                                                                                                    \
  Int getrf_##P##gesv_batched(getrf_handle_t handle, Int n, Int nrhs, T* const* dA_array, Int ldda,                    \
                              Int* const* d_ipiv_array, T* const* dB_array, Int lddb, Int* d_info, int64_t count) {    \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::gesv,                                                            \
                             .n = {n},                                                                                 \
                             .nrhs = {nrhs},                                                                           \
                             .a = pointers("dA_array", dA_array, ldda),                                                \
                             .ipiv = d_ipiv_array,                                                                     \
                             .b = pointers("dB_array", dB_array, lddb)},                                               \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##getri_batched(getrf_handle_t handle, Int n, const T* const* dA_array, Int ldda,                       \
                               const Int* const* d_ipiv_array, T* const* dX_array, Int lddx, Int* d_info,              \
                               int64_t count) {                                                                        \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getri,                                                           \
                             .n = {n},                                                                                 \
                             .a = pointers("dA_array", dA_array, ldda),                                                \
                             .ipiv = d_ipiv_array,                                                                     \
                             .b = pointers("dX_array", dX_array, lddx)},                                               \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_private_##P##getri_batched(getrf_handle_t handle, Int n, const T* const* dA_array, Int ldda,               \
                                       const Int* const* d_ipiv_array, T* const* dX_array, Int lddx, int64_t count) {  \
    return enqueue_batch<T>("getrf_" #P "getri_batched", handle,                                                       \
                            {.routine = BatchRoutine::getri,                                                           \
                             .n = {n},                                                                                 \
                             .a = pointers("dA_array", dA_array, ldda),                                                \
                             .ipiv = d_ipiv_array,                                                                     \
                             .b = pointers("dX_array", dX_array, lddx),                                                \
                             .has_info = false},                                                                       \
                            nullptr, count);                                                                           \
  }                                                                                                                    \
  Int getrf_##P##getrf_vbatched(getrf_handle_t handle, Int max_m, Int max_n, const Int* d_m, const Int* d_n,           \
                                T* const* dA_array, const Int* d_ldda, Int* const* d_ipiv_array, Int* d_info,          \
                                int64_t count) {                                                                       \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getrf,                                                           \
                             .m = {max_m, d_m},                                                                        \
                             .n = {max_n, d_n},                                                                        \
                             .varying = true,                                                                          \
                             .a = pointers("dA_array", dA_array, d_ldda),                                              \
                             .ipiv = d_ipiv_array},                                                                    \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##getrs_vbatched(getrf_handle_t handle, char trans, Int max_n, Int max_nrhs, const Int* d_n,            \
                                const Int* d_nrhs, const T* const* dA_array, const Int* d_ldda,                        \
                                const Int* const* d_ipiv_array, T* const* dB_array, const Int* d_lddb, Int* d_info,    \
                                int64_t count) {                                                                       \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::getrs,                                                           \
                             .trans = trans,                                                                           \
                             .n = {max_n, d_n},                                                                        \
                             .nrhs = {max_nrhs, d_nrhs},                                                               \
                             .varying = true,                                                                          \
                             .a = pointers("dA_array", dA_array, d_ldda),                                              \
                             .ipiv = d_ipiv_array,                                                                     \
                             .b = pointers("dB_array", dB_array, d_lddb)},                                             \
                            d_info, count);                                                                            \
  }                                                                                                                    \
  Int getrf_##P##gesv_vbatched(getrf_handle_t handle, Int max_n, Int max_nrhs, const Int* d_n, const Int* d_nrhs,      \
                               T* const* dA_array, const Int* d_ldda, Int* const* d_ipiv_array, T* const* dB_array,    \
                               const Int* d_lddb, Int* d_info, int64_t count) {                                        \
    return enqueue_batch<T>(__func__, handle,                                                                          \
                            {.routine = BatchRoutine::gesv,                                                            \
                             .n = {max_n, d_n},                                                                        \
                             .nrhs = {max_nrhs, d_nrhs},                                                               \
                             .varying = true,                                                                          \
                             .a = pointers("dA_array", dA_array, d_ldda),                                              \
                             .ipiv = d_ipiv_array,                                                                     \
                             .b = pointers("dB_array", dB_array, d_lddb)},                                             \
                            d_info, count);                                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float)
DEFINE_CALLS(d, double)
DEFINE_CALLS(c, getrf_complex_float)
DEFINE_CALLS(z, getrf_complex_double)
