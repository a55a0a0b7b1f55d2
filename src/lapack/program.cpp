// Searches the modules of the process. Nothing here waits for a lock of ours around a call of the loader, since LU may
// be called from a module's constructor, under the loader's own lock.
#include "lapack/program.hpp"

#include "backend/host/floating_point.hpp"
#include "backend/host/module.hpp"

// Makes the linker export a program's own xerbla, as a reference from LAPACK would.
#pragma weak xerbla_

namespace getrf::lapack {
namespace {

constinit std::atomic<const void*> in_lapack = nullptr;
constinit std::atomic<bool> has_libgetrf = false;
constinit std::atomic<unsigned> notices = 1, notices_seen = 0;  // that libgetrf may have been loaded

bool has_other_integers(const Module& module) {
  auto* const dasum = reinterpret_cast<decltype(&fortran_dasum)>(module.find("dasum_"));
  return dasum != nullptr && integer_bits_of(dasum) != 8 * sizeof(getrf_int_t);
}

/// Keeps the module's LAPACK loaded for good, if it has one.
bool borrow_from(const Module& module) {
  void* const getrf2 = has_other_integers(module) ? nullptr : module.find("dgetrf2_");
  if (getrf2 == nullptr) return false;
  Module::holding(getrf2).keep();
  in_lapack = getrf2;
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

bool has_blas() { return in_lapack != nullptr; }

Xerbla find_xerbla(const void* caller) {
  if (xerbla_ != nullptr) return xerbla_;
  void* found = Module::holding(caller).find("xerbla_");
  if (found == nullptr && has_blas()) found = Module::holding(in_lapack).find("xerbla_");
  clear_loader_error();
  return reinterpret_cast<Xerbla>(found);
}

void* find_in_libgetrf(const char* name) { return has_libgetrf ? Module(GETRF_SONAME).find(name) : nullptr; }

}  // namespace getrf::lapack

extern "C" [[gnu::visibility("default")]] void getrf_lapack_notice_libgetrf() { ++getrf::lapack::notices; }
