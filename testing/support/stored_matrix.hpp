#pragma once

#include "testing/support/context.hpp"
#include "testing/support/matrix.hpp"

namespace getrf::testing {

/// How a matrix is stored and dealt out.
struct Storage {
  Int padding = 0;      ///< rows beyond m
  size_t offset = 0;    ///< bytes from an aligned address to the first element
  Int ngpu = 3;         ///< for the calls that take one
  Int nb = 128;         ///< likewise
  bool pinned = false;  ///< on the host
};

enum class Place { host, device, devices };

/// A matrix as a call takes it, with marks around its columns. Copies share the memory.
class StoredMatrix {
 public:
  StoredMatrix(Context& context, const Precision& precision, const Matrix& a, Place place, const Storage& storage = {});

  /// The values as they are now. Fails the test if a mark has changed.
  [[nodiscard]] Matrix fetch() const;
  [[nodiscard]] Address data() const { return {parts.front()}; }
  /// Of a matrix in one part, with its padding.
  [[nodiscard]] View<std::byte> bytes() const;

  const Precision& precision;
  const Int m, n, ld;
  std::vector<void*> parts;

 private:
  [[nodiscard]] std::byte* column(Int j) const { return host_.at(offset_ + precision.size * ld * j); }

  size_t offset_;
  Int nb_;
  Int device_columns_ = 0;
  Buffer host_;
  std::vector<Buffer> buffers_;
};

}  // namespace getrf::testing
