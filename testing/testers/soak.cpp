// getrf_soak: checked calls in seeded random configurations, and a watch on memory.
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <random>

#include "testing/testers/generate.hpp"
#include "testing/testers/machine.hpp"
#include "testing/testers/text.hpp"
#include "testing/testers/trial.hpp"
#ifdef GETRF_WITH_CUDA
#include "testing/testers/cuda_support.hpp"
#endif

namespace getrf::testers {
namespace {

constexpr double mebibyte = 1 << 20;
constexpr double allowed_growth = 16 * mebibyte;
constexpr size_t ample_cap = 16 << 20;

/// The same numbers everywhere, which the standard's distributions do not give.
class Dice {
 public:
  explicit Dice(int64_t seed) : engine_(seed) {}

  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(engine_() % (most - least + 1)); }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  /// Half of them small, and a third next to a multiple of 32.
  int64_t size(int64_t most) {
    const int64_t any = between(1, one_in(2) ? most : std::max<int64_t>(most >> between(1, 8), 1));
    return one_in(3) ? std::max<int64_t>(any / 32 * 32 + between(-1, 1), 0) : any;
  }
  template <class Value>
  Value among(std::initializer_list<Value> values) {
    return values.begin()[between(0, std::ssize(values) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

struct Configuration {
  char precision = 'd';
  Size size;
  Options options;
  size_t memory_cap = 0;
  bool offloads_all = true;

  [[nodiscard]] std::string text() const {
    return fmt::format("{}; {} x {}, nrhs {}, padding {}, align {}, nb {}, ngpu {}, panel {}, cap {}, matrix {}{}{}",
                       describe_routine(precision, options), size.m, size.n, options.nrhs, options.padding,
                       options.align, options.nb, options.ngpu, static_cast<int>(*options.panel), memory_cap,
                       options.matrix_name, options.pinned ? ", pinned" : "",
                       offloads_all ? ", GETRF_OFFLOAD_MIN=0" : "");
  }
};

std::string draw_matrix(Dice& dice, bool pivoting) {
  if (!pivoting) return dice.among({"rand_dominant", "rands_dominant"});
  const std::string name =
      dice.one_in(2) ? dice.among({"rand", "rands"})
                     : dice.among({"randn", "zero", "ones", "identity", "jordan", "diag_geo", "svd_arith", "svd_geo",
                                   "svd_logrand", "svd_cluster0", "svd_cluster1", "rands_dominant"});
  return name + (dice.one_in(6) ? dice.among({"_ufl", "_ofl"}) : "");
}

Configuration draw(int64_t seed, int64_t largest) {
  using enum Routine;
  Dice dice(seed);
  Configuration c;
  Options& options = c.options;
  c.precision = dice.among({'s', 'd', 'c', 'z'});
  options.routine =
      dice.among({host, host, host_many, host_many, host_nopiv, gpu, gpu, gpu_nopiv, native, async, mgpu, mgpu});
  options.job = dice.one_in(4) ? Job::gesv : Job::getrf;
  c.size.m = dice.size(largest);
  c.size.n = options.job == Job::gesv || dice.one_in(2) ? c.size.m : dice.size(largest);
  if (options.job == Job::gesv) options.nrhs = dice.size(100);
  if (options.job == Job::getrf && dice.one_in(20)) c.size = {dice.size(32 * largest), dice.size(largest / 32 + 1)};
  options.padding = dice.one_in(2) ? 0 : dice.between(1, 37);
  options.align = dice.among({1, 32});
  options.nb = dice.one_in(2) ? 0 : std::max(dice.size(largest / 2 + 1), c.size.n / 64 + 1);
  if (options.routine == host_many || options.routine == mgpu)
    options.ngpu = static_cast<int>(dice.between(1, dice.one_in(10) ? 8 : 4));
  options.panel = dice.among({GETRF_PANEL_AUTO, GETRF_PANEL_CPU, GETRF_PANEL_GPU, GETRF_PANEL_LAPACK});
  options.pinned = dice.one_in(8);
  options.matrix_name = draw_matrix(dice, options.pivoting());
  options.matrix = parse_matrix_kind(options.matrix_name);
  options.check = std::min(c.size.m, c.size.n) <= 256 ? Check::factorization : Check::solve;
  options.warm_up = false;
  c.offloads_all = !dice.one_in(8);
  if (dice.one_in(2)) {
    const int64_t element_size = with_precision(c.precision, [](auto zero) { return int64_t{sizeof zero}; });
    c.memory_cap = c.size.m * element_size * dice.between(c.size.n / 4, c.size.n) / options.ngpu;
  }
  if (dice.one_in(8)) options.math = GETRF_MATH_INTEGER;
  return c;
}

Row run(const Configuration& c, getrf_handle_t handle) {
  require(getrf_set_max_device_memory(handle, c.memory_cap), "getrf_set_max_device_memory");
  Row row;
  with_precision(c.precision, [&]<class T>(T) {
    run_trial(c.options, handle, generate<T>(c.options.matrix, c.size), [&](const Row& done) { row = done; });
  });
  return row;
}

/// Prints what went wrong, if anything did.
bool passes(int64_t seed, int64_t largest, const std::vector<getrf_int_t>& devices) {
  Configuration c = draw(seed, largest);
  const Handle handle = use_settings(c.options);
  require(getrf_set_devices(handle.get(), narrow(std::ssize(devices)), devices.data()), "getrf_set_devices");
  if (c.offloads_all) require(getrf_set_offload_min(handle.get(), 0), "getrf_set_offload_min");
  Row row = run(c, handle.get());
  // A cap below a few columns is rightly refused.
  while (row.call_failed && row.notes.back().find("GETRF_MAX_DEVICE_MEMORY") != std::string::npos && c.memory_cap > 0 &&
         c.memory_cap < ample_cap) {
    c.memory_cap *= 2;
    row = run(c, handle.get());
  }
  if (!row.failed()) return true;
  std::cout << fmt::format("seed {} failed: {}\n", seed, c.text());
  if (row.verdict) std::cout << fmt::format("  error {:.2e}\n", row.verdict->error);
  for (const auto& note : row.notes) std::cout << "  " << note << '\n';
  return false;
}

/// In bytes. The device's figure counts other processes too.
struct MemoryUse {
  double host = 0;
  double device = 0;
};

MemoryUse report_memory(const std::string& when, [[maybe_unused]] const Machine& machine) {
  MemoryUse use;
  malloc_trim(0);
  double mapped_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> mapped_pages >> use.host))
    throw std::runtime_error("cannot read /proc/self/statm");
  use.host *= static_cast<double>(sysconf(_SC_PAGESIZE));
#ifdef GETRF_WITH_CUDA
  size_t free = 0;
  size_t total = 0;
  if (machine.has_gpu()) require_cuda(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  use.device = static_cast<double>(total - free);
#endif
  std::cout << fmt::format("% {}: {:.1f} MiB on the host, {:.1f} MiB on the card\n", when, use.host / mebibyte,
                           use.device / mebibyte)
            << std::flush;
  return use;
}

bool soak(int64_t count, int64_t largest, int64_t first_seed) {
  const Options defaults;
  const Machine machine(defaults);
  for (const auto& line : machine.describe()) std::cout << "% " << line << '\n';
  std::vector<getrf_int_t> devices(GETRF_MAX_DEVICES);
  const getrf_int_t available = require(getrf_get_device_count(), "getrf_get_device_count");
  for (getrf_int_t i = 0; i < GETRF_MAX_DEVICES; ++i)
    devices[i] = require(getrf_get_physical_device(i % available), "getrf_get_physical_device");

  int64_t failures = 0;
  const int64_t quarter = (count + 3) / 4;
  for (int64_t done = 1; done <= count; ++done) {
    failures += passes(first_seed + done - 1, largest, devices) ? 0 : 1;
    if (done % quarter == 0) report_memory(fmt::format("after {}", done), machine);
  }
  // Kernels load when they first run, so only configurations that have run before must take no more memory.
  require(getrf_release(), "getrf_release");
  const MemoryUse before = report_memory("caches released", machine);
  for (int64_t i = 0; i < quarter; ++i) failures += passes(first_seed + i, largest, devices) ? 0 : 1;
  require(getrf_release(), "getrf_release");
  const MemoryUse after = report_memory(fmt::format("the first {} again, caches released", quarter), machine);
  const bool flat = std::max(after.host - before.host, after.device - before.device) <= allowed_growth;
  std::cout << fmt::format("{} configurations, {} failures; memory {}\n", count, failures, flat ? "is flat" : "grew");
  return failures == 0 && flat;
}

}  // namespace
}  // namespace getrf::testers

int main(int argc, char** argv) {
  std::array<int64_t, 3> numbers = {2000, 1500, 1};
  for (int i = 1; i < argc; ++i) {
    const int64_t number = getrf::testers::to_integer(argv[i]).value_or(0);
    if (i > std::ssize(numbers) || number < 1 || number > std::numeric_limits<int>::max()) {
      std::cerr << "usage: getrf_soak [COUNT [LARGEST_SIZE [FIRST_SEED]]], by default 2000 1500 1\n";
      return 2;
    }
    numbers.at(i - 1) = number;
  }
  try {
    return getrf::testers::soak(numbers[0], numbers[1], numbers[2]) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
