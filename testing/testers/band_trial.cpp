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

template <class T>
Matrix<T> whole(std::vector<T>& values, int64_t ld) {
  return {values.data(), ld, std::ssize(values) / ld, ld};
}

}  // namespace

template <class T>
BandTrial<T>::BandTrial(const BandProblem& problem)
    : p_(problem), ldab_(narrow(2 * p_.kl + p_.ku + 1 + p_.pad)), ldb_(narrow(std::max<int64_t>(p_.n, 1) + p_.pad)) {
  const double elements =
      static_cast<double>(ldab_ + p_.nrhs) * static_cast<double>(ldb_) * static_cast<double>(p_.count);
  if (3 * elements * sizeof(T) > host_capacity()) throw std::bad_alloc();
  given_.ab.resize(ldab_ * p_.n * p_.count);
  given_.b.resize(ldb_ * p_.nrhs * p_.count);
  integers_.resize(p_.count * (1 + p_.n));
  // The solutions of a random band with unequal sides grow exponentially with n, unless its diagonal dominates.
  const auto shift = static_cast<Real<T>>(p_.kl == p_.ku ? 0 : 2 + 2 * std::sqrt(p_.kl + p_.ku));
#pragma omp parallel for
  for (int64_t column = 0; column < p_.n * p_.count; ++column) {
    const BandMatrix<T> a = band_of(given_, column / p_.n);
    const RandomColumn random(Seed::matrix, column);
    const int64_t j = column % p_.n;
    for (int64_t i = a.top(j); i < a.end(j); ++i) a(i, j) = centred_entry<T>(random, i);
    a(j, j) += shift;
  }
  const RandomColumn random(Seed::right_side, 0);
  for (int64_t i = 0; i < std::ssize(given_.b); ++i) given_.b[i] = centred_entry<T>(random, i);
}

template <class T>
BandMatrix<T> BandTrial<T>::band_of(Systems& systems, int64_t i) const {
  return {{systems.ab.data() + i * ldab_ * p_.n, ldab_, p_.n, ldab_}, p_.n, p_.kl, p_.ku};
}

template <class T>
Matrix<T> BandTrial<T>::b_of(Systems& systems, int64_t i) const {
  return {systems.b.data() + i * ldb_ * p_.nrhs, p_.n, p_.nrhs, ldb_};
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
  solved_ = given_;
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
void BandTrial<T>::call(T* ab, T* b, getrf_int_t* integers) {
  const auto [n, kl, ku, nrhs, ldab, ldb] =
      std::array{narrow(p_.n), narrow(p_.kl), narrow(p_.ku), narrow(p_.nrhs), narrow(ldab_), narrow(ldb_)};
  getrf_int_t* const ipiv = integers + p_.count;
  if (p_.interface == Interface::batched) {
    const auto gbsv = pick<T>(getrf_sgbsv_strided, getrf_dgbsv_strided, getrf_cgbsv_strided, getrf_zgbsv_strided);
    require(gbsv(nullptr, n, kl, ku, nrhs, ab, ldab, ldab_ * n, ipiv, b, ldb, ldb_ * nrhs, integers, p_.count),
            "gbsv_strided");
    return download(integers, 1, Matrix<getrf_int_t>{integers_.data(), 1, 1, 1});  // waits for the batch
  }
  const auto gbsv = p_.interface == Interface::host
                        ? pick<T>(getrf_sgbsv, getrf_dgbsv, getrf_cgbsv, getrf_zgbsv)
                        : pick<T>(getrf_sgbsv_gpu, getrf_dgbsv_gpu, getrf_cgbsv_gpu, getrf_zgbsv_gpu);
  require(gbsv(n, kl, ku, nrhs, ab, ldab, ipiv, b, ldb, integers_.data()), "gbsv");
}

template <class T>
double BandTrial<T>::time_library() {
  solved_ = given_;
  if (p_.interface == Interface::host)
    return seconds_of([&] { call(solved_.ab.data(), solved_.b.data(), integers_.data()); });
  const Memory matrices = device_memory(0, (solved_.ab.size() + solved_.b.size() + 1) * sizeof(T));
  const Memory integers = device_memory(0, integers_.size() * sizeof(getrf_int_t));
  T* const d_ab = static_cast<T*>(matrices.get());
  T* const d_b = d_ab + solved_.ab.size();
  auto* const d_integers = static_cast<getrf_int_t*>(integers.get());
  upload(whole(solved_.ab, ldab_), d_ab, narrow(ldab_));
  upload(whole(solved_.b, ldb_), d_b, narrow(ldb_));
  const double seconds = seconds_of([&] { call(d_ab, d_b, d_integers); });
  download(d_ab, narrow(ldab_), whole(solved_.ab, ldab_));
  download(d_b, narrow(ldb_), whole(solved_.b, ldb_));
  // A blocking call has stored its info on the host.
  const int64_t first = p_.interface == Interface::batched ? 0 : 1;
  download(d_integers + first, 1, Matrix<getrf_int_t>{integers_.data() + first, 1, std::ssize(integers_) - first, 1});
  return seconds;
}

template <class T>
Verdict BandTrial<T>::check(double tolerance) {
  const double limit = tolerance * unit_roundoff<T>;
  const auto width = static_cast<double>(std::min(p_.kl + p_.ku, p_.n) + 1);
  Verdict verdict;
  for (int64_t i = 0; i < p_.count && verdict.ok && p_.n > 0; ++i) {
    const BandMatrix<T> a = band_of(given_, i);
    const double of_factors = error_of_band_factors(a, band_of(solved_, i), &integers_[p_.count + i * p_.n],
                                                    largest_multiplier(is_complex<T>, unit_roundoff<T>));
    const double error = error_of_band_solution('N', a, b_of(solved_, i), b_of(given_, i)) / std::sqrt(width);
    verdict.error = worse(verdict.error, error);
    verdict.ok = integers_[i] == 0 && of_factors / width < limit && error < limit;
    if (!verdict.ok)
      verdict.note =
          fmt::format("member {}: info {}, error of the factors {:.2e}", i, integers_[i], of_factors / width);
  }
  return verdict;
}

#define INSTANTIATE(T) template class BandTrial<T>;
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
