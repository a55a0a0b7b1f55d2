// LAPACK's LU routines, under their usual names and under those that NumPy's and SciPy's wheels give them.
#include "backend/host/blas_width.h"
#include "backend/host/module.hpp"
#include "interfaces/failure.hpp"
#include "interfaces/interposer/process.hpp"

// The weak reference makes the linker export a program's own xerbla, as LAPACK's would.
extern "C" [[gnu::weak]] void xerbla_(const char* routine, const int64_t* position, size_t routine_length);

namespace getrf::interposer {
namespace {

/// A symbol such as scipy_dgesv_64_, in its three parts.
struct Spelling {
  explicit Spelling(const char* symbol)
      : prefix(std::strstr(symbol, "scipy_") == symbol ? "scipy_" : ""),
        routine(symbol + std::strlen(prefix)),
        suffix(std::strchr(routine, '_')) {}

  /// Another routine of the same LAPACK.
  [[nodiscard]] std::array<char, 32> of(const char* name) const {
    std::array<char, 32> text{};
    static_cast<void>(std::snprintf(text.data(), text.size(), "%s%s%s", prefix, name, suffix));
    return text;
  }

  const char *prefix, *routine, *suffix;
};

/// Without an original, the name or else the caller's BLAS tells, or else the width that the program has linked.
int assumed_integer_bytes(const Spelling& spelling, const void* caller) {
  if (std::strcmp(spelling.suffix, "_64_") == 0) return 8;
  if (*spelling.prefix != '\0') return 4;
  void* const dasum = Module::holding(caller).find("dasum_");
  return dasum != nullptr ? integer_bits_of(reinterpret_cast<decltype(&fortran_dasum)>(dasum)) / 8
                          : int{sizeof(getrf_int_t)};
}

/// Has the original's library factor the matrix [0], and sees how much of info it writes. Gives 0 if it has no getrf.
int probed_integer_bytes(const Spelling& spelling, size_t precision, const void* original) {
  const auto name = spelling.of(std::array{"sgetrf", "dgetrf", "cgetrf", "zgetrf"}[precision]);
  void* const getrf = Module::holding(original).find_in_own_libraries(name.data());
  if (getrf == nullptr) return 0;
  int64_t one = 1, pivot = 0, info = -1;
  std::array<double, 2> zero{};
  reinterpret_cast<void (*)(Word, Word, Word, Word, Word, Word)>(getrf)(&one, &one, &zero, &one, &pivot, &info);
  return info < 0 ? 4 : 8;
}

/// The xerbla that the caller's own LAPACK would call, or else libgetrf's.
void call_xerbla(const Request& request, const Binding& binding, int64_t position) {
  const Spelling spelling(request.symbol);
  const auto symbol = spelling.of("xerbla");
  void* xerbla = std::strcmp(symbol.data(), "xerbla_") == 0 ? reinterpret_cast<void*>(xerbla_) : nullptr;
  if (xerbla == nullptr) xerbla = Module::holding(binding.caller).find(symbol.data());
  if (xerbla == nullptr) xerbla = Module::holding(binding.original).find(symbol.data());
#ifdef GETRF_SONAME
  if (xerbla == nullptr) xerbla = Module(GETRF_SONAME).find(symbol.data());
#endif
  dlerror();
  std::array<char, 7> name{"      "};
  for (int i = 0; i < 6 && spelling.routine[i] != '_'; ++i) name[i] = static_cast<char>(spelling.routine[i] & ~0x20);
  // From a little-endian address, both integer widths read the same position.
  if (xerbla != nullptr) reinterpret_cast<decltype(&xerbla_)>(xerbla)(name.data(), &position, name.size() - 1);
}

/// Fills the results with NaN, and the pivots with no exchanges. Returns the position of the first, counted from 1.
template <class R>
int spoil_results(const Request& request) {
  int first = 0;
  for (int i = request.routine.size - 1; i >= 0; --i) {
    if (!request.is_result(i)) continue;
    first = i + 1;
    const Role role = request.routine.parameters[i].role;
    const View<R> a = request.array<R>(i);
    if (a.data == nullptr || a.empty() || a.ld < a.m || request.is_query()) continue;
    if (role == Role::pivots) {
      for (int64_t row = 0; row < a.m; ++row) store_integer(a.data, request.integer_bytes, row, row + 1);
    } else {
      const int parts = role == Role::elements && request.precision >= 2 ? 2 : 1;
      failure::fill_with_nan(View<R>{a.data, parts * a.m, a.n, parts * a.ld});
    }
  }
  return first;
}

/// False leaves the call to the original.
bool is_served(Request request, const Binding& binding) {
  request.has_original = binding.original != nullptr;
  if (binding.integer_bytes == 0) {
    const Spelling spelling(request.symbol);
    binding.integer_bytes = request.has_original ? probed_integer_bytes(spelling, request.precision, binding.original)
                                                 : assumed_integer_bytes(spelling, binding.caller);
    dlerror();
  }
  request.integer_bytes = binding.integer_bytes;
  Result result = request.integer_bytes != 0 ? offer(request) : Result{};
  if (result.outcome == Outcome::declined) return false;
  if (result.outcome == Outcome::failed) {
    failure::print(request.symbol, result.cause);
    const int blamed = request.precision % 2 == 0 ? spoil_results<float>(request) : spoil_results<double>(request);
    const bool raised = failure::raise_in_python(binding.caller, request.symbol, result.cause);
    result = raised ? Result{Outcome::done} : Result{Outcome::bad_argument, -blamed};
  }
  if (void* const info = request.argument(Role::info)) store_integer(info, request.integer_bytes, 0, result.info);
  if (result.outcome == Outcome::bad_argument) call_xerbla(request, binding, -result.info);
  return true;
}

/// Whether the GPU may be used for this call, which is large enough for it.
bool may_start_gpu(Request& request) {
  static constinit std::atomic<int64_t> elements = 0;
  request.pays_for_start = runtime::pays_for_starting(request.problem(), elements);
  const bool may_start = request.pays_for_start || Module("libcuda.so.1").keep() != nullptr;
  dlerror();
  return may_start;
}

[[gnu::always_inline]] inline std::optional<int> intercept_lapack(Request& request, const Binding& binding) {
  const bool is_large = runtime::offloads(request.problem(), {}) && !request.is_query();
  const bool is_offered = (is_large && may_start_gpu(request)) || binding.original == nullptr || has_settings();
  return is_offered && is_served(request, binding) ? std::optional(0) : std::nullopt;
}

}  // namespace

#define DEFINE(name, routine, precision) GETRF_INTERPOSE(name, intercept_lapack, routine, precision, nullptr)

#define DEFINE_PRECISION(x, suffix, precision, gesvx_routine) \
  DEFINE(x##getrf##suffix, getrf, precision)                  \
  DEFINE(x##getrs##suffix, getrs, precision)                  \
  DEFINE(x##gesv##suffix, gesv, precision)                    \
  DEFINE(x##getri##suffix, getri, precision)                  \
  DEFINE(x##gecon##suffix, gecon, precision)                  \
  DEFINE(x##geequ##suffix, geequ, precision)                  \
  DEFINE(x##gerfs##suffix, gerfs, precision)                  \
  DEFINE(x##gbtrf##suffix, gbtrf, precision)                  \
  DEFINE(x##gbtrs##suffix, gbtrs, precision)                  \
  DEFINE(x##gbsv##suffix, gbsv, precision)                    \
  DEFINE(x##gesvx##suffix, gesvx_routine, precision)

#define DEFINE_SPELLING(prefix, suffix)                 \
  DEFINE_PRECISION(prefix##s, suffix, 0, real_gesvx)    \
  DEFINE_PRECISION(prefix##d, suffix, 1, real_gesvx)    \
  DEFINE_PRECISION(prefix##c, suffix, 2, complex_gesvx) \
  DEFINE_PRECISION(prefix##z, suffix, 3, complex_gesvx) \
  DEFINE(prefix##dsgesv##suffix, dsgesv, 1)             \
  DEFINE(prefix##zcgesv##suffix, zcgesv, 3)

DEFINE_SPELLING(, _)           // conda-forge, Debian, PyTorch, and SciPy's wheels before 1.14
DEFINE_SPELLING(, _64_)        // NumPy 1's wheels
DEFINE_SPELLING(scipy_, _)     // SciPy's wheels
DEFINE_SPELLING(scipy_, _64_)  // NumPy 2's wheels

}  // namespace getrf::interposer
