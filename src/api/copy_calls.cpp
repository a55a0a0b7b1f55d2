// The copies of <getrf/memory.h>.
#include <getrf/memory.h>

#include "api/routine.hpp"
#include "lu/operand.hpp"
#include "runtime/cache.hpp"

namespace getrf::api {
namespace {

/// A copy between a host matrix and its parts on devices. Its methods take the arguments in the call's order.
class Copy {
 public:
  Copy(Call& call, Memory destination) : call_(call), destination_(destination) {}

  Copy& ngpu(int64_t ngpu) {
    layout_.owners = call_.ngpu(ngpu, Memory::device);
    return *this;
  }
  Copy& shape(int64_t m, int64_t n) {
    call_.size("m", m_ = m);
    call_.size("n", n_ = n);
    return *this;
  }
  Copy& nb(int64_t nb) {
    call_.width("nb", layout_.nb = nb);
    return *this;
  }
  Copy& element(size_t size) {
    call_.check(size >= 1 && size <= most_bytes, "element_size", "is 0 or larger than any memory");
    element_.size = static_cast<int64_t>(size);
    // From here on CUDA runs, and can tell the check of the host matrix what is device memory.
    if (!empty()) static_cast<void>(runtime::Devices(call_.settings(), Memory::device));
    return *this;
  }
  Copy& host_matrix(const void* A, int64_t lda) {
    call_.host_matrix({"A", m_, n_, lda, element_}, A);
    host_ = bytes(A, lda);
    return *this;
  }
  Copy& device_matrix(const void* dA, int64_t ldda) {
    call_.device_matrix({"dA", m_, n_, ldda, element_, destination_ == Memory::device}, dA);
    parts_ = {bytes(dA, ldda)};
    return *this;
  }
  Copy& distributed_matrix(const void* d_lA, int64_t ldda) {
    parts_ = call_.distributed_matrix({"d_lA", m_, n_, ldda, element_, destination_ == Memory::device}, layout_, d_lA);
    return *this;
  }

  void run() const {
    if (empty()) return;
    call_.run(runtime::Route::none, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      const lu::DistributedMatrix<std::byte> on_devices{host_.m, host_.n, layout_, parts_};
      destination_ == Memory::device ? lu::load(group, workspace, {host_}, on_devices)
                                     : lu::store(group, workspace, on_devices, {host_});
      return 0;
    });
  }

 private:
  [[nodiscard]] bool empty() const { return m_ == 0 || n_ == 0; }

  /// Both sides are kept as writable views, but only the destination is written.
  [[nodiscard]] View<std::byte> bytes(const void* data, int64_t ld) const {
    if (empty()) return {};
    return {static_cast<std::byte*>(const_cast<void*>(data)), m_ * element_.size, n_, ld * element_.size};
  }

  Call& call_;
  Memory destination_;
  int64_t m_ = 0;
  int64_t n_ = 0;
  Element element_;
  lu::BlockCyclic layout_;
  View<std::byte> host_;
  std::vector<View<std::byte>> parts_;
};

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;

getrf_int_t getrf_set_matrix(getrf_int_t m, getrf_int_t n, size_t element_size, const void* A, getrf_int_t lda,
                             void* dA, getrf_int_t ldda) {
  return checked(nullptr, [&](Call& call) {
    Copy(call, Memory::device).shape(m, n).element(element_size).host_matrix(A, lda).device_matrix(dA, ldda).run();
  });
}

getrf_int_t getrf_get_matrix(getrf_int_t m, getrf_int_t n, size_t element_size, const void* dA, getrf_int_t ldda,
                             void* A, getrf_int_t lda) {
  return checked(nullptr, [&](Call& call) {
    Copy(call, Memory::host).shape(m, n).element(element_size).device_matrix(dA, ldda).host_matrix(A, lda).run();
  });
}

getrf_int_t getrf_scatter_matrix(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_int_t nb, size_t element_size,
                                 const void* A, getrf_int_t lda, const void* d_lA, getrf_int_t ldda) {
  return checked(nullptr, [&](Call& call) {
    Copy copy(call, Memory::device);
    copy.ngpu(ngpu).shape(m, n).nb(nb).element(element_size);
    copy.host_matrix(A, lda).distributed_matrix(d_lA, ldda).run();
  });
}

getrf_int_t getrf_gather_matrix(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_int_t nb, size_t element_size,
                                const void* d_lA, getrf_int_t ldda, void* A, getrf_int_t lda) {
  return checked(nullptr, [&](Call& call) {
    Copy copy(call, Memory::host);
    copy.ngpu(ngpu).shape(m, n).nb(nb).element(element_size);
    copy.distributed_matrix(d_lA, ldda).host_matrix(A, lda).run();
  });
}

getrf_int_t getrf_local_columns(getrf_int_t ngpu, getrf_int_t n, getrf_int_t nb, getrf_int_t device) {
  return guard([&] {
    require(ngpu >= 1 && ngpu <= GETRF_MAX_DEVICES, 1, "ngpu", "is not between 1 and 16");
    require(n >= 0, 2, "n", "is negative");
    require(nb >= 1, 3, "nb", "is less than 1");
    require(device >= 0 && device < ngpu, 4, "device", "is not between 0 and ngpu - 1");
    return getrf::lu::BlockCyclic{static_cast<int>(ngpu), nb}.count_before(static_cast<int>(device), n);
  });
}
