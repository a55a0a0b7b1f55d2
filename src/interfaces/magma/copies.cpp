// MAGMA's copies between the host and the devices.
#include <getrf/getrf.h>

#include <algorithm>
#include <optional>

#include "queue.hpp"
#include "status.hpp"

using namespace getrf::magma;
using Int = magma_int_t;

namespace {

void wait_for(const magma_queue_t queues[], Int count) {
  for (Int i = 0; queues != nullptr && i < std::min<Int>(count, MagmaMaxGPUs); ++i) {
    if (queues[i] != nullptr) magma_queue_sync(queues[i]);
  }
}

using Copy = decltype(getrf_set_matrix);

void copy_matrix(const char* call, Copy copy, Int m, Int n, Int element_size, const void* from, Int ld_from, void* to,
                 Int ld_to, magma_queue_t queue) {
  std::optional<OnQueueDevice> device;
  if (queue != nullptr) device.emplace(call, queue).synchronize();
  if (m != 0 && n != 0) check(call, copy(m, n, element_size, from, ld_from, to, ld_to));
}

/// A vector is a column if it has no gaps, and else a row.
void copy_vector(const char* call, Copy copy, Int n, Int element_size, const void* from, Int step_from, void* to,
                 Int step_to, magma_queue_t queue) {
  if (step_from == 1 && step_to == 1) {
    copy_matrix(call, copy, n, 1, element_size, from, n, to, n, queue);
  } else {
    copy_matrix(call, copy, 1, n, element_size, from, step_from, to, step_to, queue);
  }
}

}  // namespace

#define DEFINE_COPIES(verb)                                                                                     \
  void magma_##verb##matrix(Int m, Int n, Int element_size, const void* from, Int ld_from, void* to, Int ld_to, \
                            magma_queue_t queue) {                                                              \
    copy_matrix(__func__, getrf_##verb##_matrix, m, n, element_size, from, ld_from, to, ld_to, queue);          \
  }                                                                                                             \
  void magma_##verb##vector(Int n, Int element_size, const void* from, Int step_from, void* to, Int step_to,    \
                            magma_queue_t queue) {                                                              \
    copy_vector(__func__, getrf_##verb##_matrix, n, element_size, from, step_from, to, step_to, queue);         \
  }
DEFINE_COPIES(set)
DEFINE_COPIES(get)

#define DEFINE_BLOCK_CYCLIC_COPIES(X, T)                                                                         \
  void magma_##X##setmatrix_1D_col_bcyclic(Int ngpu, Int m, Int n, Int nb, const T* A, Int lda, T* const d_lA[], \
                                           Int ldda, const magma_queue_t queues[]) {                             \
    wait_for(queues, ngpu);                                                                                      \
    check(__func__, getrf_scatter_matrix(ngpu, m, n, nb, sizeof(T), A, lda, d_lA, ldda));                        \
  }                                                                                                              \
  void magma_##X##getmatrix_1D_col_bcyclic(Int ngpu, Int m, Int n, Int nb, const T* const* d_lA, Int ldda, T* A, \
                                           Int lda, const magma_queue_t queues[]) {                              \
    wait_for(queues, ngpu);                                                                                      \
    check(__func__, getrf_gather_matrix(ngpu, m, n, nb, sizeof(T), d_lA, ldda, A, lda));                         \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_BLOCK_CYCLIC_COPIES)
