#include "backend/cuda/batch.hpp"

#include <array>

#include "backend/tuning.hpp"
#include "kernels/band/launchers.hpp"
#include "kernels/batched/launchers.hpp"

namespace getrf::cuda {
namespace {

template <class T>
constexpr kernels::BatchTuning batch_tuning{
    .shared_factor_rows = tuning::batch_shared_factor_rows,
    .shared_factor_warps = tuning::batch_shared_factor_warps,
    .one_block_panels = tuning::batch_one_block_panels[tuning::precision<T>],
    .last_panels = tuning::batch_last_panels[tuning::precision<T>],
    .deep_update_panels = tuning::batch_deep_update_panels,
    .update_threads = tuning::batch_update_threads,
    .update_columns = tuning::batch_update_columns,
    .last_update_columns = tuning::batch_last_update_columns[tuning::precision<T>],
    .solve_bytes = tuning::batch_solve_bytes,
    .solve_fewest_columns = tuning::batch_solve_fewest_columns,
    .solve_most_columns = tuning::batch_solve_most_columns};

/// Whether the kernels that keep a dense member in registers or shared memory may take the batch. They cannot transpose
/// a band, count right-hand sides in an int, and are chosen by their number, which must not change reproducible bits.
bool is_like_dense(const Batch& batch) {
  return !batch.is_band || !(batch.transposed || batch.nrhs.value > Batch::largest_size || batch.reproducible);
}

template <class T>
bool factors_in_shared_memory(const kernels::Queue& queue, const Batch& batch) {
  const auto [kl, ku, kv] = batch.diagonals;
  const bool pays =
      !batch.is_band || tuning::factors_band_as_dense(batch.precision, std::max(batch.m.value, batch.n.value), kl, kv,
                                                      batch.count / queue.multiprocessors);
  return pays && is_like_dense(batch) && kernels::factors_in_shared_memory<T>(queue, batch, batch_tuning<T>, false);
}

bool is_tiny(const Batch& batch) {
  const auto [m, n] = std::pair(batch.m.value, batch.n.value);
  return std::max(m, n) <= kernels::largest_tiny_member && batch.diagonals.kl >= m - 1 && batch.diagonals.ku >= n - 1;
}

/// A window has the least latency, but takes more of a multiprocessor.
bool takes_window(const kernels::Queue& queue, const Batch& batch, int element_bytes) {
  const kernels::BandShape shape(batch);
  const bool is_large =
      shape.window_slots() * shape.window_warps(element_bytes) > tuning::band_crowded_window[batch.precision];
  return shape.is_narrow(element_bytes) && !(is_large && batch.count > queue.multiprocessors && !batch.reproducible);
}

template <class T>
cudaError_t solve_bands(const kernels::Queue& queue, const Batch& batch) {
  const int64_t nrhs = batch.nrhs.value;
  if (batch.is_factored && nrhs == 0) return cudaSuccess;
  if (batch.transposed || batch.reproducible || nrhs < tuning::band_chunk_columns)
    return kernels::solve_bands<T>(queue, batch, false);
  const auto [kl, ku, kv] = batch.diagonals;
  const int64_t load = batch.count * nrhs * ceil_div(kl + kv + 1, tuning::band_chunk_entries) / queue.multiprocessors;
  const bool is_short = batch.n.value <= tuning::band_dense_solve_bytes / batch.element_bytes() / batch.n.value;
  // The zeros of a diagonal matrix must not spread an infinity as NaN.
  if (is_short && kv > 0 && load >= tuning::band_dense_solve_load && is_like_dense(batch) &&
      kernels::solves_in_shared_memory<T>(queue, batch))
    return kernels::solve_in_shared_memory<T>(queue, batch, batch_tuning<T>);
  return kernels::solve_bands<T>(queue, batch, load >= tuning::band_chunk_load);
}

template <class T>
cudaError_t solve(const kernels::Queue& queue, const Batch& batch) {
  const int64_t n = batch.n.value;
  const int64_t nrhs = batch.nrhs.value;
  if (batch.is_band && (nrhs == 0 || !is_like_dense(batch))) return solve_bands<T>(queue, batch);
  if (is_tiny(batch)) return kernels::solve_tiny_members<T>(queue, batch);
  const bool few = batch.has_fewer_than(2 * int64_t{queue.multiprocessors});
  // An inverse's columns stay together, so its lanes take them one after the other.
  const int lane_order = tuning::batch_lane_order / (few && batch.routine == Batch::Routine::getri ? 2 : 1);
  if (n <= (nrhs <= tuning::batch_lane_columns ? kernels::largest_small_member : lane_order)) {
    return kernels::solve_small_members<T>(queue, batch);
  }
  if (batch.is_band) return solve_bands<T>(queue, batch);
  if (nrhs <= tuning::batch_warp_columns && !(few && n > tuning::batch_warp_order_of_few)) {
    return kernels::solve_by_warps<T>(queue, batch);
  }
  return kernels::solves_in_shared_memory<T>(queue, batch)
             ? kernels::solve_in_shared_memory<T>(queue, batch, batch_tuning<T>)
             : kernels::solve_members<T>(queue, batch, batch_tuning<T>);
}

template <class T>
cudaError_t run_batch_of(const kernels::Queue& queue, const Batch& batch) {
  if (!batch.factors()) return solve<T>(queue, batch);
  const auto [least, most] = std::minmax(batch.m.value, batch.n.value);
  const int64_t nrhs = batch.nrhs.value;
  bool solves = false;
  cudaError_t status = cudaSuccess;
  if ((most <= kernels::largest_member_in_lanes<T> && is_like_dense(batch)) || least == 0) {
    // Few members leave room for their columns to be solved side by side, in a launch of their own.
    const bool few = batch.has_fewer_than(tuning::batch_lane_members * queue.multiprocessors);
    const bool takes_many = most <= tuning::batch_lane_order && !few;
    solves = nrhs > 0 && nrhs <= (takes_many ? kernels::small_member_columns : tuning::batch_lane_columns);
    status = is_tiny(batch) ? kernels::factor_tiny_members<T>(queue, batch, solves)
                            : kernels::factor_small_members<T>(queue, batch, solves);
  } else if (factors_in_shared_memory<T>(queue, batch)) {
    solves = nrhs > 0 && nrhs <= tuning::batch_fused_columns &&
             kernels::factors_in_shared_memory<T>(queue, batch, batch_tuning<T>, true);
    status = kernels::factor_in_shared_memory<T>(queue, batch, batch_tuning<T>, solves);
  } else if (batch.is_band) {
    status = takes_window(queue, batch, sizeof(T)) ? kernels::factor_narrow_bands<T>(queue, batch)
                                                   : kernels::factor_wide_bands<T>(queue, batch);
  } else if (batch.done_up_to >= tuning::batch_largest_class_in_one_block) {
    status = kernels::factor_varying_members<T>(queue, batch);
  } else {
    status = kernels::factor_members<T>(queue, batch, batch_tuning<T>);
  }
  return status != cudaSuccess || solves || nrhs == 0 ? status : solve<T>(queue, batch);
}

}  // namespace

cudaError_t run_batch(const kernels::Queue& queue, const Batch& batch) {
  const auto run = std::array{run_batch_of<float>, run_batch_of<double>, run_batch_of<std::complex<float>>,
                              run_batch_of<std::complex<double>>}[batch.precision];
  if (!batch.has_loose_bounds) return run(queue, batch);
  const int64_t most = std::max(batch.m.value, batch.n.value);
  // Each class of sizes gets its own kernels. A member that is too large for a class is a bad argument there, and gets
  // its true info from a later one.
  Batch part = batch;
  for (const int limit : tuning::batch_size_classes) {
    if (limit <= tuning::batch_lane_order && batch.has_fewer_than(tuning::batch_members_for_tiny_classes)) continue;
    part.m.value = std::min<int64_t>(batch.m.value, limit);
    part.n.value = std::min<int64_t>(batch.n.value, limit);
    if (const cudaError_t status = run(queue, part); status != cudaSuccess || limit >= most) return status;
    part.done_up_to = limit;
  }
  return cudaSuccess;
}

cudaError_t copy_member(const kernels::Queue& queue, const Batch& batch, const MemberCopy& copy) {
  return std::array{kernels::copy_member<float>, kernels::copy_member<double>,
                    kernels::copy_member<std::complex<float>>,
                    kernels::copy_member<std::complex<double>>}[batch.precision](queue, batch, copy);
}

}  // namespace getrf::cuda
