// The calls of <getrf/batched.h> on host memory, in four precisions.
#include <getrf/batched.h>

#include "api/batch_arguments.hpp"
#include "api/nested_calls.hpp"
#include "api/routine.hpp"
#include "backend/host/batch.hpp"
#include "backend/host/stack.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

/// Copies members of m x n elements between operands of two batches.
template <class T>
void copy_operand(const Batch::Operand& from, int64_t from_first, const Batch::Operand& to, int64_t to_first,
                  int64_t count, int64_t m, int64_t n) {
  const int64_t shape = count;
  const auto stack = [&](const Batch::Operand& x) {
    return Stack{x.data, count, m, n, 1, x.ld.value, {&shape, 1}, {&x.stride, 1}};
  };
  host::copy_members<T>(stack(from), from_first, stack(to), to_first, count);
}

template <class T>
lu::HostBatch through_staging(const Batch& batch) {
  const int64_t m = batch.m.value;
  const int64_t n = batch.n.value;
  const int64_t pivots = std::min(m, n);
  const bool inverts = batch.routine == Batch::Routine::getri;
  const auto pivots_of = [](const Batch& owner, int64_t i) {
    return static_cast<Int*>(owner.ipiv.data) + i * owner.ipiv.stride;
  };
  const auto load = [=](const Batch& staged, int64_t first) {
    copy_operand<T>(batch.a, first, staged.a, 0, staged.count, m, n);
    if (!inverts) copy_operand<T>(batch.b, first, staged.b, 0, staged.count, n, batch.nrhs.value);
    for (int64_t i = 0; i < staged.count && !batch.factors(); ++i)
      std::copy_n(pivots_of(batch, first + i), pivots, pivots_of(staged, i));
  };
  const auto store = [=](const Batch& staged, int64_t first) {
    if (batch.factors()) {
      copy_operand<T>(staged.a, 0, batch.a, first, staged.count, m, n);
      std::copy_n(pivots_of(staged, 0), staged.count * pivots, pivots_of(batch, first));
    }
    const std::span infos(static_cast<const Int*>(staged.info.data), staged.count);
    std::ranges::copy(infos, static_cast<Int*>(batch.info.data) + first);
    for (int64_t begin = 0, end = 0; begin < staged.count; begin = end + 1) {  // a failed member keeps its B
      for (end = begin; end < staged.count && infos[end] == 0;) ++end;
      copy_operand<T>(staged.b, begin, batch.b, first + begin, end - begin, n, batch.nrhs.value);
    }
  };
  return {.batch = batch, .returns_factors = batch.factors(), .load = load, .store = store};
}

/// Returns the member's info.
template <class T>
Int run_single_call(const Batch& batch, char trans, const kernels::Member<T>& p) {
  const auto lda = static_cast<Int>(p.lda);
  const auto ldb = static_cast<Int>(p.ldb);
  auto* const ipiv = static_cast<Int*>(p.ipiv.data);
  Int info = 0;
  if (batch.factors() && p.nrhs == 0) return CALL_IN_T(getrf, p.m, p.n, p.a, lda, ipiv, &info);
  if (batch.factors()) return CALL_IN_T(gesv, p.n, p.nrhs, p.a, lda, ipiv, p.b, ldb, &info);
  if (p.nrhs == 0) return 0;
  if (!are_in_range(ipiv, p.n)) return -batch.ipiv.argument;
  if (batch.routine == Batch::Routine::getrs)
    return CALL_IN_T(getrs, trans, p.n, p.nrhs, p.a, lda, ipiv, p.b, ldb, &info);
  for (Int i = 0; i < p.n; ++i) {
    if (p.a[i + i * p.lda] == T(0)) return i + 1;
  }
  host::copy_members<T>({p.a, 1, p.n, p.n, 1, p.lda}, 0, {p.b, 1, p.n, p.n, 1, p.ldb}, 0, 1);
  return CALL_IN_T(getri, p.n, p.b, ldb, ipiv, &info);
}

template <class T>
Int run_host_batch(const char* name, BatchArguments arguments, Int* info, int64_t count) {
  arguments.memory = Memory::host;
  const Routine routine =
      std::array{Routine::getrf, Routine::getrs, Routine::gesv, Routine::getri}[static_cast<size_t>(arguments.routine)];
  const int64_t n = arguments.n.value;
  const Problem problem{routine,
                        tuning::precision<T>,
                        routine == Routine::getrf ? arguments.m.value : n,
                        n,
                        routine == Routine::getri ? n : arguments.nrhs.value,
                        count};
  return logged_batch(name, nullptr, arguments, count, [&](Call& call) {
    call.place_host_batch(problem);
    const Batch batch = check_batch(call, arguments, info, count, tuning::precision<T>, Element::of<T>());
    if (count == 0 || runtime::offload_batch(call, through_staging<T>(batch))) return;
    call.run_on_cpu([&] {
      if (call.is_cpu_batch(problem, /*is_one_matrix=*/false)) {
        host::run_batch(batch);
        return 0;
      }
      UsedHandle handle;
      handle.settings.progress = nullptr;
      for (int64_t i = 0; i < count; ++i) info[i] = run_single_call(batch, arguments.trans, batch.member<T>(i));
      return 0;
    });
  });
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;
using BatchRoutine = getrf::Batch::Routine;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_CALLS(P, T)                                                                                             \
  Int getrf_##P##getrf_strided_host(Int m, Int n, T* A, Int lda, int64_t strideA, Int* ipiv, Int* info,                \
                                    int64_t count) {                                                                   \
    return run_host_batch<T>(                                                                                          \
        __func__,                                                                                                      \
        {.routine = BatchRoutine::getrf, .m = {m}, .n = {n}, .a = strided("dA", A, lda, strideA), .ipiv = ipiv}, info, \
        count);                                                                                                        \
  }                                                                                                                    \
  Int getrf_##P##getrs_strided_host(char trans, Int n, Int nrhs, const T* A, Int lda, int64_t strideA,                 \
                                    const Int* ipiv, T* B, Int ldb, int64_t strideB, Int* info, int64_t count) {       \
    return run_host_batch<T>(__func__,                                                                                 \
                             {.routine = BatchRoutine::getrs,                                                          \
                              .trans = trans,                                                                          \
                              .n = {n},                                                                                \
                              .nrhs = {nrhs},                                                                          \
                              .a = strided("dA", A, lda, strideA),                                                     \
                              .ipiv = ipiv,                                                                            \
                              .b = strided("dB", B, ldb, strideB)},                                                    \
                             info, count);                                                                             \
  }                                                                                                                    \
  Int getrf_##P##gesv_strided_host(Int n, Int nrhs, T* A, Int lda, int64_t strideA, Int* ipiv, T* B, Int ldb,          \
                                   int64_t strideB, Int* info, int64_t count) {                                        \
    return run_host_batch<T>(__func__,                                                                                 \
                             {.routine = BatchRoutine::gesv,                                                           \
                              .n = {n},                                                                                \
                              .nrhs = {nrhs},                                                                          \
                              .a = strided("dA", A, lda, strideA),                                                     \
                              .ipiv = ipiv,                                                                            \
                              .b = strided("dB", B, ldb, strideB)},                                                    \
                             info, count);                                                                             \
  }                                                                                                                    \
  Int getrf_##P##getri_strided_host(Int n, const T* A, Int lda, int64_t strideA, const Int* ipiv, T* Ainv, Int ldainv, \
                                    int64_t strideAinv, Int* info, int64_t count) {                                    \
    return run_host_batch<T>(__func__,                                                                                 \
                             {.routine = BatchRoutine::getri,                                                          \
                              .n = {n},                                                                                \
                              .a = strided("dA", A, lda, strideA),                                                     \
                              .ipiv = ipiv,                                                                            \
                              .b = strided("dAinv", Ainv, ldainv, strideAinv)},                                        \
                             info, count);                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float)
DEFINE_CALLS(d, double)
DEFINE_CALLS(c, getrf_complex_float)
DEFINE_CALLS(z, getrf_complex_double)
