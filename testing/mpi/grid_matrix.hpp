#pragma once

#include <algorithm>
#include <vector>

#include "testing/mpi/process_grid.hpp"
#include "testing/testers/sizes.hpp"
#include "testing/testers/source.hpp"

namespace getrf::testers {

struct GridLayout {
  int nb = 1;
  int align = 1;  ///< the leading dimension is a multiple of this
  int first_process_row = 0;
  int first_process_column = 0;
  int blocks_above = 0;  ///< the matrix is part of a larger one, with these margins
  int blocks_left = 0;
  int margin_after = 0;  ///< rows below, and columns to the right
};

/// The indices along one side of a matrix that a process holds. Worked out apart from the library, which it checks.
struct HeldIndices {
  HeldIndices(int64_t before, int64_t size, int64_t after, int64_t nb, int processes, int first, int process) {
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
        ja(layout.blocks_left * layout.nb + 1),
        rows(ia - 1, size.m, layout.margin_after, layout.nb, grid.place().rows, layout.first_process_row,
             grid.place().row),
        columns(ja - 1, size.n, layout.margin_after, layout.nb, grid.place().columns, layout.first_process_column,
                grid.place().column),
        descriptor{.context = grid.context(),
                   .m = ia - 1 + m() + layout.margin_after,
                   .n = ja - 1 + n() + layout.margin_after,
                   .mb = layout.nb,
                   .nb = layout.nb,
                   .first_row = layout.first_process_row,
                   .first_column = layout.first_process_column,
                   .ld = static_cast<int>(round_up(std::max<int64_t>(rows.stored, 1), layout.align))},
        storage(descriptor.ld * (columns.stored + 1)),
        ipiv(rows.stored + layout.nb) {}

  [[nodiscard]] int m() const { return static_cast<int>(size.m); }
  [[nodiscard]] int n() const { return static_cast<int>(size.n); }
  [[nodiscard]] const int* desca() const { return reinterpret_cast<const int*>(&descriptor); }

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
  int ia;
  int ja;
  HeldIndices rows;
  HeldIndices columns;
  mpi::Descriptor descriptor;
  std::vector<T> storage;
  std::vector<int> ipiv;
};

}  // namespace getrf::testers
