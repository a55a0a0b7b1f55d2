#include "api/solve.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "api/factor.hpp"
#include "backend/host/trsm.hpp"
#include "lu/out_of_core/distribute.hpp"

namespace getrf::api {
namespace {

/// With fewer right-hand sides the CPU has finished before the factors have reached a device.
constexpr int64_t fewest_offloaded_columns = 64;

void require_pivots(bool in_range, PivotInput ipiv) {
  require(in_range, ipiv.position, "ipiv", "holds a pivot that is not between 1 and n");
}

/// Allocates nothing, so it cannot fail once the sizes have passed.
template <class T>
void solve_on_cpu(Op op, Input<T> factors, const getrf_int_t* ipiv, View<T> b) {
  const auto exchange_rows = [&](int64_t first, int64_t step) {
    for (int64_t j = 0; j < b.n; ++j) {
      for (int64_t i = first; i >= 0 && i < b.m; i += step) std::swap(b(i, j), b(ipiv[i] - 1, j));
    }
  };
  if (op == Op::none) exchange_rows(0, 1);
  host::trsm<T>(op == Op::none ? Triangle::unit_lower : Triangle::upper, op, factors, b);
  host::trsm<T>(op == Op::none ? Triangle::upper : Triangle::unit_lower, op, factors, b);
  if (op != Op::none) exchange_rows(b.m - 1, -1);
}

template <class T>
void check_blas_sizes(View<T> a, View<T> b) {
  host::blas::check_integer_width();
  host::blas::check_sizes(b.m, b.n, std::max(a.ld, b.ld));
}

/// The host back end works on the caller's B as it is.
lu::Side side_of_host_matrix(const lu::DeviceGroup& team) {
  return &team.backend() == &host_backend() ? lu::Side::host_in_place : lu::Side::host;
}

/// Returns false, with nothing changed, if the device has no room for the factors.
template <class T>
bool send_and_solve(const Call& call, Op op, View<T> factors, PivotInput ipiv, View<T> b) {
  const lu::Options options = call.settings().options(Pivoting::partial);
  const auto make_room = [&](lu::Arena& arena) { return arena.take_matrix<T>(factors.m, factors.n); };
  lu::Arena sizes;
  make_room(sizes);
  const int64_t bytes = sizes.used() + lu::Solver<T>::device_bytes(b.m, b.n, lu::Side::host, options);
  if (options.max_device_memory > 0 && bytes > options.max_device_memory) return false;
  try {
    run_with_row_order(call, Route::offload, ipiv, [&](lu::DeviceGroup& team, const lu::RowOrder& order) {
      const lu::Side side = side_of_host_matrix(team);
      const View<T> copy = side == lu::Side::host ? carve(team[0].matrix, make_room) : factors;
      const lu::Solver<T> solver(team, lu::DistributedMatrix<T>::whole(copy), b.n, side, options);
      if (side == lu::Side::host) lu::scatter(team, factors.bytes(), {}, std::array{copy.bytes()});
      solver.solve(op, order, b);
    });
  } catch (const lu::ReserveError&) {
    last_path() = {.startup = last_path().startup};
    return false;
  }
  return true;
}

}  // namespace

void run_with_row_order(const Call& call, Route route, PivotInput ipiv,
                        const std::function<void(lu::DeviceGroup&, const lu::RowOrder&)>& work) {
  // The complaint waits until the team is back in the pool, which drops those that an exception passes.
  bool in_range = false;
  call.run(route, [&](lu::DeviceGroup& team) {
    const lu::RowOrder order = lu::fetch_row_order(team, {ipiv.data, ipiv.count, sizeof(getrf_int_t)}, ipiv.worker);
    in_range = !order.empty();
    if (in_range) return work(team, order);
    team.synchronize();
  });
  require_pivots(in_range, ipiv);
}

template <class T>
bool offloads_solve(const Settings& settings, int64_t n, int64_t nrhs) {
  return offloads<T>(settings, n, n) && nrhs >= (settings.offload_min == 0 ? 1 : fewest_offloaded_columns);
}

template <class T>
void solve_on_host(const Call& call, Op op, View<T> factors, PivotInput ipiv, View<T> b) {
  if (b.empty()) return;
  if (offloads_solve<T>(call.settings(), b.m, b.n) && send_and_solve(call, op, factors, ipiv, b)) return;
  call.stay_on_cpu();
  const auto in_range = [&](getrf_int_t row) { return row >= 1 && row <= b.m; };
  require_pivots(std::ranges::all_of(std::span(ipiv.data, ipiv.count), in_range), ipiv);
  check_blas_sizes(factors, b);
  solve_on_cpu<T>(op, factors, ipiv.data, b);
}

template <class T>
void solve_on_devices(const Call& call, Op op, const lu::DistributedMatrix<T>& factors, PivotInput ipiv, View<T> b) {
  if (b.empty()) return;
  run_with_row_order(call, Route::device, ipiv, [&](lu::DeviceGroup& team, const lu::RowOrder& order) {
    lu::Solver<T>(team, factors, b.n, lu::Side::device, call.settings().options(Pivoting::partial)).solve(op, order, b);
  });
}

template <class T>
int64_t factor_and_solve_on_host(const Call& call, View<T> a, getrf_int_t* ipiv, View<T> b) {
  if (b.empty()) return factor_on_host(call, a, ipiv);
  check_blas_sizes(a, b);
  const lu::Options options = call.settings().options(Pivoting::partial);
  bool solved = false;
  const auto factor_and_solve = [&](lu::DeviceGroup& team) {
    const lu::Side side = side_of_host_matrix(team);
    const auto make_solver = [&](const lu::DistributedMatrix<T>& factors) {
      return lu::Solver<T>(team, factors, b.n, side, options);
    };
    const auto solve = [&](const lu::DistributedMatrix<T>& factors, Pivots /*pivots*/, int64_t info) {
      if (info != 0) return;
      make_solver(factors).solve(Op::none, lu::fetch_row_order(team, {ipiv, a.n, sizeof(getrf_int_t)}, -1), b);
      solved = true;
    };
    const lu::FactorsHook<T> hook{lu::Solver<T>::device_bytes(b.m, b.n, side, options), make_solver, solve};
    return lu::factor_host_matrix(team, a, {ipiv, sizeof(getrf_int_t)}, options, hook);
  };
  const int64_t info = offloads<T>(call.settings(), a.m, a.n) ? call.factor(Route::offload, factor_and_solve)
                                                              : factor_on_host(call, a, ipiv);
  // No device has held all the factors, so the CPU solves.
  if (info == 0 && !solved) solve_on_cpu<T>(Op::none, a, ipiv, b);
  return info;
}

template <class T>
int64_t factor_and_solve_on_device(const Call& call, View<T> a, lu::PivotOutput ipiv, View<T> b) {
  const auto factors = lu::DistributedMatrix<T>::whole(a);
  const lu::Options options = call.settings().options(Pivoting::partial);
  if (b.empty()) return factor_on_devices(call, factors, ipiv, options);
  return call.factor(Route::device, [&](lu::DeviceGroup& team) {
    // The first solver only grows the buffers, while a failure to do so still leaves A as it was.
    const auto make_solver = [&] { return lu::Solver<T>(team, factors, b.n, lu::Side::device, options); };
    make_solver();
    const lu::Outcome outcome = lu::factor_device_matrix(team, factors, ipiv, options);
    if (outcome.info != 0) return outcome;
    make_solver().solve(Op::none, lu::fetch_row_order(team, {ipiv.data, a.n, ipiv.width}, ipiv.worker), b);
    return outcome;
  });
}

#define INSTANTIATE(T)                                                                                   \
  template bool offloads_solve<T>(const Settings&, int64_t, int64_t);                                    \
  template void solve_on_host(const Call&, Op, View<T>, PivotInput, View<T>);                            \
  template void solve_on_devices(const Call&, Op, const lu::DistributedMatrix<T>&, PivotInput, View<T>); \
  template int64_t factor_and_solve_on_host(const Call&, View<T>, getrf_int_t*, View<T>);                \
  template int64_t factor_and_solve_on_device(const Call&, View<T>, lu::PivotOutput, View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::api
