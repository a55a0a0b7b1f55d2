#pragma once

#include "lu/batched/batch_of_one.hpp"
#include "lu/batched/host_batch.hpp"
#include "lu/solve/expert.hpp"
#include "runtime/frame.hpp"

// The way that a routine takes. A host matrix that has been placed goes to the devices if it fits; else its
// factorization, or a solve, passes through them out of core; else the CPU does the work. Those that factor return
// info.
namespace getrf::runtime {

/// For work that has no way out of core.
int64_t run_in_core(Frame& frame, bool on_host, const Work& work);

/// Runs a call on device operands: as `batch`, which describes it, if it is that small, and otherwise as `work`.
int64_t run_on_device(Frame& frame, Batch batch, lu::Ipiv ipiv, const Work& work);

/// After place_host_batch. Returns false, and has done nothing, if the batch is to go another way.
bool offload_batch(Frame& frame, const lu::HostBatch& host);

/// Reports the end of a factorization, and returns its info.
int64_t finished(const Frame& frame, int64_t info);

/// Factors A, and solves A X = B unless B is empty. A null ipiv asks for no pivoting.
template <class T>
int64_t factor_on_host(Frame& frame, View<T> a, getrf_int_t* ipiv, View<T> b = {});

/// The same on the devices.
template <class T>
int64_t factor_on_devices(Frame& frame, const lu::DistributedMatrix<T>& a, lu::Ipiv ipiv, View<T> b = {});

/// The pivots must be in range.
template <class T>
void solve_on_host(Frame& frame, Op op, View<T> factors, const getrf_int_t* ipiv, View<T> b);

template <class T>
int64_t solve_expertly(Frame& frame, lu::ExpertSystem<T>& system);

template <class T>
int64_t solve_mixed(Frame& frame, lu::MixedSystem<T>& system);

/// A band has no way out of core. Returns info, which is negative for bad pivots.
template <class T>
int64_t run_band(Frame& frame, const lu::SingleBand& call);

}  // namespace getrf::runtime
