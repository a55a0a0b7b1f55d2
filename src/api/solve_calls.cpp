// getrs and gesv: their arguments in order, and their names in four precisions.
#include <getrf/solve.h>

#include <algorithm>

#include "api/routine.hpp"
#include "lu/results.hpp"
#include "lu/solve/getrs.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

using runtime::Route;

template <class T>
Int getrs_host(const char* name, char trans, Int n, Int nrhs, const T* A, Int lda, const Int* ipiv, T* B, Int ldb,
               Int* info) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) {
    const Op op = call.trans(trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    call.place_host_problem(Problem::of<T>(Routine::getrs, n, nrhs));
    const View<T> a = call.host_matrix("A", A, n, n, lda);
    call.host_pivots(ipiv, n);
    const int ipiv_position = call.position();
    const View<T> b = call.host_matrix("B", B, n, nrhs, ldb);
    call.info(info);
    require_pivots(b.empty() || are_in_range(ipiv, n), ipiv_position);
    runtime::solve_on_host(call, op, a, ipiv, b);
  });
}

/// The arguments from ipiv on, and the work, of both solves on devices.
template <class T>
void check_rest_and_solve(Call& call, Op op, const lu::DistributedMatrix<T>& a, const Int* ipiv, View<T> b, Int* info,
                          int64_t callers_nb = 0) {
  const lu::Ipiv pivots = call.pivots(ipiv, a.n);
  const int ipiv_position = call.position();
  call.device_matrix("dB", b.data, b.m, b.n, b.ld);
  call.info(info);
  if (b.empty()) return;
  if (callers_nb > 0) call.use_callers_nb(callers_nb);
  const int64_t result = call.run(Route::device, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    const lu::Factors<T> factors = lu::import_factors(group, workspace, a, pivots, -1);
    lu::solve(group, workspace, op, factors, b, call.options());
    return lu::fetch_results(group, workspace, factors.on_device);
  });
  require_pivots(result == 0, ipiv_position);
}

template <class T>
Int getrs_gpu(const char* name, char trans, Int n, Int nrhs, const T* dA, Int ldda, const Int* ipiv, T* dB, Int lddb,
              Int* info) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) {
    const Op op = call.trans(trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    const View<T> a = call.device_matrix("dA", dA, n, n, ldda);
    check_rest_and_solve<T>(call, op, lu::DistributedMatrix<T>::whole(a), ipiv, {dB, n, nrhs, lddb}, info);
  });
}

template <class T>
Int getrs_mgpu(const char* name, Int ngpu, char trans, Int n, Int nrhs, Int nb, T* const* d_lA, Int ldda,
               const Int* ipiv, T* dB, Int lddb, Int* info) {
  return routine(name, {{"ngpu", ngpu}, {"n", n}, {"nrhs", nrhs}, {"nb", nb}}, info, [&](Call& call) {
    const int owners = call.ngpu(ngpu, Memory::device);
    const Op op = call.trans(trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    call.width("nb", nb);
    const lu::DistributedMatrix<T> a = call.distributed_matrix("d_lA", d_lA, n, n, {owners, nb}, ldda);
    check_rest_and_solve<T>(call, op, a, ipiv, {dB, n, nrhs, lddb}, info, nb);
  });
}

template <class T>
Int gesv_host(const char* name, Int n, Int nrhs, T* A, Int lda, Int* ipiv, T* B, Int ldb, Int* info) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) {
    call.size("n", n);
    call.size("nrhs", nrhs);
    call.place_host_problem(Problem::of<T>(Routine::gesv, n, nrhs));
    const View<T> a = call.host_matrix("A", A, n, n, lda);
    call.host_pivots(ipiv, n);
    const View<T> b = call.host_matrix("B", B, n, nrhs, ldb);
    call.info(info);
    return runtime::factor_on_host(call, a, ipiv, b);
  });
}

template <class T>
Int gesv_gpu(const char* name, Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, T* dB, Int lddb, Int* info) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) {
    call.size("n", n);
    call.size("nrhs", nrhs);
    const View<T> a = call.device_matrix("dA", dA, n, n, ldda);
    const lu::Ipiv pivots = call.pivots(ipiv, n);
    const View<T> b = call.device_matrix("dB", dB, n, nrhs, lddb);
    call.info(info);
    return runtime::factor_on_devices(call, lu::DistributedMatrix<T>::whole(a), pivots, b);
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Int;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(X, T)                                                                                             \
  Int getrf_##X##getrs(char trans, Int n, Int nrhs, const T* A, Int lda, const Int* ipiv, T* B, Int ldb, Int* info) {  \
    return getrf::api::getrs_host(__func__, trans, n, nrhs, A, lda, ipiv, B, ldb, info);                               \
  }                                                                                                                    \
  Int getrf_##X##getrs_gpu(char trans, Int n, Int nrhs, const T* dA, Int ldda, const Int* ipiv, T* dB, Int lddb,       \
                           Int* info) {                                                                                \
    return getrf::api::getrs_gpu(__func__, trans, n, nrhs, dA, ldda, ipiv, dB, lddb, info);                            \
  }                                                                                                                    \
  Int getrf_##X##getrs_mgpu(Int ngpu, char trans, Int n, Int nrhs, Int nb, T* const d_lA[], Int ldda, const Int* ipiv, \
                            T* dB, Int lddb, Int* info) {                                                              \
    return getrf::api::getrs_mgpu(__func__, ngpu, trans, n, nrhs, nb, d_lA, ldda, ipiv, dB, lddb, info);               \
  }                                                                                                                    \
  Int getrf_##X##gesv(Int n, Int nrhs, T* A, Int lda, Int* ipiv, T* B, Int ldb, Int* info) {                           \
    return getrf::api::gesv_host(__func__, n, nrhs, A, lda, ipiv, B, ldb, info);                                       \
  }                                                                                                                    \
  Int getrf_##X##gesv_gpu(Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, T* dB, Int lddb, Int* info) {                   \
    return getrf::api::gesv_gpu(__func__, n, nrhs, dA, ldda, ipiv, dB, lddb, info);                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float)
DEFINE_CALLS(d, double)
DEFINE_CALLS(c, getrf_complex_float)
DEFINE_CALLS(z, getrf_complex_double)
