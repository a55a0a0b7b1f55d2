#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <vector>

#include "testing/support/checks.hpp"

// Matrices of one element type, as kernels take them, and plain references for what the kernels do.
namespace getrf::testing {

using Random = std::mt19937_64;

/// A number from low to high, both included.
inline int64_t draw(Random& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random() % static_cast<std::uint64_t>(high - low + 1));
}

/// The real part alone for a real T.
template <class T>
T make_scalar(double real, double imaginary) {
  if constexpr (is_complex<T>) {
    return {static_cast<Real<T>>(real), static_cast<Real<T>>(imaginary)};
  } else {
    return static_cast<T>(real);
  }
}

/// abs(re) + abs(im)
template <class T>
double magnitude(T x) {
  return std::abs(static_cast<double>(std::real(x))) + std::abs(static_cast<double>(std::imag(x)));
}

/// A host matrix with guard elements before it, after it, and between its columns. They are huge, so that reading one
/// spoils the result, and so is the matrix at first.
template <class T>
class PaddedMatrix {
 public:
  static constexpr T guard = T(int64_t{1} << 60);

  /// An odd `padding` also leaves the matrix aligned to one element only.
  PaddedMatrix(int64_t m, int64_t n, int64_t padding)
      : m_(m), n_(n), ld_(m + padding), margin_(32 + padding % 2), storage_(2 * margin_ + ld_ * n, guard) {}

  /// The matrix within a copy of storage() that starts at `memory`.
  View<T> within(T* memory) const { return {memory + margin_, m_, n_, ld_}; }
  View<T> view() { return within(storage_.data()); }
  View<T> storage() { return {storage_.data(), std::ssize(storage_), 1, std::ssize(storage_)}; }
  T& operator()(int64_t i, int64_t j) { return view()(i, j); }

  ::testing::AssertionResult guards_are_intact() const {
    for (int64_t j = -1; j < n_; ++j) {
      const int64_t end = j + 1 == n_ ? std::ssize(storage_) : margin_ + (j + 1) * ld_;
      for (int64_t k = j < 0 ? 0 : margin_ + j * ld_ + m_; k < end; ++k) {
        if (storage_[k] == guard) continue;
        return ::testing::AssertionFailure()
               << "the guard at offset " << k - margin_ << " (ld " << ld_ << ") became " << storage_[k];
      }
    }
    return ::testing::AssertionSuccess();
  }

 private:
  int64_t m_;
  int64_t n_;
  int64_t ld_;
  int64_t margin_;
  std::vector<T> storage_;
};

/// Real and imaginary parts are uniform in [-scale, scale].
template <class T>
PaddedMatrix<T> random_matrix(Random& random, int64_t m, int64_t n, int64_t padding, double scale = 1);

/// A matrix with many ties, whose LU has no rounding to decide a pivot: about `filled_rows` rows and half of the top n
/// have one entry, of magnitude `scale` or half of it.
template <class T>
PaddedMatrix<T> tied_matrix(Random& random, int64_t m, int64_t n, int64_t filled_rows, double scale);

/// Powers of two at which a pivot's reciprocal, or the square of its magnitude, overflows or underflows.
template <class T>
std::vector<double> extreme_scales();

template <class T>
void reference_swap_rows(Pivots pivots, View<T> a);

/// Unblocked LU by LAPACK's rules. Returns the pivots, counted from 0.
template <class T>
std::vector<int64_t> reference_lu(View<T> a);

}  // namespace getrf::testing
