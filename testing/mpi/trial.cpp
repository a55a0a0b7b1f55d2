#include "testing/mpi/trial.hpp"

#include <fmt/core.h>
#include <getrf/scalapack.h>

#include <list>

#include "testing/mpi/device_storage.hpp"
#include "testing/mpi/grid_check.hpp"
#include "testing/mpi/solvers.hpp"
#include "testing/testers/checksum.hpp"
#include "testing/testers/generate.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::testers {
namespace {

/// A, and for a solver B.
template <class T>
struct System {
  const Source<T>& source;
  GridMatrix<T> a;
  Source<T> source_of_b;
  GridMatrix<T> b;
  bool solves;
};

template <class T>
Int ours(System<T>& system) {
  GridMatrix<T>& a = system.a;
  if (system.solves) return grid_gesv(a, system.b);
  return pick<T>(getrf_psgetrf, getrf_pdgetrf, getrf_pcgetrf, getrf_pzgetrf)(
      a.m(), a.n(), static_cast<T*>(a.data()), a.ia, a.ja, a.desca(), a.ipiv.data(), nullptr);
}

/// Its own pXgesv would call libgetrf's routines.
template <class T>
Int scalapacks(System<T>& system) {
  const Int info = scalapack_getrf(system.a);
  return info == 0 && system.solves ? scalapack_getrs('N', system.a, system.b) : info;
}

struct Timed {
  Int info = 0;
  double seconds = 0;  ///< from a barrier until the last rank has returned
};

/// With a `device`, the call finds the matrices there.
template <class T>
Timed time_call(Int (*call)(System<T>&), System<T>& system, bool warm_up, std::optional<int> device = {}) {
  if (warm_up) time_call(call, system, false, device);
  GridMatrix<T>& a = system.a;
  a.fill_from(system.source);
  system.b.fill_from(system.source_of_b);
  std::ranges::fill(a.ipiv, 0);
  std::list<DeviceStorage<T>> copies;
  for (GridMatrix<T>* matrix : {&a, &system.b}) {
    if (device) copies.emplace_back(*matrix, *device);
  }
  a.grid.barrier();
  Int info = 0;
  const double seconds = seconds_of([&] { info = call(system); });
  for (const DeviceStorage<T>& copy : copies) {
    if (info >= 0) copy.download();
  }
  return {info, a.grid.combined(seconds, MPI_MAX)};
}

template <class T>
double log10_determinant(GridMatrix<T>& lu) {
  double sum = 0;
  lu.for_diagonal([&](int64_t, Wide<T> pivot) { sum += std::log10(std::abs(pivot)); });
  return lu.grid.combined(sum, MPI_SUM);
}

/// The same as that of the whole factors and solutions.
template <class T>
uint64_t checksum(System<T>& system, Int info) {
  GridMatrix<T>& lu = system.a;
  uint64_t sum = 0;
  for (int64_t i = 0; i < lu.local().m; ++i) {
    const int64_t row = lu.rows.indices[i];
    if (lu.grid.place().column == 0 && row < lu.size.n) sum += checksum_term(row, -1, static_cast<double>(lu.ipiv[i]));
  }
  const auto add = [&](GridMatrix<T>& part, int64_t first_column) {
    const Matrix<T> mine = part.local();
    for (int64_t j = 0; j < mine.n; ++j) {
      for (int64_t i = 0; i < mine.m; ++i)
        sum += checksum_term(part.rows.indices[i], first_column + part.columns.indices[j], mine(i, j));
    }
  };
  add(lu, 0);
  if (info == 0) add(system.b, lu.size.n);
  // Doubles add the halves exactly.
  const auto total = [&](uint64_t half) {
    return static_cast<uint64_t>(lu.grid.combined(static_cast<uint32_t>(half), MPI_SUM));
  };
  const uint64_t high = total(sum >> 32U);
  return (high << 32U) + total(sum) + info;
}

/// Returns a note for the row.
template <class T>
std::string measure(const Options& options, System<T>& system, bool warm_up, Row& row) {
  const Source<T>& source = system.source;
  GridMatrix<T>& a = system.a;
  if (options.lapack) row.lapack_seconds = time_call(scalapacks<T>, system, warm_up).seconds;
  const auto [info, seconds] =
      time_call(ours<T>, system, warm_up, options.on_device ? std::optional(options.device) : std::nullopt);
  row.call_failed = !a.grid.all(info >= 0);
  if (row.call_failed) return fmt::format("error: the call returned {}: {}", info, getrf_scalapack_last_error());
  row.seconds = seconds;
  if (options.determinant && source.m == source.n) row.log10_determinant = log10_determinant(a);
  if (options.checksum) row.checksum = checksum(system, info);
  if (options.check != Check::none && system.solves && info == 0) {
    row.verdict = check_grid_solution(source, 'N', system.source_of_b, system.b, options.tolerance);
  } else if (options.check != Check::none) {
    row.verdict = check_grid_factors(source, a, info, options.check, options.tolerance);
  }
  return info > 0 ? fmt::format("singular: info {}", info) : "";
}

}  // namespace

template <class T>
bool run_grid_trial(const Options& options, const ProcessGrid& grid, const Source<T>& source, Table* table) {
  const int64_t asked = options.nb > 0 ? options.nb : Routines<T>::suggested_nb(narrow(source.m), narrow(source.n));
  // A block beyond the matrix changes nothing but the room that ipiv needs.
  const Int nb = narrow(std::min(asked, std::max<int64_t>({source.m, source.n, 1})));
  const GridLayout layout{.nb = nb, .align = narrow(options.align)};
  const Size of_b{source.m, options.nrhs};
  System<T> system{source,
                   {grid, {source.m, source.n}, layout},
                   generate<T>(right_side_kind(options.matrix), of_b, Seed::right_side),
                   {grid, of_b, layout},
                   options.job == Job::gesv};
  bool all_ok = true;
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    Row row;
    row.size = system.a.size;
    row.flops = getrf_flops<T>(source.m, source.n) + getrs_flops<T>(source.n, options.nrhs);
    const std::string note = measure(options, system, options.warm_up && iteration == 0, row);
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
