// Times gbsv on bands in device memory beside LAPACK on the host, and checks every result.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <sstream>

#include "testing/testers/band_trial.hpp"
#include "testing/testers/machine.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::benchmark {
namespace {

using namespace testers;

struct BandOptions {
  std::vector<std::string> cases{"100000,50,50",    "100000,300,300",  "100000,1000,1000",
                                 "40000,2000,2000", "1024,32,32,1000", "256,8,8,20000"};
  char precision = 'd';
  int nrhs = 1;
  int runs = 3;
  bool on_host = false;
};

BandProblem parse_case(const std::string& text, const BandOptions& options) {
  std::vector<int64_t> sizes;
  std::istringstream fields(text);
  for (std::string field; std::getline(fields, field, ',');) {
    const bool is_number = !field.empty() && field.size() < 10 && field.find_first_not_of("0123456789") == field.npos;
    sizes.push_back(is_number ? std::stoll(field) : -1);
  }
  if (sizes.size() < 3 || sizes.size() > 4 || std::ranges::min(sizes) < 0 || (sizes.size() == 4 && sizes[3] == 0))
    throw std::invalid_argument(text + " is not n,kl,ku or n,kl,ku,count");
  const bool is_batch = sizes.size() == 4;
  const Interface interface = is_batch ? Interface::batched : options.on_host ? Interface::host : Interface::gpu;
  return {interface, sizes[0], sizes[1], sizes[2], options.nrhs, is_batch ? sizes[3] : 1};
}

template <class T>
bool run_case(const BandProblem& p, int runs) {
  BandTrial<T> trial(p);
  // A long run gains nothing from a warm-up.
  constexpr double long_run_ms = 500;
  double lapack = 1e3 * trial.time_lapack();
  if (lapack < long_run_ms) lapack = 1e3 * median_seconds(runs, [&] { return trial.time_lapack(); });
  const double ours = 1e3 * median_seconds(runs, [&] { return trial.time_library(); });
  const Verdict verdict = trial.check(default_tolerance);
  std::cout << fmt::format("{:8} {:6} {:6} {:7} {:11.3f} {:11.3f} {:7.2f} {:9.2e} {} {}", p.n, p.kl, p.ku, p.count,
                           lapack, ours, lapack / ours, verdict.error, verdict.ok ? "ok" : "failed", verdict.note)
            << std::endl;
  return verdict.ok;
}

int run_command(int argc, char** argv) {
  BandOptions options;
  CLI::App app("Times gbsv beside LAPACK, which has all cores for a batch, and checks every result.");
  app.add_option("cases", options.cases, "n,kl,ku for one band, or n,kl,ku,count for a batch")->capture_default_str();
  app.add_option("--precision", options.precision, "s, d, c or z")->capture_default_str();
  app.add_option("--nrhs", options.nrhs, "Right-hand sides")->capture_default_str()->check(CLI::NonNegativeNumber);
  app.add_option("--runs", options.runs, "Timed runs of a case")->capture_default_str()->check(CLI::PositiveNumber);
  app.add_flag("--host", options.on_host,
               "Keep single bands in host memory. GETRF_OFFLOAD_MIN=0 sends them to the GPU");
  CLI11_PARSE(app, argc, argv);
  std::vector<BandProblem> problems;
  for (const std::string& text : options.cases) problems.push_back(parse_case(text, options));

  const Options defaults;
  for (const std::string& line : Machine(defaults).describe()) std::cout << "% " << line << '\n';
  std::cout << "% ms: median wall clock of a warm call; ratio: LAPACK's time over libgetrf's\n"
            << "%      n     kl     ku   count   LAPACK ms libgetrf ms   ratio     error\n";
  bool all_ok = true;
  for (const BandProblem& problem : problems)
    all_ok &= with_precision(options.precision, [&]<class T>(T) { return run_case<T>(problem, options.runs); });
  return all_ok ? 0 : 1;
}

}  // namespace
}  // namespace getrf::benchmark

int main(int argc, char** argv) {
  try {
    return getrf::benchmark::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
