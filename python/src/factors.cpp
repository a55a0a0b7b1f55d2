// getrf._core.Factors, the library's factors object. Its calls block.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "arrays.hpp"
#include "host.hpp"

namespace getrf::python {
namespace {

using namespace nb::literals;

/// The CUDA stream of device arrays.
using Stream = std::optional<uintptr_t>;

/// JAX exports even a new array as read-only, so every matrix comes as an Input.
template <class T>
struct RowMajor {
  RowMajor(const Input& array, Precision precision) {
    const Strided view = strided(array);
    expect(view.precision == precision && array.ndim() == 2);
    expect(array.size() == 0 ||
           ((view.n == 1 || view.column_stride == 1) && (view.m == 1 || view.row_stride == view.n)));
    data = static_cast<T*>(view.data);
    m = view.m, n = view.n, ld = std::max<Int>(1, n);
  }
  T* data;
  Int m, n, ld;
};

class Factors {
 public:
  /// With `by_columns`, `a` is the transpose of the matrix.
  Factors(const Input& a, bool by_columns, Int ngpu, Int options, Stream stream, nb::handle progress)
      : precision_(strided(a).precision), memory_((options & GETRF_OVERWRITE) != 0 ? a : Input()) {
    expect(is_on_host(a) == !stream);
    call(stream, [&]<class T>(T, BlockingHandle& handle) {
      const RowMajor<T> stored(a, precision_);
      handle.report_to(watch(progress));
      getrf_factors_t factors = nullptr;
      const Int result = Routines<T>::factors_create(ngpu, by_columns ? GETRF_COLUMN_MAJOR : GETRF_ROW_MAJOR, stored.n,
                                                     stored.data, stored.ld, options, &factors);
      factors_.reset(factors);
      return result;
    });
  }

  /// `errors` is 2 x nrhs, for the forward and the backward ones.
  Int solve(char trans, const Input& b, const std::optional<nb::ndarray<double, nb::c_contig>>& errors, Stream stream) {
    return call(stream, [&]<class T>(T, BlockingHandle&) {
      const RowMajor<T> x(b, precision_);
      const Int step = host::columns_at_a_time(x.m, x.n);
      const Progress check_signals = watch(Py_None);
      for (Int done = 0;; done += step) {
        double* const forward = errors ? errors->data() + done : nullptr;
        const Int info = Routines<T>::factors_solve(factors_.get(), GETRF_ROW_MAJOR, trans, std::min(step, x.n - done),
                                                    x.data + done, x.ld, forward, errors ? forward + x.n : nullptr);
        if (info != 0 || x.n - done <= step) return info;
        check_signals(0);
      }
    });
  }

  Int invert(const Input& inverse, Stream stream) {
    return call(stream, [&]<class T>(T, BlockingHandle&) {
      const RowMajor<T> x(inverse, precision_);
      return Routines<T>::factors_inverse(factors_.get(), GETRF_ROW_MAJOR, x.data, x.ld);
    });
  }

  Int schur(const Input& b, const Input& c, const Input& d, Stream stream) {
    return call(stream, [&]<class T>(T, BlockingHandle&) {
      const RowMajor<T> right(b, precision_), below(c, precision_), corner(d, precision_);
      return Routines<T>::factors_schur(factors_.get(), GETRF_ROW_MAJOR, corner.m, corner.n, right.data, right.ld,
                                        below.data, below.ld, corner.data, corner.ld);
    });
  }

  /// `scales` is 2 x n, for the rows and the columns.
  void get(const Input& lu, const Output& ipiv, const Output& scales, Stream stream) {
    call(stream, [&]<class T>(T, BlockingHandle&) {
      const RowMajor<T> x(lu, precision_);
      expect(scales.dtype() == nb::dtype<Real<T>>() && scales.size() == 2 * static_cast<size_t>(x.n));
      auto* const rows = static_cast<Real<T>*>(scales.data());
      return Routines<T>::factors_get(factors_.get(), GETRF_ROW_MAJOR, x.data, x.ld, integers(ipiv, x.n), rows,
                                      rows + x.n);
    });
  }

  std::pair<std::complex<double>, double> slogdet(Stream stream) {
    std::pair<std::complex<double>, double> result;
    call(stream, [&]<class T>(T sign, BlockingHandle&) {
      const Int status = Routines<T>::factors_slogdet(factors_.get(), &sign, &result.second);
      result.first = sign;
      return status;
    });
    return result;
  }

  double rcond(char norm, Stream stream) {
    double result = 0;
    call(stream, [&](auto, BlockingHandle&) { return getrf_factors_rcond(factors_.get(), norm, &result); });
    return result;
  }

  double pivot_growth(Stream stream) {
    double result = 0;
    call(stream, [&](auto, BlockingHandle&) { return getrf_factors_reciprocal_pivot_growth(factors_.get(), &result); });
    return result;
  }

  bool in_lower_precision() { return check(getrf_factors_in_lower_precision(factors_.get())) != 0; }

 private:
  /// Runs work(T{}, handle), which gives a result of the library's, without the GIL.
  template <class Work>
  Int call(Stream stream, const Work& work) {
    const WithoutGil no_gil;
    BlockingHandle handle(stream ? GETRF_BACKEND_CUDA : GETRF_BACKEND_AUTO,
                          reinterpret_cast<void*>(stream.value_or(0)));
    return handle.finish(with_type(precision_, [&](auto element) { return work(element, handle); }));
  }

  Precision precision_;
  Input memory_;  ///< in which the factors may lie, so it outlasts them
  std::unique_ptr<getrf_factors, decltype(&getrf_factors_destroy)> factors_{nullptr, getrf_factors_destroy};
};

}  // namespace

void bind_factors(nb::module_& module) {
  module.attr("EQUILIBRATE") = int{GETRF_EQUILIBRATE};
  module.attr("REFINE") = int{GETRF_REFINE};
  module.attr("LOWER_PRECISION") = int{GETRF_LOWER_PRECISION};
  module.attr("OVERWRITE") = int{GETRF_OVERWRITE};
  const auto stream = "stream"_a.none();
  nb::class_<Factors>(module, "Factors")
      .def(nb::init<const Input&, bool, Int, Int, Stream, nb::handle>(), "a"_a, "by_columns"_a, "ngpu"_a, "options"_a,
           stream, "progress"_a.none())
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
