#include "testing/support/fixture.hpp"

#include <algorithm>

namespace getrf::testing {
namespace {

constexpr std::array modes{
    Mode{"", [](runtime::Settings& /*defaults*/) {}},
    Mode{"Integer", [](runtime::Settings& settings) { settings.math = lu::Math::integer; }},
};

bool differs_from_the_others(const Variant& v) {
  const bool makes_batches_of_one =
      v.is_default_mode() && (v.entry == nullptr || (v.entry->route == Route::device && v.panel == PanelPlace::gpu));
  if (v.machine.generation > 0 && !makes_batches_of_one) return false;
  if (v.entry == nullptr) return true;
  // The other modes concern the devices' products, which one place for the panels reaches.
  const bool follows_panel = v.entry->fixed_panel == PanelPlace::automatic;
  if (!v.is_default_mode() && (v.entry->route == Route::cpu || (follows_panel && v.panel != PanelPlace::gpu)))
    return false;
  if (v.entry->route == Route::cpu) return v.machine.kind == Machine::Kind::host && v.panel == PanelPlace::cpu;
  // An entry point with a fixed place is asked for another, which it must ignore.
  if (!follows_panel && v.panel != PanelPlace::cpu) return false;
  return v.machine.leaf == LeafKind::best || v.enters_by({"native"}) ||
         (v.enters_by({"mgpu"}) && v.panel == PanelPlace::gpu);
}

/// Replaces each variant by one for each choice, which `choose` puts into it.
void vary(std::vector<Variant>& all, const auto& choices, auto choose) {
  for (Variant variant : std::exchange(all, {})) {
    for (const auto& choice : choices) {
      choose(variant, choice);
      all.push_back(variant);
    }
  }
}

}  // namespace

void Variant::apply(runtime::Settings& settings) const {
  settings.panel = panel;
  if (mode != nullptr) mode->apply(settings);
}

PanelPlace Variant::expected_panel(Pivoting pivoting) const {
  if (entry->route == Route::cpu) return PanelPlace::automatic;
  if (entry->fixed_panel != PanelPlace::automatic) return entry->fixed_panel;
  return pivoting == Pivoting::none && panel == PanelPlace::lapack ? PanelPlace::cpu : panel;
}

bool Variant::enters_by(std::initializer_list<std::string_view> names) const {
  return std::ranges::find(names, entry->name) != names.end();
}

std::ostream& operator<<(std::ostream& out, const Variant& v) {
  out << v.machine.name << (v.mode != nullptr ? v.mode->suffix : "");
  if (v.precision != nullptr) out << '_' << v.precision->letter;
  if (v.entry == nullptr) return out;
  constexpr std::array panels{"", "_cpu_panels", "_gpu_panels", "_lapack_panels"};
  return out << '_' << v.entry->name << panels.at(static_cast<size_t>(v.expected_panel()));
}

std::vector<Variant> variants(Across across, std::initializer_list<Machine> machines,
                              const std::function<bool(const Variant&)>& filter) {
  std::vector<Variant> all;
  for (const Machine& machine : machines) all.push_back({machine});
  if (across >= Across::modes) vary(all, modes, [](Variant& v, const Mode& mode) { v.mode = &mode; });
  if (across >= Across::entry_points) {
    vary(all, entry_points(), [](Variant& v, const EntryPoint& entry) { v.entry = &entry; });
    vary(all, panel_places, [](Variant& v, PanelPlace panel) { v.panel = panel; });
  }
  if (across >= Across::precisions) vary(all, precisions(), [](Variant& v, const Precision& p) { v.precision = &p; });
  std::erase_if(all, [&](const Variant& v) { return !differs_from_the_others(v) || (filter && !filter(v)); });
  return all;
}

Factors factor(Context& context, const Variant& variant, const Matrix& a, const Storage& storage) {
  const EntryPoint& entry = *variant.entry;
  variant.apply(context.settings());
  Operand operand(context, entry, *variant.precision, a, storage);
  last_path() = {};
  EXPECT_GE(operand.factor(), 0) << getrf_last_error();
  const runtime::Path path = last_path();
  const bool may_fit =
      tight_cap(*variant.precision, a.m, a.n) >= static_cast<int64_t>(a.elements.size() * variant.precision->size);
  if (entry.route != Route::out_of_core || !may_fit || path.route != Route::offload) {
    EXPECT_EQ(path.route, entry.route);
  }
  EXPECT_EQ(path.panel, variant.expected_panel());
  if (entry.route != Route::cpu) {
    EXPECT_EQ(path.backend, &context.backend());
    EXPECT_EQ(path.device_count, entry.takes_ngpu() ? storage.ngpu : 1);
  }
  return operand.fetch();
}

void Fixture::SetUp() {
  if (!GetParam().machine.is_present()) SKIP_FOR_WANT_OF_A_GPU();
  const std::string name = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  context = std::make_unique<Context>(GetParam().machine, std::hash<std::string>{}(name));
  GetParam().apply(settings());
}

StoredMatrix Fixture::store(const Matrix& a, Place place, const Storage& storage) {
  return {*context, precision(), a, place, storage};
}

Operand Fixture::operand_for(const Matrix& a, const Storage& storage) {
  return {*context, entry(), precision(), a, storage};
}

Factors Fixture::factor_on_cpu(const Matrix& a) {
  const auto before = settings().offload_min;
  Factors factors =
      testing::factor(*context, {GetParam().machine, &precision(), &entry_named("small"), settings().panel}, a);
  settings().offload_min = before;
  return factors;
}

}  // namespace getrf::testing
