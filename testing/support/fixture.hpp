#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>

#include "testing/support/checks.hpp"
#include "testing/support/entry_points.hpp"
#include "testing/support/require_gpu.h"

namespace getrf::testing {

inline constexpr std::array panel_places{PanelPlace::cpu, PanelPlace::gpu, PanelPlace::lapack};

/// Settings under which every numerical test runs once more. Their table is in fixture.cpp.
struct Mode {
  const char* suffix;
  void (*apply)(runtime::Settings&);
};

/// One combination of all that a test varies. What it does not vary is null.
struct Variant {
  Machine machine;
  const Precision* precision = nullptr;
  const EntryPoint* entry = nullptr;
  PanelPlace panel = PanelPlace::automatic;
  const Mode* mode = nullptr;

  void apply(runtime::Settings& settings) const;
  /// What the path of a call must show.
  [[nodiscard]] PanelPlace expected_panel(Pivoting pivoting = Pivoting::partial) const;
  [[nodiscard]] bool enters_by(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] bool is_default_mode() const { return mode == nullptr || *mode->suffix == '\0'; }
  /// Whether this is a mode other than the default on the CPU, where a large matrix then takes seconds.
  [[nodiscard]] bool is_slow() const { return machine.kind != Machine::Kind::cuda && !is_default_mode(); }
  friend std::ostream& operator<<(std::ostream& out, const Variant& variant);
};

/// How much a suite varies. Each includes those before it, and the entry points come with each place for the panels.
enum class Across { machines, precisions, modes, entry_points };

/// Every combination on these machines that differs from the others and passes the filter.
std::vector<Variant> variants(Across across, std::initializer_list<Machine> machines,
                              const std::function<bool(const Variant&)>& filter = {});

/// Sends the matrix through the variant's entry point, and fails the test if the call took another path.
Factors factor(Context& context, const Variant& variant, const Matrix& a, const Storage& storage = {});

/// Sets up the variant's machine and settings, or skips the test if the machine is not there.
class Fixture : public ::testing::TestWithParam<Variant> {
 protected:
  void SetUp() override;

  static const Precision& precision() { return *GetParam().precision; }
  static const EntryPoint& entry() { return *GetParam().entry; }
  static bool is_on(Machine::Kind kind) { return GetParam().machine.kind == kind; }
  getrf_handle_t handle() { return context->handle(); }
  runtime::Settings& settings() { return context->settings(); }
  Faults& faults() { return context->shuffled().faults(); }
  void set_nb(Int nb) { must_succeed(getrf_set_nb(handle(), nb)); }

  static Matrix random(Int m, Int n, uint64_t seed = 1) { return random_matrix(precision(), m, n, seed); }
  /// An odd leading dimension for even sizes, and no more alignment than the real type's.
  static Storage awkward() { return {.padding = 3, .offset = precision().size / (precision().complex ? 2 : 1)}; }
  StoredMatrix store(const Matrix& a, Place place, const Storage& storage = {});
  Operand operand_for(const Matrix& a, const Storage& storage = {});

  Factors factor(const Matrix& a, const Storage& storage = {}) {
    return testing::factor(*context, GetParam(), a, storage);
  }
  /// For the tests of what uses factors, apart from the factorization on the devices.
  Factors factor_on_cpu(const Matrix& a);

  std::unique_ptr<Context> context;
  Int info = 99;
};

/// Calls getrf_X<routine> in the fixture's precision.
#define CALL(routine, ...) CALL_IN(precision(), routine, __VA_ARGS__)

/// Takes the arguments of variants(), and names the tests like On/Numbers.AllNan/Cuda_d_mgpu_cpu_panels.
#define RUN_ACROSS(across, suite, ...)                                                            \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::ValuesIn(variants(Across::across, __VA_ARGS__)), \
                           ::testing::PrintToStringParamName())

}  // namespace getrf::testing
