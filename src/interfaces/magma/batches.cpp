// MAGMA's batches, on the queue's device and stream.
#include <algorithm>
#include <array>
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
  Int result = with_handle(queue, [&](getrf_handle_t handle) { return routine(handle, ours(arguments)...); });
  if (result == -1) result = GETRF_ERROR_SETTING;  // the queue is another device's
  result = translate(result < 0 && result > GETRF_ERROR_SETTING ? result + 1 : result);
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

/// Pivots on the queue's device, for the routines whose callers have none.
class OwnPivots {
 public:
  /// With `identity`, all members share pivots that exchange no rows. A bad size is left for the routine to refuse.
  OwnPivots(const char* call, Int n, Int count, bool identity, magma_queue_t queue)
      : status(wait_for_queue(call, queue)) {
    if (status != 0 || n <= 0 || count <= 0) return;
    const size_t each = sizeof(Int) * n;
    const size_t bytes = each + sizeof(Int*) > PTRDIFF_MAX / static_cast<size_t>(count)
                             ? SIZE_MAX
                             : sizeof(Int*) * count + each * (identity ? 1 : count);
    const getrf_int_t allocated = getrf_malloc_device(magma_queue_get_device(queue), bytes, &memory_);
    status = allocation_result(allocated, MAGMA_ERR_DEVICE_ALLOC);
    if (status != 0) return;
    Int* const first = reinterpret_cast<Int*>(array() + count);
    set_pointers(call, array(), first, identity ? 0 : n, count, queue);
    const auto rows = identity_pivots(identity ? n : 0);
    if (rows != nullptr && identity) magma_isetvector(n, rows.get(), 1, first, 1, queue);
    status = rows != nullptr ? take_failure() : MAGMA_ERR_HOST_ALLOC;
  }
  OwnPivots(const OwnPivots&) = delete;
  OwnPivots& operator=(const OwnPivots&) = delete;
  ~OwnPivots() { check("magma_free", getrf_free_device(memory_)); }

  [[nodiscard]] Int** array() const { return static_cast<Int**>(memory_); }

  Int status;  ///< MAGMA's code

 private:
  void* memory_ = nullptr;
};

template <class Getrs, class T>
Int getrs_nopiv_batch(const char* call, Getrs getrs, magma_trans_t trans, Int n, Int nrhs, T* const* dA_array, Int ldda,
                      T* const* dB_array, Int lddb, Int count, magma_queue_t queue) {
  const OwnPivots pivots(call, n, count, true, queue);
  if (pivots.status != 0) return pivots.status;
  Int* const* const ipiv = pivots.array();
  return renumber(run(call, getrs, queue, true, trans, n, nrhs, dA_array, ldda, ipiv, dB_array, lddb, count),
                  {1, 2, 3, 4, 5, 0, 6, 7, 8, 9});
}

template <class Getrf, class Getrs, class T>
Int gesv_nopiv_batch(const char* call, Getrf getrf, Getrs getrs, Int n, Int nrhs, T* const* dA_array, Int ldda,
                     T* const* dB_array, Int lddb, Int* dinfo_array, Int count, magma_queue_t queue) {
  if (const Int bad = check_nopiv_solve(n, nrhs, ldda, dB_array == nullptr && count > 0, lddb); bad != 0) return bad;
  if (nrhs == 0) n = 0;  // MAGMA then factors nothing
  const OwnPivots pivots(call, n, count, true, queue);
  if (pivots.status != 0) return pivots.status;
  Int* const* const ipiv = pivots.array();
  const Int result = run(call, getrf, queue, false, n, n, dA_array, ldda, dinfo_array, count);
  if (result != 0) return renumber(result, {1, 1, 3, 4, 7, 8});
  return renumber(run(call, getrs, queue, true, MagmaNoTrans, n, nrhs, dA_array, ldda, ipiv, dB_array, lddb, count),
                  {0, 1, 2, 3, 4, 0, 5, 6, 7, 8});
}

/// MAGMA's gbtrs leaves its infos alone, and they may be gbtrf's. `solve` gets others, whose only news is a bad pivot.
template <class Solve>
Int with_own_infos(const char* call, Int count, magma_queue_t queue, Solve solve) {
  if (const Int failure = wait_for_queue(call, queue); failure != 0) return failure;
  void* memory = nullptr;
  const size_t entries = std::clamp<int64_t>(count, 0, PTRDIFF_MAX / sizeof(Int));
  Int result = allocation_result(getrf_malloc_pinned(entries * sizeof(Int), &memory), MAGMA_ERR_HOST_ALLOC);
  Int* const infos = static_cast<Int*>(memory);
  if (result == 0) result = solve(infos);
  if (result == 0 && std::any_of(infos, infos + entries, [](Int info) { return info != 0; })) result = -9;
  check("magma_free_pinned", getrf_free_pinned(memory));
  return result;
}

template <class Gesv, class T>
Int gesv_rbt_batch(const char* call, Gesv gesv, Int n, Int nrhs, T* const* dA_array, Int ldda, T* const* dB_array,
                   Int lddb, Int* dinfo_array, Int count, magma_queue_t queue) {
  if (n > 0 && nrhs == 0) n = 0;
  const OwnPivots pivots(call, n, count, false, queue);
  if (pivots.status != 0) return pivots.status;
  Int* const* const ipiv = pivots.array();
  return renumber(run(call, gesv, queue, true, n, nrhs, dA_array, ldda, ipiv, dB_array, lddb, dinfo_array, count),
                  {1, 2, 3, 4, 0, 5, 6, 7, 8});
}

/// Checks the sizes of magma_Xgetrf_vbatched on the host, and finds the largest. Returns MAGMA's code.
Int find_bounds(const char* call, std::array<const Int*, 3> arrays, Int count, magma_queue_t queue, Int& max_m,
                Int& max_n) {
  if (count <= 0) return count < 0 ? -7 : 0;
  if (const Int failure = wait_for_queue(call, queue); failure != 0) return failure;
  const OnQueueDevice device(call, queue);
  std::array<std::unique_ptr<Int[]>, 3> copies;
  constexpr std::array positions{1, 2, 4};
  for (size_t k = 0; k < copies.size(); ++k) {
    copies[k].reset(new (std::nothrow) Int[count]);
    if (copies[k] == nullptr) return MAGMA_ERR_HOST_ALLOC;
    const Int result = translate(getrf_get_matrix(count, 1, sizeof(Int), arrays[k], count, copies[k].get(), count));
    if (result != 0) return renumber(result, {0, 0, 0, positions[k]});
    for (Int i = 0; i < count; ++i) {
      if (copies[k][i] < (k < 2 ? 0 : std::max<Int>(1, copies[0][i]))) return -positions[k];
    }
  }
  max_m = *std::max_element(copies[0].get(), copies[0].get() + count);
  max_n = *std::max_element(copies[1].get(), copies[1].get() + count);
  return 0;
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

#define DEFINE_BATCHES_WITHOUT_PIVOTS(X, T)                                                                        \
  Int magma_##X##getrf_nopiv_batched(Int m, Int n, T* const* dA_array, Int ldda, Int* dinfo_array, Int count,      \
                                     magma_queue_t queue) {                                                        \
    return run(__func__, getrf_##X##getrf_nopiv_batched, queue, true, m, n, dA_array, ldda, dinfo_array, count);   \
  }                                                                                                                \
  Int magma_##X##getrs_nopiv_batched(magma_trans_t trans, Int n, Int nrhs, T* const* dA_array, Int ldda,           \
                                     T* const* dB_array, Int lddb, Int* /*dinfo_array*/, Int count,                \
                                     magma_queue_t queue) {                                                        \
    return getrs_nopiv_batch(__func__, getrf_private_##X##getrs_batched, trans, n, nrhs, dA_array, ldda, dB_array, \
                             lddb, count, queue);                                                                  \
  }                                                                                                                \
  Int magma_##X##gesv_nopiv_batched(Int n, Int nrhs, T* const* dA_array, Int ldda, T* const* dB_array, Int lddb,   \
                                    Int* dinfo_array, Int count, magma_queue_t queue) {                            \
    return gesv_nopiv_batch(__func__, getrf_##X##getrf_nopiv_batched, getrf_private_##X##getrs_batched, n, nrhs,   \
                            dA_array, ldda, dB_array, lddb, dinfo_array, count, queue);                            \
  }                                                                                                                \
  Int magma_##X##gesv_rbt_batched(Int n, Int nrhs, T* const* dA_array, Int ldda, T* const* dB_array, Int lddb,     \
                                  Int* dinfo_array, Int count, magma_queue_t queue) {                              \
    return gesv_rbt_batch(__func__, getrf_##X##gesv_batched, n, nrhs, dA_array, ldda, dB_array, lddb, dinfo_array, \
                          count, queue);                                                                           \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_BATCHES_WITHOUT_PIVOTS)

#define DEFINE_VBATCHES(X, T)                                                                                          \
  Int magma_##X##getrf_vbatched(const Int* d_m, const Int* d_n, T* const* dA_array, const Int* d_ldda,                 \
                                Int* const* dipiv_array, Int* dinfo_array, Int count, magma_queue_t queue) {           \
    Int max_m = 0, max_n = 0;                                                                                          \
    if (const Int bad = find_bounds(__func__, {d_m, d_n, d_ldda}, count, queue, max_m, max_n); bad != 0) return bad;   \
    const Int result = run(__func__, getrf_##X##getrf_vbatched, queue, true, max_m, max_n, d_m, d_n, dA_array, d_ldda, \
                           dipiv_array, dinfo_array, count);                                                           \
    return renumber(result, {1, 2, 1, 2, 3, 4, 5, 6, 7});                                                              \
  }                                                                                                                    \
  Int magma_##X##getrf_vbatched_max_nocheck(                                                                           \
      const Int* d_m, const Int* d_n, const Int* /*d_minmn*/, Int max_m, Int max_n, Int /*max_minmn*/,                 \
      Int /*max_mxn*/, Int /*nb*/, Int /*recnb*/, T* const* dA_array, const Int* d_ldda, Int* const* dipiv_array,      \
      Int* const* /*dpivinfo_array*/, Int* dinfo_array, Int count, magma_queue_t queue) {                              \
    const Int result = run(__func__, getrf_##X##getrf_vbatched, queue, false, max_m, max_n, d_m, d_n, dA_array,        \
                           d_ldda, dipiv_array, dinfo_array, count);                                                   \
    return renumber(result, {4, 5, 1, 2, 10, 11, 12, 14, 15});                                                         \
  }                                                                                                                    \
  Int magma_##X##getrf_vbatched_max_nocheck_work(const Int* d_m, const Int* d_n, Int max_m, Int max_n,                 \
                                                 Int /*max_minmn*/, Int /*max_mxn*/, T* const* dA_array,               \
                                                 const Int* d_ldda, Int* const* dipiv_array, Int* dinfo_array,         \
                                                 void* /*work*/, Int* lwork, Int count, magma_queue_t queue) {         \
    if (lwork == nullptr) return -12;                                                                                  \
    if (*lwork < 0) return *lwork = 0;                                                                                 \
    const Int result = run(__func__, getrf_##X##getrf_vbatched, queue, false, max_m, max_n, d_m, d_n, dA_array,        \
                           d_ldda, dipiv_array, dinfo_array, count);                                                   \
    return renumber(result, {3, 4, 1, 2, 7, 8, 9, 10, 13});                                                            \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_VBATCHES)

#define DEFINE_BAND_BATCHES(X, T)                                                                                      \
  Int magma_##X##gbtrf_batched_strided(Int m, Int n, Int kl, Int ku, T* dAB, Int lddab, Int strideAB, Int* dipiv,      \
                                       Int stride_piv, Int* dinfo_array, Int count, magma_queue_t queue) {             \
    return run(__func__, getrf_private_##X##band_batch, queue, true, __func__, true, false, 'N', m, n, kl, ku, 0, dAB, \
               lddab, strideAB, dipiv, stride_piv, nullptr, 1, 0, dinfo_array, count);                                 \
  }                                                                                                                    \
  Int magma_##X##gbtrs_batched_strided(magma_trans_t trans, Int n, Int kl, Int ku, Int nrhs, T* dAB, Int lddab,        \
                                       Int strideAB, Int* dipiv, Int stride_piv, T* dB, Int lddb, Int strideB,         \
                                       Int* /*dinfo_array*/, Int count, magma_queue_t queue) {                         \
    const char* const call = __func__;                                                                                 \
    return with_own_infos(call, count, queue, [&](Int* infos) {                                                        \
      return run(call, getrf_private_##X##band_batch, queue, true, call, false, true, trans, n, n, kl, ku, nrhs, dAB,  \
                 lddab, strideAB, dipiv, stride_piv, dB, lddb, strideB, infos, count);                                 \
    });                                                                                                                \
  }                                                                                                                    \
  Int magma_##X##gbsv_batched_strided(Int n, Int kl, Int ku, Int nrhs, T* dAB, Int lddab, Int strideAB, Int* dipiv,    \
                                      Int stride_piv, T* dB, Int lddb, Int strideB, Int* dinfo_array, Int count,       \
                                      magma_queue_t queue) {                                                           \
    return run(__func__, getrf_private_##X##band_batch, queue, true, __func__, true, true, 'N', n, n, kl, ku, nrhs,    \
               dAB, lddab, strideAB, dipiv, stride_piv, dB, lddb, strideB, dinfo_array, count);                        \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_BAND_BATCHES)
