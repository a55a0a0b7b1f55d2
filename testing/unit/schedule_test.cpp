// The factorization's streams and events, on devices that run its work in every order that they allow.
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>

#include "backend/error.hpp"
#include "lu/factor/getrf.hpp"
#include "padded_matrix.hpp"
#include "testing/support/shuffled_backend.hpp"

namespace getrf::testing {
namespace {

// The one type that can be misaligned, as half of the matrices here are.
using T = std::complex<double>;

struct Problem {
  int64_t m = 40;
  int64_t n = 40;
  int64_t padding = 0;
  int64_t zero_column = -1;
  int workers = 1;
  int devices = 1;  ///< fewer than the workers make them share
  int64_t layout_nb = 5;
  bool host_matrix = false;
  bool device_pivots = false;
  bool misaligned = false;
  lu::Options options{};
  ShuffledSettings settings{};

  friend std::ostream& operator<<(std::ostream& out, const Problem& p) {
    return out << (p.host_matrix ? "host" : "device") << " matrix " << p.m << " x " << p.n << ", " << p.workers
               << " workers on " << p.devices << " devices, layout nb " << p.layout_nb << ", nb " << p.options.nb
               << (p.options.panel == lu::PanelPlace::cpu ? ", CPU" : ", GPU") << " panels, peer access "
               << p.settings.peer_access << ", peer copies " << p.options.peer_copies;
  }
};

Problem draw_problem(Random& random, int workers) {
  const auto one_in = [&](int64_t n) { return draw(random, 1, n) == 1; };
  Problem p{.m = draw(random, 1, 60), .padding = draw(random, 0, 3), .workers = workers};
  p.n = one_in(2) ? p.m : draw(random, 1, 60);
  p.zero_column = one_in(4) ? draw(random, 0, p.n - 1) : -1;
  p.devices = one_in(4) ? static_cast<int>(draw(random, 1, workers)) : workers;
  p.layout_nb = draw(random, 1, 14);
  p.host_matrix = one_in(3);
  p.device_pivots = one_in(3) && !p.host_matrix;
  p.misaligned = one_in(2);
  p.options.nb = one_in(4) ? 0 : draw(random, 1, 14);
  p.options.panel = one_in(2) ? lu::PanelPlace::cpu : lu::PanelPlace::gpu;
  p.options.pivoting = one_in(8) ? Pivoting::none : Pivoting::partial;
  p.options.peer_copies = !one_in(4);
  p.settings.peer_access = !one_in(4);
  p.settings.widest_leaf = draw(random, 1, 5);
  return p;
}

PaddedMatrix<T> input_of(const Problem& p) {
  Random random(p.m * p.n);
  PaddedMatrix<T> a = random_matrix<T>(random, p.m, p.n, p.padding);
  for (int64_t i = 0; i < std::min(p.m, p.n) && p.options.pivoting == Pivoting::none; ++i) a(i, i) += p.m + p.n;
  if (p.zero_column >= 0) std::fill_n(&a(0, p.zero_column), p.m, T(0));
  return a;
}

struct Result {
  PaddedMatrix<T> factors;
  std::vector<int64_t> ipiv;
  int64_t info = 0;
};

/// A caller of the factorization, with its team and its own device memory.
class Caller {
 public:
  Caller(ShuffledBackend& backend, const Problem& problem)
      : backend_(backend), p_(problem), team_(backend, physical_devices(problem)) {}
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  ~Caller() {
    for (int i = 0; i < p_.devices; ++i) ignoring_failure([&] { backend_.default_stream(i).synchronize(); });
    ignoring_failure([&] { team_.synchronize(); });
  }

  Result factor() {
    const int64_t count = std::min(p_.m, p_.n);
    Result result{input_of(p_), std::vector<int64_t>(count)};
    const View<int64_t> ipiv{result.ipiv.data(), count, 1, count};
    const int last = p_.workers - 1;
    const View<int64_t> device_ipiv = allocate<int64_t>(last, count, 1, 0);
    const lu::PivotOutput output{p_.device_pivots ? device_ipiv.data : ipiv.data, sizeof(int64_t),
                                 p_.device_pivots ? last : -1};
    if (p_.host_matrix) {
      team_.start_after(nullptr);
      result.info = lu::factor_host_matrix(team_, result.factors.view(), output, p_.options).info;
    } else {
      result.info = factor_on_devices(result.factors.view(), output);
    }
    if (p_.device_pivots) default_stream(last).copy(device_ipiv, ipiv);
    return result;
  }

 private:
  static std::vector<int> physical_devices(const Problem& p) {
    std::vector<int> devices(p.workers);
    for (int i = 0; i < p.workers; ++i) devices[i] = (i + 1) % p.devices;
    return devices;
  }

  template <class Action>
  static void ignoring_failure(Action action) {
    try {
      action();
    } catch (const Error&) {
      // The test has seen it already.
    }
  }

  Stream& default_stream(int worker) { return backend_.default_stream(team_.physical_devices()[worker]); }

  /// Ends exactly where its allocation does.
  template <class Element>
  View<Element> allocate(int worker, int64_t m, int64_t n, int64_t offset_bytes) {
    const int64_t ld = m + p_.padding;
    if (n == 0) return {nullptr, m, 0, ld};
    lu::Buffer& buffer = memory_.emplace_back(lu::Buffer::on(team_[worker].device));
    const int64_t bytes = offset_bytes + (ld * (n - 1) + m) * static_cast<int64_t>(sizeof(Element));
    return {reinterpret_cast<Element*>(&buffer.reserve(bytes)[offset_bytes]), m, n, ld};
  }

  /// The input is still on its way, on the default streams, when the factorization is called.
  int64_t factor_on_devices(View<T> a, lu::PivotOutput output) {
    lu::DistributedMatrix<T> matrix{a.m, a.n, {p_.workers, p_.layout_nb}, {}};
    for (int i = 0; i < p_.workers; ++i) {
      matrix.parts.push_back(allocate<T>(i, a.m, matrix.layout.count_before(i, a.n), p_.misaligned ? 8 : 0));
    }
    const auto for_each_column = [&](auto copy) {
      for (int64_t j = 0; j < a.n; ++j) {
        const int owner = matrix.layout.owner(j);
        copy(default_stream(owner), a.columns({j, j + 1}),
             matrix.parts[owner].columns(matrix.layout.local(owner, {j, j + 1})));
      }
    };
    for_each_column([](Stream& stream, View<T> global, View<T> local) { stream.copy(global, local); });
    team_.start_after(nullptr);
    const int64_t info = lu::factor_device_matrix(team_, matrix, output, p_.options).info;
    for_each_column([](Stream& stream, View<T> global, View<T> local) { stream.copy(local, global); });
    return info;
  }

  ShuffledBackend& backend_;
  Problem p_;
  std::vector<lu::Buffer> memory_;
  lu::DeviceGroup team_;
};

Result factor_in_order(Problem p) {
  p.settings.in_order = true;
  ShuffledBackend backend(p.devices, 0, p.settings);
  return Caller(backend, p).factor();
}

::testing::AssertionResult same_result(Result actual, Result expected) {
  if (actual.info != expected.info) return ::testing::AssertionFailure() << "info is " << actual.info;
  if (actual.ipiv != expected.ipiv) return ::testing::AssertionFailure() << "the pivots differ";
  return matches<T>(actual.factors.storage(), expected.factors.storage());
}

void expect_correct(const Problem& p, Result result) {
  for (int64_t& row : result.ipiv) --row;
  const Pivots pivots{result.ipiv.data(), 0, std::ssize(result.ipiv)};
  EXPECT_TRUE(is_lu_of<T>(result.factors.view(), pivots, input_of(p).view(), p.options.pivoting));
  EXPECT_TRUE(result.factors.guards_are_intact());
  EXPECT_EQ(result.info, p.zero_column < pivots.count ? p.zero_column + 1 : 0);
}

void expect_clean(ShuffledBackend& backend) {
  EXPECT_EQ(backend.violations(), std::vector<std::string>{});
  for (int i = ShuffledBackend::pinned; i < backend.device_count(); ++i) EXPECT_EQ(backend.live_allocations(i), 0);
}

void check_every_order(const Problem& p, Random& random) {
  SCOPED_TRACE(p);
  const Result expected = factor_in_order(p);
  expect_correct(p, expected);
  for (int order = 0; order < 4; ++order) {
    ShuffledBackend backend(p.devices, random(), p.settings);
    {
      // The second call finds the first one's events and buffers.
      Caller caller(backend, p);
      for (int call = 0; call <= order % 2; ++call) ASSERT_TRUE(same_result(caller.factor(), expected));
      EXPECT_TRUE(backend.idle());
    }
    expect_clean(backend);
  }
}

class Schedule : public ::testing::TestWithParam<int> {};

TEST_P(Schedule, GivesTheSameBitsInEveryOrder) {
  Random random(GetParam());
  for (int i = 0; i < 100 && !HasFailure(); ++i) check_every_order(draw_problem(random, GetParam()), random);
}

TEST_P(Schedule, GivesTheSameBitsWithTunedWidths) {
  Random random(GetParam());
  Problem p = draw_problem(random, GetParam());
  p.m = 330;
  p.n = 300;
  p.layout_nb = 140;
  p.options.nb = 0;
  p.settings.widest_leaf = 32;
  check_every_order(p, random);
}

INSTANTIATE_TEST_SUITE_P(Workers, Schedule, ::testing::Values(1, 2, 3, 4, 5, 6, 7, 8, 16),
                         ::testing::PrintToStringParamName());

/// Factors with the k-th occurrence of a fault. Returns nothing if that throws.
std::optional<Result> factor_with_fault(ShuffledBackend& backend, const Problem& p, Trigger Faults::*fault, int64_t k) {
  (backend.faults().*fault).arm(k);
  try {
    return Caller(backend, p).factor();
  } catch (const Error&) {
    return std::nullopt;
  }
}

int64_t occurrences(const Problem& p, Trigger Faults::*fault) {
  ShuffledBackend backend(p.devices, 0, p.settings);
  Caller(backend, p).factor();
  return (backend.faults().*fault).count();
}

// Not every wait can be caught, because other waits imply some.
TEST(ScheduleFaults, DroppedWaitsAreCaught) {
  for (const int workers : {1, 3}) {
    const Problem p{.m = 24, .n = 24, .workers = workers, .devices = workers, .layout_nb = 3, .options = {.nb = 3}};
    const Result expected = factor_in_order(p);
    int64_t caught = 0;
    for (int64_t k = occurrences(p, &Faults::dropped_wait) - 1; k >= 0; --k) {
      for (int seed = 0; seed < 30; ++seed) {
        ShuffledBackend backend(p.devices, seed);
        const std::optional<Result> result = factor_with_fault(backend, p, &Faults::dropped_wait, k);
        if (result && same_result(*result, expected)) continue;
        ++caught;
        break;
      }
    }
    EXPECT_GE(caught, p.n / p.options.nb) << "fewer than one for each step, with " << p;
  }
}

TEST(ScheduleFaults, EveryFailureIsThrownAndLeaksNothing) {
  Problem p{.m = 12, .n = 12, .workers = 2, .devices = 2, .host_matrix = true, .options = {.nb = 3}};
  for (const lu::PanelPlace panel : {lu::PanelPlace::gpu, lu::PanelPlace::cpu}) {
    p.options.panel = panel;
    p.options.peer_copies = panel == lu::PanelPlace::gpu;
    for (const auto fault : {&Faults::failed_allocation, &Faults::failed_enqueue, &Faults::failed_late}) {
      for (int64_t k = occurrences(p, fault) - 1; k >= 0; --k) {
        ShuffledBackend backend(p.devices, k);
        const std::optional<Result> result = factor_with_fault(backend, p, fault, k);
        // The one thing that a call can do without is the ring of pinned memory.
        const bool spared = result && fault == &Faults::failed_allocation && same_result(*result, factor_in_order(p));
        ASSERT_TRUE(!result || spared) << "fault " << k << " with " << p;
        expect_clean(backend);
      }
    }
  }
}

TEST(ShuffledDevices, RefuseWhatCardsWould) {
  ShuffledBackend backend(2, 0, {.peer_access = false, .device_memory = 100});
  Stream& stream = backend.default_stream(0);
  const auto bytes = [](void* memory, int64_t size) {
    return View<std::byte>{static_cast<std::byte*>(memory), size, 1, size};
  };
  void* const own = backend.device(0).allocate(64);
  void* const foreign = backend.device(1).allocate(64);
  EXPECT_THROW(stream.set_zero(bytes(foreign, 64)), Error);
  EXPECT_THROW(stream.set_zero(bytes(own, 65)), Error);
  EXPECT_THROW(stream.set_zero(bytes(backend.allocate_pinned(64), 64)), Error);
  EXPECT_THROW(stream.copy(bytes(foreign, 64), bytes(own, 64)), Error);
  EXPECT_THROW(stream.record(*backend.device(1).make_event(Timing::off)), Error);
  stream.set_zero(bytes(own, 64));
  EXPECT_THROW(backend.device(0).deallocate(own), Error);
  EXPECT_EQ(backend.violations().size(), 6);
  EXPECT_THROW(static_cast<void>(backend.device(0).allocate(64)), Error);
}

}  // namespace
}  // namespace getrf::testing
