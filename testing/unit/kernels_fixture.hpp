#pragma once

#include "testing/support/fixture.hpp"
#include "testing/support/padded_matrix.hpp"

namespace getrf::testing {

/// The fixture with one stream of its back end, and random numbers.
class KernelTest : public Fixture {
 public:
  /// A copy of a PaddedMatrix, guards and all, in device memory.
  template <class T>
  class OnDevice {
   public:
    OnDevice(KernelTest& test, PaddedMatrix<T>& host, int64_t spare_columns = 0)
        : stream_(*test.stream),
          host_(host),
          memory_(test.context->device_buffer(sizeof(T) * (host.storage().m + spare_columns * host.view().ld))),
          storage_(host.storage()) {
      storage_.data = memory_.at();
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
    Buffer memory_;
    View<T> storage_;
  };

  void SetUp() override {
    Fixture::SetUp();
    if (!context) return;
    backend = &context->backend();
    device = &backend->device(0);
    stream = device->make_stream(Priority::normal);
  }

  /// Calls check(T{}) in the variant's precision, unless the test has failed: one report is enough.
  template <class Check>
  void in_precision(Check check) {
    if (!HasFailure()) precision().visit(check);
  }

  /// Aligned and unaligned matrices, with even and odd leading dimensions.
  int64_t any_padding(int64_t rows) { return draw(random, 0, 1) == 0 ? round_up(rows, 32) - rows : draw(random, 0, 3); }

  Backend* backend = nullptr;
  Device* device = nullptr;
  std::unique_ptr<Stream> stream;
  Random random{1};
};

/// Tests with Small in their name are quick enough for a sanitizer.
#define GETRF_TEST_ON_EVERY_TARGET(suite) RUN_ACROSS(precisions, suite, {host_machine, cuda_machine})

}  // namespace getrf::testing
