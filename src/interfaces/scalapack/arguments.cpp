#include "interfaces/scalapack/arguments.hpp"

#include <array>

namespace getrf::scalapack {
namespace {

// Entry j of the descriptor at position i, counted from 1, has the position 100 i + j.
constexpr Int entry_position(Int matrix, Int entry) { return 100 * (matrix + 3) + entry; }
constexpr Int context_entry = 2;
constexpr Int nb_entry = 6;

std::string name_at(const Arguments& arguments, Int position) {
  constexpr std::array entries{"DTYPE_", "CTXT_", "M_", "N_", "MB_", "NB_", "RSRC_", "CSRC_", "LLD_"};
  constexpr std::array from_a_on{"A", "ia", "ja", "desca", "ipiv", "B", "ib", "jb", "descb"};
  const Positions at = arguments.positions();
  if (position > 100) return std::string(entries.at(position % 100 - 1)) + (position / 100 > at.b ? 'B' : 'A');
  if (position >= at.a) return from_a_on.at(position - at.a);
  if (position == at.n) return "n";
  if (position == at.m) return "m";
  return position == at.nrhs ? "nrhs" : "trans";
}

bool is_missing(const Submatrix<std::byte>& a) {
  return a.data == nullptr && !a.row_axis().local(a.rows).empty() && !a.column_axis().local(a.columns).empty();
}

// These two return the position of the first fault that sound descriptors can have, or 0.
Int first_fault_of_a(const Arguments& x) {
  const Positions at = x.positions();
  const auto a = x.matrix<std::byte>();
  if (std::string_view("NnTtCc").find(x.trans) == std::string_view::npos) return 1;
  if (a.rows.begin % a.descriptor.mb != 0) return at.a + 1;
  if (a.columns.begin % a.descriptor.nb != 0) return at.a + 2;
  if (a.descriptor.mb != a.descriptor.nb) return entry_position(at.a, nb_entry);
  if (x.m == 0 || x.n == 0) return 0;
  // ScaLAPACK's own check of these two overflows.
  if (a.rows.end > a.descriptor.m) return at.m;
  if (a.columns.end > a.descriptor.n) return at.n;
  if (!x.factors() && x.nrhs == 0) return 0;
  if (is_missing(a)) return at.a;
  return x.ipiv == nullptr && !a.row_axis().local(a.rows).empty() ? at.ipiv : 0;
}

Int first_fault_of_b(const Arguments& x) {
  const Positions at = x.positions();
  const auto a = x.matrix<std::byte>();
  const auto b = x.right_hand_sides<std::byte>();
  const auto first_process_row = [rows = a.grid().rows](const Submatrix<std::byte>& matrix) {
    return (matrix.descriptor.first_row + matrix.rows.begin / matrix.descriptor.mb) % rows;
  };
  if (b.rows.begin % b.descriptor.mb != 0 || first_process_row(b) != first_process_row(a)) return at.b + 1;
  // ScaLAPACK blames NB_B for MB_B.
  if (b.descriptor.mb != a.descriptor.nb) return entry_position(at.b, nb_entry);
  if (b.descriptor.context != a.descriptor.context) return entry_position(at.b, context_entry);
  if (x.n == 0 || x.nrhs == 0) return 0;
  if (b.rows.end > b.descriptor.m) return at.n;
  if (b.columns.end > b.descriptor.n) return at.nrhs;
  return is_missing(b) ? at.b : 0;
}

}  // namespace

Op Arguments::op() const {
  if (trans == 'N' || trans == 'n') return Op::none;
  return trans == 'T' || trans == 't' ? Op::transpose : Op::conjugate_transpose;
}

Positions Arguments::positions() const {
  if (routine == Routine::getrf) return {1, 2, 0, 3};
  return routine == Routine::gesv ? Positions{1, 1, 2, 3} : Positions{2, 2, 3, 4};
}

void Arguments::check() const {
  const Positions at = positions();
  const Int desca_at = at.a + 3;
  const Int descb_at = at.b + 3;
  const Descriptor of_a = descriptor();
  const Descriptor of_b = descriptor_of_b();
  if (desca == nullptr) library().refuse(static_cast<int>(desca_at), "desca", "is null");
  if (!Grid(of_a.context).has_this_process())
    library().refuse(static_cast<int>(entry_position(at.a, context_entry)), "CTXT_A", "is no grid of this process");

  Int info = 0;
  const bool solves = routine != Routine::getrf;
  chk1mat_(&m, &at.m, &n, &at.n, &ia, &ja, &of_a, &desca_at, &info);
  if (solves) chk1mat_(&n, &at.n, &nrhs, &at.nrhs, &ib, &jb, &of_b, &descb_at, &info);
  if (info == 0) info = -first_fault_of_a(*this);
  if (info == 0 && solves) info = -first_fault_of_b(*this);
  // The processes must agree on these too.
  const Int extras = routine == Routine::getrs ? 1 : 0;
  const auto extra = static_cast<Int>(op());
  const Int extra_at = 1;
  if (solves) {
    pchk2mat_(&m, &at.m, &n, &at.n, &ia, &ja, &of_a, &desca_at, &n, &at.n, &nrhs, &at.nrhs, &ib, &jb, &of_b, &descb_at,
              &extras, &extra, &extra_at, &info);
  } else {
    pchk1mat_(&m, &at.m, &n, &at.n, &ia, &ja, &of_a, &desca_at, &extras, &extra, &extra_at, &info);
  }
  if (info == 0) return;
  library().refuse(static_cast<int>(-info), name_at(*this, -info),
                   "is not allowed on some process, or differs between processes");
}

}  // namespace getrf::scalapack
