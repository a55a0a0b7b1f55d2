#include "testing/testers/matrix_kind.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>

#include "testing/testers/text.hpp"

namespace getrf::testers {
namespace {

constexpr auto families = std::to_array<Named<Family>>({{"rand", Family::rand},
                                                        {"rands", Family::rands},
                                                        {"randn", Family::randn},
                                                        {"zero", Family::zero},
                                                        {"ones", Family::ones},
                                                        {"identity", Family::identity},
                                                        {"jordan", Family::jordan},
                                                        {"kronecker", Family::kronecker},
                                                        {"rowgraded", Family::rowgraded},
                                                        {"colgraded", Family::colgraded},
                                                        {"lognormal", Family::lognormal},
                                                        {"laplace1", Family::laplace1},
                                                        {"laplace2", Family::laplace2},
                                                        {"helmholtz1", Family::helmholtz1},
                                                        {"helmholtz2", Family::helmholtz2},
                                                        {"multiquadric", Family::multiquadric},
                                                        {"gausswide", Family::gausswide},
                                                        {"gaussnarrow", Family::gaussnarrow},
                                                        {"markov", Family::markov},
                                                        {"chebyshev", Family::chebyshev},
                                                        {"laplacian", Family::laplacian},
                                                        {"complexstep", Family::complexstep},
                                                        {"damped", Family::damped},
                                                        {"diag", Family::diag},
                                                        {"svd", Family::svd},
                                                        {"poev", Family::poev},
                                                        {"spd", Family::poev},
                                                        {"heev", Family::heev},
                                                        {"syev", Family::heev}});

constexpr auto spectra = std::to_array<Named<Spectrum>>({{"rand", Spectrum::rand},
                                                         {"rands", Spectrum::rands},
                                                         {"randn", Spectrum::randn},
                                                         {"arith", Spectrum::arith},
                                                         {"geo", Spectrum::geo},
                                                         {"logrand", Spectrum::logrand},
                                                         {"cluster0", Spectrum::cluster0},
                                                         {"cluster1", Spectrum::cluster1}});

constexpr auto reversed_spectra = std::to_array<Named<Spectrum>>({{"rarith", Spectrum::arith},
                                                                  {"rgeo", Spectrum::geo},
                                                                  {"rcluster0", Spectrum::cluster0},
                                                                  {"rcluster1", Spectrum::cluster1}});

constexpr auto scales = std::to_array<Named<Scale>>(
    {{"ufl", Scale::ufl}, {"ofl", Scale::ofl}, {"small", Scale::small}, {"large", Scale::large}});

}  // namespace

MatrixKind parse_matrix_kind(std::string_view name) {
  const auto words = split(name, '_');
  const auto family = look_up(families, words[0]);
  if (!family) {
    throw std::invalid_argument(
        fmt::format("--matrix {}: the name must start with one of {}", name, names_of(families)));
  }
  MatrixKind kind{.family = *family};
  for (size_t i = 1; i < words.size(); ++i) {
    const auto reversed = look_up(reversed_spectra, words[i]);
    const auto spectrum = reversed ? reversed : look_up(spectra, words[i]);
    if (spectrum && kind.has_spectrum()) {
      kind.spectrum = *spectrum;
      kind.reversed = reversed.has_value();
    } else if (const auto scale = look_up(scales, words[i])) {
      kind.scale = *scale;
    } else if (words[i] == "dominant") {
      kind.dominant = true;
    } else {
      throw std::invalid_argument(
          fmt::format("--matrix {}: {} takes the suffixes dominant, {}{}", name, words[0], names_of(scales),
                      kind.has_spectrum() ? ", " + names_of(spectra) + ", " + names_of(reversed_spectra) : ""));
    }
  }
  return kind;
}

}  // namespace getrf::testers
