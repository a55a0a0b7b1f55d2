// getrf._core. _core.pyi describes its functions.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include "arrays.hpp"

namespace getrf::python {

namespace {

using namespace nb::literals;

template <class Array>
using Optional = const std::optional<Array>&;

std::optional<std::pair<int64_t, Int>> run(std::string_view task, const Input& a, bool is_factored, char trans,
                                           Optional<Input> ipiv, Optional<Output> lu, Optional<Output> info,
                                           Optional<Input> b, Optional<Output> x, Optional<Output> values,
                                           Optional<Output> scales, std::optional<int64_t> kl, nb::handle listener) {
  const NamedTask named = named_task(task);
  const std::optional<Precision> precision = precision_of(a);
  expect(precision && is_on_host(a));
  StackCall call{named.task, static_cast<int>(*precision), stack(a, *precision), is_factored, trans};
  call.form = named.form;
  call.kl = kl;
  const int64_t rows = kl ? call.a.n : call.a.m;
  if (ipiv) call.ipiv = integers(*ipiv, call.a.count * std::min(rows, call.a.n));
  if (info) call.info = integers(*info, call.a.count);
  if (lu) call.lu = stack(*lu, *precision);
  if (b) call.b = stack(*b, *precision);
  if (x) call.x = stack(*x, *precision);
  if (values) call.values = values->data();
  if (scales) call.scales = scales->data();
  expect(!values || (values->dtype() == a.dtype() && std::cmp_equal(values->size(), call.a.count)));
  expect(!x || (call.x.m == rows && (call.a.count == 1 || call.a.count == call.x.count)));
  expect(!ipiv || is_factored || call.lu.value_or(call.a).is_packed());
  expect(!kl || (ipiv && !lu && !b && call.a.is_packed() && call.x.is_packed()));
  return Callbacks(listener).run(call);
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    const bool memory = failure.status == GETRF_ERROR_HOST_MEMORY || failure.status == GETRF_ERROR_DEVICE_MEMORY;
    PyErr_SetString(memory ? PyExc_MemoryError : PyExc_RuntimeError, failure.what());
  }
}

void bind(nb::module_& module) {
  // The process may have loaded another libgetrf first, and the private calls change with the version.
  if (const std::string loaded = getrf_version(); loaded != GETRF_PACKAGE_VERSION)
    throw std::runtime_error("getrf " GETRF_PACKAGE_VERSION " cannot use the process's libgetrf, which is " + loaded);
  nb::set_leak_warnings(false);  // a program may well keep an LU until it exits
  nb::register_exception_translator(translate);
  wait_for_calls_at_exit();
  module.attr("version") = getrf_version();
  module.def("load_cublas", load_cublas);
  module.def(
      "release", [] { check(getrf_release()); }, nb::call_guard<WithoutGil>(),
      "Frees the device and pinned memory that the library keeps between calls. Later calls allocate it again.");
  module.def("run", run, "task"_a, "a"_a, nb::kw_only(), "is_factored"_a = false, "trans"_a = 'N',
             "ipiv"_a = nb::none(), "lu"_a = nb::none(), "info"_a = nb::none(), "b"_a = nb::none(), "x"_a = nb::none(),
             "values"_a = nb::none(), "scales"_a = nb::none(), "kl"_a = nb::none(), "progress"_a = nb::none());
  module.def("xla_targets", xla_targets);
  bind_factors(module);
  bind_small(module);
  bind_stacks(module);
}

}  // namespace
}  // namespace getrf::python

NB_MODULE(_core, module) { getrf::python::bind(module); }
