#include "kernels/batched/member_copy.hpp"
#include "kernels/batched/members.cuh"

namespace getrf::kernels {
namespace {

constexpr int copy_threads = 256;
constexpr int thread_rows = 8;

template <class T>
__global__ __launch_bounds__(copy_threads) void copy_member_columns(const __grid_constant__ Batch batch,
                                                                    int64_t first_block, int parts, MemberCopy copy) {
  const Task task(first_block + blockIdx.x, parts);
  const int64_t column = copy.first_column + task.member;
  copy.copy_column(batch, member_of<T>(batch, copy.index), column, task.part * copy_threads + threadIdx.x,
                   parts * copy_threads);
}

}  // namespace

template <class T>
cudaError_t copy_member(const Queue& queue, const Batch& batch, const MemberCopy& copy) {
  const int parts = ceil_div(static_cast<int>(batch.m.value), copy_threads * thread_rows);
  const Grid grid{(MemberCopy::columns(batch) - copy.first_column) * parts, copy_threads};
  return launch_batch(queue, grid, copy_member_columns<Element<T>>, batch, parts, copy);
}

#define INSTANTIATE(T) template cudaError_t copy_member<T>(const Queue&, const Batch&, const MemberCopy&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
