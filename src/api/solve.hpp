#pragma once

#include "api/call.hpp"
#include "lu/solve/getrs.hpp"

// The solves after their argument checks. The factors are only read, though their views are not const.
namespace getrf::api {

/// The n pivots of a solve, whose values are checked only when the work starts.
struct PivotInput {
  const getrf_int_t* data = nullptr;
  int64_t count = 0;
  int worker = -1;   ///< as Arguments::pivots gives it
  int position = 0;  ///< among the call's arguments
};

/// Runs `work` with the order that the pivots stand for, or throws BadArgument.
void run_with_row_order(const Call& call, Route route, PivotInput ipiv,
                        const std::function<void(lu::DeviceGroup&, const lu::RowOrder&)>& work);

/// Whether a solve on host matrices may go to a device. If so, Call::offload comes before its checks.
template <class T>
bool offloads_solve(const Settings& settings, int64_t n, int64_t nrhs);

template <class T>
void solve_on_host(const Call& call, Op op, View<T> factors, PivotInput ipiv, View<T> b);

template <class T>
void solve_on_devices(const Call& call, Op op, const lu::DistributedMatrix<T>& factors, PivotInput ipiv, View<T> b);

/// These two return info.
template <class T>
int64_t factor_and_solve_on_host(const Call& call, View<T> a, getrf_int_t* ipiv, View<T> b);

template <class T>
int64_t factor_and_solve_on_device(const Call& call, View<T> a, lu::PivotOutput ipiv, View<T> b);

}  // namespace getrf::api
