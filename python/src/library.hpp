// The library's calls, with exceptions in place of their negative results.
#pragma once

#include <getrf/getrf.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "api/stack_calls.hpp"

namespace getrf::python {

using api::StackCall;
using Int = getrf_int_t;
using Task = StackCall::Task;
using Form = kernels::Determinants::Form;

class Failure : public std::runtime_error {
 public:
  explicit Failure(Int code)
      : std::runtime_error(std::string(getrf_strerror(code)) + " (" + getrf_last_error() + ")"), status(code) {}
  Int status;
};

inline Int check(Int result) {
  if (result < 0) throw Failure(result);
  return result;
}

inline Int narrow(int64_t size) {
  if (!std::in_range<Int>(size)) throw std::length_error("a matrix has more than 2^31 - 1 rows or columns");
  return static_cast<Int>(size);
}

/// One bit says double, and the next complex.
enum class Precision { s, d, c, z };

/// Calls function(T{}) with the precision's type.
template <class Function>
decltype(auto) with_type(Precision precision, Function function) {
  if (precision == Precision::s) return function(float{});
  if (precision == Precision::d) return function(double{});
  if (precision == Precision::c) return function(std::complex<float>{});
  return function(std::complex<double>{});
}

/// The thread's active handle, for as long as this lives. With GETRF_BACKEND_AUTO the environment decides.
class Handle : public std::unique_ptr<getrf_handle, decltype(&getrf_destroy)> {
 public:
  explicit Handle(getrf_backend backend) : unique_ptr(nullptr, getrf_destroy) {
    getrf_handle_t handle = nullptr;
    check(getrf_create(&handle));
    reset(handle);
    if (backend != GETRF_BACKEND_AUTO) check(getrf_set_backend(handle, backend));
    check(getrf_use(handle));
  }
};

/// Loads the cuBLAS that pip has installed in a folder of sys.path, unless the process has one, since the library looks
/// only beside itself. Warns if the GPU is lost for lack of any. It needs the GIL, and does its work once.
void load_cublas();

}  // namespace getrf::python
