#include "lu/factor/factorization.hpp"

#include <algorithm>

#include "lu/reproducible.hpp"

namespace getrf::lu {
namespace {

/// What shared panels add to the two buffers of each device.
template <class T>
int64_t bytes_for_sharing(int64_t m, std::span<const Step> steps) {
  Arena shared;
  Arena owned;
  shared.take_matrix<T>(m, widest_of(steps));
  owned.take_matrix<T>(m, widest_of(owned_steps(steps)));
  return 2 * (shared.used() - owned.used());
}

/// Shared panels need memory to spare, and as much again for their products.
template <class T>
std::vector<Step> plan(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a,
                       const Options& options) {
  if (options.reproducible) {
    const Range slab{options.slab.columns_before, options.slab.columns_before + a.n};
    const int64_t m = slab.begin + a.m;
    const int64_t n = slab.end + options.slab.columns_after;
    return plan_reproducible_steps(m, n, reproducible_nb<T>(options, m, n), tuning::precision<T>, slab, a.layout);
  }
  const auto for_integers = integer_widths<T>(group.properties(), options, a.m, a.n);
  const Widths widths{tuning::getrf<T>(group.properties()), for_integers, options.nb};
  std::vector<Step> steps = plan_steps(a.m, a.n, sizeof(T), a.layout, widths);
  for (Step& step : steps) step.one_product |= options.switches.one_product && a.layout.owners == 1;
  if (options.shared_nb) {
    workspace.wants_spare = true;
    return share_panels(steps, a.m, a.n, {widths.table, for_integers, *options.shared_nb}, false);
  }
  if (group.size() == 1) return steps;

  const bool uploads =
      options.slab.arrives_late && options.slab.columns_before == 0 &&
      a.m * a.n * int64_t{sizeof(T)} >= 2 * tuning::pieces_per_upload_batch * options.switches.piece_bytes;
  std::vector<Step> shared = share_panels(steps, a.m, a.n, widths, uploads);
  if (shared.size() == steps.size()) return steps;
  workspace.wants_spare = true;
  return workspace.spare > 2 * bytes_for_sharing<T>(a.m, shared) ? shared : steps;
}

template <class T>
TrailingUpdate<T> reserve_update(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a,
                                 const Options& options, std::span<const Step> steps) {
  const ProductShape largest{.m = a.m - 1,
                             .n = std::min(a.n - 1, a.parts.front().n * group.size()),
                             .k = widest_of(steps),
                             .whole_n = a.n - 1 + options.slab.columns_after};
  if (std::ranges::count(steps, Step::shared, &Step::owner) == 0) {
    return {group, workspace, options, largest, Multiplying::update_and_panel};
  }
  const int64_t column = a.m * int64_t{sizeof(T)};
  // A link may need a message for one piece.
  const int64_t others = workspace.device[0].used() + column * widest_of(owned_steps(steps));
  const int64_t room = std::min(workspace.spare - bytes_for_sharing<T>(a.m, steps),
                                tuning::shared_product_bytes(group.properties(), column * widest_of(steps), others));
  return {group, workspace, options, largest, Multiplying::shared_panels, room};
}

}  // namespace

template <class T>
Factorization<T>::Factorization(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors,
                                const Options& asked)
    : Factorization(group, workspace, workspace, factors, asked) {}

template <class T>
Factorization<T>::Factorization(DeviceGroup& group, Workspace& workspace, Workspace at_start, const Factors<T>& factors,
                                const Options& asked)
    : group(group),
      m(factors.lu.m),
      n(factors.lu.n),
      layout(factors.lu.layout),
      options(place_panels(asked, tuning::getrf<T>(group.properties()), std::min(m, n), layout.owners)),
      steps(plan(group, workspace, factors.lu, options)),
      widest_panel(widest_of(owned_steps(steps))),
      update(reserve_update(group, workspace, factors.lu, options, steps)),
      panels(group, workspace, update, m, widest_panel, options) {
  for (int i = 0; i < std::ssize(factors.lu.parts); ++i) {
    Part<T> part{factors.on_device[i], &group[i], factors.lu.first_owner + i, factors.lu.parts[i], {}, {}};
    Arena& arena = workspace.device[i];
    // The swaps left of the panels come after the last product, so they share the memory of products and panels.
    Arena& after_last_step = at_start.device[i];
    if (layout.owners > 1)
      std::ranges::generate(part.received, [&] { return arena.take_matrix<T>(m, widest_of(steps)); });
    const int64_t bytes = group[i].update->kernels<T>().deferred_laswp_scratch(m, std::min({part.a.n, m, n}));
    part.laswp_scratch = {after_last_step.take<std::byte>(bytes), static_cast<size_t>(bytes)};
    if (after_last_step.used() > arena.used()) arena = after_last_step;
    parts.push_back(part);
  }
}

#define INSTANTIATE(T) template struct Factorization<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
