#include "backend/cuda/cuda_kernels.hpp"

#include <vector>

#include "backend/error.hpp"

namespace getrf::cuda {
namespace {

template <class T>
kernels::Matrix<T> matrix(View<T> a) {
  return {a.data, a.m, a.n, a.ld};
}

kernels::Exchanges exchanges(Pivots pivots) { return {pivots.rows, pivots.first, pivots.count}; }

cublasOperation_t operation(Op op) {
  return op == Op::none ? CUBLAS_OP_N : op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

/// cuBLAS's GEMM with 64-bit sizes, and its name for T.
template <class T>
struct Blas;
template <>
struct Blas<float> {
  using Scalar = float;
  static constexpr auto gemm = cublasSgemm_64;
};
template <>
struct Blas<double> {
  using Scalar = double;
  static constexpr auto gemm = cublasDgemm_64;
};
template <>
struct Blas<std::complex<float>> {
  using Scalar = cuComplex;
  static constexpr auto gemm = cublasCgemm_64;
};
template <>
struct Blas<std::complex<double>> {
  using Scalar = cuDoubleComplex;
  static constexpr auto gemm = cublasZgemm_64;
};

}  // namespace

template <class T>
void CudaKernels<T>::gemm(Op op, Input<T> a, Input<T> b, View<T> c) {
  if (c.empty() || b.empty()) return;
  if constexpr (std::is_same_v<Real<T>, double>) {
    if (op == Op::none && kernels::gemm_beats_cublas(context_.queue(), matrix(a), matrix(b), matrix(c))) {
      return context_.run("a matrix product",
                          [&] { return kernels::gemm(context_.queue(), matrix(a), matrix(b), matrix(c)); });
    }
  }
  using Scalar = typename Blas<T>::Scalar;
  const auto scalars = [](const T* data) { return reinterpret_cast<const Scalar*>(data); };
  alignas(Scalar) const T minus_one = -1;
  alignas(Scalar) const T one = 1;
  context_.run("a matrix product", [&] {
    return Blas<T>::gemm(context_.blas(), operation(op), CUBLAS_OP_N, c.m, c.n, b.m, scalars(&minus_one),
                         scalars(a.data), a.ld, scalars(b.data), b.ld, scalars(&one), reinterpret_cast<Scalar*>(c.data),
                         c.ld);
  });
}

template <class T>
kernels::Queue CudaKernels<T>::queue_for(LeafKind kind) const {
  kernels::Queue queue = context_.queue();
  if (kind != LeafKind::best) queue.largest_cluster = 0;
  return queue;
}

template <class T>
int64_t CudaKernels<T>::widest_in_registers(int64_t rows, LeafKind kind) const {
  return kind == LeafKind::any_height ? 0 : kernels::widest_in_registers<T>(queue_for(kind), rows);
}

template <class T>
int64_t CudaKernels<T>::widest_leaf(int64_t rows, LeafKind kind) const {
  const int64_t columns = widest_in_registers(rows, kind);
  return columns > 0 ? columns : kernels::widest_in_memory;
}

template <class T>
void CudaKernels<T>::factor_leaf(View<T> a, Pivots pivots, Pivoting pivoting, LeafKind kind) {
  if (a.empty()) return;
  const auto factor =
      widest_in_registers(a.m, kind) > 0 ? kernels::factor_in_registers<T> : kernels::factor_in_memory<T>;
  context_.run("factoring a panel",
               [&] { return factor(queue_for(kind), matrix(a), exchanges(pivots), pivoting == Pivoting::partial); });
}

template <class T>
void CudaKernels<T>::laswp(Pivots pivots, View<T> a) {
  if (a.empty()) return;
  context_.run("exchanging rows", [&] { return kernels::laswp(context_.queue(), exchanges(pivots), matrix(a)); });
}

template <class T>
void CudaKernels<T>::laswp_trsm(Pivots pivots, Input<T> l, View<T> a) {
  if (a.empty() || l.empty()) return;
  constexpr int64_t widest = kernels::widest_laswp_trsm<T>;
  if (l.n <= widest) {
    return context_.run("a triangular solve",
                        [&] { return kernels::laswp_trsm(context_.queue(), exchanges(pivots), matrix(l), matrix(a)); });
  }
  laswp(pivots, a);
  const Range top{0, ceil_div(ceil_div(l.n, widest), 2) * widest};
  const Range bottom{top.end, l.n};
  laswp_trsm({}, l.block(top, top), a.rows(top));
  gemm(Op::none, l.block(bottom, top), a.rows(top), a.rows(bottom));
  laswp_trsm({}, l.block(bottom, bottom), a.rows(bottom));
}

template <class T>
void CudaKernels<T>::deferred_laswp(Pivots pivots, std::span<const DeferredColumns> groups, View<T> a,
                                    std::span<std::byte> scratch) {
  std::vector<kernels::DeferredColumns> lagging;
  for (const auto& [columns, first_missing] : groups) {
    if (!columns.empty() && first_missing < pivots.count)
      lagging.push_back({columns.begin, columns.size(), first_missing});
  }
  if (lagging.empty()) return;
  if (std::ssize(scratch) < deferred_laswp_scratch(a.m, std::min(a.n, pivots.count))) {
    throw Error(GETRF_ERROR_INTERNAL, "too little scratch for the row exchanges");
  }
  context_.run("exchanging the rows of L", [&] {
    return kernels::deferred_laswp(context_.queue(), exchanges(pivots), lagging, matrix(a), scratch.data());
  });
}

template <class T>
int64_t CudaKernels<T>::deferred_laswp_scratch(int64_t rows, int64_t columns) const {
  return kernels::deferred_laswp_scratch<T>(context_.queue(), rows, columns);
}

template <class T>
void CudaKernels<T>::find_zero_pivot(Input<T> a, int64_t offset, int64_t* info) {
  if (a.empty()) return;
  context_.run("looking for a zero pivot",
               [&] { return kernels::find_zero_pivot(context_.queue(), matrix(a), offset, info); });
}

#define INSTANTIATE(T) template class CudaKernels<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::cuda
