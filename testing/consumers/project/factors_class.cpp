// Compiles all of <getrf/getrf.hpp> as C++17, and solves with it. Every step of the solve is exact.
#include <getrf/getrf.hpp>

#include <array>
#include <cstdlib>

template class getrf::LU<float>;
template class getrf::LU<double>;
template class getrf::LU<std::complex<float>>;
template class getrf::LU<std::complex<double>>;

int main() {
  using Vector = std::array<double, 2>;
  std::array<double, 4> a{1, 3, 2, 4};
  Vector b{9, 14};
  getrf::LU<double> lu({a.data(), 2, 2, GETRF_ROW_MAJOR});
  lu.solve({b.data(), 2, 1});
  if (b != Vector{3, 2}) return EXIT_FAILURE;

  a.fill(1);
  lu.refill({a.data(), 2, 2});
  try {
    lu.solve({b.data(), 2, 1});
  } catch (const getrf::SingularMatrix& error) {
    return error.status() == 2 ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  return EXIT_FAILURE;
}
