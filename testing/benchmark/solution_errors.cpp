// Compares the errors of libgetrf's solutions with cuSOLVER's. A and X hold small integers, so that B = A X is exact.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <iostream>

#include "testing/benchmark/cublas.hpp"
#include "testing/benchmark/device_matrix.hpp"
#include "testing/benchmark/square_cases.hpp"
#include "testing/testers/cusolver_lu.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::benchmark {
namespace {

using testers::Matrix;
using testers::narrow;

/// Each error is taken over so many columns, however few a call solves for.
constexpr int64_t all_columns = 64;
constexpr std::array<int64_t, 4> columns_of_a_call{1, 8, 16, 64};

template <class T>
class SolutionErrors {
 public:
  explicit SolutionErrors(int64_t n) : n_(n) {}

  void report(char precision, bool transposed) {
    fill();
    testers::cuda_copy(x_.data, exact_.size(), exact_.data());
    Cublas().gemm<T>(transposed, 1, a_, x_, 0, b_);
    testers::CusolverLu<T> cusolver(a_);
    cusolver.factor();
    const std::vector<int64_t> wide_pivots = cusolver.pivots();
    std::vector<getrf_int_t> pivots(wide_pivots.begin(), wide_pivots.end());
    getrf_int_t info = 0;
    const auto getrs = [&](Matrix<T> b) {
      testers::require(testers::Routines<T>::getrs_gpu(transposed ? 'T' : 'N', narrow(n_), narrow(b.n), a_.data,
                                                       narrow(n_), pivots.data(), b.data, narrow(n_), &info),
                       "the solve");
    };
    const auto theirs = measure([&](Matrix<T> b) { cusolver.solve(b, transposed); });
    const auto same_factors = measure(getrs);
    fill();
    testers::require(testers::Routines<T>::gpu(narrow(n_), narrow(n_), a_.data, narrow(n_), pivots.data(), &info),
                     "the factorization");
    const auto own_factors = measure(getrs);
    for (size_t i = 0; i < theirs.size(); ++i) {
      std::cout << fmt::format("{:>4} {:>6} {:>5} {:>4} {:>14.2e} {:>12.2f} {:>11.2f} {:>8.3f} {:>11.3f}\n", precision,
                               n_, transposed ? 'T' : 'N', columns_of_a_call.at(i), theirs[i].error,
                               same_factors[i].error / theirs[i].error, own_factors[i].error / theirs[i].error,
                               1e3 * own_factors[i].seconds, 1e3 * theirs[i].seconds);
    }
  }

 private:
  struct Outcome {
    double error;
    double seconds;  ///< of the fastest call
  };

  void fill() const { fill_integers(DeviceMatrix<T>{.parts = {a_.data}, .m = n_, .n = n_ + all_columns, .ld = n_}); }

  template <class Solve>
  std::vector<Outcome> measure(const Solve& solve) const {
    std::vector<Outcome> outcomes;
    std::vector<T> solved(exact_.size());
    for (const int64_t columns : columns_of_a_call) {
      double seconds = INFINITY;
      for (int run = 0; run < (columns == all_columns ? 3 : 1); ++run) {
        testers::cuda_copy(b_, x_);
        testers::wait_for_device();
        for (int64_t j = 0; j < all_columns; j += columns)
          seconds = std::min(seconds, testers::seconds_of([&] { solve(Matrix<T>{&x_(0, j), n_, columns, n_}); }));
      }
      testers::cuda_copy(x_.data, solved.size(), solved.data());
      double squares = 0;
      for (size_t i = 0; i < solved.size(); ++i) squares += std::norm(solved[i] - exact_[i]);
      outcomes.push_back({std::sqrt(squares / static_cast<double>(solved.size())), seconds});
    }
    return outcomes;
  }

  int64_t n_;
  std::shared_ptr<T> memory_ = testers::cuda_array<T>(n_ * (n_ + 2 * all_columns));
  Matrix<T> a_{memory_.get(), n_, n_, n_};
  Matrix<T> x_{&a_(0, n_), n_, all_columns, n_};
  Matrix<T> b_{&x_(0, all_columns), n_, all_columns, n_};
  std::vector<T> exact_ = std::vector<T>(n_ * all_columns);
};

}  // namespace
}  // namespace getrf::benchmark

int main(int argc, char** argv) {
  using namespace getrf::benchmark;
  const char* const heading =
      "% error: the root mean square over 64 columns. same_factors, own_factors: libgetrf's over cuSOLVER's\n"
      "type      n trans nrhs cusolver_error same_factors own_factors       ms cusolver_ms\n";
  return run_square_cases(argc, argv, heading, []<class T>(T, char precision, int64_t n) {
    SolutionErrors<T> errors(n);
    for (const bool transposed : {false, true}) errors.report(precision, transposed);
  });
}
