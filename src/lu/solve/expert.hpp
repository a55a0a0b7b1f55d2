#pragma once

#include "lu/solve/system_solves.hpp"

// LAPACK's Xgerfs, Xgesvx and dsgesv, on one device. A is not empty, and given pivots are in range. Each waits.
namespace getrf::lu {

/// What Xgesvx starts from, in the order of FACT = F, N and E.
enum class Given { factors, matrix, matrix_to_equilibrate };

/// The operands and results of Xgerfs and Xgesvx, on the host.
template <class T>
struct ExpertSystem {
  Op op = Op::none;
  Given given = Given::factors;
  View<T> a{};
  View<T> factors{};
  Ipiv ipiv{};
  View<T> b{};
  View<T> x{};
  Scaling<T> scaling{};  ///< with given factors, A has it already
  int64_t info = 0;      ///< of given factors

  Scaling<T> found{};
  double rcond = 1;
  double reciprocal_growth = 1;
  std::vector<double> forward_errors{};
  std::vector<double> backward_errors{};
};

template <class T>
void gerfs(DeviceGroup& group, Workspace& workspace, ExpertSystem<T>& s, const Options& options);

/// Returns info, but never n + 1.
template <class T>
int64_t gesvx(DeviceGroup& group, Workspace& workspace, ExpertSystem<T>& s, const Options& options);

/// The part of it that comes before the factorization, on the CPU. It leaves the scaled A in s.factors too.
template <class T>
void prepare_for_getrf(DeviceGroup& group, Workspace& workspace, ExpertSystem<T>& s);

/// The operands of dsgesv or zcgesv, all on the host or all on the device. Only the latter may have another `op`.
template <class T>
struct MixedSystem {
  Op op = Op::none;
  Operand<T> a{};
  Ipiv ipiv{};
  Operand<T> b{};
  Operand<T> x{};
  int iter = 0;  ///< the steps, or a Fallback. With Fallback::no_room on entry, single precision is not tried
};

/// Returns info.
template <class T>
int64_t gesv_mixed(DeviceGroup& group, Workspace& workspace, MixedSystem<T>& s, const Options& options);

}  // namespace getrf::lu
