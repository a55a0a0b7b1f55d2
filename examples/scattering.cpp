// Plane waves from every direction hit a sound-soft body in two dimensions. The boundary-element matrix is the same for
// all of them, so it is factored once, and the right-hand sides follow in batches.
#include <getrf/getrf.hpp>

#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

using Complex = std::complex<double>;
using Point = std::complex<double>;

constexpr int n = 800;  // points on the boundary
constexpr int directions = 360;
constexpr int batch = 45;
constexpr double wavenumber = 10;
constexpr double pi = 3.141592653589793;

// The body is a kite. The index may lie between two points.
Point boundary(double index) {
  const double t = 2 * pi * index / n;
  return {std::cos(t) + 0.65 * (std::cos(2 * t) - 1), 1.5 * std::sin(t)};
}

// The field of a unit source at this distance: i/4 times the Hankel function.
Complex green(double distance) { return Complex(-y0(wavenumber * distance), j0(wavenumber * distance)) / 4.0; }

Complex plane_wave(int direction, Point x) {
  const Point unit = std::polar(1.0, 2 * pi * direction / directions);
  return std::polar(1.0, wavenumber * (unit.real() * x.real() + unit.imag() * x.imag()));
}

// Entry (i, j) is the field at point i of a source at point j. On the diagonal, a distance of the spacing over 2 pi
// makes the trapezoidal rule right for the logarithmic singularity.
std::vector<Complex> boundary_matrix() {
  std::vector<Complex> a(n * n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) a[i + j * n] = i != j ? green(std::abs(boundary(i) - boundary(j))) : 0;
    a[j + j * n] = green(std::abs(boundary(j + 0.5) - boundary(j - 0.5)) / (2 * pi));
  }
  return a;
}

// The sources cancel the wave on the boundary, and so the exact field is zero inside the body.
double field_inside(int direction, const Complex* sources) {
  const Point inside(-0.2, 0.3);
  Complex field = plane_wave(direction, inside);
  for (int j = 0; j < n; ++j) field += sources[j] * green(std::abs(inside - boundary(j)));
  return std::abs(field);
}

// The scattering width, back towards where the wave came from.
double echo_width(int direction, const Complex* sources) {
  Complex far_field = 0;
  for (int j = 0; j < n; ++j) far_field += sources[j] * plane_wave(direction, boundary(j));
  return std::norm(far_field) / (4 * wavenumber);
}

}  // namespace

int main() try {
  const getrf::LU<Complex> lu({boundary_matrix().data(), n, n});
  // This equation is singular at the wavenumbers where the inside of the body resonates.
  std::printf("condition number %.0f\n", 1 / lu.rcond());

  std::vector<Complex> sources(n * batch);
  int wrong = 0;
  for (int first = 0; first < directions; first += batch) {
    for (int k = 0; k < batch; ++k) {
      for (int i = 0; i < n; ++i) sources[i + k * n] = -plane_wave(first + k, boundary(i));
    }
    lu.solve({sources.data(), n, batch});
    for (int k = 0; k < batch; ++k) wrong += field_inside(first + k, &sources[k * n]) < 1e-3 ? 0 : 1;
    std::printf("%3d degrees: echo width %6.3f, field inside %.1e\n", 360 * first / directions,
                echo_width(first, sources.data()), field_inside(first, sources.data()));
  }
  std::printf("%d of %d solutions are wrong\n", wrong, directions);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
