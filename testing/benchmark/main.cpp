// Times libgetrf, cuSOLVER and cuBLAS's GEMM in one run on one card, and checks every factorization.
#include <getrf/getrf.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <map>
#include <tuple>

#include "testing/benchmark/cases.hpp"
#include "testing/benchmark/measure.hpp"
#include "testing/benchmark/report.hpp"
#include "testing/testers/cuda_support.hpp"

namespace getrf::benchmark {
namespace {

const std::map<std::string, getrf_math> maths{
    {"auto", GETRF_MATH_AUTO}, {"native", GETRF_MATH_NATIVE}, {"integer", GETRF_MATH_INTEGER}};

struct Options {
  std::vector<std::string> cases = {"quick"};
  std::string csv;
  std::string math = "auto";
  Budget budget;
  bool skip_cusolver = false;
  bool skip_gemm = false;
};

/// Measures the peers once for all the cases that share them.
class Runner {
 public:
  explicit Runner(const Options& options) : options_(options) {}

  Result run(const Case& c) {
    Result result;
    try {
      if (!options_.skip_gemm) result.gemm_rate = gemm_rate(c.precision);
      result.library = measure_library(c, options_.budget);
      if (!options_.skip_cusolver && c.nrhs == 0) result.cusolver = cusolver(c);
    } catch (const std::exception& error) {
      result.error = error.what();
    }
    return result;
  }

 private:
  double gemm_rate(char precision) {
    if (!gemm_rates_.contains(precision)) gemm_rates_.emplace(precision, measure_gemm_rate(precision));
    return gemm_rates_.at(precision);
  }

  Measurement cusolver(const Case& c) {
    const Input input{c.precision, c.m, c.n, c.lda, c.on_host() ? c.variant : Variant::standard};
    if (!cusolver_.contains(input)) cusolver_.emplace(input, measure_cusolver(c, options_.budget));
    return cusolver_.at(input);
  }

  using Input = std::tuple<char, int64_t, int64_t, int64_t, Variant>;
  const Options& options_;
  std::map<char, double> gemm_rates_;
  std::map<Input, Measurement> cusolver_;
};

bool run_all(const Options& options) {
  std::vector<Case> cases;
  for (const auto& text : options.cases) std::ranges::copy(parse_cases(text), std::back_inserter(cases));
  for (Case& c : cases) c.math = maths.at(options.math);
  // Streams that share one of a card's 8 hardware queues hold each other up. Several real cards would each have 8.
  const bool several = std::ranges::any_of(cases, [](const Case& c) { return c.devices > 1; });
  if (several) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);  // NOLINT(concurrency-mt-unsafe): no thread runs yet
  const std::string device = testers::cuda_properties(0).name;
  std::cout << "% libgetrf " << getrf_version() << " on one " << device << ", " << testers::cuda_versions() << ", math "
            << options.math << "\n"
            << "% ms: median wall clock of a warm blocking call; ratio: cuSOLVER's time over libgetrf's\n"
            << "% residual: max|PAv - L(Uv)| / (max|Av| n u); of a solve, |op(A)Xv - Bv| / (|A| |Xv| sqrt(n) u)\n";
  Report report(device, options.csv);
  Runner runner(options);
  bool all_ok = true;
  for (const Case& c : cases) {
    const Result result = runner.run(c);
    report.add(c, result);
    all_ok = all_ok && result.ok();
  }
  return all_ok;
}

int run_command(int argc, char** argv) {
  Options options;
  CLI::App app("Times libgetrf against cuSOLVER and the GEMM ceiling on CUDA device 0, and checks every result.");
  app.footer(describe_cases());
  app.add_option("cases", options.cases, "Cases and sets of cases")->capture_default_str();
  app.add_option("--csv", options.csv, "Also write the rows to this file");
  app.add_option("--budget", options.budget.seconds, "Seconds for each library's repetitions of a case")
      ->capture_default_str()
      ->check(CLI::NonNegativeNumber);
  app.add_option("--runs", options.budget.repetitions, "The most repetitions of a case")
      ->capture_default_str()
      ->check(CLI::PositiveNumber);
  app.add_option("--math", options.math, "How deep products are computed, as in GETRF_MATH")
      ->capture_default_str()
      ->check(CLI::IsMember(maths));
  app.add_flag("--no-cusolver", options.skip_cusolver, "Do not time cuSOLVER");
  app.add_flag("--no-gemm", options.skip_gemm, "Do not measure the GEMM ceiling");
  CLI11_PARSE(app, argc, argv);
  return run_all(options) ? 0 : 1;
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
