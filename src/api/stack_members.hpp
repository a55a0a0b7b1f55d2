// What the stacks in host memory and those on a device share.
#pragma once

#include <cmath>
#include <string>

#include "api/call.hpp"
#include "api/stack_calls.hpp"
#include "kernels/common/staging.hpp"

namespace getrf::api {

using Task = StackCall::Task;

inline std::pair<Batch::Routine, const char*> in_a_batch(Routine routine) {
  if (routine == Routine::getrf) return {Batch::Routine::getrf, "getrf"};
  if (routine == Routine::getrs) return {Batch::Routine::getrs, "getrs"};
  if (routine == Routine::gesv) return {Batch::Routine::gesv, "gesv"};
  return {Batch::Routine::getri, "getri"};
}

inline std::string name_of(const Problem& problem) {
  return std::string("getrf_").append(1, "sdcz"[problem.precision]).append(in_a_batch(problem.routine).second);
}

/// The members of a call that lie packed, with their pivots and right-hand sides.
template <class T>
struct Members {
  int64_t count;
  T* lu;
  Int* ipiv;
  Int* info;
  T* x;

  static Members of(const Batch& packed) {
    return {packed.count, static_cast<T*>(packed.a.data), static_cast<Int*>(packed.ipiv.data),
            static_cast<Int*>(packed.info.data), static_cast<T*>(packed.b.data)};
  }

  [[nodiscard]] Batch batch(const Problem& problem, Routine routine, char trans,
                            const runtime::Settings& settings) const {
    const auto matrices = [&](T* data, int64_t columns) {
      return Batch::Operand{data, problem.m * columns, false, 0, {std::max<int64_t>(1, problem.m), {}}};
    };
    Batch result;
    result.routine = in_a_batch(routine).first;
    result.precision = tuning::precision<T>;
    result.transposed = trans != 'N';
    result.conjugated = trans == 'C' && is_complex<T>;
    result.reproducible = settings.reproducible;
    result.m.value = problem.m;
    result.n.value = problem.n;
    result.nrhs.value = routine == Routine::getrf ? 0 : problem.nrhs;
    result.a = matrices(lu, problem.n);
    result.b = matrices(x, problem.nrhs);
    result.ipiv = {ipiv, std::min(problem.m, problem.n), false, 1, {}};
    result.info = {info, sizeof(Int)};
    result.count = count;
    return result;
  }

  /// They are members `first` and on of the call.
  [[nodiscard]] Determinants determinants(const StackCall& call, int64_t first) const {
    const int64_t scale_bytes = call.form == Determinants::Form::split ? sizeof(int32_t) : sizeof(Real<T>);
    void* const scales = call.scales != nullptr ? static_cast<std::byte*>(call.scales) + first * scale_bytes : nullptr;
    return {call.form, call.precision, call.a.n, count, lu, {ipiv, sizeof(Int)}, static_cast<T*>(call.values) + first,
            scales};
  }
};

inline bool works_in_ipiv(const StackCall& call) {
  return call.ipiv != nullptr && !(call.is_factored && call.pivots_from_zero);
}

inline Staging gradient_of(const StackCall& call, const Problem& problem) {
  const int64_t count = call.gradient != nullptr ? problem.count : 0;
  return {.precision = call.precision,
          .gradient = {call.x.data, call.solutions, call.gradient, count, problem.n, problem.nrhs}};
}

/// Tells the caller that `fraction` of the members first..last-1 is done.
inline void tell_progress(const StackCall& call, int64_t first, int64_t last, double fraction) {
  if (!call.progress) return;
  const runtime::CallbackScope scope;
  const auto all = static_cast<double>(call.a.count);
  call.progress(std::lerp(static_cast<double>(first) / all, static_cast<double>(last) / all, fraction));
}

}  // namespace getrf::api
