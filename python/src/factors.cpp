// getrf._core.Factors, the library's factors object. Its calls block.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "arrays.hpp"
#include "interfaces/in_precision.hpp"

namespace getrf::python {
namespace {

using namespace nb::literals;

/// The CUDA stream of device arrays.
using Stream = std::optional<uintptr_t>;

/// JAX exports even a new array as read-only, so every matrix comes as an Input.
template <class T>
struct RowMajor {
  RowMajor(const Input& array, Precision precision) {
    const Stack view = stack(array, precision);
    expect(array.ndim() == 2 && Stack{view.data, 1, view.n, view.m, view.column_stride, view.row_stride}.is_packed());
    data = static_cast<T*>(view.data);
    m = narrow(view.m), n = narrow(view.n), ld = std::max<Int>(1, n);
  }
  T* data;
  Int m, n, ld;
};

class Factors {
 public:
  /// With `by_columns`, `a` is the transpose of the matrix, and may be overwritten.
  Factors(const Input& a, bool by_columns, Int ngpu, Stream stream, nb::handle progress, bool equilibrate, bool refine,
          bool lower_precision)
      : precision_(precision_of(a).value()), memory_(by_columns ? a : Input()) {
    expect(is_on_host(a) == !stream);
    const StackCall whole{.precision = static_cast<int>(precision_), .a = stack(a, precision_)};
    if (stream || getrf_private_may_use_gpu(&whole)) load_cublas();
    const Int options = (equilibrate ? GETRF_EQUILIBRATE : 0) | (refine ? GETRF_REFINE : 0) |
                        (lower_precision ? GETRF_LOWER_PRECISION : 0) | (by_columns ? GETRF_OVERWRITE : 0);
    const auto create = [&]<class T>(T) {
      const RowMajor<T> stored(a, precision_);
      getrf_factors_t factors = nullptr;
      const Int result = GETRF_IN_PRECISION(getrf_, factors_create)(
          ngpu, by_columns ? GETRF_COLUMN_MAJOR : GETRF_ROW_MAJOR, stored.n, stored.data, stored.ld, options, &factors);
      factors_.reset(factors);
      return result;
    };
    call(stream, create, progress);
  }

  /// `errors` is 2 x nrhs, for the forward and the backward ones.
  Int solve(char trans, const Input& b, const std::optional<nb::ndarray<double, nb::c_contig>>& errors, Stream stream) {
    return call(stream, [&]<class T>(T) {
      const RowMajor<T> x(b, precision_);
      const StackCall whole{.task = Task::solve,
                            .precision = static_cast<int>(precision_),
                            .a = {nullptr, 1, x.m, x.m},
                            .x = {nullptr, 1, x.m, x.n}};
      const Int step = check(getrf_private_columns_per_step(&whole));
      for (Int done = 0;; done += step) {
        double* const forward = errors ? errors->data() + done : nullptr;
        const Int info = GETRF_IN_PRECISION(getrf_, factors_solve)(factors_.get(), GETRF_ROW_MAJOR, trans,
                                                                   std::min(step, x.n - done), x.data + done, x.ld,
                                                                   forward, errors ? forward + x.n : nullptr);
        if (info != 0 || x.n - done <= step) return info;
        const WithGil gil;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      }
    });
  }

  Int invert(const Input& inverse, Stream stream) {
    return call(stream, [&]<class T>(T) {
      const RowMajor<T> x(inverse, precision_);
      return GETRF_IN_PRECISION(getrf_, factors_inverse)(factors_.get(), GETRF_ROW_MAJOR, x.data, x.ld);
    });
  }

  Int schur(const Input& b, const Input& c, const Input& d, Stream stream) {
    return call(stream, [&]<class T>(T) {
      const RowMajor<T> right(b, precision_), below(c, precision_), corner(d, precision_);
      return GETRF_IN_PRECISION(getrf_, factors_schur)(factors_.get(), GETRF_ROW_MAJOR, corner.m, corner.n, right.data,
                                                       right.ld, below.data, below.ld, corner.data, corner.ld);
    });
  }

  /// `scales` is 2 x n, for the rows and the columns.
  void get(const Input& lu, const Output& ipiv, const Output& scales, Stream stream) {
    call(stream, [&]<class T>(T) {
      const RowMajor<T> x(lu, precision_);
      expect(scales.dtype() == nb::dtype<Real<T>>() && scales.size() == 2 * static_cast<size_t>(x.n));
      auto* const rows = static_cast<Real<T>*>(scales.data());
      return GETRF_IN_PRECISION(getrf_, factors_get)(factors_.get(), GETRF_ROW_MAJOR, x.data, x.ld, integers(ipiv, x.n),
                                                     rows, rows + x.n);
    });
  }

  std::pair<std::complex<double>, double> slogdet(Stream stream) {
    std::pair<std::complex<double>, double> result;
    call(stream, [&]<class T>(T sign) {
      const Int status = GETRF_IN_PRECISION(getrf_, factors_slogdet)(factors_.get(), &sign, &result.second);
      result.first = sign;
      return status;
    });
    return result;
  }

  double rcond(char norm, Stream stream) {
    double result = 0;
    call(stream, [&](auto) { return getrf_factors_rcond(factors_.get(), norm, &result); });
    return result;
  }

  double pivot_growth(Stream stream) {
    double result = 0;
    call(stream, [&](auto) { return getrf_factors_reciprocal_pivot_growth(factors_.get(), &result); });
    return result;
  }

  bool in_lower_precision() { return check(getrf_factors_in_lower_precision(factors_.get())) != 0; }

 private:
  /// Runs work(T{}), which gives a result of the library's, without the GIL. With a `listener`, which may be
  /// None, a factorization reports.
  template <class Work>
  Int call(Stream stream, const Work& work, nb::handle listener = {}) {
    Callbacks callbacks(listener ? listener : Py_None);
    const auto run = [&] {
      const WithoutGil no_gil;
      const Handle handle(stream ? GETRF_BACKEND_CUDA : GETRF_BACKEND_AUTO);
      check(getrf_set_stream(handle.get(), reinterpret_cast<void*>(stream.value_or(0))));
      const getrf_progress_t report = [](double fraction, void* data) {
        static_cast<Callbacks*>(data)->report(fraction);
      };
      if (listener) check(getrf_set_progress(handle.get(), report, &callbacks));
      return with_type(precision_, work);
    };
    return callbacks.finish(run());
  }

  Precision precision_;
  Input memory_;  ///< in which the factors may lie, so it outlasts them
  std::unique_ptr<getrf_factors, decltype(&getrf_factors_destroy)> factors_{nullptr, getrf_factors_destroy};
};

}  // namespace

void bind_factors(nb::module_& module) {
  const auto stream = "stream"_a.none();
  nb::class_<Factors>(module, "Factors")
      .def(nb::init<const Input&, bool, Int, Stream, nb::handle, bool, bool, bool>(), "a"_a, "by_columns"_a, "ngpu"_a,
           stream, "progress"_a.none(), "equilibrate"_a, "refine"_a, "lower_precision"_a)
      .def("solve", &Factors::solve, "trans"_a, "b"_a, "errors"_a.none(), stream)
      .def("invert", &Factors::invert, "inverse"_a, stream)
      .def("schur", &Factors::schur, "b"_a, "c"_a, "d"_a, stream)
      .def("get", &Factors::get, "lu"_a, "ipiv"_a, "scales"_a, stream)
      .def("slogdet", &Factors::slogdet, stream)
      .def("in_lower_precision", &Factors::in_lower_precision, nb::call_guard<WithoutGil>())
      .def("rcond", &Factors::rcond, "norm"_a, stream)
      .def("pivot_growth", &Factors::pivot_growth, stream);
}

}  // namespace getrf::python
