#include "lu/products.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <iterator>

#include "backend/halves.hpp"
#include "kernels/gemm/integer_arithmetic.hpp"

namespace getrf::lu {
namespace {

constexpr double panel_stream_share = 0.3;

/// The workspace that products can count on; 0 for as much as they like.
int64_t planned_bytes(const Options& options) {
  return options.slab.product_bytes > 0 ? options.slab.product_bytes : ceil_div(options.max_device_memory, 8);
}

/// As tuning::Integer defines it, where a small workspace cuts C into squares.
template <class T>
double relative_cost(const tuning::Integer& table, const Options& options, ProductShape shape, double share) {
  namespace integer = kernels::integer;
  const auto k = static_cast<double>(integer::piece_depth(shape.k));
  const auto n = static_cast<double>(shape.n);
  double rows = static_cast<double>(shape.m);
  double columns = n;
  if (planned_bytes(options) > 0) {
    // A plane holds side^2 sums and 2 k side residues.
    constexpr int planes = integer::Moduli<Real<T>, sizeof(T) / sizeof(Real<T>)>::planes;
    const double side = std::sqrt(k * k + share * static_cast<double>(planned_bytes(options)) / planes) - k;
    rows = std::min(rows, side);
    columns = std::min(columns, side);
  }
  return table.depth / k + table.side / rows + table.side / n + table.multiplies / (rows * columns * k);
}

/// The block in which op(A) is formed for integer products, which take no transpose. Free memory has no say in it.
template <class T>
View<T> take_transposed_block(Arena& arena, const Options& options, ProductShape largest) {
  if (largest.op == Op::none) return {};
  const int64_t planned = planned_bytes(options) > 0 ? planned_bytes(options) : tuning::never;
  const int64_t entries = std::min(tuning::integer_transposed_bytes, planned / 4) / int64_t{sizeof(T)};
  const auto side = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::sqrt(entries))));
  return arena.take_matrix<T>(std::min(largest.m, side), std::min(largest.k, entries / side));
}

}  // namespace

template <class T>
std::vector<tuning::WidthRule> integer_widths(const DeviceProperties& device, const Options& options, int64_t m,
                                              int64_t n) {
  const tuning::Integer* const table = tuning::integer<T>(device);
  if (table == nullptr || options.math == Math::native) return {};
  // No update is long enough to hide a wide panel of the CPU's.
  if (options.panel == PanelPlace::cpu || options.panel == PanelPlace::lapack) return {};
  const auto cost = [&](const tuning::WidthRule& rule) {
    // A thin matrix has no deep products, whatever its area.
    if (rule.width == 0 || rule.width > std::min(m, n) / 4) return 1.0;
    return relative_cost<T>(*table, options, {m, n, rule.width}, 1 - panel_stream_share);
  };
  std::vector<tuning::WidthRule> rules;
  std::copy_if(std::ranges::min_element(table->widths, {}, cost), table->widths.end(), std::back_inserter(rules),
               [&](const tuning::WidthRule& rule) { return cost(rule) < 1; });
  return rules;
}

template <class T>
bool takes_integers(const DeviceProperties& device, const Options& options, ProductShape shape, double share) {
  if (options.reproducible) return takes_integers<T>(device, {.math = options.math}, {shape.m, shape.whole_n, shape.k});
  if (options.math == Math::native || std::min({shape.m, shape.n, shape.k}) <= 0) return false;
  const tuning::Integer* const table = tuning::integer<T>(device);
  return options.math == Math::integer || (table != nullptr && relative_cost<T>(*table, options, shape, share) < 1);
}

template <class T>
Products<T>::Products(DeviceGroup& group, Workspace& workspace, const Options& options, ProductShape largest,
                      Multiplying streams, int64_t room)
    : group_(group), native_(options.reproducible ? ordered : Native{}), options_(options) {
  // In a small workspace a shallower product can pay where the deepest does not.
  if (!takes_integers<T>(group.properties(), {.math = options.math, .reproducible = options.reproducible}, largest))
    return;
  const Kernels<T>& kernels = group[0].update->kernels<T>();
  const auto bytes_for = [&](int64_t side) {
    return kernels.integer_gemm_workspace(largest.m, largest.n, largest.k, side);
  };
  const bool two = streams != Multiplying::update;
  const int64_t least = bytes_for(1);
  const int64_t cap = options.max_device_memory > 0 ? options.max_device_memory : tuning::never;
  if (!options.reproducible && (two ? 2 : 1) * least > std::min(room, cap / 4)) return;

  const bool shared = streams == Multiplying::shared_panels;
  // A product that looks ahead converts A twice, unless all its residues fit.
  const int64_t plenty =
      shared ? kernels.integer_gemm_workspace(largest.m, tuning::integer_chunk_columns, largest.k, largest.m)
             : bytes_for(tuning::integer_longest_chunk);
  const int64_t matrix_bytes = largest.m * std::max(largest.n, largest.k) / group.size() * int64_t{sizeof(T)};
  const int64_t needed = options.slab.product_bytes > 0 ? options.slab.product_bytes
                                                        : std::min({tuning::integer_needed_bytes, room, cap / 8});
  const int64_t total =
      shared ? room : std::min(needed + workspace.spare, tuning::integer_most_bytes(group.properties(), matrix_bytes));
  workspace.wants_spare = workspace.wants_spare || plenty > std::max(least, needed / 4);
  for (int i = 0; i < group.size(); ++i) {
    Arena& arena = workspace.device[i];
    const int64_t start = arena.used();
    const View<T> transposed = take_transposed_block<T>(arena, options, largest);
    const auto take = [&](const Stream& stream, double share, int64_t offered) {
      const int64_t bytes = std::max(least, std::min(offered / Arena::alignment * Arena::alignment, plenty));
      memory_.push_back({&stream, share, {arena.take<std::byte>(bytes), static_cast<size_t>(bytes)}, transposed});
    };
    const double share = two ? panel_stream_share : 0;
    const int64_t for_panels = std::llround(share * static_cast<double>(total));
    if (two) take(*group[i].panel, share, shared ? std::min(for_panels, tuning::integer_needed_bytes) : for_panels);
    take(*group[i].update, 1 - share, total - (arena.used() - start));
  }
}

template <class T>
auto Products<T>::memory_for_integers(const Stream& stream, ProductShape shape) const -> const Memory* {
  const auto memory = std::ranges::find(memory_, &stream, &Memory::stream);
  if (memory == memory_.end()) return nullptr;
  if (shape.op != Op::none)
    shape = {std::min(shape.m, memory->transposed.m), shape.n, std::min(shape.k, memory->transposed.n)};
  return takes_integers<T>(group_.properties(), options_, shape, memory->share) ? &*memory : nullptr;
}

template <class T>
bool Products<T>::halves(const Stream& stream, Op op, View<T> b, int64_t whole_n) const {
  return b.m > tuning::integer_trsm_grain &&
         memory_for_integers(stream, {b.m / 2, b.n, b.m / 2, op, whole_n}) != nullptr;
}

template <class T>
void Products<T>::native_gemm(Stream& stream, Op op, Input<T> a, Input<T> b, View<T> c, const Overlap& overlap) const {
  const auto update = [&](Range j) { (stream.kernels<T>().*native_.gemm)(op, a, b.columns(j), c.columns(j)); };
  if (overlap.await_b_and_c) overlap.await_b_and_c();
  if (overlap.first_enqueued) {
    update({0, overlap.first_columns});
    overlap.first_enqueued();
  }
  update({overlap.first_columns, c.n});
}

template <class T>
void Products<T>::gemm(Stream& stream, Op op, Input<T> a, Input<T> b, View<T> c, int64_t whole_n,
                       const Overlap& overlap) const {
  group_.multiplies += static_cast<double>(c.m) * static_cast<double>(c.n) * static_cast<double>(b.m);
  const Memory* const memory = memory_for_integers(stream, {c.m, c.n, b.m, op, whole_n});
  if (memory == nullptr) return native_gemm(stream, op, a, b, c, overlap);
  const IntegerProduct how{memory->bytes, options_.switches.guard, options_.switches.portable_products,
                           native_.fixed_order, overlap};
  if (op == Op::none) return stream.kernels<T>().integer_gemm(a, b, c, how);
  const int64_t height = ceil_div(c.m, ceil_div(c.m, memory->transposed.m));
  const int64_t depth = ceil_div(b.m, ceil_div(b.m, memory->transposed.n));
  for (Range inner; inner.end < b.m;) {
    inner = {inner.end, std::min(b.m, inner.end + depth)};
    for (Range rows; rows.end < c.m;) {
      rows = {rows.end, std::min(c.m, rows.end + height)};
      const View<T> block = memory->transposed.block({0, rows.size()}, {0, inner.size()});
      stream.kernels<T>().transpose(op, a.block(inner, rows), block);
      stream.kernels<T>().integer_gemm(block, b.rows(inner), c.rows(rows), how);
    }
  }
}

template <class T>
void Products<T>::trsm(Stream& stream, Triangle triangle, Op op, Input<T> a, View<T> b) const {
  if (!halves(stream, op, b, 0)) return (stream.kernels<T>().*native_.trsm)(triangle, op, a, b);
  trsm_by_halves<T>(triangle, op, a, b, tuning::integer_trsm_grain,
                    std::bind_front(&Products::trsm, this, std::ref(stream), triangle, op),
                    [&](auto... operands) { gemm(stream, operands...); });
}

template <class T>
void Products<T>::laswp_trsm(Stream& stream, Pivots pivots, Input<T> l, View<T> a, int64_t whole_n) const {
  Kernels<T>& kernels = stream.kernels<T>();
  if (!halves(stream, Op::none, a.top(l.n), whole_n)) return (kernels.*native_.laswp_trsm)(pivots, l, a);
  if (pivots.count > 0) kernels.laswp(pivots, a);
  trsm_by_halves<T>(
      Triangle::unit_lower, Op::none, l, a.top(l.n), tuning::integer_trsm_grain,
      [&](Input<T> block, View<T> rows) { laswp_trsm(stream, {}, block, rows, whole_n); },
      [&](auto... operands) { gemm(stream, operands..., whole_n); });
}

#define INSTANTIATE(T)                                                                                        \
  template bool takes_integers<T>(const DeviceProperties&, const Options&, ProductShape, double);             \
  template std::vector<tuning::WidthRule> integer_widths<T>(const DeviceProperties&, const Options&, int64_t, \
                                                            int64_t);                                         \
  template class Products<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
