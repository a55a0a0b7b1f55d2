// Faults that only large matrices show.
#include <sys/mman.h>

#include <algorithm>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class IllConditionedL : public Fixture {};

TEST_P(IllConditionedL, KeepsTheResidualSmall) {
  static const std::array real_and_complex{with_ill_conditioned_l(precision_named('d'), 1040, {0, 480}),
                                           with_ill_conditioned_l(precision_named('z'), 1040, {0, 480})};
  const Matrix& a = real_and_complex.at(precision().complex ? 1 : 0);
  EXPECT_TRUE(is_lu(precision(), a, factor(a)));
}

RUN_ACROSS(entry_points, IllConditionedL, {host_machine, cuda_machine}, [](const Variant& v) {
  if (v.is_slow()) return !v.precision->complex && v.enters_by({"native"});
  return v.machine.kind == Machine::Kind::cuda || !v.precision->complex || v.entry->name == "native";
});

class WidePanels : public Fixture {};

TEST_P(WidePanels, KeepTheResidualOfAnIllConditionedLSmall) {
  // Two whole panels, each with its ill-conditioned block: one is applied ahead of the other, and both in bulk.
  const Matrix a = with_ill_conditioned_l(precision(), 4200, {0, 2048});
  set_nb(2048);
  EXPECT_TRUE(is_lu(precision(), a, factor(a)));
}

RUN_ACROSS(entry_points, WidePanels, {cuda_machine}, [](const Variant& v) { return v.entry->name == "native"; });

class SinglePrecision : public Fixture {};

TEST_P(SinglePrecision, ProductsKeepAllTheirBits) {
  constexpr Int half = 1024;
  Matrix a = identity(2 * half);
  for (Int i = 0; i < half; ++i) {
    a(i, half + i) = 1 + 0x1p-20;
    a(half + i, i) = 0.5;
  }
  const Factors f = factor(a);
  for (Int i = half; i < a.n; ++i) ASSERT_EQ(f.lu(i, i), 0.5 - 0x1p-21) << i;
}

RUN_ACROSS(entry_points, SinglePrecision, {host_machine, cuda_machine}, [](const Variant& v) {
  // Only cuBLAS has such products to offer, so the host takes few entry points.
  const bool every_entry = v.machine.kind == Machine::Kind::cuda && !v.precision->complex;
  if (v.is_slow() && v.precision->complex) return false;
  return v.precision->single && (every_entry || v.enters_by({"native", "small"}));
});

class ExtremeShapes : public Fixture {};

TEST_P(ExtremeShapes, MoreRowsOrColumnsThanAGridHas) {
  constexpr Int length = 4194305;
  constexpr Int nb = 1 << 20;
  set_nb(nb);
  Matrix a = random(length, 2, 3);
  EXPECT_TRUE(is_lu(precision(), a, factor(a, {.nb = nb})));
  std::swap(a.m, a.n);
  EXPECT_TRUE(is_lu(precision(), a, factor(a, {.nb = nb})));
}

// Each takes a second, so these few cover the routes and placements between them.
RUN_ACROSS(entry_points, ExtremeShapes, {host_machine, cuda_machine}, [](const Variant& v) {
  const std::string name = ::testing::PrintToString(v);
  return !v.is_slow() && std::ranges::any_of(std::array{"_d_small", "_s_host_gpu_panels", "_z_native_gpu_panels",
                                                        "_c_mgpu_cpu_panels", "_d_gpu_lapack_panels"},
                                             [&](const char* wanted) { return name.ends_with(wanted); });
});

class OneRow : public Fixture {};

TEST_P(OneRow, CostsSeveralDevicesInProportionToItsSize) {
  const Matrix a = random(1, 200000, 5);
  const Factors f = factor(a, {.ngpu = 3});
  EXPECT_TRUE(same_bits(f, {a, {1}}));
  if (!context->is_shuffled()) return;
  int64_t peak = 0;
  for (int i = ShuffledBackend::pinned; i < 3; ++i) peak += context->shuffled().peak_bytes(i);
  EXPECT_LE(peak, 4 * a.n * static_cast<int64_t>(precision().size));
  EXPECT_LE(faults().failed_enqueue.count(), 100) << "copies and launches";
}

RUN_ACROSS(entry_points, OneRow, one_of_each_kind, [](const Variant& v) { return v.enters_by({"m"}); });

class FarOffsets : public Fixture {};

TEST_P(FarOffsets, BeyondTwoToThe31Elements) {
  constexpr Int n = 2049;
  constexpr Int ld = 1 << 20;
  constexpr size_t column_bytes = sizeof(float) * ld;
  const Precision& single = precision_named('s');
  const Matrix a = random_matrix(single, n, n, 4);
  const auto unmap = [](void* memory) { munmap(memory, column_bytes * n); };
  const std::unique_ptr<void, decltype(unmap)> mapping(
      mmap(nullptr, column_bytes * n, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
      unmap);
  ASSERT_NE(mapping.get(), MAP_FAILED);
  madvise(mapping.get(), column_bytes * n, MADV_NOHUGEPAGE);  // or each column would take 2 MB
  auto* const host = static_cast<std::byte*>(mapping.get());

  const auto check = [&](Route route, const std::function<void(Factors&)>& call) {
    for (Int j = 0; j < n; ++j) single.store(a.column(j), host + j * column_bytes);
    Factors f{{n, n}, std::vector<Int>(n)};
    call(f);
    EXPECT_EQ(last_path().route, route);
    for (Int j = 0; j < n; ++j) single.load(host + j * column_bytes, f.lu.column(j));
    EXPECT_TRUE(is_lu(single, a, f));
  };
  const auto on_host = [&](Factors& f) { getrf_sgetrf(n, n, Address{host}, ld, f.ipiv.data(), &f.info); };
  check(Route::offload, on_host);
  if (is_on(Machine::Kind::host)) {
    check(Route::device, [&](Factors& f) { getrf_sgetrf_gpu(n, n, Address{host}, ld, f.ipiv.data(), &f.info); });
    must_succeed(getrf_set_offload_min(handle(), n + 1));
    return check(Route::cpu, on_host);
  }
  if (context->backend().device(0).free_memory() < static_cast<int64_t>(column_bytes * (n + 256))) {
    GTEST_SKIP() << "the GPU has too little memory";
  }
  check(Route::device, [&](Factors& f) {
    const Buffer memory = context->device_buffer(column_bytes * n);
    float* const device = memory.at();
    must_succeed(getrf_set_matrix(n, n, sizeof(float), host, ld, device, ld));
    getrf_sgetrf_gpu(n, n, device, ld, f.ipiv.data(), &f.info);
    must_succeed(getrf_get_matrix(n, n, sizeof(float), device, ld, host, ld));
  });
}

RUN_ACROSS(machines, FarOffsets, {host_machine, cuda_machine});

}  // namespace
}  // namespace getrf::testing
