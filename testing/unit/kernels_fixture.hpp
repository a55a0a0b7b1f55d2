#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <ostream>
#include <vector>

#include "backend/backend.hpp"
#include "backend/error.hpp"
#include "padded_matrix.hpp"

namespace getrf::testing {

/// A back end and a precision.
struct Target {
  bool cuda = false;
  char precision = 'd';

  friend std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.precision; }
};

/// One stream of the target's back end, and random numbers.
class KernelTest : public ::testing::TestWithParam<Target> {
 public:
  /// A copy of a PaddedMatrix, guards and all, in device memory.
  template <class T>
  class OnDevice {
   public:
    OnDevice(KernelTest& test, PaddedMatrix<T>& host)
        : stream_(*test.stream),
          host_(host),
          memory_(test.device_memory(host.storage().bytes().m)),
          storage_(host.storage()) {
      storage_.data = static_cast<T*>(memory_.get());
      stream_.copy(host.storage(), storage_);
      stream_.synchronize();
    }

    [[nodiscard]] View<T> view() const { return host_.within(storage_.data); }

    /// Waits for the stream, and overwrites the host's matrix.
    void fetch() {
      stream_.copy(storage_, host_.storage());
      stream_.synchronize();
      EXPECT_TRUE(host_.guards_are_intact());
    }

   private:
    Stream& stream_;
    PaddedMatrix<T>& host_;
    std::shared_ptr<void> memory_;
    View<T> storage_;
  };

  void SetUp() override {
    try {
      backend = GetParam().cuda ? &cuda_backend() : &host_backend();
    } catch (const Error& error) {
      if (error.status() != GETRF_ERROR_NO_DEVICE) throw;
      GTEST_SKIP() << error.what();
    }
    device = &backend->device(backend->current_device());
    stream = device->make_stream(Priority::normal);
  }

  /// Calls check(T{}) in the target's precision, unless the test has failed: one report is enough.
  template <class Check>
  void in_precision(Check check) {
    if (HasFailure()) return;
    if (GetParam().precision == 's') return check(float{});
    if (GetParam().precision == 'd') return check(double{});
    if (GetParam().precision == 'c') return check(std::complex<float>{});
    check(std::complex<double>{});
  }

  [[nodiscard]] std::shared_ptr<void> device_memory(int64_t bytes) const {
    return {device->allocate(bytes), [owner = device](void* memory) { owner->deallocate(memory); }};
  }
  [[nodiscard]] std::shared_ptr<void> pinned_memory(int64_t bytes) const {
    return {backend->allocate_pinned(bytes), [owner = backend](void* memory) { owner->deallocate_pinned(memory); }};
  }

  /// Aligned and unaligned matrices, with even and odd leading dimensions.
  int64_t any_padding(int64_t rows) { return draw(random, 0, 1) == 0 ? round_up(rows, 32) - rows : draw(random, 0, 3); }

  Backend* backend = nullptr;
  Device* device = nullptr;
  std::unique_ptr<Stream> stream;
  Random random{1};
};

inline auto every_precision(bool cuda) {
  return ::testing::Values(Target{cuda, 's'}, Target{cuda, 'd'}, Target{cuda, 'c'}, Target{cuda, 'z'});
}

/// Names the tests like Cuda/Leaf.SmallHeights/d. Those with Small in their name are quick enough for a sanitizer.
#define GETRF_TEST_ON_EVERY_TARGET(Suite)                                                             \
  INSTANTIATE_TEST_SUITE_P(Host, Suite, every_precision(false), ::testing::PrintToStringParamName()); \
  INSTANTIATE_TEST_SUITE_P(Cuda, Suite, every_precision(true), ::testing::PrintToStringParamName())

}  // namespace getrf::testing
