// MAGMA's batches, on the queue's device and stream.
#include <memory>
#include <new>

#include "api/for_magma.hpp"
#include "arguments.hpp"
#include "queue.hpp"
#include "status.hpp"

using namespace getrf::magma;
using Int = magma_int_t;

namespace {

/// MAGMA's batches wait for the queue, and its programs count on that, except where one small kernel does all the work.
constexpr Int largest_without_waiting = 32;

/// Calls a routine of libgetrf, unless a copy or the like has failed. Its handle shifts the other arguments by one.
template <class Routine, class... Arguments>
Int run(const char* call, Routine routine, magma_queue_t queue, bool waits, Arguments... arguments) {
  const OnQueueDevice device(call, queue);
  if (take_failure() != MAGMA_SUCCESS) return MAGMA_ERR;
  getrf_handle_t handle = nullptr;
  if (const Int result = getrf_private_create_for_queue(&handle); result != 0) return translate(result);
  Int result = getrf_set_stream(handle, magma_queue_get_cuda_stream(queue));
  if (result == 0) result = routine(handle, ours(arguments)...);
  if (result == -1) result = GETRF_ERROR_SETTING;  // the queue is another device's
  result = translate(result < 0 && result > GETRF_ERROR_SETTING ? result + 1 : result);
  getrf_destroy(handle);
  if (result != 0) return result;
  if (waits && !device.is_captured()) device.synchronize();
  return take_failure();
}

template <class T>
void set_pointers(const char* call, T** array, T* first, Int stride, Int count, magma_queue_t queue) {
  if (count < 0) return fail(call, "the count is negative");
  const std::unique_ptr<T*[]> pointers(new (std::nothrow) T*[count]);
  if (pointers == nullptr) return fail(call, getrf_strerror(GETRF_ERROR_HOST_MEMORY));
  for (Int i = 0; i < count; ++i) pointers[i] = first + int64_t{i} * stride;
  magma_setvector(count, sizeof(T*), pointers.get(), 1, array, 1, queue);
}

}  // namespace

#define DEFINE_SET_POINTER(X, T)                                                                       \
  void magma_##X##set_pointer(T** array, T* first, Int ld, Int row, Int column, Int stride, Int count, \
                              magma_queue_t queue) {                                                   \
    set_pointers(__func__, array, first + row + int64_t{column} * ld, stride, count, queue);           \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_SET_POINTER)
DEFINE_SET_POINTER(i, Int)

#define DEFINE_BATCHES(X, T)                                                                                          \
  Int magma_##X##getrf_batched(Int m, Int n, T* const* dA_array, Int ldda, Int* const* dipiv_array, Int* dinfo_array, \
                               Int count, magma_queue_t queue) {                                                      \
    const bool waits = m != n || n > largest_without_waiting;                                                         \
    return run(__func__, getrf_##X##getrf_batched, queue, waits, m, n, dA_array, ldda, dipiv_array, dinfo_array,      \
               count);                                                                                                \
  }                                                                                                                   \
  Int magma_##X##getrs_batched(magma_trans_t trans, Int n, Int nrhs, T* const* dA_array, Int ldda,                    \
                               Int* const* dipiv_array, T* const* dB_array, Int lddb, Int count,                      \
                               magma_queue_t queue) {                                                                 \
    if (count < 0 || queue == nullptr) return count < 0 ? -9 : -10;                                                   \
    return run(__func__, getrf_private_##X##getrs_batched, queue, true, trans, n, nrhs, dA_array, ldda, dipiv_array,  \
               dB_array, lddb, count);                                                                                \
  }                                                                                                                   \
  Int magma_##X##gesv_batched(Int n, Int nrhs, T* const* dA_array, Int ldda, Int* const* dipiv_array,                 \
                              T* const* dB_array, Int lddb, Int* dinfo_array, Int count, magma_queue_t queue) {       \
    const bool waits = nrhs > 1 || n > largest_without_waiting;                                                       \
    return run(__func__, getrf_##X##gesv_batched, queue, waits, n, nrhs, dA_array, ldda, dipiv_array, dB_array, lddb, \
               dinfo_array, count);                                                                                   \
  }                                                                                                                   \
  Int magma_##X##getri_outofplace_batched(Int n, T* const* dA_array, Int ldda, Int* const* dipiv_array,               \
                                          T* const* dX_array, Int lddx, Int* /*dinfo_array*/, Int count,              \
                                          magma_queue_t queue) {                                                      \
    return run(__func__, getrf_private_##X##getri_batched, queue, true, n, dA_array, ldda, dipiv_array, dX_array,     \
               lddx, count);                                                                                          \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_BATCHES)
