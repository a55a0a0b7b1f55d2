// What the bindings make of Python's arguments: arrays, which come through DLPack, and progress callbacks.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>

#include "gil.hpp"
#include "handles.hpp"
#include "stack.hpp"

namespace getrf::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

/// The package's Python code prepares every array, so a failure here is a fault of that code.
inline void expect(bool holds) {
  if (!holds) throw std::logic_error("getrf._core got an array of the wrong type or layout");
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

template <class Array>
Strided strided(const Array& array) {
  const auto precision = precision_of(array);
  expect(precision && array.ndim() > 0);
  void* const data = const_cast<void*>(array.data());
  if (array.ndim() == 1) return {data, *precision, {}, {}, narrow(array.shape(0)), 1, array.stride(0), 0};
  const size_t axes = array.ndim() - 2;
  return {data,
          *precision,
          {array.shape_ptr(), axes},
          {array.stride_ptr(), axes},
          narrow(array.shape(axes)),
          narrow(array.shape(axes + 1)),
          array.stride(axes),
          array.stride(axes + 1)};
}

template <class Array>
Packed packed(const Array& array) {
  const Strided view = strided(array);
  const Packed result{view.data, view.precision, view.count(), view.m, view.n};
  expect(result.empty() || ((view.m == 1 || view.row_stride == 1) && (view.n == 1 || view.column_stride == view.m) &&
                            view.offset(result.count - 1) == (result.count - 1) * result.stride()));
  return result;
}

template <class Array>
Int* integers(const Array& array, int64_t count) {
  expect(array.dtype() == nb::dtype<Int>() && std::cmp_equal(array.size(), count));
  return static_cast<Int*>(const_cast<void*>(array.data()));
}

/// function(arguments...), for a function that may let go of the GIL.
template <class... Objects>
nb::object call(nb::handle function, const Objects&... arguments) {
  PyObject* const result = call_python(PyObject_CallFunctionObjArgs, function.ptr(), arguments.ptr()..., nullptr);
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// For work that runs without the GIL: now and then runs Python's signal handlers, and `callback` unless it is None.
inline Progress watch(nb::handle callback) {
  using Clock = std::chrono::steady_clock;
  return [callback, last = Clock::now()](double fraction) mutable {
    if (callback.is_none() && Clock::now() - last < std::chrono::milliseconds(50)) return;
    const WithGil gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!callback.is_none()) call(callback, nb::float_(fraction));
    last = Clock::now();
  };
}

}  // namespace getrf::python
