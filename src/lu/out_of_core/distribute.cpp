#include "lu/out_of_core/distribute.hpp"

#include "lu/options.hpp"

namespace getrf::lu {

void scatter(DeviceGroup& team, Input<std::byte> a, const BlockCyclic& layout, std::span<const View<std::byte>> parts) {
  StagedCopier copier(team, a, Options{}.piece_bytes);
  for_each_run(team, layout, parts, {0, a.n}, [&](Range run, const StagedCopier::Place& place) {
    copier.upload(a.columns(run), {&place, 1});
  });
  copier.finish();
}

void gather(DeviceGroup& team, std::span<const View<std::byte>> parts, const BlockCyclic& layout, View<std::byte> a) {
  StagedCopier copier(team, a, Options{}.piece_bytes);
  for_each_run(team, layout, parts, {0, a.n},
               [&](Range run, const StagedCopier::Place& place) { copier.download(place, a.columns(run)); });
  copier.finish();
}

}  // namespace getrf::lu
