#include "testing/testers/batch_trial.hpp"

#include <fmt/core.h>

#include <cstring>

#include "testing/testers/check.hpp"
#include "testing/testers/generate.hpp"
#include "testing/testers/host_blas.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/machine.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::testers {
namespace {

/// A batch repeats this many matrices. Each is checked, and its repetitions must have its bits.
constexpr int64_t distinct_members = 7;

/// The matrix with its leading rows and columns both rotated, which keeps the entries of its diagonal there.
template <class T>
Source<T> rotated(const Source<T>& a, int64_t by) {
  const int64_t k = std::min(a.m, a.n);
  return {a.m, a.n, [&a, k, by](int64_t j, std::span<Wide<T>> column) {
            a.write_column(j < k ? (j + by) % k : j, column);
            if (k > 0) std::rotate(column.begin(), column.begin() + by % k, column.begin() + k);
          }};
}

/// Each member's A, and then its B, lie side by side in one matrix.
template <class T>
class BatchTrial {
 public:
  BatchTrial(const Options& options, const Source<T>& a) : options_(options), a_(a) {
    const MatrixKind kind = {.family = Family::rands,
                             .scale = options.matrix.scale == Scale::ufl ? Scale::small : Scale::one};
    b_ = generate<T>(kind, {a.m, options.nrhs}, Seed::right_side);
    if (static_cast<double>(ld_ * width_) * sizeof(T) * static_cast<double>(count_) > host_capacity()) {
      throw std::bad_alloc();
    }
    values_.resize(ld_ * width_ * count_);
  }

  double time_lapack() {
    refill();
    std::vector<int64_t> pivots(k_);
    return seconds_of([&] {
      for (int64_t i = 0; i < count_; ++i) {
        const bool regular = HostBlas<T>::getrf(a_of(i), pivots) == 0;
        if (regular && options_.nrhs > 0) HostBlas<T>::getrs(a_of(i), pivots, b_of(i));
      }
    });
  }

  /// Leaves the results on the host.
  double time_library() {
    refill();
    const Memory matrices = device_memory(0, values_.size() * sizeof(T));
    const Memory integers = device_memory(0, integers_.size() * sizeof(getrf_int_t));
    T* const d_a = static_cast<T*>(matrices.get());
    auto* const d_info = static_cast<getrf_int_t*>(integers.get());
    const Matrix<T> all{values_.data(), a_.m, width_ * count_, ld_};
    double seconds = 0;
    for (int run = options_.warm_up ? 0 : 1; run < 2; ++run) {
      upload(all, d_a, narrow(ld_));
      seconds = seconds_of([&] {
        enqueue(d_a, d_info + count_, d_info);
        download(d_info, 1, Matrix<getrf_int_t>{integers_.data(), 1, 1, 1});  // waits for the batch
      });
    }
    download(d_a, narrow(ld_), all);
    download(d_info, 1, Matrix<getrf_int_t>{integers_.data(), 1, std::ssize(integers_), 1});
    return seconds;
  }

  /// That of the first member that fails, or else of the one with the largest error.
  [[nodiscard]] Verdict check() {
    Verdict worst;
    for (int64_t i = 0; i < count_ && worst.ok; ++i) {
      const Verdict verdict = i < distinct_members ? check_member(i) : compare(i, i % distinct_members);
      if (!verdict.ok || verdict.error > worst.error) worst = verdict;
      if (!worst.ok)
        worst.note = fmt::format("member {}: {}", i, worst.note.empty() ? "too large an error" : worst.note);
    }
    return worst;
  }

 private:
  Matrix<T> a_of(int64_t i) { return {values_.data() + i * ld_ * width_, a_.m, a_.n, ld_}; }
  Matrix<T> b_of(int64_t i) { return a_of(i).block(0, a_.n, a_.m, options_.nrhs); }
  [[nodiscard]] const getrf_int_t* pivots_of(int64_t i) const { return integers_.data() + count_ + i * k_; }

  void refill() {
    for (int64_t i = 0; i < count_; ++i) {
      if (i >= distinct_members) {
        std::copy_n(a_of(i % distinct_members).data, ld_ * width_, a_of(i).data);
        continue;
      }
      fill(rotated(a_, i), a_of(i));
      fill(b_, b_of(i));
    }
  }

  void enqueue(T* d_a, getrf_int_t* d_ipiv, getrf_int_t* d_info) const {
    const auto getrf = pick<T>(getrf_sgetrf_strided, getrf_dgetrf_strided, getrf_cgetrf_strided, getrf_zgetrf_strided);
    const auto gesv = pick<T>(getrf_sgesv_strided, getrf_dgesv_strided, getrf_cgesv_strided, getrf_zgesv_strided);
    const getrf_int_t ld = narrow(ld_);
    const int64_t stride = ld_ * width_;
    if (options_.job == Job::getrf) {
      require(getrf(nullptr, narrow(a_.m), narrow(a_.n), d_a, ld, stride, d_ipiv, d_info, count_), "getrf_strided");
    } else {
      require(gesv(nullptr, narrow(a_.n), narrow(options_.nrhs), d_a, ld, stride, d_ipiv, d_a + ld_ * a_.n, ld, stride,
                   d_info, count_),
              "gesv_strided");
    }
  }

  Verdict check_member(int64_t i) {
    Factors<T> factors{a_of(i), {pivots_of(i), pivots_of(i + 1)}, integers_[i], {}};
    if (options_.job == Job::gesv) factors.solution = {b_, b_of(i)};
    return check_factors(rotated(a_, i), factors, options_.check, options_.tolerance);
  }

  Verdict compare(int64_t i, int64_t first) {
    if (integers_[i] == integers_[first] && std::equal(pivots_of(i), pivots_of(i + 1), pivots_of(first)) &&
        (width_ == 0 || std::memcmp(a_of(i).data, a_of(first).data, ld_ * width_ * sizeof(T)) == 0)) {
      return {};
    }
    return {0, false, fmt::format("its result differs from that of member {}, which has the same matrix", first)};
  }

  const Options& options_;
  const Source<T>& a_;
  Source<T> b_;
  int64_t count_ = options_.batch;
  int64_t k_ = std::min(a_.m, a_.n);
  int64_t ld_ = leading_dimension(a_.m, options_.align);
  int64_t width_ = a_.n + options_.nrhs;
  std::vector<T> values_;
  std::vector<getrf_int_t> integers_ = std::vector<getrf_int_t>(count_ * (1 + k_));  ///< the infos, then the pivots
};

}  // namespace

template <class T>
void run_batch_trial(const Options& options, const Source<T>& source, Row& row) {
  BatchTrial<T> trial(options, source);
  row.flops *= static_cast<double>(options.batch);
  if (options.lapack) row.lapack_seconds = trial.time_lapack();
  row.seconds = trial.time_library();
  if (options.check == Check::none) return;
  row.verdict = trial.check();
  if (!row.verdict->note.empty()) row.notes.push_back(row.verdict->note);
}

#define INSTANTIATE(T) template void run_batch_trial(const Options&, const Source<T>&, Row&);
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
