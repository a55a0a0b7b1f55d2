// The calls of <getrf/async.h>: their arguments in order, and their names in four precisions.
#include <getrf/async.h>

#include <algorithm>

#include "api/routine.hpp"
#include "lu/batched/batch_of_one.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/results.hpp"
#include "lu/solve/getrs.hpp"

namespace getrf::api {
namespace {

/// The frame of a call whose first argument is the handle.
template <class Body>
Int handle_routine(getrf_handle_t handle, const char* name, std::initializer_list<runtime::NamedSize> sizes,
                   Body body) {
  return logged(handle, name, sizes, [&](Call& call) {
    call.check(handle != nullptr, "handle", "is null");
    body(call);
  });
}

/// Where the call is placed or, if nothing has placed it, on the home device.
lu::DeviceGroup& group_for(getrf_handle& handle, Call& call) {
  if (call.placement.backend == nullptr) {
    const runtime::Devices devices(handle.settings, Memory::device);
    call.placement = {&devices.backend(), {devices.home()}};
  }
  return runtime::async_group(handle, call.placement);
}

/// A query's matrix, which may be null.
template <class T>
View<T> described(Call& call, std::string_view name, const T* data, Int m, Int n) {
  call.device_array(name, data, data != nullptr && m > 0 && n > 0 ? 1 : 0);
  require(n == 0 || m <= most_bytes / static_cast<int64_t>(sizeof(T)) / n, call.position(), name,
          "is larger than any memory");
  return {const_cast<T*>(data), m, n, std::max<int64_t>(1, m)};
}

/// The caller's memory may have any alignment.
constexpr int64_t margin = lu::Arena::alignment;

/// Checks the last three arguments and enqueues `work`, or only the clearing of info if that is null. A small call
/// goes as `batch`.
void check_rest_and_enqueue(getrf_handle& handle, Call& call, const runtime::Work& work, Batch batch, void* d_work,
                            size_t bytes, Int* d_info) {
  // The size depends on the device, which these two may still decide.
  if (work) call.place_by(d_work);
  if (work) call.place_by(d_info);
  const auto offered = static_cast<int64_t>(std::min<size_t>(bytes, most_bytes));
  const lu::Workspace sizes =
      work ? runtime::WorkspaceSizes(group_for(handle, call), work).within(offered - margin) : lu::Workspace{};
  call.device_array("d_work", static_cast<std::byte*>(d_work), work ? 1 : 0);
  call.check(!work || offered >= sizes.peak_on_a_device() + margin, "bytes", "is less than the least workspace");
  call.device_array("d_info", d_info, 1);
  batch.info = {d_info, sizeof(Int)};
  if (work && call.is_batch_of_one(batch, group_for(handle, call).properties())) return call.enqueue(batch, false);
  const auto clear_info = [&](lu::DeviceGroup& group, lu::Workspace& /*workspace*/) {
    group[0].update->set_zero(one(d_info).bytes());
    return 0;
  };
  call.enqueue(group_for(handle, call), sizes, work ? static_cast<std::byte*>(d_work) : nullptr,
               work ? work : clear_info);
}

/// `to_come` is the bytes of operands that may not have been allocated yet.
void check_rest_and_query(getrf_handle& handle, Call& call, const runtime::Work& work, int64_t to_come, size_t* bytes) {
  call.host_array("bytes", bytes, 1);
  lu::DeviceGroup& group = group_for(handle, call);
  *bytes = 0;
  if (!work) return;
  const runtime::WorkspaceSizes sizes(group, work);
  int64_t most = 0;
  if (call.settings().workspace == GETRF_WORKSPACE_PREFERRED && sizes.modest().wants_spare) {
    // On a nearly full card the program must still be able to allocate what it is told.
    most = std::max(sizes.modest().peak_on_a_device(), (group[0].device.free_memory() - to_come) / 2);
  }
  *bytes = sizes.within(most).peak_on_a_device() + margin;
}

template <class T>
int64_t bytes_to_come(View<T> a) {
  return a.data == nullptr ? a.bytes().m * a.n : 0;
}

template <class T>
runtime::Work factor_work(Call& call, View<T> a, Int* d_ipiv, Int* d_info) {
  if (a.empty()) return nullptr;
  call.forbid_waits();
  return [=, &call](lu::DeviceGroup& group, lu::Workspace& workspace) {
    const lu::Factors<T> factors = lu::factor(group, workspace, lu::DistributedMatrix<T>::whole(a), call.options());
    lu::export_results(group, workspace, factors.on_device.front(), {d_ipiv, sizeof(Int), 0}, d_info, sizeof(Int));
    return 0;
  };
}

template <class T>
runtime::Work solve_work(Call& call, Op op, View<T> a, const Int* d_ipiv, int ipiv_position, View<T> b, Int* d_info) {
  if (b.empty()) return nullptr;
  return [=, &call](lu::DeviceGroup& group, lu::Workspace& workspace) {
    const lu::Ipiv ipiv{const_cast<Int*>(d_ipiv), sizeof(Int), 0};
    const auto factors = lu::import_factors(group, workspace, lu::DistributedMatrix<T>::whole(a), ipiv, -ipiv_position);
    lu::solve(group, workspace, op, factors, b, call.options());
    lu::export_results(group, workspace, factors.on_device.front(), {}, d_info, sizeof(Int));
    return 0;
  };
}

template <class T>
Int query_getrf(const char* name, getrf_handle_t handle, Int m, Int n, const T* dA, size_t* bytes) {
  return handle_routine(handle, name, {{"m", m}, {"n", n}}, [&](Call& call) {
    call.size("m", m);
    call.size("n", n);
    const View<T> a = described(call, "dA", dA, m, n);
    check_rest_and_query(*handle, call, factor_work(call, a, nullptr, nullptr), bytes_to_come(a), bytes);
  });
}

template <class T>
Int getrf_async(const char* name, getrf_handle_t handle, Int m, Int n, T* dA, Int ldda, Int* d_ipiv, void* d_work,
                size_t bytes, Int* d_info) {
  return handle_routine(handle, name, {{"m", m}, {"n", n}}, [&](Call& call) {
    call.size("m", m);
    call.size("n", n);
    const View<T> a = call.device_matrix("dA", dA, m, n, ldda);
    call.device_array("d_ipiv", d_ipiv, std::min(m, n));
    const Batch batch = lu::batch_of_one<T>(Batch::Routine::getrf, Op::none, a, {d_ipiv}, {});
    check_rest_and_enqueue(*handle, call, factor_work(call, a, d_ipiv, d_info), batch, d_work, bytes, d_info);
    if (!a.empty()) runtime::last_path().panel = lu::PanelPlace::gpu;
  });
}

template <class T>
Int query_getrs(const char* name, getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, const T* dB,
                size_t* bytes) {
  return handle_routine(handle, name, {{"n", n}, {"nrhs", nrhs}}, [&](Call& call) {
    call.trans(trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    const View<T> a = described(call, "dA", dA, n, n);
    const View<T> b = described(call, "dB", dB, n, nrhs);
    // A transposed solve needs the most, and programs may use one workspace for all kinds.
    check_rest_and_query(*handle, call, solve_work(call, Op::transpose, a, nullptr, 0, b, nullptr),
                         bytes_to_come(a) + bytes_to_come(b), bytes);
  });
}

template <class T>
Int getrs_async(const char* name, getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, Int ldda,
                const Int* d_ipiv, T* dB, Int lddb, void* d_work, size_t bytes, Int* d_info) {
  return handle_routine(handle, name, {{"n", n}, {"nrhs", nrhs}}, [&](Call& call) {
    const Op op = call.trans(trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    const View<T> a = call.device_matrix("dA", dA, n, n, ldda);
    call.device_array("d_ipiv", d_ipiv, n);
    const int ipiv_position = call.position();
    const View<T> b = call.device_matrix("dB", dB, n, nrhs, lddb);
    const Batch batch = lu::batch_of_one(Batch::Routine::getrs, op, a, {const_cast<Int*>(d_ipiv)}, b, ipiv_position);
    check_rest_and_enqueue(*handle, call, solve_work(call, op, a, d_ipiv, ipiv_position, b, d_info), batch, d_work,
                           bytes, d_info);
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Int;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(X, T)                                                                                      \
  Int getrf_##X##getrf_workspace(getrf_handle_t handle, Int m, Int n, const T* dA, size_t* bytes) {             \
    return getrf::api::query_getrf(__func__, handle, m, n, dA, bytes);                                          \
  }                                                                                                             \
  Int getrf_##X##getrf_async(getrf_handle_t handle, Int m, Int n, T* dA, Int ldda, Int* d_ipiv, void* d_work,   \
                             size_t bytes, Int* d_info) {                                                       \
    return getrf::api::getrf_async(__func__, handle, m, n, dA, ldda, d_ipiv, d_work, bytes, d_info);            \
  }                                                                                                             \
  Int getrf_##X##getrs_workspace(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, const T* dB,  \
                                 size_t* bytes) {                                                               \
    return getrf::api::query_getrs(__func__, handle, trans, n, nrhs, dA, dB, bytes);                            \
  }                                                                                                             \
  Int getrf_##X##getrs_async(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, Int ldda,         \
                             const Int* d_ipiv, T* dB, Int lddb, void* d_work, size_t bytes, Int* d_info) {     \
    return getrf::api::getrs_async(__func__, handle, trans, n, nrhs, dA, ldda, d_ipiv, dB, lddb, d_work, bytes, \
                                   d_info);                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float)
DEFINE_CALLS(d, double)
DEFINE_CALLS(c, getrf_complex_float)
DEFINE_CALLS(z, getrf_complex_double)
