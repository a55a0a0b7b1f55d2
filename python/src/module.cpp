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
void bind_small(nb::module_& module);

namespace {

using namespace nb::literals;

/// `queue` is (stream, allocate). The arrays that it allocates stay in `kept`.
device::Queue device_queue(nb::handle queue, std::vector<Output>& kept) {
  const auto allocate = [queue, &kept](size_t bytes, bool optional) -> void* {
    const WithGil gil;
    const nb::object memory = call(queue[1], nb::int_(bytes), nb::bool_(optional));
    return memory.is_none() ? nullptr : kept.emplace_back(nb::cast<Output>(memory)).data();
  };
  return {reinterpret_cast<void*>(nb::cast<uintptr_t>(queue[0])), allocate};
}

void expect_system(const Packed& a, const Packed& b) {
  expect(b.precision == a.precision && a.m == a.n && b.m == a.n && (a.count == 1 || a.count == b.count));
}

void factor(const Output& a, const Output& ipiv, const Output& info, const std::optional<Output>& b, nb::handle queue,
            nb::handle callback) {
  const Packed matrices = packed(a), x = b ? packed(*b) : Packed{};
  Int* const pivots = integers(ipiv, matrices.count * std::min(matrices.m, matrices.n));
  Int* const results = integers(info, matrices.count);
  expect(is_on_host(a) == queue.is_none());
  if (b) expect_system(matrices, x);
  std::vector<Output> kept;
  const device::Queue on_device = queue.is_none() ? device::Queue{} : device_queue(queue, kept);
  const WithoutGil no_gil;
  if (!queue.is_none()) {
    return device::solve(on_device, matrices, pivots, results, x, callback.is_none() ? nullptr : watch(callback));
  }
  host::factor(matrices, pivots, results, watch(callback));
  host::substitute('N', matrices, pivots, x, watch(Py_None));
}

void substitute(char trans, const Input& lu, const Input& ipiv, const Output& b, nb::handle queue) {
  const Packed factors = packed(lu);
  const Packed x = packed(b);
  const Int* const pivots = integers(ipiv, factors.count * factors.n);
  expect(is_on_host(b) == queue.is_none());
  expect_system(factors, x);
  std::vector<Output> kept;
  const device::Queue on_device = queue.is_none() ? device::Queue{} : device_queue(queue, kept);
  const WithoutGil no_gil;
  if (queue.is_none()) return host::substitute(trans, factors, pivots, x, watch(Py_None));
  device::substitute(on_device, trans, factors, pivots, x);
}

void pack_array(const Input& from, const Output& to) {
  const Strided source = strided(from);
  const Packed target = packed(to);
  expect(source.precision == target.precision && from.size() == to.size());
  const WithoutGil no_gil;
  pack(source, 0, target);
}

std::optional<std::pair<int64_t, Int>> solve(const Input& a, const std::optional<Input>& b, const Output& x,
                                             nb::handle progress) {
  const Strided matrices = strided(a), solutions = strided(x), sides = b ? strided(*b) : Strided{};
  expect(solutions.precision == matrices.precision && (!b || sides.precision == matrices.precision));
  const WithoutGil no_gil;
  const auto singular = host::solve(matrices, b ? &sides : nullptr, solutions, watch(progress));
  return singular ? std::optional(std::pair(singular->member, singular->info)) : std::nullopt;
}

void determinants(const Input& a, const Output& values, const std::optional<Output>& logarithms, nb::handle progress) {
  const Strided matrices = strided(a);
  expect(values.dtype() == a.dtype() && std::cmp_equal(values.size(), matrices.count()));
  const WithoutGil no_gil;
  host::determinants(matrices, values.data(), logarithms ? logarithms->data() : nullptr, watch(progress));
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
  wait_for_calls_at_exit();
  module.attr("version") = getrf_version();
  module.def("load_cublas", load_cublas, nb::call_guard<WithoutGil>());
  module.def("is_reproducible", is_reproducible);
  module.def(
      "release", [] { check(getrf_release()); }, nb::call_guard<WithoutGil>());
  module.def("factor", factor, "a"_a, "ipiv"_a, "info"_a, "b"_a.none(), "queue"_a.none(), "progress"_a.none());
  module.def("substitute", substitute, "trans"_a, "lu"_a, "ipiv"_a, "b"_a, "queue"_a.none());
  module.def("pack", pack_array);
  module.def("solve", solve, "a"_a, "b"_a.none(), "x"_a, "progress"_a.none());
  module.def("determinants", determinants, "a"_a, "values"_a, "logarithms"_a.none(), "progress"_a.none());
  module.def("xla_targets", xla_targets);
  bind_factors(module);
  bind_small(module);
}

}  // namespace
}  // namespace getrf::python

NB_MODULE(_core, module) { getrf::python::bind(module); }
