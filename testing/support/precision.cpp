#include "testing/support/precision.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "testing/support/padded_matrix.hpp"

namespace getrf::testing {

void Precision::store(std::span<const Scalar> from, void* to) const {
  visit([&]<class T>(T) {
    std::ranges::transform(from, static_cast<T*>(to), [](Scalar x) { return make_scalar<T>(x.real(), x.imag()); });
  });
}

void Precision::load(const void* from, std::span<Scalar> to) const {
  visit([&]<class T>(T) { std::copy_n(static_cast<const T*>(from), to.size(), to.begin()); });
}

std::span<const Precision> precisions() {
  static constexpr std::array all{Precision{'s', 4, false, true, 0x1p-24}, Precision{'d', 8, false, false, 0x1p-53},
                                  Precision{'c', 8, true, true, 0x1p-24}, Precision{'z', 16, true, false, 0x1p-53}};
  return all;
}

const Precision& precision_named(char letter) { return precisions()[std::string_view("sdcz").find(letter)]; }

}  // namespace getrf::testing
