// Borrows the BLAS and LAPACK that the process has loaded, such as NumPy's, under whichever names they have.
#include <optional>
#include <string>

#include "backend/error.hpp"
#include "backend/host/blas_width.h"
#include "backend/host/module.hpp"
#include "lapack/borrowed.hpp"

namespace getrf::lapack {
namespace {

/// What surrounds a routine's name: in PyPI's NumPy 2, its SciPy, its NumPy 1, and everywhere else.
struct Naming {
  std::string prefix, suffix;
};

std::optional<Borrowed> borrow_from(const Module& module, const Naming& naming) {
  const auto find = [&](const std::string& name) {
    return module.find_in_own_libraries((naming.prefix + name + naming.suffix).c_str());
  };
  const auto find_four = [&](Precisions& routines, std::array<const char*, 4> names) {
    for (size_t x = 0; x < names.size(); ++x) {
      if ((routines[x] = find(names[x])) == nullptr) return false;
    }
    return true;
  };
  Borrowed found{};
  if (!find_four(found.getrf2, {"sgetrf2_", "dgetrf2_", "cgetrf2_", "zgetrf2_"}) ||
      !find_four(found.asum, {"sasum_", "dasum_", "scasum_", "dzasum_"}) ||
      !find_four(found.gemm, {"sgemm_", "dgemm_", "cgemm_", "zgemm_"}) ||
      !find_four(found.trsm, {"strsm_", "dtrsm_", "ctrsm_", "ztrsm_"}) ||
      !find_four(found.trsv, {"strsv_", "dtrsv_", "ctrsv_", "ztrsv_"})) {
    return std::nullopt;
  }
  found.openblas_get_config = reinterpret_cast<char* (*)()>(find("openblas_get_config"));
  found.integer_bits = integer_bits_of(reinterpret_cast<decltype(&fortran_dasum)>(found.asum[1]));
  return found;
}

Borrowed find_blas() {
  for (const Naming& naming : {Naming{"scipy_", "64_"}, Naming{"scipy_", ""}, Naming{"", "64_"}, Naming{"", ""}}) {
    std::optional<Borrowed> found;
    const auto has_blas = [&](const char* file) {
      Module module(file);
      found = borrow_from(module, naming);
      return found && module.keep() != nullptr;
    };
    if (any_module_file(has_blas)) return *found;
  }
  throw Error(GETRF_ERROR_SETTING, "the process has loaded no BLAS and LAPACK; install a NumPy that has them");
}

}  // namespace

const Borrowed& borrowed() {
  static const Borrowed found = find_blas();
  return found;
}

}  // namespace getrf::lapack
