#include "testing/testers/diagnose.hpp"

#include <fmt/core.h>
#include <link.h>
#include <omp.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "testing/testers/generate.hpp"
#include "testing/testers/machine.hpp"
#include "testing/testers/traps.hpp"
#include "testing/testers/trial.hpp"
#ifdef GETRF_WITH_CUDA
#include "testing/testers/cuda_support.hpp"
#endif

namespace getrf::testers {
namespace {

void say(const std::string& line) { std::cout << "% " << line << '\n' << std::flush; }

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

/// The first value of a field of /proc/cpuinfo, with a blank at each end.
std::string cpu_field(std::string_view name) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name)) return line.substr(line.find(':') + 1) + ' ';
  }
  return " unknown ";
}

/// A container's quota is a limit that neither OpenMP nor OpenBLAS sees.
int usable_cores() {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) return omp_get_num_procs();
  return std::min(omp_get_num_procs(), static_cast<int>(std::ceil(quota / period)));
}

void examine_host(Facts& facts) {
  facts.blas = blas_facts();
  facts.width_error = blas_width_error();
  facts.cpu_has_avx2 = cpu_field("flags").find(" avx2 ") != std::string::npos;
  facts.cpu_has_avx512 = cpu_field("flags").find(" avx512vl ") != std::string::npos;
  facts.openmp_threads = omp_get_max_threads();
  facts.cores = usable_cores();
  if (utsname system{}; uname(&system) == 0)
    say(fmt::format("system: {} {} {}", system.sysname, system.release, system.machine));
  say(fmt::format("CPU:{}with {} usable cores and {:.1f} GB", cpu_field("model name"), facts.cores,
                  host_capacity() / 1e9));
  say("build: " TESTER_BUILD);
}

void examine_cards([[maybe_unused]] Facts& facts) {
#ifdef GETRF_WITH_CUDA
  facts.cuda_runtime = CUDART_VERSION;
  facts.cuda_driver = cuda_driver_version();
  facts.architectures = TESTER_ARCHITECTURES;
  say("CUDA architectures: " + facts.architectures);
  try {
    int count = 0;
    require_cuda(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    for (int device = 0; device < count; ++device) {
      const cudaDeviceProp card = cuda_properties(device);
      facts.capabilities.push_back(10 * card.major + card.minor);
      say(describe_card(device));
    }
  } catch (const std::runtime_error& error) {
    say(fmt::format("no card answers: {}", facts.cuda_driver == 0 ? "there is no driver" : error.what()));
  }
#endif
}

void list_libraries_and_variables() {
  const auto list = [](dl_phdr_info* library, size_t, void*) {
    const std::filesystem::path path = library->dlpi_name;
    std::error_code unresolved;
    if (starts_with_any(path.filename().string(), {"libgetrf", "libcu", "libopenblas", "libblas", "liblapack", "libmkl",
                                                   "libgomp", "libomp", "libiomp"}))
      say("loaded: " + std::filesystem::canonical(path, unresolved).string());
    return 0;
  };
  dl_iterate_phdr(list, nullptr);
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (starts_with_any(*variable, {"GETRF_", "CUDA_VISIBLE_DEVICES=", "CUDA_MODULE_LOADING=", "CUDA_LAUNCH_BLOCKING=",
                                    "OMP_", "OPENBLAS_", "MKL_", "LD_PRELOAD=", "LD_LIBRARY_PATH="}))
      say(std::string("environment: ") + *variable);
  }
}

template <class T>
bool try_factorization(Interface interface, Routine routine, const std::string& where) {
  Options options;
  options.interface = interface;
  options.routine = routine;
  options.check = Check::solve;
  options.warm_up = false;
  bool ok = false;
  try {
    const Machine machine(options);
    run_trial(options, machine.handle(), generate<T>({}, {600, 600}), [&](const Row& row) {
      ok = !row.failed();
      say(fmt::format("a matrix in {} memory, {} back end: {}", where, machine.has_gpu() ? "CUDA" : "host",
                      ok ? "ok" : "failed"));
      std::ranges::for_each(row.notes, say);
    });
  } catch (const std::runtime_error& error) {
    say(fmt::format("a matrix in {} memory: failed: {}", where, error.what()));
  }
  return ok;
}

}  // namespace

bool diagnose(char precision) {
  std::ranges::for_each(describe_software(), say);
  Facts facts;
  examine_host(facts);
  examine_cards(facts);
  list_libraries_and_variables();
  const auto traps = find_traps(facts);
  for (const auto& trap : traps) say("warning: " + trap);
  if (traps.empty()) say("none of the known traps was found");
  if (!facts.width_error.empty()) return false;
  return with_precision(precision, []<class T>(T) {
    const bool on_host = try_factorization<T>(Interface::host, Routine::host, "host");
    return try_factorization<T>(Interface::gpu, Routine::gpu, "device") && on_host;
  });
}

}  // namespace getrf::testers
