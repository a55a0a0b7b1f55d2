#pragma once

#include "lu/factors.hpp"
#include "runtime/frame.hpp"

// The way that a factorization or a solve takes: on the CPU, through the devices, or out of core. Those that factor
// return info.
namespace getrf::runtime {

/// Factors A, and solves A X = B unless B is empty. A null ipiv asks for no pivoting.
template <class T>
int64_t factor_on_host(Frame& frame, View<T> a, getrf_int_t* ipiv, View<T> b = {});

/// The same on the devices.
template <class T>
int64_t factor_on_devices(Frame& frame, const lu::DistributedMatrix<T>& a, lu::Ipiv ipiv, View<T> b = {});

/// The pivots must be in range.
template <class T>
void solve_on_host(Frame& frame, Op op, View<T> factors, const getrf_int_t* ipiv, View<T> b);

}  // namespace getrf::runtime
