// Times cases drawn from a seed beside cuSOLVER or cuBLAS, to find where libgetrf loses.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "testing/benchmark/sweep_trial.hpp"

namespace getrf::benchmark::sweep {
namespace {

template <class Body>
constexpr Routine row(std::string_view name, Form form, unsigned takes, Body /*body*/) {
  return {name, form, takes, [](const Case& c, Bench& bench) {
            return testers::with_precision(c.precision, [&]<class T>(T) { return Body{}(Trial<T>(c, bench)); });
          }};
}

constexpr auto getrf = [](auto&& trial) { return trial.getrf(); };
constexpr auto getrs = [](auto&& trial) { return trial.getrs(); };
constexpr auto gesv = [](auto&& trial) { return trial.gesv(); };
constexpr auto getri = [](auto&& trial) { return trial.getri(); };
constexpr auto gecon = [](auto&& trial) { return trial.gecon(); };
constexpr auto gbsv = [](auto&& trial) { return trial.gbsv(); };

// cuBLAS takes only square members.
constexpr std::array all_routines{
    row("getrf", Form::single, takes_m, getrf),
    row("getrs", Form::single, takes_nrhs | takes_trans, getrs),
    row("gesv", Form::single, takes_nrhs, gesv),
    row("getri", Form::single, 0, getri),
    row("gecon", Form::single, takes_trans, gecon),
    row("getrf_strided", Form::strided, 0, getrf),
    row("getrs_strided", Form::strided, takes_nrhs | takes_trans, getrs),
    row("gesv_strided", Form::strided, takes_nrhs, gesv),
    row("getri_strided", Form::strided, 0, getri),
    row("getrf_batched", Form::pointers, 0, getrf),
    row("getrs_batched", Form::pointers, takes_nrhs | takes_trans, getrs),
    row("gesv_batched", Form::pointers, takes_nrhs, gesv),
    row("getri_batched", Form::pointers, 0, getri),
    row("getrf_vbatched", Form::varying, 0, getrf),
    row("getrs_vbatched", Form::varying, takes_nrhs | takes_trans, getrs),
    row("gesv_vbatched", Form::varying, takes_nrhs, gesv),
    row("gbsv", Form::single, takes_band | takes_nrhs, gbsv),
    row("gbsv_strided", Form::strided, takes_band | takes_nrhs, gbsv),
};

struct SweepOptions {
  std::vector<std::string> cases;
  std::vector<std::string> routines;
  uint64_t seed = 1;
  double seconds = 30;
  int64_t largest = 4096;
  int64_t listed = 0;
};

struct Row {
  double ratio;  ///< 0 for a failure, which is worse than any time
  std::string text;
};

Row run_case(const Case& c, Bench& bench) {
  Outcome outcome;
  std::string verdict = "ok";
  try {
    outcome = c.routine->race(c, bench);
    if (!(outcome.error < testers::default_tolerance)) verdict = "FAILED";
  } catch (const std::runtime_error& error) {
    verdict = fmt::format("FAILED ({})", error.what());
  }
  const double ratio = verdict == "ok" ? outcome.peer_ms / outcome.ms : 0;
  return {ratio, fmt::format("{:7.3f} {:9.4f} {:9.4f} {:8.2g} {} {}\n", ratio, outcome.ms, outcome.peer_ms,
                             outcome.error, verdict, to_text(c))};
}

int run_cases(const SweepOptions& options, const std::vector<Case>& given, std::span<const Routine> routines) {
  std::cout << fmt::format(
                   "% libgetrf {} on one {}, {}\n% ratio: the peer's time over libgetrf's; gecon's peer is {} solves "
                   "of one column, and gbsv's the dense gesv\n"
                   "% ratio        ms   peer ms    error    case\n",
                   getrf_version(), testers::cuda_properties(0).name, testers::cuda_versions(), solves_of_gecon)
            << std::flush;
  Bench bench;
  testers::require(getrf_set_backend(bench.handle.get(), GETRF_BACKEND_CUDA), "getrf_set_backend");
  std::vector<Row> rows;
  double spent = 0;
  for (int64_t i = 0; given.empty() ? spent < options.seconds : i < std::ssize(given); ++i) {
    const Case c = given.empty() ? draw_case(routines, options.seed, i, options.largest) : given[i];
    spent += testers::seconds_of([&] { rows.push_back(run_case(c, bench)); });
    if (given.empty()) std::cerr << rows.back().text;
    // After a kernel's fault, no later case can run.
    if (cudaDeviceSynchronize() != cudaSuccess) break;
  }
  std::ranges::stable_sort(rows, {}, &Row::ratio);
  const auto failed = std::ranges::count(rows, 0.0, &Row::ratio);
  const auto lost = std::ranges::count_if(rows, [](const Row& row) { return row.ratio < 1; }) - failed;
  std::cout << fmt::format("% {} cases: {} failed, and {} lost to the peer\n", rows.size(), failed, lost);
  for (const Row& row : rows) std::cout << row.text;
  return failed == 0 ? 0 : 1;
}

int run_sweep(int argc, char** argv) {
  SweepOptions options;
  std::vector<std::string> names;
  for (const Routine& routine : all_routines) names.emplace_back(routine.name);
  CLI::App app(
      "Times random cases beside cuSOLVER or cuBLAS on CUDA device 0, and prints the worst ratio first. Each row also "
      "goes to standard error as soon as it is measured.");
  app.add_option("cases", options.cases, "Run these in place of random ones: the last words of earlier rows");
  app.add_option("--seed", options.seed, "Chooses the cases")->capture_default_str();
  app.add_option("--seconds", options.seconds, "No random case starts later")
      ->capture_default_str()
      ->check(CLI::PositiveNumber);
  app.add_option("--largest", options.largest, "The largest order to draw")
      ->capture_default_str()
      ->check(CLI::Range(1, 1 << 16));
  app.add_option("--routines", options.routines, "Draw only these. Those for bands are drawn only if named")
      ->delimiter(',')
      ->check(CLI::IsMember(names));
  app.add_option("--list", options.listed, "Only print so many random cases, which needs no GPU")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  std::vector<Case> given;
  for (const std::string& text : options.cases) given.push_back(parse_case(all_routines, text));
  std::vector<Routine> routines;
  for (const Routine& routine : all_routines) {
    // A band's ratio is to another kind of peer.
    const bool is_usual = options.routines.empty() && (routine.takes & takes_band) == 0;
    if (is_usual || std::ranges::count(options.routines, routine.name) > 0) routines.push_back(routine);
  }
  if (options.listed == 0) return run_cases(options, given, routines);
  for (int64_t i = 0; i < options.listed; ++i)
    std::cout << to_text(draw_case(routines, options.seed, i, options.largest)) << '\n';
  return 0;
}

}  // namespace
}  // namespace getrf::benchmark::sweep

int main(int argc, char** argv) {
  try {
    return getrf::benchmark::sweep::run_sweep(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
