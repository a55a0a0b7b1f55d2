#include "lu/out_of_core/distribute.hpp"

#include "backend/tuning.hpp"

namespace getrf::lu {

void scatter(DeviceGroup& group, Workspace& workspace, Input<std::byte> a, const BlockCyclic& layout,
             std::span<const View<std::byte>> parts) {
  const Scratch scratch(workspace);
  StagedCopier copier(group, workspace, a, tuning::piece_bytes);
  if (workspace.counting) return;
  for_each_run(layout, parts, {0, a.n}, [&](Range run, const StagedCopier::Place& place) {
    copier.upload(a.columns(run), {&place, 1});
  });
  copier.finish();
}

void gather(DeviceGroup& group, Workspace& workspace, std::span<const View<std::byte>> parts, const BlockCyclic& layout,
            View<std::byte> a) {
  const Scratch scratch(workspace);
  StagedCopier copier(group, workspace, a, tuning::piece_bytes);
  if (workspace.counting) return;
  for_each_run(layout, parts, {0, a.n},
               [&](Range run, const StagedCopier::Place& place) { copier.download(place, a.columns(run)); });
  copier.finish();
}

}  // namespace getrf::lu
