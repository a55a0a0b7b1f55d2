#pragma once

#include "backend/cuda/stream_state.hpp"
#include "backend/elementwise.hpp"
#include "kernels/elementwise_kernels.hpp"

namespace getrf::cuda {

template <class T>
kernels::Matrix<T> matrix(View<T> a) {
  return {a.data, a.m, a.n, a.ld};
}

template <class T>
class CudaElementwise final : public Elementwise<T> {
 public:
  using R = Real<T>;
  explicit CudaElementwise(StreamState& state) : state_(state) {}

  void scale(Scales<T> scales, Input<T> from, View<T> to) override { convert(scales, from, to); }
  void to_single(Scales<T> scales, Input<T> from, View<Single<T>> to) override { convert(scales, from, to); }
  void from_single(Scales<T> scales, Input<Single<T>> from, View<T> to) override { convert(scales, from, to); }

  void magnitudes(R factor, Input<T> from, View<R> to) override {
    if (to.empty()) return;
    state_.run("taking magnitudes",
               [&] { return kernels::magnitudes<T>(state_.queue(), factor, matrix(from), matrix(to)); });
  }

  void reduce(Reduction how, const R* row_weights, Input<T> a, R* sums, R* maxima) override {
    if (a.empty()) return;
    state_.run("a norm", [&] {
      return kernels::reduce<T>(state_.queue(), how.of_rows, how.moduli, how.diagonal.value_or(a.m), row_weights,
                                matrix(a), sums, maxima);
    });
  }

  void residual(Op op, Input<T> a, const T* x, T* r, R* w) override {
    if (a.empty()) return;
    state_.run("a residual", [&] {
      return kernels::residual<T>(state_.queue(), op != Op::none, op == Op::conjugate_transpose, matrix(a), x, r, w);
    });
  }

  void measure_errors(Input<T> x, Input<T> r, Input<R> w, ColumnErrors<R>* errors) override {
    static_assert(sizeof(*errors) == 3 * sizeof(R));
    if (x.empty()) return;
    state_.run("measuring a residual", [&] {
      return kernels::measure_errors<T>(state_.queue(), matrix(x), matrix(r), matrix(w.empty() ? Input<R>{} : w),
                                        &errors->solution);
    });
  }

  void find_inverse_scales(Input<T> u, T* probe, kernels::InverseScales<R> scales) override {
    if (u.empty()) return;
    state_.run("finding scale factors",
               [&] { return kernels::find_inverse_scales<T>(state_.queue(), matrix(u), probe, scales); });
  }

 private:
  template <class From, class To>
  void convert(Scales<T> scales, View<const From> from, View<To> to) {
    if (to.empty()) return;
    state_.run("scaling a matrix", [&] {
      return kernels::convert(state_.queue(), scales.rows, scales.columns, scales.add, matrix(from), matrix(to));
    });
  }

  StreamState& state_;
};

}  // namespace getrf::cuda
