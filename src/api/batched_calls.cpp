// The calls of <getrf/batched.h>, in four precisions.
#include <getrf/batched.h>

#include <optional>

#include "api/batch_arguments.hpp"
#include "api/for_magma.hpp"

namespace getrf::api {
namespace {

using Size = BatchArguments::Size;

/// Without `ipiv` it does not pivot.
template <class T>
Int getrf_batch(const char* name, getrf_handle_t handle, Size m, Size n, BatchMatrices a,
                std::optional<const void*> ipiv, Int* d_info, int64_t count) {
  const BatchArguments arguments{.routine = Batch::Routine::getrf,
                                 .m = m,
                                 .n = n,
                                 .a = a,
                                 .pivoting = ipiv.has_value(),
                                 .ipiv = ipiv.value_or(nullptr)};
  return enqueue_batch<T>(name, handle, arguments, d_info, count);
}

/// The other routines. MAGMA's getrs and getri have no `d_info`.
template <class T>
Int square_batch(const char* name, getrf_handle_t handle, Batch::Routine routine, char trans, Size n, Size nrhs,
                 BatchMatrices a, const void* ipiv, BatchMatrices b, std::optional<Int*> d_info, int64_t count) {
  const BatchArguments arguments{.routine = routine,
                                 .trans = trans,
                                 .n = n,
                                 .nrhs = nrhs,
                                 .a = a,
                                 .ipiv = ipiv,
                                 .b = b,
                                 .has_info = d_info.has_value()};
  return enqueue_batch<T>(name, handle, arguments, d_info.value_or(nullptr), count);
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;
using BatchRoutine = getrf::Batch::Routine;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(P, T)                                                                                             \
  Int getrf_##P##getrf_strided(getrf_handle_t handle, Int m, Int n, T* dA, Int ldda, int64_t strideA, Int* d_ipiv,     \
                               Int* d_info, int64_t count) {                                                           \
    return getrf_batch<T>(__func__, handle, {m}, {n}, strided("dA", dA, ldda, strideA), d_ipiv, d_info, count);        \
  }                                                                                                                    \
  Int getrf_##P##getrf_nopiv_strided(getrf_handle_t handle, Int m, Int n, T* dA, Int ldda, int64_t strideA,            \
                                     Int* d_info, int64_t count) {                                                     \
    return getrf_batch<T>(__func__, handle, {m}, {n}, strided("dA", dA, ldda, strideA), std::nullopt, d_info, count);  \
  }                                                                                                                    \
  Int getrf_##P##getrs_strided(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, Int ldda,              \
                               int64_t strideA, const Int* d_ipiv, T* dB, Int lddb, int64_t strideB, Int* d_info,      \
                               int64_t count) {                                                                        \
    return square_batch<T>(__func__, handle, BatchRoutine::getrs, trans, {n}, {nrhs},                                  \
                           strided("dA", dA, ldda, strideA), d_ipiv, strided("dB", dB, lddb, strideB), d_info, count); \
  }                                                                                                                    \
  Int getrf_##P##gesv_strided(getrf_handle_t handle, Int n, Int nrhs, T* dA, Int ldda, int64_t strideA, Int* d_ipiv,   \
                              T* dB, Int lddb, int64_t strideB, Int* d_info, int64_t count) {                          \
    return square_batch<T>(__func__, handle, BatchRoutine::gesv, 'N', {n}, {nrhs}, strided("dA", dA, ldda, strideA),   \
                           d_ipiv, strided("dB", dB, lddb, strideB), d_info, count);                                   \
  }                                                                                                                    \
  Int getrf_##P##getri_strided(getrf_handle_t handle, Int n, const T* dA, Int ldda, int64_t strideA,                   \
                               const Int* d_ipiv, T* dX, Int lddx, int64_t strideX, Int* d_info, int64_t count) {      \
    return square_batch<T>(__func__, handle, BatchRoutine::getri, 'N', {n}, {}, strided("dA", dA, ldda, strideA),      \
                           d_ipiv, strided("dX", dX, lddx, strideX), d_info, count);                                   \
  }                                                                                                                    \
  Int getrf_##P##getrf_batched(getrf_handle_t handle, Int m, Int n, T* const* dA_array, Int ldda,                      \
                               Int* const* d_ipiv_array, Int* d_info, int64_t count) {                                 \
    return getrf_batch<T>(__func__, handle, {m}, {n}, pointers("dA_array", dA_array, ldda), d_ipiv_array, d_info,      \
                          count);                                                                                      \
  }                                                                                                                    \
  Int getrf_##P##getrf_nopiv_batched(getrf_handle_t handle, Int m, Int n, T* const* dA_array, Int ldda, Int* d_info,   \
                                     int64_t count) {                                                                  \
    return getrf_batch<T>(__func__, handle, {m}, {n}, pointers("dA_array", dA_array, ldda), std::nullopt, d_info,      \
                          count);                                                                                      \
  }                                                                                                                    \
  Int getrf_##P##getrs_batched(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* const* dA_array, Int ldda, \
                               const Int* const* d_ipiv_array, T* const* dB_array, Int lddb, Int* d_info,              \
                               int64_t count) {                                                                        \
    return square_batch<T>(__func__, handle, BatchRoutine::getrs, trans, {n}, {nrhs},                                  \
                           pointers("dA_array", dA_array, ldda), d_ipiv_array, pointers("dB_array", dB_array, lddb),   \
                           d_info, count);                                                                             \
  }                                                                                                                    \
  Int getrf_private_##P##getrs_batched(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* const* dA_array,   \
                                       Int ldda, const Int* const* d_ipiv_array, T* const* dB_array, Int lddb,         \
                                       int64_t count) {                                                                \
    return square_batch<T>("getrf_" #P "getrs_batched", handle, BatchRoutine::getrs, trans, {n}, {nrhs},               \
                           pointers("dA_array", dA_array, ldda), d_ipiv_array, pointers("dB_array", dB_array, lddb),   \
                           std::nullopt, count);                                                                       \
  }                                                                                                                    \
  Int getrf_##P##gesv_batched(getrf_handle_t handle, Int n, Int nrhs, T* const* dA_array, Int ldda,                    \
                              Int* const* d_ipiv_array, T* const* dB_array, Int lddb, Int* d_info, int64_t count) {    \
    return square_batch<T>(__func__, handle, BatchRoutine::gesv, 'N', {n}, {nrhs},                                     \
                           pointers("dA_array", dA_array, ldda), d_ipiv_array, pointers("dB_array", dB_array, lddb),   \
                           d_info, count);                                                                             \
  }                                                                                                                    \
  Int getrf_##P##getri_batched(getrf_handle_t handle, Int n, const T* const* dA_array, Int ldda,                       \
                               const Int* const* d_ipiv_array, T* const* dX_array, Int lddx, Int* d_info,              \
                               int64_t count) {                                                                        \
    return square_batch<T>(__func__, handle, BatchRoutine::getri, 'N', {n}, {}, pointers("dA_array", dA_array, ldda),  \
                           d_ipiv_array, pointers("dX_array", dX_array, lddx), d_info, count);                         \
  }                                                                                                                    \
  Int getrf_private_##P##getri_batched(getrf_handle_t handle, Int n, const T* const* dA_array, Int ldda,               \
                                       const Int* const* d_ipiv_array, T* const* dX_array, Int lddx, int64_t count) {  \
    return square_batch<T>("getrf_" #P "getri_batched", handle, BatchRoutine::getri, 'N', {n}, {},                     \
                           pointers("dA_array", dA_array, ldda), d_ipiv_array, pointers("dX_array", dX_array, lddx),   \
                           std::nullopt, count);                                                                       \
  }                                                                                                                    \
  Int getrf_##P##getrf_vbatched(getrf_handle_t handle, Int max_m, Int max_n, const Int* d_m, const Int* d_n,           \
                                T* const* dA_array, const Int* d_ldda, Int* const* d_ipiv_array, Int* d_info,          \
                                int64_t count) {                                                                       \
    return getrf_batch<T>(__func__, handle, {max_m, d_m}, {max_n, d_n}, pointers("dA_array", dA_array, d_ldda),        \
                          d_ipiv_array, d_info, count);                                                                \
  }                                                                                                                    \
  Int getrf_##P##getrs_vbatched(getrf_handle_t handle, char trans, Int max_n, Int max_nrhs, const Int* d_n,            \
                                const Int* d_nrhs, const T* const* dA_array, const Int* d_ldda,                        \
                                const Int* const* d_ipiv_array, T* const* dB_array, const Int* d_lddb, Int* d_info,    \
                                int64_t count) {                                                                       \
    return square_batch<T>(__func__, handle, BatchRoutine::getrs, trans, {max_n, d_n}, {max_nrhs, d_nrhs},             \
                           pointers("dA_array", dA_array, d_ldda), d_ipiv_array,                                       \
                           pointers("dB_array", dB_array, d_lddb), d_info, count);                                     \
  }                                                                                                                    \
  Int getrf_##P##gesv_vbatched(getrf_handle_t handle, Int max_n, Int max_nrhs, const Int* d_n, const Int* d_nrhs,      \
                               T* const* dA_array, const Int* d_ldda, Int* const* d_ipiv_array, T* const* dB_array,    \
                               const Int* d_lddb, Int* d_info, int64_t count) {                                        \
    return square_batch<T>(__func__, handle, BatchRoutine::gesv, 'N', {max_n, d_n}, {max_nrhs, d_nrhs},                \
                           pointers("dA_array", dA_array, d_ldda), d_ipiv_array,                                       \
                           pointers("dB_array", dB_array, d_lddb), d_info, count);                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float)
DEFINE_CALLS(d, double)
DEFINE_CALLS(c, getrf_complex_float)
DEFINE_CALLS(z, getrf_complex_double)
