// The short way for small NumPy arrays, whose work takes less time than the package's Python code, or than the GIL
// takes to change hands. These give None for anything unusual or singular, and leave that to the general code.
#include <nanobind/stl/string_view.h>

#include <array>

#include "arrays.hpp"
#include "runtime/size_rules.hpp"

namespace getrf::python {
namespace {

using namespace nb::literals;

// Set on import. A function's static would block other threads where Python cannot stop them.
std::array<nb::handle, 4> numpy_types;
nb::handle numpy_array;
nb::handle numpy_int32;
nb::handle numpy_empty;

nb::handle numpy_type(Precision precision) { return numpy_types[static_cast<int>(precision)]; }

nb::object empty(const nb::object& shape, Precision precision) { return numpy_empty(shape, numpy_type(precision)); }

/// Complex if either is, and single only if both are.
Precision common(Precision a, Precision b) { return static_cast<Precision>(static_cast<int>(a) | static_cast<int>(b)); }

struct Small {
  explicit Small(nb::handle given) : object(nb::borrow(given)) {
    if (!object.type().is(numpy_array) || !nb::try_cast(object, array, false) || array.ndim() == 0 ||
        array.size() == 0 || !runtime::is_brief(static_cast<int64_t>(array.size())) ||
        reinterpret_cast<uintptr_t>(array.data()) % std::min<size_t>(array.itemsize(), 8) != 0) {
      return;
    }
    using enum nb::dlpack::dtype_code;
    const auto code = static_cast<nb::dlpack::dtype_code>(array.dtype().code);
    precision = code == Int || code == UInt || code == Bool ? Precision::d : precision_of(array);
  }

  [[nodiscard]] bool is_square() const {
    return precision && array.ndim() >= 2 && array.shape(array.ndim() - 2) == array.shape(array.ndim() - 1);
  }

  Stack in(Precision wanted) {
    if (precision_of(array) != wanted) {
      object = call(object.attr("astype"), numpy_type(wanted));
      array = nb::cast<Input>(object, false);
    }
    return stack(array, wanted);
  }

  nb::object object;
  Input array;
  std::optional<Precision> precision;  ///< that it counts as; none if it cannot go this way
};

bool succeeds(const StackCall& call) {
  int64_t member = 0;
  return !getrf_private_may_use_gpu(&call) &&
         (check(getrf_private_run_stack(&call, &member)) == 0 || call.task == Task::determinants);
}

/// B may be None, for the identity.
nb::object solve(nb::handle a, nb::handle b, bool /*check*/) {
  Small matrices(a), sides = b.is_none() ? matrices : Small(b);
  if (!matrices.is_square() || !sides.precision) return nb::none();
  const Precision precision = common(*matrices.precision, *sides.precision);
  const Stack left = matrices.in(precision), right = sides.in(precision);
  if (left.n != right.m) return nb::none();
  nb::object x, columns;
  if (left.shape.empty() || std::ranges::equal(left.shape, right.shape)) {
    columns = x = call(sides.object.attr("copy"));
  } else if (sides.array.ndim() == 1) {  // one vector for the whole stack
    x = empty(a.attr("shape")[nb::slice(-1)], precision);
    call(x.attr("__setitem__"), nb::ellipsis(), sides.object);
    columns = x[nb::make_tuple(nb::ellipsis(), nb::none())];
  } else {
    return nb::none();
  }
  const auto solutions = nb::cast<Output>(columns, false);
  const Task task = b.is_none() ? Task::invert : Task::solve;
  return succeeds({.task = task, .precision = static_cast<int>(precision), .a = left, .x = stack(solutions, precision)})
             ? x
             : nb::none();
}

/// A tuple of the determinants, or of their signs and logarithms.
nb::object determinants(nb::handle a, std::string_view task) {
  const bool with_logarithms = named_task(task).form == Form::logarithm;
  Small matrices(a);
  if (!matrices.is_square()) return nb::none();
  const Precision precision = *matrices.precision;
  const nb::object shape = a.attr("shape")[nb::slice(-2)];
  const nb::object values = empty(shape, precision);
  const bool is_single = precision == Precision::s || precision == Precision::c;
  const nb::object logarithms = with_logarithms ? empty(shape, is_single ? Precision::s : Precision::d) : nb::none();
  const StackCall call{.task = Task::determinants,
                       .precision = static_cast<int>(precision),
                       .a = matrices.in(precision),
                       .form = with_logarithms ? Form::logarithm : Form::value,
                       .values = nb::cast<Output>(values, false).data(),
                       .scales = with_logarithms ? nb::cast<Output>(logarithms, false).data() : nullptr};
  if (!succeeds(call)) return nb::none();
  const nb::tuple no_index;  // which makes a scalar of an array with no axes
  return with_logarithms ? nb::make_tuple(values[no_index], logarithms[no_index]) : nb::make_tuple(values[no_index]);
}

/// The pair of the factors and the pivots from 0, for one matrix.
nb::object factor(nb::handle a) {
  Small matrix(a);
  if (!matrix.precision || matrix.array.ndim() != 2) return nb::none();
  const Precision precision = *matrix.precision;
  const Stack given = matrix.in(precision);
  const int64_t count = std::min(given.m, given.n);
  const nb::object lu = empty(nb::make_tuple(given.n, given.m), precision).attr("T");
  const nb::object piv = numpy_empty(count, numpy_int32);
  const Stack factors{nb::cast<Output>(lu, false).data(), 1, given.m, given.n};
  Int* const ipiv = integers(nb::cast<Output>(piv, false), count);
  if (!succeeds({.precision = static_cast<int>(precision),
                 .a = given,
                 .ipiv = ipiv,
                 .pivots_from_zero = true,
                 .lu = factors}) ||
      !is_finite(factors, precision)) {
    return nb::none();
  }
  return nb::make_tuple(lu, piv);
}

/// With the factors of one matrix.
nb::object substitute(nb::handle lu, nb::handle piv, nb::handle b, char trans) {
  Small factors(lu), sides(b);
  const Small pivots(piv);
  if (!factors.is_square() || factors.array.ndim() != 2 || !sides.precision || sides.array.ndim() > 2 ||
      !pivots.precision) {
    return nb::none();
  }
  const size_t n = factors.array.shape(0);
  if (pivots.array.dtype() != nb::dtype<Int>() || pivots.array.ndim() != 1 || pivots.array.size() != n ||
      pivots.array.stride(0) != 1 || sides.array.shape(0) != n) {
    return nb::none();
  }
  const Precision precision = common(*factors.precision, *sides.precision);
  const Stack left = factors.in(precision), right = sides.in(precision);
  const nb::object x = call(sides.object.attr("copy"), nb::str("F"));
  const Stack solutions{nb::cast<Output>(x, false).data(), 1, right.m, right.n};
  const StackCall solve{
      Task::solve, static_cast<int>(precision), left, true, trans, integers(pivots.array, right.m), true, {}, nullptr,
      solutions};
  return succeeds(solve) && is_finite(solutions, precision) ? x : nb::none();
}

}  // namespace

void bind_small(nb::module_& module) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  const nb::object dtype = numpy.attr("dtype");
  numpy_types = {dtype("f").release(), dtype("d").release(), dtype("F").release(), dtype("D").release()};
  numpy_array = nb::object(numpy.attr("ndarray")).release();
  numpy_int32 = dtype("int32").release();
  numpy_empty = nb::object(numpy.attr("empty")).release();
  nb::module_ small = module.def_submodule("small");
  small.def("solve", solve, "a"_a, "b"_a.none(), "check"_a);
  small.def("determinants", determinants);
  small.def("lu_factor", factor);
  small.def("lu_solve", substitute, "lu"_a, "piv"_a.none(), "b"_a, "trans"_a);
}

}  // namespace getrf::python
