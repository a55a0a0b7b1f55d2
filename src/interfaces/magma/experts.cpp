// MAGMA's expert routines. libgetrf has its own block widths, workspace and streams, so these come down to the others.
#include "queue.hpp"
#include "status.hpp"

using namespace getrf::magma;
using Int = magma_int_t;

namespace {

bool is_mode(magma_mode_t mode) { return mode == MagmaHybrid || mode == MagmaNative; }

/// Answers a query of the workspace, or else runs `routine` after the queues' work, on their device. `position` is
/// that of lwork_host, and `bad` is an earlier argument that only the expert has, if one is bad.
template <class Routine>
Int run_expert(const char* call, Int bad, Int position, Int* lwork_host, Int* lwork_device, const magma_queue_t* queues,
               int count, Int* info, Routine routine) {
  if (lwork_host == nullptr || lwork_device == nullptr)
    return store(lwork_host == nullptr ? -position : -position - 2, info);
  if (*lwork_host < 0 || *lwork_device < 0) {
    *lwork_host = *lwork_device = 0;
    return store(0, info);
  }
  if (bad != 0) return store(-bad, info);
  for (int i = 0; queues != nullptr && i < count; ++i) {
    if (const Int failure = wait_for_queue(call, queues[i]); failure != 0) return store(failure, info);
  }
  const OnQueueDevice device(call, queues != nullptr ? queues[0] : nullptr);
  return routine();
}

}  // namespace

#define DEFINE_EXPERTS(X, T)                                                                                           \
  Int magma_##X##getrf_gpu_expert(Int m, Int n, T* dA, Int ldda, Int* ipiv, Int* info, Int nb, magma_mode_t mode) {    \
    if (nb < 1 || !is_mode(mode)) return store(nb < 1 ? -7 : -8, info);                                                \
    return (mode == MagmaNative ? magma_##X##getrf_native : magma_##X##getrf_gpu)(m, n, dA, ldda, ipiv, info);         \
  }                                                                                                                    \
  Int magma_##X##getrf_expert_gpu_work(Int m, Int n, T* dA, Int ldda, Int* ipiv, Int* info, magma_mode_t mode, Int nb, \
                                       Int recnb, void* /*host_work*/, Int* lwork_host, void* /*device_work*/,         \
                                       Int* lwork_device, const magma_event_t* /*events*/,                             \
                                       const magma_queue_t* queues) {                                                  \
    const Int bad = !is_mode(mode) ? 7 : nb < 1 ? 8 : recnb < 1 ? 9 : 0;                                               \
    return run_expert(__func__, bad, 11, lwork_host, lwork_device, queues, 2, info,                                    \
                      [&] { return magma_##X##getrf_gpu_expert(m, n, dA, ldda, ipiv, info, nb, mode); });              \
  }                                                                                                                    \
  Int magma_##X##getrs_expert_gpu_work(magma_trans_t trans, Int n, Int nrhs, const T* dA, Int ldda, const Int* ipiv,   \
                                       T* dB, Int lddb, Int* info, magma_mode_t mode, void* /*host_work*/,             \
                                       Int* lwork_host, void* /*device_work*/, Int* lwork_device,                      \
                                       magma_queue_t queue) {                                                          \
    return run_expert(__func__, is_mode(mode) ? 0 : 10, 12, lwork_host, lwork_device, &queue, 1, info,                 \
                      [&] { return magma_##X##getrs_gpu(trans, n, nrhs, dA, ldda, ipiv, dB, lddb, info); });           \
  }                                                                                                                    \
  Int magma_##X##getri_expert_gpu_work(Int n, T* dA, Int ldda, const Int* ipiv, Int* info, magma_mode_t /*mode*/,      \
                                       void* /*host_work*/, Int* lwork_host, void* /*device_work*/, Int* lwork_device, \
                                       const magma_queue_t* queues) {                                                  \
    return run_expert(__func__, 0, 8, lwork_host, lwork_device, queues, 2, info,                                       \
                      [&] { return magma_##X##getri_gpu(n, dA, ldda, ipiv, nullptr, 0, info); });                      \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_EXPERTS)
