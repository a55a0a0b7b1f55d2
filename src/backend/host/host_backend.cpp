#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "backend/backend.hpp"
#include "backend/error.hpp"
#include "backend/host/band.hpp"
#include "backend/host/batch.hpp"
#include "backend/host/blas.hpp"
#include "backend/host/blas_call.hpp"
#include "backend/host/host_kernels.hpp"
#include "backend/host/threads.hpp"
#include "backend/tuning.hpp"
#include "kernels/batched/batch.hpp"
#include "kernels/common/staging.hpp"

namespace getrf::host {
namespace {

void* allocate_aligned(int64_t bytes, getrf_status failure) {
  constexpr size_t alignment = 256;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, static_cast<size_t>(bytes)) != 0) {
    throw Error(failure, "cannot allocate " + std::to_string(bytes) + " bytes of host memory");
  }
  return memory;
}

/// Copies a run of the bytes, counted down the columns.
void copy_run(Input<std::byte> from, View<std::byte> to, Range run) {
  for (int64_t i = run.begin % from.m, j = run.begin / from.m; !run.empty(); i = 0, ++j) {
    const int64_t length = std::min(from.m - i, run.size());
    std::memcpy(&to(i, j), &from(i, j), static_cast<size_t>(length));
    run.begin += length;
  }
}

void stage(const Staging& staging) {
  const int64_t size = std::array{4, 8, 8, 16}[staging.precision];
  for (const kernels::PackingCopy& copy : {staging.a, staging.b}) {
    for (int64_t i = 0; i < copy.elements(); ++i) {
      std::memcpy(static_cast<std::byte*>(copy.to) + i * size,
                  static_cast<const std::byte*>(copy.from) + copy.offset_of_element(i) * size, size);
    }
  }
  using kernels::MatrixGradient;
  const auto find_element = std::array{
      &MatrixGradient::find_element<float, false>, &MatrixGradient::find_element<double, false>,
      &MatrixGradient::find_element<float, true>, &MatrixGradient::find_element<double, true>}[staging.precision];
  for (int64_t i = 0; i < staging.gradient.elements(); ++i) (staging.gradient.*find_element)(i);
  for (int64_t i = 0; i < staging.integers(); ++i) staging.take_integer(i);
}

class HostEvent final : public Event {
 public:
  static void record(Event& event) { static_cast<HostEvent&>(event).time_ = std::chrono::steady_clock::now(); }

  void synchronize() override {}
  [[nodiscard]] bool reached() override { return true; }
  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    return std::chrono::duration<double>(time_ - static_cast<const HostEvent&>(earlier).time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_;
};

class HostStream final : public Stream {
 public:
  void record(Event& event) override { HostEvent::record(event); }
  void wait(const Event& /*event*/) override {}
  void synchronize() override {}

  void copy_bytes(Input<std::byte> from, View<std::byte> to) override {
    if (from.empty()) return;
    constexpr int64_t grain = 64 << 10;
    const int64_t bytes = from.m * from.n;
    const int threads = thread_count(bytes >= tuning::cpu_copy_shared_bytes ? tuning::cpu_copy_threads : 1);
    if (threads == 1) return copy_run(from, to, {0, bytes});
    std::atomic<int64_t> next = 0;
    run_on_threads(threads, [&](int /*thread*/, int /*threads*/) {
      for (int64_t begin = next.fetch_add(grain); begin < bytes; begin = next.fetch_add(grain)) {
        copy_run(from, to, {begin, std::min(bytes, begin + grain)});
      }
    });
  }

  void set_zero(View<std::byte> memory) override {
    if (memory.empty()) return;
    for (int64_t j = 0; j < memory.n; ++j) std::memset(&memory(0, j), 0, static_cast<size_t>(memory.m));
  }

  void export_integers(const int64_t* from, int64_t count, int64_t addend, void* to, int width) override {
    for (int64_t i = 0; i < count; ++i) kernels::Integers{to, width}.set(i, from[i] + addend);
  }

  void import_pivots(const void* ipiv, int width, Pivots pivots, int64_t* info, int64_t bad_pivots) override {
    *info = 0;
    for (int64_t i = 0; i < pivots.count; ++i) {
      const int64_t row = kernels::Integers{const_cast<void*>(ipiv), width}[i];
      if (row < 1 || row > pivots.count) *info = bad_pivots;
      pivots.rows[i] = *info == 0 ? row - 1 : i;
    }
  }

  void order_rows(Pivots pivots, const int64_t* info, int64_t* order) override {
    for (int64_t i = 0; i < pivots.count; ++i) order[i] = *info == 0 ? i : -1;
    for (int64_t i = 0; i < pivots.count; ++i) std::swap(order[i], order[pivots.rows[i]]);
  }

  void run_batch(const Batch& batch) override { host::run_batch(batch); }
  void copy_member(const Batch& batch, const MemberCopy& copy) override { host::copy_member(batch, copy); }

  int64_t take_integer_multiplies() override { return std::exchange(integer_multiplies_, 0); }

 private:
  AllKernels all_kernels() override { return {s_, d_, c_, z_}; }

  int64_t integer_multiplies_ = 0;
  HostKernels<float> s_{integer_multiplies_};
  HostKernels<double> d_{integer_multiplies_};
  HostKernels<std::complex<float>> c_{integer_multiplies_};
  HostKernels<std::complex<double>> z_{integer_multiplies_};
};

class HostDevice final : public Device {
 public:
  [[nodiscard]] const DeviceProperties& properties() const override { return properties_; }

  /// All of the machine's memory: what the kernel calls free leaves out the caches that it would give up.
  [[nodiscard]] int64_t free_memory() const override { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

  [[nodiscard]] void* allocate(int64_t bytes) override { return allocate_aligned(bytes, GETRF_ERROR_DEVICE_MEMORY); }
  void deallocate(void* memory) override { std::free(memory); }
  [[nodiscard]] void* allocate_pinned(int64_t bytes) override {
    return allocate_aligned(bytes, GETRF_ERROR_HOST_MEMORY);
  }
  void deallocate_pinned(void* memory) override { std::free(memory); }

  [[nodiscard]] std::unique_ptr<Stream> make_stream(Priority /*priority*/) override {
    return std::make_unique<HostStream>();
  }
  [[nodiscard]] std::unique_ptr<Event> make_event(Timing /*timing*/) override { return std::make_unique<HostEvent>(); }

  void record_on(void* /*callers_stream*/, Event& event) override { HostEvent::record(event); }
  void wait_on(void* /*callers_stream*/, const Event& /*event*/) override {}
  void run_batch_on(void* /*callers_stream*/, const Batch& batch) override { run_batch(batch); }
  void find_determinants_on(void* /*callers_stream*/, const Determinants& call) override { find_determinants(call); }
  void stage_on(void* /*callers_stream*/, const Staging& staging) override { stage(staging); }
  void run_blas_on(void* /*callers_stream*/, const BlasCall& call) override { run_blas(call); }
  [[nodiscard]] StreamAllocator make_allocator(int64_t /*idle_bytes*/) override {
    return [this](void* /*callers_stream*/, int64_t bytes) -> std::shared_ptr<std::byte> {
      return {static_cast<std::byte*>(allocate(bytes)), [this](std::byte* memory) { deallocate(memory); }};
    };
  }

  [[nodiscard]] bool reaches(Device& /*other*/) override { return true; }

 private:
  DeviceProperties properties_{.shares_host_memory = true, .reads_pageable = true};
};

class HostBackend final : public Backend {
 public:
  [[nodiscard]] int device_count() const override { return 1; }
  [[nodiscard]] int current_device() const override { return 0; }
  [[nodiscard]] Device& device(int /*physical*/) override { return device_; }
  [[nodiscard]] Location locate(const void* /*memory*/) const override { return {MemoryKind::anywhere, 0}; }

 private:
  HostDevice device_;
};

}  // namespace
}  // namespace getrf::host

namespace getrf {

Backend& host_backend() {
  host::blas::check_usable();
  // Never destroyed, so that calls from the destructors of a program's own statics still work.
  static auto* const backend = new host::HostBackend;
  return *backend;
}

}  // namespace getrf
