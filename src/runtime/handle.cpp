#include "runtime/handle.hpp"

#include <cstdlib>

#include "runtime/environment.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {

const getrf_handle& environment_handle() {
  static const auto& environment =
      *new Attempt<getrf_handle>([] { return getrf_handle{parse_environment(secure_getenv)}; });
  return environment.value();
}

}  // namespace getrf::runtime
