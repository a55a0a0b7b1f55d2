// getrs and gesv: their arguments in order, and their names in four precisions.
#include <getrf/solve.h>

#include "api/routine.hpp"
#include "lu/results.hpp"
#include "lu/solve/getrs.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

/// The arguments from ipiv on, and the work.
template <class T>
void check_rest_and_solve(Call& call, Memory memory, Op op, const lu::DistributedMatrix<T>& a, const Int* ipiv,
                          Int nrhs, T* B, Int ldb, Int* info, int64_t callers_nb = 0) {
  const lu::Ipiv pivots = call.pivots(memory, ipiv, a.n);
  const int ipiv_position = call.position();
  const View<T> b = call.matrix(memory, "dB", B, a.n, nrhs, ldb).stored;
  call.info(info);
  if (b.empty()) return;
  if (memory == Memory::host) {
    require_pivots(are_in_range(ipiv, a.n), ipiv_position);
    return runtime::solve_on_host(call, op, a.parts.front(), ipiv, b);
  }
  if (callers_nb > 0) call.use_callers_nb(callers_nb);
  const Batch batch = lu::batch_of_one(Batch::Routine::getrs, op, a.parts.front(), pivots, b);
  const int64_t result =
      runtime::run_on_device(call, batch, pivots, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
        const lu::Factors<T> factors = lu::import_factors(group, workspace, a, pivots, -1);
        lu::solve(group, workspace, op, factors, b, call.options());
        return lu::fetch_results(group, workspace, factors.on_device);
      });
  require_pivots(result == 0, ipiv_position);
}

template <class T>
Int getrs(const char* name, Memory memory, char trans, Int n, Int nrhs, const T* A, Int lda, const Int* ipiv, T* B,
          Int ldb, Int* info) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) {
    const Op op = call.trans(trans);
    call.size("n", n);
    call.size("nrhs", nrhs);
    if (memory == Memory::host) call.place_host_problem(Problem::of<T>(Routine::getrs, n, nrhs));
    const View<T> a = call.matrix(memory, "dA", A, n, n, lda).stored;
    check_rest_and_solve(call, memory, op, lu::DistributedMatrix<T>::whole(a), ipiv, nrhs, B, ldb, info);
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
    check_rest_and_solve(call, Memory::device, op, a, ipiv, nrhs, dB, lddb, info, nb);
  });
}

template <class T>
Int gesv(const char* name, Memory memory, Int n, Int nrhs, T* A, Int lda, Int* ipiv, T* B, Int ldb, Int* info) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) {
    call.size("n", n);
    call.size("nrhs", nrhs);
    if (memory == Memory::host) call.place_host_problem(Problem::of<T>(Routine::gesv, n, nrhs));
    const View<T> a = call.matrix(memory, "dA", A, n, n, lda).stored;
    const lu::Ipiv pivots = call.pivots(memory, ipiv, n);
    const View<T> b = call.matrix(memory, "dB", B, n, nrhs, ldb).stored;
    call.info(info);
    if (memory == Memory::host) return runtime::factor_on_host(call, a, ipiv, b);
    return runtime::factor_on_devices(call, lu::DistributedMatrix<T>::whole(a), pivots, b);
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Int;
using getrf::api::Memory;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(X, T)                                                                                             \
  Int getrf_##X##getrs(char trans, Int n, Int nrhs, const T* A, Int lda, const Int* ipiv, T* B, Int ldb, Int* info) {  \
    return getrf::api::getrs(__func__, Memory::host, trans, n, nrhs, A, lda, ipiv, B, ldb, info);                      \
  }                                                                                                                    \
  Int getrf_##X##getrs_gpu(char trans, Int n, Int nrhs, const T* dA, Int ldda, const Int* ipiv, T* dB, Int lddb,       \
                           Int* info) {                                                                                \
    return getrf::api::getrs(__func__, Memory::device, trans, n, nrhs, dA, ldda, ipiv, dB, lddb, info);                \
  }                                                                                                                    \
  Int getrf_##X##getrs_mgpu(Int ngpu, char trans, Int n, Int nrhs, Int nb, T* const d_lA[], Int ldda, const Int* ipiv, \
                            T* dB, Int lddb, Int* info) {                                                              \
    return getrf::api::getrs_mgpu(__func__, ngpu, trans, n, nrhs, nb, d_lA, ldda, ipiv, dB, lddb, info);               \
  }                                                                                                                    \
  Int getrf_##X##gesv(Int n, Int nrhs, T* A, Int lda, Int* ipiv, T* B, Int ldb, Int* info) {                           \
    return getrf::api::gesv(__func__, Memory::host, n, nrhs, A, lda, ipiv, B, ldb, info);                              \
  }                                                                                                                    \
  Int getrf_##X##gesv_gpu(Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, T* dB, Int lddb, Int* info) {                   \
    return getrf::api::gesv(__func__, Memory::device, n, nrhs, dA, ldda, ipiv, dB, lddb, info);                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float)
DEFINE_CALLS(d, double)
DEFINE_CALLS(c, getrf_complex_float)
DEFINE_CALLS(z, getrf_complex_double)
