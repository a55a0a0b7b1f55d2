#include "scalapack/factor_columns.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "api/factor.hpp"
#include "lu/factor/driver.hpp"
#include "lu/out_of_core/distribute.hpp"
#include "mpi/mpi_link.hpp"
#include "mpi/node_link.hpp"

namespace getrf::scalapack {
namespace {

/// Every rank must cut the same panels, whatever its device: a block is one panel, or a few of equal width.
int64_t panel_width(int64_t block, int64_t asked) {
  return asked > 0 ? std::min(asked, block) : ceil_div(block, ceil_div(block, widest_travelling_panel));
}

template <class T>
View<T> make_room(lu::DeviceStreams& worker, View<T> columns, const lu::Options& options) {
  const int64_t bytes = columns.bytes().m * (columns.n + 2 * options.nb);
  if (options.max_device_memory > 0 && bytes > options.max_device_memory) {
    throw lu::ReserveError(Error(GETRF_ERROR_DEVICE_MEMORY, "its columns and two panels take " + std::to_string(bytes) +
                                                                " bytes, and GETRF_MAX_DEVICE_MEMORY is " +
                                                                std::to_string(options.max_device_memory)));
  }
  return lu::carve(worker.matrix, [&](lu::Arena& arena) { return arena.take_matrix<T>(columns.m, columns.n); });
}

/// Runs the driver over the best link that all ranks can use. Returns false if another rank has stopped it.
template <class T>
bool drive(Job& job, const lu::Factorization<T>& f, int first_rank) {
  const Communicator& communicator = job.communicator;
  // The ranks of a NodeLink meet at every step, and one that computes on its CPU would keep the others waiting.
  const bool on_cpu = &f.team.backend() == &host_backend();
  std::byte* shared = nullptr;
  if (communicator.all(job.on_first_node && !on_cpu && job.limits.share_memory) && communicator.size() > 1) {
    f.team.trace.host_stage("share memory", [&] {
      shared = job.shared_memory.reserve(communicator, f.team[0].device, NodeLink<T>::memory_bytes(f));
    });
  }
  if (shared != nullptr) {
    NodeLink<T> link(f, communicator, shared, job.limits.message_bytes);
    lu::enqueue_factorization(f, link);
    return true;
  }
  MpiLink<T> link(f, communicator, first_rank, job.limits.message_bytes);
  communicator.checkpoint();
  job.overwritten = on_cpu && !job.redistributed;
  return link.run_driver();
}

/// `results` has room for the pivots and then info.
template <class T>
void run_driver(Job& job, const lu::Factorization<T>& f, int first_rank, View<int64_t> results) {
  const lu::Share<T>& share = f.shares.front();
  const int64_t count = share.pivots.count;
  if (drive(job, f, first_rank)) {
    share.worker->update->copy(share.pivots.view(), results.top(count));
    share.worker->update->copy(View<int64_t>{share.info, 1, 1, 1}, results.below(count));
  }
  f.team.synchronize();
  job.communicator.checkpoint();

  constexpr int64_t none = std::numeric_limits<int64_t>::max();
  const int64_t first_zero = job.communicator.minimum(results(count, 0) != 0 ? results(count, 0) : none);
  job.info = first_zero == none ? 0 : first_zero;
  std::copy_n(results.data, count, job.pivots.begin());
}

template <class T>
void factor_with_team(Job& job, lu::DeviceGroup& team, lu::DistributedMatrix<T> a, int first_rank) {
  lu::Options options = job.handle.settings.options(Pivoting::partial);
  if (a.layout.owners > 1) options.nb = panel_width(a.layout.nb, options.nb);

  const View<T> columns = a.parts.front();
  const bool in_place = &team.backend() == &host_backend();
  if (!in_place) a.parts.front() = make_room(team[0], columns, options);
  const std::array<View<std::byte>, 1> copy{a.parts.front().bytes()};
  const lu::Factorization<T> f(team, a, options);
  runtime::last_path().panel = f.options.panel;
  const View<int64_t> results =
      lu::carve(team.results, [&](lu::Arena& arena) { return arena.take_matrix<int64_t>(std::min(a.m, a.n) + 1, 1); });
  const bool travels = !in_place && !columns.empty();
  if (travels) team.trace.host_stage("upload", [&] { lu::scatter(team, columns.bytes(), {}, copy); });
  job.communicator.checkpoint();

  try {
    run_driver(job, f, first_rank, results);
    job.overwritten = !job.redistributed;
    if (travels) team.trace.host_stage("download", [&] { lu::gather(team, copy, {}, columns.bytes()); });
  } catch (const lu::ReserveError& error) {
    // The pool would start this rank again, alone.
    throw Error(error.status(), error.what());
  }
}

}  // namespace

template <class T>
void factor_columns(Job& job, const Submatrix<T>& a) {
  const int first_rank = a.first_process_column();
  const Axis axis(job.communicator.size(), a.descriptor.nb, first_rank, job.communicator.rank());
  const lu::DistributedMatrix<T> matrix{a.rows.size(), a.columns.size(), axis.layout, {a.local()}, axis.owner};
  job.pivots.resize(std::min(matrix.m, matrix.n));

  api::Call call(job.handle);
  call.offload();
  const bool offloads = api::offloads<T>(job.handle.settings, matrix.m, matrix.n);
  call.run(offloads ? runtime::Route::offload : runtime::Route::cpu,
           [&](lu::DeviceGroup& team) { factor_with_team(job, team, matrix, first_rank); });
}

#define INSTANTIATE(T) template void factor_columns(Job&, const Submatrix<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::scalapack
