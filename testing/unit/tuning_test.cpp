#include "backend/tuning.hpp"

#include <omp.h>

#include "kernels_fixture.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/factor/steps.hpp"
#include "runtime/workspace_sizes.hpp"

namespace getrf::testing {
namespace {

using lu::PanelPlace;

template <class T>
PanelPlace automatic_place(bool slow_double, int64_t n, int threads = 16, int owners = 1) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(threads);
  const PanelPlace place =
      lu::place_panels({}, tuning::getrf<T>({.generation = 8, .slow_double = slow_double}), n, owners).panel;
  omp_set_num_threads(before);
  return place;
}

TEST(Tuning, PanelsGoToTheCpuOnlyWhereTheirPrecisionIsSlow) {
  EXPECT_EQ(automatic_place<double>(true, 8192), PanelPlace::cpu);
  EXPECT_EQ(automatic_place<std::complex<double>>(true, 8192), PanelPlace::cpu);
  EXPECT_EQ(automatic_place<double>(true, 100), PanelPlace::gpu);
  EXPECT_EQ(automatic_place<float>(true, 8192), PanelPlace::gpu);
  EXPECT_EQ(automatic_place<double>(false, 8192), PanelPlace::gpu);
}

TEST(Tuning, PanelsStayOnTheGpuWithFewThreadsOrSeveralCards) {
  EXPECT_EQ(automatic_place<double>(true, 8192, 2), PanelPlace::gpu);
  EXPECT_EQ(automatic_place<double>(true, 8192, 16, 2), PanelPlace::gpu);
}

TEST(Tuning, OnlyHopperWithFastDoublesGetsItsSizes) {
  EXPECT_EQ(&tuning::getrf<float>({.generation = 9}), &tuning::hopper[0]);
  EXPECT_EQ(&tuning::getrf<float>({.generation = 12, .slow_double = true}), &tuning::other_gpu);
  EXPECT_EQ(&tuning::getrf<double>({.generation = 10}), &tuning::other_gpu);
  EXPECT_EQ(&tuning::getrf<double>({.generation = 9, .slow_double = true}), &tuning::slow_double);
}

using Workspace = KernelTest;

TEST_P(Workspace, TheLeastIsWithinFivePerCentOr256MiB) {
  constexpr std::array<int64_t, 8> lengths{2, 512, 4096, 12288, 32768, 100000, 1000000, 4194305};
  for (const int owners : {1, 3}) {
    lu::DeviceGroup group(*backend, std::vector(owners, &backend->device(backend->current_device())));
    in_precision([&]<class T>(T) {
      for (const int64_t m : lengths) {
        for (const int64_t n : lengths) {
          lu::DistributedMatrix<T> a{m, n, {owners, lu::suggested_nb<T>(m, n)}, {}};
          for (int i = 0; i < owners; ++i) a.parts.push_back({nullptr, m, a.layout.count_before(i, n), m});
          const int64_t allowed = std::max<int64_t>(m * n * sizeof(T) / 20, 256 << 20);
          const runtime::Work work = [&](lu::DeviceGroup& devices, lu::Workspace& workspace) {
            lu::factor(devices, workspace, a, {});
            return 0;
          };
          EXPECT_LE(runtime::WorkspaceSizes(group, work).least().peak_on_a_device(), allowed)
              << m << " x " << n << ", " << owners;
        }
      }
    });
  }
}

GETRF_TEST_ON_EVERY_TARGET(Workspace);

}  // namespace
}  // namespace getrf::testing
