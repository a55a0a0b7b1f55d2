// The calls that only enqueue.
#ifdef GETRF_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <chrono>
#include <thread>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

/// A system on the device, with all that the two calls need.
struct Problem {
  Int n;
  Int nrhs;
  StoredMatrix a;
  StoredMatrix b;
  Buffer ipiv;
  Buffer infos;  ///< the factorization's and the solve's
  Buffer work;   ///< used from its second byte on
};

class Async : public Fixture {
 protected:
  Problem pose(const Matrix& a, const Matrix& b, const Storage& storage = {}) {
    const StoredMatrix stored_a = store(a, Place::device, storage);
    const StoredMatrix stored_b = store(b, Place::device, storage);
    size_t to_factor = 0;
    size_t to_solve = 0;
    must_succeed(CALL(getrf_workspace, handle(), a.n, a.n, stored_a.data(), &to_factor));
    must_succeed(CALL(getrs_workspace, handle(), 'N', a.n, b.n, stored_a.data(), stored_b.data(), &to_solve));
    return {a.n,
            b.n,
            stored_a,
            stored_b,
            context->device_integers(std::vector<Int>(a.n)),
            context->device_integers({99, 99}),
            context->device_buffer(1 + std::max(to_factor, to_solve))};
  }

  Int enqueue_factor(const Problem& p) {
    return CALL(getrf_async, handle(), p.n, p.n, p.a.data(), p.a.ld, p.ipiv.at(), p.work.at(1), p.work.size - 1,
                p.infos.at());
  }
  Int enqueue_solve(const Problem& p, char trans) {
    return CALL(getrs_async, handle(), trans, p.n, p.nrhs, p.a.data(), p.a.ld, p.ipiv.at(), p.b.data(), p.b.ld,
                p.work.at(1), p.work.size - 1, p.infos.at(sizeof(Int)));
  }

  /// The blocking copies in here follow the handle's stream.
  static void expect_solved(const Problem& p, char trans, const Matrix& a, const Matrix& b) {
    EXPECT_TRUE(solves(precision(), trans, a, p.b.fetch(), b));
    EXPECT_TRUE(is_lu(precision(), a, {p.a.fetch(), p.ipiv.integers()}));
    EXPECT_EQ(p.infos.integers(), (std::vector<Int>{0, 0}));
  }
};

TEST_P(Async, FactorsAndSolves) {
  set_nb(32);
  for (const auto& [n, nrhs, trans] :
       {std::tuple<Int, Int, char>{1, 1, 'N'}, {100, 9, 'N'}, {70, 1, 'T'}, {129, 2, 'C'}}) {
    const Matrix a = random(n, n);
    const Matrix b = random(n, nrhs, 2);
    must_succeed(getrf_set_panel(handle(), n < 100 ? GETRF_PANEL_LAPACK : GETRF_PANEL_CPU));
    const Problem p = pose(a, b, n % 2 == 0 ? awkward() : Storage{});
    ASSERT_EQ(enqueue_factor(p), 0) << getrf_last_error();
    EXPECT_EQ(last_path().panel, PanelPlace::gpu);
    ASSERT_EQ(enqueue_solve(p, trans), 0) << getrf_last_error();
    expect_solved(p, trans, a, b);
  }
}

TEST_P(Async, AZeroPivotReachesTheDeviceInfo) {
  const Problem p = pose(filled(3, 3, 1), {3, 0});
  must_succeed(enqueue_factor(p));
  must_succeed(enqueue_solve(p, 'N'));
  EXPECT_EQ(p.infos.integers(), (std::vector<Int>{2, 0}));
}

TEST_P(Async, APivotOutOfRangeLeavesBAlone) {
  constexpr Int n = 300;
  const Matrix b = random(n, 2);
  for (const auto& [place, bad, trans] : {std::tuple<Int, Int, char>{n - 1, 0, 'N'}, {0, n + 1, 'T'}}) {
    const Problem p = pose(identity(n), b);
    std::vector<Int> ipiv(n, n);
    ipiv[place] = bad;
    p.ipiv.write(ipiv.data());
    must_succeed(enqueue_solve(p, trans));
    EXPECT_EQ(p.infos.integers()[1], -7);
    EXPECT_TRUE(p.b.fetch() == b);
  }
}

TEST_P(Async, BadArgumentsEnqueueNothing) {
  const Problem p = pose(identity(4), filled(4, 1, 1));
  const Address a = p.a.data();
  const Address null;
  size_t bytes = 0;
  EXPECT_EQ(CALL(getrf_workspace, nullptr, 4, 4, a, &bytes), -1);
  EXPECT_EQ(CALL(getrf_workspace, handle(), 4, 4, a, nullptr), -5);
  ASSERT_EQ(CALL(getrf_workspace, handle(), 4, 4, null, &bytes), 0);
  EXPECT_EQ(CALL(getrf_async, handle(), 4, 4, a, 4, null, p.work.at(), bytes, p.infos.at()), -6);
  EXPECT_EQ(CALL(getrf_async, handle(), 4, 4, a, 4, p.ipiv.at(), null, bytes, p.infos.at()), -7);
  EXPECT_EQ(CALL(getrf_async, handle(), 4, 4, a, 4, p.ipiv.at(), p.work.at(), bytes - 1, p.infos.at()), -8);
  EXPECT_EQ(CALL(getrf_async, handle(), 4, 4, a, 4, p.ipiv.at(), p.work.at(), bytes, null), -9);
  EXPECT_EQ(CALL(getrs_async, handle(), 'N', 4, 1, a, 4, p.ipiv.at(), p.b.data(), 4, p.work.at(), 0, p.infos.at()),
            -11);
  EXPECT_EQ(p.infos.integers(), (std::vector<Int>{99, 99}));
  EXPECT_EQ(CALL(getrf_async, handle(), 0, 4, null, 1, null, null, 0, p.infos.at()), 0);
  EXPECT_EQ(p.infos.integers(), (std::vector<Int>{0, 99}));
}

RUN_ACROSS(modes, Async, each_kind_and_h100);

/// The smallest calls that reach every kernel of the solves, for runs under compute-sanitizer.
class KernelVariants : public Async {};

TEST_P(KernelVariants, OfTheSolves) {
  for (const auto& [n, nrhs, trans] : {std::tuple<Int, Int, char>{20, 9, 'N'}, {130, 1, 'N'}, {130, 9, 'C'}}) {
    const Matrix a = random(n, n);
    const Matrix b = random(n, nrhs, 2);
    const Factors factors = factor_on_cpu(a);  // on the CPU: a wide leaf takes long under racecheck
    const Problem p = pose(factors.lu, b);
    p.ipiv.write(factors.ipiv.data());
    must_succeed(enqueue_solve(p, trans));
    EXPECT_TRUE(solves(precision(), trans, a, p.b.fetch(), b));
    must_succeed(CALL(getri_gpu, n, p.a.data(), p.a.ld, p.ipiv.at(), &info));
    EXPECT_TRUE(solves(precision(), 'N', a, p.a.fetch(), identity(n)));
  }
}

RUN_ACROSS(modes, KernelVariants, {shuffled_machine, cuda_machine});

class AsyncOrder : public Async {};

TEST_P(AsyncOrder, AStreamOfAnotherDeviceIsABadHandle) {
  const Matrix a = random(9, 9);
  const Problem p = pose(a, random(9, 1, 2));
  const std::unique_ptr<Stream> stream = context->backend().device(1).make_stream(Priority::normal);
  must_succeed(getrf_set_stream(handle(), stream.get()));
  EXPECT_EQ(enqueue_factor(p), -1);
  EXPECT_EQ(enqueue_solve(p, 'N'), -1);
  must_succeed(getrf_set_stream(handle(), nullptr));
  EXPECT_TRUE(p.a.fetch() == a);
  EXPECT_EQ(p.infos.integers(), (std::vector<Int>{99, 99}));
}

TEST_P(AsyncOrder, FollowsTheCallersStreamWithoutWaitingOrAllocating) {
  const Matrix a = random(60, 60);
  const Matrix b = random(60, 3, 2);
  set_nb(8);
  const Problem p = pose(filled(60, 60, 0), filled(60, 3, 0), awkward());
  const StoredMatrix source_a = store(a, Place::device, awkward());
  const StoredMatrix source_b = store(b, Place::device, awkward());
  const StoredMatrix result = store(b, Place::device, awkward());
  const std::unique_ptr<Stream> stream = context->backend().device(0).make_stream(Priority::normal);
  must_succeed(getrf_set_stream(handle(), stream.get()));
  const int64_t allocations = faults().failed_allocation.count();

  stream->copy_bytes(source_a.bytes(), p.a.bytes());
  must_succeed(enqueue_factor(p));
  stream->copy_bytes(source_b.bytes(), p.b.bytes());
  must_succeed(enqueue_solve(p, 'N'));
  stream->copy_bytes(p.b.bytes(), result.bytes());
  EXPECT_EQ(faults().failed_allocation.count(), allocations);
  Scalar corner = 1;
  precision().load(p.a.parts[0], {&corner, 1});
  EXPECT_EQ(corner, 0.0) << "on this machine even the first copy runs only when the host waits";

  stream->synchronize();
  EXPECT_TRUE(context->shuffled().idle());
  must_succeed(getrf_set_stream(handle(), nullptr));
  EXPECT_TRUE(solves(precision(), 'N', a, result.fetch(), b));
}

RUN_ACROSS(modes, AsyncOrder, {shuffled_machine});

#ifdef GETRF_WITH_CUDA

class OnACudaStream : public Async {
 protected:
  void SetUp() override {
    Async::SetUp();
    if (!context) return;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    must_succeed(getrf_set_stream(handle(), stream));
  }
  void TearDown() override {
    if (stream == nullptr) return;
    must_succeed(getrf_set_stream(handle(), nullptr));
    EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  }

  void enqueue_copy(const StoredMatrix& from, const StoredMatrix& to) {
    ASSERT_EQ(cudaMemcpyAsync(to.data(), from.data(), to.bytes().m, cudaMemcpyDefault, stream), cudaSuccess);
  }

  cudaStream_t stream = nullptr;
};

TEST_P(OnACudaStream, FollowsInputThatIsStillBeingProduced) {
  const Matrix a = random(300, 300);
  const Matrix b = random(300, 2, 2);
  const Problem p = pose(identity(300), b);
  const StoredMatrix source = store(a, Place::device);
  // Loading a kernel for its first launch would wait for the stream, and so hide a missing dependency.
  must_succeed(enqueue_factor(p));
  must_succeed(enqueue_solve(p, 'N'));
  const auto pause = [](void* /*data*/) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); };
  ASSERT_EQ(cudaLaunchHostFunc(stream, pause, nullptr), cudaSuccess);
  enqueue_copy(source, p.a);
  must_succeed(enqueue_factor(p));
  must_succeed(enqueue_solve(p, 'N'));
  expect_solved(p, 'N', a, b);
}

TEST_P(OnACudaStream, AGraphReplaysWithNewInput) {
  // More pivots than one batch of the kernel that reads them. The portable leaf is a cooperative launch.
  constexpr Int n = 1100;
  if (precision().single) settings().switches.leaf = LeafKind::portable;
  const Int nrhs = precision().complex ? 300 : 1;
  const Problem p = pose(identity(n), filled(n, nrhs, 0), awkward());
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_EQ(enqueue_factor(p), 0) << getrf_last_error();
  EXPECT_EQ(enqueue_solve(p, 'T'), 0) << getrf_last_error();
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  EXPECT_EQ(p.infos.integers(), (std::vector<Int>{99, 99})) << "a capture runs nothing";

  for (const uint64_t round : {1, 2, 3}) {
    const Matrix a = random(n, n, round);
    const Matrix b = random(n, nrhs, round + 10);
    const StoredMatrix source_a = store(a, Place::device, awkward());
    const StoredMatrix source_b = store(b, Place::device, awkward());
    enqueue_copy(source_a, p.a);
    enqueue_copy(source_b, p.b);
    if (round == 2) {
      // The handle serves ordinary calls between replays.
      must_succeed(enqueue_factor(p));
      must_succeed(enqueue_solve(p, 'T'));
    } else {
      ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
    }
    expect_solved(p, 'T', a, b);
  }
  EXPECT_EQ(cudaGraphExecDestroy(replay), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
}

RUN_ACROSS(modes, OnACudaStream, {cuda_machine});

#endif

}  // namespace
}  // namespace getrf::testing
