#include "scalapack/pgetrf.hpp"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string>

#include "mpi/factor_columns.hpp"
#include "mpi/redistribute.hpp"
#include "runtime/routes.hpp"

namespace getrf::scalapack {
namespace {

enum class Place { device, cpu };

/// This process's rank among all the job's on its node, so that several grids there take different GPUs. Only the
/// launcher can say, since a process outside the grid is not here to be asked.
int local_rank_or(int fallback) {
  const char* const text = secure_getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  int rank = -1;
  if (text != nullptr) std::from_chars(text, text + std::strlen(text), rank);
  return rank >= 0 ? rank : fallback;
}

int world_rank() {
  int rank = 0;
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank), "MPI_Comm_rank");
  return rank;
}

/// Gives the job this rank's settings, its device by its rank on the node, and its own trace file.
template <class T>
void settle(Job& job, const Submatrix<T>& a, Place place) {
  const Communicator& communicator = job.communicator;
  const int rank_on_node = communicator.rank_on_node();
  job.on_first_node = rank_on_node == communicator.rank();
  job.handle = runtime::active_handle();
  runtime::Settings& settings = job.handle.settings;
  if (!settings.trace.empty()) settings.trace += '.' + std::to_string(world_rank());
  if (place == Place::cpu) settings.offload_min = std::numeric_limits<int64_t>::max();
  if (runtime::offloads<T>(settings, a.rows.size(), a.columns.size())) {
    const runtime::Devices devices(settings, runtime::Memory::host);
    settings.devices = {devices.physical(local_rank_or(rank_on_node) % devices.count())};
  } else {
    // A back end that was asked for by name must be there, whatever the size.
    if (place == Place::device && settings.backend != GETRF_BACKEND_AUTO) {
      static_cast<void>(runtime::Devices(settings, runtime::Memory::host));
    }
    settings.backend = GETRF_BACKEND_HOST;
    settings.backend_override = nullptr;
    settings.devices = {};
  }
  communicator.checkpoint();
  settings.nb = communicator.minimum(settings.nb);
}

/// Returns info, or throws a SharedFailure or an MpiError.
template <class T>
int attempt(const Communicator& communicator, const Arguments& arguments, Place place, const Limits& limits) {
  const Submatrix<T> a = arguments.matrix<T>();
  Job job{communicator, limits};
  try {
    communicator.run_together([&] {
      settle(job, a, place);
      const bool redistribute = needs_redistribution(a.grid(), a.descriptor.nb, arguments.m, arguments.n);
      redistribute ? factor_redistributed(job, a) : factor_columns(job, a);
    });
  } catch (const SharedFailure& failure) {
    const bool intact = communicator.all(!job.overwritten);
    if (intact) throw;
    throw SharedFailure(GETRF_ERROR_INCOMPLETE, failure.what());
  }
  store_pivots(a, arguments.ipiv, [&](int64_t i) { return job.pivots[i]; });
  return static_cast<int>(job.info);
}

bool cpu_may_succeed(int status) {
  return status == GETRF_ERROR_NO_DEVICE || status == GETRF_ERROR_DRIVER || status == GETRF_ERROR_ARCHITECTURE ||
         status == GETRF_ERROR_DEVICE || status == GETRF_ERROR_DEVICE_MEMORY || status == GETRF_ERROR_HOST_MEMORY;
}

void log(std::string_view routine, const Arguments& arguments, int result, runtime::Clock::time_point start) {
  if (!runtime::active_handle().settings.log) return;
  const Descriptor a = arguments.descriptor();
  const Grid grid(a.context);
  runtime::log_call(routine,
                    {{"m", arguments.m},
                     {"n", arguments.n},
                     {"nb", a.nb},
                     {"p", grid.rows},
                     {"q", grid.columns},
                     {"rank", grid.has_this_process() ? grid.row * grid.columns + grid.column : -1},
                     {"redistributed", needs_redistribution(grid, a.nb, arguments.m, arguments.n) ? 1 : 0}},
                    result, runtime::Clock::now() - start);
}

template <class T>
int check_and_factor(const Arguments& arguments, Place place, const Limits& limits) {
  arguments.check();
  if (arguments.m == 0 || arguments.n == 0) return 0;
  Communicator communicator(Cblacs2sys_handle(system_context_of(arguments.descriptor().context)));
  try {
    const int info = attempt<T>(communicator, arguments, place, limits);
    communicator.close();
    return info;
  } catch (const SharedFailure&) {
    communicator.close();
    throw;
  }
}

}  // namespace

template <class T>
int pgetrf(std::string_view routine, const Arguments& arguments, OnGpuFailure policy, const Limits& limits) {
  const auto run = [&](Place place) {
    runtime::last_path() = {};
    const auto start = runtime::Clock::now();
    const int result = runtime::guard([&] { return check_and_factor<T>(arguments, place, limits); });
    try {
      log(routine, arguments, result, start);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): without settings or memory there is no log
    }
    return result;
  };
  const int result = run(Place::device);
  return policy == OnGpuFailure::finish_on_cpu && cpu_may_succeed(result) ? run(Place::cpu) : result;
}

#define INSTANTIATE(T) template int pgetrf<T>(std::string_view, const Arguments&, OnGpuFailure, const Limits&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::scalapack
