#include "testing/support/stored_matrix.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace getrf::testing {
namespace {

constexpr std::byte mark{0x7e};  // reads as a huge number, which spoils a result

}  // namespace

StoredMatrix::StoredMatrix(Context& context, const Precision& precision, const Matrix& a, Place place,
                           const Storage& storage)
    : precision(precision),
      m(a.m),
      n(a.n),
      ld(std::max<Int>(1, a.m + storage.padding)),
      offset_(storage.offset),
      nb_(place == Place::devices ? storage.nb : n + 1),
      host_(host_buffer(offset_ + precision.size * ld * (n + 1), storage.pinned)) {
  std::fill_n(host_.memory.get(), host_.size, mark);
  for (Int j = 0; j < n; ++j) precision.store(a.column(j), column(j));
  if (place == Place::host) {
    parts = {column(0)};
    return;
  }
  // A column of marks follows the matrix, except on a shuffled machine, which checks the bounds itself.
  device_columns_ = n == 0 || context.is_shuffled() ? n : n + 1;
  const Int ngpu = place == Place::devices ? storage.ngpu : 1;
  for (int i = 0; i < ngpu; ++i) {
    const size_t bytes = precision.size * ld * getrf_local_columns(ngpu, device_columns_, nb_, i);
    if (bytes > 0) buffers_.push_back(context.device_buffer(offset_ + bytes, i));
    parts.push_back(bytes > 0 ? buffers_.back().memory.get() + offset_ : nullptr);
  }
  if (offset_ > 0 && n > 0) Buffer{buffers_.front().memory, offset_, true}.write(host_.memory.get());
  must_succeed(getrf_scatter_matrix(ngpu, ld, device_columns_, nb_, precision.size, column(0), ld, parts.data(), ld));
}

Matrix StoredMatrix::fetch() const {
  if (!buffers_.empty()) {
    const auto ngpu = static_cast<Int>(parts.size());
    if (offset_ > 0) Buffer{buffers_.front().memory, offset_, true}.read(host_.memory.get());
    must_succeed(getrf_gather_matrix(ngpu, ld, device_columns_, nb_, precision.size, parts.data(), ld, column(0), ld));
  }
  const auto are_marks = [](const std::byte* first, const std::byte* end) {
    return std::count(first, end, mark) == end - first;
  };
  bool marks_are_intact = are_marks(host_.memory.get(), column(0)) && are_marks(column(n), column(n + 1));
  Matrix a{m, n};
  for (Int j = 0; j < n; ++j) {
    precision.load(column(j), a.column(j));
    marks_are_intact &= are_marks(column(j) + precision.size * m, column(j + 1));
  }
  EXPECT_TRUE(marks_are_intact);
  return a;
}

View<std::byte> StoredMatrix::bytes() const {
  const auto size = static_cast<int64_t>(precision.size * ld * n);
  return {data(), size, 1, size};
}

}  // namespace getrf::testing
