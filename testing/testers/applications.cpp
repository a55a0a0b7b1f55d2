// Matrices whose entries differ widely in size, as those of applications do. They try the guard of integer products.
#include "testing/testers/applications.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <vector>

#include "testing/testers/random.hpp"

namespace getrf::testers {
namespace {

using Complex = std::complex<double>;
using std::numbers::pi;

struct Points {
  int dimensions;
  std::vector<double> coordinates{};

  [[nodiscard]] double squared_distance(int64_t i, int64_t j) const {
    double sum = 0;
    for (int d = 0; d < dimensions; ++d) {
      const double gap = coordinates[i * dimensions + d] - coordinates[j * dimensions + d];
      sum += gap * gap;
    }
    return sum;
  }
};

/// Evenly spread over the unit sphere, along a Fibonacci spiral.
Points on_sphere(int64_t n) {
  Points points{3};
  for (int64_t i = 0; i < n; ++i) {
    const double height = 1 - static_cast<double>(2 * i + 1) / static_cast<double>(n);
    const Complex across = std::polar(std::sqrt(1 - height * height), static_cast<double>(i) * pi * (3 - std::sqrt(5)));
    points.coordinates.insert(points.coordinates.end(), {across.real(), across.imag(), height});
  }
  return points;
}

Points in_cube(int64_t n, int dimensions) {
  Points points{dimensions};
  const RandomColumn random(Seed::matrix, 0);
  for (int64_t i = 0; i < n * dimensions; ++i) points.coordinates.push_back(random.uniform(i));
  return points;
}

/// kernel(the squared distance of two points), plus a multiple of the identity.
template <class Kernel>
EntryOf kernel_matrix(Points points, double diagonal, Kernel kernel) {
  return [=](int64_t i, int64_t j) { return Complex(kernel(points.squared_distance(i, j))) + (i == j ? diagonal : 0); };
}

/// exp(i k r) / r between points of a sphere. An equation of the second kind has half the identity besides.
EntryOf boundary_elements(int64_t n, double wavenumber, Complex weight, double diagonal) {
  const double nearest = 1 / std::sqrt(static_cast<double>(n));
  return kernel_matrix(on_sphere(n), diagonal, [=](double squared) {
    const double r = squared > 0 ? std::sqrt(squared) : nearest;
    return weight * std::polar(1 / r, wavenumber * r);
  });
}

Complex normal_entry(int64_t i, int64_t j) {
  const RandomColumn random(Seed::matrix, j);
  return {random.normal(i, 0), random.normal(i, 1)};
}

/// Between 1e-6 and 1e6.
double grade(int64_t i) { return std::pow(10, 12 * RandomColumn(Seed::spectrum, 0).uniform(i) - 6); }

/// Rates of transition, mostly small. Each column sums to a little below zero.
EntryOf markov_generator(int64_t n) {
  return [=](int64_t i, int64_t j) {
    const auto rate = [&](int64_t row) { return std::pow(RandomColumn(Seed::matrix, j).uniform(row), 8); };
    double leaving = 0;
    for (int64_t row = 0; row < n && i == j; ++row) leaving += rate(row);
    return rate(i) - 1.001 * leaving;
  };
}

/// The second derivative at Chebyshev points, with the values given at both ends.
EntryOf chebyshev_derivative(int64_t n) {
  return [=](int64_t i, int64_t j) -> double {
    if (i == 0 || i == n - 1) return i == j ? 1 : 0;
    const auto degree = static_cast<double>(n - 1);
    const double x = std::cos(pi * static_cast<double>(i) / degree);
    const double y = std::cos(pi * static_cast<double>(j) / degree);
    const double s = 1 - x * x;
    if (i == j) return -((degree * degree - 1) * s + 3) / (3 * s * s);
    const double weight = ((i + j) % 2 == 0 ? 1 : -1) * (j == 0 || j == n - 1 ? 0.5 : 1);
    return weight * (x * x + x * y - 2) / (s * (x - y) * (x - y));
  };
}

}  // namespace

EntryOf application_matrix(Family family, int64_t n, double step) {
  const auto size = static_cast<double>(n);
  const double wavenumber = std::sqrt(size) / 6;
  switch (family) {
    case Family::rowgraded:
      return [](int64_t i, int64_t j) { return grade(i) * normal_entry(i, j); };
    case Family::colgraded:
      return [](int64_t i, int64_t j) { return normal_entry(i, j) * grade(j); };
    case Family::lognormal:
      return [](int64_t i, int64_t j) {
        return normal_entry(i, j) * std::exp(4 * RandomColumn(Seed::spectrum, j).normal(i));
      };
    case Family::laplace1:
      return boundary_elements(n, 0, 1, 0);
    case Family::laplace2:
      return boundary_elements(n, 0, 0.5 / size, 0.5);
    case Family::helmholtz1:
      return boundary_elements(n, wavenumber, 1, 0);
    case Family::helmholtz2:
      return boundary_elements(n, wavenumber, Complex(0.5, 5) / size, 0.5);
    case Family::multiquadric:
      return kernel_matrix(in_cube(n, 3), 0, [](double squared) { return std::sqrt(squared + 1e-3); });
    case Family::gausswide:
      return kernel_matrix(in_cube(n, 8), 1e-6, [](double squared) { return std::exp(-squared); });
    case Family::gaussnarrow:
      return kernel_matrix(on_sphere(n), 1e-6, [](double squared) { return std::exp(-400 * squared); });
    case Family::markov:
      return markov_generator(n);
    case Family::chebyshev:
      return chebyshev_derivative(n);
    case Family::laplacian:
      return [side = static_cast<int64_t>(std::sqrt(size))](int64_t i, int64_t j) {
        return i == j ? 4.0 : std::abs(i - j) == 1 || std::abs(i - j) == side ? -1.0 : 0.0;
      };
    case Family::complexstep:
      return [step](int64_t i, int64_t j) {
        const Complex entry = normal_entry(i, j);
        return Complex(entry.real(), step * entry.imag());
      };
    case Family::damped:
      return [step](int64_t i, int64_t j) {
        return Complex(RandomColumn(Seed::matrix, std::min(i, j)).normal(std::max(i, j)), i == j ? step : 0);
      };
    default:
      throw std::logic_error("not a family of applications");
  }
}

}  // namespace getrf::testers
