#include "lu/factor/getrf.hpp"

#include "lu/factor/progress.hpp"

namespace getrf::lu {

template <class T>
Factors<T> factor(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a, const Options& options,
                  Feed* feed) {
  Factors<T> factors = reserve_factors(workspace, aligned_copy(group, workspace, a));
  const Scratch scratch(workspace);
  const Factorization<T> f(group, workspace, factors, options);
  DeviceLink<T> link(f, workspace);
  if (workspace.counting) return factors;

  Progress progress(group, options, a.m, a.n);
  enqueue_factorization(f, link, feed != nullptr ? *feed : progress);
  copy_back(group, workspace, factors.lu, a);
  return factors;
}

#define INSTANTIATE(T) \
  template Factors<T> factor(DeviceGroup&, Workspace&, const DistributedMatrix<T>&, const Options&, Feed*);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
