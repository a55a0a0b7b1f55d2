// Factorizations and solves with integer products: their accuracy entry by entry, their bits and their memory.
#include "lu/products.hpp"
#include "testing/support/fixture.hpp"
#include "testing/testers/generate.hpp"
#include "testing/testers/residuals.hpp"

namespace getrf::testing {
namespace {

using lu::Math;

class IntegerFactors : public Fixture {
 protected:
  Factors factor_by(std::string_view entry_name, const Matrix& a, Math math, const Storage& storage = {}) {
    settings().math = math;
    return testing::factor(*context, {GetParam().machine, &precision(), &entry_named(entry_name), PanelPlace::gpu}, a,
                           storage);
  }

  /// max |P A - L U| / (|L| |U|), in units of the roundoff.
  double componentwise_error(std::string_view kind, Math math) {
    const Int n = is_on(Machine::Kind::cuda) ? 520 : 160;
    set_nb(is_on(Machine::Kind::cuda) ? 192 : 64);
    double error = 0;
    precision().visit([&]<class T>(T) {
      const auto source = testers::generate<T>(testers::parse_matrix_kind(kind), {n, n});
      Matrix a{n, n};
      std::vector<T> entries(a.elements.size());
      testers::fill(source, {entries.data(), n, n, n});
      precision().load(entries.data(), a.elements);
      const Factors factors = factor_by("gpu", a, math);
      precision().store(factors.lu.elements, entries.data());
      const auto order = testers::row_order(std::vector<int64_t>(factors.ipiv.begin(), factors.ipiv.end()), n);
      error = testers::Residuals<T>(testers::ScaledSource(source), {{entries.data(), n, n, n}}, order.value())
                  .componentwise();
    });
    return error / precision().roundoff;
  }

  bool is_as_accurate_as_native(std::string_view kind) {
    const double native = componentwise_error(kind, Math::native);
    const double integer = componentwise_error(kind, Math::integer);
    RecordProperty(std::string(kind), std::to_string(integer) + " against " + std::to_string(native));
    return integer < 30 || integer <= 4 * native;
  }
};

TEST_P(IntegerFactors, AreAsAccurateAsNativeOnesInEveryEntry) {
  for (const char* kind : {"rand", "rand_dominant", "rowgraded", "colgraded", "laplace1", "laplace2", "helmholtz1",
                           "helmholtz2", "gausswide"}) {
    EXPECT_TRUE(is_as_accurate_as_native(kind)) << kind;
    EXPECT_GT(last_path().integer_share, 0.5) << kind;
  }
  for (const char* kind : {"multiquadric", "markov", "lognormal", "gaussnarrow", "chebyshev", "laplacian", "rand_ufl",
                           "rand_ofl", "complexstep", "damped"}) {
    EXPECT_TRUE(is_as_accurate_as_native(kind)) << kind;
  }
}

TEST_P(IntegerFactors, LoseTheSmallEntriesOfANarrowKernelWithoutTheGuard) {
  settings().switches.guard = false;
  EXPECT_FALSE(is_as_accurate_as_native("gaussnarrow"));
}

RUN_ACROSS(precisions, IntegerFactors, {host_machine, cuda_machine});

using IntegerPaths = IntegerFactors;

TEST_P(IntegerPaths, TheSettingDecidesAndTheShareIsReported) {
  const Matrix a = random(150, 150);
  set_nb(48);
  for (const char* entry : {"gpu", "host", "mgpu"}) {
    const Factors native = factor_by(entry, a, Math::native, {.nb = 48});
    EXPECT_EQ(last_path().integer_share, 0) << entry;
    EXPECT_TRUE(same_bits(factor_by(entry, a, Math::automatic, {.nb = 48}), native)) << entry;
    const Factors integer = factor_by(entry, a, Math::integer, {.nb = 48});
    EXPECT_GT(last_path().integer_share, 0.9) << entry;
    EXPECT_LE(last_path().integer_share, 1) << entry;
    EXPECT_FALSE(same_bits(integer, native)) << entry;
    EXPECT_TRUE(is_lu(precision(), a, integer)) << entry;
  }
}

TEST_P(IntegerPaths, WideTrianglesAreHalved) {
  const Matrix a = random(330, 330);
  set_nb(300);
  const Factors factors = factor_by("gpu", a, Math::integer);
  EXPECT_TRUE(is_lu(precision(), a, factors));
  const Matrix b = random(330, 5, 2);
  const StoredMatrix lu = store(factors.lu, Place::device);
  for (const char trans : {'N', 'T', 'C'}) {
    // With the small workspace, a transposed operand is formed in several blocks.
    settings().slab.product_bytes = trans == 'C' ? 1 << 16 : 0;
    const StoredMatrix x = store(b, Place::device);
    EXPECT_EQ(CALL(getrs_gpu, trans, 330, 5, lu.data(), lu.ld, factors.ipiv.data(), x.data(), x.ld, &info), 0);
    EXPECT_GT(last_path().integer_share, 0.9) << trans;
    EXPECT_TRUE(solves(precision(), trans, a, x.fetch(), b)) << trans;
  }
}

TEST_P(IntegerPaths, EveryKindOfCallGivesTheSameBits) {
  const Matrix a = random(290, 270);
  set_nb(64);
  const Factors blocking = factor_by("gpu", a, Math::integer);
  EXPECT_TRUE(same_bits(factor_by("async", a, Math::integer), blocking));
  settings().switches.portable_products = true;
  EXPECT_TRUE(same_bits(factor_by("gpu", a, Math::integer), blocking));
}

TEST_P(IntegerPaths, PanelsThatSeveralDevicesShare) {
  // On a GPU each device has more than a tile of each panel's columns.
  const Int block = is_on(Machine::Kind::cuda) ? 130 : 7;
  const Int zero_column = 9 * block + 1;
  Matrix a = random(17 * block, 16 * block + 3);
  std::ranges::fill(a.column(zero_column), 0);
  const Storage storage{.padding = 1, .ngpu = 2, .nb = block};
  set_nb(block);
  const Factors owned = factor_by("mgpu", a, Math::integer, storage);
  set_nb(5 * block);
  const Factors shared = factor_by("mgpu", a, Math::integer, storage);
  EXPECT_GT(last_path().integer_share, 0.5);
  EXPECT_TRUE(is_lu(precision(), a, shared, zero_column + 1));
  EXPECT_FALSE(same_bits(shared, owned));
  settings().peer_copies = false;
  EXPECT_TRUE(same_bits(factor_by("mgpu", a, Math::integer, storage), shared));
}

RUN_ACROSS(precisions, IntegerPaths, one_of_each_kind);

using IntegerQueries = Fixture;

TEST_P(IntegerQueries, TheLeastIsWithinFivePerCentOr256MiB) {
  must_succeed(getrf_set_workspace(handle(), GETRF_WORKSPACE_LEAST));
  for (const Int m : {4096, 16384, 30000, 80000, 1000000}) {
    for (const Int n : {1024, 16384, 80000}) {
      size_t bytes = 0;
      must_succeed(CALL(getrf_workspace, handle(), m, n, nullptr, &bytes));
      EXPECT_LE(bytes, std::max<size_t>(precision().size * m * n / 20, 256 << 20)) << m << " x " << n;
    }
  }
}

RUN_ACROSS(modes, IntegerQueries, {cuda_machine});

class IntegerMemory : public Fixture {
 protected:
  static constexpr int64_t MiB = tuning::MiB;

  /// The factors on a card of this size, whose products could use far more, and the most that was ever allocated.
  static std::pair<Factors, int64_t> factor_on_card(const Matrix& a, int64_t device_bytes) {
    Context card(shuffled_machine, 1, {.device_memory = device_bytes, .faster_product_bytes = 4096 * MiB}, 1);
    card.settings().math = Math::integer;
    card.settings().nb = 32;
    Factors factors = testing::factor(card, {shuffled_machine, &precision(), &entry_named("gpu"), PanelPlace::gpu}, a);
    EXPECT_GT(last_path().integer_share, 0.9);
    return {factors, card.shuffled().peak_bytes(0)};
  }
};

TEST_P(IntegerMemory, FreeMemoryIsUsedButChangesNoBit) {
  const Matrix a = random(100, 100);
  const auto [tight, least] = factor_on_card(a, 2 * MiB);
  const auto [roomy, taken] = factor_on_card(a, 400 * MiB);
  EXPECT_GT(taken, least + tuning::integer_needed_bytes);
  EXPECT_TRUE(same_bits(tight, roomy));
}

TEST_P(IntegerMemory, AnAsynchronousCallHasTheSameBitsInAnyWorkspace) {
  constexpr Int n = 100;
  const Matrix a = random(n, n);
  const Factors blocking = factor_on_card(a, 400 * MiB).first;
  // Products that can use less than a modest workspace, and more.
  for (const int64_t usable : {100 * MiB, 220 * MiB}) {
    Context card(shuffled_machine, 1, {.device_memory = 2048 * MiB, .faster_product_bytes = usable}, 1);
    card.settings().math = Math::integer;
    card.settings().nb = 32;
    const auto query = [&](getrf_workspace kind) {
      size_t bytes = 0;
      must_succeed(getrf_set_workspace(card.handle(), kind));
      must_succeed(CALL(getrf_workspace, card.handle(), n, n, nullptr, &bytes));
      return bytes;
    };
    const size_t least = query(GETRF_WORKSPACE_LEAST);
    const size_t preferred = query(GETRF_WORKSPACE_PREFERRED);
    ASSERT_GT(preferred, least + usable);
    const Buffer work = card.device_buffer(preferred + 1);
    const Buffer ipiv = card.device_integers(std::vector<Int>(n));
    const Buffer info = card.device_integers({99});
    for (const size_t bytes :
         {least - 1, least, least + 999, least + (preferred - least) / 3, preferred - 1, preferred}) {
      const StoredMatrix stored(card, precision(), a, Place::device, {});
      const Int result =
          CALL(getrf_async, card.handle(), n, n, stored.data(), stored.ld, ipiv.at(), work.at(1), bytes, info.at());
      ASSERT_EQ(result, bytes < least ? -8 : 0) << bytes << " bytes: " << getrf_last_error();
      EXPECT_TRUE(bytes < least || same_bits({stored.fetch(), ipiv.integers()}, blocking)) << bytes << " bytes";
    }
  }
}

TEST_P(IntegerMemory, AQueryAsksForNoMoreThanANearlyFullCardHas) {
  Context card(shuffled_machine, 1, {.device_memory = 600 * MiB, .faster_product_bytes = 4096 * MiB}, 1);
  card.settings().math = Math::integer;
  constexpr Int n = 7000;
  size_t bytes = 0;
  must_succeed(CALL(getrf_workspace, card.handle(), n, n, nullptr, &bytes));
  EXPECT_GE(bytes, tuning::integer_needed_bytes);
  EXPECT_LE(bytes + precision().size * n * n, 600 * MiB);
}

TEST_P(IntegerMemory, SlabsTakeIntegerProductsWithinTheCap) {
  const Matrix a = random(260, 6000);
  settings().math = Math::integer;
  settings().max_device_memory = 10 * MiB;
  set_nb(16);
  const Factors factors = factor_on_host(precision(), a);
  EXPECT_EQ(last_path().route, Route::out_of_core);
  EXPECT_GT(last_path().integer_share, 0.25);
  EXPECT_LE(context->shuffled().peak_bytes(0), 10 * MiB);
  EXPECT_TRUE(is_lu(precision(), a, factors));
}

RUN_ACROSS(precisions, IntegerMemory, {shuffled_machine}, [](const Variant& v) { return v.precision->letter == 'd'; });

TEST(IntegerChoice, ASmallWorkspaceGetsShallowerProductsOrNone) {
  constexpr DeviceProperties h100{.generation = 9, .has_int8_gemm = true};
  const lu::Options small{.slab = {.product_bytes = 250 * tuning::MiB}};
  using Complex = std::complex<double>;
  EXPECT_EQ(lu::integer_widths<Complex>(h100, {}, 16384, 16384).at(0).width, 4096);
  EXPECT_LT(lu::integer_widths<Complex>(h100, small, 16384, 16384).at(0).width, 4096);
  EXPECT_FALSE(lu::integer_widths<double>(h100, {}, 20000, 20000).empty());
  EXPECT_TRUE(lu::integer_widths<double>(h100, small, 20000, 20000).empty());
  EXPECT_TRUE(lu::integer_widths<Complex>(h100, {}, 1000000, 1000).empty());
}

TEST(IntegerChoice, FollowsTheSizesAndTheRateOfDoubles) {
  constexpr DeviceProperties h100{.generation = 9, .has_int8_gemm = true};
  constexpr DeviceProperties consumer{.generation = 8, .slow_double = true};
  constexpr lu::ProductShape deep{16384, 16384, 4096};
  constexpr lu::ProductShape shallow{4096, 4096, 512};
  EXPECT_TRUE(lu::takes_integers<double>(h100, {}, deep));
  EXPECT_FALSE(lu::takes_integers<double>(h100, {}, shallow));
  EXPECT_FALSE(lu::takes_integers<double>(h100, {}, {16384, 1, 16384}));
  EXPECT_FALSE(lu::takes_integers<double>(h100, {.math = Math::native}, deep));
  EXPECT_TRUE(lu::takes_integers<double>(consumer, {}, shallow));
  EXPECT_FALSE(lu::takes_integers<float>(consumer, {}, deep));
  EXPECT_FALSE(lu::takes_integers<double>({.generation = 7}, {}, deep));
  EXPECT_FALSE(lu::takes_integers<double>({}, {}, deep));
}

TEST(IntegerChoice, OtherCardsFollowTheirPublishedRates) {
  using Complex = std::complex<double>;
  constexpr DeviceProperties a100{.generation = 8};
  constexpr DeviceProperties b200{.generation = 10};
  constexpr DeviceProperties b300{.generation = 10, .slow_double = true};
  const auto depth = [](int64_t k) { return lu::ProductShape{32768, 32768, k}; };
  EXPECT_TRUE(lu::takes_integers<double>(b200, {}, depth(1024)));
  EXPECT_FALSE(lu::takes_integers<double>(b200, {}, depth(512)));
  EXPECT_TRUE(lu::takes_integers<float>(b200, {}, depth(1024)));
  EXPECT_TRUE(lu::takes_integers<double>(a100, {}, depth(8192)));
  EXPECT_FALSE(lu::takes_integers<double>(a100, {}, depth(4096)));
  EXPECT_TRUE(lu::takes_integers<Complex>(a100, {}, depth(2048)));
  EXPECT_FALSE(lu::takes_integers<Complex>(a100, {}, depth(1024)));
  EXPECT_FALSE(lu::integer_widths<double>(b200, {}, 20000, 20000).empty());
  EXPECT_TRUE(lu::integer_widths<double>(a100, {}, 20000, 20000).empty());
  EXPECT_EQ(tuning::integer<double>(b300), &tuning::slow_double_integer);
  EXPECT_EQ(tuning::integer<float>(b300), nullptr);
  EXPECT_EQ(tuning::integer<double>({.generation = 9, .has_int8_gemm = true}), &tuning::hopper_integer[1]);
  EXPECT_EQ(tuning::integer<double>({.generation = 9}), nullptr);
}

}  // namespace
}  // namespace getrf::testing
