// Searches the modules of the process. Nothing here waits for a lock of ours around a call of the loader, since LU may
// be called from a module's constructor, under the loader's own lock.
#include "lapack/program.hpp"

#include "backend/host/floating_point.hpp"
#include "backend/host/module.hpp"
#include "lapack/borrowed.hpp"

// Makes the linker export a program's own xerbla, as a reference from LAPACK would.
#pragma weak xerbla_

namespace getrf::lapack {
namespace {

constinit std::atomic<const Borrowed*> borrowed_libraries = nullptr;
constinit std::atomic<bool> has_libgetrf = false;
constinit std::atomic<unsigned> notices = 1, notices_seen = 0;  // that libgetrf may have been loaded

bool has_other_integers(const Module& module) {
  auto* const dasum = reinterpret_cast<decltype(&fortran_dasum)>(module.find("dasum_"));
  return dasum != nullptr && integer_bits_of(dasum) != 8 * sizeof(getrf_int_t);
}

/// Takes the module's BLAS and LAPACK for good, if they have all that we call, with its OpenMP runtime if it has one.
bool borrow_from(const Module& module) {
  bool complete = !has_other_integers(module);
  const auto take = [&]<class Function>(Function*& function, const char* name) {
    void* const address = complete ? module.find(name) : nullptr;
    if (address != nullptr) Module::holding(address).keep();
    function = reinterpret_cast<Function*>(address);
    return address != nullptr;
  };
  const auto take_four = [&](Precisions& routines, std::array<const char*, 4> names) {
    for (size_t x = 0; x < names.size(); ++x) complete = take(routines[x], names[x]);
  };
  Borrowed found{};
  take_four(found.getrf2, {"sgetrf2_", "dgetrf2_", "cgetrf2_", "zgetrf2_"});
  take_four(found.asum, {"sasum_", "dasum_", "scasum_", "dzasum_"});
  take_four(found.gemm, {"sgemm_", "dgemm_", "cgemm_", "zgemm_"});
  take_four(found.trsm, {"strsm_", "dtrsm_", "ctrsm_", "ztrsm_"});
  take_four(found.trsv, {"strsv_", "dtrsv_", "ctrsv_", "ztrsv_"});
  if (!complete) return false;
  take(found.openblas_get_config, "openblas_get_config");
  if (take(found.get_level, "omp_get_level") && take(found.get_max_threads, "omp_get_max_threads") &&
      take(found.get_num_threads, "omp_get_num_threads") && take(found.get_thread_num, "omp_get_thread_num") &&
      take(found.in_parallel, "omp_in_parallel") && take(found.set_num_threads, "omp_set_num_threads")) {
    take(found.parallel, "GOMP_parallel");
  }
  static const Borrowed first = found;
  borrowed_libraries = &first;
  return true;
}

/// For a caller that has no BLAS, such as generated code or a foreign function interface.
bool borrow_from_any_module() {
  return any_module_file([](const char* file) { return borrow_from(Module(file)); });
}

/// A process with no LAPACK at all gets the one that libgetrf was built with.
void load_libgetrf() {
  const host::WithoutTraps for_the_threads_of_its_blas;
  if (dlopen(GETRF_SONAME, RTLD_LAZY) == nullptr) return;
  has_libgetrf = true;
  borrow_from(Module(GETRF_SONAME));
}

}  // namespace

bool integers_match(const void* caller) {
  if (const unsigned count = notices; count != notices_seen) {
    if (Module(GETRF_SONAME).keep() != nullptr) has_libgetrf = true;
    notices_seen = count;
  }
  static constinit std::array<std::atomic<const void*>, 251> matching_callers{};
  auto& known = matching_callers[reinterpret_cast<uintptr_t>(caller) % matching_callers.size()];
  if (known == caller) return true;

  const Module module = Module::holding(caller);
  const bool match = !has_other_integers(module);
  if (match && !has_blas() && !borrow_from(module) && !borrow_from_any_module()) load_libgetrf();
  if (match && has_blas()) known = caller;
  return match;
}

void clear_loader_error() { dlerror(); }

bool has_blas() { return borrowed_libraries != nullptr; }

const Borrowed& borrowed() { return *borrowed_libraries; }

Xerbla find_xerbla(const void* caller) {
  if (xerbla_ != nullptr) return xerbla_;
  void* found = Module::holding(caller).find("xerbla_");
  if (found == nullptr && has_blas()) found = Module::holding(borrowed().getrf2[0]).find("xerbla_");
  clear_loader_error();
  return reinterpret_cast<Xerbla>(found);
}

void* find_in_libgetrf(const char* name) { return has_libgetrf ? Module(GETRF_SONAME).find(name) : nullptr; }

}  // namespace getrf::lapack

extern "C" [[gnu::visibility("default")]] void getrf_lapack_notice_libgetrf() { ++getrf::lapack::notices; }
