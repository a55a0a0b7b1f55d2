#pragma once

#include "lu/solve/geequ.hpp"
#include "runtime/system_routes.hpp"

// LAPACK's expert routines on host operands, by the rule of system_routes.hpp. A is not empty.
namespace getrf::runtime {

template <class T>
lu::Equilibration<T> find_scaling(Frame& frame, View<T> a);

/// The operands of Xgerfs and Xgesvx.
template <class T>
struct ExpertSystem {
  Op op = Op::none;
  View<T> a{};
  View<T> factors{};
  getrf_int_t* ipiv = nullptr;
  View<T> b{};
  View<T> x{};
  std::vector<double> forward_errors{};
  std::vector<double> backward_errors{};
};

/// Xgerfs. The pivots must be in range.
template <class T>
void refine(Frame& frame, ExpertSystem<T>& system);

/// What Xgesvx starts from, in the order of FACT = F, N and E.
enum class Given { factors, matrix, matrix_to_equilibrate };

template <class T>
struct ExpertResult {
  int64_t info = 0;
  lu::Equilibration<T> equilibration;
  double rcond = 0;
  double reciprocal_growth = 1;
};

/// Xgesvx, but for info = n + 1. With given factors, A has `scaling` already; else that is set.
template <class T>
ExpertResult<T> solve_expertly(Frame& frame, Given given, ExpertSystem<T>& system, lu::Scaling<T>& scaling);

}  // namespace getrf::runtime
