// Programs that reset, destroy and limit CUDA's contexts, or change cuBLAS through the environment.
#include <algorithm>
#include <chrono>
#include <thread>

#include "backend/cuda/driver.hpp"
#include "testing/support/fixture.hpp"
#include "testing/support/fresh_process.hpp"

namespace getrf::testing {
namespace {

#define REQUIRE_DRIVER(function, ...) cuda::check(GETRF_CALL_DRIVER(function, __VA_ARGS__), #function)

/// Its tests start the library only in the fresh process, and after what they do to CUDA themselves.
class CudaContexts : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_fresh_process() && !cuda_machine.is_present()) SKIP_FOR_WANT_OF_A_GPU();
  }

  /// Solves a system on the device and one on the host, in the current context.
  static void expect_solutions(Int n = 600, char letter = 'd') {
    const Precision& precision = precision_named(letter);
    Context context(cuda_machine);
    const Matrix a = random_matrix(precision, n, n, 1);
    const Matrix b = random_matrix(precision, n, 1, 2);
    std::vector<Int> ipiv(n);
    Int info = 1;
    for (const Place place : {Place::device, Place::host}) {
      const StoredMatrix lu(context, precision, a, place);
      const StoredMatrix x(context, precision, b, place);
      must_succeed(place == Place::host
                       ? CALL_IN(precision, gesv, n, 1, lu.data(), n, ipiv.data(), x.data(), n, &info)
                       : CALL_IN(precision, gesv_gpu, n, 1, lu.data(), n, ipiv.data(), x.data(), n, &info));
      EXPECT_TRUE(solves(precision, 'N', a, x.fetch(), b));
    }
  }

  static CUcontext current() {
    CUcontext context = nullptr;
    REQUIRE_DRIVER(cuCtxGetCurrent, &context);
    return context;
  }
};

TEST_F(CudaContexts, MayBeResetBetweenCalls) {
  in_fresh_process({}, [] {
    for (int round = 0; round < 3; ++round) {
      expect_solutions();
      void* stale = nullptr;
      must_succeed(getrf_malloc_device(0, 1 << 20, &stale));
      cuda::check(cudaDeviceReset(), "cudaDeviceReset");
      expect_solutions();
      EXPECT_EQ(getrf_free_device(stale), 0);
    }
  });
}

TEST_F(CudaContexts, AHandleOutlivesAReset) {
  in_fresh_process({}, [] {
    getrf_handle_t handle = nullptr;
    must_succeed(getrf_create(&handle));
    for (int round = 0; round < 2; ++round) {
      Int* info = nullptr;
      Int result = 1;
      cuda::check(cudaMalloc(reinterpret_cast<void**>(&info), sizeof(Int)), "cudaMalloc");
      cuda::check(cudaMemcpy(info, &result, sizeof(Int), cudaMemcpyDefault), "cudaMemcpy");
      must_succeed(getrf_dgetrf_async(handle, 0, 0, nullptr, 1, nullptr, nullptr, 0, info));
      cuda::check(cudaMemcpy(&result, info, sizeof(Int), cudaMemcpyDefault), "cudaMemcpy");
      EXPECT_EQ(result, 0);
      cuda::check(cudaDeviceReset(), "cudaDeviceReset");
    }
    EXPECT_EQ(getrf_destroy(handle), 0);
  });
}

#if CUDA_VERSION >= 12050
CUcontext create_context() {
  CUcontext context = nullptr;
  REQUIRE_DRIVER(cuCtxCreate_v4, &context, nullptr, 0, 0);
  return context;
}

TEST_F(CudaContexts, MayBeTheProgramsOwn) {
  in_fresh_process({}, [] {
    expect_solutions();
    for (int round = 0; round < 2; ++round) {
      const CUcontext own = create_context();
      expect_solutions();
      EXPECT_EQ(current(), own);
      REQUIRE_DRIVER(cuCtxDestroy, own);
    }
    expect_solutions();
  });
}

TEST_F(CudaContexts, AStreamOfAnotherIsNamedAsTheCause) {
  in_fresh_process({}, [] {
    Context context(cuda_machine);
    const Buffer memory = context.device_buffer(sizeof(double));
    const CUcontext primary = current();
    create_context();
    cudaStream_t foreign = nullptr;
    cuda::check(cudaStreamCreate(&foreign), "cudaStreamCreate");
    REQUIRE_DRIVER(cuCtxSetCurrent, primary);
    must_succeed(getrf_set_stream(context.handle(), foreign));
    Int info = 0;
    EXPECT_EQ(getrf_dgetrf_nopiv_gpu(1, 1, memory.at(), 1, &info), GETRF_ERROR_SETTING);
    EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr("stream"));
    EXPECT_EQ(getrf_dgetrf_async(context.handle(), 0, 0, nullptr, 1, nullptr, nullptr, 0, memory.at()), -1);
  });
}

TEST_F(CudaContexts, MayHaveFewMultiprocessors) {
  in_fresh_process({}, [] {
    cuda::check(cudaSetDevice(0), "cudaSetDevice");
    const CUcontext primary = current();
    CUdevResource whole{};
    CUdevResource part{};
    unsigned parts = 1;
    CUdevResourceDesc description = nullptr;
    CUgreenCtx green = nullptr;
    CUcontext context = nullptr;
    REQUIRE_DRIVER(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    REQUIRE_DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr, 0, 16);
    REQUIRE_DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
    REQUIRE_DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    REQUIRE_DRIVER(cuCtxFromGreenCtx, &context, green);
    REQUIRE_DRIVER(cuCtxSetCurrent, context);
    expect_solutions(4096);
    // Too tall for the registers of so few multiprocessors.
    const Matrix tall = random_matrix(precision_named('d'), 20000, 64, 3);
    Factors factors{{}, std::vector<Int>(tall.n)};
    {
      Context settings(cuda_machine);
      const StoredMatrix a(settings, precision_named('d'), tall, Place::device);
      must_succeed(getrf_dgetrf_gpu(tall.m, tall.n, a.data(), tall.m, factors.ipiv.data(), &factors.info));
      factors.lu = a.fetch();
    }
    EXPECT_TRUE(is_lu(precision_named('d'), tall, factors));
    must_succeed(getrf_warmup());
    REQUIRE_DRIVER(cuCtxSetCurrent, primary);
    REQUIRE_DRIVER(cuGreenCtxDestroy, green);
    expect_solutions();
    EXPECT_EQ(getrf_release(), 0);
    expect_solutions();
  });
}
#endif

TEST_F(CudaContexts, TheFirstCallWaitsForTheProgramsOwnWork) {
  in_fresh_process({}, [] {
    double* pinned = nullptr;
    cuda::check(cudaMallocHost(reinterpret_cast<void**>(&pinned), sizeof(double)), "cudaMallocHost");
    *pinned = 0;
    const auto write_late = [](void* element) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      *static_cast<double*>(element) = 1;
    };
    cuda::check(cudaLaunchHostFunc(nullptr, write_late, pinned), "cudaLaunchHostFunc");
    Int info = 1;
    EXPECT_EQ(getrf_dgetrf_nopiv(1, 1, pinned, 1, &info), 0);
  });
}

TEST_F(CudaContexts, TheEnvironmentDoesNotLowerThePrecision) {
  in_fresh_process({"NVIDIA_TF32_OVERRIDE=1"}, [] {
    for (const char letter : {'s', 'c'}) {
      // [I (1 + 2^-20) I; I/2 I], whose last pivot needs 21 bits of a product
      constexpr Int n = 2048;
      Matrix a = identity(n);
      for (Int i = 0; i < n / 2; ++i) {
        a(i, n / 2 + i) = 1 + 0x1p-20;
        a(n / 2 + i, i) = 0.5;
      }
      Context context(cuda_machine);
      const Precision& precision = precision_named(letter);
      const StoredMatrix lu(context, precision, a, Place::device);
      Int info = 1;
      must_succeed(CALL_IN(precision, getrf_nopiv_gpu, n, n, lu.data(), n, &info));
      EXPECT_EQ(lu.fetch()(n - 1, n - 1), 0.5 - 0x1p-21) << letter;
    }
  });
}

TEST_F(CudaContexts, TheEnvironmentDoesNotMakeCublasEmulate) {
  const std::vector<std::string> environment{
      "CUBLAS_EMULATE_DOUBLE_PRECISION=1", "CUBLAS_EMULATE_SINGLE_PRECISION=1", "CUBLAS_EMULATION_STRATEGY=eager",
      "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT=15", "NVIDIA_TF32_OVERRIDE=1"};
  in_fresh_process(environment, [] {
    constexpr Int n = 1024;
    Context context(cuda_machine);
    const auto stream = context.backend().device(0).make_stream(Priority::normal);
    for (const Precision& precision : precisions()) {
      // 0 - I' B is exact in floating point, and needs all the bits of B. Only cuBLAS takes a transposed operand.
      const Matrix b = random_matrix(precision, n, n, 1);
      const StoredMatrix left(context, precision, identity(n), Place::device);
      const StoredMatrix right(context, precision, b, Place::device);
      const StoredMatrix product(context, precision, Matrix{n, n}, Place::device);
      precision.visit([&]<class T>(T) {
        const auto view = [](const StoredMatrix& a) { return View<T>{a.data(), a.m, a.n, a.ld}; };
        stream->kernels<T>().gemm(Op::transpose, view(left), view(right), view(product));
      });
      stream->synchronize();
      EXPECT_TRUE(std::ranges::equal(product.fetch().elements, b.elements, {}, std::negate())) << precision.letter;
    }
  });
}

}  // namespace
}  // namespace getrf::testing
