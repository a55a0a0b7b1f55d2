// GETRF_REPRODUCIBLE: one matrix gives one set of bits, by whatever path.
#include <gmock/gmock.h>
#include <omp.h>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

using lu::Math;
using ::testing::HasSubstr;

class Reproducible : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    if (context) must_succeed(getrf_set_reproducible(handle(), 1));
  }
  void TearDown() override { omp_set_num_threads(threads_); }

  /// Larger on a GPU, where kernels are chosen by size.
  static Int scaled(Int size) { return is_on(Machine::Kind::cuda) ? 4 * size + 1 : size; }

  Int block_width(const Matrix& a) {
    const std::array suggest{getrf_get_sgetrf_nb, getrf_get_dgetrf_nb, getrf_get_cgetrf_nb, getrf_get_zgetrf_nb};
    return settings().nb > 0 ? static_cast<Int>(settings().nb)
                             : suggest.at(&precision() - precisions().data())(a.m, a.n);
  }

  Factors factor_by(std::string_view entry_name, const Matrix& a, Storage storage = {}) {
    storage.nb = block_width(a);
    Operand operand(*context, entry_named(entry_name), precision(), a, storage);
    operand.factor();
    return operand.fetch();
  }

  /// With the least cap that is accepted, or with `eighths` of the matrix more.
  Factors factor_in_slabs(const Matrix& a, Int ngpu, int eighths) {
    const auto eighth = std::max<int64_t>(std::ssize(a.elements) * static_cast<int64_t>(precision().size) / 8, 256);
    int64_t& cap = settings().max_device_memory;
    Operand operand(*context, entry_named("m"), precision(), a, {.padding = 1, .ngpu = ngpu});
    for (cap = eighth / 4; operand.factor() == GETRF_ERROR_DEVICE_MEMORY; cap += eighth / 4) {
      EXPECT_THAT(getrf_last_error(), HasSubstr("GETRF_REPRODUCIBLE"));
    }
    cap += eighths * eighth;
    Factors factors = eighths == 0 ? operand.fetch() : factor_by("m", a, {.ngpu = ngpu});
    slab_runs += last_path().route == Route::out_of_core ? 1 : 0;
    cap = 0;
    return factors;
  }

  void expect_one_result(const Matrix& a, Int info = 0) {
    SCOPED_TRACE(::testing::Message() << a.m << " x " << a.n << ", nb " << settings().nb);
    omp_set_num_threads(1);
    const Factors expected = factor_by("gpu", a);
    share = last_path().integer_share.value_or(0);
    EXPECT_TRUE(is_lu(precision(), a, expected, info));
    omp_set_num_threads(3);
    EXPECT_TRUE(same_bits(factor_by("async", a, awkward()), expected));
    omp_set_num_threads(2);
    settings().switches.piece_bytes = 2000;
    EXPECT_TRUE(same_bits(factor_by("host", a, awkward()), expected));
    EXPECT_TRUE(same_bits(factor_by("m", a, {.ngpu = 2}), expected));
    for (const Int ngpu : {1, 3, 5}) {
      settings().peer_copies = ngpu != 3;
      EXPECT_TRUE(same_bits(factor_by("mgpu", a, {.padding = ngpu, .ngpu = ngpu}), expected)) << ngpu;
    }
    EXPECT_TRUE(same_bits(factor_in_slabs(a, 1, 0), expected));
    EXPECT_TRUE(same_bits(factor_in_slabs(a, 2, 1), expected));
  }

  /// X for op(A) X = B, with the factors where the entry point of this name keeps them.
  Matrix solve_by(std::string_view entry_name, char trans, const Factors& f, const Matrix& b, Storage storage = {}) {
    storage.nb = block_width(f.lu);
    const EntryPoint& entry = entry_named(entry_name);
    Operand a(*context, entry, precision(), f.lu, storage);
    settings().offload_min.reset();
    const Request r = a.request();
    const StoredMatrix x = store(b, entry.route == Route::device ? Place::device : Place::host, storage);
    if (entry.takes_ngpu()) {
      CALL(getrs_mgpu, r.ngpu, trans, r.n, b.n, r.nb, Address{r.parts}, r.ld, f.ipiv.data(), x.data(), x.ld, &info);
    } else if (entry.route == Route::device) {
      CALL(getrs_gpu, trans, r.n, b.n, r.a(), r.ld, f.ipiv.data(), x.data(), x.ld, &info);
    } else {
      CALL(getrs, trans, r.n, b.n, r.a(), r.ld, f.ipiv.data(), x.data(), x.ld, &info);
    }
    must_succeed(info);
    return x.fetch();
  }

  Matrix solve_asynchronously(char trans, const Factors& f, const Matrix& b) {
    const StoredMatrix a = store(f.lu, Place::device, awkward());
    const StoredMatrix x = store(b, Place::device, awkward());
    size_t bytes = 0;
    must_succeed(CALL(getrs_workspace, handle(), trans, a.n, x.n, a.data(), x.data(), &bytes));
    const Buffer work = context->device_buffer(bytes);
    const Buffer ipiv = context->device_integers(f.ipiv);
    const Buffer result = context->device_integers({9});
    must_succeed(CALL(getrs_async, handle(), trans, a.n, x.n, a.data(), a.ld, ipiv.at(), x.data(), x.ld, work.at(),
                      bytes, result.at()));
    EXPECT_EQ(result.integers().front(), 0);
    return x.fetch();
  }

  Matrix gesv_on(Place place, const Matrix& a, const Matrix& b) {
    const StoredMatrix lu = store(a, place, awkward());
    const StoredMatrix x = store(b, place, awkward());
    std::vector<Int> ipiv(a.n);
    must_succeed(place == Place::host ? CALL(gesv, a.n, b.n, lu.data(), lu.ld, ipiv.data(), x.data(), x.ld, &info)
                                      : CALL(gesv_gpu, a.n, b.n, lu.data(), lu.ld, ipiv.data(), x.data(), x.ld, &info));
    return x.fetch();
  }

  int slab_runs = 0;
  double share = 0;  ///< of the products in integers

 private:
  int threads_ = omp_get_max_threads();
};

TEST_P(Reproducible, FactorsWithNativeProducts) {
  expect_one_result(random(scaled(330), scaled(330)));
  expect_one_result(random(scaled(100), scaled(300)));
  Matrix singular = random(scaled(260), scaled(260));
  std::ranges::fill(singular.column(170), 0);
  set_nb(19);
  expect_one_result(singular, 171);
  EXPECT_EQ(slab_runs, 6);
  expect_one_result(random(3, 2));
}

TEST_P(Reproducible, FactorsWithBlocksOfSeveralPanels) {
  set_nb(scaled(150));
  expect_one_result(random(scaled(700), scaled(320)));
}

TEST_P(Reproducible, FactorsWithIntegerProductsThatTheGuardRefusesInPart) {
  Matrix a = random(scaled(150), scaled(130));
  // The last row of L has one large entry, which meets a zero in every third column of U.
  for (Int j = 1; j < a.n; ++j) {
    a(a.m - 1, j) *= 0x1p-40;
    if (j < scaled(24) || j % 3 == 0) a(0, j) = 0;
  }
  a(0, 0) = 4;
  settings().math = Math::integer;
  set_nb(scaled(24));
  expect_one_result(a);
  EXPECT_GT(share, 0.5);
  EXPECT_LT(share, 0.999);
  EXPECT_GE(slab_runs, 1);
}

TEST_P(Reproducible, Solutions) {
  for (const Int n : {scaled(20), scaled(290)}) {
    const Matrix a = random(n, n);
    const Matrix b = random(n, scaled(70), 2);
    const Matrix first{n, 1, {b.column(0).begin(), b.column(0).end()}};
    const Factors f = factor_by("gpu", a);
    const int64_t cap = n < 200 ? 0 : static_cast<int64_t>(a.elements.size() * precision().size / 2);
    for (const char trans : {'N', 'T', 'C'}) {
      SCOPED_TRACE(::testing::Message() << n << ", " << trans);
      omp_set_num_threads(1);
      const Matrix expected = solve_by("gpu", trans, f, b);
      EXPECT_TRUE(solves(precision(), trans, a, expected, b));
      omp_set_num_threads(3);
      EXPECT_TRUE(std::ranges::equal(solve_by("host", trans, f, first).elements, expected.column(0)));
      EXPECT_TRUE(solve_asynchronously(trans, f, b) == expected);
      for (const Int ngpu : {1, 2, 5}) {
        EXPECT_TRUE(solve_by("mgpu", trans, f, b, {.padding = 1, .ngpu = ngpu}) == expected) << ngpu;
      }
      for (const int64_t bytes : {cap, int64_t{0}}) {
        settings().max_device_memory = bytes;
        EXPECT_TRUE(solve_by("host", trans, f, b, awkward()) == expected) << bytes;
        EXPECT_EQ(last_path().route, bytes > 0 ? Route::out_of_core : Route::offload);
        for (const Place place : {Place::host, Place::device})
          EXPECT_TRUE(trans != 'N' || gesv_on(place, a, b) == expected) << bytes;
      }
    }
  }
}

TEST_P(Reproducible, IsWhatMakesTheBitsAgree) {
  EXPECT_EQ(getrf_get_reproducible(), 1);
  must_succeed(getrf_set_reproducible(handle(), 0));
  EXPECT_EQ(getrf_get_reproducible(), 0);
  const Matrix a = random(330, 330);
  EXPECT_FALSE(same_bits(factor_by("gpu", a), factor_by("mgpu", a)));
}

TEST_P(Reproducible, RefusesWhatWouldChangeTheBitsByName) {
  const Matrix a = random(40, 40);
  const auto expect_refusal = [&](std::string_view entry_name, const char* culprit, auto spoil) {
    const runtime::Settings before = settings();
    Operand operand(*context, entry_named(entry_name), precision(), a, {.nb = 8});
    must_succeed(spoil());
    EXPECT_EQ(operand.factor(), GETRF_ERROR_SETTING) << entry_name << ", " << culprit;
    EXPECT_THAT(getrf_last_error(), ::testing::AllOf(HasSubstr("GETRF_REPRODUCIBLE"), HasSubstr(culprit)));
    EXPECT_TRUE(operand.fetch().lu == a);
    settings() = before;
  };
  for (const char* entry_name : {"host", "gpu", "mgpu"}) {
    expect_refusal(entry_name, "GETRF_PANEL=cpu", [&] { return getrf_set_panel(handle(), GETRF_PANEL_CPU); });
    expect_refusal(entry_name, "GETRF_PANEL=lapack", [&] { return getrf_set_panel(handle(), GETRF_PANEL_LAPACK); });
    expect_refusal(entry_name, "GETRF_OFFLOAD_MIN", [&] { return getrf_set_offload_min(handle(), 100); });
  }
  expect_refusal("mgpu", "GETRF_NB", [&] { return getrf_set_nb(handle(), 16); });
}

RUN_ACROSS(precisions, Reproducible, one_of_each_kind,
           [](const Variant& v) { return v.machine.kind != Machine::Kind::shuffled || v.precision->letter == 'z'; });

}  // namespace
}  // namespace getrf::testing
