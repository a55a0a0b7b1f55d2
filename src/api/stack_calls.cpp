// A stack is a batch, or its members are single calls. Those in host memory pass through packed copies, a few at a
// time.
#include "api/stack_calls.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "api/band_stack.hpp"
#include "api/device_stack.hpp"
#include "api/nested_calls.hpp"
#include "api/routine.hpp"
#include "api/stack_members.hpp"
#include "backend/host/batch.hpp"
#include "backend/host/threads.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

/// Its right-hand sides are all those that share a member of A.
Problem problem_of(const StackCall& call) {
  Problem problem{Routine::getrf, static_cast<size_t>(call.precision), call.a.m, call.a.n, 0, call.a.count};
  if (call.kl) {
    const Routine routine = call.is_factored ? Routine::gbtrs : Routine::gbtrf;
    return {routine, problem.precision, call.a.m, call.a.n, call.x.n, call.a.count, *call.kl};
  }
  if (call.task != Task::solve && call.task != Task::invert) return problem;
  problem.routine = call.task == Task::invert ? Routine::getri : call.is_factored ? Routine::getrs : Routine::gesv;
  problem.count = call.x.count > 0 ? call.a.count : 0;
  problem.nrhs = call.x.n * call.x.count / std::max<int64_t>(1, call.a.count);
  return problem;
}

int64_t columns_per_step(const Problem& problem) {
  const int64_t step = runtime::cpu_columns_per_step(problem.n);
  if (problem.nrhs <= step) return problem.nrhs;
  runtime::Plan plan(runtime::active_handle().settings);
  plan.place_host_problem({Routine::getrs, problem.precision, problem.n, problem.n, problem.nrhs});
  return plan.works_on_cpu() ? step : std::min(problem.nrhs, Batch::largest_size);
}

/// Solves with the identity do more work. But they are faster below the threshold, can be interrupted on the CPU, and
/// need no room for the factors on a GPU.
bool takes_getri(const Problem& problem) {
  runtime::Frame frame(runtime::active_handle());
  if (frame.settings().reproducible) return true;
  frame.place_host_problem(problem);
  if (frame.works_on_cpu() && problem.n > runtime::cpu_columns_per_step(problem.n)) return false;
  const int64_t with_workspace = 2 * problem.n * problem.n * problem.element_bytes();
  return frame.is_placed() && frame.room(with_workspace) >= with_workspace;
}

/// Member `index` of a host stack, through the single calls.
template <class T>
void run_alone(const StackCall& call, const Problem& problem, const Members<T>& p, int64_t index) {
  UsedHandle handle;
  const auto m = static_cast<Int>(problem.m);
  const auto n = static_cast<Int>(problem.n);
  // The factorization counts as n / 3 right-hand sides.
  const auto share = [&](int64_t columns) {
    return static_cast<double>(n + 3 * columns) / static_cast<double>(n + 3 * problem.nrhs);
  };
  int64_t done = problem.routine == Routine::gesv ? columns_per_step(problem) : 0;
  Int info = 0;
  if (!call.is_factored) {
    handle.settings.progress = [&](double part) {
      if (part < 1) tell_progress(call, index, index + 1, part * share(done));
    };
    *p.info = done > 0 ? CALL_IN_T(gesv, n, static_cast<Int>(done), p.lu, n, p.ipiv, p.x, n, &info)
                       : CALL_IN_T(getrf, m, n, p.lu, m, p.ipiv, &info);
    handle.settings.progress = nullptr;
  }
  if (info != 0 || done == problem.nrhs) return;
  if (call.is_factored && !are_in_range(p.ipiv, n)) {
    *p.info = -1;
    return;
  }
  if (call.task == Task::invert && takes_getri(problem)) {
    host::copy_members<T>({p.lu, 1, n, n}, 0, {p.x, 1, n, n}, 0, 1);
    *p.info = CALL_IN_T(getri, n, p.x, n, p.ipiv, &info);
    return;
  }
  if (call.task == Task::invert) {
    host_backend().device(0).make_stream(Priority::normal)->kernels<T>().set_identity({p.x, n, n, n});
  }
  for (const int64_t step = columns_per_step(problem); done < problem.nrhs; done += step) {
    tell_progress(call, index, index + 1, share(done));
    const auto columns = static_cast<Int>(std::min(step, problem.nrhs - done));
    CALL_IN_T(getrs, call.trans, n, columns, p.lu, n, p.ipiv, p.x + done * n, n, &info);
  }
}

int64_t cpu_step(const Problem& problem) {
  return problem.count > 1 ? runtime::members_per_step(problem, host::thread_count(problem.count)) : 1;
}

/// Memory with no initial value. A small call takes none from the heap.
template <class T>
class HostScratch {
 public:
  explicit HostScratch(int64_t count) {
    const auto lack = [&] {
      const int64_t mebibytes = ceil_div(count, tuning::MiB / int64_t{sizeof(T)});
      return Error(GETRF_ERROR_HOST_MEMORY, "cannot allocate " + std::to_string(mebibytes) + " MiB of host memory");
    };
    if (count > most_bytes / int64_t{sizeof(T)}) throw lack();
    const int64_t bytes = count * sizeof(T);
    if (bytes <= std::ssize(local_)) return;
    const bool is_huge = bytes >= tuning::huge_pages_from_bytes;
    const int64_t alignment = is_huge ? 2 * tuning::MiB : 64;
    heap_.reset(std::aligned_alloc(alignment, round_up(bytes, alignment)));
    if (!heap_) throw lack();
    if (is_huge) madvise(heap_.get(), bytes, MADV_HUGEPAGE);  // only a hint
  }
  T* data() { return static_cast<T*>(heap_ ? heap_.get() : local_.data()); }

 private:
  alignas(64) std::array<std::byte, 1024> local_;
  std::unique_ptr<void, decltype(&std::free)> heap_{nullptr, std::free};
};

/// Copies the members of a host stack to where they are worked on, and their results back, unless they lie there.
template <class T>
struct StackCopier {
  void load(const Members<T>& p, int64_t first) const {
    if (call.lu || p.lu != factors_in_place(first)) host::copy_members<T>(call.a, first, factors_of(p), 0, p.count);
    if (call.is_factored) copy_pivots(call.ipiv + first * pivots, p.ipiv, p.count, 1);
    if (call.task == Task::solve && (call.b || p.x != solutions_in_place(first)))
      host::copy_members<T>(call.b ? *call.b : call.x, first * sharers, solutions_of(p), 0, p.count * sharers);
  }

  void store(const Members<T>& p, int64_t first) {
    if (keeps_factors() && p.lu != factors_in_place(first))
      host::copy_members<T>(factors_of(p), 0, kept, first, p.count);
    if (keeps_factors()) copy_pivots(p.ipiv, call.ipiv + first * pivots, p.count, -1);
    for (int64_t i = 0; i < p.count; ++i) {
      if (call.info != nullptr) call.info[first + i] = p.info[i];
      if (p.info[i] != 0) std::fill_n(p.x + i * x_size, x_size, T(std::numeric_limits<Real<T>>::quiet_NaN()));
      if (p.info[i] <= 0 || first_info != 0) continue;
      first_info = p.info[i];
      singular = first + i;
    }
    if (p.x != solutions_in_place(first))
      host::copy_members<T>(solutions_of(p), 0, call.x, first * sharers, p.count * sharers);
    if (call.task == Task::determinants) host::find_determinants(p.determinants(call, first));
    tell_progress(call, first, first + p.count, 1);
  }

  void copy_pivots(const Int* from, Int* to, int64_t members, int sign) const {
    const auto addend = static_cast<std::make_unsigned_t<Int>>(call.pivots_from_zero ? sign : 0);
    if (from == to && addend == 0) return;
    std::transform(from, from + members * pivots, to, [=](Int row) { return static_cast<Int>(row + addend); });
  }

  /// Brings the members to work(members, the number of the first), `step` at a time.
  void in_steps(int64_t step, const auto& work) {
    HostScratch<T> factors(factors_in_place(0) != nullptr ? 0 : step * problem.m * problem.n);
    HostScratch<T> solutions(solutions_in_place(0) != nullptr ? 0 : step * x_size);
    HostScratch<Int> integers(step * (1 + pivots));
    for (int64_t first = 0; first < problem.count; first += step) {
      Members<T> p{std::min(step, problem.count - first), factors_in_place(first),
                   works_in_ipiv(call) ? call.ipiv + first * pivots : integers.data() + step, integers.data(),
                   solutions_in_place(first)};
      if (p.lu == nullptr) p.lu = factors.data();
      if (p.x == nullptr) p.x = solutions.data();
      load(p, first);
      std::fill_n(p.info, p.count, 0);
      work(p, first);
      store(p, first);
    }
  }

  [[nodiscard]] bool keeps_factors() const { return call.ipiv != nullptr && !call.is_factored; }
  [[nodiscard]] Stack factors_of(const Members<T>& p) const { return {p.lu, p.count, problem.m, problem.n}; }
  [[nodiscard]] Stack solutions_of(const Members<T>& p) const { return {p.x, p.count * sharers, call.x.m, call.x.n}; }
  // Both are null if the caller's memory cannot be worked in.
  [[nodiscard]] T* factors_in_place(int64_t first) const {
    return call.ipiv != nullptr && kept.is_packed() ? static_cast<T*>(kept.data) + first * problem.m * problem.n
                                                    : nullptr;
  }
  [[nodiscard]] T* solutions_in_place(int64_t first) const {
    return call.x.is_packed() ? static_cast<T*>(call.x.data) + first * x_size : nullptr;
  }

  const StackCall& call;
  const Problem& problem;
  int64_t& singular;
  Int first_info = 0;
  const Stack& kept = call.lu ? *call.lu : call.a;
  int64_t pivots = std::min(problem.m, problem.n);
  int64_t sharers = call.x.count / std::max<int64_t>(1, problem.count);
  int64_t x_size = problem.n * problem.nrhs;
};

/// Returns false, and has done nothing, if the members are single calls.
template <class T>
bool run_as_batch(Call& frame, StackCopier<T>& copier) {
  const StackCall& call = copier.call;
  const Problem& problem = copier.problem;
  const auto batch_of = [&](const Members<T>& p) {
    return p.batch(problem, problem.routine, call.trans, frame.settings());
  };
  const bool factors_first = call.task == Task::invert && !call.is_factored;
  frame.place_host_batch(problem);
  if (frame.is_placed()) {
    const lu::HostBatch whole{batch_of({problem.count, nullptr, nullptr, nullptr, nullptr}), factors_first,
                              copier.keeps_factors() || call.task == Task::determinants,
                              [&](const Batch& staged, int64_t first) { copier.load(Members<T>::of(staged), first); },
                              [&](const Batch& staged, int64_t first) { copier.store(Members<T>::of(staged), first); }};
    if (runtime::offload_batch(frame, whole)) return true;
  }
  if (!frame.is_cpu_batch(problem, problem.count == 1)) return false;
  copier.in_steps(cpu_step(problem), [&](const Members<T>& p, int64_t /*first*/) {
    frame.run_on_cpu([&] {
      if (factors_first) host::run_batch(p.batch(problem, Routine::getrf, 'N', frame.settings()));
      host::run_batch(batch_of(p));
      return 0;
    });
  });
  return true;
}

template <class T>
Int run_host_stack(const StackCall& call, const Problem& problem, int64_t& singular) {
  if (call.task == Task::copy) {
    host::copy_members<T>(call.a, 0, call.x, 0, call.a.count);
    return 0;
  }
  StackCopier<T> copier{call, problem, singular};
  if (call.is_factored && call.task == Task::determinants) {
    copier.in_steps(cpu_step(problem), [](const Members<T>& /*p*/, int64_t /*first*/) {});
    return 0;
  }
  const auto run_each_alone = [&] {
    copier.in_steps(1, [&](const Members<T>& p, int64_t first) { run_alone(call, problem, p, first); });
    return copier.first_info;
  };
  const runtime::Plan plan(runtime::active_handle().settings);
  if (!plan.may_offload_batch(problem) && !plan.is_cpu_batch(problem, problem.count == 1)) return run_each_alone();
  return logged(nullptr, name_of(problem),
                {{"m", problem.m}, {"n", problem.n}, {"nrhs", problem.nrhs}, {"count", problem.count}},
                [&](Call& frame) { return run_as_batch(frame, copier) ? copier.first_info : run_each_alone(); });
}

template <class T>
Int run_stack(const StackCall& call, int64_t& singular) {
  if (call.kl) return run_band_stack<T>(call, singular);
  const Problem problem = problem_of(call);
  if (call.allocate) return run_device_stack<T>(call, problem, singular);
  const Int info = run_host_stack<T>(call, problem, singular);
  if (call.gradient != nullptr) host_backend().device(0).stage_on(nullptr, gradient_of(call, problem));
  return info;
}

}  // namespace
}  // namespace getrf::api

getrf_int_t getrf_private_run_stack(const getrf::api::StackCall* call, int64_t* member) {
  using getrf::api::run_stack;
  constexpr std::array by_precision{run_stack<float>, run_stack<double>, run_stack<std::complex<float>>,
                                    run_stack<std::complex<double>>};
  return getrf::api::guard([&] { return by_precision[call->precision](*call, *member); });
}

bool getrf_private_may_use_gpu(const getrf::api::StackCall* call) {
  // A bad setting gives false, and the call itself reports it.
  const auto offloads = [&] {
    const getrf::runtime::Settings& settings = getrf::runtime::active_handle().settings;
    const getrf::api::Problem problem = getrf::api::problem_of(*call);
    if (settings.backend == GETRF_BACKEND_HOST) return false;
    if (call->kl) return getrf::runtime::offloads(problem, settings.least_offloaded());
    const getrf::runtime::Plan plan(settings);
    return plan.may_offload_batch(problem) || (getrf::runtime::offloads(problem, settings.least_offloaded()) &&
                                               !plan.is_cpu_batch(problem, problem.count == 1));
  };
  return call->allocate || (call->task != getrf::api::Task::copy && getrf::api::guard(offloads) == 1);
}

getrf_int_t getrf_private_columns_per_step(const getrf::api::StackCall* call) {
  return getrf::api::guard([&] { return getrf::api::columns_per_step(getrf::api::problem_of(*call)); });
}
