// What only a real GPU shows: its streams, its kinds of memory, a full card and a shared one.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <thread>

#include "doors.hpp"
#include "fresh_process.hpp"
#include "testing/testers/cuda_support.hpp"

namespace getrf::testing {
namespace {

using lu::PanelPlace;
using testers::require_cuda;

#define REQUIRE_CUDA(call) require_cuda(call, #call)

class CudaCallers : public DoorTest {};

TEST_P(CudaCallers, InputMayStillBeOnItsWay) {
  const Matrix a = random_matrix(precision(), 200, 200, 1);
  const size_t bytes = precision().size * a.elements.size();
  cudaStream_t non_blocking = nullptr;
  REQUIRE_CUDA(cudaStreamCreateWithFlags(&non_blocking, cudaStreamNonBlocking));
  void* pinned = nullptr;
  must_succeed(getrf_malloc_pinned(bytes, &pinned));
  std::byte* const source = rig->device_memory(0, bytes, 1);
  void* const target = door().route == runtime::Route::device ? rig->device_memory(0, bytes) : pinned;
  for (cudaStream_t stream : {cudaStream_t{}, cudaStreamPerThread, non_blocking}) {
    Operand operand(*rig, door(), precision(), a, {.ngpu = 1});
    Request request = operand.request();
    REQUIRE_CUDA(cudaMemcpy(source, request.parts[0], bytes, cudaMemcpyDefault));
    REQUIRE_CUDA(cudaMemcpy(target, std::vector<std::byte>(bytes).data(), bytes, cudaMemcpyDefault));
    testers::wait_for_device();

    const auto dawdle = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
    REQUIRE_CUDA(cudaLaunchHostFunc(stream, dawdle, nullptr));
    REQUIRE_CUDA(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream));
    must_succeed(getrf_set_stream(rig->handle(), stream == non_blocking ? stream : nullptr));
    request.parts = &target;
    EXPECT_EQ(door().call(request), 0) << getrf_last_error();
    must_succeed(getrf_set_stream(rig->handle(), nullptr));

    if (target == pinned)
      std::copy_n(static_cast<std::byte*>(pinned), bytes, static_cast<std::byte*>(operand.parts()[0]));
    EXPECT_TRUE(is_lu(precision(), a, operand.fetch()));
  }
  must_succeed(getrf_free_pinned(pinned));
  REQUIRE_CUDA(cudaStreamDestroy(non_blocking));
}

TEST_P(CudaCallers, ManagedMemoryServesAsEitherKind) {
  const Matrix a = random_matrix(precision(), 200, 200, 2);
  void* managed = nullptr;
  REQUIRE_CUDA(cudaMallocManaged(&managed, precision().size * a.elements.size()));
  precision().store(a.elements, static_cast<std::byte*>(managed));
  Operand operand(*rig, door(), precision(), a, {.ngpu = 1});
  Request request = operand.request();
  request.parts = &managed;
  door().call(request);
  EXPECT_EQ(runtime::last_path().route, door().route);
  Factors factors = operand.fetch();
  precision().load(static_cast<std::byte*>(managed), factors.lu.elements);
  EXPECT_TRUE(is_lu(precision(), a, factors));
  REQUIRE_CUDA(cudaFree(managed));
}

INSTANTIATE_FOR_VARIANTS(CudaCallers, {cuda_machine}, [](const Variant& v) {
  return v.precision == &precision_named('z') && v.door->route != runtime::Route::out_of_core;
});

class CudaCard : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!cuda_machine.is_present()) GTEST_SKIP() << "no GPU";
    rig = std::make_unique<Rig>(cuda_machine);
  }

  void expect_factors_from_every_door() {
    for (const Variant& v : variants({cuda_machine}, [](const Variant& v) { return v.precision == &precision; })) {
      EXPECT_TRUE(is_lu(precision, a, factor(*rig, v, a, {.ngpu = 2}))) << v;
    }
  }

  static inline const Precision& precision = precision_named('d');
  const Matrix a = random_matrix(precision, 600, 600, 3);
  std::unique_ptr<Rig> rig;
};

TEST_F(CudaCard, SmallPinnedMatrixWaitsForTheDefaultStream) {
  void* pinned = nullptr;
  must_succeed(getrf_malloc_pinned(sizeof(double), &pinned));
  *static_cast<double*>(pinned) = 0;
  const auto write_late = [](void* element) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    *static_cast<double*>(element) = 1;
  };
  REQUIRE_CUDA(cudaLaunchHostFunc(nullptr, write_late, pinned));
  must_succeed(getrf_set_offload_min(rig->handle(), 2));
  Int ipiv = 0;
  Int info = 0;
  EXPECT_EQ(precision.getrf(1, 1, pinned, 1, &ipiv, &info), 0);
  EXPECT_EQ(runtime::last_path().route, runtime::Route::cpu);
  must_succeed(getrf_free_pinned(pinned));
}

TEST_F(CudaCard, CallsLeaveNoErrorForTheCallerToFind) {
  void* memory = nullptr;
  EXPECT_EQ(getrf_malloc_device(0, size_t{1} << 50, &memory), GETRF_ERROR_DEVICE_MEMORY);
  EXPECT_TRUE(std::string_view(getrf_last_error()).starts_with("wanted 1125899906842624 bytes on device 0, which has "))
      << getrf_last_error();
  expect_factors_from_every_door();
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

/// Takes all of the card's memory that can be had but `spare` bytes.
std::vector<std::shared_ptr<void>> take_all_memory(const Device& device, size_t spare) {
  const auto spared = testers::cuda_array<std::byte>(spare);
  std::vector<std::shared_ptr<void>> pieces;
  constexpr int64_t page = 2 << 20;
  for (int64_t pages = device.free_memory() / page * 63 / 64; pages > 0;) {
    void* piece = nullptr;
    if (cudaMalloc(&piece, pages * page) == cudaSuccess) {
      pieces.emplace_back(piece, cudaFree);
      pages = std::min(pages, device.free_memory() / page);
    } else {
      static_cast<void>(cudaGetLastError());
      pages /= 2;
    }
  }
  return pieces;
}

TEST_F(CudaCard, NearlyFullGivesFactorsOrAnErrorThatSparesTheMatrix) {
  expect_factors_from_every_door();  // CUDA loads the kernels, for which it needs memory too
  must_succeed(getrf_release());
  const Device& device = rig->backend().device(0);
  const auto ballast = take_all_memory(device, size_t{1} << 30);
  for (const Door& door : doors()) {
    if (door.name == "small" || door.name == "async") continue;  // they allocate nothing there
    std::vector<Int> results;
    for (const size_t mebibytes : {0, 4, 8, 12, 20, 32, 64, 512}) {
      SCOPED_TRACE(::testing::Message() << door.name << " with " << mebibytes << " MiB");
      Operand operand(*rig, door, precision, a, {.ngpu = 2});
      must_succeed(getrf_release());
      {
        const auto rest = take_all_memory(device, mebibytes << 20);
        results.push_back(operand.factor());
      }
      const Factors after = operand.fetch();
      // Under GETRF_ERROR_DEVICE comes cuBLAS's own failure to start, which is as early as the others.
      if (after.info == GETRF_ERROR_DEVICE_MEMORY || after.info == GETRF_ERROR_DEVICE) {
        EXPECT_TRUE(after.lu.elements == a.elements) << getrf_last_error();
      } else {
        EXPECT_TRUE(is_lu(precision, a, after));
      }
    }
    EXPECT_EQ(results.front(), door.name == "lapack" ? 0 : GETRF_ERROR_DEVICE_MEMORY) << door.name;
    EXPECT_EQ(results.back(), 0) << door.name;
  }
}

TEST_F(CudaCard, SharedWithAnotherProcess) {
  const auto work = [&] {
    expect_factors_from_every_door();
    // Leaves of many blocks that wait for each other, while the card switches between the processes.
    const Matrix tall = random_matrix(precision, 20000, 64, 4);
    for (const LeafKind leaf : {LeafKind::best, LeafKind::portable, LeafKind::any_height}) {
      rig->handle()->settings.leaf = leaf;
      EXPECT_TRUE(is_lu(precision, tall, factor(*rig, {cuda_machine, &door_named("native"), {}, &precision}, tall)));
    }
  };
  if (is_fresh_process()) return in_fresh_process({}, work);
  const auto other = std::async(std::launch::async, [] { in_fresh_process({}, {}); });
  while (other.wait_for(std::chrono::seconds(0)) != std::future_status::ready && !HasFailure()) work();
}

TEST_F(CudaCard, SinglePrecisionWithMoreThanTwoToThe31Elements) {
  // One block all along the antidiagonal: every row travels far, and the check needs little host memory.
  constexpr Int n = 49152;
  constexpr Int block = 192;
  constexpr size_t bytes = sizeof(float) * n * n;
  must_succeed(getrf_release());
  if (rig->backend().device(0).free_memory() < static_cast<int64_t>(bytes + bytes / 4)) {
    GTEST_SKIP() << "the GPU has too little memory";
  }
  const Precision& single = precision_named('s');
  const Matrix b = random_matrix(single, block, block, 5);
  std::vector<std::byte> host(sizeof(float) * block * block);
  single.store(b.elements, host.data());
  auto* const device = reinterpret_cast<float*>(rig->device_memory(0, bytes));
  REQUIRE_CUDA(cudaMemset(device, 0, bytes));
  const auto at = [&](int64_t i, int64_t j) { return device + i + j * n; };
  for (Int k = 0; k < n; k += block) {
    must_succeed(getrf_set_matrix(block, block, sizeof(float), host.data(), block, at(n - block - k, k), n));
  }
  std::vector<Int> ipiv(n);
  Int info = -1;
  ASSERT_EQ(getrf_sgetrf_gpu(n, n, device, n, ipiv.data(), &info), 0) << getrf_last_error();

  std::vector<Int> source_row(n);
  std::iota(source_row.begin(), source_row.end(), 0);
  for (Int i = 0; i < n; ++i) std::swap(source_row[i], source_row.at(ipiv[i] - 1));
  for (Int k = 0; k < n; k += block) {
    Factors f{{block, block}, std::vector<Int>(block)};
    std::iota(f.ipiv.begin(), f.ipiv.end(), 1);
    must_succeed(getrf_get_matrix(block, block, sizeof(float), at(k, k), n, host.data(), block));
    single.load(host.data(), f.lu.elements);
    Matrix permuted{block, block};
    for (Int i = 0; i < block; ++i) {
      const Int row = source_row[k + i] - (n - block - k);
      ASSERT_TRUE(row >= 0 && row < block) << "the pivot of column " << k + i;
      for (Int j = 0; j < block; ++j) permuted(i, j) = b(row, j);
    }
    ASSERT_TRUE(is_lu(single, permuted, f)) << "the block at " << k;
  }
}

}  // namespace
}  // namespace getrf::testing
