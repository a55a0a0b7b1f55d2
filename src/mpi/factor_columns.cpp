#include "mpi/factor_columns.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <string>

#include "lu/factor/driver.hpp"
#include "lu/out_of_core/distribute.hpp"
#include "lu/results.hpp"
#include "mpi/mpi_link.hpp"
#include "mpi/node_link.hpp"
#include "runtime/routes.hpp"

namespace getrf::mpi {
namespace {

/// Every rank must cut the same panels, whatever its device: a block is one panel, or a few of equal width.
int64_t panel_width(int64_t block, int64_t asked) {
  return asked > 0 ? std::min(asked, block) : ceil_div(block, ceil_div(block, tuning::mpi_widest_panel));
}

/// The memory for a NodeLink if all ranks can use one, else null.
template <class T>
std::byte* share_memory(Job& job, Device& device, int64_t m, int64_t panel_width) {
  // The ranks of a NodeLink meet at every step, and one that computes on its CPU would keep the others waiting.
  const bool can = job.on_first_node && !device.properties().is_cpu() && job.limits.share_memory;
  job.communicator.checkpoint();
  if (!job.communicator.all(can) || job.communicator.size() == 1) return nullptr;
  return job.shared_memory.reserve(job.communicator, device, 2 * PanelMessage<T>::largest(m, panel_width));
}

/// The work of one rank, whose columns on the host are the only part of `a`.
template <class T>
int64_t factor_part(Job& job, lu::DeviceGroup& group, lu::Workspace& workspace, lu::DistributedMatrix<T> a,
                    int first_rank, std::byte* shared, const lu::Options& options) {
  const Communicator& communicator = job.communicator;
  const View<T> columns = a.parts.front();
  const bool in_place = group.properties().is_cpu();
  const bool travels = !in_place && !columns.empty();
  if (!in_place) a.parts.front() = workspace.device[0].take_matrix<T>(columns.m, columns.n);
  const std::array<View<std::byte>, 1> copy{a.parts.front().bytes()};
  const lu::Factors<T> factors = lu::reserve_factors(workspace, a);
  const lu::Factorization<T> f(group, workspace, factors, options);
  runtime::last_path().panel = f.options.panel;
  lu::Results results(group, workspace, std::min(a.m, a.n));
  std::optional<MpiLink<T>> ring;
  if (shared == nullptr) ring.emplace(f, workspace, communicator, first_rank, job.limits.message_bytes);
  if (travels) group.host_stage("upload", [&] { lu::scatter(group, workspace, columns.bytes(), {}, copy); });
  if (workspace.counting) return 0;

  communicator.checkpoint();
  group.host_operand_written = in_place;
  // Another rank may stop the driver, and then reports its failure at the next checkpoint.
  if (ring ? ring->run_driver() : NodeLink<T>(f, communicator, shared, job.limits.message_bytes).run_driver()) {
    results.fetch_pivots(factors.on_device, 0);
    results.fetch_info(factors.on_device);
  }
  group.synchronize();
  communicator.checkpoint();

  constexpr int64_t none = std::numeric_limits<int64_t>::max();
  const int64_t first_zero = communicator.minimum(results.info() != 0 ? results.info() : none);
  std::copy_n(results.pivots().rows, results.pivots().count, job.pivots.begin());
  // Other ranks are writing their columns now, even if this one fails before it does.
  group.host_operand_written = true;
  if (travels) group.host_stage("download", [&] { lu::gather(group, workspace, copy, {}, columns.bytes()); });
  return first_zero == none ? 0 : first_zero;
}

}  // namespace

template <class T>
void factor_columns(Job& job, const Submatrix<T>& a) {
  const int first_rank = a.first_process_column();
  const Axis axis(job.communicator.size(), a.descriptor.nb, first_rank, job.communicator.rank());
  const lu::DistributedMatrix<T> matrix{a.rows.size(), a.columns.size(), axis.layout, {a.local()}, axis.owner};
  job.pivots.resize(std::min(matrix.m, matrix.n));
  lu::Options options = job.handle.settings.options();
  if (axis.layout.owners > 1) options.nb = panel_width(axis.layout.nb, options.nb);

  runtime::Frame frame(job.handle);
  frame.placement = runtime::place_host_call(frame.settings());
  Device& device = frame.group()[0].device;
  std::byte* const shared = share_memory<T>(job, device, matrix.m, std::min(options.nb, std::ssize(job.pivots)));
  const auto work = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    return factor_part(job, group, workspace, matrix, first_rank, shared, options);
  };
  const auto exceeds_cap = [&] {
    return options.max_device_memory > 0 && !device.properties().is_cpu() &&
           frame.device_bytes(work) > options.max_device_memory;
  };
  if (exceeds_cap()) options.math = lu::Math::native;
  if (exceeds_cap()) {
    throw Error(GETRF_ERROR_DEVICE_MEMORY,
                "its columns and workspace take " + std::to_string(frame.device_bytes(work)) +
                    " bytes, and GETRF_MAX_DEVICE_MEMORY is " + std::to_string(options.max_device_memory));
  }
  const bool offloads = runtime::offloads<T>(frame.settings(), matrix.m, matrix.n);
  try {
    job.info = frame.run(offloads ? runtime::Route::offload : runtime::Route::cpu, work);
  } catch (const MpiError&) {
    frame.abandon_pinned_memory();  // requests that can be neither finished nor cancelled still use it
    throw;
  } catch (const std::exception&) {
    job.overwritten = frame.host_operand_written() && !job.redistributed;
    throw;
  }
  job.overwritten = !job.redistributed;
}

#define INSTANTIATE(T) template void factor_columns(Job&, const Submatrix<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::mpi
