// What several devices cost the host, and which way their panels take.
#include "lu/factor/driver.hpp"
#include "machine.hpp"

namespace getrf::testing {
namespace {

constexpr int64_t nb = 4;
constexpr int64_t steps = 64;

/// Enqueues a factorization with panels of one leaf, and returns its launches, copies and waits for each step.
int64_t calls_per_step(int devices, bool peer_access) {
  Machine machine(devices, 0, {.peer_access = peer_access, .widest_leaf = nb});
  lu::DistributedMatrix<double> a{steps * nb, steps * nb, {devices, nb}, {}};
  for (lu::DeviceStreams& worker : machine.team) {
    a.parts.push_back(
        lu::carve(worker.matrix, [&](lu::Arena& arena) { return arena.take_matrix<double>(a.m, a.n / devices); }));
    worker.panel->set_zero(a.parts.back().bytes());
  }
  machine.team.synchronize();
  Faults& faults = machine.backend.faults();
  // No work can run without this failure showing, so a host that waited would meet it.
  faults.failed_late.arm(0);
  const lu::Factorization<double> f(machine.team, a, {.panel = lu::PanelPlace::gpu, .nb = nb});
  lu::DeviceLink<double> link(f);
  EXPECT_NO_THROW(lu::enqueue_factorization(f, link));
  EXPECT_THROW(machine.team.synchronize(), Error);
  return (faults.failed_enqueue.count() + faults.dropped_wait.count()) / steps;
}

TEST(SeveralDevices, CostTheHostAFewCallsEachAndNoWait) {
  for (const int devices : {1, 2, 8, 16}) {
    EXPECT_LE(calls_per_step(devices, true), 4 + 8 * devices) << devices;
    EXPECT_LE(calls_per_step(devices, false), 6 + 9 * devices) << devices;
  }
}

TEST(SeveralDevices, UseTheRelayOnlyWithoutPeerCopies) {
  for (const bool peer_access : {false, true}) {
    for (const bool peer_copies : {false, true}) {
      Machine machine(3, 1, {.peer_access = peer_access});
      const HostProblem p{.m = 40, .n = 40, .options = {.nb = nb, .peer_copies = peer_copies}};
      EXPECT_TRUE(is_correct(p, machine.factor(p)));
      EXPECT_EQ(machine.team.relay.size() == 0, peer_access && peer_copies);
    }
  }
}

TEST(SeveralDevices, MayOutnumberTheBlockColumns) {
  for (int devices = 1; devices <= 16; ++devices) {
    for (const int64_t n : {nb - 1, nb + 1, devices * nb - 1, devices * nb + 1}) {
      const HostProblem p{.m = n, .n = n, .options = {.nb = nb}};
      EXPECT_TRUE(is_correct(p, Machine(devices, n).factor(p))) << devices << " devices, " << p;
    }
  }
}

}  // namespace
}  // namespace getrf::testing
