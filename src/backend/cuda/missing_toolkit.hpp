#pragma once

#include <dlfcn.h>

namespace getrf {

/// What to tell the user of a build that found no CUDA Toolkit, on a machine with NVIDIA's driver. Otherwise null, as
/// in a build that was told to leave CUDA out. Loading the driver starts nothing.
inline const char* missing_toolkit() {
#ifdef GETRF_LACKS_TOOLKIT
  static const bool has_driver = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
  if (has_driver) {
    return "this libgetrf cannot use the GPU, since it was built without CUDA; install the CUDA Toolkit (12.4 or "
           "later), and build it again";
  }
#endif
  return nullptr;
}

}  // namespace getrf
