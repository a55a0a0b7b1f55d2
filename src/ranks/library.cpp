// libgetrf's side of the interface: each rank's settings and device, the error codes and the log.
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string>

#include "lu/reproducible.hpp"
#include "ranks/job.hpp"
#include "runtime/frame.hpp"

namespace getrf::ranks {
namespace {

/// This process's rank among all the job's on its node, so that several grids there take different GPUs. Only the
/// launcher can say, since a process outside the grid is not here to be asked.
int local_rank_or(int fallback) {
  const char* const text = secure_getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  int rank = -1;
  if (text != nullptr) std::from_chars(text, text + std::strlen(text), rank);
  return rank >= 0 ? rank : fallback;
}

/// Sets job.on_device, and returns the card of this rank's matrices, or -1. Collective.
int locate_operands(Job& job) {
  bool on_host = false;
  bool on_two_cards = false;
  int card = -1;
  for (const void* array : job.task.local_arrays) {
    if (array == nullptr) continue;
    const Location location = runtime::known_location(job.handle.settings, array);
    if (location.kind != MemoryKind::device) {
      on_host = true;
    } else {
      on_two_cards = card >= 0 && card != location.device;
      card = location.device;
    }
  }
  job.communicator.checkpoint();
  job.on_device = !job.communicator.all(card < 0);
  runtime::require(!job.on_device || !on_host, job.task.a_position, "A",
                   "must be device memory on every rank or on none, and B like it");
  runtime::require(!on_two_cards, job.task.a_position, "A", "lies on another device than B");
  return card;
}

void choose_device(Job& job, int rank_on_node, int card_of_operands) {
  runtime::Settings& settings = job.handle.settings;
  if (job.on_device) {
    const runtime::Devices devices(settings, runtime::Memory::device);
    if (&devices.backend() == &host_backend())
      throw Error(GETRF_ERROR_SETTING, "the matrices lie in device memory, but this rank works on its CPU");
    if (card_of_operands >= 0) {
      settings.devices = {card_of_operands};
      return;
    }
  }
  if (job.offloads) {
    const runtime::Devices devices(settings, runtime::Memory::host);
    settings.devices = {devices.physical(local_rank_or(rank_on_node) % devices.count())};
    return;
  }
  // A back end that was asked for by name must be there, whatever the size.
  if (settings.backend != GETRF_BACKEND_AUTO) {
    static_cast<void>(runtime::Devices(settings, runtime::Memory::host));
  }
  job.turn_to_cpu();
}

template <class T>
struct JobIn final : Job {
  using Job::Job;

  /// Takes this rank's settings, its device by its rank on the node, and its own trace file; then agrees with the
  /// others.
  void settle() {
    const int rank_on_node = communicator.transport.rank_on_node();
    if (!task.on_cpus) handle = runtime::active_handle();
    runtime::Settings& settings = handle.settings;
    if (!settings.trace.empty()) settings.trace += '.' + std::to_string(communicator.transport.world_rank());
    using enum runtime::Routine;
    const runtime::Routine routine = task.factors ? getrf : communicator.size() > 1 ? getrs_on_ranks : getrs;
    const int card = locate_operands(*this);
    offloads = on_device || (!task.on_cpus && runtime::offloads({routine, task.precision, task.m, task.n, task.nrhs},
                                                                settings.least_offloaded()));
    choose_device(*this, rank_on_node, card);

    communicator.checkpoint();
    if (!communicator.all(settings.nb == 0))
      settings.nb = communicator.minimum(settings.nb > 0 ? settings.nb : tuning::never);
    small = communicator.all(!offloads);
    reproducible = settings.reproducible;
    if (!communicator.all_have(reproducible ? 1 : 0))
      throw Error(GETRF_ERROR_SETTING,
                  "GETRF_REPRODUCIBLE=1 cannot keep the same bits with ranks that do not all set it");
    const int64_t suggested = std::min(tuning::mpi_widest_panel, lu::suggested_nb<T>(task.m, task.n));
    nb = reproducible ? lu::reproducible_nb<T>(settings, task.m, task.n)
                      : std::min(settings.nb > 0 ? settings.nb : suggested, ceil_div(task.n, communicator.size()));
  }

  void checkpoint() const override { communicator.checkpoint(); }

  [[nodiscard]] std::shared_ptr<void> allocate(int64_t bytes) const override {
    const auto buffer = std::make_shared<runtime::Buffer>(host_backend().device(0), runtime::Memory::host);
    return {buffer, buffer->reserve(bytes)};
  }

  void run(const Operands& operands) override { work_on_columns<T>(*this, operands); }

  void note_cpu_path() const override { runtime::last_path().route = runtime::Route::cpu; }
};

template <class T>
void attempt_in(const Transport& transport, const Task& task, const std::function<void(Attempt&)>& work) {
  const host::BlasThreadsWithoutTraps blas_threads(std::max({task.m, task.n, task.nrhs}));
  JobIn<T> job(transport, task);
  try {
    job.communicator.run_together([&] {
      job.settle();
      work(job);
    });
  } catch (const SharedFailure& failure) {
    const bool intact = job.communicator.all(!job.overwritten);
    if (intact) throw;
    throw SharedFailure(GETRF_ERROR_INCOMPLETE, failure.what());
  }
}

class ThisLibrary final : public Library {
 public:
  int64_t call(std::string_view routine, std::span<const LoggedSize> sizes,
               const std::function<int64_t()>& body) const override {
    runtime::last_path() = {};
    const auto start = runtime::Clock::now();
    const int64_t result = runtime::guard(std::cref(body));
    try {
      if (!runtime::active_handle().settings.log) return result;
      std::vector<runtime::NamedSize> named;
      for (const auto& [name, value] : sizes) named.push_back({name, value});
      runtime::log_call(routine, named, result, runtime::Clock::now() - start);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): without settings or memory there is no log
    }
    return result;
  }

  void refuse(int position, std::string_view name, std::string_view fault) const override {
    throw runtime::BadArgument(position, name, fault);
  }

  void attempt(const Transport& transport, const Task& task, const std::function<void(Attempt&)>& work) const override {
    constexpr std::array attempts{attempt_in<float>, attempt_in<double>, attempt_in<std::complex<float>>,
                                  attempt_in<std::complex<double>>};
    attempts.at(task.precision)(transport, task, work);
  }

  [[nodiscard]] bool is_on_device(const void* memory) const override {
    try {
      return runtime::known_kind(runtime::active_handle().settings, memory) == MemoryKind::device;
    } catch (const std::exception&) {  // a bad variable
      return runtime::known_kind({}, memory) == MemoryKind::device;
    }
  }

  [[nodiscard]] bool allows_cpus() const override {
    return runtime::guard([] { return runtime::active_handle().settings.allows_fallback() ? 1 : 0; }) != 0;
  }
};

constexpr ThisLibrary this_library;

}  // namespace

const Library* const GETRF_PRIVATE_RANKS = &this_library;

}  // namespace getrf::ranks
