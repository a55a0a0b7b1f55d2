#include "lu/batched/member.hpp"

#include <array>

#include "kernels/batched/member_copy.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/results.hpp"
#include "lu/solve/getri.hpp"
#include "lu/solve/getrs.hpp"

namespace getrf::lu {
namespace {

/// Whether the host knows where each member lies, and all are aligned alike: that chooses kernels, and so the bits.
template <class T>
bool works_in_place(const Batch& batch) {
  if (batch.a.pointers) return false;
  // getri then works in X, which must be aligned, and which a member that fails leaves with no meaning.
  const bool inverts = batch.routine == Batch::Routine::getri;
  if (inverts && (batch.info.data != nullptr || reinterpret_cast<uintptr_t>(batch.b.data) % sizeof(T) != 0))
    return false;
  const Batch::Operand& a = inverts ? batch.b : batch.a;
  const int64_t ld = a.ld.value;
  return batch.count == 1 || a.stride % std::min<int64_t>(ld & -ld, Arena::alignment / sizeof(T)) == 0;
}

/// `found` is where info goes.
template <class T>
void run_routine(DeviceGroup& group, Workspace& workspace, const Batch& batch, const kernels::Member<T>& p, void* found,
                 Options options) {
  options.pivoting = batch.pivoting ? Pivoting::partial : Pivoting::none;
  const auto a = DistributedMatrix<T>::whole({p.a, p.m, p.n, p.lda});
  const Ipiv ipiv{p.ipiv.data, p.ipiv.width, 0};
  const Factors<T> factors = batch.factors() ? factor(group, workspace, a, options)
                                             : import_factors(group, workspace, a, ipiv, -batch.ipiv.argument);
  if (batch.routine == Batch::Routine::getri) {
    invert(group, workspace, factors, options, /*waits=*/false);
  } else if (p.nrhs > 0) {
    const Op op = batch.conjugated ? Op::conjugate_transpose : batch.transposed ? Op::transpose : Op::none;
    solve(group, workspace, op, factors, View<T>{p.b, p.n, p.nrhs, p.ldb}, options);
  }
  export_results(group, workspace, factors.on_device.front(), batch.factors() ? ipiv : Ipiv{}, found, batch.info.width);
}

template <class T>
void enqueue_member_of(DeviceGroup& group, Workspace& workspace, const Batch& batch, int64_t index,
                       const Options& options) {
  const Scratch scratch(workspace);
  const int width = batch.info.width;
  if (works_in_place<T>(batch)) {
    const bool has_info = batch.info.data != nullptr;
    void* const info = has_info ? static_cast<std::byte*>(batch.info.data) + index * width
                                : workspace.device[0].take<std::byte>(width);
    kernels::Member<T> p = batch.member<T>(index);
    if (batch.routine == Batch::Routine::getri) {
      if (!workspace.counting) group[0].update->copy<T>({p.a, p.n, p.n, p.lda}, {p.b, p.n, p.n, p.ldb});
      p.a = p.b;
      p.lda = p.ldb;
    }
    run_routine(group, workspace, batch, p, info, options);
    if (has_info || workspace.counting) return;
    // There is nothing to copy, but a member with a bad pivot gets its NaNs.
    const int64_t first_column = batch.routine == Batch::Routine::getri ? 0 : p.n;
    return group[0].update->copy_member(batch,
                                        {index, true, p.a, p.lda, p.b, p.ldb, p.ipiv, {info, width}, first_column});
  }
  Arena& arena = workspace.device[0];
  const View<T> a = arena.take_matrix<T>(batch.m.value, batch.n.value);
  const View<T> b = arena.take_matrix<T>(a.m, kernels::MemberCopy::columns(batch) - a.n);
  const kernels::Integers ipiv{batch.pivoting ? arena.take<int64_t>(std::min(a.m, a.n)) : nullptr, batch.pivot_bytes()};
  kernels::MemberCopy copy{index, false, a.data, a.ld, b.data, b.ld, ipiv, {arena.take<int64_t>(1), width}};
  if (!workspace.counting) group[0].update->copy_member(batch, copy);
  const auto size = [](int64_t value) { return static_cast<int>(value); };
  run_routine<T>(group, workspace, batch, {size(a.m), size(a.n), size(b.n), 0, a.data, a.ld, b.data, b.ld, ipiv},
                 copy.info.data, options);
  copy.back = true;
  if (!workspace.counting) group[0].update->copy_member(batch, copy);
}

}  // namespace

void enqueue_member(DeviceGroup& group, Workspace& workspace, const Batch& batch, int64_t index,
                    const Options& options) {
  std::array{enqueue_member_of<float>, enqueue_member_of<double>, enqueue_member_of<std::complex<float>>,
             enqueue_member_of<std::complex<double>>}[batch.precision](group, workspace, batch, index, options);
}

}  // namespace getrf::lu
