// dsgesv and zcgesv: their arguments in order, and their names.
#include <getrf/solve.h>

#include <optional>

#include "api/for_magma.hpp"
#include "api/routine.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

template <class T>
Int gesv_mixed(const char* name, Memory memory, Int n, Int nrhs, T* A, Int lda, Int* ipiv, const T* B, Int ldb, T* X,
               Int ldx, Int* iter, Int* info, std::optional<char> trans = {}) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) {
    lu::MixedSystem<T> system{trans ? call.trans(*trans) : Op::none};
    call.size("n", n);
    call.size("nrhs", nrhs);
    if (memory == Memory::host) call.place_host_problem(Problem::of<T>(Routine::gesv_mixed, n, nrhs));
    system.a = call.matrix(memory, "dA", A, n, n, lda);
    system.ipiv = call.pivots(memory, ipiv, n);
    system.b = call.matrix(memory, "dB", B, n, nrhs, ldb);
    system.x = call.matrix(memory, "dX", X, n, nrhs, ldx);
    call.host_array("iter", iter, 1);
    call.info(info);
    const int64_t result = n == 0 ? 0 : runtime::solve_mixed(call, system);
    *iter = system.iter;
    return result;
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Int;
using getrf::api::Memory;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(XY, T)                                                                                           \
  Int getrf_##XY##gesv(Int n, Int nrhs, T* A, Int lda, Int* ipiv, const T* B, Int ldb, T* X, Int ldx, Int* iter,      \
                       Int* info) {                                                                                   \
    return getrf::api::gesv_mixed(__func__, Memory::host, n, nrhs, A, lda, ipiv, B, ldb, X, ldx, iter, info);         \
  }                                                                                                                   \
  Int getrf_##XY##gesv_gpu(Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, const T* dB, Int lddb, T* dX, Int lddx,       \
                           Int* iter, Int* info) {                                                                    \
    return getrf::api::gesv_mixed(__func__, Memory::device, n, nrhs, dA, ldda, ipiv, dB, lddb, dX, lddx, iter, info); \
  }                                                                                                                   \
  Int getrf_private_##XY##gesv_gpu(char trans, Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, const T* dB, Int lddb,    \
                                   T* dX, Int lddx, Int* iter, Int* info) {                                           \
    return getrf::api::gesv_mixed("getrf_" #XY "gesv_gpu", Memory::device, n, nrhs, dA, ldda, ipiv, dB, lddb, dX,     \
                                  lddx, iter, info, trans);                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(ds, double)
DEFINE_CALLS(zc, getrf_complex_double)
