// The calls of cuSOLVER and cuBLAS that getrf-run serves work on the card of their stream, or not at all.
#include "preload/request.hpp"
#include "testing/cards/fixture.hpp"

namespace getrf::cards {
namespace {

using preload::Library;
using preload::Outcome;

class Preload : public Cards, public ::testing::WithParamInterface<Library> {
 protected:
  static Outcome factor(Address (*allocate)(int card, size_t bytes), cudaStream_t stream) {
    constexpr int n = 300;
    preload::Request request{.library = GetParam(), .precision = 1, .m = n, .n = n, .count = 1};
    request.a = allocate(h100, sizeof(double) * n * n);
    request.lda = n;
    request.ipiv = allocate(h100, sizeof(int) * n);
    request.info = allocate(h100, sizeof(int));
    request.stream = stream;
    return getrf_private_serve(&request);
  }
};

TEST_P(Preload, ManagedMemoryGoesToTheStreamsCard) {
  must_succeed(cudaSetDevice(second_h100));
  EXPECT_EQ(factor(managed_memory, nullptr), Outcome::done);
  EXPECT_THAT(working_cards(), ElementsAre(second_h100));
  EXPECT_EQ(factor(managed_memory, stream_on(t4)), Outcome::done);
  EXPECT_THAT(working_cards(), ElementsAre(t4));
}

TEST_P(Preload, MemoryOfAPeerIsLeftToTheOriginal) {
  EXPECT_EQ(factor(device_memory, nullptr), Outcome::done);
  EXPECT_THAT(working_cards(), ElementsAre(h100));
  must_succeed(cudaSetDevice(second_h100));
  must_succeed(cudaDeviceEnablePeerAccess(h100, 0));
  EXPECT_EQ(factor(device_memory, nullptr), Outcome::declined);
  EXPECT_THAT(working_cards(), ElementsAre());
}

INSTANTIATE_TEST_SUITE_P(Of, Preload, ::testing::Values(Library::cusolver, Library::cublas));

}  // namespace
}  // namespace getrf::cards
