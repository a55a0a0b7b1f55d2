#pragma once

#include "backend/host/elementwise.hpp"
#include "testing/support/shuffled_lane.hpp"

namespace getrf::testing {

/// Checks each call's memory, and defers it to the host back end's kernel.
template <class T>
class ShuffledElementwise final : public Elementwise<T> {
 public:
  using R = Real<T>;
  explicit ShuffledElementwise(const Lane& lane) : lane_(lane) {}

  void scale(Scales<T> scales, Input<T> from, View<T> to) override {
    convert(scales, from, to, [=] { host::elementwise<T>().scale(scales, from, to); });
  }
  void to_single(Scales<T> scales, Input<T> from, View<Single<T>> to) override {
    convert(scales, from, to, [=] { host::elementwise<T>().to_single(scales, from, to); });
  }
  void from_single(Scales<T> scales, Input<Single<T>> from, View<T> to) override {
    convert(scales, from, to, [=] { host::elementwise<T>().from_single(scales, from, to); });
  }
  void magnitudes(R factor, Input<T> from, View<R> to) override {
    convert({}, from, to, [=] { host::elementwise<T>().magnitudes(factor, from, to); });
  }

  void reduce(Reduction how, const R* row_weights, Input<T> a, R* sums, R* maxima) override {
    const int64_t lines = how.of_rows ? a.m : a.n;
    lane_.launch({lane_.aligned(a), array(row_weights, a.m), array(sums, lines), array(maxima, lines)},
                 [=] { host::elementwise<T>().reduce(how, row_weights, a, sums, maxima); });
  }

  void residual(Op op, Input<T> a, const T* x, T* r, R* w) override {
    const int64_t lines = op == Op::none ? a.m : a.n;
    lane_.launch({lane_.aligned(a), array(x, a.m + a.n - lines), array(r, lines), array(w, lines)},
                 [=] { host::elementwise<T>().residual(op, a, x, r, w); });
  }

  void measure_errors(Input<T> x, Input<T> r, Input<R> w, ColumnErrors<R>* errors) override {
    lane_.launch({lane_.aligned(x), lane_.aligned(r), w.bytes(), array(errors, x.n)},
                 [=] { host::elementwise<T>().measure_errors(x, r, w, errors); });
  }

  void find_inverse_scales(Input<T> u, T* probe, kernels::InverseScales<R> scales) override {
    lane_.launch({lane_.aligned(u), array(probe, u.m), array(scales.rows, u.m), array(scales.columns, u.m),
                  array(scales.column_reciprocals, u.m)},
                 [=] { host::elementwise<T>().find_inverse_scales(u, probe, scales); });
  }

 private:
  template <class Element>
  static Input<std::byte> array(const Element* data, int64_t count) {
    return View<const Element>{data, data != nullptr ? count : 0, 1, count}.bytes();
  }

  template <class From, class To>
  void convert(Scales<T> scales, View<From> from, View<To> to, std::function<void()> work) const {
    if (from.m != to.m || from.n != to.n) lane_.machine.refuse("a conversion between unequal sizes");
    lane_.launch({lane_.aligned(from), lane_.aligned(to), array(scales.rows, to.m), array(scales.columns, to.n)},
                 std::move(work));
  }

  Lane lane_;
};

}  // namespace getrf::testing
