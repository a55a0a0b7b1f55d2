// The modules that the process has loaded. This needs only the C library, since the interposer uses it too.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdio>
#include <memory>

namespace getrf {

/// A module that was loaded already. Empty stands for the global scope alone.
class Module {
 public:
  Module() = default;
  explicit Module(const char* file) : handle_(dlopen(file, RTLD_LAZY | RTLD_NOLOAD)) {}

  static Module holding(const void* address) {
    Dl_info found{};
    return dladdr(address, &found) != 0 ? Module(found.dli_fname) : Module();
  }

  /// What the name means to the module: the global scope comes before its own libraries.
  [[nodiscard]] void* find(const char* name) const {
    void* const global = dlsym(RTLD_DEFAULT, name);
    return global != nullptr ? global : find_in_own_libraries(name);
  }

  [[nodiscard]] void* find_in_own_libraries(const char* name) const {
    return handle_ ? dlsym(handle_.get(), name) : nullptr;
  }

  /// Never closes the module, so that it stays loaded.
  void* keep() { return handle_.release(); }

 private:
  struct Close {
    void operator()(void* handle) const { dlclose(handle); }
  };
  std::unique_ptr<void, Close> handle_;
};

/// Whether `holds` is true of a module's file, in the order of loading. The program's own name is empty.
template <class Predicate>
bool any_module_file(Predicate holds) {
  struct Search {
    int to_skip;
    std::array<char, PATH_MAX> file;
  } search{};
  // One module a pass, since the loader must not be called from inside its iteration.
  const auto copy_name = [](dl_phdr_info* module, size_t /*size*/, void* data) {
    auto& [to_skip, file] = *static_cast<Search*>(data);
    return to_skip-- > 0 ? 0 : 1 + std::snprintf(file.data(), file.size(), "%s", module->dlpi_name);
  };
  for (int index = 0;; ++index) {
    search.to_skip = index;
    if (dl_iterate_phdr(copy_name, &search) == 0) return false;
    if (holds(search.file.data())) return true;
  }
}

}  // namespace getrf
