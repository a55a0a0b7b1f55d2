#include "scalapack/arguments.hpp"

#include <algorithm>
#include <array>

#include "runtime/errors.hpp"

namespace getrf::scalapack {
namespace {

constexpr std::array argument_names{"m", "n", "A", "ia", "ja", "desca", "ipiv"};
constexpr std::array entry_names{"DTYPE_A", "CTXT_A", "M_A", "N_A", "MB_A", "NB_A", "RSRC_A", "CSRC_A", "LLD_A"};

/// What pXgetrf asks beyond a sound descriptor. Returns the position of the first fault, or 0.
int first_fault(const Arguments& arguments, const Descriptor& a) {
  if ((arguments.ia - 1) % a.mb != 0) return ia_position;
  if ((arguments.ja - 1) % a.nb != 0) return ja_position;
  if (a.mb != a.nb) return nb_position;
  if (arguments.m == 0 || arguments.n == 0) return 0;
  // ScaLAPACK's own check of these two overflows.
  if (arguments.rows().end > a.m) return m_position;
  if (arguments.columns().end > a.n) return n_position;
  const auto matrix = arguments.matrix<std::byte>();
  const bool has_rows = !matrix.row_axis().local(matrix.rows).empty();
  if (arguments.a == nullptr && has_rows && !matrix.column_axis().local(matrix.columns).empty()) return a_position;
  return arguments.ipiv == nullptr && has_rows ? ipiv_position : 0;
}

}  // namespace

Descriptor Arguments::descriptor() const {
  if (desca == nullptr) return {};
  return {desca[0], desca[1], desca[2], desca[3], desca[4], desca[5], desca[6], desca[7], desca[8]};
}

void Arguments::check() const {
  runtime::require(desca != nullptr, desca_position, "desca", "is null");
  const Descriptor matrix = descriptor();
  runtime::require(Grid(matrix.context).has_this_process(), context_position, "CTXT_A", "is no grid of this process");

  int info = 0;
  chk1mat_(&m, &m_position, &n, &n_position, &ia, &ja, &matrix, &desca_position, &info);
  if (info == 0) info = -first_fault(*this, matrix);
  const int no_extras = 0;
  pchk1mat_(&m, &m_position, &n, &n_position, &ia, &ja, &matrix, &desca_position, &no_extras, &no_extras, &no_extras,
            &info);
  if (info == 0) return;
  const int position = -info;
  const char* const name =
      position > entries_position ? entry_names.at(position - entries_position - 1) : argument_names.at(position - 1);
  throw runtime::BadArgument(position, name, "is not allowed on some process, or differs between processes");
}

}  // namespace getrf::scalapack
