// A blocking call on one band: its copies to and from the device, and the wait for its info.
#include "lu/band/band.hpp"
#include "lu/host_vector.hpp"
#include "lu/operand.hpp"

namespace getrf::lu {
namespace {

/// One matrix of a band call, which the batch then names where the device has it.
template <class T>
class BandOperand {
 public:
  BandOperand(DeviceGroup& group, Workspace& workspace, BandBatch::Operand& named, int64_t m, int64_t n, bool on_host)
      : callers_{{static_cast<T*>(named.data), m, n, named.ld}, on_host},
        ours_(on_host && n > 0 ? loaded(group, workspace, callers_) : DistributedMatrix<T>::whole(callers_.stored)) {
    named = {view().data, view().ld};
  }

  [[nodiscard]] View<T> view() const { return ours_.parts.front(); }
  void will_write(DeviceGroup& group, const Workspace& workspace) const {
    if (!view().empty()) lu::will_write(group, workspace, ours_, callers_);
  }
  void store(DeviceGroup& group, Workspace& workspace) const {
    if (callers_.on_host) lu::store(group, workspace, ours_, callers_);
  }

 private:
  Operand<T> callers_;
  DistributedMatrix<T> ours_;
};

View<std::byte> bytes_at(void* data, int64_t count) { return as_column(static_cast<std::byte*>(data), count); }

}  // namespace

template <class T>
int64_t run_single_band(DeviceGroup& group, Workspace& workspace, const SingleBand& call, BandPanels panels,
                        const Options& options) {
  Stream& stream = *group[0].update;
  BandBatch batch = call.batch;
  batch.reproducible = options.reproducible;
  const int width = batch.info.width;
  const BandOperand<T> ab(group, workspace, batch.ab, batch.diagonal + batch.shape.kl + 1, batch.shape.n, call.on_host);
  const BandOperand<T> b(group, workspace, batch.b, batch.shape.n, batch.nrhs, call.on_host);
  if (!is_usable_in_place(group.properties(), Operand<T>{b.view(), false})) panels.solve = 0;
  const bool copies_pivots = call.ipiv_on_host && !works_on_host_memory(group.properties());
  const View<std::byte> callers_pivots = bytes_at(batch.ipiv.data, batch.shape.pivots() * width);
  if (copies_pivots) batch.ipiv.data = workspace.device[0].take<std::byte>(callers_pivots.m);
  const View<std::byte> pivots = bytes_at(batch.ipiv.data, callers_pivots.m);
  batch.info.data = workspace.device[0].take<std::byte>(width);
  const kernels::Integers fetched{workspace.pinned.take<std::byte>(width), width};
  // A counting run goes on as for an info of 0.
  const auto run_and_fetch_info = [&](const BandBatch& part) -> int64_t {
    if (workspace.counting) return 0;
    group.stage("band", stream, [&] { stream.run_bands(part); });
    stream.copy(bytes_at(batch.info.data, width), bytes_at(fetched.data, width));
    stream.synchronize();
    return fetched[0];
  };

  if (copies_pivots && !batch.factors && !workspace.counting) {
    stream.synchronize();  // the caller's earlier work may still be writing them
    stream.copy(callers_pivots, pivots);
  }
  if (batch.factors) ab.will_write(group, workspace);
  b.will_write(group, workspace);
  if (panels.factor > 0) gbtrf<T>(group, workspace, batch, 0, panels.factor, options);
  const BandBatch rest = panels.factor > 0 ? batch.after_factoring() : batch;
  // The blocked solve cannot see info, and B must stay as it is unless that is 0.
  const int64_t info = run_and_fetch_info(panels.solve > 0 ? rest.without_solving() : rest);
  if (info == 0 && panels.solve > 0) gbtrs<T>(group, workspace, batch, panels.solve);

  if (batch.factors) ab.store(group, workspace);
  if (batch.factors && copies_pivots && !workspace.counting) stream.copy(pivots, callers_pivots);
  if (info == 0) b.store(group, workspace);
  return info;
}

#define INSTANTIATE(T) \
  template int64_t run_single_band<T>(DeviceGroup&, Workspace&, const SingleBand&, BandPanels, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
