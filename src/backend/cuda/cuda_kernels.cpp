#include "backend/cuda/cuda_kernels.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <string_view>
#include <vector>

#include "backend/error.hpp"
#include "backend/halves.hpp"
#include "backend/tuning.hpp"
#include "kernels/band/launchers.hpp"
#include "kernels/integer_kernels.hpp"
#include "kernels/ordered_kernels.hpp"
#include "kernels/solve_kernels.hpp"

namespace getrf::cuda {
namespace {

kernels::Exchanges exchanges(Pivots pivots) { return {pivots.rows, pivots.first, pivots.count}; }

template <class T>
constexpr cudaDataType data_type = std::array{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}[tuning::precision<T>];

bool environment_asks_for_emulation() {
  const char* const value = std::getenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
  return value != nullptr && std::string_view(value) != "0";
}

// A program may change the variable after cuBLAS has read it, so once is enough.
std::atomic<bool> cublas_may_emulate = environment_asks_for_emulation();

/// Only a pedantic compute type keeps the environment from making cuBLAS round to TF32 or emulate; the math mode does
/// not. It costs nothing in single precision, but a third more time in double on an H100.
template <class T>
cublasComputeType_t compute_type() {
  if (std::is_same_v<Real<T>, float>) return CUBLAS_COMPUTE_32F_PEDANTIC;
  if (!cublas_may_emulate && environment_asks_for_emulation()) cublas_may_emulate = true;
  return cublas_may_emulate ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
}

}  // namespace

template <class T>
void CudaKernels<T>::gemm(Op op, Input<T> a, Input<T> b, View<T> c) {
  if (c.empty() || b.empty()) return;
  if constexpr (std::is_same_v<Real<T>, double>) {
    if (op == Op::none && kernels::gemm_beats_cublas(state_.queue(), matrix(a), matrix(b), matrix(c))) {
      return state_.run("a matrix product",
                        [&] { return kernels::gemm(state_.queue(), matrix(a), matrix(b), matrix(c)); });
    }
  }
  alignas(sizeof(T)) const T minus_one = -1;
  alignas(sizeof(T)) const T one = 1;
  state_.run("a matrix product", [&] {
    return cublas().gemm(state_.blas(), operation(op), CUBLAS_OP_N, c.m, c.n, b.m, &minus_one, a.data, data_type<T>,
                         a.ld, b.data, data_type<T>, b.ld, &one, c.data, data_type<T>, c.ld, compute_type<T>(),
                         CUBLAS_GEMM_DEFAULT);
  });
}

template <class T>
void CudaKernels<T>::ordered_gemm(Op op, Input<T> a, Input<T> b, View<T> c) {
  if (c.empty() || b.empty()) return;
  using enum kernels::OperandForm;
  const auto form = std::array{plain, transposed, conjugate_transposed}[static_cast<size_t>(op)];
  const kernels::Queue& queue = state_.queue();
  const auto multiply = has_fp64_tensor_kernels() ? kernels::ordered_gemm<T> : kernels::plain_ordered_gemm<T>;
  state_.run("a matrix product", [&] { return multiply(queue, form, matrix(a), matrix(b), matrix(c)); });
}

template <class T>
void CudaKernels<T>::integer_gemm(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how) {
  if (c.empty() || b.empty()) return;
  kernels::IntegerGemm plan{how.workspace,
                            state_.use_tally(),
                            how.guarded,
                            nullptr,
                            tuning::int8_block_depth,
                            tuning::integer_chunk_columns,
                            how.by_column,
                            how.overlap.first_enqueued,
                            how.overlap.first_columns,
                            how.overlap.await_b_and_c};
  if (how.portable || !state_.properties().has_int8_gemm) {
    plan.library = [this](kernels::Matrix<const int8_t> x, kernels::Matrix<const int8_t> y, int32_t* sums) {
      const int32_t one = 1;
      const int32_t zero = 0;
      check(cublas().gemm(state_.blas(), CUBLAS_OP_T, CUBLAS_OP_N, x.n, y.n, x.m, &one, x.data, CUDA_R_8I, x.ld, y.data,
                          CUDA_R_8I, y.ld, &zero, sums, CUDA_R_32I, x.n, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
            "a product of residues");
    };
  }
  state_.run("an integer product",
             [&] { return kernels::integer_gemm(state_.queue(), matrix(a), matrix(b), matrix(c), plan); });
}

template <class T>
int64_t CudaKernels<T>::integer_gemm_workspace(int64_t m, int64_t n, int64_t k, int64_t side) const {
  return kernels::integer_gemm_workspace<T>(m, n, k, side);
}

template <class T>
kernels::Queue CudaKernels<T>::queue_for(LeafKind kind) const {
  kernels::Queue queue = state_.queue();
  if (kind != LeafKind::best) queue.largest_cluster = 0;
  return queue;
}

template <class T>
int64_t CudaKernels<T>::widest_in_registers(int64_t rows, LeafKind kind) const {
  return kind == LeafKind::any_height ? 0 : kernels::widest_in_registers<T>(queue_for(kind), rows);
}

template <class T>
bool CudaKernels<T>::is_short(int64_t rows, LeafKind kind) const {
  return kind != LeafKind::any_height && rows <= tuning::getrf<T>(state_.properties()).short_rows;
}

template <class T>
bool CudaKernels<T>::has_fp64_tensor_kernels() const {
  return state_.queue().largest_cluster > 0 && tuning::is_like_h100(state_.properties());
}

template <class T>
int64_t CudaKernels<T>::widest_leaf(int64_t rows, LeafKind kind) const {
  if (is_short(rows, kind)) return kernels::widest_short_leaf<T>(state_.queue());
  const int64_t columns = widest_in_registers(rows, kind);
  return columns > 0 ? columns : kernels::widest_in_memory;
}

template <class T>
void CudaKernels<T>::factor_leaf(View<T> a, Pivots pivots, Pivoting pivoting, LeafKind kind) {
  if (a.empty()) return;
  const auto factor = is_short(a.m, kind)                  ? kernels::factor_short_leaf<T>
                      : widest_in_registers(a.m, kind) > 0 ? kernels::factor_in_registers<T>
                                                           : kernels::factor_in_memory<T>;
  state_.run("factoring a panel",
             [&] { return factor(queue_for(kind), matrix(a), exchanges(pivots), pivoting == Pivoting::partial); });
}

template <class T>
void CudaKernels<T>::laswp(Pivots pivots, View<T> a) {
  if (a.empty()) return;
  state_.run("exchanging rows", [&] { return kernels::laswp(state_.queue(), exchanges(pivots), matrix(a)); });
}

template <class T>
void CudaKernels<T>::undo_laswp(Pivots pivots, View<T> a) {
  if (a.empty()) return;
  state_.run("exchanging rows", [&] { return kernels::undo_laswp(state_.queue(), exchanges(pivots), matrix(a)); });
}

template <class T>
void CudaKernels<T>::laswp_trsm(Pivots pivots, Input<T> l, View<T> a) {
  const bool wide = has_fp64_tensor_kernels();
  const int64_t largest = wide ? kernels::widest_wide_laswp_trsm : kernels::widest_laswp_trsm<T>;
  laswp_trsm_with({&CudaKernels::gemm, largest, wide}, pivots, l, a);
}

template <class T>
void CudaKernels<T>::ordered_laswp_trsm(Pivots pivots, Input<T> l, View<T> a) {
  laswp_trsm_with({&CudaKernels::ordered_gemm, kernels::widest_laswp_trsm<T>}, pivots, l, a);
}

template <class T>
void CudaKernels<T>::laswp_trsm_with(TrsmPlan plan, Pivots pivots, Input<T> l, View<T> a) {
  if (a.empty() || l.empty()) return;
  if (l.n <= plan.largest_whole) {
    const auto solve = plan.wide ? kernels::wide_laswp_trsm<T> : kernels::laswp_trsm<T>;
    return state_.run("a triangular solve",
                      [&] { return solve(state_.queue(), exchanges(pivots), matrix(l), matrix(a)); });
  }
  laswp(pivots, a);
  trsm_by_halves<T>(
      Triangle::unit_lower, Op::none, l, a.top(l.n), plan.largest_whole,
      [&](Input<T> block, View<T> rows) { laswp_trsm_with(plan, {}, block, rows); },
      std::bind_front(plan.subtract, this));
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
  state_.run("exchanging the rows of L", [&] {
    return kernels::deferred_laswp(state_.queue(), exchanges(pivots), lagging, matrix(a), scratch.data());
  });
}

template <class T>
int64_t CudaKernels<T>::deferred_laswp_scratch(int64_t rows, int64_t columns) const {
  return kernels::deferred_laswp_scratch<T>(state_.queue(), rows, columns);
}

template <class T>
void CudaKernels<T>::find_zero_pivot(Input<T> a, int64_t offset, int64_t* info) {
  if (a.empty()) return;
  state_.run("looking for a zero pivot",
             [&] { return kernels::find_zero_pivot(state_.queue(), matrix(a), offset, info); });
}

template <class T>
void CudaKernels<T>::trsm(Triangle triangle, Op op, Input<T> a, View<T> b) {
  if (b.empty()) return;
  constexpr size_t precision = tuning::precision<T>;
  const bool wide = has_fp64_tensor_kernels() && b.n >= tuning::wide_trsm_least_columns[precision];
  const int64_t largest = wide ? tuning::wide_trsm_largest[precision] : kernels::largest_trsm<T>(state_.queue(), b.n);
  trsm_with({&CudaKernels::gemm, largest, wide}, triangle, op, a, b);
}

template <class T>
void CudaKernels<T>::ordered_trsm(Triangle triangle, Op op, Input<T> a, View<T> b) {
  if (!b.empty()) trsm_with({&CudaKernels::ordered_gemm, tuning::ordered_trsm_largest}, triangle, op, a, b);
}

template <class T>
void CudaKernels<T>::trsm_with(TrsmPlan plan, Triangle triangle, Op op, Input<T> a, View<T> b) {
  if (a.n > plan.largest_whole) {
    return trsm_by_halves<T>(triangle, op, a, b, tuning::trsm_grain,
                             std::bind_front(&CudaKernels::trsm_with, this, plan, triangle, op),
                             std::bind_front(plan.subtract, this));
  }
  const kernels::TriangleForm form{triangle == Triangle::upper, op != Op::none, op == Op::conjugate_transpose};
  const auto solve = plan.wide ? kernels::wide_trsm<T> : kernels::trsm<T>;
  state_.run("a triangular solve", [&] { return solve(state_.queue(), form, matrix(a), matrix(b)); });
}

template <class T>
void CudaKernels<T>::permute(Move move, const int64_t* order, Input<T> from, View<T> to) {
  if (to.empty()) return;
  using enum kernels::Indirect;
  const auto indirect = std::array{none, source_row, target_row, target_column}[static_cast<size_t>(move)];
  state_.run("permuting a matrix",
             [&] { return kernels::permute(state_.queue(), indirect, order, matrix(from), matrix(to)); });
}

template <class T>
void CudaKernels<T>::transpose(Op op, Input<T> from, View<T> to) {
  if (to.empty()) return;
  state_.run("transposing a matrix", [&] {
    return kernels::transpose(state_.queue(), op == Op::conjugate_transpose, matrix(from), matrix(to));
  });
}

template <class T>
void CudaKernels<T>::set_identity(View<T> a) {
  if (a.empty()) return;
  state_.run("storing the identity", [&] { return kernels::set_identity(state_.queue(), matrix(a)); });
}

template <class T>
void CudaKernels<T>::move_band_block(BandMove move, Band<T> band, int64_t row, int64_t column, Pivots pivots,
                                     View<T> dense) {
  if (dense.empty()) return;
  state_.run("copying a block of a band", [&] {
    return kernels::move_band_block(state_.queue(), move, band, row, column, exchanges(pivots), matrix(dense));
  });
}

template <class T>
void CudaKernels<T>::clear_fill_in(Band<T> band) {
  if (band.kv == band.ku) return;
  state_.run("clearing a band's fill-in", [&] { return kernels::clear_fill_in(state_.queue(), band); });
}

#define INSTANTIATE(T) template class CudaKernels<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::cuda
