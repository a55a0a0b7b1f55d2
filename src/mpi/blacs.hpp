#pragma once

#include <mpi.h>

#include <cstddef>

#include "lu/layout.hpp"

namespace getrf::mpi {

/// ScaLAPACK's nine integers for a dense matrix.
struct Descriptor {
  int type = 1;
  int context = -1;
  int m = 0;
  int n = 0;
  int mb = 1;
  int nb = 1;
  int first_row = 0;     ///< the process row that holds row 1
  int first_column = 0;  ///< the process column that holds column 1
  int ld = 1;
};

// ScaLAPACK installs no header.
extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cblacs_gridinfo(int context, int* rows, int* columns, int* row, int* column);
void Cblacs_gridexit(int context);
MPI_Comm Cblacs2sys_handle(int system_context);

void chk1mat_(const int* m, const int* m_position, const int* n, const int* n_position, const int* ia, const int* ja,
              const Descriptor* desca, const int* desca_position, int* info);
void pchk1mat_(const int* m, const int* m_position, const int* n, const int* n_position, const int* ia, const int* ja,
               const Descriptor* desca, const int* desca_position, const int* extra_count, const int* extras,
               const int* extra_positions, int* info);
void pxerbla_(const int* context, const char* routine, const int* position, std::size_t routine_length);

using Gemr2d = void(const int* m, const int* n, const void* a, const int* ia, const int* ja, const Descriptor* desca,
                    void* b, const int* ib, const int* jb, const Descriptor* descb, const int* context);
Gemr2d psgemr2d_, pdgemr2d_, pcgemr2d_, pzgemr2d_;
}

/// The system context of a grid's processes, which it numbers row by row.
inline int system_context_of(int context) {
  constexpr int grids_own_system_context = 10;
  int system = -1;
  Cblacs_get(context, grids_own_system_context, &system);
  return system;
}

/// A process grid, and this process's place in it.
struct Grid {
  explicit Grid(int context) { Cblacs_gridinfo(context, &rows, &columns, &row, &column); }
  [[nodiscard]] bool has_this_process() const { return rows > 0; }

  int rows = -1;
  int columns = -1;
  int row = -1;
  int column = -1;
};

/// The rows or the columns of a distributed matrix, as one process holds them.
struct Axis {
  Axis(int processes, int64_t block, int first_process, int process)
      : layout{processes, block}, owner((process - first_process + processes) % processes) {}
  static Axis rows(const Descriptor& a, const Grid& grid) { return {grid.rows, a.mb, a.first_row, grid.row}; }
  static Axis columns(const Descriptor& a, const Grid& grid) {
    return {grid.columns, a.nb, a.first_column, grid.column};
  }

  [[nodiscard]] bool holds(int64_t global) const { return layout.owner(global) == owner; }
  [[nodiscard]] int64_t count_before(int64_t global) const { return layout.count_before(owner, global); }
  [[nodiscard]] Range local(Range global) const { return layout.local(owner, global); }

  lu::BlockCyclic layout;
  int owner;  ///< this process, counted from the one with the first block
};

}  // namespace getrf::mpi
