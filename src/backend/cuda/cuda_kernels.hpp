#pragma once

#include "backend/cuda/cuda_elementwise.hpp"
#include "backend/cuda/stream_state.hpp"
#include "backend/kernels.hpp"

namespace getrf::cuda {

/// Products by cuBLAS, everything else by the library's own kernels.
template <class T>
class CudaKernels final : public Kernels<T> {
 public:
  explicit CudaKernels(StreamState& state) : state_(state) {}

  void gemm(Op op, Input<T> a, Input<T> b, View<T> c) override;
  void integer_gemm(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how) override;
  [[nodiscard]] int64_t integer_gemm_workspace(int64_t m, int64_t n, int64_t k, int64_t side) const override;
  [[nodiscard]] int64_t widest_leaf(int64_t rows, LeafKind kind) const override;
  void factor_leaf(View<T> a, Pivots pivots, Pivoting pivoting, LeafKind kind) override;
  void laswp(Pivots pivots, View<T> a) override;
  void undo_laswp(Pivots pivots, View<T> a) override;
  void laswp_trsm(Pivots pivots, Input<T> l, View<T> a) override;
  void deferred_laswp(Pivots pivots, std::span<const DeferredColumns> groups, View<T> a,
                      std::span<std::byte> scratch) override;
  [[nodiscard]] int64_t deferred_laswp_scratch(int64_t rows, int64_t columns) const override;
  void find_zero_pivot(Input<T> a, int64_t offset, int64_t* info) override;
  void trsm(Triangle triangle, Op op, Input<T> a, View<T> b) override;
  void ordered_gemm(Op op, Input<T> a, Input<T> b, View<T> c) override;
  void ordered_trsm(Triangle triangle, Op op, Input<T> a, View<T> b) override;
  void ordered_laswp_trsm(Pivots pivots, Input<T> l, View<T> a) override;
  void permute(Move move, const int64_t* order, Input<T> from, View<T> to) override;
  void transpose(Op op, Input<T> from, View<T> to) override;
  void set_identity(View<T> a) override;
  void move_band_block(BandMove move, Band<T> band, int64_t row, int64_t column, Pivots pivots, View<T> dense) override;
  void clear_fill_in(Band<T> band) override;
  Elementwise<T>& elementwise() override { return elementwise_; }

 private:
  using Gemm = void (CudaKernels::*)(Op, Input<T>, Input<T>, View<T>);

  struct TrsmPlan {
    Gemm subtract;
    int64_t largest_whole;
    bool wide = false;  ///< which kernel takes a triangle of that order
  };

  // These halve a large triangle around products.
  void laswp_trsm_with(TrsmPlan plan, Pivots pivots, Input<T> l, View<T> a);
  void trsm_with(TrsmPlan plan, Triangle triangle, Op op, Input<T> a, View<T> b);

  /// The queue as a leaf of this kind may see it.
  [[nodiscard]] kernels::Queue queue_for(LeafKind kind) const;
  [[nodiscard]] bool is_short(int64_t rows, LeafKind kind) const;
  [[nodiscard]] bool has_fp64_tensor_kernels() const;
  /// 0 where the leaf has to stay in memory.
  [[nodiscard]] int64_t widest_in_registers(int64_t rows, LeafKind kind) const;

  StreamState& state_;
  CudaElementwise<T> elementwise_{state_};
};

}  // namespace getrf::cuda
