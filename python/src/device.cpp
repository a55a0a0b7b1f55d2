#include "device.hpp"

namespace getrf::python::device {
namespace {

constexpr size_t MiB = 1 << 20;

/// The single calls suit large matrices, and take their workspace from the framework.
bool is_batch(const Packed& a) {
  return a.empty() || (a.count == 1 ? std::max(a.m, a.n) < 256 && !is_reproducible() : std::min(a.m, a.n) < 4096);
}

/// The query's `bytes`, and beyond that what speeds up a large matrix's integer products, if the allocator has it.
template <class T>
std::pair<void*, size_t> workspace(const Queue& queue, size_t bytes, const Packed& a) {
  const size_t matrix = a.stride() * sizeof(T);
  const size_t spare = matrix < 3072 * MiB ? std::min(matrix, 768 * MiB) : std::max(2048 * MiB, matrix / 4);
  if (bytes >= 64 * MiB) {  // a smaller query plans no such products
    if (void* const memory = queue.allocate(bytes + spare, true)) return {memory, bytes + spare};
  }
  return {bytes > 0 ? queue.allocate(bytes, false) : nullptr, bytes};
}

/// Only the blocking call reports.
template <class T>
void factor_and_report(const Queue& queue, const Packed& a, Int* ipiv, Int* d_info, const Progress& progress) {
  BlockingHandle handle(GETRF_BACKEND_CUDA, queue.stream);
  for (int64_t i = 0; i < a.count; ++i) {
    handle.report_to([&](double part) { progress((static_cast<double>(i) + part) / static_cast<double>(a.count)); });
    Int info = 0;
    handle.finish(Routines<T>::getrf_gpu(a.m, a.n, a.member<T>(i), a.ld(), ipiv + i * std::min(a.m, a.n), &info));
    check(getrf_set_matrix(1, 1, sizeof info, &info, 1, d_info + i, 1));
  }
}

}  // namespace

void factor(const Queue& queue, const Packed& a, Int* ipiv, Int* info, const Progress& progress) {
  if (a.count == 0) return;
  const StreamHandle handle(queue.stream);
  with_type(a.precision, [&]<class T>(T) {
    using Call = Routines<T>;
    if (is_batch(a)) {
      check(Call::getrf_strided(handle.get(), a.m, a.n, a.member<T>(0), a.ld(), a.stride(), ipiv, info, a.count));
      return;
    }
    if (progress && !handle.capturing()) return factor_and_report<T>(queue, a, ipiv, info, progress);
    size_t needed = 0;
    check(Call::getrf_workspace(handle.get(), a.m, a.n, a.member<T>(0), &needed));
    const auto [work, bytes] = workspace<T>(queue, needed, a);
    for (int64_t i = 0; i < a.count; ++i) {
      check(Call::getrf_async(handle.get(), a.m, a.n, a.member<T>(i), a.ld(), ipiv + i * std::min(a.m, a.n), work,
                              bytes, info + i));
    }
  });
}

void substitute(const Queue& queue, char trans, const Packed& factors, const Int* ipiv, const Packed& b) {
  if (b.empty()) return;
  const Packed& a = factors;
  const Packed x = b.joined_into(a.count);
  const StreamHandle handle(queue.stream);
  auto* const info = static_cast<Int*>(queue.allocate(a.count * sizeof(Int), false));
  with_type(a.precision, [&]<class T>(T) {
    using Call = Routines<T>;
    if (is_batch(a)) {
      check(Call::getrs_strided(handle.get(), trans, a.n, x.n, a.member<T>(0), a.ld(), a.stride(), ipiv, x.member<T>(0),
                                x.ld(), x.stride(), info, a.count));
      return;
    }
    size_t needed = 0;
    check(Call::getrs_workspace(handle.get(), trans, a.n, x.n, a.member<T>(0), x.member<T>(0), &needed));
    const auto [work, bytes] = workspace<T>(queue, needed, a);
    for (int64_t i = 0; i < a.count; ++i) {
      check(Call::getrs_async(handle.get(), trans, a.n, x.n, a.member<T>(i), a.ld(), ipiv + i * a.n, x.member<T>(i),
                              x.ld(), work, bytes, info + i));
    }
  });
}

void solve(const Queue& queue, const Packed& a, Int* ipiv, Int* info, const Packed& b, const Progress& progress) {
  if (b.empty() || !is_batch(a)) {
    factor(queue, a, ipiv, info, progress);
    return substitute(queue, 'N', a, ipiv, b);
  }
  const Packed x = b.joined_into(a.count);
  const StreamHandle handle(queue.stream);
  with_type(a.precision, [&]<class T>(T) {
    check(Routines<T>::gesv_strided(handle.get(), a.n, x.n, a.member<T>(0), a.ld(), a.stride(), ipiv, x.member<T>(0),
                                    x.ld(), x.stride(), info, a.count));
  });
}

}  // namespace getrf::python::device
