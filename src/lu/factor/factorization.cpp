#include "lu/factor/factorization.hpp"

#include <algorithm>

namespace getrf::lu {

template <class T>
Factorization<T>::Factorization(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors,
                                const Options& asked)
    : group(group),
      m(factors.lu.m),
      n(factors.lu.n),
      layout(factors.lu.layout),
      options(place_panels(asked, tuning::getrf<T>(group.properties()), std::min(m, n), layout.owners)),
      steps(plan_steps(m, n, sizeof(T), layout, options.nb, tuning::getrf<T>(group.properties()))),
      widest_panel(std::ranges::max(steps, {}, [](const Step& step) { return step.columns.size(); }).columns.size()),
      update(group),
      panels(group, workspace, update, m, widest_panel, options) {
  for (int i = 0; i < std::ssize(factors.lu.parts); ++i) {
    Part<T> part{factors.on_device[i], &group[i], factors.lu.first_owner + i, factors.lu.parts[i], {}, {}};
    Arena& arena = workspace.device[i];
    // The swaps left of the panels come after the last panel has been used, so the two share their memory.
    Arena after_last_step = arena;
    if (layout.owners > 1)
      part.received = {arena.take_matrix<T>(m, widest_panel), arena.take_matrix<T>(m, widest_panel)};
    const int64_t bytes = group[i].update->kernels<T>().deferred_laswp_scratch(m, std::min({part.a.n, m, n}));
    part.laswp_scratch = {after_last_step.take<std::byte>(bytes), static_cast<size_t>(bytes)};
    if (after_last_step.used() > arena.used()) arena = after_last_step;
    parts.push_back(part);
  }
}

#define INSTANTIATE(T) template struct Factorization<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
