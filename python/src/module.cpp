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

void bind_factors(nb::module_& module);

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

// The short way for small NumPy arrays, which are done before the GIL could change hands. These give None for what
// needs converting or broadcasting, and for a singular matrix, and leave that to the general code.

bool take_small(nb::handle object, Input& array) {
  constexpr size_t most_elements = 4096;
  return nb::try_cast(object, array, false) && array.ndim() > 0 && array.size() <= most_elements && array.size() > 0 &&
         precision_of(array) && reinterpret_cast<uintptr_t>(array.data()) % std::min<size_t>(array.itemsize(), 8) == 0;
}

bool take_small_square(nb::handle object, Input& array) {
  return take_small(object, array) && array.ndim() >= 2 && strided(array).m == strided(array).n;
}

/// B may be None, for the identity.
nb::object solve_small(nb::handle a, nb::handle b) {
  Input matrices, sides;
  if (!take_small_square(a, matrices) || (!b.is_none() && !take_small(b, sides))) return nb::none();
  const Strided left = strided(matrices), right = b.is_none() ? left : strided(sides);
  if (left.precision != right.precision || left.n != right.m ||
      !(left.batch_shape.empty() || std::ranges::equal(left.batch_shape, right.batch_shape))) {
    return nb::none();
  }
  const nb::object x = (b.is_none() ? a : b).attr("copy")();
  const auto solutions = nb::cast<Output>(x, false);
  return host::solve(left, b.is_none() ? nullptr : &right, strided(solutions), nullptr) ? nb::none() : x;
}

/// Of one matrix or a stack: the determinants, or the pair of their signs and logarithms.
nb::object determinants_small(nb::handle a, bool with_logarithms) {
  Input matrices;
  if (!take_small_square(a, matrices)) return nb::none();
  const Strided view = strided(matrices);
  static const nb::handle empty = nb::object(nb::module_::import_("numpy").attr("empty")).release();
  const nb::object shape = a.attr("shape")[nb::slice(-2)];
  const nb::object values = empty(shape, a.attr("dtype"));
  const bool is_single = view.precision == Precision::s || view.precision == Precision::c;
  const nb::object logarithms = with_logarithms ? empty(shape, is_single ? "f" : "d") : nb::none();
  host::determinants(view, nb::cast<Output>(values, false).data(),
                     with_logarithms ? nb::cast<Output>(logarithms, false).data() : nullptr, nullptr);
  const nb::tuple no_index;  // which makes a scalar of an array with no axes
  return with_logarithms ? nb::make_tuple(values[no_index], logarithms[no_index]) : nb::object(values[no_index]);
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
  nb::set_leak_warnings(false);  // a program may well keep an LU until it exits
  nb::register_exception_translator(translate);
  module.attr("version") = getrf_version();
  module.def("load_cublas", load_cublas, nb::call_guard<nb::gil_scoped_release>());
  module.def("factor", factor, "a"_a, "ipiv"_a, "info"_a, "queue"_a.none(), "progress"_a.none());
  module.def("substitute", substitute, "trans"_a, "lu"_a, "ipiv"_a, "b"_a, "queue"_a.none());
  module.def("pack", pack_array);
  module.def("solve", solve, "a"_a, "b"_a.none(), "x"_a, "progress"_a.none());
  module.def("determinants", determinants, "a"_a, "values"_a, "logarithms"_a.none(), "progress"_a.none());
  module.def("solve_small", solve_small, "a"_a, "b"_a.none());
  module.def("determinants_small", determinants_small);
  module.def("xla_targets", xla_targets);
  bind_factors(module);
}

}  // namespace
}  // namespace getrf::python

NB_MODULE(_core, module) { getrf::python::bind(module); }
