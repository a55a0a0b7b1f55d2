#pragma once

#include "backend/kernels.hpp"

// How a triangular solve is cut into smaller ones and products.
namespace getrf {

/// Whether substitution with op(triangle) starts at the first row rather than the last.
constexpr bool runs_forward(Triangle triangle, Op op) { return (triangle == Triangle::unit_lower) == (op == Op::none); }

/// Solves with the two diagonal blocks of A, cut at a multiple of `grain`, through `solve(block, its rows of B)`.
/// `subtract` is Kernels::gemm.
template <class T, class Solve, class Subtract>
void trsm_by_halves(Triangle triangle, Op op, Input<T> a, View<T> b, int64_t grain, Solve solve, Subtract subtract) {
  const Range top{0, ceil_div(ceil_div(a.n, grain), 2) * grain};
  const Range bottom{top.end, a.n};
  const Range first = runs_forward(triangle, op) ? top : bottom;
  const Range second = runs_forward(triangle, op) ? bottom : top;
  solve(a.block(first, first), b.rows(first));
  subtract(op, triangle == Triangle::upper ? a.block(top, bottom) : a.block(bottom, top), b.rows(first),
           b.rows(second));
  solve(a.block(second, second), b.rows(second));
}

}  // namespace getrf
