// Times the strided calls against cuBLAS's batches in one run on one card, and checks some members of every result.
#include <cublas_v2.h>
#include <getrf/getrf.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>
#include <iostream>
#include <limits>
#include <sstream>

#include "testing/benchmark/device_matrix.hpp"
#include "testing/testers/cuda_support.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::benchmark {
namespace {

using testers::cuda_array;
using testers::cuda_copy;
using testers::pick;
using Int = getrf_int_t;

struct BatchCase {
  char precision;
  int n;
  int count;
};

BatchCase parse_batch_case(const std::string& text) {
  BatchCase c{};
  char times = 0;
  std::istringstream in(text);
  in >> c.precision >> c.n >> times >> c.count;
  if (in && in.eof() && std::string_view("sdcz").find(c.precision) != std::string_view::npos && times == 'x' &&
      c.n > 0 && c.count > 0) {
    return c;
  }
  throw std::runtime_error("'" + text + "' is not a precision, an order and a count, like d64x10000");
}

void require_success(Int result) {
  if (result != 0) throw std::runtime_error(std::string("libgetrf: ") + getrf_last_error());
}

void require_success(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

/// The operands of one case. B and X have n rows; B has one column.
template <class T>
class BatchRace {
  using Peer = decltype(pick<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

 public:
  BatchRace(const BatchCase& c, int runs) : n_(c.n), count_(c.count), runs_(runs) {
    fill_random(DeviceMatrix<T>{.parts = {original_.get()}, .m = size_, .n = count_, .ld = size_});
  }

  /// Prints the rest of the row, and returns whether libgetrf's results were right.
  bool run(cublasHandle_t blas) {
    T* const a = a_.get();
    T* const b = b_.get();
    Int* const ipiv = ipiv_.get();
    Int* const info = info_.get();
    const auto getrf = pick<T>(getrf_sgetrf_strided, getrf_dgetrf_strided, getrf_cgetrf_strided, getrf_zgetrf_strided);
    const auto getrs = pick<T>(getrf_sgetrs_strided, getrf_dgetrs_strided, getrf_cgetrs_strided, getrf_zgetrs_strided);
    const auto gesv = pick<T>(getrf_sgesv_strided, getrf_dgesv_strided, getrf_cgesv_strided, getrf_zgesv_strided);
    const auto getri = pick<T>(getrf_sgetri_strided, getrf_dgetri_strided, getrf_cgetri_strided, getrf_zgetri_strided);
    const double solve_all =
        time(true, [&] { return gesv(nullptr, n_, 1, a, n_, size_, ipiv, b, n_, n_, info, count_); });
    double residual = worst_residual(b, false);
    const double factor = time(true, [&] { return getrf(nullptr, n_, n_, a, n_, size_, ipiv, info, count_); });
    const double solve =
        time(false, [&] { return getrs(nullptr, 'N', n_, 1, a, n_, size_, ipiv, b, n_, n_, info, count_); });
    residual = std::max(residual, worst_residual(b, false));
    const double invert =
        time(false, [&] { return getri(nullptr, n_, a, n_, size_, ipiv, x_.get(), n_, size_, info, count_); });
    residual = std::max(residual, worst_residual(x_.get(), true));

    const auto [peer_factor, peer_solve, peer_invert] = blas != nullptr ? time_cublas(blas) : std::array<double, 3>{};
    std::printf(" %8.3f %8.3f %5.2f %8.3f %8.3f %5.2f %8.3f %8.3f %5.2f %8.3f %8.2g %s\n", factor, peer_factor,
                peer_factor / factor, solve, peer_solve, peer_solve / solve, invert, peer_invert, peer_invert / invert,
                solve_all, residual, residual < 30 ? "ok" : "FAILED");
    return residual < 30;
  }

 private:
  /// The median in milliseconds, after one run to warm up. Each run gets a fresh B, and if asked a fresh A.
  double time(bool restores_a, const auto& call) {
    std::vector<double> times;
    for (int run = 0; run <= runs_; ++run) {
      if (restores_a) cuda_copy(original_.get(), size_ * count_, a_.get());
      cuda_copy(original_.get(), int64_t{n_} * count_, b_.get());
      testers::wait_for_device();
      const double seconds = testers::seconds_of([&] {
        require_success(call());
        testers::wait_for_device();
      });
      if (run > 0) times.push_back(1e3 * seconds);
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  std::shared_ptr<Peer*> pointers_to(T* first, int64_t stride) const {
    std::vector<Peer*> pointers(count_);
    for (int i = 0; i < count_; ++i) pointers[i] = reinterpret_cast<Peer*>(first + i * stride);
    auto array = cuda_array<Peer*>(count_);
    cuda_copy(pointers.data(), count_, array.get());
    return array;
  }

  std::array<double, 3> time_cublas(cublasHandle_t blas) {
    const auto getrf = pick<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched);
    const auto getrs = pick<T>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched);
    const auto getri = pick<T>(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched, cublasZgetriBatched);
    const auto a = pointers_to(a_.get(), size_);
    const auto b = pointers_to(b_.get(), n_);
    const auto x = pointers_to(x_.get(), size_);
    int* const ipiv = reinterpret_cast<int*>(ipiv_.get());
    int* const info = reinterpret_cast<int*>(info_.get());
    int bad_argument = 0;
    return {
        time(true, [&] { return getrf(blas, n_, a.get(), n_, ipiv, info, count_); }),
        time(false,
             [&] { return getrs(blas, CUBLAS_OP_N, n_, 1, a.get(), n_, ipiv, b.get(), n_, &bad_argument, count_); }),
        time(false, [&] { return getri(blas, n_, a.get(), n_, ipiv, x.get(), n_, info, count_); })};
  }

  static std::vector<T> fetch(const T* from, int64_t count) {
    std::vector<T> values(count);
    cuda_copy(from, count, values.data());
    return values;
  }

  /// max|b - A x| / (max|x| n u) in the first, the middle and the last member. Of an inverse, x is the last column.
  double worst_residual(const T* solutions, bool inverse) const {
    double worst = 0;
    for (const int64_t member : {0, count_ / 2, count_ - 1}) {
      const std::vector<T> a = fetch(original_.get() + member * size_, size_);
      const std::vector<T> b = fetch(original_.get() + member * n_, n_);
      const std::vector<T> x = fetch(solutions + (inverse ? (member + 1) * size_ - n_ : member * n_), n_);
      double largest = 0;
      for (const T entry : x) largest = std::max<double>(largest, std::abs(entry));
      for (int64_t i = 0; i < n_; ++i) {
        std::complex<double> r = inverse ? T(i + 1 == n_ ? 1 : 0) : b[i];
        for (int64_t j = 0; j < n_; ++j) r -= std::complex<double>(a[i + j * n_]) * std::complex<double>(x[j]);
        const double ratio = std::abs(r) / (largest * n_ * std::numeric_limits<testers::Real<T>>::epsilon() / 2);
        worst = std::isnan(ratio) ? std::numeric_limits<double>::infinity() : std::max(worst, ratio);
      }
    }
    return worst;
  }

  int n_;
  int count_;
  int runs_;
  int64_t size_ = int64_t{n_} * n_;
  std::shared_ptr<T> original_ = cuda_array<T>(size_ * count_);
  std::shared_ptr<T> a_ = cuda_array<T>(size_ * count_);
  std::shared_ptr<T> x_ = cuda_array<T>(size_ * count_);
  std::shared_ptr<T> b_ = cuda_array<T>(int64_t{n_} * count_);
  std::shared_ptr<Int> ipiv_ = cuda_array<Int>(int64_t{n_} * count_);
  std::shared_ptr<Int> info_ = cuda_array<Int>(count_);
};

bool race(const BatchCase& c, int runs, cublasHandle_t blas) {
  std::printf("%c %5d %8d", c.precision, c.n, c.count);
  return testers::with_precision(c.precision, [&]<class T>(T) { return BatchRace<T>(c, runs).run(blas); });
}

int run_batches(int argc, char** argv) {
  std::vector<std::string> names{"d4x1000000", "d8x500000", "d16x100000", "d32x50000", "d53x20000", "d64x10000",
                                 "d128x4000",  "d256x1000", "d512x500",   "d1024x100", "d2048x32",  "d128x32",
                                 "d512x8",     "s64x10000", "s256x1000",  "z64x10000", "z256x1000"};
  int runs = 5;
  bool skip_cublas = false;
  CLI::App app("Times libgetrf's batches against cuBLAS's on CUDA device 0.");
  app.add_option("cases", names, "A precision, an order and a count")->capture_default_str();
  app.add_option("--runs", runs, "Repetitions of each call")->capture_default_str()->check(CLI::PositiveNumber);
  app.add_flag("--no-cublas", skip_cublas, "Do not time cuBLAS");
  CLI11_PARSE(app, argc, argv);
  std::vector<BatchCase> cases;
  std::ranges::transform(names, std::back_inserter(cases), parse_batch_case);

  const std::string card = testers::cuda_properties(0).name;
  cublasHandle_t blas = nullptr;
  if (!skip_cublas) require_success(cublasCreate(&blas));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(blas, cublasDestroy);
  std::cout
      << "% libgetrf " << getrf_version() << " on one " << card << ", " << testers::cuda_versions() << "\n"
      << "% ms: median wall clock of a warm call and the wait for it; ratio: cuBLAS's time over libgetrf's\n"
      << "% getrs and gesv have one column; residual: max|b - Ax| / (max|x| n u)\n"
      << "%     n    count    getrf   cuBLAS ratio    getrs   cuBLAS ratio    getri   cuBLAS ratio     gesv residual\n";
  bool all_ok = true;
  for (const BatchCase& c : cases) all_ok = race(c, runs, blas) && all_ok;
  return all_ok ? 0 : 1;
}

}  // namespace
}  // namespace getrf::benchmark

int main(int argc, char** argv) {
  try {
    return getrf::benchmark::run_batches(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "\nerror: " << error.what() << '\n';
    return 2;
  }
}
