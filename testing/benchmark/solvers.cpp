// Times mixed precision and the factors object with one right-hand side, and checks every solution.
#include <getrf/getrf.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>
#include <getrf/getrf.hpp>
#include <iostream>
#include <optional>
#include <regex>

#include "testing/benchmark/device_matrix.hpp"
#include "testing/benchmark/solver_matrix.hpp"
#include "testing/testers/cuda_support.hpp"
#include "testing/testers/cusolver_lu.hpp"
#include "testing/testers/measures.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::benchmark {
namespace {

using testers::cuda_array;
using testers::cuda_copy;
using testers::seconds_of;
using Int = getrf_int_t;

struct SolverOptions {
  std::vector<std::string> mixed;
  std::vector<std::string> object;
  std::vector<std::string> conditioned;
  std::vector<double> conditions{1e2, 1e4, 1e5, 1e6, 1e8, 1e12, 1e16};
  int runs = 3;
  bool skip_cusolver = false;
};

template <class T>
class SolverRace {
 public:
  SolverRace(char precision, Int n, const SolverOptions& options) : precision_(precision), n_(n), options_(options) {
    fill_random(DeviceMatrix<T>{.parts = {b_.get()}, .m = 2 * n_, .n = 1, .ld = 2 * n_});
    cuda_copy(b_.get() + n_, n_, b_.get());  // the first half is A's first column
  }

  bool mixed() {
    double peer = 0;
    if (!options_.skip_cusolver) {
      testers::CusolverLu<T> cusolver({a_.get(), n_, n_, n_});
      peer = time([&] {
        cusolver.factor();
        cusolver.solve({x_.get(), n_, 1, n_});
      });
    }
    const Outcome plain = solve_plain();
    const Outcome ours = solve_mixed();
    std::printf("%c %6d mixed %8.1f iter %3d error %.1e, gesv %8.1f error %.1e, cuSOLVER %8.1f, ratio %.2f\n",
                precision_, static_cast<int>(n_), ours.time, static_cast<int>(iter_), ours.error, plain.time,
                plain.error, peer, peer / ours.time);
    return is_accurate(ours, plain);
  }

  bool conditioned() {
    bool ok = true;
    for (const Spectrum spectrum : {Spectrum::geometric, Spectrum::one_small}) {
      for (const double condition : options_.conditions) {
        fill_ = [&] { fill_conditioned(a_.get(), n_, condition, spectrum); };
        const Outcome plain = solve_plain();
        const Outcome ours = solve_mixed();
        std::printf("%c %6d %-9s %.0e mixed %8.1f iter %3d error %.1e, gesv %8.1f error %.1e, mixed over gesv %.2f\n",
                    precision_, static_cast<int>(n_), spectrum == Spectrum::geometric ? "geometric" : "one small",
                    condition, ours.time, static_cast<int>(iter_), ours.error, plain.time, plain.error,
                    ours.time / plain.time);
        ok = is_accurate(ours, plain) && ok;
      }
    }
    return ok;
  }

  bool object() {
    const Outcome plain = solve_plain();
    const auto getrs = testers::pick<T>(0, getrf_dgetrs_gpu, 0, getrf_zgetrs_gpu);
    time([&] { gesv(); }, 1);
    const double solve_gpu =
        median([&] { require(getrs('N', n_, 1, a_.get(), n_, ipiv_.data(), x_.get(), n_, &info_)); });
    const MatrixView<T> a{a_.get(), n_, n_};
    std::vector<T> on_host(n_, T(1));
    fill_();
    LU<T> kept(a);
    const double solve_host = median([&] { kept.solve({on_host.data(), n_, 1}); });
    const double refill = time([&] { kept.refill(a); });
    kept = LU<T>({a_.get(), 0, 0});
    std::printf("%c %6d getrs_gpu %.2f, solve for a host vector %.2f, ratio %.2f; gesv_gpu %.1f, refill %.1f\n",
                precision_, static_cast<int>(n_), solve_gpu, solve_host, solve_host / solve_gpu, plain.time, refill);

    std::array<double, 4> at{};
    double rcond = 0;
    ErrorBounds bounds;
    const Outcome expert = outcome([&] {
      std::optional<LU<T>> lu;
      at[0] = seconds_of([&] { lu.emplace(a, GETRF_EQUILIBRATE | GETRF_REFINE); });
      at[1] = seconds_of([&] { rcond = lu->rcond(); });
      at[2] = seconds_of([&] { bounds = lu->solve_with_bounds({x_.get(), n_, 1}); });
      at[3] = seconds_of([&] { lu.reset(); });
    });
    std::printf(
        "%c %6d equilibrated, with rcond and bounds %.1f (create %.1f, rcond %.1f, solve %.1f, destroy %.1f), over "
        "gesv_gpu %.2f; rcond %.1e ferr %.1e berr %.1e\n",
        precision_, static_cast<int>(n_), expert.time, 1e3 * at[0], 1e3 * at[1], 1e3 * at[2], 1e3 * at[3],
        expert.time / plain.time, rcond, bounds.forward.front(), bounds.backward.front());
    return is_accurate(expert, plain);
  }

 private:
  struct Outcome {
    double time;
    double error;
  };

  static void require(Int result) {
    if (result != 0)
      throw std::runtime_error(std::string("libgetrf: ") + getrf_strerror(result) + ' ' + getrf_last_error());
  }

  static bool is_accurate(Outcome ours, Outcome plain) {
    const bool ok = ours.error <= plain.error && plain.error < 1e-11;
    if (!ok) std::printf("failed: the error is above gesv's\n");
    return ok;
  }

  /// In milliseconds. The first call, which warms up, counts only if it is the only one.
  double median(
      const std::function<void()>& call, const std::function<void()>& before = [] {}, int runs = 9) const {
    std::vector<double> times;
    for (int run = 0; run < runs; ++run) {
      before();
      times.push_back(1e3 * seconds_of(call));
    }
    if (runs > 1) times.erase(times.begin());
    std::ranges::sort(times);
    return times[(times.size() - 1) / 2];
  }

  /// Each run starts with A, and with b in x.
  double time(const std::function<void()>& call, int runs = 0) {
    const auto reset = [&] {
      cuda_copy(b_.get(), n_, x_.get());
      fill_();
    };
    return median(call, reset, runs > 0 ? runs : options_.runs);
  }

  Outcome outcome(const std::function<void()>& call) {
    const double taken = time(call);
    fill_();
    const DeviceMatrix<T> a{.parts = {a_.get()}, .m = n_, .n = n_, .ld = n_};
    const double norm = testers::largest(multiply(Operand::magnitudes, a, Vector(n_, 1)));
    const Vector x = fetch(x_.get());
    return {taken, normwise_error(testers::Norm::infinity, norm, x, multiply(Operand::held, a, x), fetch(b_.get()))};
  }

  Vector fetch(const T* column) const {
    std::vector<T> values(n_);
    cuda_copy(column, n_, values.data());
    return {values.begin(), values.end()};
  }

  void gesv() {
    require(testers::pick<T>(0, getrf_dgesv_gpu, 0, getrf_zgesv_gpu)(n_, 1, a_.get(), n_, ipiv_.data(), x_.get(), n_,
                                                                     &info_));
  }

  Outcome solve_plain() {
    return outcome([&] { gesv(); });
  }

  Outcome solve_mixed() {
    const auto call = testers::pick<T>(0, getrf_dsgesv_gpu, 0, getrf_zcgesv_gpu);
    return outcome(
        [&] { require(call(n_, 1, a_.get(), n_, ipiv_.data(), b_.get(), n_, x_.get(), n_, &iter_, &info_)); });
  }

  char precision_;
  Int n_;
  const SolverOptions& options_;
  std::shared_ptr<T> a_ = cuda_array<T>(int64_t{n_} * n_);
  std::shared_ptr<T> b_ = cuda_array<T>(2 * int64_t{n_});
  std::shared_ptr<T> x_ = cuda_array<T>(n_);
  std::vector<Int> ipiv_ = std::vector<Int>(n_);
  Int iter_ = 0;
  Int info_ = 0;
  std::function<void()> fill_ = [this] {
    fill_random(DeviceMatrix<T>{.parts = {a_.get()}, .m = n_, .n = n_, .ld = n_});
  };
};

int run_solvers(int argc, char** argv) {
  SolverOptions options;
  CLI::App app(
      "Times libgetrf's mixed precision and its factors object on CUDA device 0. A case is d or z and an order, like "
      "d20000.");
  const CLI::Validator is_case(
      [](const std::string& text) {
        return std::regex_match(text, std::regex("[dz][1-9][0-9]{1,5}")) ? "" : "'" + text + "' is not like d20000";
      },
      "CASE");
  app.add_option("--mixed", options.mixed, "dsgesv_gpu or zcgesv_gpu on a random matrix")->check(is_case);
  app.add_option("--conditioned", options.conditioned, "The same at each condition number")->check(is_case);
  app.add_option("--object", options.object, "The factors object")->check(is_case);
  app.add_option("--conditions", options.conditions, "Condition numbers")
      ->capture_default_str()
      ->check(CLI::Range(1.0, 1e18));
  app.add_option("--runs", options.runs, "Calls of each kind, of which the first warms up")
      ->capture_default_str()
      ->check(CLI::PositiveNumber);
  app.add_flag("--no-cusolver", options.skip_cusolver, "Do not time cuSOLVER");
  app.require_option();
  CLI11_PARSE(app, argc, argv);

  std::cout << "% libgetrf " << getrf_version() << " on one " << testers::cuda_properties(0).name << ", "
            << testers::cuda_versions()
            << "\n% times: median wall clock of a warm call in ms; error: |b - A x| / (|A| |x|)\n";
  bool all_ok = true;
  const auto for_each = [&](const std::vector<std::string>& cases, auto race) {
    for (const std::string& name : cases) {
      const Int n = std::stoi(name.substr(1));
      all_ok = (name[0] == 'd' ? race(SolverRace<double>('d', n, options))
                               : race(SolverRace<std::complex<double>>('z', n, options))) &&
               all_ok;
      static_cast<void>(std::fflush(stdout));
    }
  };
  for_each(options.object, [](auto&& race) { return race.object(); });
  for_each(options.mixed, [](auto&& race) { return race.mixed(); });
  for_each(options.conditioned, [](auto&& race) { return race.conditioned(); });
  return all_ok ? 0 : 1;
}

}  // namespace
}  // namespace getrf::benchmark

int main(int argc, char** argv) {
  try {
    return getrf::benchmark::run_solvers(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "\nerror: " << error.what() << '\n';
    return 2;
  }
}
