#include "api/for_lapack.hpp"

#include "api/routine.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

using lu::Given;

/// The letter's place in `choices`, in either case; or npos.
size_t find_letter(std::string_view choices, char letter) { return choices.find(static_cast<char>(letter & ~0x20)); }

template <class R>
void store_rounded(const std::vector<double>& from, R* to, int64_t count) {
  for (int64_t j = 0; j < count; ++j) to[j] = from.empty() ? 0 : static_cast<R>(from[j]);
}

template <class T, class R>
Int geequ(const char* name, Int m, Int n, const T* A, Int lda, R* r, R* c, R* rowcnd, R* colcnd, R* amax, Int* info) {
  return routine(name, {{"m", m}, {"n", n}}, info, [&](Call& call) {
    call.size("m", m);
    call.size("n", n);
    call.place_host_problem({Routine::geequ, tuning::precision<T>, m, n});
    const View<T> a = call.host_matrix("A", A, m, n, lda);
    call.host_array("R", r, a.empty() ? 0 : m);
    call.host_array("C", c, a.empty() ? 0 : n);
    for (const auto& [label, result] : {std::pair("ROWCND", rowcnd), {"COLCND", colcnd}, {"AMAX", amax}})
      call.host_array(label, result, 1);
    lu::Equilibration<T> found;
    const auto work = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      found = lu::find_scaling(group, workspace, lu::loaded<T>(group, workspace, {a}), lu::ScaleFactors::reciprocals);
      return 0;
    };
    if (!a.empty()) runtime::run_in_core(call, true, work);
    std::ranges::copy(found.scaling.rows, r);
    std::ranges::copy(found.scaling.columns, c);
    if (found.info == 0 || found.info > m) *rowcnd = found.row_ratio;
    if (found.info == 0) *colcnd = found.column_ratio;
    *amax = found.largest;
    return found.info;
  });
}

template <class T, class R>
Int gerfs(const char* name, char trans, Int n, Int nrhs, const T* A, Int lda, const T* AF, Int ldaf, const Int* ipiv,
          const T* B, Int ldb, T* X, Int ldx, R* ferr, R* berr, Int* info) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) {
    lu::ExpertSystem<T> system{call.trans(trans)};
    call.size("n", n);
    call.size("nrhs", nrhs);
    call.place_host_problem(Problem::of<T>(Routine::gerfs, n, nrhs));
    system.a = call.host_matrix("A", A, n, n, lda);
    system.factors = call.host_matrix("AF", AF, n, n, ldaf);
    system.ipiv = call.pivots(Memory::host, ipiv, n);
    const int ipiv_position = call.position();
    system.b = call.host_matrix("B", B, n, nrhs, ldb);
    system.x = call.host_matrix("X", X, n, nrhs, ldx);
    call.host_array("FERR", ferr, nrhs);
    call.host_array("BERR", berr, nrhs);
    require_pivots(system.b.empty() || are_in_range(ipiv, n), ipiv_position);
    const auto work = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      lu::gerfs(group, workspace, system, call.options());
      return 0;
    };
    if (!system.b.empty()) runtime::run_in_core(call, true, work);
    store_rounded(system.forward_errors, ferr, nrhs);
    store_rounded(system.backward_errors, berr, nrhs);
  });
}

/// Takes EQUED, R and C, which are read only with given factors.
template <class T>
lu::Scaling<T> take_scaling(Call& call, Given given, int64_t n, const char* equed, const Real<T>* r, const Real<T>* c) {
  call.host_array("EQUED", equed, 1);
  const size_t sides = given == Given::factors ? find_letter("NRCB", *equed) : 0;
  require(sides != std::string_view::npos, call.position(), "EQUED", "is not N, R, C or B");
  const auto take = [&](std::string_view name, const Real<T>* factors, bool is_read) {
    call.host_array(name, factors, is_read || given == Given::matrix_to_equilibrate ? n : 0);
    std::vector<Real<T>> values(factors, factors + (is_read ? n : 0));
    require(std::ranges::none_of(values, [](auto value) { return value <= 0; }), call.position(), name,
            "holds a factor that is not positive");
    return values;
  };
  lu::Scaling<T> scaling;
  scaling.rows = take("R", r, (sides & 1U) != 0);
  scaling.columns = take("C", c, (sides & 2U) != 0);
  return scaling;
}

template <class T, class R>
Int gesvx(const char* name, char fact, char trans, Int n, Int nrhs, T* A, Int lda, T* AF, Int ldaf, Int* ipiv,
          char* equed, R* r, R* c, T* B, Int ldb, T* X, Int ldx, R* rcond, R* ferr, R* berr, R* rpvgrw, Int* info) {
  return routine(name, {{"n", n}, {"nrhs", nrhs}}, info, [&](Call& call) -> int64_t {
    const size_t choice = find_letter("FNE", fact);
    call.check(choice != std::string_view::npos, "FACT", "is not F, N or E");
    const auto given = static_cast<Given>(choice);
    lu::ExpertSystem<T> system{call.trans(trans), given};
    call.size("n", n);
    call.size("nrhs", nrhs);
    call.place_host_problem(
        Problem::of<T>(given == Given::factors ? Routine::gesvx_factored : Routine::gesvx, n, nrhs));
    system.a = call.host_matrix("A", A, n, n, lda);
    system.factors = call.host_matrix("AF", AF, n, n, ldaf);
    system.ipiv = call.pivots(Memory::host, ipiv, n);
    const int ipiv_position = call.position();
    system.scaling = take_scaling<T>(call, given, n, equed, r, c);
    system.b = call.host_matrix("B", B, n, nrhs, ldb);
    system.x = call.host_matrix("X", X, n, nrhs, ldx);
    call.host_array("RCOND", rcond, 1);
    call.host_array("FERR", ferr, nrhs);
    call.host_array("BERR", berr, nrhs);
    call.host_array("WORK", rpvgrw, 1);
    require_pivots(given != Given::factors || are_in_range(ipiv, n), ipiv_position);

    const int64_t result = n > 0 ? runtime::solve_expertly(call, system) : 0;
    const auto& [rows, columns] = system.scaling;
    if (given != Given::factors) *equed = "NRCB"[(rows.empty() ? 0 : 1) + (columns.empty() ? 0 : 2)];
    std::ranges::copy(system.found.rows, r);
    std::ranges::copy(system.found.columns, c);
    *rpvgrw = static_cast<R>(system.reciprocal_growth);
    *rcond = static_cast<R>(system.rcond);
    if (result > 0) return result;
    store_rounded(system.forward_errors, ferr, nrhs);
    store_rounded(system.backward_errors, berr, nrhs);
    return *rcond >= std::numeric_limits<R>::epsilon() / 2 ? 0 : int64_t{n} + 1;
  });
}

}  // namespace
}  // namespace getrf::api

using getrf::api::Int;

// NOLINTBEGIN(bugprone-macro-parentheses): T and R are types
#define DEFINE_CALLS(x, T, R)                                                                                      \
  Int getrf_private_##x##geequ(Int m, Int n, const T* A, Int lda, R* r, R* c, R* rowcnd, R* colcnd, R* amax,       \
                               Int* info) {                                                                        \
    return getrf::api::geequ(__func__, m, n, A, lda, r, c, rowcnd, colcnd, amax, info);                            \
  }                                                                                                                \
  Int getrf_private_##x##gerfs(char trans, Int n, Int nrhs, const T* A, Int lda, const T* AF, Int ldaf,            \
                               const Int* ipiv, const T* B, Int ldb, T* X, Int ldx, R* ferr, R* berr, Int* info) { \
    return getrf::api::gerfs(__func__, trans, n, nrhs, A, lda, AF, ldaf, ipiv, B, ldb, X, ldx, ferr, berr, info);  \
  }                                                                                                                \
  Int getrf_private_##x##gesvx(char fact, char trans, Int n, Int nrhs, T* A, Int lda, T* AF, Int ldaf, Int* ipiv,  \
                               char* equed, R* r, R* c, T* B, Int ldb, T* X, Int ldx, R* rcond, R* ferr, R* berr,  \
                               R* rpvgrw, Int* info) {                                                             \
    return getrf::api::gesvx(__func__, fact, trans, n, nrhs, A, lda, AF, ldaf, ipiv, equed, r, c, B, ldb, X, ldx,  \
                             rcond, ferr, berr, rpvgrw, info);                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float, float)
DEFINE_CALLS(d, double, double)
DEFINE_CALLS(c, getrf_complex_float, float)
DEFINE_CALLS(z, getrf_complex_double, double)
