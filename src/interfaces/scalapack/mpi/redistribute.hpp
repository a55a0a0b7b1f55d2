#pragma once

#include <algorithm>

#include "interfaces/in_precision.hpp"
#include "interfaces/scalapack/mpi/submatrix.hpp"
#include "ranks/interface.hpp"

namespace getrf::mpi {

/// pXgemr2d ends the process when a descriptor holds a number this large.
inline constexpr Int largest_gemr2d_size = 100'000'000;

/// How many columns in a row, wherever they start, span at most `elements` of this process's memory.
inline int64_t widest_strip(const lu::BlockCyclic& layout, int64_t ld, int64_t elements) {
  const int64_t fitting = std::max<int64_t>(1, elements / ld);
  return fitting < layout.nb ? fitting : fitting / layout.nb * layout.nb * layout.owners;
}

/// pXgemr2d counts its offsets and sizes its buffers from the start of a block, however few columns it copies. So where
/// blocks are wider than strips, a strip ends with its block, and is passed off as the start of one.
template <class T>
int64_t end_of_strip(const Submatrix<T>& a, int64_t begin, int64_t width) {
  const int64_t rest_of_block = a.descriptor.nb - (a.columns.begin + begin) % a.descriptor.nb;
  return std::min(a.columns.size(), begin + (a.descriptor.nb > width ? std::min(width, rest_of_block) : width));
}

/// Some of a's columns, in a matrix that starts with their first block, or with them if they lie in one.
template <class T>
Submatrix<T> strip_of(Submatrix<T> a, Range strip) {
  a.columns = {a.columns.begin + strip.begin, a.columns.begin + strip.end};
  const int64_t block = a.columns.begin / a.descriptor.nb * a.descriptor.nb;
  const int64_t dropped = a.columns.end <= block + a.descriptor.nb ? a.columns.begin : block;
  if (!a.local().empty()) a.data += a.column_axis().count_before(dropped) * a.descriptor.ld;
  a.descriptor.first_column = a.first_process_column();
  a.columns = {a.columns.begin - dropped, a.columns.end - dropped};
  a.descriptor.n = static_cast<Int>(a.columns.end);
  // ScaLAPACK allows any leading dimension on a process without columns, but pXgemr2d does not.
  a.descriptor.ld = std::max(a.descriptor.ld, static_cast<Int>(a.row_axis().count_before(a.descriptor.m)));
  return a;
}

template <class T, class Visit>
void for_each_strip(const Submatrix<T>& a, const Submatrix<T>& b, int64_t width, Visit visit) {
  for (Range strip; strip.end < a.columns.size();) {
    strip = {strip.end, std::min(end_of_strip(a, strip.end, width), end_of_strip(b, strip.end, width))};
    visit(strip_of(a, strip), strip_of(b, strip));
  }
}

/// The most that pXgemr2d allocates on this process for a strip: a buffer for each side, and a table of the rows.
template <class T>
int64_t gemr2d_bytes(const Submatrix<T>& from, const Submatrix<T>& to, int64_t width) {
  const auto buffered = [](const Submatrix<T>& a) { return a.local().m * a.column_axis().count_before(a.columns.end); };
  int64_t most = 0;
  for_each_strip(from, to, width, [&](const Submatrix<T>& a, const Submatrix<T>& b) {
    most = std::max(most, buffered(a) + buffered(b));
  });
  constexpr int64_t table_entry_bytes = 3 * sizeof(Int);
  return most * static_cast<int64_t>(sizeof(T)) + (from.rows.size() + from.descriptor.mb) * table_entry_bytes;
}

template <class T>
void copy_in_strips(const Submatrix<T>& from, const Submatrix<T>& to, int64_t width, Int context) {
  for_each_strip(from, to, width, [&](const Submatrix<T>& a, const Submatrix<T>& b) {
    const auto m = static_cast<Int>(a.rows.size());
    const auto n = static_cast<Int>(a.columns.size());
    const auto ia = static_cast<Int>(a.rows.begin + 1), ja = static_cast<Int>(a.columns.begin + 1);
    const auto ib = static_cast<Int>(b.rows.begin + 1), jb = static_cast<Int>(b.columns.begin + 1);
    GETRF_IN_PRECISION(p, gemr2d_)(&m, &n, a.data, &ia, &ja, &a.descriptor, b.data, &ib, &jb, &b.descriptor, &context);
  });
}

/// A grid's processes in one row, in the order of their ranks. They all make it together.
class RowOfProcesses {
 public:
  RowOfProcesses(Int grid_context, const ranks::Transport& transport, const ranks::Attempt& attempt)
      : transport(transport), attempt(attempt), context(system_context_of(grid_context)) {
    attempt.checkpoint();
    Cblacs_gridinit(&context, "R", 1, transport.size());
  }
  RowOfProcesses(const RowOfProcesses&) = delete;
  RowOfProcesses& operator=(const RowOfProcesses&) = delete;
  ~RowOfProcesses() { Cblacs_gridexit(context); }

  const ranks::Transport& transport;
  const ranks::Attempt& attempt;
  Int context;
};

/// The copy of a submatrix on a row of processes, in blocks of `nb` columns. Every call is collective.
template <class T>
class Redistributed {
 public:
  /// Makes the copy. One call of pXgemr2d spans at most `strip_elements` of a process's memory.
  Redistributed(const RowOfProcesses& row, const Submatrix<T>& original, int64_t nb, int64_t strip_elements)
      : row_(row), original_(original) {
    if (std::max(original.descriptor.m, original.descriptor.nb) >= largest_gemr2d_size) {
      throw Error(GETRF_ERROR_INTEGER_WIDTH, "pXgemr2d cannot take 100000000 rows; a grid of one row does not need it");
    }
    const auto m = static_cast<Int>(original.rows.size());
    const auto n = static_cast<Int>(original.columns.size());
    const auto block = static_cast<Int>(std::min<int64_t>({nb, n, largest_gemr2d_size - 1}));
    copy_ = {nullptr, {.context = row.context, .m = m, .n = n, .mb = block, .nb = block, .ld = m}, {0, m}, {0, n}};
    const Axis columns = copy_.column_axis();
    memory_ = row.attempt.allocate(m * columns.count_before(n) * static_cast<int64_t>(sizeof(T)));
    copy_.data = static_cast<T*>(memory_.get());

    strip_width_ = std::min({int64_t{block} * row.transport.size(), widest_strip(columns.layout, m, strip_elements),
                             widest_strip(original.column_axis().layout, original.descriptor.ld, strip_elements)});
    row.attempt.checkpoint();
    row.transport.minima({&strip_width_, 1});
    check_room();
    copy_in_strips(original_, copy_, strip_width_, row.context);
  }

  [[nodiscard]] const Submatrix<T>& copy() const { return copy_; }
  /// pXgemr2d ends the process if it cannot have its buffers, so that much is asked for first.
  void check_room() const {
    static_cast<void>(row_.attempt.allocate(gemr2d_bytes(original_, copy_, strip_width_)));
    row_.attempt.checkpoint();
  }
  void copy_back() const { copy_in_strips(copy_, original_, strip_width_, row_.context); }

 private:
  const RowOfProcesses& row_;
  Submatrix<T> original_;
  std::shared_ptr<void> memory_;
  Submatrix<T> copy_;
  int64_t strip_width_;
};

}  // namespace getrf::mpi
