// AddressSanitizer replaces __cxa_throw, and looks for the real one only when the program starts. In a C or Fortran
// program into which the shim loads the C++ runtime later, its replacement aborts. So libgetrf's exceptions go past it.
#include <cxxabi.h>

#include "backend/host/module.hpp"

using Throw = void(void* exception, void* type, void (*destroy)(void*));
extern "C" Throw __real___cxa_throw;

// At load, since the loader's lock must not be taken under one of libgetrf's.
static Throw* const own_throw = reinterpret_cast<Throw*>(
    getrf::Module::holding(reinterpret_cast<void*>(abi::__cxa_free_exception)).find_in_own_libraries("__cxa_throw"));

extern "C" void __wrap___cxa_throw(void* exception, void* type, void (*destroy)(void*)) {
  (own_throw != nullptr ? own_throw : __real___cxa_throw)(exception, type, destroy);
}
