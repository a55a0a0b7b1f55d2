#include "lu/solve/async.hpp"

#include <cstdint>

#include "lu/factor/driver.hpp"
#include "lu/solve/getrs.hpp"

namespace getrf::lu {
namespace {

/// What an Arena's pieces assume of its memory, and so the most that is lost at the start of a workspace.
constexpr int64_t alignment = 256;

std::byte* align(std::byte* memory) { return memory + -reinterpret_cast<uintptr_t>(memory) % alignment; }

/// Makes `memory` the worker's workspace. With null the algorithms get null pointers, and the buffer learns its size.
void lend(DeviceStreams& worker, std::byte* memory) {
  worker.workspace = Buffer([memory](int64_t /*bytes*/) { return memory; }, [](void* /*memory*/) {});
}

Options without_waits(Options options) {
  options.panel = PanelPlace::gpu;
  options.progress = nullptr;
  return options;
}

}  // namespace

void prepare_for_async(DeviceGroup& team) {
  for (Stream* stream : {team[0].panel.get(), team[0].update.get()}) stream->kernels<float>().prepare();
}

void enqueue_within(DeviceGroup& team, void* callers_stream, const std::function<void()>& enqueue) {
  const DeviceStreams& worker = team[0];
  const auto join = [&] {
    for (Stream* stream : worker.streams()) {
      stream->record(*worker.marker);
      worker.device.wait_on(callers_stream, *worker.marker);
    }
  };
  team.start_after(callers_stream);
  try {
    enqueue();
  } catch (const std::exception&) {
    try {
      join();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report
    }
    throw;
  }
  join();
}

template <class T>
int64_t factor_workspace(DeviceGroup& team, View<T> a, const Options& options) {
  Arena sizes;
  const Aligned<T> aligned(team[0].device, a, sizes);
  return alignment + sizes.used() +
         Factorization<T>::workspace_bytes(team, DistributedMatrix<T>::whole(a), without_waits(options));
}

template <class T>
void enqueue_factor(DeviceGroup& team, View<T> a, DeviceResults results, std::byte* workspace, const Options& options) {
  DeviceStreams& worker = team[0];
  Arena arena(align(workspace));
  const Aligned<T> aligned(worker.device, a, arena);
  lend(worker, arena.take<std::byte>(0));
  const Factorization<T> f(team, DistributedMatrix<T>::whole(aligned.view()), without_waits(options));
  DeviceLink<T> link(f);
  Stream& stream = *worker.update;

  aligned.load(stream);
  worker.order(stream, *worker.panel);
  enqueue_factorization(f, link);
  aligned.store(stream);
  const Share<T>& share = f.shares.front();
  stream.export_integers(share.pivots.rows, share.pivots.count, 1, results.ipiv, results.width);
  stream.export_integers(share.info, 1, 0, results.info, results.width);
}

template <class T>
int64_t solve_workspace(DeviceGroup& team, View<T> factors, int64_t nrhs) {
  lend(team[0], nullptr);
  const Solver<T> plan(team, DistributedMatrix<T>::whole(factors), nrhs, Side::device, {});
  return alignment + team[0].workspace.size();
}

template <class T>
void enqueue_solve(DeviceGroup& team, Op op, View<T> factors, Integers ipiv, View<T> b, std::byte* workspace,
                   void* info, int64_t complaint) {
  lend(team[0], align(workspace));
  Solver<T>(team, DistributedMatrix<T>::whole(factors), b.n, Side::device, {}).enqueue(op, ipiv, b, info, complaint);
}

#define INSTANTIATE(T)                                                                            \
  template int64_t factor_workspace(DeviceGroup&, View<T>, const Options&);                       \
  template void enqueue_factor(DeviceGroup&, View<T>, DeviceResults, std::byte*, const Options&); \
  template int64_t solve_workspace(DeviceGroup&, View<T>, int64_t);                               \
  template void enqueue_solve(DeviceGroup&, Op, View<T>, Integers, View<T>, std::byte*, void*, int64_t);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
