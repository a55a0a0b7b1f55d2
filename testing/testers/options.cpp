#include "testing/testers/options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <limits>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "testing/testers/text.hpp"

namespace getrf::testers {
namespace {

constexpr int positive_limit = std::numeric_limits<int>::max();

// What MAGMA's testers all accept, and its getrf testers have no use for.
constexpr auto idle_flags = std::to_array<std::string_view>(
    {"--magma", "--nomagma", "-L",  "-U",  "-F",  "-T",  "-C",  "-NN", "-NT", "-NC", "-TN", "-TT", "-TC",
     "-CN",     "-CT",       "-CC", "-SL", "-SR", "-DN", "-DU", "-JN", "-JV", "-LN", "-LV", "-RN", "-RV"});
constexpr auto idle_options = std::to_array<std::string_view>(
    {"--batch", "--cache", "--condD", "--fraction", "--irange", "--itype", "--jobu", "--jobv", "--jobvt", "--kl",
     "--ku", "--nqueue", "--nsub", "--nthread", "--offset", "--svd-work", "--vrange"});

constexpr auto contenders =
    std::to_array<Named<Contender>>({{"libgetrf", Contender::library}, {"cuSOLVER", Contender::cusolver}});

/// In the order of Routine: the factorization, and the solve that follows it where there is no gesv.
constexpr auto routine_names = std::to_array<std::pair<const char*, const char*>>({
    {"getrf", nullptr},
    {"getrf_m", "getrs"},
    {"getrf_nopiv", "getrs"},
    {"getrf_gpu", nullptr},
    {"getrf_nopiv_gpu", "getrs_gpu"},
    {"getrf_native", "getrs_gpu"},
    {"getrf_async", "getrs_async"},
    {"getrf_mgpu", "getrs_mgpu"},
});

/// A row of the table that --version chooses from.
struct Version {
  Interface interface;
  int number;
  Routine routine;
  std::optional<getrf_panel> panel;
};

constexpr auto versions = std::to_array<Version>({
    {Interface::host, 1, Routine::host, {}},
    {Interface::host, 2, Routine::host_nopiv, {}},
    {Interface::host, 3, Routine::host_nopiv, {}},  // MAGMA's unblocked form of version 2
    {Interface::gpu, 1, Routine::gpu, {}},
    {Interface::gpu, 2, Routine::gpu_nopiv, {}},
    {Interface::gpu, 3, Routine::native, GETRF_PANEL_GPU},
    {Interface::gpu, 4, Routine::gpu, GETRF_PANEL_CPU},
    {Interface::gpu, 5, Routine::async, GETRF_PANEL_GPU},
    {Interface::mgpu, 1, Routine::mgpu, {}},
    {Interface::mpi, 1, Routine::mgpu, {}},
    {Interface::batched, 1, Routine::gpu, {}},
});

void require_that(bool condition, const std::string& complaint) {
  if (!condition) throw std::invalid_argument(complaint);
}

class Parser {
 public:
  Parser(Job job, Interface interface) {
    options_.job = job;
    options_.interface = interface;
    if (is_batched()) sizes_ = {"32:512:32"};
    app_.option_defaults()->take_last();
    add_matrix_options();
    add_check_options();
    add_library_options();
    add_timing_options();
    app_.footer("The flags of MAGMA's other testers are accepted and have no effect.");
  }

  std::optional<Options> parse(std::span<const char* const> words) {
    options_.words.assign(words.begin(), words.end());
    app_.name(words.front());
    try {
      auto arguments = for_cli11(words.subspan(1));
      app_.parse(arguments);
    } catch (const CLI::CallForHelp&) {
      std::cout << app_.help();
      return std::nullopt;
    }
    settle_batch();
    settle_band();
    settle_refinement();
    settle_routine();
    settle_matrices();
    settle_system();
    settle_check();
    options_.first_call = look_up(contenders, first_call_);
    if (app_.count("--csv") > 0) options_.csv = csv_;
    return options_;
  }

 private:
  void add_matrix_options() {
    auto* sizes = app_.add_option("-n,-N,--range", sizes_, "m[,n[,k]], each a number or start:end:step; repeatable");
    sizes->take_all()->allow_extra_args(false)->default_str(sizes_.front());
    auto* matrix =
        app_.add_option("--matrix", options_.matrix_name,
                        "rand, rands, randn, zero, ones, identity, jordan, or diag or svd with _arith, _geo, "
                        "_logrand, _cluster0 or _cluster1, or one from an application, such as helmholtz1; then "
                        "_dominant, _ufl or _ofl");
    matrix->capture_default_str();
    app_.add_option("--cond", cond_, "Condition number of a spectrum; 1/sqrt(epsilon) by default");
    app_.add_option("--file", options_.files, "A Matrix Market file; repeatable")->take_all()->excludes(sizes, matrix);
    app_.add_option("--nrhs", nrhs_, "Right-hand sides, for a solver")
        ->capture_default_str()
        ->check(CLI::Range(0, positive_limit));
    if (is_batched()) app_.add_option("--batch", options_.batch, "Members")->capture_default_str()->check(positive_);
    if (!is_band()) return;
    const CLI::Range diagonals(0, positive_limit);
    app_.add_option("--kl", options_.kl, "Diagonals below the main one")->capture_default_str()->check(diagonals);
    app_.add_option("--ku", options_.ku, "Diagonals above it")->capture_default_str()->check(diagonals);
  }

  void add_check_options() {
    app_.add_flag("-c,--check")->description("Check |PA-LU|/(N |A|)");
    app_.add_flag("--check2")->description("Or -c2: check |Ax-b|/(N |A| |x|), which is much quicker");
    if (options_.job == Job::getrf && options_.interface != Interface::mpi)
      app_.add_flag("--componentwise")
          ->description("Check the largest entry of |PA-LU|/(|L||U|), each complex part on its own");
    app_.add_flag("--nocheck")->description("Check nothing");
    app_.add_option("--tol,--tolerance", options_.tolerance, "Errors must be below this many unit roundoffs")
        ->capture_default_str();
    app_.add_flag("--det", options_.determinant, "Print log10|det(A)|");
    app_.add_flag("--checksum", options_.checksum,
                  "Print a checksum of the bits of the factors, pivots, info and solutions");
  }

  void add_library_options() {
    app_.add_option("--version", version_,
                    "1 default, 2 no pivoting; for _gpu also 3 native, 4 CPU panels, 5 asynchronous");
    app_.add_option("--dev", options_.device, "The first logical device")->check(CLI::Range(0, GETRF_MAX_DEVICES - 1));
    app_.add_option("--ngpu", options_.ngpu, "Logical devices to use; -1 runs the code for several on one")
        ->check(CLI::Range(-1, GETRF_MAX_DEVICES));
    app_.add_option("--nb", options_.nb, "Block width; for _mgpu, that of the layout")->check(positive_);
    app_.add_option("--align", options_.align, "ldda is a multiple of this")
        ->capture_default_str()
        ->check(CLI::Range(1, 4096));
    app_.add_option("--panel", panel_, "Where panels are factored: " + names_of(panels));
    app_.add_option("--math", math_, "How deep products are computed: " + names_of(maths));
    app_.add_flag("--pinned", options_.pinned, "Keep the host matrix in page-locked memory");
    if (options_.interface == Interface::mpi) {
      app_.add_option("-p,--grid-rows", options_.grid_rows, "Rows of the process grid; 1 by default")->check(positive_);
      app_.add_flag("--on-device", options_.on_device, "Keep each rank's matrices on its GPU");
    }
  }

  void add_timing_options() {
    app_.add_option("--niter", options_.iterations, "Rows for each matrix")->check(positive_);
    app_.add_flag("--warmup,!--nowarmup", options_.warm_up,
                  "Run each library once on a matrix before timing it (default)");
    app_.add_flag("-l,--lapack,!--nolapack", options_.lapack, "Also time LAPACK");
    app_.add_flag("--cusolver", options_.cusolver, "Also time cuSOLVER, and print its time over ours");
    app_.add_flag("--breakdown", options_.breakdown, "Time start-up, the copies and the factorization apart");
    app_.add_option("--csv", csv_, "Write the rows as CSV, to a file or in place of the table")->expected(0, 1);
    app_.add_flag("-v,--verbose", options_.verbose, "Have the library log each call");
    if (options_.interface == Interface::mpi) return;
    app_.add_flag("--diagnose", options_.diagnose, "Print what a bug report needs, and warn of known traps");
    app_.add_option("--first-call", first_call_)->group("");
  }

  /// CLI11 reads -c2 or -NN as several flags, and takes its arguments last first.
  std::vector<std::string> for_cli11(std::span<const char* const> words) {
    std::vector<std::string> arguments;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string word = words[i];
      if (std::ranges::count(idle_flags, word) > 0) {
        ignore(word);
      } else if (std::ranges::count(idle_options, word) > 0 && app_.get_option_no_throw(word) == nullptr) {
        require_that(++i < words.size(), word + " needs a value");
        ignore(word + " " + words[i]);
      } else {
        arguments.push_back(word == "-c2" ? "--check2" : word);
      }
    }
    std::ranges::reverse(arguments);
    return arguments;
  }

  void ignore(const std::string& flag) { options_.ignored += " " + flag; }

  [[nodiscard]] bool is_batched() const { return options_.interface == Interface::batched; }
  [[nodiscard]] bool is_band() const { return options_.job == Job::gbsv; }

  void settle_band() {
    if (!is_band()) return;
    require_that(version_ == 1, "this tester has no --version " + std::to_string(version_));
    require_that(options_.files.empty() && app_.count("--matrix") == 0, "this tester has only random bands");
    for (const char* flag :
         {"--cusolver", "--breakdown", "--det", "--checksum", "--panel", "--math", "--pinned", "--align"}) {
      if (app_.count(flag) > 0) ignore(flag);
    }
    options_.cusolver = options_.breakdown = options_.determinant = options_.checksum = options_.pinned = false;
    if (options_.ngpu != 1) ignore("--ngpu " + std::to_string(std::exchange(options_.ngpu, 1)));
    options_.matrix_name = "rands";
  }

  void settle_batch() {
    if (!is_batched() || is_band()) return;
    for (const char* flag : {"--cusolver", "--breakdown", "--det", "--checksum", "--nb", "--panel", "--pinned"}) {
      if (app_.count(flag) > 0) ignore(flag);
    }
    options_.cusolver = options_.breakdown = options_.determinant = options_.checksum = false;
  }

  void settle_refinement() {
    if (!options_.refines()) return;
    require_that(version_ == 1, "this tester has no --version " + std::to_string(version_));
    if (std::exchange(options_.breakdown, false)) ignore("--breakdown");
    if (options_.job == Job::gesvx) return;
    if (std::exchange(options_.determinant, false)) ignore("--det");
    if (options_.ngpu > 1) ignore("--ngpu " + std::to_string(std::exchange(options_.ngpu, 1)));
  }

  void settle_routine() {
    if (options_.interface == Interface::mgpu && version_ > 1)
      ignore("--version " + std::to_string(std::exchange(version_, 1)));
    const auto* const version = std::ranges::find_if(
        versions, [&](const Version& row) { return row.interface == options_.interface && row.number == version_; });
    require_that(version != versions.end(), "this tester has no --version " + std::to_string(version_));
    options_.routine = version->routine;
    options_.panel = version->panel;
    if (app_.count("--panel") > 0) {
      options_.panel = look_up(panels, panel_);
      require_that(options_.panel.has_value(), "--panel must be one of " + names_of(panels));
      require_that(!version->panel || version->panel == options_.panel, "--panel contradicts --version");
    }
    options_.math = look_up(maths, math_);
    require_that(options_.math || app_.count("--math") == 0, "--math must be one of " + names_of(maths));

    require_that(options_.ngpu != 0, "--ngpu cannot be 0");
    if (options_.ngpu != 1 && options_.routine == Routine::host) {
      options_.routine = Routine::host_many;
    } else if (options_.ngpu != 1 && options_.routine != Routine::mgpu) {
      ignore("--ngpu " + std::to_string(std::exchange(options_.ngpu, 1)));
    }
    options_.ngpu = std::abs(options_.ngpu);
  }

  void settle_matrices() {
    if (options_.files.empty()) options_.sizes = parse_sizes(sizes_);
    // Elimination without pivoting is unstable on a plain random matrix.
    if (!options_.pivoting() && app_.count("--matrix") == 0) options_.matrix_name = "rand_dominant";
    options_.matrix = parse_matrix_kind(options_.matrix_name);
    require_that(!options_.matrix.is_hermitian() || options_.solves() ||
                     std::ranges::all_of(options_.sizes, [](Size size) { return size.m == size.n; }),
                 "--matrix " + options_.matrix_name + " must be square");
    if (app_.count("--cond") == 0) return;
    require_that(std::isfinite(cond_) && cond_ >= 1, "--cond must be 1 or more");
    options_.matrix.cond = cond_;
    if (!options_.matrix.uses_cond()) ignore("--cond");
  }

  void settle_system() {
    if (options_.job == Job::getrf) {
      if (app_.count("--nrhs") > 0) ignore("--nrhs " + std::to_string(nrhs_));
      return;
    }
    options_.nrhs = nrhs_;
    // As in MAGMA, a solver's order is n and its result is checked unasked.
    for (Size& size : options_.sizes) size.m = size.n;
    options_.check = Check::solve;
  }

  void settle_check() {
    require_that(std::isfinite(options_.tolerance) && options_.tolerance >= 0, "--tol must be 0 or more");
    for (const CLI::Option* given : app_.parse_order()) {
      if (given->check_lname("check")) options_.check = Check::factorization;
      if (given->check_lname("check2")) options_.check = Check::solve;
      if (given->check_lname("componentwise")) options_.check = Check::componentwise;
      if (given->check_lname("nocheck")) options_.check = Check::none;
    }
  }

  CLI::App app_{"Times and checks libgetrf's LU factorization or solver."};
  CLI::Range positive_{1, positive_limit};
  Options options_;
  std::vector<std::string> sizes_ = {"1088:10304:1024"};
  double cond_ = 0;
  int version_ = 1;
  int nrhs_ = 1;
  std::string first_call_;
  std::string panel_;
  std::string math_;
  std::string csv_;
};

}  // namespace

std::string describe_routine(char precision, const Options& options) {
  const std::string prefix = std::string("getrf_") + precision;
  if (options.job == Job::gbsv) {
    const std::string form = options.interface == Interface::batched
                                 ? "_strided; batch: " + std::to_string(options.batch)
                             : options.interface == Interface::gpu ? "_gpu"
                                                                   : "";
    return prefix + "gbsv" + form + "; KL: " + std::to_string(options.kl) + "; KU: " + std::to_string(options.ku);
  }
  if (options.interface == Interface::batched) {
    return prefix + (options.job == Job::getrf ? "getrf" : "gesv") +
           "_strided; batch: " + std::to_string(options.batch);
  }
  if (options.job == Job::gesvx) return prefix + "factors_create, equilibrated and refined, with rcond and the bounds";
  if (options.job == Job::mixed)
    return prefix + (precision == 'd' ? "sgesv" : "cgesv") + (options.interface == Interface::gpu ? "_gpu" : "");
  const auto [factorization, solve] = routine_names.at(static_cast<size_t>(options.routine));
  if (options.job == Job::getrf) return prefix + factorization;
  if (solve == nullptr) return prefix + (options.routine == Routine::host ? "gesv" : "gesv_gpu");
  return prefix + factorization + ", " + prefix + solve;
}

std::optional<Options> parse_options(Interface interface, int argc, const char* const* argv, Job job) {
  return Parser(job, interface).parse(std::span(argv, argc));
}

}  // namespace getrf::testers
