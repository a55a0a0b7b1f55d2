// Whole calls on the arrays of PyTorch and CuPy: from the operands to new results in one crossing, since on a GPU a
// small call takes less time than Python would to prepare it. They give None for operands that need preparing.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "arrays.hpp"
#include "runtime/size_rules.hpp"

namespace getrf::python {
namespace {

using namespace nb::literals;
using Shape = std::span<const int64_t>;

nb::object as_tuple(Shape numbers) {
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(numbers)));
  if (!tuple) throw nb::python_error();
  for (Py_ssize_t i = 0; i < std::ssize(numbers); ++i)
    PyTuple_SetItem(tuple.ptr(), i, nb::int_(numbers[i]).release().ptr());
  return tuple;
}

std::vector<int64_t> joined(Shape first, std::initializer_list<int64_t> last) {
  std::vector<int64_t> shape(first.size() + last.size());
  std::ranges::copy(last, std::ranges::copy(first, shape.begin()).out);
  return shape;
}

/// In C order, but with column-major matrices in the last two axes if it `has_matrices`.
std::vector<int64_t> packed_strides(Shape shape, bool has_matrices) {
  std::vector<int64_t> strides(shape.size());
  int64_t step = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = shape.size() - 1 - (has_matrices && i < 2 ? 1 - i : i);
    strides[axis] = step;
    if (__builtin_mul_overflow(step, std::max<int64_t>(1, shape[axis]), &step)) throw std::bad_alloc();
  }
  return strides;
}

/// A DLPack capsule, which is only looked into: nanobind's import takes as long as a launch.
class Operand {
 public:
  explicit Operand(nb::object capsule)
      : capsule_(std::move(capsule)),
        tensor_(static_cast<const nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor"))) {
    if (tensor_ == nullptr) throw nb::python_error();
    expect(ndim() == 0 || tensor_->strides != nullptr);
  }

  // As an nb::ndarray has them.
  [[nodiscard]] const void* data() const { return static_cast<std::byte*>(tensor_->data) + tensor_->byte_offset; }
  [[nodiscard]] size_t ndim() const { return tensor_->ndim; }
  [[nodiscard]] int64_t shape(size_t axis) const { return tensor_->shape[axis]; }
  [[nodiscard]] int64_t stride(size_t axis) const { return tensor_->strides[axis]; }
  [[nodiscard]] const int64_t* shape_ptr() const { return tensor_->shape; }
  [[nodiscard]] const int64_t* stride_ptr() const { return tensor_->strides; }
  [[nodiscard]] nb::dlpack::dtype dtype() const { return tensor_->dtype; }
  [[nodiscard]] size_t itemsize() const { return dtype().bits / 8; }
  [[nodiscard]] int device_type() const { return tensor_->device.device_type; }
  [[nodiscard]] int device_id() const { return tensor_->device.device_id; }

  /// Less its last axes.
  [[nodiscard]] Shape axes(size_t less = 0) const { return {shape_ptr(), ndim() - less}; }
  [[nodiscard]] bool is_square() const { return ndim() >= 2 && shape(ndim() - 2) == shape(ndim() - 1); }

  [[nodiscard]] bool is_beside(const Operand& other) const {
    return is_on_host(*this) == is_on_host(other) && device_id() == other.device_id();
  }

  [[nodiscard]] bool is_contiguous() const {
    int64_t step = 1;
    for (size_t axis = ndim(); axis-- > 0; step *= shape(axis)) {
      if (shape(axis) > 1 && stride(axis) != step) return std::ranges::count(axes(), 0) > 0;
    }
    return true;
  }

 private:
  nb::object capsule_;
  const nb::dlpack::dltensor* tensor_;
};

/// The functions of a framework. _core.pyi describes them.
struct Stacks {
  nb::object export_array, empty, address, stream, out_of_memory, listener, singular_error;
};

/// One call, whose operands and results lie where its matrices do.
class Request {
 public:
  Request(const Stacks& framework, Task task, nb::handle matrices)
      : framework_(framework), like_(matrices), a_(python::call(framework.export_array, matrices)) {
    const std::optional<Precision> precision = precision_of(a_);
    if (!precision || a_.ndim() < 2) return;
    call = {task, static_cast<int>(*precision), stack(a_, *precision)};
    has_matrices_ = true;
  }

  [[nodiscard]] bool has_matrices() const { return has_matrices_; }
  [[nodiscard]] bool has_square_matrices() const { return has_matrices_ && (call.kl || a_.is_square()); }

  /// The matrices are factors, and these their pivots. Returns whether they fit.
  [[nodiscard]] bool take_pivots(nb::handle pivots) {
    const Operand& ipiv = ipiv_.emplace(python::call(framework_.export_array, pivots));
    call.is_factored = true;
    call.ipiv = static_cast<Int*>(const_cast<void*>(ipiv.data()));
    return ipiv.dtype() == nb::dtype<Int>() && ipiv.is_beside(a_) && ipiv.ndim() == a_.ndim() - 1 &&
           std::ranges::equal(ipiv.axes(1), batch()) && ipiv.axes().back() == call.a.n && ipiv.is_contiguous();
  }

  /// Gives the array for the solutions, or for the inverses if B is None. It is None unless B is one vector, has a
  /// member for each matrix, or shares one matrix.
  nb::object solutions(nb::handle sides, bool overwrite) {
    if (sides.is_none()) return new_matrices(a_.axes(), call.x);
    const Operand& b = b_.emplace(python::call(framework_.export_array, sides));
    if (b.dtype() != a_.dtype() || !b.is_beside(a_) || b.ndim() == 0) return nb::none();
    Stack given = stack(b, precision());
    if (given.m != call.a.n) return nb::none();
    const bool shares_one = call.a.count == 1 && b.ndim() >= a_.ndim();
    if (b.ndim() > 1 && !shares_one && !std::ranges::equal(given.shape, batch())) return nb::none();
    if (overwrite && given.is_packed() && (b.ndim() > 1 || a_.ndim() == 2)) {
      call.x = given;
      return nb::borrow(sides);
    }
    call.b = given;
    if (b.ndim() > 1) return new_matrices(b.axes(), call.x);
    no_strides_.resize(batch().size());
    call.b->count = call.a.count;
    call.b->shape = batch();
    call.b->strides = no_strides_;
    call.x = {nullptr, call.a.count, given.m, 1};
    return new_array(joined(batch(), {given.m}), false, nullptr, call.x.data);
  }

  /// For the gradient of the matrices, which have these solutions. It is None unless the library is the faster at it.
  nb::object new_gradient(nb::handle solutions) {
    const Operand x(python::call(framework_.export_array, solutions));
    if (x.dtype() != a_.dtype() || !x.is_beside(a_) || x.ndim() < 2 || !std::ranges::equal(x.axes(), b_->axes()))
      return nb::none();
    if (call.x.empty() || !stack(x, precision()).is_packed()) return nb::none();
    const int64_t columns = call.x.n * call.x.count / call.a.count;
    if (!runtime::forms_gradient(call.a.count * call.a.n * call.a.n, columns, is_on_host(a_))) return nb::none();
    call.solutions = x.data();
    return new_array(a_.axes(), false, nullptr, call.gradient);
  }

  nb::object new_factors(bool overwrite) {
    return overwrite && call.a.is_packed() ? nb::borrow(like_) : new_matrices(a_.axes(), call.lu.emplace());
  }

  nb::object new_pivots() {
    return new_array(joined(batch(), {call.kl ? call.a.n : std::min(call.a.m, call.a.n)}), false, "int32", call.ipiv);
  }

  /// With an entry for each matrix. No type means the matrices' own.
  nb::object new_values(const char* type, auto*& data) { return new_array(batch(), false, type, data); }

  [[nodiscard]] Precision precision() const { return static_cast<Precision>(call.precision); }

  /// Returns whether the results count. Raises the error for a singular matrix if the call `checks`.
  bool run() {
    const bool may_be_repeated = call.pivots_from_zero && is_on_host(a_);
    // Nothing large is worth doing twice, and without columns the library would not check the pivots.
    const int64_t elements = call.a.count * call.a.m * call.a.n + call.x.count * call.x.m * call.x.n;
    if (may_be_repeated && (!runtime::is_brief(elements) || (call.is_factored && call.x.empty()))) return false;
    expect(!call.kl || (!call.lu && !call.b && call.a.is_packed()));
    const nb::object listener = call.is_factored ? nb::none() : python::call(framework_.listener);
    Callbacks callbacks(listener);
    if (!is_on_host(a_)) {
      call.stream = as_pointer(python::call(framework_.stream, nb::int_(a_.device_id())));
      call.allocate = [&](size_t bytes) {
        return callbacks.allocate(framework_.out_of_memory, [&] {
          void* memory = nullptr;
          workspace_.push_back(new_array(std::array{static_cast<int64_t>(bytes)}, false, "uint8", memory));
          return memory;
        });
      };
    }
    const auto singular = callbacks.run(call);
    if (may_be_repeated)
      return !singular && is_finite(call.is_factored ? call.x : call.lu.value_or(call.a), precision());
    if (!singular || !call.checks) return true;
    const nb::object error = python::call(framework_.singular_error, as_tuple(batch()), nb::int_(singular->first),
                                          nb::int_(singular->second));
    PyErr_SetObject(error.type().ptr(), error.ptr());
    throw nb::python_error();
  }

  StackCall call;

 private:
  static void* as_pointer(nb::handle address) { return reinterpret_cast<void*>(nb::cast<uintptr_t>(address)); }

  [[nodiscard]] Shape batch() const { return a_.axes(2); }

  template <class T>
  nb::object new_array(Shape shape, bool has_matrices, const char* type, T*& data) {
    nb::object array =
        python::call(framework_.empty, like_, as_tuple(shape), as_tuple(packed_strides(shape, has_matrices)),
                     type != nullptr ? nb::object(nb::str(type)) : nb::none());
    data = static_cast<T*>(as_pointer(python::call(framework_.address, array)));
    return array;
  }

  nb::object new_matrices(Shape shape, Stack& matrices) {
    const Shape axes = shape.first(shape.size() - 2);
    matrices = {nullptr, std::accumulate(axes.begin(), axes.end(), int64_t{1}, std::multiplies()), shape[axes.size()],
                shape.back()};
    return new_array(shape, true, nullptr, matrices.data);
  }

  const Stacks& framework_;
  nb::handle like_;
  Operand a_;
  std::optional<Operand> ipiv_, b_;
  bool has_matrices_ = false;
  std::vector<int64_t> no_strides_;
  std::vector<nb::object> workspace_;
};

nb::object solve(const Stacks& framework, nb::handle a, nb::handle b, bool check, bool keeps_factors) {
  Request request(framework, b.is_none() ? Task::invert : Task::solve, a);
  if (!request.has_square_matrices()) return nb::none();
  nb::object x = request.solutions(b, false);
  // With nothing to solve, the library would not factor either.
  if (x.is_none() || request.call.x.empty()) return nb::none();
  if (keeps_factors) x = nb::make_tuple(x, request.new_factors(false), request.new_pivots());
  request.call.checks = check;
  request.run();
  return x;
}

nb::object factor(const Stacks& framework, nb::handle a, bool from_zero, bool overwrite, std::optional<int64_t> kl) {
  Request request(framework, Task::factor, a);
  if (!request.has_matrices()) return nb::none();
  request.call.pivots_from_zero = from_zero;
  request.call.kl = kl;
  nb::object results = nb::make_tuple(request.new_factors(overwrite), request.new_pivots(),
                                      request.new_values("int32", request.call.info));
  return request.run() ? results : nb::none();
}

nb::object substitute(const Stacks& framework, nb::handle lu, nb::handle pivots, nb::handle b, char trans,
                      bool from_zero, bool overwrite, std::optional<int64_t> kl) {
  Request request(framework, b.is_none() ? Task::invert : Task::solve, lu);
  request.call.trans = trans;
  request.call.pivots_from_zero = from_zero;
  request.call.kl = kl;
  if (!request.has_square_matrices() || !request.take_pivots(pivots)) return nb::none();
  nb::object x = request.solutions(b, overwrite);
  return !x.is_none() && request.run() ? x : nb::none();
}

nb::object gradients(const Stacks& framework, nb::handle lu, nb::handle ipiv, nb::handle x, nb::handle of_x,
                     bool wants_a) {
  Request request(framework, Task::solve, lu);
  request.call.trans = 'C';
  if (!request.has_square_matrices() || !request.take_pivots(ipiv)) return nb::none();
  const nb::object of_b = request.solutions(of_x, false);
  if (of_b.is_none()) return nb::none();
  const nb::object of_a = wants_a ? request.new_gradient(x) : nb::none();
  request.run();
  return nb::make_tuple(of_a, of_b);
}

nb::object determinants(const Stacks& framework, nb::handle a, nb::handle ipiv, std::string_view task) {
  Request request(framework, Task::determinants, a);
  if (!request.has_square_matrices() || (!ipiv.is_none() && !request.take_pivots(ipiv))) return nb::none();
  StackCall& call = request.call;
  call.form = named_task(task).form;
  const bool is_single = request.precision() == Precision::s || request.precision() == Precision::c;
  const char* const scales = call.form == Form::split ? "int32" : is_single ? "float32" : "float64";
  nb::list results;
  results.append(request.new_values(nullptr, call.values));
  if (call.form != Form::value) results.append(request.new_values(scales, call.scales));
  request.run();
  return results;
}

}  // namespace

void bind_stacks(nb::module_& module) {
  using nb::object;
  nb::class_<Stacks>(module, "Stacks")
      .def(nb::init<object, object, object, object, object, object, object>(), "export"_a, "empty"_a, "address"_a,
           "stream"_a, "out_of_memory"_a, "listener"_a, "singular_error"_a)
      .def("solve", solve, "a"_a, "b"_a.none(), "check"_a, "keeps_factors"_a = false)
      .def("factor", factor, "a"_a, "from_zero"_a = false, "overwrite"_a = false, "kl"_a = nb::none())
      .def("substitute", substitute, "lu"_a, "pivots"_a, "b"_a.none(), "trans"_a, "from_zero"_a = false,
           "overwrite"_a = false, "kl"_a = nb::none())
      .def("gradients", gradients)
      .def("determinants", determinants, "a"_a, "ipiv"_a.none(), "task"_a);
}

}  // namespace getrf::python
