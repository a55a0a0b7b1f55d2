// Right-looking blocked LU of a band, with a look-ahead of one panel, by the kernels for dense matrices.
//
//      k    k+w      k+kv  k+w+kv
//      +-----+---------+-----+        A step's panel and its corner each have a triangle outside the band, where the
//      |     |         |\  0 |        storage holds other columns. So they are worked on in dense copies. The columns
//      |     |   in    |  \  |        between them lie wholly in the band, and are updated in place.
//      |panel|  place  |     |
//      |\    |         | cor-|
//      | 0 \ |         | ner |
//      +-----+---------+-----+
#include "lu/band/band.hpp"

#include <algorithm>

#include "lu/factor/panel.hpp"
#include "lu/operand.hpp"
#include "lu/results.hpp"

namespace getrf::lu {
namespace {

template <class T>
class BandFactorization {
 public:
  BandFactorization(DeviceGroup& group, Workspace& workspace, Band<T> a, int64_t width, const Options& options)
      : group_(group),
        streams_(group[0]),
        a_(a),
        width_(std::min(width, a.pivots())),
        height_(a.end_of_column(width_ - 1)),
        update_(group, workspace, options, {height_, a.kv, width_}, Multiplying::update_and_panel),
        panels_(group, workspace, update_, height_, width_, options),
        found_{workspace.device[0].take_pivots(a.pivots()), workspace.device[0].take<int64_t>(1)} {
    for (View<T>& copy : panel_copies_) copy = workspace.device[0].take_matrix<T>(height_, width_);
    for (View<T>& copy : corner_copies_) copy = workspace.device[0].take_matrix<T>(height_, width_);
  }

  [[nodiscard]] const PivotsAndInfo& found() const { return found_; }

  void enqueue() {
    Stream& update = *streams_.update;
    Stream& panel = *streams_.panel;
    update.kernels<T>().clear_fill_in(a_);
    update.set_zero(one(found_.info).bytes());
    streams_.order(update, panel);
    factor_panel(step_at(0));
    for (int64_t k = 0; k < a_.pivots(); k += width_) {
      const Step step = step_at(k);
      const Step next = step_at(step.columns.end);
      const Range right{step.columns.end, reach_after(step)};
      // The CPU does one thing at a time, so there a look-ahead would only cut the products up.
      const int64_t ahead = group_.properties().is_cpu() ? right.end : std::min(next.columns.end, right.end);
      if (k > 0) panel.wait(*streams_.updated[1 - step.parity]);
      apply(panel, corner_copies_[0], step, {right.begin, ahead});
      if (!next.columns.empty()) factor_panel(next);

      update.wait(*streams_.panel_ready[step.parity]);
      apply(update, corner_copies_[1], step, {ahead, right.end});
      update.kernels<T>().move_band_block(BandMove::store, a_, k, k, step.pivots, step.panel);
      // info = the first i with U(i, i) = 0
      update.kernels<T>().find_zero_pivot(step.panel, k, found_.info);
      update.record(*streams_.updated[step.parity]);
    }
    streams_.order(panel, update);
  }

 private:
  struct Step {
    Range columns;
    Pivots pivots;
    int64_t parity;
    View<T> panel;  ///< the dense copy, from the diagonal down
  };

  /// After the last step, it has no columns.
  [[nodiscard]] Step step_at(int64_t k) const {
    const Range columns{k, std::min(k + width_, a_.pivots())};
    const int64_t parity = k / width_ % 2;
    return {columns, found_.pivots.slice(columns), parity,
            panel_copies_[parity].block({0, a_.end_of_column(columns.end - 1) - k}, {0, columns.size()})};
  }

  /// P(k) A(k:, k) = L(k:, k) U(k, k)
  void factor_panel(const Step& step) const {
    Stream& stream = *streams_.panel;
    stream.kernels<T>().move_band_block(BandMove::load, a_, step.columns.begin, step.columns.begin, {}, step.panel);
    // The panel sets the pace, so it takes its multiprocessors before the update beside it does.
    streams_.order(stream, *streams_.update);
    panels_.getrf(stream, step.panel, step.pivots);
    stream.record(*streams_.panel_ready[step.parity]);
  }

  /// The column before which the pivot rows end, up to this step's. Only the CPU can see its pivots without a wait.
  int64_t reach_after(const Step& step) {
    const int64_t lowest = group_.properties().is_cpu()
                               ? *std::max_element(step.pivots.rows, step.pivots.rows + step.pivots.count)
                               : a_.end_of_column(step.columns.end - 1) - 1;
    return reach_ = std::max(reach_, std::min(lowest + a_.ku + 1, a_.n));
  }

  void apply(Stream& stream, View<T> corner_copy, const Step& step, Range columns) const {
    const int64_t k = step.columns.begin;
    const auto update = [&](View<T> a) {
      // A(k:, j) = P(k) A(k:, j), then U(k, j) = inv(L(k, k)) A(k, j)
      update_.laswp_trsm(stream, step.panel, step.pivots, a, a.n);
      // A(k+1:, j) -= L(k+1:, k) U(k, j)
      update_.gemm(stream, step.panel, a, a.n);
    };
    // A band that the kernels cannot work on in place is all corner.
    const bool is_usable = is_usable_in_place(group_.properties(), Operand<T>{one(a_.data), false});
    const Range in_place{columns.begin, std::clamp(is_usable ? k + a_.kv + 1 : 0, columns.begin, columns.end)};
    if (!in_place.empty()) update({&a_(k, in_place.begin), step.panel.m, in_place.size(), a_.ld});
    for (int64_t j = in_place.end; j < columns.end; j += width_) {
      const View<T> corner = corner_copy.block({0, step.panel.m}, {0, std::min(width_, columns.end - j)});
      stream.kernels<T>().move_band_block(BandMove::load, a_, k, j, {}, corner);
      update(corner);
      stream.kernels<T>().move_band_block(BandMove::store, a_, k, j, {}, corner);
    }
  }

  DeviceGroup& group_;
  DeviceStreams& streams_;
  Band<T> a_;
  int64_t width_;
  int64_t height_;
  TrailingUpdate<T> update_;
  PanelFactorer<T> panels_;
  PivotsAndInfo found_;
  std::array<View<T>, 2> panel_copies_;   ///< by the step's parity
  std::array<View<T>, 2> corner_copies_;  ///< one for each stream
  int64_t reach_ = 0;
};

}  // namespace

template <class T>
void gbtrf(DeviceGroup& group, Workspace& workspace, const Batch& batch, int64_t index, int64_t width,
           const Options& options) {
  const Scratch scratch(workspace);
  const Band<T> a(batch, index);
  BandFactorization<T> factorization(group, workspace, a, width, options);
  if (workspace.counting) return;
  factorization.enqueue();
  export_results(group, workspace, factorization.found(), {a.ipiv.data, batch.info.width, 0},
                 static_cast<std::byte*>(batch.info.data) + index * batch.info.width, batch.info.width);
}

#define INSTANTIATE(T) template void gbtrf<T>(DeviceGroup&, Workspace&, const Batch&, int64_t, int64_t, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
