// LAPACK's LU routines, under their usual names and under those that NumPy's and SciPy's wheels give them.
#include <array>
#include <cstring>

#include "preload/process.hpp"

namespace getrf::preload {
namespace {

/// An integer argument, of 4 or 8 bytes. On a little-endian machine, the first 4 of either are a small one's value.
using Integer = void*;

int64_t read(Integer integer, int bytes) {
  return bytes == 8 ? *static_cast<int64_t*>(integer) : *static_cast<int32_t*>(integer);
}

/// One name of one routine.
struct Entry {
  Symbol symbol;
  Symbol& getrf;  ///< of the same spelling and precision
  Routine routine;
  int precision;
};

/// The name does not tell, so this has the library factor the matrix [0]. Gives 0 if it has no getrf.
int integer_bytes(Symbol& getrf, const void* original) {
  auto* const factor = getrf.original<void(Integer, Integer, void*, Integer, void*, Integer)>(original);
  if (factor == nullptr) return 0;
  int64_t one = 1, pivot = 0, info = -1;
  std::array<double, 2> zero{};
  factor(&one, &one, zero.data(), &one, &pivot, &info);
  return info < 0 ? 4 : 8;
}

/// `describe` fills in a Request, given a reader of integers. A few LAPACKs return an int, which is passed on.
template <class Describe, class... Arguments>
int call(Entry& entry, const void* caller, Integer info, Describe describe, Arguments... arguments) {
  // The last argument is the length that Fortran passes for a letter. Routines without one never look there.
  auto* const original = entry.symbol.original<int(Arguments..., Integer, size_t)>(caller);
  if (original == nullptr) return *static_cast<int32_t*>(info) = -1;
  const auto request_with = [&](int bytes) {
    Request request{.symbol = entry.symbol.name(),
                    .caller = caller,
                    .routine = entry.routine,
                    .precision = entry.precision,
                    .integer_bytes = bytes,
                    .info = info};
    describe(request, [=](Integer integer) { return read(integer, bytes); });
    if (entry.routine != Routine::getrf) request.m = request.n;
    return request;
  };
  if (concerns_libgetrf(request_with(4))) {
    const int bytes = integer_bytes(entry.getrf, reinterpret_cast<void*>(original));
    if (bytes != 0 && offer_to_libgetrf(request_with(bytes)) != Outcome::declined) return 0;
  }
  return original(arguments..., info, 1);
}

int getrf(Entry& entry, const void* caller, Integer m, Integer n, void* a, Integer lda, void* ipiv, Integer info) {
  const auto describe = [=](Request& r, auto read) {
    r.m = read(m), r.n = read(n), r.a = a, r.lda = read(lda), r.ipiv = ipiv;
  };
  return call(entry, caller, info, describe, m, n, a, lda, ipiv);
}

/// gesv, or getrs with its `trans`.
int solve(Entry& entry, const void* caller, char* trans, Integer n, Integer nrhs, void* a, Integer lda, void* ipiv,
          void* b, Integer ldb, Integer info) {
  const auto describe = [=](Request& r, auto read) {
    if (trans != nullptr) r.option = *trans;
    r.n = read(n), r.nrhs = read(nrhs), r.a = a, r.lda = read(lda), r.ipiv = ipiv, r.b = b, r.ldb = read(ldb);
  };
  if (entry.routine == Routine::gesv) return call(entry, caller, info, describe, n, nrhs, a, lda, ipiv, b, ldb);
  return call(entry, caller, info, describe, trans, n, nrhs, a, lda, ipiv, b, ldb);
}

int getri(Entry& entry, const void* caller, Integer n, void* a, Integer lda, void* ipiv, void* work, Integer lwork,
          Integer info) {
  const auto describe = [=](Request& r, auto read) {
    r.n = read(n), r.a = a, r.lda = read(lda), r.ipiv = ipiv, r.work = work, r.work_elements = read(lwork);
  };
  return call(entry, caller, info, describe, n, a, lda, ipiv, work, lwork);
}

int gecon(Entry& entry, const void* caller, char* norm, Integer n, void* a, Integer lda, void* anorm, void* rcond,
          void* work, void* other_work, Integer info) {
  const auto describe = [=](Request& r, auto read) {
    r.option = *norm, r.n = read(n), r.a = a, r.lda = read(lda), r.anorm = anorm, r.rcond = rcond;
  };
  return call(entry, caller, info, describe, norm, n, a, lda, anorm, rcond, work, other_work);
}

}  // namespace

#define ENTRY(prefix, routine, suffix, precision)                                                                    \
  static constinit Entry entry{Symbol(#prefix #routine #suffix), original_##prefix##getrf##suffix, Routine::routine, \
                               precision};                                                                           \
  const void* const caller = __builtin_return_address(0)

#define EXPORTED extern "C" [[gnu::visibility("default")]] int

// `x` ends in the letter of precision number `p`.
#define DEFINE_CALLS(x, suffix, p)                                                                                  \
  static constinit Symbol original_##x##getrf##suffix(#x "getrf" #suffix);                                          \
  EXPORTED x##getrf##suffix(Integer m, Integer n, void* a, Integer lda, void* ipiv, Integer info) {                 \
    ENTRY(x, getrf, suffix, p);                                                                                     \
    return getrf(entry, caller, m, n, a, lda, ipiv, info);                                                          \
  }                                                                                                                 \
  EXPORTED x##getrs##suffix(char* trans, Integer n, Integer nrhs, void* a, Integer lda, void* ipiv, void* b,        \
                            Integer ldb, Integer info) {                                                            \
    ENTRY(x, getrs, suffix, p);                                                                                     \
    return solve(entry, caller, trans, n, nrhs, a, lda, ipiv, b, ldb, info);                                        \
  }                                                                                                                 \
  EXPORTED x##gesv##suffix(Integer n, Integer nrhs, void* a, Integer lda, void* ipiv, void* b, Integer ldb,         \
                           Integer info) {                                                                          \
    ENTRY(x, gesv, suffix, p);                                                                                      \
    return solve(entry, caller, nullptr, n, nrhs, a, lda, ipiv, b, ldb, info);                                      \
  }                                                                                                                 \
  EXPORTED x##getri##suffix(Integer n, void* a, Integer lda, void* ipiv, void* work, Integer lwork, Integer info) { \
    ENTRY(x, getri, suffix, p);                                                                                     \
    return getri(entry, caller, n, a, lda, ipiv, work, lwork, info);                                                \
  }                                                                                                                 \
  EXPORTED x##gecon##suffix(char* norm, Integer n, void* a, Integer lda, void* anorm, void* rcond, void* work,      \
                            void* other_work, Integer info) {                                                       \
    ENTRY(x, gecon, suffix, p);                                                                                     \
    return gecon(entry, caller, norm, n, a, lda, anorm, rcond, work, other_work, info);                             \
  }

#define DEFINE_SPELLING(prefix, suffix) \
  DEFINE_CALLS(prefix##s, suffix, 0)    \
  DEFINE_CALLS(prefix##d, suffix, 1)    \
  DEFINE_CALLS(prefix##c, suffix, 2)    \
  DEFINE_CALLS(prefix##z, suffix, 3)

DEFINE_SPELLING(, _)           // conda-forge, Debian, PyTorch, and SciPy's wheels before 1.14
DEFINE_SPELLING(, _64_)        // NumPy 1's wheels
DEFINE_SPELLING(scipy_, _)     // SciPy's wheels
DEFINE_SPELLING(scipy_, _64_)  // NumPy 2's wheels

}  // namespace getrf::preload
