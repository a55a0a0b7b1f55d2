// Flexible GMRES, with the factors as the right preconditioner: A Z = W V H, where Z = inv(L U) W V and the
// diagonal W holds the sizes of the rows. A solve in single precision is no linear map to double accuracy, so Z is kept
// rather than made again.
#include "lu/solve/gmres.hpp"

#include "lu/host_vector.hpp"
#include "lu/products.hpp"
#include "lu/solve/residual.hpp"

namespace getrf::lu {
namespace {

template <class T>
T conjugate(T x) {
  if constexpr (is_complex<T>) return std::conj(x);
  return x;
}

/// min |beta e1 - H y| for a Hessenberg matrix that grows by columns, through Givens rotations.
template <class T>
class HessenbergLeastSquares {
 public:
  explicit HessenbergLeastSquares(Real<T> beta) : right_side_{beta} {}

  void add_column(std::vector<T> h) {
    const auto rotate = [&](std::vector<T>& column, size_t i) {
      const auto [c, s] = rotations_[i];
      const T upper = column[i];
      column[i] = conjugate(c) * upper + conjugate(s) * column[i + 1];
      column[i + 1] = c * column[i + 1] - s * upper;
    };
    const size_t k = columns_.size();
    for (size_t i = 0; i < k; ++i) rotate(h, i);
    const Real<T> length = std::hypot(std::abs(h[k]), std::abs(h[k + 1]));
    rotations_.emplace_back(h[k] / length, h[k + 1] / length);
    right_side_.push_back(0);
    rotate(h, k);
    rotate(right_side_, k);
    columns_.push_back(std::move(h));
  }

  [[nodiscard]] double residual() const { return std::abs(right_side_.back()); }

  [[nodiscard]] std::vector<T> solution() const {
    std::vector<T> y(right_side_.begin(), right_side_.end() - 1);
    for (size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j];
      for (size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  std::vector<std::vector<T>> columns_;
  std::vector<std::pair<T, T>> rotations_;
  std::vector<T> right_side_;
};

/// Makes V's last column w orthonormal to the others by Gram-Schmidt, twice over. Returns the h with V h = -w as it
/// was. `work` has V.n entries.
template <class T>
std::vector<T> orthonormalize(DeviceGroup& group, Workspace& workspace, const Products<T>& products, View<T> v,
                              T* work) {
  Stream& stream = *group[0].update;
  const int64_t k = v.n - 1;
  const View<T> w = v.columns({k, v.n});
  std::vector<T> h(v.n);
  Real<T> square = 0;
  for (int pass = 0; pass < 2; ++pass) {
    stream.set_zero(as_column(work, v.n).bytes());
    products.gemm(stream, Op::conjugate_transpose, v, w, as_column(work, v.n));
    std::vector<T> found = download(stream, as_column(work, v.n));
    square = -std::real(found[k]);
    if (k == 0) break;
    for (int64_t i = 0; i < k; ++i) {
      h[i] += found[i];
      square -= std::norm(found[i]);
      found[i] = -found[i];
    }
    upload(stream, found, as_column(work, k));
    products.gemm(stream, Op::none, v.columns({0, k}), as_column(work, k), w);
  }
  const Real<T> length = std::sqrt(std::max<Real<T>>(square, 0));
  scale(group, workspace, {}, {1 / length}, DistributedMatrix<T>::whole(w));
  h[k] = -length;
  return h;
}

/// Stores w over its largest entry in the first column, and the reciprocals in the second.
template <class R>
void store_row_sizes(Stream& stream, View<R> w, View<R> to) {
  constexpr R least = std::numeric_limits<float>::min();  // a smaller row is lost in single precision
  std::vector<R> sizes = download(stream, w);
  const double largest = largest_of(sizes);
  sizes.resize(2 * w.m);
  for (int64_t i = 0; i < w.m; ++i) {
    sizes[i] = std::fmax(sizes[i] / largest, least);
    sizes[w.m + i] = 1 / sizes[i];
  }
  upload(stream, sizes, to);
}

}  // namespace

template <class T>
GmresResult gmres(DeviceGroup& group, Workspace& workspace, Op op, const System<T>& system, View<T> r, Real<T> size,
                  View<Real<T>> w, View<T> x, GmresGoal goal, const Options& options) {
  const Scratch scratch(workspace);
  const View<T> v = workspace.device[0].take_matrix<T>(r.m, goal.most_steps + 1);
  const View<T> z = workspace.device[0].take_matrix<T>(r.m, goal.most_steps);
  const View<T> weighted = workspace.device[0].take_matrix<T>(r.m, 1);
  const View<Real<T>> row_sizes = workspace.device[0].take_matrix<Real<T>>(r.m, 2);
  T* const work = workspace.device[0].take<T>(v.n);
  const Products<T> products(group, workspace, options, {}, Multiplying::update);
  const auto column = [](View<T> a, int64_t j) { return a.columns({j, j + 1}); };
  Stream& stream = *group[0].update;
  const auto scale_rows = [&](bool by_inverse, View<T> from, View<T> to) {
    if (!workspace.counting)
      stream.kernels<T>().elementwise().scale({.rows = &row_sizes(0, by_inverse ? 1 : 0)}, from, to);
  };
  // z(k) = inv(L U) W v(k), and v(k+1) = -inv(W) A z(k)
  const auto extend = [&](int64_t k) {
    scale_rows(false, column(v, k), weighted);
    add_correction(group, workspace, op, system, weighted, {1}, column(z, k), options);
    subtract_product(group, workspace, op, system.a, column(z, k), column(v, k + 1), {}, options);
    scale_rows(true, column(v, k + 1), column(v, k + 1));
  };
  const Real<T> unit = power_of_two_reciprocal(size);
  if (!workspace.counting) {
    for (const View<T> basis : {v, z}) stream.set_zero(basis.bytes());
    stream.copy(r, column(v, 0));
    store_row_sizes(stream, w, row_sizes);
  }
  scale(group, workspace, {}, {unit}, DistributedMatrix<T>::whole(column(v, 0)));
  scale_rows(true, column(v, 0), column(v, 0));
  if (workspace.counting) {
    extend(0);
    return {};
  }

  const Real<T> beta = std::abs(orthonormalize(group, workspace, products, column(v, 0), work).front());
  HessenbergLeastSquares<T> least_squares(beta);
  std::vector<double> shrunk{1};
  int steps = 0;
  while (steps < goal.most_steps && shrunk.back() > goal.wanted) {
    extend(steps++);
    least_squares.add_column(orthonormalize(group, workspace, products, v.columns({0, steps + 1}), work));
    shrunk.push_back(least_squares.residual() / beta);
    if (steps < tuning::gmres_patience) continue;
    const double rate = std::pow(shrunk.back() / shrunk[steps - tuning::gmres_patience], 1.0 / tuning::gmres_patience);
    if (!(steps + steps_to_shrink(goal.required / shrunk.back(), rate) <= goal.most_steps)) break;
  }
  // x += Z y
  std::vector<T> y = least_squares.solution();
  for (T& entry : y) entry /= -unit;
  upload(stream, y, as_column(work, steps));
  products.gemm(stream, Op::none, z.columns({0, steps}), as_column(work, steps), x);
  return {steps, shrunk.back() <= goal.required};
}

#define INSTANTIATE(T)                                                                                                 \
  template GmresResult gmres(DeviceGroup&, Workspace&, Op, const System<T>&, View<T>, Real<T>, View<Real<T>>, View<T>, \
                             GmresGoal, const Options&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace getrf::lu
