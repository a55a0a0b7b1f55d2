// What several devices cost the host, and which way their panels take.
#include "problem.hpp"
#include "runtime/devices.hpp"

namespace getrf::testing {
namespace {

constexpr Int nb = 4;

/// The launches, copies and waits for each step of a factorization with panels of one leaf.
int64_t calls_per_step(Int devices, bool peer_access) {
  constexpr Int steps = 64;
  const Problem p{
      .m = steps * nb, .n = steps * nb, .on_devices = true, .storage = {.ngpu = devices, .nb = nb}, .nb = nb};
  const auto run = [&](const Fault& fault) {
    return factor(p, 0, {.peer_access = peer_access, .widest_leaf = nb}, fault);
  };
  const int64_t launches = run({&Faults::failed_enqueue}).occurrences;
  // No work can run without this failure showing, so a host that waited would meet it, and enqueue no more.
  const Result failed = run({&Faults::failed_late, 0});
  EXPECT_EQ(failed.info, GETRF_ERROR_DEVICE);
  EXPECT_EQ(failed.occurrences, launches);
  return (launches + run({&Faults::dropped_wait}).occurrences) / steps;
}

TEST(SeveralDevices, CostTheHostAFewCallsEachAndNoWait) {
  for (const Int devices : {1, 2, 8, 16}) {
    EXPECT_LE(calls_per_step(devices, true), 4 + 8 * devices) << devices;
    EXPECT_LE(calls_per_step(devices, false), 6 + 9 * devices) << devices;
  }
}

TEST(SeveralDevices, SendPanelsThroughTheHostOnlyWithoutPeerCopies) {
  Problem p{.m = 400, .n = 40, .storage = {.ngpu = 3, .pinned = true}, .nb = nb};
  for (const bool peer_access : {false, true}) {
    for (const bool peer_copies : {false, true}) {
      p.peer_copies = peer_copies;
      const Result result = factor(p, 1, {.peer_access = peer_access});
      EXPECT_TRUE(is_correct(p, result));
      EXPECT_EQ(result.pinned_bytes < p.bytes() / p.n * nb, peer_access && peer_copies) << result.pinned_bytes;
    }
  }
}

TEST(SeveralDevices, SharePanelsWiderThanABlockColumnIfTheyHaveTheMemory) {
  const Problem narrow{.m = 90, .n = 80, .on_devices = true, .storage = {.ngpu = 3, .nb = nb}, .nb = nb};
  Problem wide = narrow;
  wide.nb = 5 * nb;
  const Result expected = factor(narrow, 1);
  const Result shared = factor(wide, 1);
  EXPECT_TRUE(is_correct(wide, shared));
  EXPECT_FALSE(same_bits(shared, expected));
  wide.cap = wide.bytes() / 4;
  EXPECT_TRUE(same_bits(factor(wide, 1), expected));
}

TEST(SeveralDevices, SolveMagmasHostSystemsInAndOutOfCore) {
  const Precision& precision = precision_named('d');
  constexpr Int n = 150;
  const Matrix a = random_matrix(precision, n, n, 1);
  const Matrix b = random_matrix(precision, n, 70, 2);
  for (const int64_t cap : {0, 40'000}) {
    for (const bool peer_access : {false, true}) {
      Context context(shuffled_machine, 1, {.peer_access = peer_access});
      context.settings().nb = 8;
      context.settings().max_device_memory = cap;
      const StoredMatrix lu(context, precision, a, Place::host);
      const StoredMatrix x(context, precision, b, Place::host);
      std::vector<Int> ipiv(n);
      Int info = 0;
      runtime::magma_host_devices = 3;
      EXPECT_EQ(getrf_dgesv(n, b.n, lu.data(), n, ipiv.data(), x.data(), n, &info), 0) << getrf_last_error();
      runtime::magma_host_devices = 0;
      EXPECT_EQ(last_path().device_count, 3);
      EXPECT_EQ(last_path().route, cap > 0 ? Route::out_of_core : Route::offload);
      EXPECT_TRUE(solves(precision, 'N', a, x.fetch(), b));
    }
  }
}

TEST(SeveralDevices, MayOutnumberTheBlockColumns) {
  for (Int devices = 1; devices <= 16; ++devices) {
    for (const Int n : {nb - 1, nb + 1, devices * nb - 1, devices * nb + 1}) {
      const Problem p{.m = n, .n = n, .storage = {.padding = 1, .ngpu = devices}, .nb = nb};
      EXPECT_TRUE(is_correct(p, factor(p, n))) << p;
    }
  }
}

}  // namespace
}  // namespace getrf::testing
