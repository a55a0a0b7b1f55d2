// Managed memory has no owner: the card that allocated it has no say in where a call works.
#include "testing/cards/calls.hpp"

namespace getrf::cards {
namespace {

class ManagedMemory : public Cards {
 protected:
  /// For each call that takes device operands on one card.
  void expect_work_on(int card) {
    for (const LibraryCall& call : library_calls()) {
      if (call.name.find("_mgpu") != std::string_view::npos || call.kind == LibraryCall::Kind::host_matrix) continue;
      ASSERT_EQ(getrf_release(), 0);
      const auto run = call.prepare({.handle = handle, .n = 100, .cards = {h100}, .allocate = managed_memory});
      EXPECT_EQ(run(), 0) << call.name << ": " << getrf_last_error();
      EXPECT_THAT(working_cards(), ElementsAre(card)) << call.name;
    }
  }

  static constexpr Int n = 100;
  const Address a = managed_memory(h100, sizeof(double) * n * n);
  Int info = 0;
};

TEST_F(ManagedMemory, GoesToTheCurrentCard) {
  must_succeed(cudaSetDevice(second_h100));
  for (const cudaStream_t stream : {cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread}) {
    handle->stream = stream;
    expect_work_on(second_h100);
  }
  settings().devices = {t4};
  expect_work_on(second_h100);
}

TEST_F(ManagedMemory, GoesToTheStreamsCard) {
  must_succeed(cudaSetDevice(second_h100));
  handle->stream = stream_on(t4);
  expect_work_on(t4);
  EXPECT_EQ(current_card(), second_h100);
}

TEST_F(ManagedMemory, FollowsAnyOperandThatHasAnOwner) {
  must_succeed(cudaSetDevice(second_h100));
  const Address ipiv = managed_memory(h100, sizeof(Int) * n);
  const Address b = managed_memory(h100, sizeof(double) * n);
  const Address owned = device_memory(t4, sizeof(double) * n);
  EXPECT_EQ(getrf_dgesv_gpu(n, 1, a, n, ipiv, owned, n, &info), 0) << getrf_last_error();
  EXPECT_EQ(getrf_dgesv_gpu(n, 1, a, n, owned, b, n, &info), 0) << getrf_last_error();
  EXPECT_EQ(getrf_dgetrf_strided(handle, n, n, a, n, 0, ipiv, owned, 1), 0) << getrf_last_error();
  constexpr size_t bytes = 64 << 20;
  EXPECT_EQ(getrf_dgetrf_async(handle, n, n, a, n, ipiv, managed_memory(h100, bytes), bytes, owned), 0);
  EXPECT_EQ(getrf_dgetrf_async(handle, n, n, a, n, ipiv, device_memory(t4, bytes), bytes, b), 0);
  EXPECT_THAT(working_cards(), ElementsAre(t4));
  EXPECT_EQ(getrf_dgesv_gpu(n, 1, a, n, owned, device_memory(a100, sizeof(double) * n), n, &info), -6);
}

TEST_F(ManagedMemory, IsCopiedAfterTheCurrentCardsWork) {
  must_succeed(cudaSetDevice(second_h100));
  must_succeed(cudaMemsetAsync(a, 0, sizeof(double) * n * n, nullptr));
  std::vector<double> copy(n * n);
  EXPECT_EQ(getrf_get_matrix(n, n, sizeof(double), a, n, copy.data(), n), 0);
  EXPECT_TRUE(is_idle());
}

}  // namespace
}  // namespace getrf::cards
