// The copies of <getrf/memory.h>.
#include <getrf/memory.h>

#include "api/routine.hpp"
#include "lu/operand.hpp"

namespace getrf::api {
namespace {

struct Distribution {
  Int ngpu;
  Int nb;
};

/// Between a host matrix and dA. With a distribution, that is the array of the devices' parts.
Int copy_matrix(Memory destination, std::optional<Distribution> distribution, Int m, Int n, size_t element_size,
                const void* A, Int lda, const void* dA, Int ldda) {
  return checked(nullptr, [&](Call& call) {
    lu::BlockCyclic layout;
    if (distribution) layout.owners = call.ngpu(distribution->ngpu, Memory::device);
    call.size("m", m);
    call.size("n", n);
    if (distribution) call.width("nb", layout.nb = distribution->nb);
    call.check(element_size >= 1 && element_size <= most_bytes, "element_size", "is 0 or larger than any memory");
    const auto size = static_cast<int64_t>(element_size);
    const bool loads = destination == Memory::device;
    const MatrixArgument on_host{"A", m, n, lda, {size}};
    const MatrixArgument on_device{distribution ? "d_lA" : "dA", m, n, ldda, {size}, loads};
    // From here on CUDA runs, and can tell the check of the host matrix what is device memory.
    if (!on_host.empty()) static_cast<void>(runtime::Devices(call.settings(), Memory::device));
    // The source is the earlier argument.
    if (loads) call.host_matrix(on_host, A);
    if (!distribution) call.device_matrix(on_device, dA);
    const auto parts = distribution ? call.distributed_matrix(on_device, layout, dA) : std::vector{on_device.bytes(dA)};
    if (!loads) call.host_matrix(on_host, A);
    if (on_host.empty()) return;

    const lu::Operand<std::byte> host{on_host.bytes(A)};
    const lu::DistributedMatrix<std::byte> device{host.m(), n, layout, parts};
    call.run(runtime::Route::none, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      loads ? lu::load(group, workspace, host, device) : lu::store(group, workspace, device, host);
      return 0;
    });
  });
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;

Int getrf_set_matrix(Int m, Int n, size_t element_size, const void* A, Int lda, void* dA, Int ldda) {
  return copy_matrix(Memory::device, std::nullopt, m, n, element_size, A, lda, dA, ldda);
}

Int getrf_get_matrix(Int m, Int n, size_t element_size, const void* dA, Int ldda, void* A, Int lda) {
  return copy_matrix(Memory::host, std::nullopt, m, n, element_size, A, lda, dA, ldda);
}

Int getrf_scatter_matrix(Int ngpu, Int m, Int n, Int nb, size_t element_size, const void* A, Int lda, const void* d_lA,
                         Int ldda) {
  return copy_matrix(Memory::device, Distribution{ngpu, nb}, m, n, element_size, A, lda, d_lA, ldda);
}

Int getrf_gather_matrix(Int ngpu, Int m, Int n, Int nb, size_t element_size, const void* d_lA, Int ldda, void* A,
                        Int lda) {
  return copy_matrix(Memory::host, Distribution{ngpu, nb}, m, n, element_size, A, lda, d_lA, ldda);
}

Int getrf_local_columns(Int ngpu, Int n, Int nb, Int device) {
  return guard([&] {
    require(ngpu >= 1 && ngpu <= GETRF_MAX_DEVICES, 1, "ngpu", "is not between 1 and 16");
    require(n >= 0, 2, "n", "is negative");
    require(nb >= 1, 3, "nb", "is less than 1");
    require(device >= 0 && device < ngpu, 4, "device", "is not between 0 and ngpu - 1");
    return getrf::lu::BlockCyclic{static_cast<int>(ngpu), nb}.count_before(static_cast<int>(device), n);
  });
}
