#pragma once

#include <algorithm>
#include <vector>

#include "testing/mpi/process_grid.hpp"
#include "testing/testers/sizes.hpp"
#include "testing/testers/source.hpp"

namespace getrf::testers {

struct GridLayout {
  Int nb = 1;
  Int align = 1;  ///< the leading dimension is a multiple of this
  Int first_process_row = 0;
  Int first_process_column = 0;
  Int blocks_above = 0;  ///< the matrix is part of a larger one, with these margins
  Int blocks_left = 0;
  Int margin_after = 0;  ///< rows below, and columns to the right
  // Only right-hand sides may have these.
  Int column_block = nb;
  Int more_columns_left = 0;
};

/// The indices along one side of a matrix that a process holds. Worked out apart from the library, which it checks.
struct HeldIndices {
  HeldIndices(int64_t before, int64_t size, int64_t after, int64_t nb, Int processes, Int first, Int process) {
    for (int64_t i = 0; i < before + size + after; ++i) {
      if ((first + i / nb) % processes != process) continue;
      ++stored;
      if (i < before) ++skipped;
      if (i >= before && i < before + size) indices.push_back(i - before);
    }
  }
  std::vector<int64_t> indices;
  int64_t skipped = 0;  ///< in the margin before them
  int64_t stored = 0;   ///< with both margins
};

/// Some rows and columns of a source.
template <class T>
Source<T> part_of(const Source<T>& whole, const std::vector<int64_t>& rows, const std::vector<int64_t>& columns) {
  return {std::ssize(rows), std::ssize(columns), [=](int64_t j, std::span<Wide<T>> column) {
            std::vector<Wide<T>> all(whole.m);
            whole.write_column(columns[j], all);
            std::ranges::transform(rows, column.begin(), [&](int64_t i) { return all[i]; });
          }};
}

/// A ScaLAPACK matrix with its pivots.
template <class T>
struct GridMatrix {
  GridMatrix(const ProcessGrid& grid, Size size, const GridLayout& layout)
      : grid(grid),
        size(size),
        layout(layout),
        ia(layout.blocks_above * layout.nb + 1),
        ja(layout.blocks_left * layout.column_block + layout.more_columns_left + 1),
        rows(ia - 1, size.m, layout.margin_after, layout.nb, grid.place().rows, layout.first_process_row,
             grid.place().row),
        columns(ja - 1, size.n, layout.margin_after, layout.column_block, grid.place().columns,
                layout.first_process_column, grid.place().column),
        descriptor{.context = grid.context(),
                   .m = ia - 1 + m() + layout.margin_after,
                   .n = ja - 1 + n() + layout.margin_after,
                   .mb = layout.nb,
                   .nb = layout.column_block,
                   .first_row = layout.first_process_row,
                   .first_column = layout.first_process_column,
                   .ld = static_cast<Int>(round_up(std::max<int64_t>(rows.stored, 1), layout.align))},
        storage(descriptor.ld * (columns.stored + 1)),
        ipiv(rows.stored + layout.nb) {}

  [[nodiscard]] Int m() const { return static_cast<Int>(size.m); }
  [[nodiscard]] Int n() const { return static_cast<Int>(size.n); }
  [[nodiscard]] const Int* desca() const { return reinterpret_cast<const Int*>(&descriptor); }

  /// What a call is given.
  [[nodiscard]] void* data() const { return on_device != nullptr ? on_device : const_cast<T*>(storage.data()); }

  /// This process's elements, without the margins.
  [[nodiscard]] Matrix<T> local() {
    return Matrix<T>{storage.data(), 0, 0, descriptor.ld}.block(rows.skipped, columns.skipped, std::ssize(rows.indices),
                                                                std::ssize(columns.indices));
  }

  void fill_from(const Source<T>& whole) { fill(part_of(whole, rows.indices, columns.indices), local()); }

  /// Calls visit(i, element) for this process's part of the diagonal.
  template <class Visit>
  void for_diagonal(Visit visit) {
    for (int64_t j = 0; j < std::ssize(columns.indices); ++j) {
      const auto row = std::ranges::lower_bound(rows.indices, columns.indices[j]);
      if (row != rows.indices.end() && *row == columns.indices[j]) visit(*row, local()(row - rows.indices.begin(), j));
    }
  }

  const ProcessGrid& grid;
  Size size;
  GridLayout layout;
  Int ia;
  Int ja;
  HeldIndices rows;
  HeldIndices columns;
  mpi::Descriptor descriptor;
  std::vector<T> storage;
  std::vector<Int> ipiv;
  void* on_device = nullptr;  ///< set by a DeviceStorage
};

}  // namespace getrf::testers
