#include "backend/cuda/batch.hpp"

#include <array>

#include "backend/tuning.hpp"
#include "kernels/batched/launchers.hpp"

namespace getrf::cuda {
namespace {

constexpr kernels::BatchTuning batch_tuning{.one_block_order = tuning::batch_one_block_order,
                                            .one_block_order_of_few = tuning::batch_one_block_order_of_few,
                                            .update_threads = tuning::batch_update_threads,
                                            .warp_columns = tuning::batch_warp_columns,
                                            .warp_order_of_few = tuning::batch_warp_order_of_few};

template <class T>
cudaError_t run_batch_of(const kernels::Queue& queue, const Batch& batch) {
  using enum Batch::Routine;
  const auto [least, most] = std::minmax(batch.m.value, batch.n.value);
  const bool small = most <= kernels::largest_small_member || least == 0;
  if (batch.routine == getrf || batch.routine == gesv) {
    const cudaError_t status =
        small ? kernels::factor_small_members<T>(queue, batch) : kernels::factor_members<T>(queue, batch, batch_tuning);
    const bool solved = batch.nrhs.value == 0 || kernels::is_fused<T>(batch);
    if (status != cudaSuccess || solved) return status;
  }
  const bool in_lanes = small && (most <= kernels::largest_fused_member<T> || batch.nrhs.value < most / 2);
  return in_lanes ? kernels::solve_small_members<T>(queue, batch)
                  : kernels::solve_members<T>(queue, batch, batch_tuning);
}

}  // namespace

cudaError_t run_batch(const kernels::Queue& queue, const Batch& batch) {
  return std::array{run_batch_of<float>, run_batch_of<double>, run_batch_of<std::complex<float>>,
                    run_batch_of<std::complex<double>>}[batch.precision](queue, batch);
}

}  // namespace getrf::cuda
