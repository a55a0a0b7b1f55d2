// A card without cuBLAS counts as one that cannot start.
#include <dlfcn.h>

#include <cstring>

#include "testing/cards/fixture.hpp"
#include "testing/support/fresh_process.hpp"

namespace {
bool hides_cublas = false;
}

extern "C" void* dlopen(const char* file, int mode) noexcept {
  const bool hidden = hides_cublas && file != nullptr && std::strstr(file, "libcublas") != nullptr;
  return reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"))(hidden ? "/no/such/file" : file, mode);
}

namespace getrf::cards {
namespace {

TEST_F(Cards, WithoutCublasOnlyHostMatricesRun) {
  testing::in_fresh_process({}, [&] {
    hides_cublas = true;
    settings().offload_min = 0;
    double a = 2;
    Int pivot = 0;
    Int info = 0;
    EXPECT_EQ(getrf_dgetrf(1, 1, &a, 1, &pivot, &info), GETRF_ERROR_DRIVER);
    EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr("libcublas.so."));

    settings().backend = GETRF_BACKEND_AUTO;
    EXPECT_EQ(getrf_dgetrf(1, 1, &a, 1, &pivot, &info), 0);
    EXPECT_EQ(last_path().backend, &host_backend());
    EXPECT_EQ(getrf_dgetrf_gpu(1, 1, device_memory(h100, sizeof a), 1, &pivot, &info), GETRF_ERROR_DRIVER);
    settings().reproducible = true;
    settings().offload_min = runtime::Settings().offload_min;
    EXPECT_EQ(getrf_dgetrf(1, 1, &a, 1, &pivot, &info), GETRF_ERROR_DRIVER);

    hides_cublas = false;
    EXPECT_EQ(getrf_get_backend(), GETRF_BACKEND_CUDA);
  });
}

}  // namespace
}  // namespace getrf::cards
