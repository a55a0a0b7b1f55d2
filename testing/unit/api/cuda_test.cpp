// What only a real GPU shows: its streams, its kinds of memory, a full card and a shared one.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <thread>

#include "testing/support/fixture.hpp"
#include "testing/support/fresh_process.hpp"
#include "testing/testers/cuda_support.hpp"

namespace getrf::testing {
namespace {

using testers::require_cuda;

#define REQUIRE_CUDA(call) require_cuda(call, #call)

class CudaCallers : public Fixture {};

TEST_P(CudaCallers, InputMayStillBeOnItsWay) {
  const Matrix a = random(200, 200, 1);
  const size_t bytes = precision().size * a.elements.size();
  cudaStream_t non_blocking = nullptr;
  REQUIRE_CUDA(cudaStreamCreateWithFlags(&non_blocking, cudaStreamNonBlocking));
  const Buffer source = context->device_buffer(bytes);
  for (cudaStream_t stream : {cudaStream_t{}, cudaStreamPerThread, non_blocking}) {
    Operand operand = operand_for(a, {.ngpu = 1, .pinned = true});
    void* const target = operand.matrix.data();
    REQUIRE_CUDA(cudaMemcpy(source.at(), target, bytes, cudaMemcpyDefault));
    REQUIRE_CUDA(cudaMemcpy(target, std::vector<std::byte>(bytes).data(), bytes, cudaMemcpyDefault));
    testers::wait_for_device();

    const auto dawdle = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
    REQUIRE_CUDA(cudaLaunchHostFunc(stream, dawdle, nullptr));
    REQUIRE_CUDA(cudaMemcpyAsync(target, source.at(), bytes, cudaMemcpyDefault, stream));
    must_succeed(getrf_set_stream(handle(), stream == non_blocking ? stream : nullptr));
    EXPECT_EQ(operand.factor(), 0) << getrf_last_error();
    must_succeed(getrf_set_stream(handle(), nullptr));
    EXPECT_TRUE(is_lu(precision(), a, operand.fetch()));
  }
  REQUIRE_CUDA(cudaStreamDestroy(non_blocking));
}

TEST_P(CudaCallers, ManagedMemoryServesAsEitherKind) {
  const Matrix a = random(200, 200, 2);
  void* managed = nullptr;
  REQUIRE_CUDA(cudaMallocManaged(&managed, precision().size * a.elements.size()));
  precision().store(a.elements, managed);
  Operand operand = operand_for(a, {.ngpu = 1});
  Request request = operand.request();
  request.parts = &managed;
  entry().call(request);
  EXPECT_EQ(last_path().route, entry().route);
  Factors factors = operand.fetch();
  precision().load(managed, factors.lu.elements);
  EXPECT_TRUE(is_lu(precision(), a, factors));
  REQUIRE_CUDA(cudaFree(managed));
}

RUN_ACROSS(entry_points, CudaCallers, {cuda_machine},
           [](const Variant& v) { return v.precision->letter == 'z' && v.entry->route != Route::out_of_core; });

class CudaCard : public Fixture {
 protected:
  void expect_factors_from_every_entry() {
    for (const Variant& v :
         variants(Across::entry_points, {cuda_machine}, [](const Variant& v) { return v.precision == &precision; })) {
      EXPECT_TRUE(is_lu(precision, a, testing::factor(*context, v, a, {.ngpu = 2}))) << v;
    }
  }

  static inline const Precision& precision = precision_named('d');
  const Matrix a = random_matrix(precision, 600, 600, 3);
};

TEST_P(CudaCard, SmallPinnedMatrixWaitsForTheDefaultStream) {
  const Buffer memory = host_buffer(sizeof(double), true);
  double* const pinned = memory.at();
  *pinned = 0;
  const auto write_late = [](void* element) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    *static_cast<double*>(element) = 1;
  };
  REQUIRE_CUDA(cudaLaunchHostFunc(nullptr, write_late, pinned));
  must_succeed(getrf_set_offload_min(handle(), 2));
  Int ipiv = 0;
  EXPECT_EQ(getrf_dgetrf(1, 1, pinned, 1, &ipiv, &info), 0);
  EXPECT_EQ(last_path().route, Route::cpu);
}

TEST_P(CudaCard, CallsLeaveNoErrorForTheCallerToFind) {
  void* memory = nullptr;
  EXPECT_EQ(getrf_malloc_device(0, size_t{1} << 50, &memory), GETRF_ERROR_DEVICE_MEMORY);
  EXPECT_TRUE(std::string_view(getrf_last_error()).starts_with("wanted 1125899906842624 bytes on device 0, which has "))
      << getrf_last_error();
  expect_factors_from_every_entry();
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

TEST_P(CudaCard, NearlyFullGivesFactorsOrAnErrorThatSparesTheMatrix) {
  expect_factors_from_every_entry();  // CUDA loads the kernels, for which it needs memory too
  must_succeed(getrf_release());
  const Device& device = context->backend().device(0);
  const auto ballast = take_all_memory(device, size_t{1} << 30);
  for (const EntryPoint& entry : entry_points()) {
    if (entry.name == "small" || entry.name == "async") continue;  // they allocate nothing there
    std::vector<Int> results;
    for (const size_t mebibytes : {0, 4, 8, 12, 20, 32, 64, 512}) {
      SCOPED_TRACE(::testing::Message() << entry.name << " with " << mebibytes << " MiB");
      Operand operand(*context, entry, precision, a, {.ngpu = 2});
      must_succeed(getrf_release());
      {
        const auto rest = take_all_memory(device, mebibytes << 20);
        results.push_back(operand.factor());
      }
      const Factors after = operand.fetch();
      // Under GETRF_ERROR_DEVICE comes cuBLAS's own failure to start, which is as early as the others.
      if (after.info == GETRF_ERROR_DEVICE_MEMORY || after.info == GETRF_ERROR_DEVICE) {
        EXPECT_TRUE(after.lu == a) << getrf_last_error();
      } else {
        EXPECT_TRUE(is_lu(precision, a, after));
      }
    }
    EXPECT_EQ(results.front(), entry.name == "drop_in" ? 0 : GETRF_ERROR_DEVICE_MEMORY) << entry.name;
    EXPECT_EQ(results.back(), 0) << entry.name;
  }
}

TEST_P(CudaCard, SharedWithAnotherProcess) {
  const auto work = [&] {
    expect_factors_from_every_entry();
    // Leaves of many blocks that wait for each other, while the card switches between the processes.
    const Matrix tall = random_matrix(precision, 20000, 64, 4);
    for (const LeafKind leaf : {LeafKind::best, LeafKind::portable, LeafKind::any_height}) {
      settings().switches.leaf = leaf;
      EXPECT_TRUE(
          is_lu(precision, tall, testing::factor(*context, {cuda_machine, &precision, &entry_named("native")}, tall)));
    }
  };
  if (is_fresh_process()) return in_fresh_process({}, work);
  const auto other = std::async(std::launch::async, [] { in_fresh_process({}, {}); });
  while (other.wait_for(std::chrono::seconds(0)) != std::future_status::ready && !HasFailure()) work();
}

TEST_P(CudaCard, SinglePrecisionWithMoreThanTwoToThe31Elements) {
  // One block all along the antidiagonal: every row travels far, and the check needs little host memory.
  constexpr Int n = 49152;
  constexpr Int block = 192;
  constexpr size_t bytes = sizeof(float) * n * n;
  must_succeed(getrf_release());
  if (context->backend().device(0).free_memory() < static_cast<int64_t>(bytes + bytes / 4)) {
    GTEST_SKIP() << "the GPU has too little memory";
  }
  const Precision& single = precision_named('s');
  const Matrix b = random_matrix(single, block, block, 5);
  std::vector<std::byte> host(sizeof(float) * block * block);
  single.store(b.elements, host.data());
  const Buffer memory = context->device_buffer(bytes);
  float* const device = memory.at();
  REQUIRE_CUDA(cudaMemset(device, 0, bytes));
  const auto at = [&](int64_t i, int64_t j) { return device + i + j * n; };
  for (Int k = 0; k < n; k += block) {
    must_succeed(getrf_set_matrix(block, block, sizeof(float), host.data(), block, at(n - block - k, k), n));
  }
  std::vector<Int> ipiv(n);
  ASSERT_EQ(getrf_sgetrf_gpu(n, n, device, n, ipiv.data(), &info), 0) << getrf_last_error();

  std::vector<Int> source_row(n);
  std::iota(source_row.begin(), source_row.end(), 0);
  for (Int i = 0; i < n; ++i) std::swap(source_row[i], source_row.at(ipiv[i] - 1));
  for (Int k = 0; k < n; k += block) {
    Factors f = without_exchanges({block, block});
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

RUN_ACROSS(machines, CudaCard, {cuda_machine});

}  // namespace
}  // namespace getrf::testing
