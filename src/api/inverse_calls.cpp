// getri and gecon: their arguments in order, and their names in four precisions.
#include <getrf/solve.h>

#include <cmath>

#include "api/routine.hpp"
#include "lu/solve/gecon.hpp"
#include "lu/solve/getri.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

template <class T>
Int getri(const char* name, Memory memory, Int n, T* A, Int lda, const Int* ipiv, Int* info) {
  return routine(name, {{"n", n}}, info, [&](Call& call) {
    call.size("n", n);
    if (memory == Memory::host) call.place_host_problem(Problem::of<T>(Routine::getri, n));
    const lu::Operand<T> a = call.matrix(memory, "dA", A, n, n, lda);
    const lu::Ipiv pivots = call.pivots(memory, ipiv, n);
    const int ipiv_position = call.position();
    call.info(info);
    if (n == 0) return int64_t{0};
    const runtime::Work work = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      return lu::invert(group, workspace, a, pivots, call.options());
    };
    const Batch batch = lu::batch_of_one(Batch::Routine::getri, Op::none, a.stored, pivots, a.stored);
    const int64_t result =
        a.on_host ? runtime::run_in_core(call, true, work) : runtime::run_on_device(call, batch, pivots, work);
    require_pivots(result >= 0, ipiv_position);
    return result;
  });
}

template <class T>
Int gecon(const char* name, Memory memory, char norm, Int n, const T* A, Int lda, Real<T> anorm, Real<T>* rcond,
          Int* info) {
  return routine(name, {{"n", n}}, info, [&](Call& call) {
    const lu::Norm kind = call.norm(norm);
    call.size("n", n);
    if (memory == Memory::host) call.place_host_problem(Problem::of<T>(Routine::gecon, n));
    const lu::Operand<T> a = call.matrix(memory, "dA", A, n, n, lda);
    // As in LAPACK, a caller who ignores info is not left with an old estimate.
    const bool is_negative = std::isless(anorm, 0);
    const bool has_no_estimate = n > 0 && !is_negative && !std::isfinite(anorm);
    if (has_no_estimate && rcond != nullptr && !is_device_memory(rcond)) *rcond = std::isnan(anorm) ? anorm : 0;
    call.check(!is_negative && !has_no_estimate, "anorm", "is negative, infinite or NaN");
    call.host_array("rcond", rcond, 1);
    call.info(info);
    double estimate = n == 0 ? 1 : 0;
    if (n > 0 && anorm > 0) {
      runtime::run_in_core(call, a.on_host, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
        estimate =
            lu::estimate_condition(group, workspace, kind, lu::loaded(group, workspace, a), anorm, call.options());
        return 0;
      });
    }
    *rcond = static_cast<Real<T>>(estimate);
    return std::isnan(estimate) ? 1 : 0;
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Int;
using getrf::api::Memory;

// NOLINTBEGIN(bugprone-macro-parentheses): T and R are types
#define DEFINE_CALLS(X, T, R)                                                                       \
  Int getrf_##X##getri(Int n, T* A, Int lda, const Int* ipiv, Int* info) {                          \
    return getrf::api::getri(__func__, Memory::host, n, A, lda, ipiv, info);                        \
  }                                                                                                 \
  Int getrf_##X##getri_gpu(Int n, T* dA, Int ldda, const Int* ipiv, Int* info) {                    \
    return getrf::api::getri(__func__, Memory::device, n, dA, ldda, ipiv, info);                    \
  }                                                                                                 \
  Int getrf_##X##gecon(char norm, Int n, const T* A, Int lda, R anorm, R* rcond, Int* info) {       \
    return getrf::api::gecon(__func__, Memory::host, norm, n, A, lda, anorm, rcond, info);          \
  }                                                                                                 \
  Int getrf_##X##gecon_gpu(char norm, Int n, const T* dA, Int ldda, R anorm, R* rcond, Int* info) { \
    return getrf::api::gecon(__func__, Memory::device, norm, n, dA, ldda, anorm, rcond, info);      \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float, float)
DEFINE_CALLS(d, double, double)
DEFINE_CALLS(c, getrf_complex_float, float)
DEFINE_CALLS(z, getrf_complex_double, double)
