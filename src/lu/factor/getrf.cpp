#include "lu/factor/getrf.hpp"

#include <algorithm>
#include <utility>

#include "lu/factor/progress.hpp"
#include "lu/results.hpp"
#include "lu/solve/aligned.hpp"

namespace getrf::lu {
namespace {

template <class T>
Outcome factor_in_place(DeviceGroup& team, const DistributedMatrix<T>& a, PivotOutput ipiv, const Options& options) {
  const Factorization<T> f(team, a, options);
  DeviceLink<T> link(f);
  Results results(team, std::min(a.m, a.n));
  Progress progress(team, options, a.m, a.n);

  enqueue_factorization(f, link, progress);
  results.fetch_infos(f);
  if (ipiv.worker >= 0) {
    const Share<T>& share = f.shares[ipiv.worker];
    share.worker->update->export_integers(share.pivots.rows, share.pivots.count, 1, ipiv.data, ipiv.width);
  } else {
    results.fetch_pivots(f.shares.front().pivots, 0);
  }
  team.synchronize();
  if (ipiv.worker < 0) results.store_pivots(ipiv);
  return {results.info(), f.options.panel};
}

}  // namespace

template <class T>
Outcome factor_device_matrix(DeviceGroup& team, const DistributedMatrix<T>& a, PivotOutput ipiv,
                             const Options& options) {
  DistributedMatrix<T> aligned = a;
  std::vector<std::pair<Stream*, Aligned<T>>> copies;
  for (int i = 0; i < std::ssize(a.parts); ++i) {
    const auto part =
        carve(team[i].matrix, [&](Arena& arena) { return Aligned<T>(team[i].device, a.parts[i], arena); });
    aligned.parts[i] = part.view();
    if (part.view().data != a.parts[i].data) copies.emplace_back(team[i].update.get(), part);
  }
  if (copies.empty()) return factor_in_place(team, a, ipiv, options);

  for (const auto& [stream, part] : copies) part.load(*stream);
  team.synchronize();
  const Outcome outcome = factor_in_place(team, aligned, ipiv, options);
  for (const auto& [stream, part] : copies) part.store(*stream);
  team.synchronize();
  return outcome;
}

#define INSTANTIATE(T) \
  template Outcome factor_device_matrix(DeviceGroup&, const DistributedMatrix<T>&, PivotOutput, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
