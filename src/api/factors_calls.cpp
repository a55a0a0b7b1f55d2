// The calls of <getrf/factors.h>: their arguments in order, and their names in four precisions.
#include <getrf/factors.h>

#include <cmath>
#include <list>
#include <span>
#include <utility>

#include "api/routine.hpp"
#include "api/stack_calls.hpp"
#include "runtime/stored_factors.hpp"

namespace getrf::api {
namespace {

using runtime::StoredFactors;

/// A call's matrices, in either layout and either memory. Factors on the CPU work on copies of the device matrices.
template <class T>
class Matrices {
 public:
  enum class Use { read, written, both };

  Matrices(Call& call, Int layout) : call_(call), by_rows_(layout == GETRF_ROW_MAJOR) {
    call.check(by_rows_ || layout == GETRF_COLUMN_MAJOR, "layout", "is not GETRF_COLUMN_MAJOR or GETRF_ROW_MAJOR");
  }

  /// Takes the next two arguments. The result serves within `run`.
  const lu::Operand<T>& take(std::string_view name, const T* data, int64_t m, int64_t n, int64_t ld, Use use) {
    if (by_rows_) std::swap(m, n);
    const MatrixArgument argument{name, m, n, ld, Element::of<T>(), use != Use::read, by_rows_};
    Matrix& matrix = matrices_.emplace_back(Matrix{{{const_cast<T*>(data), m, n, ld}, true, by_rows_}, use});
    const Backend* const backend = call_.placement.backend;
    if (argument.empty() || runtime::known_kind(call_.settings(), data) != MemoryKind::device) {
      call_.host_matrix(argument, data);
    } else if (backend != nullptr && backend != &host_backend()) {
      call_.device_matrix(argument, data);
      matrix.operand.on_host = false;
    } else {
      const runtime::Placement own = std::exchange(call_.placement, {});
      call_.device_matrix(argument, data);
      matrix.owner = std::exchange(call_.placement, own);
      require(matrix.owner.backend != &host_backend(), call_.position() - 1, name,
              "is device memory, but the back end is the host");
    }
    return matrix.operand;
  }

  /// Runs `work`, which returns info, with the copies.
  template <class Work>
  int64_t run(Work work) {
    for (Matrix& matrix : matrices_) {
      if (matrix.owner.backend == nullptr) continue;
      const View<T> original = matrix.operand.stored;
      matrix.copy.resize(original.m * original.n);
      matrix.original = std::exchange(matrix.operand.stored, {matrix.copy.data(), original.m, original.n, original.m});
      if (matrix.use != Use::written) move(matrix, Memory::host);
    }
    const int64_t info = work();
    for (Matrix& matrix : matrices_) {
      if (matrix.owner.backend != nullptr && matrix.use != Use::read && info == 0) move(matrix, Memory::device);
    }
    return info;
  }

 private:
  struct Matrix {
    lu::Operand<T> operand;
    Use use;
    runtime::Placement owner{};  ///< of one that needs a copy
    View<T> original{};
    std::vector<T> copy{};
  };

  static void move(const Matrix& matrix, Memory destination) {
    runtime::Frame frame(runtime::active_handle());
    frame.placement = matrix.owner;
    frame.run(runtime::Route::none, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      const auto original = lu::DistributedMatrix<T>::whole(matrix.original);
      destination == Memory::device ? lu::load(group, workspace, {matrix.operand.stored}, original)
                                    : lu::store(group, workspace, original, {matrix.operand.stored});
      return 0;
    });
  }

  Call& call_;
  bool by_rows_;
  std::list<Matrix> matrices_;
};

/// Takes the first argument, and places the call where the object is.
template <class Object>
Object& take_object(Call& call, getrf_factors_t factors, bool must_be_filled = true) {
  auto* const object = dynamic_cast<Object*>(factors);
  call.check(object != nullptr, "factors", factors == nullptr ? "is null" : "is of another precision");
  require(!must_be_filled || object->is_filled(), 1, "factors", "must be refilled, since a factorization failed");
  call.placement = object->placement;
  return *object;
}

getrf_factors& take_object_with_norms(Call& call, getrf_factors_t factors) {
  auto& object = take_object<getrf_factors>(call, factors);
  require(object.has_norms(), 1, "factors", "was restored without its matrix");
  return object;
}

/// For the matrix that was taken last.
template <class T>
void require_apart(const Call& call, const StoredFactors<T>& object, std::string_view name, const lu::Operand<T>& a) {
  require(!object.holds(a), call.position() - 1, name, "overlaps the matrix that the object may overwrite");
}

int64_t order_of(getrf_factors_t factors) { return factors != nullptr ? factors->n : 0; }

/// Takes the first five arguments of a call that makes an object, places it by that matrix, and calls
/// make(call, matrices, matrix).
template <class T>
Int make_object(const char* name, Int ngpu, Int layout, Int n, std::string_view matrix_name, const T* matrix, Int ld,
                Int options, getrf_factors_t* factors, const auto& make) {
  const Int result = logged(nullptr, name, {{"ngpu", ngpu}, {"n", n}, {"options", options}}, [&](Call& call) {
    const MemoryKind kind =
        n > 0 && matrix != nullptr ? runtime::known_kind(call.settings(), matrix) : MemoryKind::pageable;
    const bool on_device = kind == MemoryKind::device || kind == MemoryKind::managed;
    const int count = call.ngpu(ngpu, on_device ? Memory::device : Memory::host);
    Matrices<T> matrices(call, layout);
    call.size("n", n);
    if (on_device && count > 1) {
      call.placement = runtime::Devices(call.settings(), Memory::device).first(count);
    } else if (on_device) {
      call.place_by(matrix);
    } else {
      call.place_host_problem(Problem::of<T>(Routine::getrf, n), count > 1 ? count : 0);
    }
    return make(call, matrices, matrices.take(matrix_name, matrix, n, n, ld, Matrices<T>::Use::read));
  });
  if (result < 0 && factors != nullptr && !is_device_memory(factors)) *factors = nullptr;
  return result;
}

constexpr Int options_that_refine = GETRF_REFINE | GETRF_LOWER_PRECISION;

void take_options(Call& call, Int options) {
  constexpr Int known = GETRF_EQUILIBRATE | options_that_refine | GETRF_OVERWRITE;
  call.check((options & ~known) == 0, "options", "holds a bit that is no getrf_factors_option");
}

template <class T>
Int create(const char* name, Int ngpu, Int layout, Int n, const T* A, Int lda, Int options, getrf_factors_t* factors) {
  const auto make = [&](Call& call, Matrices<T>& /*matrices*/, const lu::Operand<T>& a) {
    take_options(call, options);
    call.host_array("factors", factors, 1);
    auto object = std::make_unique<StoredFactors<T>>(call, a, options);
    const int64_t info = object->fill(call, a);
    *factors = object.release();
    return info;
  };
  return make_object(name, ngpu, layout, n, "A", A, lda, options, factors, make);
}

/// Takes the next argument. The result is empty for ones.
template <class R>
std::vector<R> take_scales(Call& call, std::string_view name, const R* scales, int64_t n) {
  const std::span all(scales, scales != nullptr ? n : 0);
  call.host_array(name, scales, std::ssize(all));
  const auto is_power_of_two = [](R scale) {
    int exponent = 0;
    return std::frexp(scale, &exponent) == R(0.5);
  };
  require(std::ranges::all_of(all, is_power_of_two), call.position(), name, "has an entry that is no power of two");
  return std::ranges::count(all, 1) == n ? std::vector<R>() : std::vector(all.begin(), all.end());
}

template <class T>
Int restore(const char* name, Int ngpu, Int layout, Int n, const T* LU, Int ldlu, const Int* ipiv, const Real<T>* R,
            const Real<T>* C, const T* A, Int lda, Int options, getrf_factors_t* factors) {
  const auto make = [&](Call& call, Matrices<T>& matrices, const lu::Operand<T>& lu) {
    call.host_array("ipiv", ipiv, n);
    require_pivots(are_in_range(ipiv, n), call.position());
    const lu::Scaling<T> scaling{take_scales(call, "R", R, n), take_scales(call, "C", C, n)};
    const Int order = A != nullptr || (options & options_that_refine) != 0 ? n : 0;
    const lu::Operand<T>& a = matrices.take("A", A, order, order, order > 0 ? lda : 1, Matrices<T>::Use::read);
    take_options(call, options);
    call.host_array("factors", factors, 1);
    // A passes through the object's memory before the factors do.
    auto object = std::make_unique<StoredFactors<T>>(call, lu, order > 0 ? options & ~GETRF_OVERWRITE : options);
    const int64_t info = matrices.run([&] {
      return object->restore(call, {lu, {const_cast<Int*>(ipiv), sizeof(Int)}, scaling, a});
    });
    *factors = object.release();
    return info;
  };
  return make_object(name, ngpu, layout, n, "LU", LU, ldlu, options, factors, make);
}

template <class T>
Int refill(const char* name, getrf_factors_t factors, Int layout, const T* A, Int lda) {
  return logged(nullptr, name, {{"n", order_of(factors)}}, [&](Call& call) {
    auto& object = take_object<StoredFactors<T>>(call, factors, false);
    Matrices<T> matrices(call, layout);
    const lu::Operand<T>& a = matrices.take("A", A, object.n, object.n, lda, Matrices<T>::Use::read);
    if (!object.is_own(a)) require_apart(call, object, "A", a);
    return matrices.run([&] { return object.fill(call, a); });
  });
}

template <class T>
Int solve(const char* name, getrf_factors_t factors, Int layout, char trans, Int nrhs, T* B, Int ldb, double* ferr,
          double* berr) {
  return logged(nullptr, name, {{"n", order_of(factors)}, {"nrhs", nrhs}}, [&](Call& call) {
    auto& object = take_object<StoredFactors<T>>(call, factors);
    Matrices<T> matrices(call, layout);
    const Op op = call.trans(trans);
    call.size("nrhs", nrhs);
    const lu::Operand<T>& b = matrices.take("B", B, object.n, nrhs, ldb, Matrices<T>::Use::both);
    require_apart(call, object, "B", b);
    for (const auto& [label, errors] : {std::pair("ferr", ferr), std::pair("berr", berr)}) {
      call.host_array(label, errors, errors != nullptr ? nrhs : 0);
      require(errors == nullptr || object.refines(), call.position(), label, "needs factors made with GETRF_REFINE");
    }
    return matrices.run([&] { return object.solve(call, op, b, ferr, berr); });
  });
}

template <class T>
Int slogdet(const char* name, getrf_factors_t factors, T* sign, double* log_magnitude) {
  return logged(nullptr, name, {{"n", order_of(factors)}}, [&](Call& call) {
    auto& object = take_object<StoredFactors<T>>(call, factors);
    call.host_array("sign", sign, 1);
    call.host_array("log_magnitude", log_magnitude, 1);
    const lu::Determinant<T> determinant = object.determinant(call);
    *sign = determinant.sign;
    *log_magnitude = determinant.logarithm;
  });
}

template <class T>
Int inverse(const char* name, getrf_factors_t factors, Int layout, T* X, Int ldx) {
  return logged(nullptr, name, {{"n", order_of(factors)}}, [&](Call& call) {
    auto& object = take_object<StoredFactors<T>>(call, factors);
    Matrices<T> matrices(call, layout);
    const lu::Operand<T>& x = matrices.take("X", X, object.n, object.n, ldx, Matrices<T>::Use::written);
    require_apart(call, object, "X", x);
    return matrices.run([&] { return object.invert(call, x); });
  });
}

template <class T>
Int get(const char* name, getrf_factors_t factors, Int layout, T* LU, Int ldlu, Int* ipiv, Real<T>* R, Real<T>* C) {
  return logged(nullptr, name, {{"n", order_of(factors)}}, [&](Call& call) {
    auto& object = take_object<StoredFactors<T>>(call, factors);
    Matrices<T> matrices(call, layout);
    const auto size_of = [&](const void* array) { return array != nullptr ? object.n : 0; };
    const lu::Operand<T>& lu =
        matrices.take("LU", LU, size_of(LU), size_of(LU), LU != nullptr ? ldlu : 1, Matrices<T>::Use::written);
    require_apart(call, object, "LU", lu);
    call.host_array("ipiv", ipiv, size_of(ipiv));
    call.host_array("R", R, size_of(R));
    call.host_array("C", C, size_of(C));
    return matrices.run([&] {
      object.get(call, lu, {ipiv, sizeof(Int)}, R, C);
      return 0;
    });
  });
}

template <class T>
Int schur(const char* name, getrf_factors_t factors, Int layout, Int m, Int k, const T* B, Int ldb, const T* C, Int ldc,
          T* D, Int ldd) {
  return logged(nullptr, name, {{"n", order_of(factors)}, {"m", m}, {"k", k}}, [&](Call& call) {
    auto& object = take_object<StoredFactors<T>>(call, factors);
    Matrices<T> matrices(call, layout);
    call.size("m", m);
    call.size("k", k);
    const lu::Operand<T>& b = matrices.take("B", B, object.n, k, ldb, Matrices<T>::Use::read);
    const lu::Operand<T>& c = matrices.take("C", C, m, object.n, ldc, Matrices<T>::Use::read);
    const lu::Operand<T>& d = matrices.take("D", D, m, k, ldd, Matrices<T>::Use::both);
    require_apart(call, object, "D", d);
    return matrices.run([&] { return object.schur(call, b, c, d); });
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Call;
using getrf::api::Int;

Int getrf_factors_destroy(getrf_factors_t factors) {
  return getrf::api::guard([&] { delete factors; });
}

Int getrf_factors_rcond(getrf_factors_t factors, char norm, double* rcond) {
  return getrf::api::logged(nullptr, __func__, {{"n", getrf::api::order_of(factors)}}, [&](Call& call) {
    auto& object = getrf::api::take_object_with_norms(call, factors);
    const getrf::lu::Norm kind = call.norm(norm);
    call.host_array("rcond", rcond, 1);
    *rcond = object.rcond(call, kind);
  });
}

Int getrf_factors_reciprocal_pivot_growth(getrf_factors_t factors, double* reciprocal_growth) {
  return getrf::api::logged(nullptr, __func__, {{"n", getrf::api::order_of(factors)}}, [&](Call& call) {
    auto& object = getrf::api::take_object_with_norms(call, factors);
    call.host_array("reciprocal_growth", reciprocal_growth, 1);
    *reciprocal_growth = object.reciprocal_pivot_growth(call);
  });
}

Int getrf_factors_in_lower_precision(getrf_factors_t factors) {
  return getrf::api::checked(nullptr, [&](Call& call) {
    return getrf::api::take_object<getrf_factors>(call, factors).is_in_lower_precision();
  });
}

Int getrf_private_factors_matrix(getrf_factors_t factors, void* rows) {
  return getrf::api::checked(
      nullptr, [&](Call& call) { getrf::api::take_object<getrf_factors>(call, factors).get_matrix(call, rows); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T and R are types
#define DEFINE_CALLS(P, T, R)                                                                                          \
  Int getrf_##P##factors_create(Int ngpu, Int layout, Int n, const T* A, Int lda, Int options,                         \
                                getrf_factors_t* factors) {                                                            \
    return getrf::api::create(__func__, ngpu, layout, n, A, lda, options, factors);                                    \
  }                                                                                                                    \
  Int getrf_##P##factors_restore(Int ngpu, Int layout, Int n, const T* LU, Int ldlu, const Int* ipiv, const R* rows,   \
                                 const R* columns, const T* A, Int lda, Int options, getrf_factors_t* factors) {       \
    return getrf::api::restore(__func__, ngpu, layout, n, LU, ldlu, ipiv, rows, columns, A, lda, options, factors);    \
  }                                                                                                                    \
  Int getrf_##P##factors_refill(getrf_factors_t factors, Int layout, const T* A, Int lda) {                            \
    return getrf::api::refill(__func__, factors, layout, A, lda);                                                      \
  }                                                                                                                    \
  Int getrf_##P##factors_solve(getrf_factors_t factors, Int layout, char trans, Int nrhs, T* B, Int ldb, double* ferr, \
                               double* berr) {                                                                         \
    return getrf::api::solve(__func__, factors, layout, trans, nrhs, B, ldb, ferr, berr);                              \
  }                                                                                                                    \
  Int getrf_##P##factors_slogdet(getrf_factors_t factors, T* sign, double* log_magnitude) {                            \
    return getrf::api::slogdet(__func__, factors, sign, log_magnitude);                                                \
  }                                                                                                                    \
  Int getrf_##P##factors_inverse(getrf_factors_t factors, Int layout, T* X, Int ldx) {                                 \
    return getrf::api::inverse(__func__, factors, layout, X, ldx);                                                     \
  }                                                                                                                    \
  Int getrf_##P##factors_get(getrf_factors_t factors, Int layout, T* LU, Int ldlu, Int* ipiv, R* rows, R* columns) {   \
    return getrf::api::get(__func__, factors, layout, LU, ldlu, ipiv, rows, columns);                                  \
  }                                                                                                                    \
  Int getrf_##P##factors_schur(getrf_factors_t factors, Int layout, Int m, Int k, const T* B, Int ldb, const T* C,     \
                               Int ldc, T* D, Int ldd) {                                                               \
    return getrf::api::schur(__func__, factors, layout, m, k, B, ldb, C, ldc, D, ldd);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float, float)
DEFINE_CALLS(d, double, double)
DEFINE_CALLS(c, getrf_complex_float, float)
DEFINE_CALLS(z, getrf_complex_double, double)
