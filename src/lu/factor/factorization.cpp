#include "lu/factor/factorization.hpp"

#include <algorithm>

namespace getrf::lu {

template <class T>
Factorization<T>::Factorization(DeviceGroup& team, int64_t m, int64_t n, const BlockCyclic& layout,
                                const Options& options)
    : team(team),
      m(m),
      n(n),
      layout(layout),
      tuning(tuning::getrf<T>(team[0].device.properties())),
      options(options),
      steps(plan_steps(m, n, sizeof(T), layout, options.nb, tuning)) {
  this->options.panel = place_panels(options, tuning, std::min(m, n), layout.owners);
}

template <class T>
Factorization<T>::Factorization(DeviceGroup& team, const DistributedMatrix<T>& a, const Options& options)
    : Factorization(team, a.m, a.n, a.layout, options) {
  for (int i = 0; i < std::ssize(a.parts); ++i) {
    shares.push_back(carve(team[i].workspace,
                           [&](Arena& arena) { return make_share(team[i], a.first_owner + i, a.parts[i], arena); }));
  }
}

template <class T>
int64_t Factorization<T>::workspace_bytes(DeviceGroup& team, const DistributedMatrix<T>& a, const Options& options) {
  const Factorization plan(team, a.m, a.n, a.layout, options);
  int64_t most = 0;
  for (int i = 0; i < std::ssize(a.parts); ++i) {
    Arena sizes;
    plan.make_share(team[i], a.first_owner + i, a.parts[i], sizes);
    most = std::max(most, sizes.used());
  }
  return most;
}

template <class T>
int64_t Factorization<T>::widest_panel() const {
  int64_t widest = 0;
  for (const Step& step : steps) widest = std::max(widest, step.columns.size());
  return widest;
}

template <class T>
Share<T> Factorization<T>::make_share(DeviceStreams& worker, int owner, View<T> part, Arena& arena) const {
  const int64_t diagonal = std::min(m, n);
  Share<T> share{&worker, owner, part, {arena.take<int64_t>(diagonal), 0, diagonal}, arena.take<int64_t>(1), {}, {}};
  // The swaps left of the panels come last, when the inboxes are free, so the two share their memory.
  Arena after_last_step = arena;
  if (layout.owners > 1) {
    for (View<T>& inbox : share.inbox) inbox = arena.take_matrix<T>(m, widest_panel());
  }
  const int64_t scratch = worker.update->kernels<T>().deferred_laswp_scratch(m, std::min(part.n, diagonal));
  share.scratch = {after_last_step.take<std::byte>(scratch), static_cast<size_t>(scratch)};
  if (after_last_step.used() > arena.used()) arena = after_last_step;
  return share;
}

#define INSTANTIATE(T) template class Factorization<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
