// Times the strided calls against a peer in one run on one card, and checks a member of every result.
#include <getrf/getrf.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>
#include <iostream>
#include <limits>
#include <optional>
#include <regex>

#include "testing/benchmark/cublas.hpp"
#include "testing/benchmark/device_matrix.hpp"
#include "testing/benchmark/race.hpp"
#include "testing/testers/cuda_support.hpp"
#include "testing/testers/measures.hpp"

namespace getrf::benchmark {
namespace {

using testers::cuda_copy;
using testers::pick;
using Int = getrf_int_t;

struct BatchCase {
  char precision;
  int n;
  int count;
};

struct RaceOptions {
  int runs = 5;
  int nrhs = 1;
  bool only_getrf = false;
  bool loop = false;           ///< the peer is a loop over libgetrf's single calls
  std::optional<Cublas> blas;  ///< else this, if there is one
};

void append_cases(const std::string& text, std::vector<BatchCase>& cases) {
  static const std::regex form(R"(([sdcz])([1-9]\d{0,5})(?::([1-9]\d{0,5})(?::([1-9]\d{0,5}))?)?(?:x([1-9]\d{0,8}))?)");
  std::smatch parts;
  if (!std::regex_match(text, parts, form)) {
    throw std::runtime_error("'" + text + "' is not a case like d64x10000, d33:64 or s64:1024:32x100");
  }
  const auto number = [&](int part, int64_t otherwise) {
    return parts[part].matched ? std::stoi(parts[part]) : static_cast<int>(otherwise);
  };
  const int first = number(2, 0);
  for (int n = first; n <= std::max(first, number(3, 0)); n += number(4, 1)) {
    cases.push_back({text.front(), n, number(5, std::max<int64_t>(100, (int64_t{1} << 26) / n / n))});
  }
}

void require_success(Int result) {
  if (result != 0) throw std::runtime_error(std::string("libgetrf: ") + getrf_last_error());
}

struct Arrays {
  ReusedArray original, a, x, b, ipiv, info, pointers;
};

/// Each returns when its work is enqueued, or done.
struct Routines {
  std::function<void()> getrf, getrs, getri, gesv;
};

/// The operands of one case.
template <class T>
class BatchRace {
 public:
  BatchRace(const BatchCase& c, const RaceOptions& options, Arrays& arrays)
      : n_(c.n), nrhs_(options.nrhs), count_(c.count), options_(options), arrays_(arrays) {
    const int64_t rows = std::max(size_, b_size_);
    fill_random(DeviceMatrix<T>{.parts = {original_}, .m = rows, .n = count_, .ld = rows});
  }

  /// Prints the rest of the row, and returns whether libgetrf's results were right.
  bool run() {
    const std::array<double, 4> own = time_all(batch(), true);
    const Routines peer = options_.loop ? loop() : options_.blas ? cublas() : Routines{};
    const std::array<double, 4> peers = time_all(peer, false);
    for (size_t i = 0; i < (options_.only_getrf ? 1 : own.size()); ++i) {
      std::printf(" %9.4f %9.4f %5.2f", own[i], peers[i], peers[i] / own[i]);
    }
    std::printf(" %8.2g %s\n", residual_, residual_ < testers::default_tolerance ? "ok" : "FAILED");
    return residual_ < testers::default_tolerance;
  }

 private:
  std::array<double, 4> time_all(const Routines& routines, bool checked) {
    const double getrf = time(true, routines.getrf);
    if (options_.only_getrf && !checked) return {getrf};
    const double getrs = time(false, routines.getrs);
    if (checked) check(false);
    if (options_.only_getrf) return {getrf};
    const double getri = time(false, routines.getri);
    if (checked) check(true);
    const double gesv = time(true, routines.gesv);
    if (checked) check(false);
    return {getrf, getrs, getri, gesv};
  }

  /// The median in milliseconds, after one run to warm up. Each run gets a fresh B, and if asked a fresh A.
  double time(bool restores_a, const std::function<void()>& call) {
    if (!call) return 0;
    const auto restore = [&] {
      if (restores_a) cuda_copy(original_, size_ * count_, a_);
      cuda_copy(original_, b_size_ * count_, b_);
    };
    return median_ms(restore, call, options_.runs);
  }

  [[nodiscard]] Routines batch() const {
    const auto getrf = pick<T>(getrf_sgetrf_strided, getrf_dgetrf_strided, getrf_cgetrf_strided, getrf_zgetrf_strided);
    const auto getrs = pick<T>(getrf_sgetrs_strided, getrf_dgetrs_strided, getrf_cgetrs_strided, getrf_zgetrs_strided);
    const auto getri = pick<T>(getrf_sgetri_strided, getrf_dgetri_strided, getrf_cgetri_strided, getrf_zgetri_strided);
    const auto gesv = pick<T>(getrf_sgesv_strided, getrf_dgesv_strided, getrf_cgesv_strided, getrf_zgesv_strided);
    return {
        [=, this] { require_success(getrf(nullptr, n_, n_, a_, n_, size_, ipiv_, info_, count_)); },
        [=, this] {
          require_success(getrs(nullptr, 'N', n_, nrhs_, a_, n_, size_, ipiv_, b_, n_, b_size_, info_, count_));
        },
        [=, this] { require_success(getri(nullptr, n_, a_, n_, size_, ipiv_, x_, n_, size_, info_, count_)); },
        [=, this] { require_success(gesv(nullptr, n_, nrhs_, a_, n_, size_, ipiv_, b_, n_, b_size_, info_, count_)); }};
  }

  /// The single getri works in place, so it gets a copy of the factors.
  [[nodiscard]] Routines loop() const {
    const auto getrf = pick<T>(getrf_sgetrf_native, getrf_dgetrf_native, getrf_cgetrf_native, getrf_zgetrf_native);
    const auto getrs = pick<T>(getrf_sgetrs_gpu, getrf_dgetrs_gpu, getrf_cgetrs_gpu, getrf_zgetrs_gpu);
    const auto getri = pick<T>(getrf_sgetri_gpu, getrf_dgetri_gpu, getrf_cgetri_gpu, getrf_zgetri_gpu);
    const auto gesv = pick<T>(getrf_sgesv_gpu, getrf_dgesv_gpu, getrf_cgesv_gpu, getrf_zgesv_gpu);
    const auto for_each_member = [this](auto call) {
      return [=, this] {
        Int info = 0;
        for (int64_t i = 0; i < count_; ++i) require_success(call(a_ + i * size_, ipiv_ + i * n_, i, &info));
      };
    };
    return {
        for_each_member([=, this](T* a, Int* ipiv, int64_t, Int* info) { return getrf(n_, n_, a, n_, ipiv, info); }),
        for_each_member([=, this](T* a, Int* ipiv, int64_t i, Int* info) {
          return getrs('N', n_, nrhs_, a, n_, ipiv, b_ + i * b_size_, n_, info);
        }),
        for_each_member([=, this](T* a, Int* ipiv, int64_t i, Int* info) {
          cuda_copy(a, size_, x_ + i * size_);
          return getri(n_, x_ + i * size_, n_, ipiv, info);
        }),
        for_each_member([=, this](T* a, Int* ipiv, int64_t i, Int* info) {
          return gesv(n_, nrhs_, a, n_, ipiv, b_ + i * b_size_, n_, info);
        })};
  }

  /// cuBLAS has no gesv.
  [[nodiscard]] Routines cublas() const {
    std::vector<T*> pointers;
    for (const auto& [first, stride] : {std::pair(a_, size_), {b_, b_size_}, {x_, size_}}) {
      for (int i = 0; i < count_; ++i) pointers.push_back(first + i * stride);
    }
    T** const a = arrays_.pointers.upload(pointers);
    T** const b = a + count_;
    T** const x = b + count_;
    int* const ipiv = reinterpret_cast<int*>(ipiv_);
    int* const info = reinterpret_cast<int*>(info_);
    return {[=, this] { options_.blas->getrf(n_, a, n_, ipiv, info, count_); },
            [=, this] { options_.blas->getrs('N', n_, nrhs_, a, n_, ipiv, b, count_); },
            [=, this] { options_.blas->getri(n_, a, n_, ipiv, x, info, count_); }, nullptr};
  }

  static std::vector<T> fetch(const T* from, int64_t count) {
    std::vector<T> values(count);
    cuda_copy(from, count, values.data());
    return values;
  }

  /// Notes max|b - A x| / (max|x| n u), for the last column of the last member.
  void check(bool inverse) {
    const std::vector<T> a = fetch(original_ + (count_ - 1) * size_, size_);
    std::vector<T> b = fetch(original_ + count_ * b_size_ - n_, n_);
    const std::vector<T> x = fetch(inverse ? x_ + count_ * size_ - n_ : b_ + count_ * b_size_ - n_, n_);
    for (int i = 0; i < n_ && inverse; ++i) b[i] = i + 1 == n_ ? 1 : 0;
    using Wide = testers::Wide<T>;
    std::vector<Wide> ax(n_);
    for (int64_t j = 0; j < n_; ++j) {
      for (int64_t i = 0; i < n_; ++i) ax[i] += Wide(a[i + j * n_]) * Wide(x[j]);
    }
    const double error = normwise_error(testers::Norm::infinity, n_, x, ax, b);
    residual_ = testers::worse(residual_, error / testers::unit_roundoff<T>);
  }

  int n_;
  int nrhs_;
  int count_;
  const RaceOptions& options_;
  Arrays& arrays_;
  int64_t size_ = int64_t{n_} * n_;
  int64_t b_size_ = int64_t{n_} * nrhs_;
  T* original_ = arrays_.original.reserve<T>(std::max(size_, b_size_) * count_);
  T* a_ = arrays_.a.reserve<T>(size_ * count_);
  T* x_ = arrays_.x.reserve<T>(options_.only_getrf ? 0 : size_ * count_);
  T* b_ = arrays_.b.reserve<T>(b_size_ * count_);
  Int* ipiv_ = arrays_.ipiv.reserve<Int>(int64_t{n_} * count_);
  Int* info_ = arrays_.info.reserve<Int>(count_);
  double residual_ = 0;
};

void print_heading(const RaceOptions& options) {
  std::cout << "% libgetrf " << getrf_version() << " on one " << testers::cuda_properties(0).name << ", "
            << testers::cuda_versions() << "\n"
            << "% ms: median wall clock of a warm call and the wait for it; ratio: the peer's time over libgetrf's\n"
            << "% nrhs = " << options.nrhs << "; residual: max|b - Ax| / (max|x| n u)\n"
            << "%     n    count";
  for (const char* routine : {"getrf", "getrs", "getri", "gesv"}) {
    std::printf(" %9s %9s ratio", routine, options.loop ? "loop" : "cuBLAS");
    if (options.only_getrf) break;
  }
  std::cout << " residual\n";
}

int run_batches(int argc, char** argv) {
  std::vector<std::string> names{"d4x1000000", "d8x500000", "d16x100000", "d32x50000", "d53x20000", "d64x10000",
                                 "d128x4000",  "d256x1000", "d512x500",   "d1024x100", "d2048x32",  "d128x32",
                                 "d512x8",     "s64x10000", "s256x1000",  "z64x10000", "z256x1000"};
  RaceOptions options;
  bool skip_cublas = false;
  CLI::App app("Times libgetrf's batches against cuBLAS's on CUDA device 0.");
  app.add_option("cases", names,
                 "A precision, an order or a range first:last[:step] of them, and x with a count. Without a count, a "
                 "batch has 2^26 elements, or at least 100 members")
      ->capture_default_str();
  app.add_option("--runs", options.runs, "Repetitions of each call")->capture_default_str()->check(CLI::PositiveNumber);
  app.add_option("--nrhs", options.nrhs, "Columns of B")->capture_default_str()->check(CLI::PositiveNumber);
  app.add_flag("--only-getrf", options.only_getrf, "Time no other routine");
  app.add_flag("--no-cublas", skip_cublas, "Do not time cuBLAS");
  app.add_flag("--loop", options.loop, "In place of cuBLAS, time a loop over libgetrf's single calls");
  CLI11_PARSE(app, argc, argv);
  std::vector<BatchCase> cases;
  for (const std::string& name : names) append_cases(name, cases);

  print_heading(options);
  if (!skip_cublas && !options.loop) options.blas.emplace();
  Arrays arrays;
  bool all_ok = true;
  for (const BatchCase& c : cases) {
    std::printf("%c %5d %8d", c.precision, c.n, c.count);
    all_ok &= testers::with_precision(c.precision, [&]<class T>(T) { return BatchRace<T>(c, options, arrays).run(); });
    std::cout << std::flush;
  }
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
