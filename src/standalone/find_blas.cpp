// Borrows the BLAS and LAPACK that the process has loaded, such as NumPy's, under whichever names they have.
#include <dlfcn.h>
#include <link.h>

#include <optional>
#include <string>
#include <vector>

#include "backend/error.hpp"
#include "backend/host/blas_width.h"
#include "lapack/borrowed.hpp"

namespace getrf::lapack {
namespace {

/// What surrounds a routine's name: in PyPI's NumPy 2, its SciPy, its NumPy 1, and everywhere else.
struct Naming {
  std::string prefix, suffix;
};

std::optional<Borrowed> borrow_from(void* module, const Naming& naming) {
  const auto find = [&](const std::string& name) {
    return dlsym(module, (naming.prefix + name + naming.suffix).c_str());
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

/// The loader must not be called from inside its own iteration, so this only lists the files.
std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
  const auto add = [](dl_phdr_info* module, size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(module->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &files);
  return files;
}

Borrowed find_blas() {
  for (const Naming& naming : {Naming{"scipy_", "64_"}, Naming{"scipy_", ""}, Naming{"", "64_"}, Naming{"", ""}}) {
    for (const std::string& file : loaded_files()) {
      void* const module = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
      if (module == nullptr) continue;
      if (const auto found = borrow_from(module, naming)) return *found;  // the module stays open
      dlclose(module);
    }
  }
  throw Error(GETRF_ERROR_SETTING, "the process has loaded no BLAS and LAPACK; install a NumPy that has them");
}

}  // namespace

const Borrowed& borrowed() {
  static const Borrowed found = find_blas();
  return found;
}

}  // namespace getrf::lapack
