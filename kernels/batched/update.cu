// A step of the blocked LU of members: a block for each chunk of the columns that get a few panels.
#include "kernels/batched/update.cuh"

namespace getrf::kernels {
namespace {

template <class T>
__global__ __launch_bounds__(most_member_threads, 1) void update_columns(const __grid_constant__ Batch batch,
                                                                         int64_t first_block, int parts, int chunk,
                                                                         Update update) {
  const Task task(first_block + blockIdx.x, parts);
  update_chunk<T>(member_of<T>(batch, task.member), update.begin + task.part * chunk, chunk, update);
}

}  // namespace

template <class T>
bool has_room_for_deep_updates(const Queue& queue) {
  return blocks_with_room(queue, ColumnUpdate<Element<T>>::shared_bytes(most_update_panels, narrow_chunk)) > 1;
}

template <class T>
cudaError_t update_members(const Queue& queue, const Batch& batch, const BatchTuning& tuning, Update update) {
  using E = Element<T>;
  const int columns = update.end - update.begin;
  const bool only_exchanges = update.begin < update.k;
  if (columns <= 0 || update.k >= std::min(batch.m.value, batch.n.value) || (only_exchanges && !batch.pivoting))
    return cudaSuccess;
  const auto bytes = [&](int chunk) {
    return only_exchanges ? 0 : ColumnUpdate<E>::shared_bytes(update.panels, chunk);
  };
  const bool crowded = batch.count * ceil_div(columns, tuning.update_columns) >= 2 * queue.multiprocessors;
  const auto suits = [&](int chunk) { return crowded && blocks_with_room(queue, bytes(chunk)) > 1; };
  int widest = suits(tuning.update_columns) ? tuning.update_columns : narrow_chunk;
  if (columns <= 2 * tuning.last_update_columns && suits(tuning.last_update_columns))
    widest = tuning.last_update_columns;
  const int parts = ceil_div(columns, widest);
  const int chunk = ceil_div(columns, 8 * parts) * 8;
  const int threads = crowded ? tuning.update_threads : most_member_threads;
  return launch_batch(queue, {batch.count * parts, threads, bytes(chunk)}, update_columns<E>, batch, parts, chunk,
                      update);
}

#define INSTANTIATE(T)                                      \
  template bool has_room_for_deep_updates<T>(const Queue&); \
  template cudaError_t update_members<T>(const Queue&, const Batch&, const BatchTuning&, Update);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
