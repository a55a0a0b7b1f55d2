// A member's copy at an address that the host knows, for the algorithms of the single calls. It needs no CUDA header.
#pragma once

#include "kernels/batched/batch.hpp"

namespace getrf::kernels {

/// It has the batch's largest sizes. A smaller member is padded with zeros, and with a unit diagonal if it is to be
/// solved with. Neither changes the member's own pivots.
struct MemberCopy {
  int64_t index = 0;
  bool back = false;  ///< the results go to the member; otherwise its inputs come here
  void* a = nullptr;  ///< getri's X too
  int64_t lda = 0;
  void* b = nullptr;
  int64_t ldb = 0;
  Integers ipiv;
  Integers info;
  int64_t first_column = 0;  ///< those before it need no work

  /// Of A and B side by side.
  GETRF_HOST_DEVICE static int64_t columns(const Batch& batch) {
    return batch.n.value + (batch.routine == Batch::Routine::getri ? 0 : batch.nrhs.value);
  }

  /// Copies rows first, first + step, ... of one of those columns. Column 0 takes the pivots and info along.
  template <class T>
  GETRF_HOST_DEVICE void copy_column(const Batch& batch, const Member<T>& p, int64_t column, int first,
                                     int step) const {
    const bool of_a = column < batch.n.value;
    const int64_t j = of_a ? column : column - batch.n.value;
    T* const own = of_a ? static_cast<T*>(a) + j * lda : static_cast<T*>(b) + j * ldb;
    const int rows = j < (of_a ? p.n : p.nrhs) ? p.m : 0;
    if (column == 0) copy_integers(batch, p, first, step);
    if (back) {
      const bool to_a = of_a && batch.factors();
      const bool of_b = !of_a || batch.routine == Batch::Routine::getri;
      const bool to_b = of_b && batch.goes_on(info[0]);
      if (rows > 0 && of_b && batch.gives_nan(info[0]))
        p.fill_with_nan(static_cast<int>(j), static_cast<int>(j) + 1, first, step);
      if (rows == 0 || !(to_a || to_b)) return;
      T* const result = to_a ? p.a + j * p.lda : p.b + j * p.ldb;
      if (result != own) copy_rows(own, result, rows, first, step);
      return;
    }
    if (rows > 0) copy_rows(of_a ? p.a + j * p.lda : p.b + j * p.ldb, own, rows, first, step);
    const bool has_one = of_a && batch.routine != Batch::Routine::getrf;
    for (int i = rows + first; i < batch.m.value; i += step) own[i] = has_one && i == j ? T{1} : T{};
  }

 private:
  template <class T>
  GETRF_HOST_DEVICE static void copy_rows(const T* __restrict__ from, T* __restrict__ to, int rows, int first,
                                          int step) {
    for (int i = first; i < rows; i += step) to[i] = from[i];
  }

  template <class T>
  GETRF_HOST_DEVICE void copy_integers(const Batch& batch, const Member<T>& p, int first, int step) const {
    const int steps = p.m < p.n ? p.m : p.n;
    if (back && first == 0) batch.report(index, p.error != 0 ? p.error : info[0] > steps ? 0 : info[0]);
    if (back && batch.factors() && batch.pivoting) {
      for (int i = first; i < steps; i += step) p.ipiv.set(i, ipiv[i]);
    } else if (!back && !batch.factors()) {
      for (int i = first; i < batch.n.value; i += step) {
        ipiv.set(i, i >= steps || p.nrhs == 0 ? i + 1 : p.ipiv[i] <= p.n ? p.ipiv[i] : 0);
      }
    }
  }
};

}  // namespace getrf::kernels
