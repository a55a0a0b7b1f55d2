#include "testing/mpi/trial.hpp"

#include <fmt/core.h>
#include <getrf/scalapack.h>

#include "testing/mpi/grid_check.hpp"
#include "testing/mpi/scalapack_getrf.hpp"
#include "testing/testers/checksum.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::testers {
namespace {

template <class T>
int our_getrf(GridMatrix<T>& a) {
  return pick<T>(getrf_psgetrf, getrf_pdgetrf, getrf_pcgetrf, getrf_pzgetrf)(a.m(), a.n(), a.storage.data(), a.ia, a.ja,
                                                                             a.desca(), a.ipiv.data(), nullptr);
}

struct Timed {
  int info = 0;
  double seconds = 0;  ///< from a barrier until the last rank has returned
};

template <class T>
Timed time_call(int (*getrf)(GridMatrix<T>&), const Source<T>& source, GridMatrix<T>& a, bool warm_up) {
  if (warm_up) time_call(getrf, source, a, false);
  a.fill_from(source);
  std::ranges::fill(a.ipiv, 0);
  a.grid.barrier();
  int info = 0;
  const double seconds = seconds_of([&] { info = getrf(a); });
  return {info, a.grid.combined(seconds, MPI_MAX)};
}

template <class T>
double log10_determinant(GridMatrix<T>& lu) {
  double sum = 0;
  lu.for_diagonal([&](int64_t, Wide<T> pivot) { sum += std::log10(std::abs(pivot)); });
  return lu.grid.combined(sum, MPI_SUM);
}

/// The same as that of the whole factors.
template <class T>
uint64_t checksum(GridMatrix<T>& lu, int info) {
  const Matrix<T> mine = lu.local();
  uint64_t sum = 0;
  for (int64_t i = 0; i < mine.m; ++i) {
    const int64_t row = lu.rows.indices[i];
    if (lu.grid.place().column == 0 && row < lu.size.n) sum += checksum_term(row, -1, static_cast<double>(lu.ipiv[i]));
  }
  for (int64_t j = 0; j < mine.n; ++j) {
    for (int64_t i = 0; i < mine.m; ++i) sum += checksum_term(lu.rows.indices[i], lu.columns.indices[j], mine(i, j));
  }
  // Doubles add the halves exactly.
  const auto total = [&](uint64_t half) {
    return static_cast<uint64_t>(lu.grid.combined(static_cast<uint32_t>(half), MPI_SUM));
  };
  const uint64_t high = total(sum >> 32U);
  return (high << 32U) + total(sum) + info;
}

/// Returns a note for the row.
template <class T>
std::string measure(const Options& options, const Source<T>& source, GridMatrix<T>& a, bool warm_up, Row& row) {
  if (options.lapack) row.lapack_seconds = time_call(scalapack_getrf<T>, source, a, warm_up).seconds;
  const auto [info, seconds] = time_call(our_getrf<T>, source, a, warm_up);
  row.call_failed = !a.grid.all(info >= 0);
  if (row.call_failed) return fmt::format("error: the call returned {}: {}", info, getrf_scalapack_last_error());
  row.seconds = seconds;
  if (options.determinant && source.m == source.n) row.log10_determinant = log10_determinant(a);
  if (options.checksum) row.checksum = checksum(a, info);
  if (options.check != Check::none) row.verdict = check_grid_factors(source, a, info, options.check, options.tolerance);
  return info > 0 ? fmt::format("singular: info {}", info) : "";
}

}  // namespace

template <class T>
bool run_grid_trial(const Options& options, const ProcessGrid& grid, const Source<T>& source, Table* table) {
  const int64_t asked = options.nb > 0 ? options.nb : Routines<T>::suggested_nb(narrow(source.m), narrow(source.n));
  // A block beyond the matrix changes nothing but the room that ipiv needs.
  const int nb = narrow(std::min(asked, std::max<int64_t>({source.m, source.n, 1})));
  GridMatrix<T> a(grid, {source.m, source.n}, {.nb = nb, .align = narrow(options.align)});
  bool all_ok = true;
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    Row row;
    row.size = a.size;
    row.flops = getrf_flops<T>(source.m, source.n);
    const std::string note = measure(options, source, a, options.warm_up && iteration == 0, row);
    all_ok = all_ok && !row.failed();
    if (table == nullptr) continue;
    table->add(row);
    for (const std::string& text : {note, row.verdict ? row.verdict->note : ""}) {
      if (!text.empty()) table->comment(text);
    }
  }
  return all_ok;
}

#define INSTANTIATE(T) template bool run_grid_trial(const Options&, const ProcessGrid&, const Source<T>&, Table*);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
