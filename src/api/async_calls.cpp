// The calls of <getrf/async.h>: their arguments in order, and their names in four precisions.
#include <getrf/async.h>

#include <algorithm>

#include "api/call.hpp"
#include "lu/solve/async.hpp"
#include "runtime/process.hpp"

namespace getrf::api {
namespace {

using Int = getrf_int_t;

/// The frame of a call whose first argument is the handle.
template <class Body>
Int handle_routine(getrf_handle_t handle, const char* name, std::initializer_list<NamedSize> sizes, Body body) {
  return logged(handle, name, sizes, [&](Call& call) {
    call.check(handle != nullptr, "handle", "is null");
    body(call);
  });
}

/// The handle's own team where the call is placed or, if nothing has placed it, on the home device.
lu::DeviceGroup& team_for(getrf_handle& handle, const Call& call) {
  Placement placement = call.placement();
  if (placement.backend == nullptr) {
    const Devices devices(handle.settings, Memory::device);
    placement = {&devices.backend(), {devices.home()}};
  }
  for (const auto& team : handle.teams) {
    if (&team->backend() == placement.backend && team->physical_devices() == placement.devices) return *team;
  }
  const StartupTimer timer;
  const std::shared_ptr<lu::DeviceGroup> team(new lu::DeviceGroup(*placement.backend, placement.devices),
                                              [](lu::DeviceGroup* owned) {
                                                if (!is_lost(owned->backend())) delete owned;
                                              });
  lu::prepare_for_async(*team);
  return *handle.teams.emplace_back(team);
}

/// A query's matrix, which may be null.
template <class T>
View<T> described(Call& call, std::string_view name, const T* data, Int m, Int n) {
  call.device_array(name, data, data != nullptr && m > 0 && n > 0 ? 1 : 0);
  require(n == 0 || m <= most_bytes / static_cast<int64_t>(sizeof(T)) / n, call.position(), name,
          "is larger than any memory");
  return {const_cast<T*>(data), m, n, std::max<int64_t>(1, m)};
}

/// Checks the last three arguments and runs `enqueue`. With nothing to do, which needs no workspace, it clears info.
void check_rest_and_enqueue(getrf_handle& handle, Call& call, int64_t needed, void* d_work, size_t bytes, Int* d_info,
                            const std::function<void(lu::DeviceGroup&, std::byte*)>& enqueue) {
  auto* const workspace = static_cast<std::byte*>(d_work);
  call.device_array("d_work", workspace, needed);
  call.check(bytes >= static_cast<size_t>(needed), "bytes", "is less than the workspace query gives");
  call.device_array("d_info", d_info, 1);
  lu::DeviceGroup& team = team_for(handle, call);
  if (needed > 0) call.note_route(Route::device);
  lu::enqueue_within(team, handle.stream, [&] {
    if (needed > 0) return enqueue(team, workspace);
    team[0].update->set_zero(View<Int>{d_info, 1, 1, 1}.bytes());
  });
}

template <class T>
int64_t factor_bytes(getrf_handle& handle, const Call& call, View<T> a) {
  return a.empty() ? 0 : lu::factor_workspace(team_for(handle, call), a, handle.settings.options(Pivoting::partial));
}

template <class T>
int64_t solve_bytes(getrf_handle& handle, const Call& call, View<T> a, View<T> b) {
  return b.empty() ? 0 : lu::solve_workspace(team_for(handle, call), a, b.n);
}

template <class T>
Int getrf_workspace(const char* name, getrf_handle_t handle, Int m, Int n, const T* dA, size_t* bytes) {
  return handle_routine(handle, name, {{"m", m}, {"n", n}}, [&](Call& call) {
    call.size("m", m);
    call.size("n", n);
    const View<T> a = described(call, "dA", dA, m, n);
    call.host_array("bytes", bytes, 1);
    team_for(*handle, call);
    *bytes = factor_bytes(*handle, call, a);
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
    const auto enqueue = [&](lu::DeviceGroup& team, std::byte* workspace) {
      last_path().panel = lu::PanelPlace::gpu;
      lu::enqueue_factor(team, a, {d_ipiv, d_info, sizeof(Int)}, workspace, call.settings().options(Pivoting::partial));
    };
    check_rest_and_enqueue(*handle, call, factor_bytes(*handle, call, a), d_work, bytes, d_info, enqueue);
  });
}

template <class T>
Int getrs_workspace(const char* name, getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, const T* dB,
                    size_t* bytes) {
  return handle_routine(handle, name, {{"n", n}, {"nrhs", nrhs}}, [&](Call& call) {
    call.trans(trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    const View<T> a = described(call, "dA", dA, n, n);
    const View<T> b = described(call, "dB", dB, n, nrhs);
    call.host_array("bytes", bytes, 1);
    team_for(*handle, call);
    *bytes = solve_bytes(*handle, call, a, b);
  });
}

template <class T>
Int getrs_async(const char* name, getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, Int ldda,
                const Int* d_ipiv, T* dB, Int lddb, void* d_work, size_t bytes, Int* d_info) {
  return handle_routine(handle, name, {{"n", n}, {"nrhs", nrhs}}, [&](Call& call) {
    const Op op = call.trans(trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    const View<T> a = call.device_matrix("dA", const_cast<T*>(dA), n, n, ldda);
    call.device_array("d_ipiv", d_ipiv, n);
    const int bad_pivots = -call.position();
    const View<T> b = call.device_matrix("dB", dB, n, nrhs, lddb);
    const auto enqueue = [&](lu::DeviceGroup& team, std::byte* workspace) {
      lu::enqueue_solve(team, op, a, {d_ipiv, n, sizeof(Int)}, b, workspace, d_info, bad_pivots);
    };
    check_rest_and_enqueue(*handle, call, solve_bytes(*handle, call, a, b), d_work, bytes, d_info, enqueue);
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Int;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(X, T)                                                                                      \
  Int getrf_##X##getrf_workspace(getrf_handle_t handle, Int m, Int n, const T* dA, size_t* bytes) {             \
    return getrf::api::getrf_workspace(__func__, handle, m, n, dA, bytes);                                      \
  }                                                                                                             \
  Int getrf_##X##getrf_async(getrf_handle_t handle, Int m, Int n, T* dA, Int ldda, Int* d_ipiv, void* d_work,   \
                             size_t bytes, Int* d_info) {                                                       \
    return getrf::api::getrf_async(__func__, handle, m, n, dA, ldda, d_ipiv, d_work, bytes, d_info);            \
  }                                                                                                             \
  Int getrf_##X##getrs_workspace(getrf_handle_t handle, char trans, Int n, Int nrhs, const T* dA, const T* dB,  \
                                 size_t* bytes) {                                                               \
    return getrf::api::getrs_workspace(__func__, handle, trans, n, nrhs, dA, dB, bytes);                        \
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
