#include "testing/support/entry_points.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

using LapackGetrf = void(const getrf_int_t* m, const getrf_int_t* n, void* a, const getrf_int_t* lda, getrf_int_t* ipiv,
                         getrf_int_t* info);
extern "C" LapackGetrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;

namespace getrf::testing {
namespace {

Int call_host(const Request& r) { return CALL_IN(r.precision, getrf, r.m, r.n, r.a(), r.ld, r.ipiv, r.info); }
Int call_m(const Request& r) { return CALL_IN(r.precision, getrf_m, r.ngpu, r.m, r.n, r.a(), r.ld, r.ipiv, r.info); }
Int call_gpu(const Request& r) { return CALL_IN(r.precision, getrf_gpu, r.m, r.n, r.a(), r.ld, r.ipiv, r.info); }
Int call_native(const Request& r) { return CALL_IN(r.precision, getrf_native, r.m, r.n, r.a(), r.ld, r.ipiv, r.info); }
Int call_mgpu(const Request& r) {
  return CALL_IN(r.precision, getrf_mgpu, r.ngpu, r.m, r.n, r.nb, Address{r.parts}, r.ld, r.ipiv, r.info);
}

Int call_out_of_core(const Request& r) {
  must_succeed(getrf_set_max_device_memory(r.context.handle(), tight_cap(r.precision, r.m, r.n)));
  const Int result = call_host(r);
  must_succeed(getrf_set_max_device_memory(r.context.handle(), 0));
  return result;
}

/// The workspace is misaligned, and ends where the memory does.
Int call_async(const Request& r) try {
  const Int count = std::min(r.m, r.n);
  std::vector<Int> results(count + 1);
  const size_t results_bytes = sizeof(Int) * results.size();
  size_t bytes = 0;
  must_succeed(CALL_IN(r.precision, getrf_workspace, r.context.handle(), r.m, r.n, r.a(), &bytes));
  const Buffer memory = r.context.device_buffer(results_bytes + 1 + bytes);
  const Int enqueued = CALL_IN(r.precision, getrf_async, r.context.handle(), r.m, r.n, r.a(), r.ld, memory.at(),
                               memory.at(results_bytes + 1), bytes, memory.at(sizeof(Int) * count));
  // The copy follows the handle's stream, so it is also what waits, and what meets a late failure.
  Buffer{memory.memory, results_bytes, true}.read(results.data());
  must_succeed(enqueued);
  std::copy_n(results.begin(), count, r.ipiv);
  return *r.info = results.back();
} catch (const CallFailed& failure) {
  return *r.info = failure.result;
}

#ifdef GETRF_WITH_DROP_IN
Int call_drop_in(const Request& r) {
  const std::array routines{sgetrf_, dgetrf_, cgetrf_, zgetrf_};
  LapackGetrf* const routine = routines.at(&r.precision - precisions().data());
  routine(&r.m, &r.n, r.parts[0], &r.ld, r.ipiv, r.info);
  return *r.info;
}
#endif

constexpr std::array entry_table{
    EntryPoint{"host", "mnAlpi", Route::offload, PanelPlace::automatic, call_host},
    EntryPoint{"small", "mnAlpi", Route::cpu, PanelPlace::automatic, call_host},
    EntryPoint{"m", "gmnAlpi", Route::offload, PanelPlace::automatic, call_m},
    EntryPoint{"gpu", "mnAlpi", Route::device, PanelPlace::automatic, call_gpu},
    EntryPoint{"native", "mnAlpi", Route::device, PanelPlace::gpu, call_native},
    EntryPoint{"mgpu", "gmnbAlpi", Route::device, PanelPlace::automatic, call_mgpu},
    EntryPoint{"slabs", "", Route::out_of_core, PanelPlace::automatic, call_out_of_core},
    EntryPoint{"async", "", Route::device, PanelPlace::gpu, call_async},
#ifdef GETRF_WITH_DROP_IN
    EntryPoint{"drop_in", "", Route::offload, PanelPlace::automatic, call_drop_in},
#endif
};

Place place_for(const EntryPoint& entry) {
  if (entry.route != Route::device) return Place::host;
  return entry.takes_ngpu() ? Place::devices : Place::device;
}

}  // namespace

std::span<const EntryPoint> entry_points() { return entry_table; }

const EntryPoint& entry_named(std::string_view name) {
  return entry_table.at(std::ranges::find(entry_table, name, &EntryPoint::name) - entry_table.begin());
}

Operand::Operand(Context& context, const EntryPoint& entry, const Precision& precision, const Matrix& a,
                 const Storage& storage)
    : matrix(context, precision, a, place_for(entry), storage),
      context_(context),
      entry_(entry),
      storage_(storage),
      ipiv_(std::min(a.m, a.n) + 1, -1) {
  context.settings().offload_min = entry.route == Route::cpu ? std::numeric_limits<Int>::max() : 0;
}

Request Operand::request() {
  Int* const ipiv = device_ipiv_.on_device ? device_ipiv_.at() : ipiv_.data();
  return {context_,    matrix.precision,    storage_.ngpu, matrix.m, matrix.n,
          storage_.nb, matrix.parts.data(), matrix.ld,     ipiv,     &info_};
}

Int Operand::factor() {
  info_ = std::numeric_limits<Int>::min();
  const Int result = entry_.call(request());
  EXPECT_EQ(result, info_);
  return result;
}

Int Operand::factor_without_pivoting() {
  std::iota(ipiv_.begin(), ipiv_.end() - 1, 1);
  info_ = std::numeric_limits<Int>::min();
  const Request r = request();
  if (entry_.route == Route::device) return CALL_IN(r.precision, getrf_nopiv_gpu, r.m, r.n, r.a(), r.ld, r.info);
  return CALL_IN(r.precision, getrf_nopiv, r.m, r.n, r.a(), r.ld, r.info);
}

Factors Operand::fetch() {
  if (device_ipiv_.on_device) device_ipiv_.read(ipiv_.data());
  EXPECT_EQ(ipiv_.back(), -1) << "ipiv was written beyond min(m, n)";
  return {matrix.fetch(), {ipiv_.begin(), ipiv_.end() - 1}, info_};
}

int64_t tight_cap(const Precision& precision, int64_t m, int64_t n) {
  const int64_t column = round_up(m * static_cast<int64_t>(precision.size), 256);
  return column * (3 + n / 6) + 80 * m + 1536;
}

Factors factor_on_host(const Precision& precision, const Matrix& a) {
  const Buffer stored = host_buffer(precision.size * a.elements.size());
  precision.store(a.elements, stored.at());
  Factors factors{{a.m, a.n}, std::vector<Int>(std::min(a.m, a.n))};
  CALL_IN(precision, getrf, a.m, a.n, stored.at(), a.m, factors.ipiv.data(), &factors.info);
  precision.load(stored.at(), factors.lu.elements);
  return factors;
}

}  // namespace getrf::testing
