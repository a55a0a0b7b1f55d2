// libgetrf's side of the interposer. The calls of cuSOLVER and cuBLAS work on the card of their stream, or not at all.
#include "interfaces/interposer/request.hpp"
#include "testing/cards/fixture.hpp"

namespace getrf::cards {
namespace {

using interposer::Library;
using interposer::Outcome;

class Interposer : public Cards, public ::testing::WithParamInterface<Library> {
 protected:
  static Outcome factor(Address (*allocate)(int card, size_t bytes), cudaStream_t stream, intptr_t n = 300,
                        bool captured = false) {
    void* const order = reinterpret_cast<void*>(n);
    void* const a = allocate(h100, sizeof(double) * n * n);
    void* const ipiv = allocate(h100, sizeof(int) * n);
    void* const info = allocate(h100, sizeof(int));
    const bool is_cublas = GetParam() == Library::cublas;
    const std::vector<void*> arguments =
        is_cublas ? std::vector<void*>{nullptr, order, a, order, ipiv, info, reinterpret_cast<void*>(1)}
                  : std::vector<void*>{nullptr, order, order, a, order, nullptr, ipiv, info};
    const auto& routine = is_cublas ? interposer::routines::cublas_getrf : interposer::routines::cusolver_getrf;
    if (captured) must_succeed(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const Outcome outcome =
        interposer::server
            .serve({.symbol = "", .routine = routine, .precision = 1, .arguments = arguments.data(), .stream = stream})
            .outcome;
    cudaGraph_t graph = nullptr;
    if (captured) must_succeed(cudaStreamEndCapture(stream, &graph));
    return outcome;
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

TEST_P(Interposer, ACapturedCallThatWouldAllocateIsLeftToTheOriginal) {
  EXPECT_EQ(factor(device_memory, stream_on(h100), 100, true), Outcome::done);
  EXPECT_EQ(factor(device_memory, stream_on(h100), 300, true), Outcome::declined);
  EXPECT_EQ(factor(device_memory, stream_on(h100), 300), Outcome::done);
}

TEST_F(Cards, TheGenericSolveOfCusolverHas64BitSizesAndNeedsPivots) {
  const auto word = [](int64_t value) { return reinterpret_cast<void*>(value); };
  constexpr int64_t n = 300, garbage = int64_t{1} << 32;
  void* const a = device_memory(h100, sizeof(double) * n * n);
  void* const b = device_memory(h100, sizeof(double) * n);
  void* const ipiv = device_memory(h100, sizeof(int64_t) * n);
  void* const info = device_memory(h100, sizeof(int));
  const auto solve = [&](int64_t order, void* pivots, bool has_original) {
    const std::array<void*, 13> arguments{nullptr, nullptr, word(garbage), word(order), word(1), word(1), a,
                                          word(n), pivots,  word(1),       b,           word(n), info};
    return interposer::server.serve({"", interposer::routines::generic_getrs, 1, arguments.data(), has_original})
        .outcome;
  };
  EXPECT_EQ(solve(n, ipiv, true), Outcome::done);
  EXPECT_THAT(working_cards(), ElementsAre(h100));
  for (const bool has_original : {true, false}) {
    const Outcome refused = has_original ? Outcome::declined : Outcome::bad_argument;
    EXPECT_EQ(solve(n + garbage, ipiv, has_original), refused);
    EXPECT_EQ(solve(n, nullptr, has_original), refused);
  }
  EXPECT_THAT(working_cards(), ElementsAre());
}

TEST_F(Cards, TheInterposersLapackDoesNotWaitForAGpuThatIsRunning) {
  settings().backend = GETRF_BACKEND_AUTO;
  settings().offload_min.reset();
  int32_t n = 300, info = 0;
  std::vector<double> a(n * n);
  std::vector<int32_t> ipiv(n);
  const std::array<void*, 6> arguments{&n, &n, a.data(), &n, ipiv.data(), &info};
  EXPECT_EQ(interposer::server.serve({"", interposer::routines::getrf, 1, arguments.data()}).outcome, Outcome::done);
  EXPECT_THAT(working_cards(), ElementsAre(h100));
}

INSTANTIATE_TEST_SUITE_P(Of, Interposer, ::testing::Values(Library::cusolver, Library::cublas));

}  // namespace
}  // namespace getrf::cards
