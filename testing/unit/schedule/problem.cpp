#include "problem.hpp"

#include <algorithm>

#include "backend/error.hpp"

namespace getrf::testing {
namespace {

Stream& default_stream(Context& context, Int logical) {
  return context.shuffled().default_stream(static_cast<int>(getrf_get_physical_device(logical)));
}

void enqueue_upload(Context& context, const Matrix& a, const Request& to) {
  const auto size = static_cast<int64_t>(to.precision.size);
  std::vector<std::byte> column(size * a.m);
  for (Int j = 0; j < a.n; ++j) {
    const Int owner = j / to.nb % to.ngpu;
    std::byte* const place =
        static_cast<std::byte*>(to.parts[owner]) + size * to.ld * getrf_local_columns(to.ngpu, j, to.nb, owner);
    to.precision.store(a.column(j), column.data());
    default_stream(context, owner).copy_bytes({column.data(), size, a.m, size}, {place, size, a.m, size});
  }
}

/// A call that missed a wait may have left its input on the way.
void drain_default_streams(Context& context, Int ngpu) {
  for (Int i = 0; i < ngpu; ++i) {
    try {
      default_stream(context, i).synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the call has reported it
    }
  }
}

}  // namespace

Matrix Problem::input() const {
  Matrix a = random_matrix(precision_named(precision), m, n, uint64_t{1} * m * n);
  // Thirds fill the digits, so that a detour through single precision would show.
  for (Scalar& x : a.elements) x *= 2.0 / 3;
  for (Int i = 0; i < std::min(m, n) && !pivoting; ++i) a(i, i) += static_cast<double>(m + n);
  for (const Int column : zero_columns) std::fill_n(&a(0, column), m, 0);
  return a;
}

void Problem::configure(Context& context) const {
  runtime::Settings& settings = context.settings();
  settings.nb = nb;
  settings.panel = panel;
  settings.peer_copies = peer_copies;
  settings.max_device_memory = cap;
  settings.switches.piece_bytes = piece_bytes;
  settings.switches.one_product = one_product;
}

std::ostream& operator<<(std::ostream& out, const Problem& p) {
  return out << p.m << " x " << p.n << (p.on_devices ? " on " : " for ") << p.storage.ngpu << " devices by "
             << p.storage.nb << ", nb " << p.nb << ", panel place " << static_cast<int>(p.panel) << ", peer copies "
             << p.peer_copies << ", one product " << p.one_product << ", cap " << p.cap << ", pieces of "
             << p.piece_bytes << ", pinned " << p.storage.pinned;
}

Result factor(Context& context, const Problem& p, const Fault& fault) {
  const Matrix a = p.input();
  Operand operand(context, entry_named(p.on_devices ? "mgpu" : "m"), precision_named(p.precision),
                  p.on_devices ? Matrix{p.m, p.n} : a, p.storage);
  if (p.device_pivots) operand.keep_pivots_on(static_cast<int>(p.storage.ngpu) - 1);
  if (p.on_devices) enqueue_upload(context, a, operand.request());
  p.configure(context);
  const auto call = [&] {
    const Int info = p.pivoting ? operand.factor() : operand.factor_without_pivoting();
    const bool instead_of_lapack = !p.pivoting && p.panel == PanelPlace::lapack;
    EXPECT_TRUE(info < 0 || last_path().panel == (instead_of_lapack ? PanelPlace::cpu : p.panel));
    EXPECT_TRUE(info < 0 || last_path().device_count == p.storage.ngpu);
    return last_path().route;
  };
  if (!context.is_shuffled()) {
    const Route route = call();
    return {operand.fetch(), route};
  }
  Trigger& trigger = context.shuffled().faults().*fault.kind;
  const int64_t count_before = trigger.count();
  const int64_t pinned_before = context.shuffled().peak_bytes(ShuffledBackend::pinned);
  if (fault.k >= 0) trigger.arm(fault.k);
  const Route route = call();
  trigger.disarm();
  const int64_t occurrences = trigger.count() - count_before;
  const int64_t pinned_bytes = context.shuffled().peak_bytes(ShuffledBackend::pinned) - pinned_before;
  if (fault.k >= 0) drain_default_streams(context, p.storage.ngpu);
  EXPECT_TRUE(fault.kind == &Faults::dropped_wait || context.shuffled().idle()) << "work was left running";
  return {operand.fetch(), route, occurrences, pinned_bytes};
}

Result factor(const Problem& p, uint64_t seed, const ShuffledSettings& settings, const Fault& fault) {
  Context context(shuffled_machine, seed, settings, static_cast<int>(p.storage.ngpu));
  context.allows_violations = fault.kind == &Faults::dropped_wait && fault.k >= 0;
  return factor(context, p, fault);
}

AssertionResult is_correct(const Problem& p, const Factors& factors) {
  const Int count = std::min(p.m, p.n);
  const Int first_zero = p.zero_columns.empty() ? count : std::ranges::min(p.zero_columns);
  if (factors.info != (first_zero < count ? first_zero + 1 : 0)) {
    return ::testing::AssertionFailure() << "info is " << factors.info << "; " << getrf_last_error();
  }
  return is_lu_of(factors, p.input(), p.pivoting ? Pivoting::partial : Pivoting::none);
}

}  // namespace getrf::testing
