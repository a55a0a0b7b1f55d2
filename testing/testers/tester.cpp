#include "testing/testers/tester.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "testing/testers/band_trial.hpp"
#include "testing/testers/diagnose.hpp"
#include "testing/testers/generate.hpp"
#include "testing/testers/host_blas.hpp"
#include "testing/testers/machine.hpp"
#include "testing/testers/matrix_market.hpp"
#include "testing/testers/new_process.hpp"
#include "testing/testers/options.hpp"
#include "testing/testers/progress_bar.hpp"
#include "testing/testers/table.hpp"
#include "testing/testers/trial.hpp"

namespace getrf::testers {
namespace {

void describe_run(char precision, const Options& options, const Machine& machine, const Table& table) {
  for (const auto& line : machine.describe()) table.comment(line);
  table.comment("routine: " + describe_routine(precision, options) +
                (options.files.empty() ? "; matrix: " + options.matrix_name : "") +
                (options.solves() ? "; NRHS: " + std::to_string(options.nrhs) : ""));
  const std::string on_host =
      fmt::format("in {} host memory, any copies included (small ones stay on the CPU: GETRF_OFFLOAD_MIN)",
                  options.pinned ? "pinned" : "pageable");
  table.comment(fmt::format("time: wall clock of {} on a matrix {}",
                            !options.warm_up ? "one unwarmed run"
                            : options.interface == Interface::batched || options.job == Job::gbsv
                                ? "a warm run"
                                : "a warm run (the median, if short)",
                            options.interface == Interface::host ? on_host : "in device memory, copies excluded"));
  if (options.cusolver) {
    table.comment(fmt::format("ratio: cuSOLVER's time for {}, on one device, over libgetrf's",
                              options.refines() ? "a plain getrf and getrs" : "the same work"));
  }
  if (!options.ignored.empty()) table.comment("without effect here:" + options.ignored);
}

/// Two libraries in one process would share the start of CUDA and of cuBLAS, so each gets a new one.
void report_first_calls(const Options& options, const Table& table) {
  for (const std::string contender : {"libgetrf", "cuSOLVER"}) {
    auto words = options.words;
    words.insert(words.end(), {"--first-call", contender});
    table.comment(fmt::format("{}'s first call in a new process, start-up included: {} sec", contender,
                              output_of_new_process(words)));
    if (!options.cusolver) break;
  }
}

/// Reports cost a short run some time, so only one that may take seconds gets a bar.
void set_progress(const Machine& machine, double flops, ProgressBar& bar) {
  const bool wanted = isatty(STDERR_FILENO) != 0 && flops >= (machine.has_gpu() ? 1e13 : 1e11);
  const getrf_progress_t show = [](double fraction, void* to) { static_cast<ProgressBar*>(to)->show(fraction); };
  require(getrf_set_progress(machine.handle(), wanted ? show : nullptr, &bar), "getrf_set_progress");
}

template <class T>
void print_first_call(const Options& options) {
  const Source<T> source = options.files.empty() ? generate<T>(options.matrix, options.sizes.front())
                                                 : MatrixFile<T>(options.files.front(), [](Size) {}).source;
  std::cout << fmt::format("{:.6f}", time_first_call(options, use_settings(options).get(), source));
}

template <class T>
bool run_all(char precision, const Options& options) {
  // Whatever can be refused is refused before the first row.
  const Machine machine(options);
  const auto check_size = [&](Size size) { machine.check_size(size, sizeof(T)); };
  std::ranges::for_each(options.sizes, check_size);
  std::vector<MatrixFile<T>> files;
  files.reserve(options.files.size());
  for (const auto& path : options.files) files.emplace_back(path, check_size);

  Table table(options, machine.has_gpu());
  describe_run(precision, options, machine, table);
  table.start();
  ProgressBar bar(std::cerr);
  bool all_ok = true;
  for (size_t i = 0; i < options.sizes.size() + files.size(); ++i) {
    if (!files.empty()) table.comment(files[i].comment);
    const Source<T> source = files.empty() ? generate<T>(options.matrix, options.sizes[i]) : files[i].source;
    set_progress(machine, getrf_flops<T>(source.m, source.n), bar);
    run_trial(options, machine.handle(), source, [&](const Row& row) {
      bar.show(1);
      table.add(row);
      all_ok = all_ok && !row.failed();
    });
    const bool offloads = options.interface == Interface::host && source.m > 0 && source.n > 0;
    if (i == 0 && all_ok && options.breakdown && offloads) report_first_calls(options, table);
  }
  return all_ok;
}

template <class T>
Row run_band_trial(const Options& options, int64_t n) {
  const int64_t count = options.interface == Interface::batched ? options.batch : 1;
  Row row;
  row.size = {n, n};
  row.note_failure_of([&] {
    BandTrial<T> trial({options.interface, n, options.kl, options.ku, options.nrhs, count});
    row.flops = trial.flops();
    for (int run = options.warm_up ? 0 : 1; run < 2; ++run) {
      if (options.lapack) row.lapack_seconds = trial.time_lapack();
      row.seconds = trial.time_library();
    }
    if (options.check != Check::none) row.verdict = trial.check(options.tolerance);
    if (row.failed()) row.notes.push_back(row.verdict->note);
  });
  return row;
}

template <class T>
bool run_all_bands(char precision, const Options& options) {
  const Machine machine(options);
  Table table(options, machine.has_gpu());
  describe_run(precision, options, machine, table);
  table.start();
  bool all_ok = true;
  for (const Size size : options.sizes) {
    for (int iteration = 0; iteration < options.iterations; ++iteration) {
      const Row row = run_band_trial<T>(options, size.n);
      table.add(row);
      all_ok = all_ok && !row.failed();
    }
  }
  return all_ok;
}

}  // namespace

int run_tester(char precision, Job job, Interface interface, int argc, const char* const* argv) {
  try {
    const auto options = parse_options(interface, argc, argv, job);
    if (!options) return 0;
    if (options->diagnose) return diagnose(precision) ? 0 : 1;
    if (const std::string error = blas_width_error(); !error.empty()) throw std::runtime_error(error);
    return with_precision(precision, [&]<class T>(T) {
      if (job == Job::gbsv) return run_all_bands<T>(precision, *options) ? 0 : 1;
      if (!options->first_call) return run_all<T>(precision, *options) ? 0 : 1;
      print_first_call<T>(*options);
      return 0;
    });
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}

}  // namespace getrf::testers
