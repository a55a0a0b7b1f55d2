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

template <class T>
Real<T>* scales_of(const Input& scales, Int n) {
  expect(scales.dtype() == nb::dtype<Real<T>>() && scales.size() == 2 * static_cast<size_t>(n));
  return static_cast<Real<T>*>(const_cast<void*>(scales.data()));
}

constexpr Int layout_of(bool by_columns) { return by_columns ? GETRF_COLUMN_MAJOR : GETRF_ROW_MAJOR; }

class Factors {
 public:
  /// With `by_columns`, `a` is the transpose of the matrix, and may be overwritten.
  Factors(const Input& a, bool by_columns, Int ngpu, Int options, Stream stream, nb::handle progress)
      : Factors(a, stream) {
    if (by_columns) memory_ = a;
    const auto create = [&]<class T>(T) {
      const RowMajor<T> stored(a, precision_);
      return GETRF_IN_PRECISION(getrf_, factors_create)(ngpu, layout_of(by_columns), stored.n, stored.data, stored.ld,
                                                        options | (by_columns ? GETRF_OVERWRITE : 0), &factors_);
    };
    call(stream, create, progress);
  }

  /// From what `get` gives, and perhaps the matrix.
  Factors(const Input& lu, const Input& ipiv, const Input& scales, const std::optional<Input>& a, Int ngpu, Int options,
          Stream stream)
      : Factors(lu, stream) {
    call(stream, [&]<class T>(T) {
      const RowMajor<T> stored(lu, precision_), matrix(a.value_or(lu), precision_);
      expect(stored.m == stored.n && matrix.m == stored.n && matrix.n == stored.n);
      const Real<T>* const rows = scales_of<T>(scales, stored.n);
      return GETRF_IN_PRECISION(getrf_, factors_restore)(ngpu, GETRF_ROW_MAJOR, stored.n, stored.data, stored.ld,
                                                         integers(ipiv, stored.n), rows, rows + stored.n,
                                                         a ? matrix.data : nullptr, matrix.ld, options, &factors_);
    });
  }

  Factors(const Factors&) = delete;
  Factors& operator=(const Factors&) = delete;
  ~Factors() { getrf_factors_destroy(factors_); }

  void refill(const Input& a, bool by_columns, Stream stream, nb::handle progress) {
    const auto fill = [&]<class T>(T) {
      const RowMajor<T> stored(a, precision_);
      return GETRF_IN_PRECISION(getrf_, factors_refill)(factors_, layout_of(by_columns), stored.data, stored.ld);
    };
    call(stream, fill, progress);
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
        const Int info =
            GETRF_IN_PRECISION(getrf_, factors_solve)(factors_, GETRF_ROW_MAJOR, trans, std::min(step, x.n - done),
                                                      x.data + done, x.ld, forward, errors ? forward + x.n : nullptr);
        if (info != 0 || x.n - done <= step) return info;
        const WithGil gil;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      }
    });
  }

  Int invert(const Input& inverse, Stream stream) {
    return call(stream, [&]<class T>(T) {
      const RowMajor<T> x(inverse, precision_);
      return GETRF_IN_PRECISION(getrf_, factors_inverse)(factors_, GETRF_ROW_MAJOR, x.data, x.ld);
    });
  }

  Int schur(const Input& b, const Input& c, const Input& d, Stream stream) {
    return call(stream, [&]<class T>(T) {
      const RowMajor<T> right(b, precision_), below(c, precision_), corner(d, precision_);
      return GETRF_IN_PRECISION(getrf_, factors_schur)(factors_, GETRF_ROW_MAJOR, corner.m, corner.n, right.data,
                                                       right.ld, below.data, below.ld, corner.data, corner.ld);
    });
  }

  /// `scales` is 2 x n, for the rows and the columns.
  void get(const Input& lu, const Output& ipiv, const Input& scales, Stream stream) {
    call(stream, [&]<class T>(T) {
      const RowMajor<T> x(lu, precision_);
      Real<T>* const rows = scales_of<T>(scales, x.n);
      return GETRF_IN_PRECISION(getrf_, factors_get)(factors_, GETRF_ROW_MAJOR, x.data, x.ld, integers(ipiv, x.n), rows,
                                                     rows + x.n);
    });
  }

  /// Of an object that refines. Both arrays are on the host.
  void get_scaled_matrix(const Input& a, const Input& scales, Stream stream) {
    call(stream, [&]<class T>(T) {
      const RowMajor<T> x(a, precision_);
      Real<T>* const rows = scales_of<T>(scales, x.n);
      check(GETRF_IN_PRECISION(getrf_, factors_get)(factors_, GETRF_ROW_MAJOR, nullptr, 1, nullptr, rows, rows + x.n));
      return getrf_private_factors_matrix(factors_, x.data);
    });
  }

  std::pair<std::complex<double>, double> slogdet(Stream stream) {
    std::pair<std::complex<double>, double> result;
    call(stream, [&]<class T>(T sign) {
      const Int status = GETRF_IN_PRECISION(getrf_, factors_slogdet)(factors_, &sign, &result.second);
      result.first = sign;
      return status;
    });
    return result;
  }

  double rcond(char norm, Stream stream) {
    double result = 0;
    call(stream, [&](auto) { return getrf_factors_rcond(factors_, norm, &result); });
    return result;
  }

  double pivot_growth(Stream stream) {
    double result = 0;
    call(stream, [&](auto) { return getrf_factors_reciprocal_pivot_growth(factors_, &result); });
    return result;
  }

  bool in_lower_precision() {
    return call({}, [&](auto) { return getrf_factors_in_lower_precision(factors_); }) != 0;
  }

 private:
  /// Counts a call in while it lives. One that fills must be alone. Waiting for that could last for ever, since a call
  /// may run Python's signal handlers.
  class Use {
   public:
    Use(std::atomic<int64_t>& users, bool fills) : users_(users), weight_(fills ? alone : 1) {
      if (users_.fetch_add(weight_) < (fills ? 1 : alone)) return;
      users_ -= weight_;
      throw std::runtime_error("an LU cannot be refilled and used at the same time");
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { users_ -= weight_; }

   private:
    static constexpr int64_t alone = int64_t{1} << 32;
    std::atomic<int64_t>& users_;
    int64_t weight_;
  };

  Factors(const Input& matrix, Stream stream) : precision_(precision_of(matrix).value()) {
    expect(is_on_host(matrix) == !stream);
    const StackCall whole{.precision = static_cast<int>(precision_), .a = stack(matrix, precision_)};
    if (stream || getrf_private_may_use_gpu(&whole)) load_cublas();
  }

  /// Runs work(T{}), which gives a result of the library's, without the GIL. Work that factors has a `listener`,
  /// which may be None.
  template <class Work>
  Int call(Stream stream, const Work& work, nb::handle listener = {}) {
    const Use use(users_, listener.is_valid());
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
  getrf_factors_t factors_ = nullptr;
  std::atomic<int64_t> users_ = 0;
};

}  // namespace

void bind_factors(nb::module_& module) {
  const auto stream = "stream"_a.none();
  nb::class_<Factors>(module, "Factors")
      .def(nb::init<const Input&, bool, Int, Int, Stream, nb::handle>(), "a"_a, "by_columns"_a, "ngpu"_a, "options"_a,
           stream, "progress"_a.none())
      .def(nb::init<const Input&, const Input&, const Input&, const std::optional<Input>&, Int, Int, Stream>(), "lu"_a,
           "ipiv"_a, "scales"_a, "a"_a.none(), "ngpu"_a, "options"_a, stream)
      .def("refill", &Factors::refill, "a"_a, "by_columns"_a, stream, "progress"_a.none())
      .def("get_scaled_matrix", &Factors::get_scaled_matrix, "a"_a, "scales"_a, stream)
      .def("solve", &Factors::solve, "trans"_a, "b"_a, "errors"_a.none(), stream)
      .def("invert", &Factors::invert, "inverse"_a, stream)
      .def("schur", &Factors::schur, "b"_a, "c"_a, "d"_a, stream)
      .def("get", &Factors::get, "lu"_a, "ipiv"_a, "scales"_a, stream)
      .def("slogdet", &Factors::slogdet, stream)
      .def("in_lower_precision", &Factors::in_lower_precision)
      .def("rcond", &Factors::rcond, "norm"_a, stream)
      .def("pivot_growth", &Factors::pivot_growth, stream);
}

}  // namespace getrf::python
