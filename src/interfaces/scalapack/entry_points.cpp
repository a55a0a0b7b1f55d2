// The library's symbols, in four precisions.
#include <getrf/memory.h>
#include <getrf/runtime.h>
#include <getrf/scalapack.h>

#include <memory>
#include <new>

#include "interfaces/failure.hpp"
#include "interfaces/scalapack/routine.hpp"

namespace getrf::scalapack {
namespace {

template <class T>
Int c_entry(const char* routine, const Arguments& arguments, Int* info) {
  const Int result = run_routine<T>(routine, arguments, OnGpuFailure::report);
  if (info != nullptr) *info = result;
  return result;
}

/// In either kind of memory. A device that has failed may take nothing.
template <class T>
void fill_with_nan(View<T> a, bool on_device) {
  if (!on_device) return failure::fill_with_nan(a);
  if (a.empty() || getrf_get_backend() != GETRF_BACKEND_CUDA) return;  // the host back end would copy on the CPU
  const std::unique_ptr<T[]> column(new (std::nothrow) T[a.m]);  // NOLINT(modernize-avoid-c-arrays): it must not throw
  if (!column) return;
  failure::fill_with_nan<T>({column.get(), a.m, 1, a.m});
  const auto m = static_cast<Int>(a.m);
  for (int64_t j = 0; j < a.n; ++j) {
    if (getrf_set_matrix(m, 1, sizeof(T), column.get(), m, a.data + j * a.ld, m) != 0) return;
  }
}

template <class T>
void spoil(const Arguments& arguments, OnDevice on_device) {
  if (arguments.nrhs > 0) fill_with_nan(arguments.right_hand_sides<T>().local(), on_device.b);
  if (!arguments.factors()) return;
  fill_with_nan(arguments.matrix<T>().local(), on_device.a);
  if (!on_device.ipiv) store_pivots(arguments.matrix<T>(), arguments.ipiv, [](int64_t i) { return i; });
}

/// pxerbla must blame an argument and has no room for a cause, so other failures blame A after a line on stderr.
template <class T>
Int fortran_entry(const char* routine, std::string_view fortran_name, const Arguments& arguments) {
  const OnDevice on_device(arguments);
  const Int result = run_routine<T>(routine, arguments, OnGpuFailure::finish_on_cpu);
  if (result >= 0) return result;
  const bool bad_argument = !failure::is_failure(result);
  if (!bad_argument) {
    failure::print(routine, getrf_last_error());
    spoil<T>(arguments, on_device);
  }
  const Int context = arguments.descriptor().context;
  const Int position = bad_argument ? -result : arguments.positions().a;
  pxerbla_(&context, fortran_name.data(), &position, fortran_name.size());
  return -position;
}

}  // namespace
}  // namespace getrf::scalapack

using getrf::mpi::Int;
using getrf::scalapack::fortran_entry;
using getrf::scalapack::Routine;

#define REPLACEMENT extern "C" [[gnu::visibility("default")]] void
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(X, NAME, T)                                                                                     \
  Int getrf_p##X##getrf(Int m, Int n, T* A, Int ia, Int ja, const Int* desca, Int* ipiv, Int* info) {                \
    return getrf::scalapack::c_entry<T>(__func__, {m, n, A, ia, ja, desca, ipiv}, info);                             \
  }                                                                                                                  \
  REPLACEMENT p##X##getrf_(const Int* m, const Int* n, T* A, const Int* ia, const Int* ja, const Int* desca,         \
                           Int* ipiv, Int* info) {                                                                   \
    *info = fortran_entry<T>(__func__, NAME "GETRF", {*m, *n, A, *ia, *ja, desca, ipiv});                            \
  }                                                                                                                  \
  REPLACEMENT p##X##getrs_(const char* trans, const Int* n, const Int* nrhs, T* A, const Int* ia, const Int* ja,     \
                           const Int* desca, Int* ipiv, T* B, const Int* ib, const Int* jb, const Int* descb,        \
                           Int* info) {                                                                              \
    *info = fortran_entry<T>(__func__, NAME "GETRS",                                                                 \
                             {*n, *n, A, *ia, *ja, desca, ipiv, Routine::getrs, *nrhs, B, *ib, *jb, descb, *trans}); \
  }                                                                                                                  \
  REPLACEMENT p##X##gesv_(const Int* n, const Int* nrhs, T* A, const Int* ia, const Int* ja, const Int* desca,       \
                          Int* ipiv, T* B, const Int* ib, const Int* jb, const Int* descb, Int* info) {              \
    *info = fortran_entry<T>(__func__, NAME "GESV",                                                                  \
                             {*n, *n, A, *ia, *ja, desca, ipiv, Routine::gesv, *nrhs, B, *ib, *jb, descb});          \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, "PS", float)
DEFINE_CALLS(d, "PD", double)
DEFINE_CALLS(c, "PC", getrf_complex_float)
DEFINE_CALLS(z, "PZ", getrf_complex_double)

const char* getrf_scalapack_last_error(void) { return getrf_last_error(); }
