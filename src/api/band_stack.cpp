// A stack of bands is a batch, on its device or on the CPU. One that a GPU may take from the host is single calls.
#include "api/band_stack.hpp"

#include "api/nested_calls.hpp"

namespace getrf::api {

template <class T>
Int run_band_stack(const StackCall& call, int64_t& singular) {
  const int64_t count = call.a.count;
  if (count == 0 || (call.is_factored && call.x.empty())) return 0;
  const auto n = static_cast<Int>(call.a.n);
  const auto ldab = static_cast<Int>(call.a.m);
  const auto kl = static_cast<Int>(*call.kl);
  const Int ku = ldab - 2 * kl - 1;
  const int64_t columns = call.x.n * call.x.count / count;
  if (columns > Batch::largest_size) throw std::length_error("a band has more than 2^30 right-hand sides");
  const auto nrhs = static_cast<Int>(columns);
  T* const ab = static_cast<T*>(call.a.data);
  T* const x = static_cast<T*>(call.x.data);
  const int64_t ab_size = call.a.m * n;
  const int64_t x_size = columns * n;

  UsedHandle handle;
  std::vector<Int> on_host(call.allocate || call.info != nullptr ? 0 : count);
  Int* info = call.info != nullptr ? call.info : on_host.data();
  if (call.allocate) {
    use_device_of(call, handle);
    info = device_infos(call, count);
  }
  const Problem problem{
      call.is_factored ? Routine::gbtrs : Routine::gbtrf, tuning::precision<T>, ldab, n, nrhs, count, kl};
  if (!call.allocate && (count == 1 || runtime::offloads(problem, handle.settings.least_offloaded()))) {
    for (int64_t i = 0; i < count; ++i) {
      T* const member = ab + i * ab_size;
      call.is_factored
          ? CALL_IN_T(gbtrs, call.trans, n, kl, ku, nrhs, member, ldab, call.ipiv + i * n, x + i * x_size, n, info + i)
          : CALL_IN_T(gbtrf, n, n, kl, ku, member, ldab, call.ipiv + i * n, info + i);
    }
  } else {
    if (!call.allocate) {
      handle.settings.backend = GETRF_BACKEND_HOST;
      handle.settings.backend_override = nullptr;
    }
    call.is_factored ? CALL_IN_T(gbtrs_strided, nullptr, call.trans, n, kl, ku, nrhs, ab, ldab, ab_size, call.ipiv, x,
                                 n, x_size, info, count)
                     : CALL_IN_T(gbtrf_strided, nullptr, n, n, kl, ku, ab, ldab, ab_size, call.ipiv, info, count);
  }
  if (call.allocate) return 0;
  singular = std::find_if(info, info + count, [](Int each) { return each != 0; }) - info;
  return singular < count ? info[singular] : 0;
}

#define INSTANTIATE(T) template Int run_band_stack<T>(const StackCall&, int64_t&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::api
