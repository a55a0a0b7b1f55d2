#include "lu/factor/factorization.hpp"

#include <algorithm>

namespace getrf::lu {
namespace {

/// A factorization needs at most 256 MiB or 5% of the matrix. This is what the pivots and received panels leave.
template <class T>
int64_t room_for_products(const DistributedMatrix<T>& a, int64_t widest_panel) {
  Arena others;
  others.take_pivots(std::min(a.m, a.n));
  if (a.layout.owners > 1) others.take_matrix<T>(a.m, 2 * widest_panel);
  return std::max(256 * tuning::MiB, a.m * a.n / 20 * static_cast<int64_t>(sizeof(T))) - others.used() - tuning::MiB;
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
      steps(plan_steps(m, n, sizeof(T), layout, options.nb, tuning::getrf<T>(group.properties()),
                       integer_widths<T>(group.properties(), options, m, n))),
      widest_panel(std::ranges::max(steps, {}, [](const Step& step) { return step.columns.size(); }).columns.size()),
      update(group, workspace, options,
             {m - 1, std::min(n - 1, factors.lu.parts.front().n * group.size()), widest_panel},
             Multiplying::update_and_panel, room_for_products(factors.lu, widest_panel)),
      panels(group, workspace, update, m, widest_panel, options) {
  for (int i = 0; i < std::ssize(factors.lu.parts); ++i) {
    Part<T> part{factors.on_device[i], &group[i], factors.lu.first_owner + i, factors.lu.parts[i], {}, {}};
    Arena& arena = workspace.device[i];
    // The swaps left of the panels come after the last product, so they share the memory of products and panels.
    Arena& after_last_step = at_start.device[i];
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
