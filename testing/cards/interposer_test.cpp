// The calls of cuSOLVER and cuBLAS that the interposer serves work on the card of their stream, or not at all.
#include "interfaces/interposer/request.hpp"
#include "testing/cards/fixture.hpp"

namespace getrf::cards {
namespace {

using interposer::Library;
using interposer::Outcome;

class Interposer : public Cards, public ::testing::WithParamInterface<Library> {
 protected:
  static Outcome factor(Address (*allocate)(int card, size_t bytes), cudaStream_t stream) {
    constexpr int n = 300;
    void* const order = reinterpret_cast<void*>(n);
    void* const a = allocate(h100, sizeof(double) * n * n);
    void* const ipiv = allocate(h100, sizeof(int) * n);
    void* const info = allocate(h100, sizeof(int));
    const bool is_cublas = GetParam() == Library::cublas;
    const std::vector<void*> arguments =
        is_cublas ? std::vector<void*>{nullptr, order, a, order, ipiv, info, reinterpret_cast<void*>(1)}
                  : std::vector<void*>{nullptr, order, order, a, order, nullptr, ipiv, info};
    const auto& routine = is_cublas ? interposer::routines::cublas_getrf : interposer::routines::cusolver_getrf;
    return interposer::server
        .serve({.symbol = "", .routine = routine, .precision = 1, .arguments = arguments.data(), .stream = stream})
        .outcome;
  }
};

TEST_P(Interposer, ManagedMemoryGoesToTheStreamsCard) {
  must_succeed(cudaSetDevice(second_h100));
  EXPECT_EQ(factor(managed_memory, nullptr), Outcome::done);
  EXPECT_THAT(working_cards(), ElementsAre(second_h100));
  EXPECT_EQ(factor(managed_memory, stream_on(t4)), Outcome::done);
  EXPECT_THAT(working_cards(), ElementsAre(t4));
}

TEST_P(Interposer, MemoryOfAPeerIsLeftToTheOriginal) {
  EXPECT_EQ(factor(device_memory, nullptr), Outcome::done);
  EXPECT_THAT(working_cards(), ElementsAre(h100));
  must_succeed(cudaSetDevice(second_h100));
  must_succeed(cudaDeviceEnablePeerAccess(h100, 0));
  EXPECT_EQ(factor(device_memory, nullptr), Outcome::declined);
  EXPECT_THAT(working_cards(), ElementsAre());
}

INSTANTIATE_TEST_SUITE_P(Of, Interposer, ::testing::Values(Library::cusolver, Library::cublas));

}  // namespace
}  // namespace getrf::cards
