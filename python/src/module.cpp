// getrf._core. _core.pyi describes its functions.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "device.hpp"
#include "host.hpp"
#include "xla_abi.hpp"

namespace getrf::python {
namespace {

using namespace nb::literals;

/// `queue` is (stream, allocate). The arrays that it allocates stay in `kept`.
device::Queue device_queue(nb::handle queue, std::vector<Output>& kept) {
  const auto allocate = [queue, &kept](size_t bytes, bool optional) -> void* {
    const nb::gil_scoped_acquire gil;
    const nb::object memory = queue[1](bytes, optional);
    return memory.is_none() ? nullptr : kept.emplace_back(nb::cast<Output>(memory)).data();
  };
  return {reinterpret_cast<void*>(nb::cast<uintptr_t>(queue[0])), allocate};
}

void factor(const Output& a, const Output& ipiv, const Output& info, nb::handle queue, nb::handle progress) {
  const Packed matrices = packed(a);
  Int* const pivots = integers(ipiv, matrices.count * std::min(matrices.m, matrices.n));
  Int* const results = integers(info, matrices.count);
  expect(is_on_host(a) == queue.is_none());
  std::vector<Output> kept;
  const device::Queue on_device = queue.is_none() ? device::Queue{} : device_queue(queue, kept);
  const nb::gil_scoped_release no_gil;
  if (queue.is_none()) return host::factor(matrices, pivots, results, watch(progress));
  device::factor(on_device, matrices, pivots, results, progress.is_none() ? nullptr : watch(progress));
}

void substitute(char trans, const Input& lu, const Input& ipiv, const Output& b, nb::handle queue) {
  const Packed factors = packed(lu);
  const Packed x = packed(b);
  const Int* const pivots = integers(ipiv, factors.count * factors.n);
  expect(is_on_host(b) == queue.is_none() && x.precision == factors.precision && x.m == factors.n);
  expect(factors.count == 1 || factors.count == x.count);
  std::vector<Output> kept;
  const device::Queue on_device = queue.is_none() ? device::Queue{} : device_queue(queue, kept);
  const nb::gil_scoped_release no_gil;
  if (queue.is_none()) return host::substitute(trans, factors, pivots, x, watch(Py_None));
  device::substitute(on_device, trans, factors, pivots, x);
}

void pack_array(const Input& from, const Output& to) {
  const Strided source = strided(from);
  const Packed target = packed(to);
  expect(source.precision == target.precision && from.size() == to.size());
  const nb::gil_scoped_release no_gil;
  pack(source, 0, target);
}

std::optional<std::pair<int64_t, Int>> solve(const Input& a, const std::optional<Input>& b, const Output& x,
                                             nb::handle progress) {
  const Strided matrices = strided(a), solutions = strided(x), sides = b ? strided(*b) : Strided{};
  expect(solutions.precision == matrices.precision && (!b || sides.precision == matrices.precision));
  const nb::gil_scoped_release no_gil;
  const auto singular = host::solve(matrices, b ? &sides : nullptr, solutions, watch(progress));
  return singular ? std::optional(std::pair(singular->member, singular->info)) : std::nullopt;
}

void determinants(const Input& a, const Output& values, const std::optional<Output>& logarithms, nb::handle progress) {
  const Strided matrices = strided(a);
  expect(values.dtype() == a.dtype() && std::cmp_equal(values.size(), matrices.count()));
  const nb::gil_scoped_release no_gil;
  host::determinants(matrices, values.data(), logarithms ? logarithms->data() : nullptr, watch(progress));
}

// The short way for one small NumPy matrix, which is done before the GIL could change hands. These give None for
// anything else, and for a singular matrix, and leave it to the general code.

constexpr size_t largest_small = 32;

bool take_small(nb::handle object, Input& array) {
  if (!nb::try_cast(object, array, false) || array.ndim() == 0 || array.ndim() > 2) return false;
  return precision_of(array) &&
         reinterpret_cast<uintptr_t>(array.data()) % std::min<size_t>(array.itemsize(), 8) == 0 &&
         array.shape(0) <= largest_small && array.shape(array.ndim() - 1) <= largest_small;
}

bool take_small_square(nb::handle object, Input& array) {
  return take_small(object, array) && array.ndim() == 2 && array.shape(0) == array.shape(1);
}

/// B may be None, for the identity.
nb::object solve_small(nb::handle a, nb::handle b) {
  Input matrix, sides;
  if (!take_small_square(a, matrix)) return nb::none();
  if (!b.is_none() && !(take_small(b, sides) && sides.dtype() == matrix.dtype() && sides.shape(0) == matrix.shape(0))) {
    return nb::none();
  }
  const nb::object x = (b.is_none() ? a : b).attr("copy")();
  const auto result = nb::cast<Output>(x, false);
  const Strided view = strided(result);
  return host::solve(strided(matrix), b.is_none() ? nullptr : &view, view, nullptr) ? nb::none() : x;
}

/// The determinant, or with `logarithm` its sign and the logarithm of its magnitude, as Python's numbers.
nb::object determinant_small(nb::handle a, bool logarithm) {
  Input matrix;
  if (!take_small_square(a, matrix)) return nb::none();
  const Strided view = strided(matrix);
  return with_type(view.precision, [&]<class T>(T value) -> nb::object {
    Real<T> magnitude = 0;
    host::determinants(view, &value, logarithm ? &magnitude : nullptr, nullptr);
    nb::object number = std::is_same_v<T, Real<T>>
                            ? nb::float_(std::real(value))
                            : nb::steal(PyComplex_FromDoubles(std::real(value), std::imag(value)));
    return logarithm ? nb::make_tuple(number, magnitude) : number;
  });
}

nb::list xla_targets() {
  nb::list list;
  for (const auto& [name, platform, handler] : xla::targets) {
    list.append(nb::make_tuple(name, platform, nb::capsule(reinterpret_cast<void*>(handler))));
  }
  return list;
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
  nb::register_exception_translator(translate);
  module.attr("version") = getrf_version();
  module.def("load_cublas", load_cublas, nb::call_guard<nb::gil_scoped_release>());
  module.def("factor", factor, "a"_a, "ipiv"_a, "info"_a, "queue"_a.none(), "progress"_a.none());
  module.def("substitute", substitute, "trans"_a, "lu"_a, "ipiv"_a, "b"_a, "queue"_a.none());
  module.def("pack", pack_array);
  module.def("solve", solve, "a"_a, "b"_a.none(), "x"_a, "progress"_a.none());
  module.def("determinants", determinants, "a"_a, "values"_a, "logarithms"_a.none(), "progress"_a.none());
  module.def("solve_small", solve_small, "a"_a, "b"_a.none());
  module.def("determinant_small", determinant_small);
  module.def("xla_targets", xla_targets);
}

}  // namespace
}  // namespace getrf::python

NB_MODULE(_core, module) { getrf::python::bind(module); }
