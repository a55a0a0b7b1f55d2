// Solves with host factors that the device cannot hold.
#include "runtime/routes.hpp"
#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class StreamedSolve : public Fixture {
 protected:
  static constexpr Int n = 96;

  static int64_t bytes_of_columns(int64_t count) { return count * n * static_cast<int64_t>(precision().size); }
  void set_cap(int64_t bytes) { must_succeed(getrf_set_max_device_memory(handle(), bytes)); }

  Matrix getrs(char trans, const Factors& f, const Matrix& b, const Storage& storage = {}) {
    const StoredMatrix lu = store(f.lu, Place::host, storage);
    const StoredMatrix x = store(b, Place::host, storage);
    CALL(getrs, trans, n, b.n, lu.data(), lu.ld, f.ipiv.data(), x.data(), x.ld, &info);
    EXPECT_TRUE(lu.fetch() == f.lu) << "the factors have changed";
    return x.fetch();
  }

  /// Returns X, and how many launches and copies a shuffled machine has made.
  std::pair<Matrix, int64_t> gesv(const Matrix& a, const Matrix& b) {
    const StoredMatrix lu = store(a, Place::host);
    const StoredMatrix x = store(b, Place::host);
    std::vector<Int> ipiv(n);
    const auto operations = [&] { return context->is_shuffled() ? faults().failed_enqueue.count() : 0; };
    const int64_t before = operations();
    CALL(gesv, n, b.n, lu.data(), lu.ld, ipiv.data(), x.data(), x.ld, &info);
    return {x.fetch(), operations() - before};
  }

  void expect_within(int64_t cap) {
    EXPECT_EQ(last_path().route, Route::out_of_core);
    EXPECT_LE(context->is_shuffled() ? context->shuffled().peak_bytes(0) : 0, cap);
  }
};

TEST_P(StreamedSolve, InOneBatchOrSeveralWithinTheCap) {
  const Matrix a = random(n, n);
  const Factors f = factor_on_cpu(a);
  for (const auto& [columns, nrhs] : {std::pair<Int, Int>{12, 9}, {60, 1}, {90, 70}}) {
    set_cap(bytes_of_columns(columns));
    const Matrix b = random(n, nrhs, 2);
    for (const char trans : {'N', 'T', 'C'}) {
      const Matrix x = getrs(trans, f, b, trans == 'T' ? Storage{.pinned = true} : awkward());
      ASSERT_EQ(info, 0) << getrf_last_error();
      expect_within(bytes_of_columns(columns));
      EXPECT_TRUE(solves(precision(), trans, a, x, b));
    }
  }
}

TEST_P(StreamedSolve, FollowsAFactorizationInSlabs) {
  Matrix a = random(n, n);
  const Matrix b = random(n, 50, 2);
  set_nb(8);
  set_cap(bytes_of_columns(60));
  const int64_t to_factor = gesv(a, {n, 0}).second;
  const auto [x, operations] = gesv(a, b);
  ASSERT_EQ(info, 0) << getrf_last_error();
  expect_within(bytes_of_columns(60));
  EXPECT_TRUE(solves(precision(), 'N', a, x, b));
  EXPECT_TRUE(!context->is_shuffled() || operations > to_factor) << "the device has not solved";

  std::fill_n(&a(0, 80), n, 0);
  EXPECT_TRUE(gesv(a, b).first == b);
  EXPECT_EQ(info, 81);
}

TEST_P(StreamedSolve, LeavesNarrowBatchesToTheCpu) {
  const Matrix a = random(n, n);
  const Matrix b = random(n, tuning::offload_min_nrhs, 2);
  must_succeed(getrf_set_offload_min(handle(), n));
  for (const auto& [columns, route] : {std::pair{12, Route::cpu}, {94, Route::out_of_core}}) {
    set_cap(bytes_of_columns(columns));
    EXPECT_TRUE(solves(precision(), 'N', a, getrs('N', factor_on_cpu(a), b), b));
    EXPECT_EQ(last_path().route, route);
  }
}

RUN_ACROSS(modes, StreamedSolve, one_of_each_kind);

TEST(HostFactors, LargerOnesGoToTheDeviceForFewerColumns) {
  const auto offloads = [](int64_t n, int64_t nrhs) {
    return runtime::offloads(runtime::Problem::of<float>(runtime::Routine::getrs, n, nrhs), {});
  };
  EXPECT_FALSE(offloads(4095, 1));
  EXPECT_TRUE(offloads(4096, 1));
  EXPECT_FALSE(offloads(4096, 0));
  EXPECT_FALSE(offloads(2048, 3));
  EXPECT_TRUE(offloads(2048, 4));
}

class StreamedSolveFaults : public StreamedSolve {};

TEST_P(StreamedSolveFaults, LeaveBAloneOrSaySo) {
  const Factors f = factor_on_cpu(random(n, n));
  const Matrix b = random(n, 80, 2);
  set_cap(bytes_of_columns(94));
  int incomplete = 0;
  for (int64_t k = 0; info != 0; k += 3) {
    faults().failed_late.arm(k);
    const Matrix x = getrs('N', f, b);
    incomplete += info == GETRF_ERROR_INCOMPLETE ? 1 : 0;
    EXPECT_TRUE(info == 0 || info == GETRF_ERROR_INCOMPLETE || (info == GETRF_ERROR_DEVICE && x == b)) << k;
    EXPECT_EQ(info == 0, !faults().failed_late.has_fired());
  }
  EXPECT_GT(incomplete, 0);
}

RUN_ACROSS(precisions, StreamedSolveFaults, {shuffled_machine},
           [](const Variant& v) { return v.precision->letter == 'd'; });

}  // namespace
}  // namespace getrf::testing
