// LAPACK's LU routines. libgetrf calls none of them, so these cannot end up calling themselves.
//
// The lengths that Fortran passes after the arguments are left undeclared, since callers in C often omit them. The work
// arrays only take the results that LAPACK leaves there.
#include <cmath>

#include "backend/host/floating_point.hpp"
#include "backend/view.hpp"
#include "lapack/routine.hpp"

namespace getrf::lapack {
namespace {

/// Answers getri's workspace query, or finds its workspace too small. False leaves the call to libgetrf.
template <class T>
bool settles_workspace(Int n, Int lda, T* work, Int lwork, Int& result) {
  const Int least = std::max<Int>(1, n);
  if (n < 0 || lda < least) return false;
  work[0] = static_cast<decltype(std::real(T{}))>(least);
  // In single precision a large size may have been rounded down.
  if (static_cast<int64_t>(std::real(work[0])) < least)
    work[0] = std::nextafter(std::real(work[0]), 2 * std::real(work[0]));
  result = lwork == -1 ? 0 : -6;
  return lwork < least;
}

/// LAPACK's own Xlatdf, under Xtgsyl, asks gecon for the infinity norm at orders up to 8. It then takes work[n..2n) for
/// a vector that inv(L U)^H makes large, so this stores that matrix's largest column there.
template <class T>
void store_null_vector(host::AlignedCopies& aligned, char norm, Int n, const T* a, int64_t lda, T* work) {
  constexpr Int largest_order = 8;
  if (norm != 'I' || n > largest_order || work == nullptr) return;
  work = aligned.of(work, 2 * n);
  const host::WithoutTraps scope;
  const auto adjoint = [&](Int i, Int j) {
    if constexpr (is_complex<T>) return std::conj(a[j + i * lda]);
    return a[j + i * lda];
  };
  double largest = -1;
  for (Int column = 0; column < n; ++column) {
    double size = 0;
    for (Int i = 0; i < n; ++i) {
      work[i] = i == column ? 1 : 0;
      for (Int j = 0; j < i; ++j) work[i] -= adjoint(i, j) * work[j];
      work[i] /= adjoint(i, i);
    }
    for (Int i = n - 1; i >= 0; --i) {
      for (Int j = i + 1; j < n; ++j) work[i] -= adjoint(i, j) * work[j];
      size += std::abs(work[i]);
    }
    if (size <= largest) continue;
    largest = size;
    std::copy_n(work, n, work + n);
  }
}

/// As in LAPACK 3.12, an anorm that is NaN or infinite gives -5 with no call of xerbla.
template <class R>
bool gecon_blames_argument(Int result, R anorm) {
  return result != -5 || std::isless(anorm, R{0});
}

bool is_letter(const char* argument, char upper_case) { return (*argument & ~0x20) == upper_case; }

/// How many scale factors of one side, R or C, gesvx reads or writes. The caller need not have any others.
Int scale_count(const char* fact, const char* equed, char side, Int n) {
  const bool are_given = is_letter(fact, 'F') && equed != nullptr && (is_letter(equed, side) || is_letter(equed, 'B'));
  return are_given || is_letter(fact, 'E') ? n : 0;
}

constexpr Int one = 1;

}  // namespace
}  // namespace getrf::lapack

using getrf::host::AlignedCopies;
using namespace getrf::lapack;

#define EXPORTED extern "C" [[gnu::visibility("default")]] void
#define ROUTINE(name, upper_case, output) \
  Routine { upper_case, #name, output, __builtin_return_address(0) }
#define COMPUTE(function, ...) compute(function, SHARED_VERSION(function), __VA_ARGS__, aligned.of(info))
#define CALL(function, ...) [=](AlignedCopies& aligned) { return COMPUTE(function, __VA_ARGS__); }
// Stands for two arguments.
#define MATRIX(a, m, n, lda) aligned.of(a, *(m), *(n), *(lda)), *(lda)

// NOLINTBEGIN(bugprone-macro-parentheses): T and R are types
#define DEFINE_ROUTINES(x, X, T, R)                                                                                    \
  EXPORTED x##getrf_(const Int* m, const Int* n, T* a, const Int* lda, Int* ipiv, Int* info) {                         \
    run(ROUTINE(x##getrf, #X "GETRF", 3), info,                                                                        \
        CALL(getrf_##x##getrf, *m, *n, MATRIX(a, m, n, lda), aligned.of(ipiv, std::min(*m, *n))),                      \
        [=](bool match) { spoil_output(match, m, n, a, lda, ipiv); });                                                 \
  }                                                                                                                    \
  EXPORTED x##getrs_(const char* trans, const Int* n, const Int* nrhs, const T* a, const Int* lda, const Int* ipiv,    \
                     T* b, const Int* ldb, Int* info) {                                                                \
    run(ROUTINE(x##getrs, #X "GETRS", 7), info,                                                                        \
        CALL(getrf_##x##getrs, *trans, *n, *nrhs, MATRIX(a, n, n, lda), aligned.of(ipiv, *n),                          \
             MATRIX(b, n, nrhs, ldb)),                                                                                 \
        [=](bool match) { spoil_output(match, n, nrhs, b, ldb); });                                                    \
  }                                                                                                                    \
  EXPORTED x##gesv_(const Int* n, const Int* nrhs, T* a, const Int* lda, Int* ipiv, T* b, const Int* ldb, Int* info) { \
    run(ROUTINE(x##gesv, #X "GESV ", 3), info,                                                                         \
        CALL(getrf_##x##gesv, *n, *nrhs, MATRIX(a, n, n, lda), aligned.of(ipiv, *n), MATRIX(b, n, nrhs, ldb)),         \
        [=](bool match) {                                                                                              \
          spoil_output(match, n, n, a, lda, ipiv);                                                                     \
          spoil_output(match, n, nrhs, b, ldb);                                                                        \
        });                                                                                                            \
  }                                                                                                                    \
  EXPORTED x##getri_(const Int* n, T* a, const Int* lda, const Int* ipiv, T* work, const Int* lwork, Int* info) {      \
    const auto call = [=](AlignedCopies& aligned) {                                                                    \
      if (Int result = 0; settles_workspace(*n, *lda, aligned.of(work), *lwork, result)) return Outcome{result, ""};   \
      return COMPUTE(getrf_##x##getri, *n, MATRIX(a, n, n, lda), aligned.of(ipiv, *n));                                \
    };                                                                                                                 \
    run(ROUTINE(x##getri, #X "GETRI", 2), info, call, [=](bool match) {                                                \
      if (read_size(lwork, match) != -1) spoil_output(match, n, n, a, lda);                                            \
    });                                                                                                                \
  }                                                                                                                    \
  EXPORTED x##gecon_(const char* norm, const Int* n, const T* a, const Int* lda, const R* anorm, R* rcond, T* work,    \
                     void*, Int* info) {                                                                               \
    const auto call = [=](AlignedCopies& aligned) {                                                                    \
      const T* const factors = aligned.of(a, *n, *n, *lda);                                                            \
      const R norm_of_a = getrf::host::load_unaligned(anorm);                                                          \
      Outcome outcome = COMPUTE(getrf_##x##gecon, *norm, *n, factors, *lda, norm_of_a, aligned.of(rcond));             \
      outcome.blames_argument = gecon_blames_argument(outcome.result, norm_of_a);                                      \
      if (outcome.result == 0) store_null_vector(aligned, *norm, *n, factors, *lda, work);                             \
      return outcome;                                                                                                  \
    };                                                                                                                 \
    run(ROUTINE(x##gecon, #X "GECON", 6), info, call, [=](bool match) { spoil_arrays(match, &one, rcond); });          \
  }                                                                                                                    \
  EXPORTED x##geequ_(const Int* m, const Int* n, const T* a, const Int* lda, R* r, R* c, R* rowcnd, R* colcnd,         \
                     R* amax, Int* info) {                                                                             \
    run(ROUTINE(x##geequ, #X "GEEQU", 5), info,                                                                        \
        CALL(getrf_private_##x##geequ, *m, *n, MATRIX(a, m, n, lda), aligned.of(r, *m), aligned.of(c, *n),             \
             aligned.of(rowcnd), aligned.of(colcnd), aligned.of(amax)),                                                \
        [=](bool match) {                                                                                              \
          spoil_arrays(match, m, r);                                                                                   \
          spoil_arrays(match, n, c);                                                                                   \
          spoil_arrays(match, &one, rowcnd, colcnd, amax);                                                             \
        });                                                                                                            \
  }                                                                                                                    \
  EXPORTED x##gerfs_(const char* trans, const Int* n, const Int* nrhs, const T* a, const Int* lda, const T* af,        \
                     const Int* ldaf, const Int* ipiv, const T* b, const Int* ldb, T* solution, const Int* ldx,        \
                     R* ferr, R* berr, T*, void*, Int* info) {                                                         \
    run(ROUTINE(x##gerfs, #X "GERFS", 11), info,                                                                       \
        CALL(getrf_private_##x##gerfs, *trans, *n, *nrhs, MATRIX(a, n, n, lda), MATRIX(af, n, n, ldaf),                \
             aligned.of(ipiv, *n), MATRIX(b, n, nrhs, ldb), MATRIX(solution, n, nrhs, ldx), aligned.of(ferr, *nrhs),   \
             aligned.of(berr, *nrhs)),                                                                                 \
        [=](bool match) {                                                                                              \
          spoil_output(match, n, nrhs, solution, ldx);                                                                 \
          spoil_arrays(match, nrhs, ferr, berr);                                                                       \
        });                                                                                                            \
  }                                                                                                                    \
  EXPORTED x##gesvx_(const char* fact, const char* trans, const Int* n, const Int* nrhs, T* a, const Int* lda, T* af,  \
                     const Int* ldaf, Int* ipiv, char* equed, R* r, R* c, T* b, const Int* ldb, T* solution,           \
                     const Int* ldx, R* rcond, R* ferr, R* berr, void* work, void* other_work, Int* info) {            \
    auto* const growth = static_cast<R*>(std::is_same_v<T, R> ? work : other_work);                                    \
    run(ROUTINE(x##gesvx, #X "GESVX", 15), info,                                                                       \
        CALL(getrf_private_##x##gesvx, *fact, *trans, *n, *nrhs, MATRIX(a, n, n, lda), MATRIX(af, n, n, ldaf),         \
             aligned.of(ipiv, *n), equed, aligned.of(r, scale_count(fact, equed, 'R', *n)),                            \
             aligned.of(c, scale_count(fact, equed, 'C', *n)), MATRIX(b, n, nrhs, ldb),                                \
             MATRIX(solution, n, nrhs, ldx), aligned.of(rcond), aligned.of(ferr, *nrhs), aligned.of(berr, *nrhs),      \
             aligned.of(growth)),                                                                                      \
        [=](bool match) {                                                                                              \
          if (!is_letter(fact, 'F')) spoil_output(match, n, n, af, ldaf, ipiv);                                        \
          spoil_output(match, n, nrhs, solution, ldx);                                                                 \
          spoil_arrays(match, nrhs, ferr, berr);                                                                       \
          spoil_arrays(match, &one, rcond, growth);                                                                    \
        });                                                                                                            \
  }

// `...` is the work arrays.
#define DEFINE_MIXED(name, upper_case, T, ...)                                                                 \
  EXPORTED name##_(const Int* n, const Int* nrhs, T* a, const Int* lda, Int* ipiv, const T* b, const Int* ldb, \
                   T* solution, const Int* ldx, __VA_ARGS__, Int* iter, Int* info) {                           \
    run(ROUTINE(name, upper_case, 8), info,                                                                    \
        CALL(getrf_##name, *n, *nrhs, MATRIX(a, n, n, lda), aligned.of(ipiv, *n), MATRIX(b, n, nrhs, ldb),     \
             MATRIX(solution, n, nrhs, ldx), aligned.of(iter)),                                                \
        [=](bool match) {                                                                                      \
          spoil_output(match, n, n, a, lda, ipiv);                                                             \
          spoil_output(match, n, nrhs, solution, ldx);                                                         \
        });                                                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_ROUTINES(s, S, float, float)
DEFINE_ROUTINES(d, D, double, double)
DEFINE_ROUTINES(c, C, getrf_complex_float, float)
DEFINE_ROUTINES(z, Z, getrf_complex_double, double)
DEFINE_MIXED(dsgesv, "DSGESV", double, void*, void*)
DEFINE_MIXED(zcgesv, "ZCGESV", getrf_complex_double, void*, void*, void*)
