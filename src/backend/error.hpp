#pragma once

#include <getrf/status.h>

#include <stdexcept>
#include <string>

namespace getrf {

/// A failure on its way to the C boundary, which returns the status and keeps the text for getrf_last_error.
class Error : public std::runtime_error {
 public:
  Error(getrf_status status, const std::string& detail) : std::runtime_error(detail), status_(status) {}
  [[nodiscard]] getrf_status status() const { return status_; }

 private:
  getrf_status status_;
};

/// The caller's stream cannot serve the device. Calls that take a handle blame that argument instead.
class ForeignStream : public Error {
 public:
  explicit ForeignStream(const std::string& detail) : Error(GETRF_ERROR_SETTING, detail) {}
};

}  // namespace getrf
