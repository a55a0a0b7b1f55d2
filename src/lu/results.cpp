#include "lu/results.hpp"

#include <algorithm>

#include "kernels/batched/batch.hpp"

namespace getrf::lu {
namespace {

void export_pivots(Stream& stream, Pivots pivots, Ipiv ipiv) {
  if (ipiv.data != nullptr) stream.export_integers(pivots.rows, pivots.count, 1, ipiv.data, ipiv.width);
}

}  // namespace

Results::Results(DeviceGroup& group, Workspace& workspace, int64_t pivot_count)
    : group_(group),
      pivots_(workspace.pinned.take_pivots(pivot_count)),
      infos_(workspace.pinned.take<int64_t>(group.size()), group.size()) {}

void Results::fetch_info(std::span<const PivotsAndInfo> on_device) {
  infos_ = infos_.first(on_device.size());
  for (int i = 0; i < std::ssize(infos_); ++i) group_[i].update->copy(one(on_device[i].info), one(&infos_[i]));
}

void Results::fetch_pivots(std::span<const PivotsAndInfo> on_device, int64_t first) {
  const Pivots found = on_device.front().pivots;
  group_[0].update->copy(found.view(), pivots_.slice({first, first + found.count}).view());
}

int64_t Results::info() const {
  return std::ranges::min(infos_, {}, [](int64_t info) { return std::pair(info == 0, info); });
}

void Results::store_pivots(Ipiv ipiv) const {
  if (ipiv.data == nullptr) return;
  for (int64_t i = 0; i < pivots_.count; ++i) kernels::Integers{ipiv.data, ipiv.width}.set(i, pivots_.rows[i] + 1);
}

int64_t fetch_results(DeviceGroup& group, Workspace& workspace, std::span<const PivotsAndInfo> on_device, Ipiv ipiv) {
  const bool to_host = ipiv.data != nullptr && ipiv.device < 0;
  const Scratch scratch(workspace);
  Results results(group, workspace, to_host ? on_device.front().pivots.count : 0);
  if (workspace.counting) return 0;

  results.fetch_info(on_device);
  if (to_host) results.fetch_pivots(on_device, 0);
  if (ipiv.device >= 0) export_pivots(*group[ipiv.device].update, on_device[ipiv.device].pivots, ipiv);
  group.synchronize_updates();
  if (to_host) results.store_pivots(ipiv);
  return results.info();
}

void export_results(DeviceGroup& group, Workspace& workspace, const PivotsAndInfo& found, Ipiv ipiv, void* info,
                    int info_bytes) {
  if (workspace.counting) return;
  export_pivots(*group[0].update, found.pivots, ipiv);
  group[0].update->export_integers(found.info, 1, 0, info, info_bytes);
}

}  // namespace getrf::lu
