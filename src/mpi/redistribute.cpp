#include "mpi/redistribute.hpp"

#include <algorithm>
#include <tuple>

#include "lu/factor/steps.hpp"
#include "mpi/factor_columns.hpp"
#include "runtime/buffer.hpp"

namespace getrf::mpi {
namespace {

/// pXgemr2d ends the process when a descriptor holds a number this large.
constexpr int largest_gemr2d_size = 100'000'000;

template <class T>
Gemr2d* gemr2d() {
  constexpr bool wide = std::is_same_v<Real<T>, double>;
  return is_complex<T> ? (wide ? pzgemr2d_ : pcgemr2d_) : (wide ? pdgemr2d_ : psgemr2d_);
}

/// A grid's processes in one row, in the order of their ranks.
class RowOfProcesses {
 public:
  RowOfProcesses(int grid_context, int count) : context_(system_context_of(grid_context)) {
    Cblacs_gridinit(&context_, "R", 1, count);
  }
  RowOfProcesses(const RowOfProcesses&) = delete;
  RowOfProcesses& operator=(const RowOfProcesses&) = delete;
  ~RowOfProcesses() { Cblacs_gridexit(context_); }
  [[nodiscard]] int context() const { return context_; }

 private:
  int context_;
};

/// How many columns in a row, wherever they start, span at most `elements` of this process's memory.
int64_t widest_strip(const lu::BlockCyclic& layout, int64_t ld, int64_t elements) {
  const int64_t fitting = std::max<int64_t>(1, elements / ld);
  return fitting < layout.nb ? fitting : fitting / layout.nb * layout.nb * layout.owners;
}

/// pXgemr2d counts its offsets and sizes its buffers from the start of a block, however few columns it copies. So where
/// blocks are wider than strips, a strip ends with its block, and is passed off as the start of one.
template <class T>
int64_t end_of_strip(const Submatrix<T>& a, int64_t begin, int64_t width) {
  const int64_t rest_of_block = a.descriptor.nb - begin % a.descriptor.nb;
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
  a.descriptor.n = static_cast<int>(a.columns.end);
  // ScaLAPACK allows any leading dimension on a process without columns, but pXgemr2d does not.
  a.descriptor.ld = std::max(a.descriptor.ld, static_cast<int>(a.row_axis().count_before(a.descriptor.m)));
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
  constexpr int64_t table_entry_bytes = 3 * sizeof(int);
  return most * static_cast<int64_t>(sizeof(T)) + (from.rows.size() + from.descriptor.mb) * table_entry_bytes;
}

template <class T>
void copy_in_strips(const Submatrix<T>& from, const Submatrix<T>& to, int64_t width, int context) {
  const auto corner = [](const Submatrix<T>& a) {
    return std::tuple(static_cast<int>(a.rows.begin + 1), static_cast<int>(a.columns.begin + 1));
  };
  for_each_strip(from, to, width, [&](const Submatrix<T>& a, const Submatrix<T>& b) {
    const auto m = static_cast<int>(a.rows.size());
    const auto n = static_cast<int>(a.columns.size());
    const auto [ia, ja] = corner(a);
    const auto [ib, jb] = corner(b);
    gemr2d<T>()(&m, &n, a.data, &ia, &ja, &a.descriptor, b.data, &ib, &jb, &b.descriptor, &context);
  });
}

}  // namespace

bool needs_redistribution(const Grid& grid, int64_t nb, int64_t m, int64_t n) {
  const bool too_narrow = nb < tuning::mpi_narrowest_block && std::min(m, n) >= tuning::mpi_redistribute_min;
  return grid.rows > 1 || (grid.columns > 1 && too_narrow);
}

template <class T>
void factor_redistributed(Job& job, const Submatrix<T>& a) {
  if (std::max(a.descriptor.m, a.descriptor.nb) >= largest_gemr2d_size) {
    throw Error(GETRF_ERROR_INTEGER_WIDTH, "pXgemr2d cannot take 100000000 rows; a grid of one row does not need it");
  }
  const Communicator& communicator = job.communicator;
  const auto m = static_cast<int>(a.rows.size());
  const auto n = static_cast<int>(a.columns.size());
  const int64_t suggested = std::min(tuning::mpi_widest_panel, lu::suggested_nb<T>(m, n));
  const int64_t asked = job.handle.settings.nb;
  const auto nb = static_cast<int>(std::min(asked > 0 ? asked : suggested, ceil_div(n, communicator.size())));
  const Axis columns(communicator.size(), nb, 0, communicator.rank());
  const int64_t column_bytes = m * static_cast<int64_t>(sizeof(T));
  runtime::Buffer memory(host_backend().device(0), runtime::Memory::host);
  T* const data = reinterpret_cast<T*>(memory.reserve(column_bytes * columns.count_before(n)));

  const int64_t elements = job.limits.strip_elements;
  const int64_t my_width = std::min({int64_t{nb} * communicator.size(), widest_strip(columns.layout, m, elements),
                                     widest_strip(a.column_axis().layout, a.descriptor.ld, elements)});
  communicator.checkpoint();
  const int64_t width = communicator.minimum(my_width);
  const RowOfProcesses row(a.descriptor.context, communicator.size());
  const Submatrix<T> copy{
      data, {.context = row.context(), .m = m, .n = n, .mb = nb, .nb = nb, .ld = m}, {0, m}, {0, n}};
  // pXgemr2d ends the process if it cannot have its buffers, so that much is asked for first.
  const auto check_room = [&] {
    runtime::Buffer(host_backend().device(0), runtime::Memory::host).reserve(gemr2d_bytes(a, copy, width));
    communicator.checkpoint();
  };

  check_room();
  job.redistributed = true;
  copy_in_strips(a, copy, width, row.context());
  factor_columns(job, copy);
  check_room();
  job.overwritten = true;
  copy_in_strips(copy, a, width, row.context());
}

#define INSTANTIATE(T) template void factor_redistributed(Job&, const Submatrix<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::mpi
