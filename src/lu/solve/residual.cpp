#include "lu/solve/residual.hpp"

#include "lu/host_vector.hpp"
#include "lu/products.hpp"
#include "lu/solve/getrs.hpp"

namespace getrf::lu {
namespace {

/// What subtract_product has in one memory.
template <class T>
struct ResidualOperands {
  View<T> x;
  View<T> r;
  View<Real<T>> w;

  [[nodiscard]] ResidualOperands like_these(Arena& arena) const {
    return {arena.take_matrix<T>(x.m, x.n), arena.take_matrix<T>(r.m, r.n), arena.take_matrix<Real<T>>(r.m, w.n)};
  }
  void copy_results(Stream& stream, const ResidualOperands& to) const {
    stream.copy(r, to.r);
    if (!w.empty()) stream.copy(w, to.w);
  }
};

/// Gives the operands to each device in turn, through the host, and calls work(device, operands) there.
template <class T, class Work>
void visit_devices(DeviceGroup& group, Workspace& workspace, int owners, const ResidualOperands<T>& first, Work work) {
  work(0, first);
  if (owners == 1) return;
  const ResidualOperands<T> on_host = first.like_these(workspace.pinned);
  if (!workspace.counting) {
    group[0].update->copy(first.x, on_host.x);
    first.copy_results(*group[0].update, on_host);
  }
  for (int i = 1; i < owners; ++i) {
    const ResidualOperands<T> here = first.like_these(workspace.device[i]);
    Stream& stream = *group[i].update;
    if (!workspace.counting) {
      group[i - 1].order(*group[i - 1].update, stream);
      stream.copy(on_host.x, here.x);
      on_host.copy_results(stream, here);
    }
    work(i, here);
    if (!workspace.counting) here.copy_results(stream, on_host);
  }
  if (workspace.counting) return;
  group[owners - 1].order(*group[owners - 1].update, *group[0].update);
  on_host.copy_results(*group[0].update, first);
  group.synchronize_updates();  // the host may write to that pinned memory next
}

template <class T, class F>
void correct_with(DeviceGroup& group, Workspace& workspace, Op op, const Factors<F>& factors, View<T> r,
                  const std::vector<Real<T>>& scales, View<T> x, const Options& options) {
  const Scratch scratch(workspace);
  const View<F> correction = workspace.device[0].take_matrix<F>(r.m, r.n);
  auto* const before = workspace.device[0].take<Real<T>>(2 * r.n);
  const Scales<T> in{.columns = before};
  const Scales<T> out{.columns = before + r.n, .add = true};
  Stream& stream = *group[0].update;
  Elementwise<T>& kernels = stream.kernels<T>().elementwise();
  if (!workspace.counting) {
    upload(stream, scales, as_column(before, 2 * r.n));
    if constexpr (std::is_same_v<T, F>) kernels.scale(in, r, correction);
    if constexpr (!std::is_same_v<T, F>) kernels.to_single(in, r, correction);
  }
  solve(group, workspace, op, factors, correction, options);
  if (workspace.counting) return;
  if constexpr (std::is_same_v<T, F>) kernels.scale(out, correction, x);
  if constexpr (!std::is_same_v<T, F>) kernels.from_single(out, correction, x);
}

}  // namespace

template <class T>
void subtract_product(DeviceGroup& group, Workspace& workspace, Op op, const DistributedMatrix<T>& a, View<T> x,
                      View<T> r, View<Real<T>> w, const Options& options) {
  using R = Real<T>;
  const Scratch scratch(workspace);
  const bool fused = x.n <= (w.empty() ? 1 : tuning::residual_fused_columns);
  const int64_t width = std::clamp<int64_t>(tuning::staging_bytes / (a.m * int64_t{sizeof(R)}), 1, a.n);
  const int64_t depth = op == Op::none ? a.layout.run_length(0, a.n) : a.m;
  const Products<T> products(group, workspace, options, {r.m, fused ? 0 : x.n, depth, op}, Multiplying::update);
  const Products<R> real_products(group, workspace, options, {}, Multiplying::update);
  visit_devices<T>(group, workspace, a.layout.owners, {x, r, w}, [&](int device, const ResidualOperands<T>& here) {
    const View<R> abs_x = workspace.device[device].take_matrix<R>(x.m, fused ? 0 : w.n);
    const View<R> abs_a = workspace.device[device].take_matrix<R>(a.m, abs_x.empty() ? 0 : width);
    if (workspace.counting) return;
    Stream& stream = *group[device].update;
    Elementwise<T>& kernels = stream.kernels<T>().elementwise();
    kernels.magnitudes(-1, here.x.columns({0, abs_x.n}), abs_x);  // negative, since products subtract
    // A block column meets some rows of X and all of R, or if transposed, all of X and some rows of R.
    const auto inner = [&](Range run) { return op == Op::none ? run : Range{0, a.m}; };
    const auto outer = [&](Range run) { return op == Op::none ? Range{0, a.m} : run; };
    for_each_block_column(a, device, [&](Range run, View<T> columns) {
      for (int64_t j = 0; j < x.n && fused; ++j) {
        const int64_t top = outer(run).begin;
        kernels.residual(op, columns, &here.x(inner(run).begin, j), &here.r(top, j),
                         w.empty() ? nullptr : &here.w(top, j));
      }
      if (!fused) products.gemm(stream, op, columns, here.x.rows(inner(run)), here.r.rows(outer(run)));
      for (int64_t k = 0; k < run.size() && !abs_a.empty(); k += width) {
        const View<R> block = abs_a.columns({0, std::min(width, run.size() - k)});
        const Range piece{run.begin + k, run.begin + k + block.n};
        kernels.magnitudes(1, columns.columns({k, k + block.n}), block);
        real_products.gemm(stream, op == Op::none ? op : Op::transpose, block, abs_x.rows(inner(piece)),
                           here.w.rows(outer(piece)));
      }
    });
  });
}

template <class T>
void add_correction(DeviceGroup& group, Workspace& workspace, Op op, const System<T>& system, View<T> r,
                    const std::vector<Real<T>>& sizes, View<T> x, const Options& options) {
  // A residual near sqrt(|A|) leaves it and the correction equally far from the ends of the range.
  const auto target = static_cast<Real<T>>(std::sqrt(system.norms.infinity));
  std::vector<Real<T>> scales(2 * r.n);
  for (int64_t j = 0; j < std::ssize(sizes); ++j) {
    if (sizes[j] == 0) continue;
    scales[j] = system.is_single() ? power_of_two_reciprocal(sizes[j] / target) : 1;
    scales[r.n + j] = 1 / scales[j];
  }
  system.with_factors([&](const auto& factors) { correct_with(group, workspace, op, factors, r, scales, x, options); });
}

#define INSTANTIATE(T)                                                                                               \
  template void subtract_product(DeviceGroup&, Workspace&, Op, const DistributedMatrix<T>&, View<T>, View<T>,        \
                                 View<Real<T>>, const Options&);                                                     \
  template void add_correction(DeviceGroup&, Workspace&, Op, const System<T>&, View<T>, const std::vector<Real<T>>&, \
                               View<T>, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
