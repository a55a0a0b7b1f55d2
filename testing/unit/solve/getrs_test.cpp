// Solves with given factors, through every entry point.
#include <algorithm>
#include <cmath>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

/// The factorizations' entry points that have a solve beside them.
constexpr std::array solving_entries{"small", "host", "gpu", "mgpu"};

class Getrs : public Fixture {
 protected:
  /// Leaves the result in `info`, and returns what became of B.
  Matrix solve(std::string_view name, char trans, const Factors& f, const Matrix& b, const Storage& storage = {},
               const Int* ipiv = nullptr) {
    const EntryPoint& entry = entry_named(name);
    Operand a(*context, entry, precision(), f.lu, storage);
    const Request r = a.request();
    const StoredMatrix x = store(b, entry.route == Route::device ? Place::device : Place::host, storage);
    if (ipiv == nullptr) ipiv = f.ipiv.data();
    if (entry.takes_ngpu()) {
      CALL(getrs_mgpu, r.ngpu, trans, r.n, b.n, r.nb, Address{r.parts}, r.ld, ipiv, x.data(), x.ld, &info);
    } else if (entry.route == Route::device) {
      CALL(getrs_gpu, trans, r.n, b.n, r.a(), r.ld, ipiv, x.data(), x.ld, &info);
    } else {
      CALL(getrs, trans, r.n, b.n, r.a(), r.ld, ipiv, x.data(), x.ld, &info);
    }
    if (info == 0) {
      EXPECT_EQ(last_path().route, b.elements.empty() ? Route::none : entry.route);
    }
    EXPECT_TRUE(a.fetch().lu == f.lu) << "the factors have changed";
    return x.fetch();
  }

  /// Solves for a random B with N, T and C.
  void expect_solutions(std::string_view entry, const Matrix& a, const Factors& f, Int nrhs,
                        const Storage& storage = {}) {
    const Matrix b = random(a.n, nrhs, 7);
    for (const char trans : {'N', 'T', 'C'}) {
      const Matrix x = solve(entry, trans, f, b, storage);
      ASSERT_EQ(info, 0) << entry << ": " << getrf_last_error();
      EXPECT_TRUE(solves(precision(), trans, a, x, b)) << entry << ", " << storage.ngpu << " devices by " << storage.nb;
    }
  }
};

TEST_P(Getrs, SizesAroundTheTiles) {
  for (const auto& [n, nrhs] :
       {std::pair<Int, Int>{1, 1}, {2, 3}, {31, 9}, {64, 1}, {65, 8}, {129, 1}, {200, 5}, {1, 128}, {23, 131}}) {
    const Matrix a = random(n, n, n);
    const Factors f = factor_on_cpu(a);
    for (const char* entry : solving_entries) expect_solutions(entry, a, f, nrhs, {.padding = n % 3, .nb = 16});
  }
}

TEST_P(Getrs, OperandsAlignedOnlyToTheirRealType) {
  const Matrix a = random(70, 70);
  Storage storage = awkward();
  storage.nb = 16;
  for (const char* entry : solving_entries) expect_solutions(entry, a, factor_on_cpu(a), 3, storage);
}

TEST_P(Getrs, ManyRightHandSides) {
  for (const auto& [n, nrhs] : {std::pair<Int, Int>{20, 1025}, {2, 70000}}) {
    const Matrix a = random(n, n);
    for (const char* entry : {"host", "mgpu"}) expect_solutions(entry, a, factor_on_cpu(a), nrhs, {.nb = n / 2});
  }
}

TEST_P(Getrs, BatchesOfColumnsUnderACap) {
  const Matrix a = random(32, 32);
  const Factors f = factor_on_cpu(a);
  must_succeed(getrf_set_max_device_memory(handle(), 16 * 7 * 32 * precision().size));
  for (const char* entry : solving_entries) expect_solutions(entry, a, f, 20, {.nb = 5});
}

TEST_P(Getrs, HostFactorsTravelOnlyIfThatPaysAndTheyFit) {
  const Matrix a = random(40, 40);
  const Factors f = factor_on_cpu(a);
  const StoredMatrix lu = store(f.lu, Place::host);
  must_succeed(getrf_set_offload_min(handle(), 40));
  for (const auto& [nrhs, cap, route] :
       {std::tuple{63, 0, Route::cpu}, {64, 0, Route::offload}, {64, 1000, Route::cpu}}) {
    const Matrix b = random(40, nrhs);
    const StoredMatrix x = store(b, Place::host);
    must_succeed(getrf_set_max_device_memory(handle(), cap));
    ASSERT_EQ(CALL(getrs, 'n', 40, nrhs, lu.data(), 40, f.ipiv.data(), x.data(), 40, &info), 0);
    EXPECT_EQ(last_path().route, route);
    EXPECT_TRUE(solves(precision(), 'N', a, x.fetch(), b));
  }
}

TEST_P(Getrs, AnyLayoutByPeerCopyOrThroughTheHost) {
  for (const auto& [ngpu, n, nb] :
       {std::array<Int, 3>{1, 20, 3}, {2, 17, 1}, {3, 47, 16}, {3, 49, 16}, {4, 9, 8}, {4, 70, 7}}) {
    const Matrix a = random(n, n);
    for (const bool peer_copies : {true, false}) {
      must_succeed(getrf_set_peer_copies(handle(), peer_copies ? 1 : 0));
      // One group of columns, and one for each device.
      for (const Int nrhs : {3, 131}) expect_solutions("mgpu", a, factor_on_cpu(a), nrhs, {.ngpu = ngpu, .nb = nb});
      EXPECT_EQ(last_path().through_host, ngpu > 1 && !peer_copies);
    }
  }
}

TEST_P(Getrs, NothingToSolve) {
  for (const char* entry : solving_entries) {
    solve(entry, 'N', factor_on_cpu(random(5, 5)), {5, 0});
    EXPECT_EQ(info, 0);
    solve(entry, 'T', {}, {0, 3});
    EXPECT_EQ(info, 0);
  }
}

TEST_P(Getrs, APivotOutOfRangeLeavesBAlone) {
  constexpr Int n = 40;
  const Matrix b = random(n, 2);
  for (const Int bad : {Int{0}, n + 1}) {
    Factors f = factor_on_cpu(random(n, n));
    f.ipiv[bad == 0 ? n - 1 : 0] = bad;
    const Buffer on_device = context->device_integers(f.ipiv);
    for (const std::string_view entry : solving_entries) {
      EXPECT_TRUE(solve(entry, 'N', f, b) == b);
      EXPECT_EQ(info, entry == "mgpu" ? -8 : -6);
    }
    EXPECT_TRUE(solve("gpu", 'T', f, b, {}, on_device.at()) == b);
    EXPECT_EQ(info, -6);
  }
}

TEST_P(Getrs, PivotsOnTheDeviceMayNameEarlierRows) {
  Factors f{identity(3), {3, 1, 2}};
  const Buffer ipiv = context->device_integers(f.ipiv);
  const Matrix b = from_rows({{1}, {2}, {3}});
  // 1 2 3 becomes 3 2 1, then 2 3 1, then 2 1 3.
  for (const char* entry : {"gpu", "mgpu"}) {
    EXPECT_EQ(solve(entry, 'N', f, b, {.nb = 1}, ipiv.at()).elements, (std::vector<Scalar>{2, 1, 3}));
  }
}

TEST_P(Getrs, SubnormalPivotsAreDividedBy) {
  constexpr Int n = 70;
  const double tiny = precision().single ? 0x1p-130 : 0x1p-1030;
  const Scalar unit = precision().complex ? Scalar(0, 1) : Scalar(1);
  for (const Int nrhs : {1, 3, 130}) {
    Matrix u = identity(n);
    Matrix b = filled(n, nrhs, 3);
    for (const Int i : {0, 63, 64}) {
      u(i, i) = tiny * unit;
      for (Int j = 0; j < nrhs; ++j) b(i, j) = 3 * tiny * unit;
    }
    for (const char* entry : solving_entries) {
      EXPECT_EQ(solve(entry, 'N', without_exchanges(u), b, {.nb = 32}).elements, filled(n, nrhs, 3).elements) << entry;
      EXPECT_EQ(solve(entry, 'C', without_exchanges(u), b, {.nb = 32})(64, 0), precision().complex ? -3.0 : 3.0)
          << entry;
    }
  }
}

TEST_P(Getrs, AZeroPivotGivesNoFiniteSolution) {
  Matrix u = identity(5);
  u(2, 2) = 0;
  for (const char* entry : solving_entries) {
    for (const Int nrhs : {1, 130}) {
      EXPECT_FALSE(std::isfinite(std::abs(solve(entry, 'N', without_exchanges(u), filled(5, nrhs, 1))(2, 0)))) << entry;
      EXPECT_EQ(info, 0);
    }
  }
}

TEST_P(Getrs, AnIllConditionedLKeepsTheResidualSmall) {
  // B = L X for a modest X: a product with the huge inverse of L would leave a huge residual.
  constexpr Int n = 130;
  const Matrix draws = random_matrix(precision_named('d'), n, n, 3);
  Matrix l = identity(n);
  for (Int j = 0; j < 64; ++j) {
    for (Int i = j + 1; i < 64; ++i) l(i, j) = static_cast<float>(0.2 * draws(i, j).real() - 0.7);
  }
  for (const char trans : {'N', 'T'}) {
    const Matrix b = store(product(trans, l, random(n, 12)), Place::host).fetch();
    for (const char* entry : solving_entries) {
      EXPECT_TRUE(solves(precision(), trans, l, solve(entry, trans, without_exchanges(l), b), b)) << entry;
    }
  }
}

TEST_P(Getrs, BadArgumentsAreNamed) {
  const StoredMatrix a = store(identity(2), Place::device);
  const std::array<Int, 2> ipiv{1, 2};
  const Address null;
  EXPECT_EQ(CALL(getrs_gpu, 'X', 2, 1, a.data(), 2, ipiv.data(), a.data(), 2, &info), -1);
  EXPECT_EQ(CALL(getrs_gpu, '\0', 2, 1, a.data(), 2, ipiv.data(), a.data(), 2, &info), -1);
  EXPECT_EQ(CALL(getrs_gpu, 'N', -1, 1, a.data(), 2, ipiv.data(), a.data(), 2, &info), -2);
  EXPECT_EQ(CALL(getrs_gpu, 'N', 2, -1, a.data(), 2, ipiv.data(), a.data(), 2, &info), -3);
  EXPECT_EQ(CALL(getrs_gpu, 'N', 2, 1, null, 2, ipiv.data(), a.data(), 2, &info), -4);
  EXPECT_EQ(CALL(getrs_gpu, 'N', 2, 1, a.data(), 1, ipiv.data(), a.data(), 2, &info), -5);
  EXPECT_EQ(CALL(getrs_gpu, 'N', 2, 1, a.data(), 2, nullptr, a.data(), 2, &info), -6);
  EXPECT_EQ(CALL(getrs_gpu, 'N', 2, 1, a.data(), 2, ipiv.data(), null, 2, &info), -7);
  EXPECT_EQ(CALL(getrs_gpu, 'N', 2, 0, a.data(), 2, ipiv.data(), null, 0, &info), -8);
  EXPECT_EQ(CALL(getrs_gpu, 'N', 2, 1, a.data(), 2, ipiv.data(), a.data(), 2, nullptr), -9);
  EXPECT_EQ(CALL(getrs_mgpu, 1, 'N', 2, 1, 0, null, 2, ipiv.data(), a.data(), 2, &info), -5);
  EXPECT_EQ(CALL(gesv, 0, 1, null, 1, nullptr, null, 0, &info), -7);
  EXPECT_EQ(CALL(gesv_gpu, 2, 1, a.data(), 2, nullptr, a.data(), 2, &info), -5);
  EXPECT_EQ(a.fetch().elements, identity(2).elements);
}

RUN_ACROSS(modes, Getrs, each_kind_and_h100);

class LargeGetrs : public Getrs {};

TEST_P(LargeGetrs, EveryWayToShareOutTheTiles) {
  // A block for each row of tiles, several rows for each block, one block for all, and halves around a product.
  const Matrix a = random(700, 700);
  const Factors f = factor_on_cpu(a);
  for (const Int nrhs : {1, 7, 31, 70, 700, 2500}) {
    const Matrix b = random(a.n, nrhs, 2);
    for (const char trans : {'N', 'T', 'C'}) EXPECT_TRUE(solves(precision(), trans, a, solve("gpu", trans, f, b), b));
  }
}

RUN_ACROSS(modes, LargeGetrs, {cuda_machine});

class FarColumns : public Fixture {};

TEST_P(FarColumns, LieBeyondTwoToThe31Elements) {
  // A and B share columns that are 2^24 elements apart, and are touched only at their tops.
  constexpr Int n = 130;
  constexpr Int ld = 1 << 24;
  constexpr size_t bytes = sizeof(float) * ld * n;
  if (context->backend().device(0).free_memory() < static_cast<int64_t>(bytes + (1 << 30)))
    GTEST_SKIP() << "too little memory";
  const Matrix a = random(n, n, 1);
  const Matrix b = random(n, n, 2);
  const Buffer buffer = context->device_buffer(bytes);
  float* const memory = buffer.at();
  const StoredMatrix host_a = store(a, Place::host);
  const StoredMatrix x = store(b, Place::host);
  must_succeed(getrf_set_matrix(n, n, sizeof(float), host_a.data(), n, memory, ld));
  must_succeed(getrf_set_matrix(n, n, sizeof(float), x.data(), n, memory + n, ld));
  std::vector<Int> ipiv(n);
  must_succeed(getrf_sgesv_gpu(n, n, memory, ld, ipiv.data(), memory + n, ld, &info));
  must_succeed(getrf_get_matrix(n, n, sizeof(float), memory + n, ld, x.data(), n));
  EXPECT_TRUE(solves(precision(), 'N', a, x.fetch(), b));
}

RUN_ACROSS(precisions, FarColumns, {host_machine, cuda_machine},
           [](const Variant& v) { return v.precision->letter == 's'; });

}  // namespace
}  // namespace getrf::testing
