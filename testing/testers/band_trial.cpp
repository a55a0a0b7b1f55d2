#include "testing/testers/band_trial.hpp"

#include <fmt/core.h>

#include "testing/testers/host_blas.hpp"
#include "testing/testers/machine.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::testers {
namespace {

/// Each part is uniform in (-1, 1).
template <class T>
T centred_entry(const RandomColumn& column, int64_t i) {
  const auto part = [&](int which) { return static_cast<Real<T>>(2 * column.uniform(i, which) - 1); };
  if constexpr (is_complex<T>) {
    return {part(0), part(1)};
  } else {
    return part(0);
  }
}

}  // namespace

template <class T>
BandTrial<T>::BandTrial(const BandProblem& problem)
    : p_(problem), ldab_(narrow(2 * p_.kl + p_.ku + 1 + p_.pad)), ldb_(narrow(std::max<int64_t>(p_.n, 1) + p_.pad)) {
  const double elements =
      static_cast<double>(ldab_ + p_.nrhs) * static_cast<double>(ldb_) * static_cast<double>(p_.count);
  if (3 * elements * sizeof(T) > host_capacity()) throw std::bad_alloc();
  given_ = host_memory(bytes(), false);
  solved_ = host_memory(bytes(), false);
  integers_.resize(p_.count * (1 + p_.n));
  // The solutions of a random band with unequal sides grow exponentially with n, unless its diagonal dominates.
  const auto shift = static_cast<Real<T>>(p_.kl == p_.ku ? 0 : 2 + 2 * std::sqrt(p_.kl + p_.ku));
#pragma omp parallel for
  for (int64_t column = 0; column < p_.n * p_.count; ++column) {
    const BandMatrix<T> a = band_of(given_, column / p_.n);
    const RandomColumn random(Seed::matrix, column);
    const int64_t j = column % p_.n;
    std::fill_n(a.ab.column(j), ldab_, T{});
    for (int64_t i = a.top(j); i < a.end(j); ++i) a(i, j) = centred_entry<T>(random, i);
    a(j, j) += shift;
  }
  const RandomColumn random(Seed::right_side, 0);
  const Matrix<T> b = all_b(given_);
#pragma omp parallel for
  for (int64_t i = 0; i < b.m * b.n; ++i) b.data[i] = centred_entry<T>(random, i);
}

template <class T>
Matrix<T> BandTrial<T>::all_bands(const Systems& systems) const {
  return {static_cast<T*>(systems.get()), ldab_, p_.n * p_.count, ldab_};
}

template <class T>
Matrix<T> BandTrial<T>::all_b(const Systems& systems) const {
  return {all_bands(systems).column(p_.n * p_.count), ldb_, p_.nrhs * p_.count, ldb_};
}

template <class T>
BandMatrix<T> BandTrial<T>::band_of(const Systems& systems, int64_t i) const {
  return {{all_bands(systems).column(i * p_.n), ldab_, p_.n, ldab_}, p_.n, p_.kl, p_.ku};
}

template <class T>
Matrix<T> BandTrial<T>::b_of(const Systems& systems, int64_t i) const {
  return {all_b(systems).column(i * p_.nrhs), p_.n, p_.nrhs, ldb_};
}

template <class T>
void BandTrial<T>::restore() {
  constexpr size_t piece = 1 << 20;
  const size_t size = bytes() - sizeof(T);
  // OpenMP's threads spin for some milliseconds afterwards, which would slow the BLAS's own in a short run.
#pragma omp parallel for if (size > 256 * piece)
  for (size_t done = 0; done < size; done += piece) {
    std::copy_n(static_cast<const std::byte*>(given_.get()) + done, std::min(piece, size - done),
                static_cast<std::byte*>(solved_.get()) + done);
  }
}

template <class T>
double BandTrial<T>::flops() const {
  double products = 0;
  for (int64_t left = 0; left < p_.n; ++left) {
    const auto below = static_cast<double>(std::min(p_.kl, left));
    const auto right = static_cast<double>(std::min(p_.kl + p_.ku, left));
    products += below * (right + 1) + (below + right + 1) * static_cast<double>(p_.nrhs);
  }
  return flops_of<T>(products, products) * static_cast<double>(p_.count);
}

template <class T>
double BandTrial<T>::time_lapack() {
  restore();
  const auto solve = [&](int64_t i) {
    std::vector<int64_t> pivots(p_.n);
    if (HostBlas<T>::gbtrf(band_of(solved_, i), pivots) == 0)
      HostBlas<T>::gbtrs('N', band_of(solved_, i), pivots, b_of(solved_, i));
  };
  return seconds_of([&] {
    if (p_.count == 1) return solve(0);
#pragma omp parallel for
    for (int64_t i = 0; i < p_.count; ++i) solve(i);
  });
}

template <class T>
void BandTrial<T>::call() {
  const Systems& systems = on_device_ ? on_device_ : solved_;
  auto* const integers = on_device_ ? static_cast<getrf_int_t*>(integers_on_device_.get()) : integers_.data();
  T* const ab = all_bands(systems).data;
  T* const b = all_b(systems).data;
  const auto [n, kl, ku, nrhs, ldab, ldb] =
      std::array{narrow(p_.n), narrow(p_.kl), narrow(p_.ku), narrow(p_.nrhs), narrow(ldab_), narrow(ldb_)};
  getrf_int_t* const ipiv = integers + p_.count;
  if (p_.interface == Interface::batched) {
    const auto gbsv = pick<T>(getrf_sgbsv_strided, getrf_dgbsv_strided, getrf_cgbsv_strided, getrf_zgbsv_strided);
    require(gbsv(nullptr, n, kl, ku, nrhs, ab, ldab, ldab_ * n, ipiv, b, ldb, ldb_ * nrhs, integers, p_.count),
            "gbsv_strided");
    return;
  }
  const auto gbsv = p_.interface == Interface::host
                        ? pick<T>(getrf_sgbsv, getrf_dgbsv, getrf_cgbsv, getrf_zgbsv)
                        : pick<T>(getrf_sgbsv_gpu, getrf_dgbsv_gpu, getrf_cgbsv_gpu, getrf_zgbsv_gpu);
  require(gbsv(n, kl, ku, nrhs, ab, ldab, ipiv, b, ldb, integers_.data()), "gbsv");
}

template <class T>
void BandTrial<T>::prepare() {
  if (p_.interface == Interface::host) return restore();
  if (!on_device_) {
    integers_on_device_ = device_memory(0, integers_.size() * sizeof(getrf_int_t));
    on_device_ = device_memory(0, bytes());
  }
  upload(all_bands(given_), all_bands(on_device_).data, narrow(ldab_));
  upload(all_b(given_), all_b(on_device_).data, narrow(ldb_));
}

template <class T>
double BandTrial<T>::time_library() {
  prepare();
  return seconds_of([&] {
    call();
    if (p_.interface != Interface::batched) return;
    // This waits for the batch.
    download(static_cast<getrf_int_t*>(integers_on_device_.get()), 1, Matrix<getrf_int_t>{integers_.data(), 1, 1, 1});
  });
}

template <class T>
void BandTrial<T>::fetch_results() {
  download(all_bands(on_device_).data, narrow(ldab_), all_bands(solved_));
  download(all_b(on_device_).data, narrow(ldb_), all_b(solved_));
  // A blocking call has stored its info on the host.
  const int64_t first = p_.interface == Interface::batched ? 0 : 1;
  download(static_cast<getrf_int_t*>(integers_on_device_.get()) + first, 1,
           Matrix<getrf_int_t>{integers_.data() + first, 1, std::ssize(integers_) - first, 1});
}

template <class T>
Verdict BandTrial<T>::check_member(int64_t i, double tolerance) const {
  const double limit = tolerance * unit_roundoff<T>;
  const auto width = static_cast<double>(std::min(p_.kl + p_.ku, p_.n) + 1);
  const BandMatrix<T> a = band_of(given_, i);
  const double of_factors = error_of_band_factors(a, band_of(solved_, i), &integers_[p_.count + i * p_.n],
                                                  largest_multiplier(is_complex<T>, unit_roundoff<T>));
  Verdict verdict;
  verdict.error = error_of_band_solution('N', a, b_of(solved_, i), b_of(given_, i)) / std::sqrt(width);
  verdict.ok = integers_[i] == 0 && of_factors / width < limit && verdict.error < limit;
  if (!verdict.ok)
    verdict.note = fmt::format("member {}: info {}, error of the factors {:.2e}", i, integers_[i], of_factors / width);
  return verdict;
}

template <class T>
Verdict BandTrial<T>::check(double tolerance) {
  if (p_.n == 0) return {};
  if (on_device_) fetch_results();
  std::vector<Verdict> verdicts(p_.count);
#pragma omp parallel for if (p_.count > 1)
  for (int64_t i = 0; i < p_.count; ++i) verdicts[i] = check_member(i, tolerance);
  Verdict worst;
  for (const Verdict& verdict : verdicts) {
    if (!verdict.ok) return verdict;
    worst.error = worse(worst.error, verdict.error);
  }
  return worst;
}

#define INSTANTIATE(T) template class BandTrial<T>;
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
