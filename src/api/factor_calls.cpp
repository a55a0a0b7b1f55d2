// The calls of <getrf/factor.h>: their arguments in order, and their names in four precisions.
#include <getrf/factor.h>

#include <algorithm>
#include <optional>

#include "api/routine.hpp"
#include "lu/factor/steps.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

/// Empty for the calls that have no such argument, and do not pivot.
using PivotArgument = std::optional<Int*>;

/// `ngpu` is for a host matrix. It has been checked, or is 0 for the home device.
template <class T>
int64_t check_and_factor(Call& call, Memory memory, int ngpu, Int m, Int n, T* A, Int lda, PivotArgument ipiv,
                         Int* info, std::optional<lu::PanelPlace> panel = {}) {
  call.size("m", m);
  call.size("n", n);
  if (memory == Memory::host) call.place_host_problem({Routine::getrf, tuning::precision<T>, m, n}, ngpu);
  const View<T> a = call.matrix(memory, "dA", A, m, n, lda).stored;
  const lu::Ipiv pivots = ipiv ? call.pivots(memory, *ipiv, std::min(m, n)) : lu::Ipiv{};
  call.info(info);
  if (memory == Memory::host) return runtime::factor_on_host(call, a, ipiv.value_or(nullptr));
  if (panel) call.options().panel = *panel;
  return runtime::factor_on_devices(call, lu::DistributedMatrix<T>::whole(a), pivots);
}

template <class T>
Int factor(const char* name, Memory memory, Int m, Int n, T* A, Int lda, PivotArgument ipiv, Int* info,
           std::optional<lu::PanelPlace> panel = {}) {
  return routine(name, {{"m", m}, {"n", n}}, info,
                 [&](Call& call) { return check_and_factor(call, memory, 0, m, n, A, lda, ipiv, info, panel); });
}

template <class T>
Int getrf_m(const char* name, Int ngpu, Int m, Int n, T* A, Int lda, Int* ipiv, Int* info) {
  return routine(name, {{"ngpu", ngpu}, {"m", m}, {"n", n}}, info, [&](Call& call) {
    return check_and_factor(call, Memory::host, call.ngpu(ngpu, Memory::host), m, n, A, lda, ipiv, info);
  });
}

template <class T>
Int getrf_mgpu(const char* name, Int ngpu, Int m, Int n, Int nb, T* const* d_lA, Int ldda, Int* ipiv, Int* info) {
  return routine(name, {{"ngpu", ngpu}, {"m", m}, {"n", n}, {"nb", nb}}, info, [&](Call& call) {
    const int owners = call.ngpu(ngpu, Memory::device);
    call.size("m", m);
    call.size("n", n);
    call.width("nb", nb);
    const lu::DistributedMatrix<T> a = call.distributed_matrix("d_lA", d_lA, m, n, {owners, nb}, ldda);
    const lu::Ipiv pivots = call.pivots(ipiv, std::min(m, n));
    call.info(info);
    call.use_callers_nb(nb);
    return runtime::factor_on_devices(call, a, pivots);
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Int;
using getrf::api::Memory;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(X, T)                                                                                       \
  Int getrf_##X##getrf(Int m, Int n, T* A, Int lda, Int* ipiv, Int* info) {                                      \
    return getrf::api::factor(__func__, Memory::host, m, n, A, lda, ipiv, info);                                 \
  }                                                                                                              \
  Int getrf_##X##getrf_nopiv(Int m, Int n, T* A, Int lda, Int* info) {                                           \
    return getrf::api::factor(__func__, Memory::host, m, n, A, lda, std::nullopt, info);                         \
  }                                                                                                              \
  Int getrf_##X##getrf_m(Int ngpu, Int m, Int n, T* A, Int lda, Int* ipiv, Int* info) {                          \
    return getrf::api::getrf_m(__func__, ngpu, m, n, A, lda, ipiv, info);                                        \
  }                                                                                                              \
  Int getrf_##X##getrf_gpu(Int m, Int n, T* dA, Int ldda, Int* ipiv, Int* info) {                                \
    return getrf::api::factor(__func__, Memory::device, m, n, dA, ldda, ipiv, info);                             \
  }                                                                                                              \
  Int getrf_##X##getrf_nopiv_gpu(Int m, Int n, T* dA, Int ldda, Int* info) {                                     \
    return getrf::api::factor(__func__, Memory::device, m, n, dA, ldda, std::nullopt, info);                     \
  }                                                                                                              \
  Int getrf_##X##getrf_native(Int m, Int n, T* dA, Int ldda, Int* ipiv, Int* info) {                             \
    return getrf::api::factor(__func__, Memory::device, m, n, dA, ldda, ipiv, info, getrf::lu::PanelPlace::gpu); \
  }                                                                                                              \
  Int getrf_##X##getrf_mgpu(Int ngpu, Int m, Int n, Int nb, T* const d_lA[], Int ldda, Int* ipiv, Int* info) {   \
    return getrf::api::getrf_mgpu(__func__, ngpu, m, n, nb, d_lA, ldda, ipiv, info);                             \
  }                                                                                                              \
  Int getrf_get_##X##getrf_nb(Int m, Int n) { return static_cast<Int>(getrf::lu::suggested_nb<T>(m, n)); }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float)
DEFINE_CALLS(d, double)
DEFINE_CALLS(c, getrf_complex_float)
DEFINE_CALLS(z, getrf_complex_double)
