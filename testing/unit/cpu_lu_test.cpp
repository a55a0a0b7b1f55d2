#include "backend/host/cpu_lu.hpp"

#include <getrf/getrf.h>
#include <gtest/gtest.h>
#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "backend/error.hpp"
#include "backend/host/lapack_panel.hpp"
#include "backend/host/laswp.hpp"
#include "backend/host/leaf.hpp"
#include "backend/tuning.hpp"
#include "testing/support/padded_matrix.hpp"

namespace getrf::testing {
namespace {

struct Factored {
  std::vector<int64_t> rows;  ///< counted from 0
  int64_t info = 0;
  Pivots pivots() { return {rows.data(), 0, std::ssize(rows)}; }
};

template <class T>
Factored factor(View<T> a) {
  std::vector<int32_t> ipiv(std::min(a.m, a.n));
  Factored result{{}, host::factor_matrix(a, ipiv.data())};
  for (const int32_t row : ipiv) result.rows.push_back(row - 1);
  return result;
}

template <class T>
::testing::AssertionResult factors_correctly(PaddedMatrix<T> a, int64_t info = 0) {
  PaddedMatrix<T> factors = a;
  Factored result = factor(factors.view());
  if (result.info != info) return ::testing::AssertionFailure() << "info is " << result.info;
  if (::testing::AssertionResult intact = factors.guards_are_intact(); !intact) return intact;
  return is_lu_of<T>(factors.view(), result.pivots(), a.view());
}

template <class T>
class CpuLu : public ::testing::Test {
 protected:
  Random random{1};
};
using Precisions = ::testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(CpuLu, Precisions, );

TYPED_TEST(CpuLu, FactorsEveryShape) {
  const std::vector<std::pair<int64_t, int64_t>> shapes{{0, 0},    {0, 3},     {3, 0},     {1, 1},     {4, 4},
                                                        {17, 17},  {100, 100}, {257, 257}, {600, 600}, {700, 130},
                                                        {20, 250}, {130, 700}, {70001, 2}, {2, 70001}};
  for (const auto& [m, n] : shapes) {
    EXPECT_TRUE(factors_correctly(random_matrix<TypeParam>(this->random, m, n, 3))) << m << " x " << n;
  }
}

TYPED_TEST(CpuLu, ReportsTheFirstZeroPivotAndGoesOn) {
  for (const int64_t column : {0, 15, 16, 255, 256, 299}) {
    PaddedMatrix<TypeParam> a = random_matrix<TypeParam>(this->random, 300, 300, 0);
    for (const int64_t j : {column, int64_t{299}}) std::fill_n(&a(0, j), 300, TypeParam(0));
    EXPECT_TRUE(factors_correctly(a, column + 1)) << "column " << column;
  }
  PaddedMatrix<TypeParam> ones(3, 3, 0);
  std::fill_n(&ones(0, 0), 9, TypeParam(1));
  EXPECT_TRUE(factors_correctly(ones, 2));
}

TYPED_TEST(CpuLu, TakesNanAsPivotOnlyOnTheDiagonal) {
  const TypeParam nan(std::numeric_limits<Real<TypeParam>>::quiet_NaN());
  for (const int64_t m : {8, 100, 20000}) {
    PaddedMatrix<TypeParam> a(m, 2, 0);
    std::fill_n(&a(0, 0), 2 * m, nan);
    a(0, 0) = 1;
    a(m - 3, 0) = 2;
    const Factored result = factor(a.view());
    EXPECT_EQ(result.info, 0);
    EXPECT_EQ(result.rows, (std::vector<int64_t>{m - 3, 1}));
  }
}

TYPED_TEST(CpuLu, NullPivotsMeanNoPivoting) {
  for (const auto& [m, n] : {std::pair{300, 300}, {2000, 40}, {40, 300}}) {
    PaddedMatrix<TypeParam> a = random_matrix<TypeParam>(this->random, m, n, 1);
    Factored identity;
    for (int i = 0; i < std::min(m, n); ++i) {
      a(i, i) += TypeParam(100);
      identity.rows.push_back(i);
    }
    a(1, 0) = 150;  // partial pivoting would take it
    PaddedMatrix<TypeParam> factors = a;
    EXPECT_EQ(host::factor_matrix(factors.view(), static_cast<int32_t*>(nullptr)), 0);
    EXPECT_TRUE(is_lu_of<TypeParam>(factors.view(), identity.pivots(), a.view(), Pivoting::none)) << m << " x " << n;
  }
}

/// Works on a copy, whose columns are NaN until they are asked for.
template <class T>
void factor_with_lapack(View<T> a, Pivots pivots) {
  std::vector<T> storage(a.m * a.n, T(std::numeric_limits<Real<T>>::quiet_NaN()));
  const View<T> copy{storage.data(), a.m, a.n, a.m};
  int64_t received = 0;
  const auto receive = [&](int64_t count) {
    for (; received < count; ++received) std::copy_n(&a(0, received), a.m, &copy(0, received));
  };
  const auto send = [&](Range columns) {
    host::laswp(pivots.slice(columns), a.columns({0, columns.begin}).below(columns.begin));
    for (int64_t j = columns.begin; j < columns.end; ++j) std::copy_n(&copy(0, j), a.m, &a(0, j));
  };
  host::factor_panel_with_lapack(copy, pivots, {receive, send});
}

TYPED_TEST(CpuLu, AFailedCopyEndsALapackPanel) {
  using T = TypeParam;
  const int before = omp_get_max_threads();
  omp_set_num_threads(4);
  // Two copies come, and eight go.
  for (int failing = 0; failing < 10; ++failing) {
    PaddedMatrix<T> a = random_matrix<T>(this->random, 4099, 32, 1);
    Factored result{std::vector<int64_t>(32)};
    int copies = 0;
    const auto copy = [&](auto /*columns*/) {
      if (copies++ == failing) throw Error(GETRF_ERROR_DEVICE, "a copy failed");
    };
    EXPECT_THROW(host::factor_panel_with_lapack(a.view(), result.pivots(), {copy, copy}), Error);
    EXPECT_EQ(copies, failing + 1);
  }
  omp_set_num_threads(before);
}

TYPED_TEST(CpuLu, LapackPanelsPivotAsOneUnblockedLoopOnAnyNumberOfThreads) {
  using T = TypeParam;
  const int before = omp_get_max_threads();
  for (const int threads : {1, 3, 16}) {
    for (const auto& [m, n] : {std::pair{1, 1}, {5, 5}, {3000, 7}, {4099, 32}, {300, 256}}) {
      SCOPED_TRACE(::testing::Message() << m << " x " << n << " on " << threads);
      PaddedMatrix<T> a = random_matrix<T>(this->random, m, n, 1);
      PaddedMatrix<T> factors = a;
      Factored result{std::vector<int64_t>(n)};
      PaddedMatrix<T> on_one_thread = a;
      omp_set_num_threads(1);
      factor_with_lapack(on_one_thread.view(), result.pivots());
      omp_set_num_threads(threads);
      factor_with_lapack(factors.view(), result.pivots());
      for (int j = 0; j < n; ++j)
        EXPECT_TRUE(std::equal(&factors.view()(0, j), &factors.view()(0, j) + m, &on_one_thread.view()(0, j))) << j;
      EXPECT_TRUE(is_lu_of<T>(factors.view(), result.pivots(), a.view()));
      EXPECT_TRUE(factors.guards_are_intact());

      a = factors = tied_matrix<T>(this->random, m, n, 6 * n, 1);
      factor_with_lapack(factors.view(), result.pivots());
      EXPECT_EQ(result.rows, reference_lu(a.view()));
    }
  }
  omp_set_num_threads(before);
}

/// Ones on the diagonal and above it and halves below it, so that no rows are exchanged.
template <class T>
PaddedMatrix<T> ones_above_halves(int64_t m, int64_t n) {
  PaddedMatrix<T> a(m, n, 0);
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < m; ++i) a(i, j) = Real<T>(i <= j ? 1 : 0.5);
  }
  return a;
}

TYPED_TEST(CpuLu, InfAndNanLeaveTheFirstRowAsItIs) {
  using T = TypeParam;
  using Limits = std::numeric_limits<Real<T>>;
  const auto with_lapack = [](View<T> a) {
    Factored result{std::vector<int64_t>(a.n)};
    factor_with_lapack(a, result.pivots());
    return result;
  };
  const std::array<std::pair<Real<T>, Real<T>>, 4> first_and_last{
      {{Limits::infinity(), 1}, {1, Limits::infinity()}, {1, Limits::quiet_NaN()}, {Limits::max(), -Limits::max()}}};
  for (const auto& [m, n] : {std::pair{1, 3}, {2, 6}, {3, 20}, {7, 40}, {20, 20}, {300, 310}}) {
    for (const auto& [first, last] : first_and_last) {
      for (const bool lapack : {false, m == n}) {
        PaddedMatrix<T> a = ones_above_halves<T>(m, n);
        for (const int j : {std::min(m, n - 2), n - 1}) {
          a(m - 1, j) = last;
          a(0, j) = first;
        }
        PaddedMatrix<T> factors = a;
        Factored result = lapack ? with_lapack(factors.view()) : factor(factors.view());
        EXPECT_TRUE(are_in_range(result.pivots(), m));
        for (int j = 0; j < n; ++j) ASSERT_EQ(factors(0, j), a(0, j)) << m << " x " << n << ", column " << j;
      }
    }
  }
}

TYPED_TEST(CpuLu, InfLeavesTheFirstRowAsItIsOnTheHostBackEnd) {
  using T = TypeParam;
  const auto call = std::get<tuning::precision<T>>(
      std::make_tuple(getrf_sgetrf_gpu, getrf_dgetrf_gpu, getrf_cgetrf_gpu, getrf_zgetrf_gpu));
  getrf_handle_t handle = nullptr;
  ASSERT_EQ(getrf_create(&handle), 0);
  EXPECT_EQ(getrf_set_backend(handle, GETRF_BACKEND_HOST), 0);
  EXPECT_EQ(getrf_set_nb(handle, 8), 0);
  getrf_use(handle);
  for (const getrf_panel panel : {GETRF_PANEL_GPU, GETRF_PANEL_CPU, GETRF_PANEL_LAPACK}) {
    EXPECT_EQ(getrf_set_panel(handle, panel), 0);
    for (const auto& [m, n] : {std::pair{1, 3}, {2, 6}, {20, 20}}) {
      for (int column = 1; column < n; ++column) {
        PaddedMatrix<T> a = ones_above_halves<T>(m, n);
        a(0, column) = std::numeric_limits<Real<T>>::infinity();
        PaddedMatrix<T> factors = a;
        std::vector<getrf_int_t> ipiv(m);
        getrf_int_t info = 0;
        EXPECT_GE(call(m, n, &factors(0, 0), m, ipiv.data(), &info), 0);
        for (int j = 0; j < n; ++j) EXPECT_EQ(factors(0, j), a(0, j)) << m << " x " << n << ", panel " << panel;
      }
    }
  }
  EXPECT_EQ(getrf_destroy(handle), 0);
}

TYPED_TEST(CpuLu, EveryInstructionSetKeepsLapacksRules) {
  using T = TypeParam;
  std::vector<double> scales = extreme_scales<T>();
  scales.push_back(1);
  for (int instructions = 0; instructions <= static_cast<int>(host::best_instruction_set()); ++instructions) {
    const auto kernels = host::VectorKernels<T>::in(static_cast<host::InstructionSet>(instructions));
    for (const auto& [m, n] : {std::pair{2, 2}, {63, 63}, {700, 61}}) {
      SCOPED_TRACE(::testing::Message() << "set " << instructions << ", " << m << " x " << n);
      Factored result{std::vector<int64_t>(n)};
      PaddedMatrix<T> a = random_matrix<T>(this->random, m, n, 1);
      PaddedMatrix<T> factors = a;
      host::factor_leaf(factors.view(), result.pivots(), Pivoting::partial, kernels);
      EXPECT_TRUE(is_lu_of<T>(factors.view(), result.pivots(), a.view()));
      EXPECT_TRUE(factors.guards_are_intact());
      for (const double scale : scales) {
        factors = a = tied_matrix<T>(this->random, m, n, m, scale);
        host::factor_leaf(factors.view(), result.pivots(), Pivoting::partial, kernels);
        EXPECT_EQ(result.rows, reference_lu(a.view())) << "scale " << scale;
        EXPECT_TRUE(matches<T>(factors.view(), a.view(), 0, 8 * std::numeric_limits<Real<T>>::epsilon()));
      }
    }
  }
}

/// Sets the calling thread's OpenMP limit for a while.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) { omp_set_num_threads(threads); }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

/// A panel tall enough for 16 threads, and its factors from one.
template <class T>
class TallPanel {
 public:
  explicit TallPanel(PaddedMatrix<T> a) : a_(std::move(a)), expected_(a_) {
    const ThreadLimit limit(1);
    rows_ = factor(expected_.view()).rows;
  }

  bool gives_the_same_bits(int threads) {
    const ThreadLimit limit(threads);
    PaddedMatrix<T> factors = a_;
    return factor(factors.view()).rows == rows_ && matches<T>(factors.storage(), expected_.storage());
  }

 private:
  PaddedMatrix<T> a_;
  PaddedMatrix<T> expected_;
  std::vector<int64_t> rows_;
};

TallPanel<double> random_tall_panel() {
  Random random(1);
  return TallPanel(random_matrix<double>(random, 4001, 37, 0));
}

TYPED_TEST(CpuLu, ThreadCountChangesNoBit) {
  for (TallPanel panel : {TallPanel(random_matrix<TypeParam>(this->random, 4001, 37, 0)),
                          TallPanel(tied_matrix<TypeParam>(this->random, 4001, 37, 200, 1))}) {
    for (const int threads : {2, 3, 16}) EXPECT_TRUE(panel.gives_the_same_bits(threads)) << threads << " threads";
  }
}

TEST(CpuLuCallers, InsideAParallelRegion) {
  TallPanel panel = random_tall_panel();
#pragma omp parallel num_threads(3)
  EXPECT_TRUE(panel.gives_the_same_bits(4));
}

TEST(CpuLuCallers, InAForkedChild) {
  TallPanel panel = random_tall_panel();
  ASSERT_TRUE(panel.gives_the_same_bits(4));
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(60);  // ends a hang
    _exit(panel.gives_the_same_bits(4) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(CpuLuCallers, OnAOneMegabyteStack) {
  const auto work = [](void*) -> void* {
    Random random(1);
    EXPECT_TRUE(factors_correctly(random_matrix<std::complex<double>>(random, 600, 600, 0)));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_t thread{};
  ASSERT_EQ(pthread_attr_init(&attributes), 0);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, size_t{1} << 20), 0);
  ASSERT_EQ(pthread_create(&thread, &attributes, work, nullptr), 0);
  EXPECT_EQ(pthread_join(thread, nullptr), 0);
  EXPECT_EQ(pthread_attr_destroy(&attributes), 0);
}

TEST(CpuLuSizes, OffsetsPast32Bits) {
  const int64_t n = 2049;
  const int64_t ld = 1 << 20;
  const size_t bytes = n * ld * sizeof(float);
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "cannot map " << bytes << " bytes";
  madvise(memory, bytes, MADV_NOHUGEPAGE);  // only saves memory, so it may fail
  const View<float> spread{static_cast<float*>(memory), n, n, ld};
  Random random(1);
  PaddedMatrix<float> a = random_matrix<float>(random, n, n, 0);
  for (int64_t j = 0; j < n; ++j) std::copy_n(&a(0, j), n, &spread(0, j));
  Factored result = factor(spread);
  EXPECT_TRUE(is_lu_of<float>(spread, result.pivots(), a.view()));
  EXPECT_EQ(munmap(memory, bytes), 0);
}

#ifndef GETRF_BLAS_ILP64
TEST(CpuLuSizes, TooLargeForTheBlasIsRefusedBeforeAnyChange) {
  std::vector<double> column{1, 2};
  try {
    factor(View<double>{column.data(), 2, 1, int64_t{1} << 31});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), GETRF_ERROR_INTEGER_WIDTH);
  }
  EXPECT_EQ(column, (std::vector<double>{1, 2}));
}
#endif

}  // namespace
}  // namespace getrf::testing
