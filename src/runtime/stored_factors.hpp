#pragma once

#include <getrf/factors.h>

#include <mutex>
#include <shared_mutex>

#include "lu/solve/system_solves.hpp"
#include "runtime/frame.hpp"

/// What getrf_factors_t points to, in any precision.
struct getrf_factors {
  virtual ~getrf_factors() = default;
  /// False after a factorization that failed.
  [[nodiscard]] virtual bool is_filled() = 0;
  [[nodiscard]] virtual bool is_in_lower_precision() = 0;
  /// False if it was restored without its matrix.
  [[nodiscard]] virtual bool has_norms() = 0;
  /// Copies the scaled matrix of an object that refines to the host, by rows.
  virtual void get_matrix(getrf::runtime::Frame& frame, void* rows) = 0;
  virtual double rcond(getrf::runtime::Frame& frame, getrf::lu::Norm norm) = 0;
  virtual double reciprocal_pivot_growth(getrf::runtime::Frame& frame) = 0;

  int64_t n = 0;
  getrf::runtime::Placement placement;  ///< without a back end on the CPU
};

namespace getrf::runtime {

/// A system with memory of its own, which outlasts a call. Each method takes a frame that has the object's placement,
/// and returns the info of the factors if it returns an integer. All but `fill` and `restore` may run on several
/// threads at once.
template <class T>
class StoredFactors final : public getrf_factors {
 public:
  /// Takes the memory for a matrix like `a`, or with GETRF_OVERWRITE among the `options` the matrix's own.
  StoredFactors(Frame& frame, const lu::Operand<T>& a, getrf_int_t options);
  StoredFactors(const StoredFactors&) = delete;
  StoredFactors& operator=(const StoredFactors&) = delete;
  ~StoredFactors() override;

  [[nodiscard]] bool refines() const { return has(GETRF_REFINE | GETRF_LOWER_PRECISION); }
  /// Whether `a` overlaps the matrix that the object was allowed to overwrite.
  [[nodiscard]] bool holds(const lu::Operand<T>& a) const;
  /// Whether it is that very matrix.
  [[nodiscard]] bool is_own(const lu::Operand<T>& a) const {
    return a.stored.data == own_.stored.data && a.stored.ld == own_.stored.ld && a.by_rows == own_.by_rows;
  }
  [[nodiscard]] bool is_filled() override;
  [[nodiscard]] bool is_in_lower_precision() override;
  [[nodiscard]] bool has_norms() override;

  int64_t fill(Frame& frame, const lu::Operand<T>& a);
  int64_t restore(Frame& frame, const lu::Saved<T>& saved);
  int64_t solve(Frame& frame, Op op, const lu::Operand<T>& b, double* forward_errors, double* backward_errors);
  int64_t schur(Frame& frame, const lu::Operand<T>& b, const lu::Operand<T>& c, const lu::Operand<T>& d);
  int64_t invert(Frame& frame, const lu::Operand<T>& x);
  lu::Determinant<T> determinant(Frame& frame);
  /// Any of these may be empty or null.
  void get(Frame& frame, const lu::Operand<T>& lu, lu::Ipiv ipiv, Real<T>* row_scales, Real<T>* column_scales);
  void get_matrix(Frame& frame, void* rows) override;
  double rcond(Frame& frame, lu::Norm norm) override;
  double reciprocal_pivot_growth(Frame& frame) override;

 private:
  /// What a call needs of factors in single precision, from least to most.
  enum class Need { nothing, approximate_inverse, own_precision };
  using ReadLock = std::shared_lock<std::shared_mutex>;
  template <class Result, class... More>
  using Algorithm = std::function<Result(lu::DeviceGroup&, lu::Workspace&, More...)>;

  [[nodiscard]] bool has(getrf_int_t any_option) const { return (options_ & any_option) != 0; }
  void lay_out(lu::Workspace& memory, const lu::BlockCyclic& layout);
  int64_t run(Frame& frame, const Work& work);
  /// Runs `factor`, and keeps the system that it makes.
  void keep(Frame& frame, const Algorithm<lu::System<T>>& factor);
  template <class F>
  void keep_pivots(lu::DeviceGroup& group, lu::Factors<F>& factors);
  ReadLock lock_to_read();
  /// Factors again if need be.
  ReadLock lock_for(Frame& frame, Need need);
  int64_t solve_columns(Frame& frame, int64_t count, Need need, const Algorithm<lu::Solved, Range>& solve);
  /// Of a figure that is 0 after an overflow, which may happen in single precision where it would not in T.
  double estimate(Frame& frame, Need need, const Algorithm<double>& figure);

  getrf_int_t options_;
  lu::Operand<T> own_;  ///< empty without GETRF_OVERWRITE
  bool works_in_own_ = false;
  std::vector<Buffer> memory_;
  CacheEntries workspace_;           ///< of a fill, if the cache would not keep one so large
  lu::DistributedMatrix<T> matrix_;  ///< where a fill puts A: lu_ itself, unless solutions are refined
  lu::DistributedMatrix<T> lu_;
  int64_t* integers_ = nullptr;  ///< the pivots, the rows' order and info, on the first device

  std::shared_mutex mutex_;
  std::mutex turn_;  ///< held while waiting for mutex_, which would let readers pass a writer for ever
  lu::System<T> system_;
  bool filled_ = false;
  Need served_ = Need::nothing;
};

}  // namespace getrf::runtime
