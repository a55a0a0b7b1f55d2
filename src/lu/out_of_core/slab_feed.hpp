#pragma once

#include "lu/factor/progress.hpp"
#include "lu/out_of_core/staged_copier.hpp"

namespace getrf::lu {

/// Consecutive columns of a host matrix, with all their rows, and their copy on the devices.
struct Slab {
  Range columns;
  int64_t element_bytes = 0;
  View<std::byte> on_host;
  BlockCyclic layout;  ///< counts from the slab's first column
  std::vector<View<std::byte>> parts;
  bool is_whole_matrix = false;
};

/// Overlaps a slab's copies with its factorization. Columns come in from the left as the steps near them, and rows go
/// back once no step will change them: those of U, and for a whole matrix on one device those of L with them. The steps
/// are those of the slab from its diagonal down.
class SlabFeed final : public Feed {
 public:
  SlabFeed(DeviceGroup& group, StagedCopier& copier, Progress& progress, Slab slab, int64_t piece_bytes);

  /// Orders the update streams after the arrival of the slab's first `count` columns.
  void upload_first(int64_t count);

  /// Once the devices' `updated` of this parity are reached, the slab's top `count` rows are final right of the
  /// diagonal.
  void top_is_final(int parity, int64_t count);

  /// Downloads what is not on the host yet. The devices must have finished.
  void download_rest();

  void start(const Step& first) override { upload_due(0, first.columns.end); }
  void advance(std::span<const Step> steps, size_t done, const Work& work) override;
  [[nodiscard]] int64_t present(int64_t /*n*/) const override { return present_; }

 private:
  struct Block {
    Range rows;
    Range columns;
  };

  /// Uploads the batches that are due with `factored` columns done, and at least the first `needed` columns. Returns
  /// the new ones.
  Range upload_due(int64_t factored, int64_t needed);
  void download_final_rows(const Step& enqueued);
  /// Whether so many rows and columns repay a copy of their own, and a wait.
  [[nodiscard]] bool is_worth_sending(int64_t rows, int64_t columns) const;
  /// The slab's first column that goes back with the rows above `row`.
  [[nodiscard]] int64_t column_of(int64_t row) const;
  void download(const Block& block);

  DeviceGroup& group_;
  StagedCopier& copier_;
  Progress& progress_;
  Slab slab_;
  int64_t piece_bytes_;
  int64_t height_;
  int64_t width_;
  bool sends_whole_rows_;
  std::vector<int64_t> swapped_{0};  ///< the rows up to which L is given its exchanges, each time
  int64_t present_ = 0;
  int64_t rows_sent_ = 0;
  Range last_step_;               ///< the columns that the step enqueued last works on
  std::vector<Block> left_over_;  ///< below and left of the rows that were sent
};

}  // namespace getrf::lu
