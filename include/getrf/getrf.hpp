// The factors object of <getrf/factors.h> as a C++17 class, which throws its errors. That header says what each call
// does.
#ifndef GETRF_GETRF_HPP
#define GETRF_GETRF_HPP

#include <getrf/getrf.h>

#include <algorithm>
#include <complex>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

/// Keeps the type, so that a count of devices cannot be taken for options.
constexpr getrf_factors_option operator|(getrf_factors_option a, getrf_factors_option b) {
  return static_cast<getrf_factors_option>(static_cast<int>(a) | static_cast<int>(b));
}
constexpr getrf_factors_option& operator|=(getrf_factors_option& a, getrf_factors_option b) { return a = a | b; }

namespace getrf {
// Code of the two integer widths can share a program.
#ifdef GETRF_ILP64
inline namespace ilp64 {
#else
inline namespace lp64 {
#endif

/// Any error of a call.
class Exception : public std::runtime_error {
 public:
  Exception(getrf_int_t status, const std::string& message) : std::runtime_error(message), status_(status) {}
  /// -i for bad argument i of the C call (a matrix of the wrong shape too), a getrf_status, or +i for a SingularMatrix.
  [[nodiscard]] getrf_int_t status() const noexcept { return status_; }

 private:
  getrf_int_t status_;
};

/// The call needs the inverse, and U(status(), status()) is zero.
class SingularMatrix : public Exception {
 public:
  explicit SingularMatrix(getrf_int_t pivot)
      : Exception(pivot, "the matrix is singular: pivot " + std::to_string(pivot) + " is zero") {}
};

/// A size of any integer type.
struct Size {
  template <class Integer, class = std::enable_if_t<std::is_convertible_v<Integer, long long>>>
  Size(Integer size) : value(static_cast<getrf_int_t>(size)) {
    if (value != static_cast<long long>(size))
      throw Exception(GETRF_ERROR_INTEGER_WIDTH, "a size does not fit getrf_int_t");
  }
  getrf_int_t value;
};

namespace detail {

/// The distances from an entry to the one below it, and to the one on its right.
struct Strides {
  long long down;
  long long right;
};

/// Of two overloads that both fit, the one with the lower rank is taken.
template <int rank>
struct Choice : Choice<rank + 1> {};
template <>
struct Choice<4> {};

template <class Matrix>
auto strides(Matrix& a, Choice<0> /*eigen*/) -> decltype(a.outerStride(), a.innerStride(), a.IsRowMajor, Strides{}) {
  const Strides by_columns{static_cast<long long>(a.innerStride()), static_cast<long long>(a.outerStride())};
  return Matrix::IsRowMajor ? Strides{by_columns.right, by_columns.down} : by_columns;
}
template <class Matrix>
auto strides(Matrix& a, Choice<1> /*addresses*/) -> decltype(&a(0, 0) - a.data(), Strides{}) {
  return {a.rows() > 1 && a.cols() > 0 ? &a(1, 0) - &a(0, 0) : 1,
          a.cols() > 1 && a.rows() > 0 ? &a(0, 1) - &a(0, 0) : 1};
}
template <class Matrix>
auto strides(Matrix& a, Choice<2> /*stride*/) -> decltype(Strides{1, static_cast<long long>(a.stride())}) {
  return {1, static_cast<long long>(a.stride())};
}
template <class Matrix>
auto strides(Matrix& a, Choice<3> /*ld*/) -> decltype(Strides{1, static_cast<long long>(a.ld())}) {
  return {1, static_cast<long long>(a.ld())};
}
template <class Matrix>
Strides strides(Matrix& a, Choice<4> /*packed*/) {
  return {1, static_cast<long long>(a.rows())};
}

template <class Matrix>
using ElementOf = std::remove_pointer_t<decltype(std::declval<Matrix&>().rows(), std::declval<Matrix&>().cols(),
                                                 std::declval<Matrix&>().data())>;

}  // namespace detail

/// A matrix in the caller's host or device memory.
template <class T>
struct MatrixView {
  /// A leading dimension of 0 means no padding.
  MatrixView(T* first, Size m, Size n, getrf_layout order = GETRF_COLUMN_MAJOR, Size leading = 0)
      : data(first),
        rows(m.value),
        columns(n.value),
        layout(order),
        ld(leading.value != 0 ? leading.value : std::max<getrf_int_t>(1, order == GETRF_ROW_MAJOR ? columns : rows)) {}
  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  MatrixView(const MatrixView<Mutable>& other)
      : MatrixView(other.data, other.rows, other.columns, other.layout, other.ld) {}

  /// Of any matrix with data(), rows() and cols(). Its order and stride are found as for Eigen's matrices, or from the
  /// address of a(i, j). Failing those, it lies by columns that are stride() or ld() apart, or else have no padding.
  template <class Matrix, class = std::enable_if_t<std::is_same_v<const detail::ElementOf<Matrix>, const T> &&
                                                   std::is_convertible_v<detail::ElementOf<Matrix>*, T*>>>
  MatrixView(Matrix&& a) : MatrixView(a.data(), a.rows(), a.cols()) {  // NOLINT(bugprone-forwarding-reference-overload)
    if (rows == 0 || columns == 0) return;
    const auto [down, right] = detail::strides(a, detail::Choice<0>{});
    if ((rows == 1 || down == 1) && (columns == 1 || right >= rows)) {
      if (columns > 1) ld = Size(right).value;
    } else if ((columns == 1 || right == 1) && down >= columns) {
      layout = GETRF_ROW_MAJOR;
      ld = Size(down).value;
    } else {
      throw Exception(-2, "a matrix lies neither by columns nor by rows");
    }
  }

  T* data;
  getrf_int_t rows;
  getrf_int_t columns;
  getrf_layout layout;
  getrf_int_t ld;
};

/// ferr and berr, for each column.
struct ErrorBounds {
  std::vector<double> forward;
  std::vector<double> backward;
};

/// Owns the factors of a square matrix. T is float, double, or std::complex of either. The const methods may run on
/// several threads at once.
template <class T>
class LU {
 public:
  using Real = decltype(std::real(T{}));

  struct LogDeterminant {
    T sign;
    double log_magnitude;
  };
  /// What goes with L and U: LAPACK's pivots, from 1, and the scale factors.
  struct Pivots {
    std::vector<getrf_int_t> ipiv;
    std::vector<Real> row_scales;
    std::vector<Real> column_scales;
  };

  /// Empty, until it is refilled or assigned to.
  LU() = default;

  /// Leaves A unchanged, and so refuses GETRF_OVERWRITE. A singular matrix throws nothing yet; see zero_pivot.
  explicit LU(MatrixView<const T> a, getrf_factors_option options = {}, getrf_int_t ngpu = 1) {
    if ((options & GETRF_OVERWRITE) != 0) throw Exception(-6, "GETRF_OVERWRITE needs LU::overwriting");
    create(a, options, ngpu);
  }

  /// The same with GETRF_OVERWRITE: A's memory is the object's until that is destroyed.
  [[nodiscard]] static LU overwriting(MatrixView<T> a, getrf_factors_option options = {}, getrf_int_t ngpu = 1) {
    LU lu;
    lu.create(a, options | GETRF_OVERWRITE, ngpu);
    return lu;
  }

  /// From what `factors` gave, or from LAPACK's factors with no scales. Without A there is no rcond or pivot growth.
  [[nodiscard]] static LU restore(MatrixView<const T> lu, const Pivots& pivots, getrf_factors_option options = {},
                                  getrf_int_t ngpu = 1) {
    LU restored;
    restored.load(lu, pivots, {nullptr, 0, 0}, options, ngpu);
    return restored;
  }

  /// The same with the matrix that was factored, in the layout of `lu`.
  [[nodiscard]] static LU restore(MatrixView<const T> lu, const Pivots& pivots, MatrixView<const T> a,
                                  getrf_factors_option options = {}, getrf_int_t ngpu = 1) {
    require_size(a, lu.rows, lu.rows, "A", 9);
    if (!take_layout(a, lu.layout)) throw Exception(-2, "LU and A differ in layout");
    LU restored;
    restored.load(lu, pivots, a, options, ngpu);
    return restored;
  }

  /// An empty object takes a matrix of any order, with no options.
  void refill(MatrixView<const T> a) {
    if (!factors_) return create(a, {}, 1);
    require_size(a, n_, n_, "A", 3);
    const auto call = pick(getrf_sfactors_refill, getrf_dfactors_refill, getrf_cfactors_refill, getrf_zfactors_refill);
    zero_pivot_ = throw_if_negative(call(c_object(), a.layout, for_c(a.data), a.ld));
  }

  /// Whether it holds factors.
  explicit operator bool() const noexcept { return factors_ != nullptr; }
  [[nodiscard]] getrf_int_t size() const noexcept { return factors_ ? n_ : 0; }
  /// 0, or the first zero pivot that the factorization met, from 1.
  [[nodiscard]] getrf_int_t zero_pivot() const noexcept { return zero_pivot_; }
  /// For the C calls.
  [[nodiscard]] getrf_factors_t c_object() const noexcept { return factors_.get(); }

  /// B = inv(op(A)) B
  void solve(MatrixView<T> b, char trans = 'N') const { solve(b, trans, nullptr, nullptr); }

  /// The same, for factors made with GETRF_REFINE.
  [[nodiscard]] ErrorBounds solve_with_bounds(MatrixView<T> b, char trans = 'N') const {
    const std::vector<double> zeros(static_cast<size_t>(std::max<getrf_int_t>(0, b.columns)));
    ErrorBounds bounds{zeros, zeros};
    solve(b, trans, bounds.forward.data(), bounds.backward.data());
    return bounds;
  }

  [[nodiscard]] double rcond(char norm = '1') const {
    double estimate = 0;
    throw_unless_zero(getrf_factors_rcond(c_object(), norm, &estimate));
    return estimate;
  }

  [[nodiscard]] double reciprocal_pivot_growth() const {
    double growth = 0;
    throw_unless_zero(getrf_factors_reciprocal_pivot_growth(c_object(), &growth));
    return growth;
  }

  [[nodiscard]] bool in_lower_precision() const {
    return throw_if_negative(getrf_factors_in_lower_precision(c_object())) == 1;
  }

  [[nodiscard]] LogDeterminant slogdet() const {
    LogDeterminant result{};
    const auto call =
        pick(getrf_sfactors_slogdet, getrf_dfactors_slogdet, getrf_cfactors_slogdet, getrf_zfactors_slogdet);
    throw_unless_zero(call(c_object(), for_c(&result.sign), &result.log_magnitude));
    return result;
  }

  /// X = inv(A)
  void inverse(MatrixView<T> x) const {
    require_rows(x, n_, "X", 3);
    const auto call =
        pick(getrf_sfactors_inverse, getrf_dfactors_inverse, getrf_cfactors_inverse, getrf_zfactors_inverse);
    throw_unless_zero(call(c_object(), x.layout, for_c(x.data), x.ld));
  }

  /// Stores L and U in `lu`.
  [[nodiscard]] Pivots factors(MatrixView<T> lu) const {
    require_rows(lu, n_, "LU", 3);
    const auto n = static_cast<size_t>(n_);
    Pivots result{std::vector<getrf_int_t>(n), std::vector<Real>(n), std::vector<Real>(n)};
    const auto call = pick(getrf_sfactors_get, getrf_dfactors_get, getrf_cfactors_get, getrf_zfactors_get);
    throw_unless_zero(call(c_object(), lu.layout, for_c(lu.data), lu.ld, result.ipiv.data(), result.row_scales.data(),
                           result.column_scales.data()));
    return result;
  }

  /// D -= C inv(A) B, for three matrices of one layout.
  void schur(MatrixView<const T> b, MatrixView<const T> c, MatrixView<T> d) const {
    require_rows(b, d.columns, "B", 5);
    require_size(c, d.rows, n_, "C", 7);
    const auto all_take = [&](getrf_layout layout) {
      return take_layout(b, layout) && take_layout(c, layout) && take_layout(d, layout);
    };
    if (!all_take(GETRF_COLUMN_MAJOR) && !all_take(GETRF_ROW_MAJOR)) throw Exception(-2, "B, C and D differ in layout");
    const auto call = pick(getrf_sfactors_schur, getrf_dfactors_schur, getrf_cfactors_schur, getrf_zfactors_schur);
    throw_unless_zero(
        call(c_object(), d.layout, d.rows, d.columns, for_c(b.data), b.ld, for_c(c.data), c.ld, for_c(d.data), d.ld));
  }

 private:
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>, "T is not one of the four precisions");
  static constexpr size_t precision = (std::is_same_v<T, Real> ? 0 : 2) + (std::is_same_v<Real, double> ? 1 : 0);
  /// A program may have chosen other complex types for the C calls.
  using CType = std::tuple_element_t<precision, std::tuple<float, double, getrf_complex_float, getrf_complex_double>>;

  struct Destroy {
    void operator()(getrf_factors_t object) const noexcept { getrf_factors_destroy(object); }
  };

  static CType* for_c(T* data) { return static_cast<CType*>(static_cast<void*>(data)); }
  static const CType* for_c(const T* data) { return static_cast<const CType*>(static_cast<const void*>(data)); }

  template <class... Calls>
  static auto pick(Calls... calls) {
    return std::get<precision>(std::tuple<Calls...>(calls...));
  }

  static getrf_int_t throw_if_negative(getrf_int_t result) {
    if (result < 0) throw Exception(result, getrf_last_error());
    return result;
  }
  static void throw_unless_zero(getrf_int_t result) {
    if (throw_if_negative(result) > 0) throw SingularMatrix(result);
  }

  static void require_size(MatrixView<const T> a, getrf_int_t m, getrf_int_t n, const char* name,
                           getrf_int_t position) {
    if (a.rows == m && a.columns == n) return;
    const auto shape = [](getrf_int_t i, getrf_int_t j) { return std::to_string(i) + " x " + std::to_string(j); };
    throw Exception(-position, name + (" is " + shape(a.rows, a.columns)) + ", not " + shape(m, n));
  }

  /// Of a matrix with n rows and this many columns.
  void require_rows(MatrixView<const T> a, getrf_int_t columns, const char* name, getrf_int_t position) const {
    if (!factors_) throw Exception(-1, "the LU is empty");
    require_size(a, n_, columns, name, position);
  }

  /// Whether A has that layout, or could be given it, as a single row or column without gaps can.
  template <class Element>
  static bool take_layout(MatrixView<Element>& a, getrf_layout layout) {
    const bool by_rows = a.layout == GETRF_ROW_MAJOR;
    const getrf_int_t length = by_rows ? a.columns : a.rows;
    const getrf_int_t lines = by_rows ? a.rows : a.columns;
    if (a.layout != layout && (lines <= 1 || (length <= 1 && a.ld == 1))) a = {a.data, a.rows, a.columns, layout};
    return a.layout == layout;
  }

  void load(MatrixView<const T> lu, const Pivots& pivots, MatrixView<const T> a, getrf_factors_option options,
            getrf_int_t ngpu) {
    if ((options & GETRF_OVERWRITE) != 0) throw Exception(-11, "restore does not take GETRF_OVERWRITE");
    n_ = lu.rows;
    require_size(lu, n_, n_, "LU", 4);
    const auto data_of = [&](const auto& vector, const char* name, getrf_int_t position) {
      if (!vector.empty()) require_size({nullptr, vector.size(), 1}, n_, 1, name, position);
      return vector.empty() ? nullptr : vector.data();
    };
    getrf_factors_t created = nullptr;
    const auto call =
        pick(getrf_sfactors_restore, getrf_dfactors_restore, getrf_cfactors_restore, getrf_zfactors_restore);
    zero_pivot_ = throw_if_negative(call(ngpu, lu.layout, n_, for_c(lu.data), lu.ld, data_of(pivots.ipiv, "ipiv", 6),
                                         data_of(pivots.row_scales, "row_scales", 7),
                                         data_of(pivots.column_scales, "column_scales", 8), for_c(a.data), a.ld,
                                         options, &created));
    factors_.reset(created);
  }

  void create(MatrixView<const T> a, getrf_factors_option options, getrf_int_t ngpu) {
    n_ = a.rows;
    require_size(a, n_, n_, "A", 4);
    getrf_factors_t created = nullptr;
    const auto call = pick(getrf_sfactors_create, getrf_dfactors_create, getrf_cfactors_create, getrf_zfactors_create);
    zero_pivot_ = throw_if_negative(call(ngpu, a.layout, n_, for_c(a.data), a.ld, options, &created));
    factors_.reset(created);
  }

  void solve(MatrixView<T> b, char trans, double* ferr, double* berr) const {
    require_rows(b, b.columns, "B", 5);
    const auto call = pick(getrf_sfactors_solve, getrf_dfactors_solve, getrf_cfactors_solve, getrf_zfactors_solve);
    throw_unless_zero(call(c_object(), b.layout, trans, b.columns, for_c(b.data), b.ld, ferr, berr));
  }

  getrf_int_t n_ = 0;
  getrf_int_t zero_pivot_ = 0;
  std::unique_ptr<getrf_factors, Destroy> factors_;
};

template <class T>
LU(MatrixView<T>, getrf_factors_option = {}, getrf_int_t = 1) -> LU<std::remove_const_t<T>>;
template <class Matrix>
LU(const Matrix&, getrf_factors_option = {}, getrf_int_t = 1)
    -> LU<std::remove_const_t<detail::ElementOf<const Matrix>>>;

}  // namespace lp64
}  // namespace getrf

#endif
