// Every LAPACK routine of the interposer in every precision: in a program that traps, with misaligned arrays, and under
// the other names and integers. Usage: lapack_callers traps|misaligned|spellings
#include <dlfcn.h>
#include <getrf/getrf.h>
#include <omp.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "expect.h"

using Int = getrf_int_t;
using P = const void*;

namespace {

/// An array that starts `offset` bytes past an aligned address.
template <class T>
class Array {
 public:
  Array(size_t count, size_t offset) : count_(count), offset_(offset), bytes_(count * sizeof(T) + offset) {
    for (size_t i = 0; i < count; ++i) set(i, T(7));
  }
  void set(size_t i, T value) { std::memcpy(&bytes_[offset_ + i * sizeof(T)], &value, sizeof value); }
  T operator[](size_t i) const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bytes_[offset_ + i * sizeof(T)], sizeof value);
    return value;
  }
  [[nodiscard]] size_t size() const { return count_; }
  operator P() const { return &bytes_[offset_]; }

 private:
  size_t count_, offset_;
  std::vector<char> bytes_;
};

enum class Kind { plain, singular, tiny_pivots, infinite };
using Results = std::vector<std::complex<double>>;

/// Returns all the arrays as each routine has left them. Its own arithmetic raises no exception but inexact.
template <class T, class Integer = Int>
Results call_every_routine(Integer n, Kind kind, size_t offset = 0, const char* prefix = "", const char* suffix = "_") {
  using R = decltype(std::real(T()));
  constexpr bool is_complex = !std::is_same_v<T, R>;
  constexpr int precision = (is_complex ? 2 : 0) + (sizeof(R) == 8 ? 1 : 0);
  const Integer nrhs = n, ld = n + 1, lwork = 4 * n;
  Array<T> a(ld * n, offset), af = a, b = a, x = a, work(lwork, offset);
  Array<R> r(n, offset), c = r, ferr = r, berr = r, anorm(1, offset), rcond = anorm, rowcnd = anorm, colcnd = anorm;
  Array<R> amax = anorm, rwork(2 * n, offset);
  Array<Integer> ipiv(n, offset), info(1, offset), iter = info;
  const auto fill = [&] {
    for (Int j = 0; j < n; ++j) {
      for (Int i = 0; i < n; ++i) {
        // The largest entries are on the antidiagonal, so that rows are exchanged.
        const bool is_pivot = i + j == n - 1;
        R entry = static_cast<R>(is_pivot ? 4 * n : (i + 2 * j) % 3 + 1);
        if (kind == Kind::singular && j == 1) entry = 0;
        if (kind == Kind::tiny_pivots) entry = is_pivot ? std::numeric_limits<R>::min() : static_cast<R>(i + j < n);
        if (kind == Kind::infinite && i == n - 1) entry = std::numeric_limits<R>::infinity();
        a.set(i + j * ld, entry);
        b.set(i + j * ld, static_cast<R>(j == 0 ? 0 : (i + j) % 5));
      }
    }
  };
  Results results;
  const auto call = [&](const char* routine, const auto&... arguments) {
    void* const function = dlsym(RTLD_DEFAULT, (std::string(prefix) + "sdcz"[precision] + routine + suffix).c_str());
    EXPECT(function != nullptr);
    reinterpret_cast<void (*)(decltype(P(arguments))..., P)>(function)(arguments..., info);
    EXPECT(kind == Kind::plain ? info[0] == 0 : info[0] >= 0);
    const auto keep = [&](const auto& array) {
      for (size_t i = 0; i < array.size(); ++i) results.emplace_back(array[i]);
    };
    if (kind == Kind::plain) {
      std::apply([&](const auto&... arrays) { (keep(arrays), ...); },
                 std::tie(a, af, b, x, work, r, c, ferr, berr, rcond, rowcnd, colcnd, amax, rwork, ipiv, iter));
    }
  };

  fill();
  call("geequ", &n, &n, a, &ld, r, c, rowcnd, colcnd, amax);
  af = a, x = b;
  call("getrf", &n, &n, af, &ld, ipiv);
  call("getrs", "N", &n, &nrhs, af, &ld, ipiv, x, &ld);
  call("gerfs", "N", &n, &nrhs, a, &ld, af, &ld, ipiv, b, &ld, x, &ld, ferr, berr, work, rwork);
  call("gecon", "I", &n, af, &ld, anorm, rcond, work, rwork);
  call("getri", &n, af, &ld, ipiv, work, &lwork);
  char equed = 'N';
  for (const char* fact : {"E", "F"}) {
    call("gesvx", fact, "T", &n, &nrhs, a, &ld, af, &ld, ipiv, &equed, r, c, b, &ld, x, &ld, rcond, ferr, berr, work,
         rwork);
    if (kind == Kind::plain) equed = 'B';
    if (kind != Kind::plain) break;
  }
  fill();
  if constexpr (precision == 1) call("sgesv", &n, &nrhs, a, &ld, ipiv, b, &ld, x, &ld, work, work, iter);
  if constexpr (precision == 3) call("cgesv", &n, &nrhs, a, &ld, ipiv, b, &ld, x, &ld, work, work, rwork, iter);
  fill();
  call("gesv", &n, &nrhs, a, &ld, ipiv, b, &ld);

  // The same array as a band, whose diagonal is made to dominate.
  const Integer kl = n / 3, ku = n - 2 * kl;
  const auto fill_band = [&] {
    fill();
    for (Int j = 0; j < n && kind == Kind::plain; ++j) a.set(kl + ku + j * ld, static_cast<R>(16 * n));
  };
  fill_band();
  call("gbtrf", &n, &n, &kl, &ku, a, &ld, ipiv);
  call("gbtrs", "T", &n, &kl, &ku, &nrhs, a, &ld, ipiv, b, &ld);
  fill_band();
  call("gbsv", &n, &kl, &ku, &nrhs, a, &ld, ipiv, b, &ld);
  return results;
}

void in_every_precision(auto work) {
  work(float{});
  work(double{});
  work(std::complex<float>{});
  work(std::complex<double>{});
}

/// A BLAS may choose its kernel by the address.
bool are_close(const Results& a, const Results& b) {
  return std::ranges::equal(a, b, [](auto x, auto y) { return std::abs(x - y) <= 1e-3 * std::max(1.0, std::abs(x)); });
}

void misaligned() {
  in_every_precision([]<class T>(T) {
    for (const Int n : {2, 37}) {
      const Results aligned = call_every_routine<T>(n, Kind::plain);
      const Results shifted = call_every_routine<T>(n, Kind::plain, alignof(T) / 2);
      EXPECT(are_close(aligned, shifted));
    }
  });

  // The C API, and with it the Fortran module and MAGMA's calls, takes such matrices too.
  Array<double> a(4, 4), b(2, 4);
  for (const size_t i : {0, 1, 2, 3}) a.set(i, static_cast<double>(i + 1));
  b.set(0, 9), b.set(1, 14);
  const auto address = [](P array) { return static_cast<double*>(const_cast<void*>(array)); };
  Int ipiv[2], info = 0;
  EXPECT(getrf_dgesv(2, 1, address(a), 2, ipiv, address(b), 2, &info) == 0);
  EXPECT(a[0] == 2 && a[1] == 0.5 && a[2] == 4 && a[3] == 1 && b[0] == 3 && b[1] == 2);
}

void spellings() {
  in_every_precision([]<class T>(T) {
    const Results usual = call_every_routine<T>(Int{5}, Kind::plain);
    EXPECT(are_close(usual, call_every_routine<T>(int32_t{5}, Kind::plain, 0, "scipy_", "_")));
    for (const char* prefix : {"", "scipy_"})
      EXPECT(are_close(usual, call_every_routine<T>(int64_t{5}, Kind::plain, 0, prefix, "_64_")));
  });
}

constexpr int enabled = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

bool is_as_the_program_left_it() { return fegetexcept() == enabled && std::fetestexcept(enabled | FE_UNDERFLOW) == 0; }

void ignore_progress(double /*fraction*/, void* /*data*/) {}

void traps(getrf_handle_t handle) {
  std::feclearexcept(FE_ALL_EXCEPT);
  if (feenableexcept(enabled) == -1) std::exit(GETRF_SKIP_STATUS);
  // OpenMP starts its threads in the first call that needs them, and later calls find them with the program's traps.
  in_every_precision([]<class T>(T) {
    for (const Kind kind : {Kind::plain, Kind::singular, Kind::tiny_pivots, Kind::infinite}) {
      for (const Int n : {2, 90}) call_every_routine<T>(n, kind);
#pragma omp parallel
      EXPECT(is_as_the_program_left_it());
    }
  });

  // A panel that is tall enough for the library's own threads.
  const Int m = 20000, n = 32;
  std::vector<double> tall(m * n, std::numeric_limits<double>::infinity());
  std::vector<Int> ipiv(n);
  Int info = 0;
  const auto check_and_count = [](double /*fraction*/, void* count) {
    EXPECT(is_as_the_program_left_it());
    ++*static_cast<int*>(count);
  };
  int reports = 0;
  EXPECT(getrf_set_progress(handle, check_and_count, &reports) == 0);
  EXPECT(getrf_dgetrf(m, n, tall.data(), m, ipiv.data(), &info) == 0 && std::isnan(tall.back()));
  EXPECT(reports > 0 && getrf_set_progress(handle, ignore_progress, nullptr) == 0);
#pragma omp parallel
  EXPECT(is_as_the_program_left_it());

  // Without traps, a Fortran program would report these flags when it stops. Its own stay raised.
  fedisableexcept(enabled);
  std::feraiseexcept(FE_UNDERFLOW);
  call_every_routine<double>(Int{2}, Kind::singular);
  call_every_routine<double>(Int{2}, Kind::infinite);
  EXPECT(std::fetestexcept(enabled | FE_UNDERFLOW) == FE_UNDERFLOW);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scenario = argc == 2 ? argv[1] : "";
  EXPECT(scenario == "traps" || scenario == "misaligned" || scenario == "spellings");
  // Only libgetrf can report progress, so it gets the small calls too.
  getrf_handle_t handle = nullptr;
  EXPECT(getrf_create(&handle) == 0 && getrf_set_progress(handle, ignore_progress, nullptr) == 0 &&
         getrf_use(handle) == 0);
  scenario == "traps" ? traps(handle) : scenario == "misaligned" ? misaligned() : spellings();
  return getrf_destroy(handle) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
