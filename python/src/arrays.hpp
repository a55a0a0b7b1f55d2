// What the bindings make of Python's arguments: arrays, which come through DLPack, and callbacks.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>
#include <cmath>
#include <numeric>
#include <vector>

#include "gil.hpp"
#include "library.hpp"

namespace getrf::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

/// The package's Python code prepares every array, so a failure here is a fault of that code.
inline void expect(bool holds) {
  if (!holds) throw std::logic_error("getrf._core got an array of the wrong type or layout");
}

struct NamedTask {
  std::string_view name;
  Task task;
  Form form{};
};

inline NamedTask named_task(std::string_view name) {
  static constexpr std::array<NamedTask, 7> tasks{{{"factor", Task::factor},
                                                   {"solve", Task::solve},
                                                   {"invert", Task::invert},
                                                   {"det", Task::determinants},
                                                   {"slogdet", Task::determinants, Form::logarithm},
                                                   {"split_det", Task::determinants, Form::split},
                                                   {"copy", Task::copy}}};
  const auto named = std::ranges::find(tasks, name, &NamedTask::name);
  if (named == tasks.end()) throw std::invalid_argument("getrf._core has no task " + std::string(name));
  return *named;
}

template <class Array>
std::optional<Precision> precision_of(const Array& array) {
  for (const Precision precision : {Precision::d, Precision::s, Precision::z, Precision::c}) {
    const auto code = precision < Precision::c ? nb::dlpack::dtype_code::Float : nb::dlpack::dtype_code::Complex;
    const size_t size = with_type(precision, [](auto element) { return sizeof element; });
    if (array.dtype().code == static_cast<uint8_t>(code) && array.itemsize() == size) return precision;
  }
  return std::nullopt;
}

template <class Array>
bool is_on_host(const Array& array) {
  return array.device_type() == nb::device::cpu::value || array.device_type() == nb::device::cuda_host::value;
}

/// An array of shape (..., m, n), or a vector of m.
template <class Array>
Stack stack(const Array& array, Precision precision) {
  expect(precision_of(array) == precision && array.ndim() > 0);
  void* const data = const_cast<void*>(array.data());
  if (array.ndim() == 1) return {data, 1, narrow(array.shape(0)), 1, array.stride(0)};
  const size_t axes = array.ndim() - 2;
  const std::span shape(array.shape_ptr(), axes);
  return {data,
          std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()),
          narrow(array.shape(axes)),
          narrow(array.shape(axes + 1)),
          array.stride(axes),
          array.stride(axes + 1),
          shape,
          {array.stride_ptr(), axes}};
}

template <class Array>
Int* integers(const Array& array, int64_t count) {
  expect(array.dtype() == nb::dtype<Int>() && std::cmp_equal(array.size(), count));
  return static_cast<Int*>(const_cast<void*>(array.data()));
}

/// Of a packed stack on the host. An infinity or a NaN in an operand shows in the result.
inline bool is_finite(const Stack& x, Precision precision) {
  return with_type(precision, [&]<class T>(T) {
    const std::span parts(static_cast<const Real<T>*>(x.data), x.count * x.m * x.n * (is_complex<T> ? 2 : 1));
    return std::ranges::all_of(parts, [](Real<T> part) { return std::isfinite(part); });
  });
}

/// function(arguments...), for a function that may let go of the GIL.
template <class... Objects>
nb::object call(nb::handle function, const Objects&... arguments) {
  PyObject* const result = call_python(PyObject_CallFunctionObjArgs, function.ptr(), arguments.ptr()..., nullptr);
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Python's part in a call that runs without the GIL. It carries an exception past the library, which gives a status.
class Callbacks {
 public:
  explicit Callbacks(nb::handle listener) : listener_(listener) {}

  /// Runs the listener unless it is None, and now and then Python's signal handlers.
  void report(double fraction) {
    if (listener_.is_none() && Clock::now() - last_report_ < std::chrono::milliseconds(50)) return;
    with_gil([&] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!listener_.is_none()) call(listener_, nb::float_(fraction));
    });
    last_report_ = Clock::now();
  }

  /// The memory that `take` gives with the GIL. Null if that raises `out_of_memory`.
  void* allocate(nb::handle out_of_memory, const auto& take) {
    void* memory = nullptr;
    with_gil([&] {
      try {
        memory = take();
        failure_ = nullptr;
      } catch (const nb::python_error& error) {
        if (!error.matches(out_of_memory)) throw;
        failure_ = std::current_exception();
      }
    });
    return memory;
  }

  /// Makes the call without the GIL. Gives the first singular member and its info, if it has found one.
  std::optional<std::pair<int64_t, Int>> run(StackCall& call) {
    if (!call.allocate || !listener_.is_none()) call.progress = [this](double fraction) { report(fraction); };
    if (getrf_private_may_use_gpu(&call)) load_cublas();
    int64_t member = 0;
    const Int result = finish([&] {
      const WithoutGil no_gil;
      return getrf_private_run_stack(&call, &member);
    }());
    return result > 0 ? std::optional(std::pair(member, result)) : std::nullopt;
  }

  /// As check, but throws what ended the call if that came from Python.
  Int finish(Int result) {
    if (result < 0 && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return check(result);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void with_gil(const auto& work) {
    const WithGil gil;
    try {
      work();
    } catch (const std::exception&) {
      failure_ = std::current_exception();
      throw std::runtime_error("interrupted");
    }
  }

  nb::handle listener_;
  Clock::time_point last_report_ = Clock::now();
  std::exception_ptr failure_;
};

// What the other files add to the module.
void bind_factors(nb::module_& module);
void bind_small(nb::module_& module);
void bind_stacks(nb::module_& module);
nb::tuple xla_targets();

}  // namespace getrf::python
