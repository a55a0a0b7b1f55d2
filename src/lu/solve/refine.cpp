#include "lu/solve/refine.hpp"

#include <limits>
#include <random>
#include <utility>

#include "lu/host_vector.hpp"
#include "lu/products.hpp"
#include "lu/solve/gmres.hpp"
#include "lu/solve/residual.hpp"
#include "lu/solve/small_parts.hpp"

namespace getrf::lu {
namespace {

template <class T>
constexpr double roundoff = std::numeric_limits<Real<T>>::epsilon() / 2;

// LAPACK's limits, in Xgerfs and in dsgesv.
constexpr int most_steps = 5;
constexpr int most_steps_in_single = 30;

template <class T>
class Refiner {
 public:
  Refiner(DeviceGroup& group, Workspace& workspace, const System<T>& system, Refinement<T>& problem,
          const Options& options)
      : group_(group),
        workspace_(workspace),
        system_(system),
        problem_(problem),
        options_(options),
        stream_(*group[0].update),
        on_device_(as_column(workspace.device[0].take<ColumnErrors<Real<T>>>(problem.b.n), problem.b.n)),
        normwise_tolerance_(roundoff<T> * std::sqrt(static_cast<double>(problem.b.m))),
        // Rounding in the residual alone can exceed less than this.
        tolerance_(std::max(normwise_tolerance_, 4 * roundoff<T>)),
        columns_(problem.b.n) {}

  bool run() {
    if (workspace_.counting) return count();
    if (!problem_.has_guess) solve_from_zero();
    problem_.errors.assign(problem_.b.n, std::numeric_limits<double>::infinity());
    while (true) {
      measure();
      std::vector<Real<T>> sizes(columns_.size());
      std::vector<int64_t> stalled;
      const int steps_left = (system_.is_single() ? most_steps_in_single : most_steps) - problem_.steps;
      for (int64_t j = 0; j < std::ssize(columns_); ++j) {
        const Next next = columns_[j].done ? Next::stop : choose(columns_[j], problem_.errors[j], steps_left);
        if (next == Next::give_up) return false;
        columns_[j].done = next == Next::stop;
        if (next == Next::step) sizes[j] = columns_[j].residual;
        if (next == Next::gmres) stalled.push_back(j);
      }
      if (std::ranges::all_of(columns_, &Column::done)) return refine_small_parts();
      if (std::ssize(stalled) > std::min<int64_t>(tuning::gmres_columns, steps_left)) return false;
      const bool any_step = largest_of(sizes) != 0;
      // X += inv(L U) R
      if (any_step) add_correction(group_, workspace_, problem_.op, system_, problem_.r, sizes, problem_.x, options_);
      int steps = 0;
      for (const int64_t j : stalled) steps += run_gmres(j, steps_left / static_cast<int>(stalled.size()));
      problem_.steps += std::max(steps, 1);
      // Steps that converge fast change |A| |X| little.
      needs_w_ = problem_.kind == BackwardError::componentwise || !stalled.empty();
    }
  }

 private:
  struct Column {
    Real<T> right_side = 0;  ///< the largest entries of b and of r
    Real<T> residual = 0;
    bool is_huge = false;  ///< x is so large that it would pass the test for any b of this size
    double rate = 0;       ///< the error over the one before
    double excess = 1;     ///< the error over the one at which steps stop
    bool gmres_failed = false;
    bool done = false;
  };
  enum class Next { stop, step, gmres, give_up };

  bool count() {
    reduce(group_, workspace_, {}, DistributedMatrix<T>::whole(problem_.b));
    add_correction(group_, workspace_, problem_.op, system_, problem_.r, {}, problem_.x, options_);
    subtract_product(group_, workspace_, problem_.op, system_.a, problem_.x, problem_.r, problem_.w, options_);
    if (problem_.kind == BackwardError::combined) {
      subtract_product(group_, workspace_, problem_.op, system_.a, problem_.x, problem_.r, {}, options_);
      allow_for_negligible_entries();
    }
    if (system_.is_single() && problem_.may_use_gmres) run_gmres(0, most_steps_in_single);
    measure_small_parts();
    return true;
  }

  /// Empty where they need no test of their own: factors in T keep the small part of a complex number.
  std::vector<double> measure_small_parts() {
    if constexpr (is_complex<T> && has_lower_precision<T>) {
      if (system_.is_single() && problem_.needs_small_parts)
        return errors_of_parts(group_, workspace_, system_, problem_, options_);
    }
    return {};
  }

  /// Goes on from a solution whose moduli have converged. A small part can lag behind, or be lost in single precision.
  bool refine_small_parts() {
    std::vector<double> before(columns_.size(), std::numeric_limits<double>::infinity());
    while (true) {
      const std::vector<double> errors = measure_small_parts();
      std::vector<Real<T>> sizes(columns_.size());
      for (size_t j = 0; j < errors.size(); ++j) {
        if (errors[j] > tolerance_ && errors[j] <= before[j] / 2 && problem_.steps < most_steps_in_single) {
          sizes[j] = columns_[j].residual;
        } else if (errors[j] > 4 * tolerance_) {  // even an ordinary part has only a share of its row's denominator
          return false;
        }
      }
      if (largest_of(sizes) == 0) return true;
      before = errors;
      add_correction(group_, workspace_, problem_.op, system_, problem_.r, sizes, problem_.x, options_);
      ++problem_.steps;
      measure();
      if (!(largest_of(problem_.errors) <= tolerance_)) return false;
    }
  }

  void solve_from_zero() {
    std::vector<Real<T>> sizes(problem_.b.n, 1);
    if (system_.is_single()) sizes = reduce(group_, workspace_, {}, DistributedMatrix<T>::whole(problem_.b)).maxima;
    for (size_t j = 0; j < sizes.size(); ++j) columns_[j].right_side = sizes[j];
    stream_.set_zero(problem_.x.bytes());
    add_correction(group_, workspace_, problem_.op, system_, problem_.b, sizes, problem_.x, options_);
  }

  [[nodiscard]] double norm() const { return system_.norms.of(problem_.op == Op::none ? Norm::infinity : Norm::one); }

  /// W += |op(A)| E, where each entry of E is below the rounding of its column's largest in X. A solution may decay far
  /// beyond the range of single precision.
  void allow_for_negligible_entries() {
    using R = Real<T>;
    const Scratch scratch(workspace_);
    const View<R> row_sums = workspace_.device[0].take_matrix<R>(problem_.w.m, 1);
    const View<R> negated = workspace_.device[0].take_matrix<R>(1, problem_.w.n);
    const Products<R> products(group_, workspace_, options_, {}, Multiplying::update);
    if (workspace_.counting) return;
    std::vector<R> entries;
    for (const Column& column : columns_) entries.push_back(static_cast<R>(-roundoff<T> * column.right_side / norm()));
    upload(stream_, entries, negated);
    upload(stream_, std::vector<R>(system_.norms.row_sums.begin(), system_.norms.row_sums.end()), row_sums);
    products.gemm(stream_, Op::none, row_sums, negated, problem_.w);
  }

  /// R = B - op(A) X, and the errors
  void measure() {
    Elementwise<T>& kernels = stream_.kernels<T>().elementwise();
    const bool combined = problem_.kind == BackwardError::combined;
    const View<Real<T>> w = needs_w_ ? problem_.w : View<Real<T>>{};
    group_.stage("residual", stream_, [&] {
      stream_.copy(problem_.b, problem_.r);
      if (needs_w_) kernels.magnitudes(1, problem_.b, w);
      if (needs_w_ && combined) allow_for_negligible_entries();
      subtract_product(group_, workspace_, problem_.op, system_.a, problem_.x, problem_.r, w, options_);
      kernels.measure_errors(problem_.x, problem_.r, problem_.w, on_device_.data);
    });
    const auto found = download(stream_, on_device_);
    for (size_t j = 0; j < found.size(); ++j) {
      const auto [solution, residual, componentwise] = found[j];
      const double normwise = residual == 0 ? 0 : residual / solution / norm();
      // A quarter of that is below the componentwise error, unless W has overflowed or underflowed.
      const double least = combined              ? normwise * (tolerance_ / normwise_tolerance_)
                           : system_.is_single() ? normwise / 4
                                                 : 0;
      const double error = largest_of(std::array<double, 2>{componentwise, least});
      // A factorization in T leaves more componentwise error than this, and a further step would only stir the
      // rounding.
      const double slack = std::clamp(std::sqrt(static_cast<double>(problem_.b.m)) / 2, 1.0, 8.0);
      columns_[j].excess = (combined ? std::max(normwise, componentwise / slack) : error) / roundoff<T>;
      columns_[j].is_huge = solution / columns_[j].right_side * norm() * tolerance_ >= 1;
      columns_[j].residual = residual;
      columns_[j].rate = error / std::exchange(problem_.errors[j], error);
    }
  }

  [[nodiscard]] Next choose(const Column& column, double error, int steps_left) const {
    if (system_.is_single() && column.is_huge) return Next::give_up;
    if (!system_.is_single() || error <= tolerance_) {
      return column.excess > 1 && column.rate <= 0.5 && steps_left > 0 ? Next::step : Next::stop;
    }
    if (!std::isfinite(error) || steps_left <= 0 || column.gmres_failed) return Next::give_up;
    const bool steps_suffice = steps_to_shrink(tolerance_ / error, column.rate) <= steps_left;
    if (!problem_.may_use_gmres) return steps_suffice ? Next::step : Next::give_up;
    // Plain steps serve all columns at once.
    return steps_suffice && (columns_.size() > 1 || column.rate <= tuning::gmres_from_rate) ? Next::step : Next::gmres;
  }

  int run_gmres(int64_t j, int steps) {
    if constexpr (has_lower_precision<T>) {
      const double error = workspace_.counting ? 1 : problem_.errors[j];
      const GmresResult result =
          gmres(group_, workspace_, problem_.op, system_, problem_.r.columns({j, j + 1}), columns_[j].residual,
                problem_.w.columns({j, j + 1}), problem_.x.columns({j, j + 1}),
                {0.5 / columns_[j].excess, tolerance_ / error, steps}, options_);
      columns_[j].gmres_failed = !result.reached;
      return result.steps;
    }
    return 0;
  }

  DeviceGroup& group_;
  Workspace& workspace_;
  const System<T>& system_;
  Refinement<T>& problem_;
  const Options& options_;
  Stream& stream_;
  View<ColumnErrors<Real<T>>> on_device_;
  double normwise_tolerance_;  ///< of LAPACK's test
  double tolerance_;
  std::vector<Column> columns_;
  bool needs_w_ = true;
};

}  // namespace

template <class T>
bool refine(DeviceGroup& group, Workspace& workspace, const System<T>& system, Refinement<T>& problem,
            const Options& options) {
  const Scratch scratch(workspace);
  return Refiner<T>(group, workspace, system, problem, options).run();
}

template <class T>
bool approximates_inverse(DeviceGroup& group, Workspace& workspace, const System<T>& system, const Options& options) {
  const Scratch scratch(workspace);
  Refinement<T> trial(workspace.device[0], Op::none, system.a.n, 1, BackwardError::combined);
  trial.may_use_gmres = false;
  trial.needs_small_parts = false;
  if (!workspace.counting) {
    // An irregular vector has a part in every direction. A caller's own may miss those in which the factors are wrong.
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the decision must repeat
    std::vector<T> b(system.a.n);
    for (T& entry : b)
      entry = static_cast<Real<T>>(random()) / static_cast<Real<T>>(std::minstd_rand::max()) - Real<T>(0.5);
    upload(*group[0].update, b, trial.b);
  }
  return refine(group, workspace, system, trial, options);
}

#define INSTANTIATE(T)                                                                              \
  template bool refine(DeviceGroup&, Workspace&, const System<T>&, Refinement<T>&, const Options&); \
  template bool approximates_inverse(DeviceGroup&, Workspace&, const System<T>&, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
