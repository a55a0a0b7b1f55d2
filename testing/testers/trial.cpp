#include "testing/testers/trial.hpp"

#include <fmt/core.h>

#include <thread>

#include "testing/testers/batch_trial.hpp"
#include "testing/testers/checksum.hpp"
#include "testing/testers/generate.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/measures.hpp"
#include "testing/testers/method.hpp"
#include "testing/testers/solver_checks.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::testers {
namespace {

/// A warm-up on a large matrix would cost seconds, so a smaller one stands in.
template <class T>
bool is_large(const Source<T>& source) {
  return source.m * source.n > int64_t{1} << 30U;
}

constexpr Size stand_in = {8192, 8192};

/// A small matrix is filled by one thread, and its time is the median of the runs that fit in a few milliseconds.
constexpr int64_t most_small_entries = int64_t{1} << 20U;
constexpr double sampling_seconds = 0.005;
constexpr size_t most_samples = 25;

/// OpenMP's threads and the BLAS's both spin after their work, and would take the cores from each other.
void let_threads_sleep() { std::this_thread::sleep_for(std::chrono::milliseconds(150)); }

enum class Timed : uint8_t { call, call_and_copies, call_after_pause };

/// Every library in turn works in the one host matrix, which is filled afresh for each call.
template <class T>
class Trial {
 public:
  Trial(const Options& options, getrf_handle_t handle, const Source<T>& source)
      : options_(options), handle_(handle), source_(source) {
    const int64_t ld = leading_dimension(source.m + options.padding, 1);
    memory_ = host_memory(ld * (source.n + options.nrhs) * sizeof(T), options.pinned);
    factors_.lu = {static_cast<T*>(memory_.get()), source.m, source.n, ld};
    if (options.job == Job::getrf) return;
    factors_.solution = {generate<T>(right_side_kind(options.matrix), {source.m, options.nrhs}, Seed::right_side),
                         factors_.lu.block(0, source.n, source.m, options.nrhs)};
    if (options.job != Job::gesvx) return;
    factors_.solution->exact = generate<T>({.family = Family::rands}, {source.m, options.nrhs}, Seed::right_side);
    factors_.solution->b = right_sides_for(source, factors_.solution->exact);
  }

  /// The library goes last, so that its results stay.
  void measure(Row& row, bool warm_up) {
    if (options_.lapack) {
      if (is_small()) let_threads_sleep();
      row.lapack_seconds =
          time(*Peers<T>::lapack(options_.job, factors_), warm_up, is_small() ? Timed::call : Timed::call_after_pause);
      if (options_.refines()) row.notes.push_back("LAPACK: " + describe_result());
    }
    if (options_.lapack || options_.cusolver) let_threads_sleep();
    if (options_.cusolver && source_.m > 0 && source_.n > 0) {
      // Its handle is new for each row, and so is the need for a warm-up.
      const auto cusolver = Peers<T>::cusolver(options_, factors_);
      row.cusolver_seconds = time(*cusolver, options_.warm_up && !is_large(source_),
                                  options_.interface == Interface::host ? Timed::call_and_copies : Timed::call);
      if (options_.breakdown) row.cusolver_breakdown = time_stages(*cusolver, false);
    }
    if (options_.breakdown) row.breakdown = time_stages(*library(staged_routine()), warm_up);
    if (options_.job == Job::gesvx && options_.check == Check::factorization) note_error_of_gesv(row);
    const auto method = options_.refines() ? refining_method(options_, factors_) : library(options_.routine);
    const double seconds = time(*method, warm_up, Timed::call);
    if (options_.check != Check::none || options_.determinant || options_.checksum) method->copy_out();
    row.seconds = seconds;
  }

  void examine(Row& row) const {
    if (factors_.info > 0)
      row.notes.push_back(fmt::format("singular: info {0}, U({0},{0}) is exactly zero", factors_.info));
    if (options_.determinant && source_.m == source_.n)
      row.log10_determinant = log10_determinant(factors_.lu, factors_.report);
    if (options_.checksum) row.checksum = checksum(factors_);
    if (options_.job == Job::mixed) row.iter = factors_.report.iter;
    if (options_.job == Job::gesvx) row.accuracy = accuracy();
    if (options_.job == Job::gesvx && factors_.info == 0 && factors_.report.rcond < unit_roundoff<T>)
      row.notes.emplace_back("singular to working precision: rcond is below the unit roundoff");
    if (options_.check == Check::none) return;
    const auto check = options_.job == Job::gesvx   ? check_gesvx<T>
                       : options_.job == Job::mixed ? check_mixed<T>
                                                    : check_factors<T>;
    row.verdict = check(source_, factors_, options_.check, options_.tolerance);
    if (!row.verdict->note.empty()) row.notes.push_back(row.verdict->note);
  }

  double first_call() {
    refill();
    std::unique_ptr<Method> method;
    return seconds_of([&] {
      method = options_.first_call == Contender::library ? library(options_.routine)
                                                         : Peers<T>::cusolver(options_, factors_);
      run_with_copies(*method);
    });
  }

 private:
  std::unique_ptr<Method> library(Routine routine) { return library_method(options_, routine, handle_, factors_); }

  [[nodiscard]] bool is_solved() const { return factors_.info == 0 && options_.nrhs > 0; }

  [[nodiscard]] Accuracy accuracy() const {
    const Report<T>& report = factors_.report;
    if (!is_solved()) return {report.rcond, report.reciprocal_growth, {}, {}, {}};
    Accuracy found{report.rcond, report.reciprocal_growth, largest(report.ferr), largest(report.berr), {}};
    if (options_.check != Check::none) found.forward_error = largest(forward_errors(*factors_.solution));
    return found;
  }

  [[nodiscard]] std::string describe_result() const {
    if (factors_.info != 0) return fmt::format("info {}", factors_.info);
    if (options_.job == Job::mixed) return fmt::format("iter {}", factors_.report.iter);
    const Accuracy found = accuracy();
    std::string text = fmt::format("rcond {:.2e}, 1/growth {:.2e}", *found.rcond, *found.reciprocal_growth);
    if (found.ferr) text += fmt::format(", ferr {:.2e}, berr {:.2e}", *found.ferr, *found.berr);
    if (found.forward_error) text += fmt::format(", |x-x0|/|x| {:.2e}", *found.forward_error);
    return text;
  }

  /// Shows what equilibration and refinement have gained.
  void note_error_of_gesv(Row& row) {
    refill();
    run_with_copies(*library(options_.routine));
    if (is_solved())
      row.notes.push_back(fmt::format("plain gesv: |x-x0|/|x| {:.2e}", largest(forward_errors(*factors_.solution))));
  }

  [[nodiscard]] bool is_small() const { return source_.m * (source_.n + options_.nrhs) <= most_small_entries; }

  void refill() {
    const int threads = omp_get_max_threads();
    if (is_small()) omp_set_num_threads(1);
    fill(source_, factors_.lu);
    if (factors_.solution) fill(factors_.solution->b, factors_.x());
    omp_set_num_threads(threads);
  }

  static void run_with_copies(Method& method) {
    method.copy_in();
    method.run();
    method.copy_out();
  }

  double time(Method& method, bool warm_up, Timed timed) {
    const bool sampled = options_.warm_up && is_small();
    if (warm_up || sampled) time_once(method, timed);
    std::vector<double> samples = {time_once(method, timed)};
    for (double total = samples[0]; sampled && total < sampling_seconds && samples.size() < most_samples;)
      total += samples.emplace_back(time_once(method, timed));
    std::ranges::sort(samples);
    return samples[(samples.size() - 1) / 2];
  }

  double time_once(Method& method, Timed timed) {
    refill();
    if (timed == Timed::call_after_pause) let_threads_sleep();
    if (timed == Timed::call_and_copies) return seconds_of([&] { run_with_copies(method); });
    method.copy_in();
    return seconds_of([&] { method.run(); });
  }

  Times time_stages(Method& method, bool warm_up) {
    if (warm_up) time_stages(method, false);
    refill();
    return {.copy_in = seconds_of([&] { method.copy_in(); }),
            .factor = seconds_of([&] { method.factor(); }),
            .solve = seconds_of([&] { method.solve(); }),
            .copy_out = seconds_of([&] { method.copy_out(); })};
  }

  /// A call on a host matrix hides its copies, so they are timed around its counterpart for device matrices.
  [[nodiscard]] Routine staged_routine() const {
    if (options_.interface != Interface::host) return options_.routine;
    if (options_.routine == Routine::host_many) return Routine::mgpu;
    return options_.pivoting() ? Routine::gpu : Routine::gpu_nopiv;
  }

  const Options& options_;
  getrf_handle_t handle_;
  const Source<T>& source_;
  Memory memory_;
  Factors<T> factors_;
};

template <class T>
void warm_up_on_stand_in(const Options& options, getrf_handle_t handle) {
  const Source<T> source = generate<T>({}, stand_in);
  Row unused;
  Trial<T>(options, handle, source).measure(unused, false);
}

}  // namespace

template <class T>
void run_trial(const Options& options, getrf_handle_t handle, const Source<T>& source,
               const std::function<void(const Row&)>& report) {
  const bool large = is_large(source);
  std::optional<Trial<T>> trial;
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    Row row;
    row.size = {source.m, source.n};
    row.flops = getrf_flops<T>(source.m, source.n) + getrs_flops<T>(source.n, options.nrhs);
    row.note_failure_of([&] {
      const bool warm_up = options.warm_up && iteration == 0;
      if (options.interface == Interface::batched) {
        run_batch_trial(options, source, row);
      } else {
        if (warm_up && large) warm_up_on_stand_in<T>(options, handle);
        if (!trial) trial.emplace(options, handle, source);
        trial->measure(row, warm_up && !large);
        trial->examine(row);
      }
    });
    report(row);
  }
}

template <class T>
double time_first_call(const Options& options, getrf_handle_t handle, const Source<T>& source) {
  return Trial<T>(options, handle, source).first_call();
}

#define INSTANTIATE(T)                                                                                               \
  template void run_trial(const Options&, getrf_handle_t, const Source<T>&, const std::function<void(const Row&)>&); \
  template double time_first_call(const Options&, getrf_handle_t, const Source<T>&);
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
