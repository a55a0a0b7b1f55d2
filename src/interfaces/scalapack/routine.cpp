#include "interfaces/scalapack/routine.hpp"

#include <getrf/runtime.h>

#include <array>
#include <limits>
#include <optional>

#include "backend/host/aligned_copies.hpp"
#include "backend/tuning.hpp"
#include "interfaces/failure.hpp"
#include "interfaces/in_precision.hpp"
#include "interfaces/scalapack/mpi/redistribute.hpp"
#include "interfaces/scalapack/mpi/transport.hpp"
#include "runtime/size_rules.hpp"

namespace getrf::scalapack {
namespace {

using ranks::Attempt;

/// Whether the work should be done on a copy of A in another layout.
bool needs_redistribution(const Attempt& attempt, const Arguments& arguments) {
  const Descriptor a = arguments.descriptor();
  const Grid grid(a.context);
  // A solve reads A only once, which no copy can repay. A device may have no room for one.
  const bool too_narrow =
      arguments.factors() && !attempt.on_device && runtime::has_too_narrow_blocks(arguments.m, arguments.n, a.nb);
  return grid.rows > 1 || (grid.columns > 1 && (attempt.reproducible ? a.nb != attempt.nb : too_narrow));
}

/// Gives every rank all the pivots of a square matrix, and checks them.
template <class T>
void gather_pivots(Attempt& attempt, const ranks::Transport& transport, const Arguments& arguments) {
  const Submatrix<T> a = arguments.matrix<T>();
  const Axis rows = a.row_axis();
  attempt.pivots.assign(a.rows.size(), std::numeric_limits<int64_t>::max());
  for (int64_t row = a.rows.begin; row < a.rows.end; ++row) {
    if (!rows.holds(row)) continue;
    const int64_t pivot = arguments.ipiv[rows.count_before(row)];
    if (pivot <= a.rows.begin || pivot > a.rows.end)
      library().refuse(arguments.positions().ipiv, "ipiv", "holds a pivot that is no row of sub(A)");
    attempt.pivots[row - a.rows.begin] = pivot - a.rows.begin;
  }
  attempt.checkpoint();
  transport.minima(attempt.pivots);
}

/// With few columns, the CPUs have solved on the caller's grid before the factors have moved anywhere.
template <class T>
void solve_with_pblas(const Arguments& x, std::span<const int64_t> pivots) {
  const Descriptor a = x.descriptor();
  const Descriptor b = x.descriptor_of_b();
  const T one = 1;
  const auto exchange_rows = [&](Int first, Int step) {
    for (Int i = first; i >= 0 && i < x.n; i += step) {
      const Int row = x.ib + i;
      const Int other = x.ib + static_cast<Int>(pivots[i] - 1);
      if (other == row) continue;
      GETRF_IN_PRECISION(p, swap_)(&x.nrhs, x.b, &row, &x.jb, &b, &b.m, x.b, &other, &x.jb, &b, &b.m);
    }
  };
  Trsm* const trsm = GETRF_IN_PRECISION(p, trsm_);
  const auto substitute = [&](bool lower) {
    trsm("L", lower ? "L" : "U", &x.trans, lower ? "U" : "N", &x.n, &x.nrhs, &one, x.a, &x.ia, &x.ja, &a, x.b, &x.ib,
         &x.jb, &b);
  };
  // X = inv(L U) P B, or X = inv(P) inv(op(L U)) B
  if (x.op() == Op::none) exchange_rows(0, 1);
  substitute(x.op() == Op::none);
  substitute(x.op() != Op::none);
  if (x.op() != Op::none) exchange_rows(x.n - 1, -1);
}

/// Of B's copy on one row of processes.
int64_t block_of_b(const Arguments& arguments, const ranks::Transport& transport) {
  return std::max(tuning::getrs_narrowest_group, ceil_div(arguments.nrhs, transport.size()));
}

/// Gives libgetrf host matrices on one row of processes: where they are, or copied there and back once.
template <class T>
void run_on_a_row(Attempt& attempt, const ranks::Transport& transport, const Arguments& arguments,
                  const ranks::Limits& limits, int64_t& redistributed) {
  const Submatrix<T> a = arguments.matrix<T>();
  std::optional<RowOfProcesses> row;
  std::optional<Redistributed<T>> a_on_row;
  std::optional<Redistributed<T>> b_on_row;
  if (needs_redistribution(attempt, arguments)) {
    redistributed = 1;
    a_on_row.emplace(row.emplace(a.descriptor.context, transport, attempt), a, attempt.nb, limits.strip_elements);
  }
  const Submatrix<T>& columns = a_on_row ? a_on_row->copy() : a;
  ranks::Operands operands{columns.local().bytes(), columns.descriptor.nb, columns.first_process_column(),
                           a_on_row.has_value()};
  if (arguments.nrhs > 0) {
    const int64_t nb = block_of_b(arguments, transport);
    if (a.grid().rows > 1) b_on_row.emplace(row.value(), arguments.right_hand_sides<T>(), nb, limits.strip_elements);
    const Submatrix<T> b = b_on_row ? b_on_row->copy() : arguments.right_hand_sides<T>();
    operands.b = b.local().bytes();
    operands.b_is_copy = b_on_row.has_value();
    for (int rank = 0; rank < transport.size(); ++rank) operands.b_columns.push_back(b.columns_of_process(rank));
  }
  attempt.run(operands);

  if (!arguments.factors()) a_on_row.reset();
  if (attempt.info != 0) b_on_row.reset();
  if (a_on_row) a_on_row->check_room();
  if (b_on_row) b_on_row->check_room();
  attempt.overwritten = true;
  if (a_on_row) a_on_row->copy_back();
  if (b_on_row) b_on_row->copy_back();
}

template <class T>
ranks::GridLayout layout_of(const Submatrix<T>& a) {
  const Descriptor& d = a.descriptor;
  return {{static_cast<int>(a.grid().rows), d.mb, static_cast<int>(d.first_row), a.rows},
          {static_cast<int>(a.grid().columns), d.nb, static_cast<int>(d.first_column), a.columns}};
}

/// Device matrices go to libgetrf as they are, since pXgemr2d cannot copy them.
template <class T>
ranks::Operands device_operands(const Attempt& attempt, const ranks::Transport& transport, const Arguments& arguments) {
  const Submatrix<T> a = arguments.matrix<T>();
  ranks::Operands operands{a.local().bytes(), a.descriptor.nb, a.first_process_column()};
  operands.on_device = true;
  if (needs_redistribution(attempt, arguments)) {
    operands.a_grid = layout_of(a);
    operands.nb = attempt.nb;
    operands.first_rank = 0;
  }
  if (arguments.nrhs == 0) return operands;
  const Submatrix<T> b = arguments.right_hand_sides<T>();
  operands.b = b.local().bytes();
  operands.b_is_copy = a.grid().rows > 1;
  operands.b_nb = block_of_b(arguments, transport);
  if (operands.b_is_copy) operands.b_grid = layout_of(b);
  const lu::BlockCyclic on_row{transport.size(), operands.b_nb};
  for (int rank = 0; rank < transport.size(); ++rank)
    operands.b_columns.push_back(operands.b_grid ? on_row.count_before(rank, arguments.nrhs)
                                                 : b.columns_of_process(rank));
  return operands;
}

/// A and B, or null where this process has no elements.
template <class T>
std::array<const void*, 2> local_arrays(const Arguments& arguments) {
  const auto first_of = [](const Submatrix<T>& a) { return a.local().empty() ? nullptr : a.local().data; };
  return {first_of(arguments.matrix<T>()), arguments.nrhs > 0 ? first_of(arguments.right_hand_sides<T>()) : nullptr};
}

/// This process's part of the whole matrix, up to the end of `a`.
template <class T>
T* aligned_part(host::AlignedCopies& aligned, const Submatrix<T>& a) {
  const int64_t rows = a.row_axis().count_before(a.rows.end);
  return aligned.of(a.data, rows, a.column_axis().count_before(a.columns.end), a.descriptor.ld);
}

/// After a failure that all ranks share, `allows_cpus` says whether they all may start again.
template <class T>
int64_t check_and_run(const Arguments& arguments, ranks::Task task, int64_t& redistributed, int64_t& allows_cpus) {
  arguments.check();
  if (task.m == 0 || task.n == 0 || (!task.factors && task.nrhs == 0)) return 0;
  const OnDevice on_device(arguments);
  task.local_arrays = local_arrays<T>(arguments);
  task.a_position = static_cast<int>(arguments.positions().a);
  MpiTransport transport(Cblacs2sys_handle(system_context_of(arguments.descriptor().context)));
  int64_t info = 0;
  std::vector<int64_t> pivots;
  host::AlignedCopies aligned;
  const auto work = [&](Attempt& attempt) {
    if (on_device.ipiv)
      library().refuse(arguments.positions().ipiv, "ipiv", "is device memory, but must be host memory");
    if (!task.factors) gather_pivots<T>(attempt, transport, arguments);
    if (attempt.on_device) {
      const ranks::Operands operands = device_operands<T>(attempt, transport, arguments);
      redistributed = operands.a_grid ? 1 : 0;
      attempt.run(operands);
    } else {
      Arguments operands = arguments;
      operands.a = aligned_part(aligned, arguments.matrix<T>());
      if (task.nrhs > 0) operands.b = aligned_part(aligned, arguments.right_hand_sides<T>());
      if (!task.factors && attempt.small) {
        attempt.note_cpu_path();
        return solve_with_pblas<T>(operands, attempt.pivots);
      }
      run_on_a_row<T>(attempt, transport, operands, task.limits, redistributed);
    }
    info = attempt.info;
    pivots = std::move(attempt.pivots);
  };
  try {
    library().attempt(transport, task, std::cref(work));
  } catch (const ranks::SharedFailure&) {
    allows_cpus = library().allows_cpus() && !on_device.a && !on_device.b && !on_device.ipiv ? 1 : 0;
    transport.minima({&allows_cpus, 1});
    transport.close();
    throw;
  }
  transport.close();
  aligned.store();
  if (task.factors) store_pivots(arguments.matrix<T>(), arguments.ipiv, [&](int64_t i) { return pivots[i] - 1; });
  return info;
}

}  // namespace

template <class T>
Int run_routine(std::string_view name, const Arguments& arguments, OnGpuFailure policy, const ranks::Limits& limits) {
  int64_t allows_cpus = 0;
  const auto run = [&](bool on_cpus) {
    const Descriptor a = arguments.descriptor();
    const Grid grid(a.context);
    const bool solves = arguments.routine != Routine::getrf;
    std::array<ranks::Library::LoggedSize, 7> sizes{
        {{solves ? "n" : "m", arguments.m},
         {solves ? "nrhs" : "n", solves ? arguments.nrhs : arguments.n},
         {"nb", a.nb},
         {"p", grid.rows},
         {"q", grid.columns},
         {"rank", grid.has_this_process() ? grid.row * grid.columns + grid.column : -1},
         {"redistributed", 0}}};
    const ranks::Task task{tuning::precision<T>, arguments.factors(), arguments.op(), arguments.m,
                           arguments.n,          arguments.nrhs,      on_cpus,        limits};
    const auto body = [&] { return check_and_run<T>(arguments, task, sizes.back().second, allows_cpus); };
    return static_cast<Int>(library().call(name, sizes, std::cref(body)));
  };
  const Int result = run(false);
  if (policy == OnGpuFailure::report || allows_cpus == 0 || !failure::may_start_again(result, getrf_last_error()))
    return result;
  failure::warn_once(result, getrf_last_error(), "the CPU");
  return run(true);
}

#define INSTANTIATE(T) \
  template Int run_routine<T>(std::string_view, const Arguments&, OnGpuFailure, const ranks::Limits&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::scalapack
