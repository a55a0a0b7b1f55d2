#pragma once

#include <getrf/types.h>
#include <mpi.h>

#include <cstddef>

#include "lu/layout.hpp"

namespace getrf::mpi {

/// ScaLAPACK's integers have the width of the API's.
using Int = getrf_int_t;

/// ScaLAPACK's nine integers for a dense matrix.
struct Descriptor {
  /// Null gives one that belongs to no grid.
  static Descriptor from(const Int* d) {
    return d == nullptr ? Descriptor{} : Descriptor{d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7], d[8]};
  }

  Int type = 1;
  Int context = -1;
  Int m = 0;
  Int n = 0;
  Int mb = 1;
  Int nb = 1;
  Int first_row = 0;     ///< the process row that holds row 1
  Int first_column = 0;  ///< the process column that holds column 1
  Int ld = 1;
};

// ScaLAPACK installs no header.
extern "C" {
void Cblacs_get(Int context, Int what, Int* value);
void Cblacs_gridinit(Int* context, const char* order, Int rows, Int columns);
void Cblacs_gridinfo(Int context, Int* rows, Int* columns, Int* row, Int* column);
void Cblacs_gridexit(Int context);
MPI_Comm Cblacs2sys_handle(Int system_context);

void chk1mat_(const Int* m, const Int* m_position, const Int* n, const Int* n_position, const Int* ia, const Int* ja,
              const Descriptor* desca, const Int* desca_position, Int* info);
void pchk1mat_(const Int* m, const Int* m_position, const Int* n, const Int* n_position, const Int* ia, const Int* ja,
               const Descriptor* desca, const Int* desca_position, const Int* extra_count, const Int* extras,
               const Int* extra_positions, Int* info);
void pchk2mat_(const Int* ma, const Int* ma_position, const Int* na, const Int* na_position, const Int* ia,
               const Int* ja, const Descriptor* desca, const Int* desca_position, const Int* mb, const Int* mb_position,
               const Int* nb, const Int* nb_position, const Int* ib, const Int* jb, const Descriptor* descb,
               const Int* descb_position, const Int* extra_count, const Int* extras, const Int* extra_positions,
               Int* info);
void pxerbla_(const Int* context, const char* routine, const Int* position, std::size_t routine_length);

using Gemr2d = void(const Int* m, const Int* n, const void* a, const Int* ia, const Int* ja, const Descriptor* desca,
                    void* b, const Int* ib, const Int* jb, const Descriptor* descb, const Int* context);
Gemr2d psgemr2d_, pdgemr2d_, pcgemr2d_, pzgemr2d_;

using Swap = void(const Int* n, void* x, const Int* ix, const Int* jx, const Descriptor* descx, const Int* incx,
                  void* y, const Int* iy, const Int* jy, const Descriptor* descy, const Int* incy);
Swap psswap_, pdswap_, pcswap_, pzswap_;

using Trsm = void(const char* side, const char* triangle, const char* trans, const char* diagonal, const Int* m,
                  const Int* n, const void* alpha, const void* a, const Int* ia, const Int* ja, const Descriptor* desca,
                  void* b, const Int* ib, const Int* jb, const Descriptor* descb);
Trsm pstrsm_, pdtrsm_, pctrsm_, pztrsm_;
}

/// The system context of a grid's processes, which it numbers row by row.
inline Int system_context_of(Int context) {
  constexpr Int grids_own_system_context = 10;
  Int system = -1;
  Cblacs_get(context, grids_own_system_context, &system);
  return system;
}

/// A process grid, and this process's place in it.
struct Grid {
  explicit Grid(Int context) { Cblacs_gridinfo(context, &rows, &columns, &row, &column); }
  [[nodiscard]] bool has_this_process() const { return rows > 0; }

  Int rows = -1;
  Int columns = -1;
  Int row = -1;
  Int column = -1;
};

/// The rows or the columns of a distributed matrix, as one process holds them.
struct Axis {
  Axis(Int processes, int64_t block, Int first_process, Int process)
      : layout{static_cast<int>(processes), block},
        owner(static_cast<int>((process - first_process + processes) % processes)) {}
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
