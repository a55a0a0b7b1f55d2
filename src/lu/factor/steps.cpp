#include "lu/factor/steps.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/host/threads.hpp"

namespace getrf::lu {
namespace {

/// The side of a square of the same area.
int64_t side(int64_t rows, int64_t columns) {
  return std::llround(std::sqrt(static_cast<double>(rows) * static_cast<double>(columns)));
}

int64_t power_of_two_below(int64_t size) { return static_cast<int64_t>(std::bit_floor<uint64_t>(size)); }

/// The first that applies after a panel of `before` columns, or one of width 0.
tuning::WidthRule rule_for(std::span<const tuning::WidthRule> rules, int64_t rows, int64_t columns, int64_t before) {
  const auto rule = std::ranges::find_if(rules, [&](const tuning::WidthRule& r) {
    return side(rows, columns) >= std::max(r.trailing, r.width > before ? r.trailing_to_widen : 0);
  });
  return rule != rules.end() ? *rule : tuning::WidthRule{};
}

int64_t panel_width(std::span<const tuning::WidthRule> rules, int64_t rows, int64_t columns, int64_t before = 0) {
  return rule_for(rules, rows, columns, before).width;
}

/// Each of several owners keeps two panels. With the pivots they stay within 5% of the matrix, or 256 MiB.
int64_t widest_to_send(int64_t m, int64_t n, int64_t element_bytes, int64_t nb) {
  const int64_t affordable = std::max(n / 44, (int64_t{112} << 20) / (std::max<int64_t>(m, 1) * element_bytes));
  int64_t parts = 1;
  while (nb / parts > std::max<int64_t>(affordable, 1)) parts *= 2;
  return ceil_div(nb, parts);
}

int64_t best_width(const Widths& widths, int64_t rows, int64_t columns, int64_t before = 0) {
  return std::max(panel_width(widths.table.widths, rows, columns), panel_width(widths.integer, rows, columns, before));
}

/// Appends the next panel of an m x n matrix.
void add_step(std::vector<Step>& steps, Range columns, int64_t m, int64_t n, const BlockCyclic& layout,
              const tuning::Getrf& table) {
  const bool urgent = side(m - columns.begin, (n - columns.begin) / layout.owners) < table.urgent_below;
  steps.push_back({columns, layout.owner(columns.begin), static_cast<int>(steps.size() % 2), urgent});
}

}  // namespace

std::vector<Step> plan_steps(int64_t m, int64_t n, int64_t element_bytes, const BlockCyclic& layout,
                             const Widths& widths) {
  const auto& [table, integer_widths, nb] = widths;
  const int64_t diagonal = std::min(m, n);
  std::vector<Step> steps;
  // Nothing overlaps the first panel, but on a huge matrix narrow updates lose more than a wide panel does.
  const int64_t divisor =
      panel_width(integer_widths, m, n) > 0 ? tuning::integer_first_width_divisor : tuning::first_width_divisor;
  const int64_t first_width = std::max(table.first_width, power_of_two_below(diagonal / divisor));
  // Widths grow at most twofold, so that the update before a panel is long enough to hide it.
  int64_t widest = layout.owners == 1 ? first_width : layout.nb;
  const int64_t affordable = layout.owners == 1 ? n : widest_to_send(m, n, element_bytes, std::min(layout.nb, n));
  for (int64_t k = 0; k < diagonal; k = steps.back().columns.end) {
    const int64_t before = steps.empty() ? 0 : steps.back().columns.size();
    const int64_t wanted = nb > 0 ? nb : std::min({widest, affordable, best_width(widths, m - k, n - k, before)});
    // A few columns more cost the last panel less than a step of their own.
    const int64_t slack = nb == 0 && layout.owners == 1 ? wanted / 4 : 0;
    const bool is_last = diagonal - k - slack <= wanted || (slack > 0 && m - k < table.short_rows + table.short_excess);
    const int64_t width = layout.run_length(k, is_last ? diagonal - k : wanted);
    add_step(steps, {k, k + width}, m, n, layout, table);
    steps.back().one_product =
        layout.owners == 1 && nb == 0 && rule_for(integer_widths, m - k, n - k, before).one_product;
    widest = std::max(widest, 2 * width);
  }
  return steps;
}

std::vector<Step> share_panels(std::span<const Step> steps, int64_t m, int64_t n, const Widths& widths,
                               bool uploading) {
  const int64_t most =
      std::min(tuning::widest_shared_panel, power_of_two_below(std::min(m, n) / tuning::shared_width_divisor));
  const auto wanted = [&](int64_t k, int64_t widest) {
    if (widths.nb > 0) return widths.nb;
    return k == 0 && uploading ? most : std::min({panel_width(widths.integer, m - k, n - k), widest, most});
  };
  std::vector<Step> joined;
  // Nothing hides the first panel, so that one is narrow. The devices share the work of the later ones.
  int64_t widest = 0;
  for (size_t first = 0, end = 0; first < steps.size(); first = end) {
    const int64_t k = steps[first].columns.begin;
    const int64_t width = wanted(k, widest);
    for (end = first + 1; end < steps.size() && steps[end].columns.end - k <= width;) ++end;
    const std::span<const Step> pieces = steps.subspan(first, end - first);
    const int parity = static_cast<int>(joined.size() % 2);
    Step& step = joined.emplace_back(pieces.front());
    step.parity = parity;
    if (pieces.size() > 1)
      step = {{k, pieces.back().columns.end}, Step::shared, parity, false, false, {pieces.begin(), pieces.end()}};
    for (Step& piece : step.pieces) {
      piece.parity = parity;
      piece.offset = piece.columns.begin - k;
    }
    widest = std::max(widest, 4 * step.columns.size());
  }
  return joined;
}

std::vector<Step> plan_reproducible_steps(int64_t m, int64_t n, int64_t nb, size_t precision, Range slab,
                                          const BlockCyclic& layout) {
  const Widths widths{tuning::hopper.at(precision), tuning::hopper_integer.at(precision).widths};
  const int64_t last = std::min({m, n, slab.end});
  std::vector<Step> steps;
  for (int64_t k = 0, width = 0; k < last; k += width) {
    const int64_t widest = std::max(widths.table.first_width, k);
    width = std::min({best_width(widths, m - k, n - k), widest, nb - k % nb, last - k});
    const int64_t begin = k - slab.begin;
    if (begin >= 0) add_step(steps, {begin, begin + width}, m - slab.begin, slab.size(), layout, widths.table);
  }
  return steps;
}

std::vector<Step> owned_steps(std::span<const Step> steps) {
  std::vector<Step> owned;
  for (const Step& step : steps) {
    if (step.owner != Step::shared) owned.push_back(step);
    owned.insert(owned.end(), step.pieces.begin(), step.pieces.end());
  }
  return owned;
}

int64_t widest_of(std::span<const Step> steps) {
  int64_t widest = 0;
  for (const Step& step : steps) widest = std::max(widest, step.columns.size());
  return widest;
}

Options place_panels(Options options, const tuning::Getrf& table, int64_t pivots, int owners) {
  // LAPACK always pivots.
  if (options.panel == PanelPlace::lapack && options.pivoting == Pivoting::none) options.panel = PanelPlace::cpu;
  if (options.panel != PanelPlace::automatic) return options;
  // A CPU keeps up with one card at most, and only with many threads.
  const bool on_cpu = pivots >= table.cpu_panel_min && owners == 1 &&
                      host::thread_count(tuning::cpu_panel_threads) == tuning::cpu_panel_threads;
  options.panel = on_cpu ? PanelPlace::cpu : PanelPlace::gpu;
  return options;
}

int64_t suggested_nb(int64_t m, int64_t n, const tuning::Getrf& table) {
  // One width serves every step, so it is the one for a trailing matrix of average cost.
  const int64_t average = panel_width(table.widths, std::max<int64_t>(m, 0) / 2, std::max<int64_t>(n, 0) / 2);
  // A tall matrix still needs enough block columns to share out.
  return std::min({tuning::widest_block_column, average,
                   power_of_two_below(std::max<int64_t>(n / tuning::fewest_block_columns, 32))});
}

}  // namespace getrf::lu
