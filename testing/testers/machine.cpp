#include "testing/testers/machine.hpp"

#include <fmt/core.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "testing/testers/host_blas.hpp"
#include "testing/testers/source.hpp"
#include "testing/testers/stopwatch.hpp"
#ifdef GETRF_WITH_CUDA
#include "testing/testers/cuda_support.hpp"
#endif

namespace getrf::testers {
namespace {

void require_room(Size size, double needed, double capacity, const std::string& where) {
  if (needed <= capacity) return;
  throw std::runtime_error(
      fmt::format("a {} x {} matrix is too large: the run needs {:.4g} GB of {} memory, and there are {:.4g} GB",
                  size.m, size.n, needed / 1e9, where, capacity / 1e9));
}

int physical_device(int64_t logical) {
  return static_cast<int>(require(getrf_get_physical_device(narrow(logical)), "getrf_get_physical_device"));
}

void start_at_device(getrf_handle_t handle, int first) {
  const getrf_int_t count = require(getrf_get_device_count(), "getrf_get_device_count");
  if (first >= count)
    throw std::runtime_error(fmt::format("--dev {} is past the last logical device, {}", first, count - 1));
  std::vector<getrf_int_t> rotated(count);
  for (getrf_int_t i = 0; i < count; ++i) rotated[i] = physical_device((first + i) % count);
  require(getrf_set_devices(handle, count, rotated.data()), "getrf_set_devices");
}

}  // namespace

double host_capacity() {
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double container_limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> container_limit ? std::min(installed, container_limit)
                                                                       : installed;
}

Handle use_settings(const Options& options) {
  Handle handle = use_new_handle();
  if (options.panel) require(getrf_set_panel(handle.get(), *options.panel), "getrf_set_panel");
  if (options.math) require(getrf_set_math(handle.get(), *options.math), "getrf_set_math");
  if (options.verbose) require(getrf_set_log(handle.get(), 1), "getrf_set_log");
  if (options.nb > 0 && options.routine != Routine::mgpu)
    require(getrf_set_nb(handle.get(), narrow(options.nb)), "getrf_set_nb");
  if (options.device > 0) start_at_device(handle.get(), options.device);
  return handle;
}

std::vector<std::string> describe_software() {
  const BlasFacts blas = blas_facts();
  return {fmt::format("libgetrf {}, {}-bit integers", getrf_version(), 8 * sizeof(getrf_int_t)),
          fmt::format("BLAS: {}, kernel {}, {} threads; OpenMP: {} threads", blas.build, blas.kernel, blas.threads,
                      omp_get_max_threads()),
#ifdef GETRF_WITH_CUDA
          cuda_versions()};
#else
          "built without CUDA: no runtime, no driver"};
#endif
}

Machine::Machine(const Options& options)
    : options_(options), handle_(use_settings(options)), host_bytes_(host_capacity()) {
  start_seconds_ =
      seconds_of([&] { has_gpu_ = require(getrf_get_backend(), "getrf_get_backend") == GETRF_BACKEND_CUDA; });
  if (options.cusolver && !has_gpu_)
    throw std::runtime_error("--cusolver needs the CUDA back end, and this run is on the host back end");
  if (getrf_get_physical_device(options.ngpu - 1) < 0) {
    throw std::runtime_error(
        fmt::format("--ngpu {} is more than the {} logical devices; GETRF_DEVICES=0,0 makes two of one", options.ngpu,
                    getrf_get_device_count()));
  }
  for (int logical = 0; logical < options.ngpu; ++logical) devices_.push_back(physical_device(logical));
  if (options.breakdown) start_seconds_ += seconds_of([] { require(getrf_warmup(), "getrf_warmup"); });
#ifdef GETRF_WITH_CUDA
  for (size_t i = 0; has_gpu_ && i < devices_.size(); ++i) {
    device_bytes_.push_back(static_cast<double>(cuda_properties(devices_[i]).totalGlobalMem));
  }
  if (options.cusolver) require_cuda(cudaSetDevice(devices_.front()), "cudaSetDevice");
#endif
}

std::vector<std::string> Machine::describe() const {
  std::vector<std::string> lines = describe_software();
#ifdef GETRF_WITH_CUDA
  for (size_t i = 0; has_gpu_ && i < devices_.size(); ++i) {
    const bool shared = std::ranges::count(devices_, devices_[i]) > 1;
    lines.push_back(fmt::format("device {}: {}{}", i, describe_card(devices_[i]),
                                shared ? ", shared by several logical devices" : ""));
  }
#endif
  if (!has_gpu_)
    lines.push_back(fmt::format("host back end: the CPU does all the work; logical devices: {}", devices_.size()));
  if (options_.breakdown) lines.push_back(fmt::format("start-up: {:.4f} sec", start_seconds_));
  return lines;
}

void Machine::check_size(Size size, size_t element_size) const {
  if (options_.solves() && size.m != size.n)
    throw std::runtime_error(fmt::format("a solver needs a square matrix, not {} x {}", size.m, size.n));
  const auto m = static_cast<double>(size.m);
  const auto n = static_cast<double>(size.n);
  const auto nrhs = static_cast<double>(options_.nrhs);
  const double matrix = m * (n + nrhs) * static_cast<double>(element_size);
  const bool on_device = options_.interface != Interface::host || options_.breakdown;
  const double padded =
      on_device ? (m + static_cast<double>(options_.align - 1)) * (n + nrhs) * static_cast<double>(element_size) : 0;
  // A check holds a few wide vectors, and a few more for each thread.
  const double vectors = (m * (threads_for(size.n) + 2 + nrhs) + n) * 8 * static_cast<double>(element_size);
  // The factors object keeps A and its factors. LAPACK's gesvx needs one more matrix.
  const double object = options_.job == Job::gesvx ? 2 * matrix : 0;
  const double copies = !has_gpu_ ? padded + object : options_.lapack ? object / 2 : 0;
  require_room(size, matrix + vectors + copies, host_bytes_, "host");
  for (size_t i = 0; i < device_bytes_.size(); ++i) {
    const double share =
        (padded + object) * static_cast<double>(std::ranges::count(devices_, devices_[i])) / options_.ngpu;
    require_room(size, std::max(share, options_.cusolver && i == 0 ? matrix : 0), device_bytes_[i], "device");
  }
  narrow(std::max(leading_dimension(size.m, options_.align), size.n));
}

}  // namespace getrf::testers
