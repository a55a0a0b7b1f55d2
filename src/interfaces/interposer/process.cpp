// This runs in every process that inherits LD_PRELOAD, so it has no constructors and needs only the C library. It takes
// no lock, since LU may be called from a module's constructor, under the loader's own.
#include "interfaces/interposer/process.hpp"

#include <gnu/lib-names.h>
#include <unistd.h>

#include <cfenv>
#include <cstdlib>
#include <cstring>
#include <new>

#include "backend/host/module.hpp"
#include "interfaces/failure.hpp"

namespace getrf::interposer {
namespace {

const char* file_holding(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 ? found.dli_fname : "";
}

const char* own_file() { return file_holding(reinterpret_cast<void*>(&file_holding)); }

/// Null in place of one of our own definitions. The process may have the shim of the other integer width too.
void* unless_ours(void* function) {
  const char* const file = file_holding(function);
  return file == own_file() || std::strstr(file, "/libgetrf_lapack") != nullptr ? nullptr : function;
}

bool is_loaded_before(const char* file, const char* other) {
  bool found = false;
  any_module_file([&](const char* next) {
    found = std::strcmp(next, file) == 0;
    return found || std::strcmp(next, other) == 0;
  });
  return found;
}

constinit std::atomic<unsigned> notices = 1;  // that libgetrf may have been loaded
constinit std::atomic<bool> load_has_failed = false;
constinit std::array<char, 512> load_error{};

#ifdef GETRF_SONAME

constinit std::atomic<const Server*> found_server = nullptr;

void* open_libgetrf() {
  if (void* const library = dlopen(GETRF_SONAME, RTLD_LAZY)) return library;
  // A sanitizer calls dlopen in our place, and so without our run path.
  const char* const file = own_file();
  const char* const slash = std::strrchr(file, '/');
  std::array<char, PATH_MAX> path{};
  const int folder = slash != nullptr ? static_cast<int>(slash + 1 - file) : 0;
  static_cast<void>(std::snprintf(path.data(), path.size(), "%.*s%s", folder, file, GETRF_SONAME));
  return dlopen(path.data(), RTLD_LAZY);
}

/// Null after a failure.
const Server* load_server() {
  if (found_server != nullptr) return found_server;
  // Its BLAS may start threads, which would inherit the program's floating-point traps.
  void* const libm = dlopen(LIBM_SO, RTLD_LAZY);
  fenv_t environment;
  if (libm != nullptr) reinterpret_cast<decltype(&feholdexcept)>(dlsym(libm, "feholdexcept"))(&environment);
  void* const library = open_libgetrf();
  void* const found = library != nullptr ? dlsym(library, GETRF_SERVER) : nullptr;
  if (found != nullptr) found_server = static_cast<const Server*>(found);
  if (found == nullptr && !load_has_failed.exchange(true))
    static_cast<void>(std::snprintf(load_error.data(), load_error.size(), "%s", dlerror()));
  if (libm != nullptr) reinterpret_cast<decltype(&fesetenv)>(dlsym(libm, "fesetenv"))(&environment);
  return found_server;
}

const Server* loaded_server() {
  static constinit std::atomic<unsigned> notices_seen = 0;
  if (const unsigned count = notices; count != notices_seen) {
    void* const found = Module(GETRF_SONAME).find_in_own_libraries(GETRF_SERVER);
    if (found != nullptr) found_server = static_cast<const Server*>(found);
    notices_seen = count;
    dlerror();
  }
  return found_server;
}

#else  // The static form is linked with libgetrf.

const Server* load_server() { return &server; }
const Server* loaded_server() { return &server; }

#endif

}  // namespace

void* Symbol::search(const void* caller) const {
  // The caller has the static library, from which our definition has kept the linker from taking the routine.
  if (vendor_ != nullptr && vendor_->linked_get_stream != nullptr &&
      file_holding(reinterpret_cast<void*>(vendor_->linked_get_stream)) == file_holding(caller))
    return nullptr;
  void* const global = unless_ours(dlsym(RTLD_NEXT, name));
  void* own = unless_ours(Module::holding(caller).find_in_own_libraries(name));
  if (global != nullptr && own != nullptr) {
    const char* const file = file_holding(global);
    const bool may_be_other_version = vendor_ != nullptr && std::strstr(file, vendor_->file) != nullptr;
    const bool came_too_late =
        is_loaded_before(file_holding(caller), file) && is_loaded_before(file_holding(own), file);
    return may_be_other_version || came_too_late ? own : global;
  }
  if (global != nullptr) return global;
  // A LAPACK that libgetrf brings into a process without one is not the program's, and may have other integers.
  static constinit std::atomic<bool> had_no_lapack = false;
  if (own != nullptr || (had_no_lapack && vendor_ == nullptr)) return own;
  // Generated code, a foreign function interface and a tail call leave an address that tells nothing.
  any_module_file([&](const char* file) {
    if (*file != '\0') own = unless_ours(Module(file).find_in_own_libraries(name));
    return own != nullptr;
  });
  if (own == nullptr && vendor_ == nullptr) had_no_lapack = true;
  return own;
}

const Binding& Symbol::add_binding(const void* caller, Binding& spare) {
  void* const memory = std::malloc(sizeof(Binding));
  auto* const binding = new (memory != nullptr ? memory : &spare) Binding{caller, search(caller), bindings_};
  // Or another module could come to lie at either address.
  Module::holding(caller).keep();
  Module::holding(binding->original).keep();
  while (memory != nullptr && !bindings_.compare_exchange_weak(binding->next, binding)) continue;
  dlerror();  // or the program's would tell of what we have looked for
  return *binding;
}

bool has_settings() {
  // Only libgetrf knows their values, and a bad one of any variable gets a warning.
  static constinit std::atomic<int> variables = -1;
  if (variables < 0) {
    int count = 0;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
      count += std::strncmp(*entry, "GETRF_", std::strlen("GETRF_")) == 0 ? 1 : 0;
    variables = count;
  }
  const Server* const loaded = loaded_server();
  return variables > 0 || (loaded != nullptr && loaded->thread_has_handle());
}

Result offer(const Request& request) {
  if (load_has_failed && request.has_original) return {};
  if (const Server* const loaded = load_server()) {
    const Result result = loaded->serve(request);
    dlerror();  // CUDA looks for libraries too
    return result;
  }
  if (!request.has_original) return {Outcome::failed, GETRF_ERROR_INTERNAL, load_error.data()};
  failure::warn_once(GETRF_ERROR_INTERNAL, load_error.data(), "the program's own routine");
  return {};
}

}  // namespace getrf::interposer

/// libgetrf calls this when it is loaded.
extern "C" [[gnu::visibility("default")]] void getrf_lapack_notice_libgetrf() { ++getrf::interposer::notices; }
