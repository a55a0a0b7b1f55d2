// A stack on a device is packed there, and then runs as a batch.
#include "api/device_stack.hpp"

#include "api/nested_calls.hpp"
#include "api/routine.hpp"
#include "api/stack_members.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

/// Describes the copy of a stack on a device. What has too many axes for one launch is enqueued here, in parts.
template <class T>
kernels::PackingCopy packing(Call& frame, const Stack& from, T* to) {
  if (from.empty()) return {};
  kernels::PackingCopy copy{from.data, to, from.count, from.m, from.n, from.row_stride, from.column_stride, 0};
  for (size_t axis = 0; axis < from.shape.size(); ++axis) {
    const int64_t size = from.shape[axis], stride = from.strides[axis];
    if (size == 1) continue;
    if (copy.axes == 0 || copy.strides[copy.axes - 1] != size * stride) {
      if (copy.axes == copy.most_axes) {
        Stack part{from.data,
                   from.count / from.shape[0],
                   from.m,
                   from.n,
                   from.row_stride,
                   from.column_stride,
                   from.shape.subspan(1),
                   from.strides.subspan(1)};
        for (int64_t i = 0; i < from.shape[0]; ++i) {
          part.data = static_cast<T*>(from.data) + i * from.strides[0];
          frame.enqueue(Staging{tuning::precision<T>, packing(frame, part, to + i * part.count * part.m * part.n)});
        }
        return {};
      }
      copy.shape[copy.axes++] = 1;
    }
    copy.shape[copy.axes - 1] *= size;
    copy.strides[copy.axes - 1] = stride;
  }
  if (copy.axes == 0) copy.strides[copy.axes++] = from.m * from.n;
  return copy;
}

/// Where the members of a stack on a device are worked on: in the caller's arrays, or else in one new allocation.
template <class T>
Members<T> members_on_device(const StackCall& call, const Problem& problem) {
  const Stack& kept = call.lu ? *call.lu : call.a;
  const bool has_lu = call.ipiv != nullptr && kept.is_packed();
  const bool has_ipiv = works_in_ipiv(call);
  const bool has_info = call.info != nullptr || call.is_factored;
  // A broadcast stack can be of any size.
  if (!call.a.empty() && problem.count > most_bytes / int64_t{sizeof(T)} / problem.m / problem.n)
    throw Error(GETRF_ERROR_DEVICE_MEMORY, "the stack is larger than any memory");
  const int64_t lu_bytes = has_lu ? 0 : problem.count * problem.m * problem.n * sizeof(T);
  const int64_t pivots = has_ipiv ? 0 : problem.count * std::min(problem.m, problem.n);
  const int64_t bytes = lu_bytes + (pivots + (has_info ? 0 : problem.count)) * sizeof(Int);
  auto* const memory = static_cast<std::byte*>(bytes > 0 ? call.allocate(bytes) : nullptr);
  if (bytes > 0 && memory == nullptr)
    throw Error(GETRF_ERROR_DEVICE_MEMORY, "too little device memory for the factors");
  Int* const integers = reinterpret_cast<Int*>(memory + lu_bytes);
  return {problem.count, has_lu ? static_cast<T*>(kept.data) : reinterpret_cast<T*>(memory),
          has_ipiv ? call.ipiv : integers, has_info ? call.info : integers + pivots, static_cast<T*>(call.x.data)};
}

/// Only the blocking calls report. Returns false, and has done nothing, if the members are a batch for the kernels.
template <class T>
bool factor_and_report(Call& frame, const StackCall& call, const Batch& batch) {
  if (frame.is_captured() ||
      !frame.goes_one_by_one(batch, frame.placement.start().front()->properties(), batch.count == 1)) {
    return false;
  }
  UsedHandle handle;
  use_device_of(call, handle);
  const Members<T> p = Members<T>::of(batch);
  const auto m = static_cast<Int>(batch.m.value);
  const auto n = static_cast<Int>(batch.n.value);
  for (int64_t i = 0; i < p.count; ++i) {
    handle.settings.progress = [&, i](double part) { tell_progress(call, i, i + 1, part); };
    Int info = 0;
    CALL_IN_T(getrf_gpu, m, n, p.lu + i * m * n, m, p.ipiv + i * std::min(m, n), &info);
    must_succeed(getrf_set_matrix(1, 1, sizeof info, &info, 1, p.info + i, 1));
  }
  return true;
}

template <class T>
Int enqueue_stack(Call& frame, const StackCall& call, const Problem& problem, int64_t& singular) {
  if (std::max({problem.m, problem.n, problem.nrhs}) > Batch::largest_size)
    throw std::length_error("a matrix has more than 2^30 rows or columns");
  const Members<T> p = members_on_device<T>(call, problem);
  frame.place_by(!call.a.empty() ? call.a.data : call.is_factored ? call.values : p.info);
  const auto batch_of = [&](Routine routine) {
    Batch batch = p.batch(problem, routine, call.trans, frame.settings());
    if (!batch.factors()) batch.info.data = nullptr;  // so that a failure shows in X
    return batch;
  };
  const auto enqueue = [&](Routine routine) { frame.enqueue(batch_of(routine), p.count == 1); };
  const auto shift_pivots = [&](int addend) {
    const int64_t count = call.pivots_from_zero ? p.count * std::min(problem.m, problem.n) : 0;
    return Staging::Pivots{{call.ipiv, sizeof(Int)}, {p.ipiv, sizeof(Int)}, count, addend};
  };

  Staging operands{tuning::precision<T>};
  if (p.lu != call.a.data) operands.a = packing(frame, call.a, p.lu);
  if (call.b) operands.b = packing(frame, *call.b, p.x);
  if (call.is_factored) operands.pivots = shift_pivots(1);
  frame.enqueue(operands);

  const bool checks = call.checks && !call.is_factored && !frame.is_captured();
  const bool is_factored =
      call.is_factored || (call.progress && factor_and_report<T>(frame, call, batch_of(Routine::getrf)));
  if (!is_factored && checks && call.task == Task::solve) {
    enqueue(Routine::gesv);  // which leaves a singular member's B
  } else {
    if (!is_factored) enqueue(Routine::getrf);
    if (!call.x.empty()) enqueue(call.task == Task::invert ? Routine::getri : Routine::getrs);
  }
  if (call.task == Task::determinants) frame.enqueue(p.determinants(call, 0));
  Staging results = gradient_of(call, problem);
  if (!call.is_factored) results.pivots = shift_pivots(-1);
  frame.enqueue(results);
  return checks ? frame.await_infos(p.info, p.count, singular) : 0;
}

}  // namespace

template <class T>
Int run_device_stack(const StackCall& call, const Problem& problem, int64_t& singular) {
  const bool only_reads = call.is_factored && call.task == Task::determinants;
  if (problem.count == 0 || (call.is_factored && !only_reads && call.x.empty())) return 0;
  getrf_handle handle{runtime::active_handle().settings};
  use_device_of(call, handle);
  const auto enqueue = [&](Call& frame) { return enqueue_stack<T>(frame, call, problem, singular); };
  if (only_reads || !handle.settings.log) return checked(&handle, enqueue);
  return logged(&handle, name_of(problem) + "_strided",
                {{"m", problem.m}, {"n", problem.n}, {"nrhs", problem.nrhs}, {"count", problem.count}}, enqueue);
}

#define INSTANTIATE(T) template Int run_device_stack<T>(const StackCall&, const Problem&, int64_t&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::api
