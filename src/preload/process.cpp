// This runs in every process that inherits LD_PRELOAD, so it has no constructors and needs only the C library.
#include "preload/process.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "backend/host/module.hpp"

namespace getrf::preload {
namespace {

const char* file_holding(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 ? found.dli_fname : "";
}

/// Null in place of one of our own definitions.
void* unless_ours(void* function) {
  return file_holding(function) == file_holding(reinterpret_cast<void*>(&unless_ours)) ? nullptr : function;
}

bool is_loaded_before(const char* file, const char* other) {
  bool found = false;
  any_module_file([&](const char* next) {
    found = std::strcmp(next, file) == 0;
    return found || std::strcmp(next, other) == 0;
  });
  return found;
}

Outcome decline(const Request* /*request*/) { return Outcome::declined; }

decltype(&getrf_private_serve) load_libgetrf() {
  void* const library = dlopen(GETRF_SONAME, RTLD_LAZY);
  void* const function = library != nullptr ? dlsym(library, "getrf_private_serve") : nullptr;
  if (function != nullptr) return reinterpret_cast<decltype(&getrf_private_serve)>(function);
  static_cast<void>(std::fprintf(stderr, "getrf: warning: %s; the program's own routines do the work\n", dlerror()));
  return decline;
}

}  // namespace

void* Symbol::search(const void* caller) const {
  void* const global = dlsym(RTLD_NEXT, name_);
  void* own = unless_ours(Module::holding(caller).find_in_own_libraries(name_));
  if (global != nullptr && own != nullptr) {
    const char* const file = file_holding(global);
    const bool may_be_other_version = versioned_file_ != nullptr && std::strstr(file, versioned_file_) != nullptr;
    const bool came_too_late =
        is_loaded_before(file_holding(caller), file) && is_loaded_before(file_holding(own), file);
    return may_be_other_version || came_too_late ? own : global;
  }
  if (global != nullptr) return global;
  // Generated code, a foreign function interface and a tail call leave an address that tells nothing.
  any_module_file([&](const char* file) {
    if (own == nullptr && *file != '\0') own = unless_ours(Module(file).find_in_own_libraries(name_));
    return own != nullptr;
  });
  return own;
}

void* Symbol::find(const void* caller) {
  for (const Binding* binding = bindings_; binding != nullptr; binding = binding->next) {
    if (binding->caller == caller) return binding->function;
  }
  void* const function = search(caller);
  if (function == nullptr) {
    static_cast<void>(std::fprintf(stderr, "getrf: %s failed: the program has loaded no library with it\n", name_));
  } else if (void* const memory = std::malloc(sizeof(Binding))) {
    // Or another module could come to lie at either address.
    Module::holding(caller).keep();
    Module::holding(function).keep();
    auto* const binding = new (memory) Binding{caller, function, bindings_};
    while (!bindings_.compare_exchange_weak(binding->next, binding)) continue;
  }
  dlerror();  // or the program's would tell of what we have looked for
  return function;
}

bool concerns_libgetrf(const Request& request) {
  // libgetrf reads their values.
  static constinit std::atomic<int> has_settings = -1;
  if (has_settings < 0)
    has_settings = std::getenv("GETRF_LOG") != nullptr || std::getenv("GETRF_OFFLOAD_MIN") != nullptr;
  return has_settings == 1 || is_worth_serving(request);
}

Outcome offer_to_libgetrf(const Request& request) {
  static constinit std::atomic<decltype(&getrf_private_serve)> serve = nullptr;
  if (serve == nullptr) serve = load_libgetrf();
  const Outcome outcome = serve.load()(&request);
  dlerror();
  return outcome;
}

}  // namespace getrf::preload
