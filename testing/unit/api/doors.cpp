#include "doors.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

using LapackGetrf = void(const getrf_int_t* m, const getrf_int_t* n, void* a, const getrf_int_t* lda, getrf_int_t* ipiv,
                         getrf_int_t* info);
extern "C" LapackGetrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;

namespace getrf::testing {
namespace {

using lu::PanelPlace;
using runtime::Route;

Int call_host(const Request& r) { return r.precision.getrf(r.m, r.n, r.parts[0], r.ld, r.ipiv, r.info); }

/// A cap that leaves room for a sixth of the columns, beside what any slab needs. A tiny matrix fits within that.
int64_t tight_cap(const Precision& precision, int64_t m, int64_t n) {
  const int64_t column = round_up(m * static_cast<int64_t>(precision.size), 256);
  return column * (3 + n / 6) + 80 * m + 1536;
}

Int call_out_of_core(const Request& r) {
  must_succeed(getrf_set_max_device_memory(r.rig.handle(), tight_cap(r.precision, r.m, r.n)));
  const Int result = call_host(r);
  must_succeed(getrf_set_max_device_memory(r.rig.handle(), 0));
  return result;
}

/// The workspace is misaligned, and ends where the memory does.
Int call_async(const Request& r) {
  const Int count = std::min(r.m, r.n);
  const size_t results_bytes = sizeof(Int) * (count + 1) + 1;
  size_t bytes = 0;
  void* memory = nullptr;
  *r.info = r.precision.getrf_workspace(r.rig.handle(), r.m, r.n, r.parts[0], &bytes);
  if (*r.info == 0) *r.info = r.rig.try_device_memory(0, results_bytes + bytes, 2, memory);
  if (*r.info != 0) return *r.info;
  auto* const on_device = static_cast<Int*>(memory);
  const Int enqueued =
      r.precision.getrf_async(r.rig.handle(), r.m, r.n, r.parts[0], r.ld, on_device,
                              static_cast<std::byte*>(memory) + results_bytes, bytes, on_device + count);
  // The copy follows the handle's stream, so it is also what waits, and what meets a late failure.
  std::vector<Int> results(count + 1);
  const Int copied = getrf_get_matrix(count + 1, 1, sizeof(Int), on_device, count + 1, results.data(), count + 1);
  if (enqueued != 0 || copied != 0) return *r.info = enqueued != 0 ? enqueued : copied;
  std::copy_n(results.begin(), count, r.ipiv);
  return *r.info = results.back();
}

#ifdef GETRF_WITH_DROP_IN
Int call_lapack(const Request& r) {
  const std::array routines{sgetrf_, dgetrf_, cgetrf_, zgetrf_};
  routines.at (&r.precision - precisions().data())(&r.m, &r.n, r.parts[0], &r.ld, r.ipiv, r.info);
  return *r.info;
}
#endif

constexpr std::array table{
    Door{"host", "mnAlpi", Route::offload, false, PanelPlace::automatic, call_host},
    Door{"small", "mnAlpi", Route::cpu, false, PanelPlace::automatic, call_host},
    Door{"m", "gmnAlpi", Route::offload, true, PanelPlace::automatic,
         [](const Request& r) { return r.precision.getrf_m(r.ngpu, r.m, r.n, r.parts[0], r.ld, r.ipiv, r.info); }},
    Door{"gpu", "mnAlpi", Route::device, false, PanelPlace::automatic,
         [](const Request& r) { return r.precision.getrf_gpu(r.m, r.n, r.parts[0], r.ld, r.ipiv, r.info); }},
    Door{"native", "mnAlpi", Route::device, false, PanelPlace::gpu,
         [](const Request& r) { return r.precision.getrf_native(r.m, r.n, r.parts[0], r.ld, r.ipiv, r.info); }},
    Door{
        "mgpu", "gmnbAlpi", Route::device, true, PanelPlace::automatic,
        [](const Request& r) { return r.precision.getrf_mgpu(r.ngpu, r.m, r.n, r.nb, r.parts, r.ld, r.ipiv, r.info); }},
    Door{"slabs", "", Route::out_of_core, false, PanelPlace::automatic, call_out_of_core},
    Door{"async", "", Route::device, false, PanelPlace::gpu, call_async},
#ifdef GETRF_WITH_DROP_IN
    Door{"lapack", "", Route::offload, false, PanelPlace::automatic, call_lapack},
#endif
};

constexpr std::byte mark{0x5a};

std::shared_ptr<std::byte> host_memory(size_t bytes, bool pinned) {
  if (!pinned) return {new std::byte[bytes], std::default_delete<std::byte[]>()};
  void* memory = nullptr;
  must_succeed(getrf_malloc_pinned(bytes, &memory));
  return {static_cast<std::byte*>(memory), [](std::byte* owned) { EXPECT_EQ(getrf_free_pinned(owned), 0); }};
}

PanelPlace expected_panel(const Variant& variant) {
  if (variant.door->route == Route::cpu) return PanelPlace::automatic;
  return variant.door->fixed_panel != PanelPlace::automatic ? variant.door->fixed_panel : variant.panel;
}

bool differs_from_the_others(const Variant& variant) {
  const Door& door = *variant.door;
  if (door.route == Route::cpu) return variant.machine.kind == Machine::Kind::host && variant.panel == PanelPlace::cpu;
  // A door with a fixed place is asked for the other one, which it must ignore.
  if (variant.panel == door.fixed_panel) return false;
  return variant.machine.leaf == LeafKind::best || door.name == "native" ||
         (door.name == "mgpu" && variant.panel == PanelPlace::gpu);
}

}  // namespace

std::span<const Door> doors() { return table; }

const Door& door_named(std::string_view name) {
  return table.at(std::ranges::find(table, name, &Door::name) - table.begin());
}

Operand::Operand(Rig& rig, const Door& door, const Precision& precision, const Matrix& a, const Storage& storage)
    : rig_(rig),
      door_(door),
      precision_(precision),
      storage_(storage),
      m_(a.m),
      n_(a.n),
      ld_(std::max<Int>(1, a.m + storage.padding)),
      bytes_(storage.offset + precision.size * ld_ * (n_ + 1)),
      host_(host_memory(bytes_, storage.pinned)),
      ipiv_(std::min(m_, n_) + 1, -1) {
  std::fill_n(host_.get(), bytes_, mark);
  if (!door.takes_ngpu) storage_.ngpu = 1;
  for (Int j = 0; j < n_; ++j) precision.store(std::span(a.elements).subspan(size_t{1} * j * m_, m_), column(j));
  must_succeed(getrf_set_offload_min(rig.handle(), door.route == Route::cpu ? std::numeric_limits<Int>::max() : 0));
  if (door.route != Route::device) {
    parts_ = {column(0)};
    return;
  }
  for (int i = 0; i < storage_.ngpu; ++i) {
    const size_t bytes = precision.size * ld_ * getrf_local_columns(storage_.ngpu, n_, storage.nb, i);
    parts_.push_back(bytes == 0 ? nullptr : rig.device_memory(i, storage.offset + bytes) + storage.offset);
  }
  must_succeed(
      getrf_scatter_matrix(storage_.ngpu, ld_, n_, storage.nb, precision.size, column(0), ld_, parts_.data(), ld_));
}

Request Operand::request() {
  return {rig_, precision_, storage_.ngpu, m_, n_, storage_.nb, parts_.data(), ld_, ipiv_.data(), &info_};
}

Int Operand::factor() {
  info_ = std::numeric_limits<Int>::min();
  Request arguments = request();
  if (device_ipiv_ != nullptr) arguments.ipiv = device_ipiv_;
  const Int result = door_.call(arguments);
  EXPECT_EQ(result, info_);
  return result;
}

Factors Operand::fetch() {
  if (door_.route == Route::device) {
    must_succeed(
        getrf_gather_matrix(storage_.ngpu, ld_, n_, storage_.nb, precision_.size, parts_.data(), ld_, column(0), ld_));
  }
  if (const Int count = std::min(m_, n_); device_ipiv_ != nullptr) {
    must_succeed(getrf_get_matrix(count, 1, sizeof(Int), device_ipiv_, count, ipiv_.data(), count));
  }
  Factors factors{{m_, n_}, {ipiv_.begin(), ipiv_.end() - 1}, info_};
  const auto is_mark = [](std::byte byte) { return byte == mark; };
  bool padding_is_intact = std::all_of(column(n_), host_.get() + bytes_, is_mark);
  for (Int j = 0; j < n_; ++j) {
    precision_.load(column(j), std::span(factors.lu.elements).subspan(size_t{1} * j * m_, m_));
    padding_is_intact &= std::all_of(column(j) + precision_.size * m_, column(j + 1), is_mark);
  }
  EXPECT_TRUE(padding_is_intact);
  EXPECT_EQ(ipiv_.back(), -1) << "ipiv was written beyond min(m, n)";
  return factors;
}

Int Operand::factor_without_pivoting() {
  const auto call = door_.route == Route::device ? precision_.getrf_nopiv_gpu : precision_.getrf_nopiv;
  std::iota(ipiv_.begin(), ipiv_.end() - 1, 1);
  info_ = std::numeric_limits<Int>::min();
  return call(m_, n_, parts_[0], ld_, &info_);
}

void Operand::keep_pivots_on(int device) {
  device_ipiv_ = reinterpret_cast<Int*>(rig_.device_memory(device, std::min(m_, n_) * sizeof(Int), 1));
}

std::ostream& operator<<(std::ostream& out, const Variant& variant) {
  out << variant.machine << '_' << variant.precision->name << '_' << variant.door->name;
  const PanelPlace panel = expected_panel(variant);
  return out << (panel == PanelPlace::cpu ? "_cpu_panels" : panel == PanelPlace::gpu ? "_gpu_panels" : "");
}

std::vector<Variant> variants(std::initializer_list<Machine> machines,
                              const std::function<bool(const Variant&)>& filter) {
  std::vector<Variant> all;
  for (const Machine& machine : machines) {
    for (const Door& door : doors()) {
      for (const PanelPlace panel : {PanelPlace::cpu, PanelPlace::gpu}) {
        for (const Precision& precision : precisions()) all.push_back({machine, &door, panel, &precision});
      }
    }
  }
  std::erase_if(all, [&](const Variant& v) { return !differs_from_the_others(v) || (filter && !filter(v)); });
  return all;
}

void DoorTest::SetUp() {
  if (!GetParam().machine.is_present()) GTEST_SKIP() << "no GPU";
  const std::string name = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  rig = std::make_unique<Rig>(GetParam().machine, std::hash<std::string>{}(name));
  must_succeed(getrf_set_panel(rig->handle(), GetParam().panel == PanelPlace::cpu ? GETRF_PANEL_CPU : GETRF_PANEL_GPU));
}

Factors factor(Rig& rig, const Variant& variant, const Matrix& a, const Storage& storage) {
  const Door& door = *variant.door;
  rig.handle()->settings.panel = variant.panel;
  Operand operand(rig, door, *variant.precision, a, storage);
  runtime::last_path() = {};
  EXPECT_GE(operand.factor(), 0) << getrf_last_error();
  const runtime::Path path = runtime::last_path();
  const bool may_fit =
      tight_cap(*variant.precision, a.m, a.n) >= static_cast<int64_t>(a.elements.size() * variant.precision->size);
  if (door.route != Route::out_of_core || !may_fit || path.route != Route::offload) {
    EXPECT_EQ(path.route, door.route);
  }
  EXPECT_EQ(path.panel, expected_panel(variant));
  if (door.route != Route::cpu) {
    EXPECT_EQ(path.backend, &rig.backend());
    EXPECT_EQ(path.device_count, door.takes_ngpu ? storage.ngpu : 1);
  }
  return operand.fetch();
}

Factors factor_on_host(const Precision& precision, const Matrix& a) {
  std::vector<std::byte> stored(precision.size * a.elements.size());
  precision.store(a.elements, stored.data());
  Factors factors{{a.m, a.n}, std::vector<Int>(std::min(a.m, a.n))};
  precision.getrf(a.m, a.n, stored.data(), a.m, factors.ipiv.data(), &factors.info);
  precision.load(stored.data(), factors.lu.elements);
  return factors;
}

}  // namespace getrf::testing
