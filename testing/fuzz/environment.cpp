// The input is the value of one variable a line, in the order in which they are read.
#include "runtime/environment.hpp"

#include <sstream>

#include "backend/error.hpp"
#include "testing/fuzz/promise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::istringstream lines({data, size});
  std::string variable;
  std::string value;
  try {
    const auto settings = getrf::runtime::parse_environment([&](const char* name) {
      variable = name;
      return std::getline(lines, value) ? value.c_str() : nullptr;
    });
    promise(settings.nb >= 0 && settings.max_device_memory >= 0 && settings.offload_min.value_or(0) >= 0);
    promise(!settings.trace.starts_with(' ') && !settings.trace.ends_with('\r'));
    promise(settings.devices.size() <= GETRF_MAX_DEVICES);
    for (const int device : settings.devices) promise(device >= 0);
  } catch (const getrf::Error& error) {
    promise(error.status() == GETRF_ERROR_SETTING && std::string_view(error.what()).starts_with(variable));
  }
  return 0;
}
