// The members of CudaKernels that solves with the factors need.
#include <array>
#include <functional>

#include "backend/cuda/cuda_kernels.hpp"
#include "backend/halves.hpp"
#include "backend/tuning.hpp"
#include "kernels/solve_kernels.hpp"

namespace getrf::cuda {

template <class T>
void CudaKernels<T>::trsm(Triangle triangle, Op op, Input<T> a, View<T> b) {
  if (b.empty()) return;
  if (a.n > kernels::largest_trsm<T>(context_.queue(), b.n)) {
    return trsm_by_halves<T>(
        triangle, op, a, b, tuning::trsm_grain, [&](Input<T> block, View<T> rows) { trsm(triangle, op, block, rows); },
        std::bind_front(&CudaKernels::gemm, this));
  }
  const kernels::TriangleForm form{triangle == Triangle::upper, op != Op::none, op == Op::conjugate_transpose};
  context_.run("a triangular solve", [&] {
    return kernels::trsm<T>(context_.queue(), form, {a.data, a.m, a.n, a.ld}, {b.data, b.m, b.n, b.ld});
  });
}

template <class T>
void CudaKernels<T>::order_rows(Integers ipiv, int64_t* order, int64_t* status, int64_t complaint) {
  context_.run("reading the pivots", [&] {
    return kernels::order_rows(context_.queue(), ipiv.data, ipiv.width, ipiv.count, order, status, complaint);
  });
}

template <class T>
void CudaKernels<T>::permute(Move move, const int64_t* order, Input<T> from, View<T> to) {
  if (to.empty()) return;
  using enum kernels::Indirect;
  const auto indirect = std::array{none, source_row, target_row, target_column}[static_cast<size_t>(move)];
  context_.run("permuting a matrix", [&] {
    return kernels::permute<T>(context_.queue(), indirect, order, {from.data, from.m, from.n, from.ld},
                               {to.data, to.m, to.n, to.ld});
  });
}

template <class T>
void CudaKernels<T>::set_identity(View<T> a) {
  if (a.empty()) return;
  context_.run("storing the identity", [&] {
    return kernels::set_identity<T>(context_.queue(), {a.data, a.m, a.n, a.ld});
  });
}

template <class T>
void CudaKernels<T>::prepare() {
  context_.run("starting cuBLAS", [&] {
    context_.blas();
    return cudaSuccess;
  });
}

#define INSTANTIATE(T)                                                             \
  template void CudaKernels<T>::trsm(Triangle, Op, Input<T>, View<T>);             \
  template void CudaKernels<T>::order_rows(Integers, int64_t*, int64_t*, int64_t); \
  template void CudaKernels<T>::permute(Move, const int64_t*, Input<T>, View<T>);  \
  template void CudaKernels<T>::set_identity(View<T>);                             \
  template void CudaKernels<T>::prepare();
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::cuda
