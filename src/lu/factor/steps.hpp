#pragma once

#include <span>
#include <vector>

#include "backend/tuning.hpp"
#include "lu/layout.hpp"
#include "lu/options.hpp"

// The plan of a factorization. It follows from sizes and properties alone, never from timing.
namespace getrf::lu {

/// One panel, and the update that follows from it.
struct Step {
  static constexpr int shared = -1;  ///< the owner of a panel that spans several block columns

  Range columns;
  int owner = 0;
  int parity = 0;              ///< which of each pair of events and buffers the step uses
  bool urgent = false;         ///< the panel takes longer than the update beside it
  bool one_product = false;    ///< as in tuning::WidthRule
  std::vector<Step> pieces{};  ///< of a shared panel, each with one owner
  int64_t offset = 0;          ///< of a piece, from the first column of its shared panel
};

/// What decides the widths of the panels.
struct Widths {
  const tuning::Getrf& table;
  std::span<const tuning::WidthRule> integer;
  int64_t nb = 0;  ///< if not 0, this does
};

/// Cuts the first min(m, n) columns into panels, none with two owners.
std::vector<Step> plan_steps(int64_t m, int64_t n, int64_t element_bytes, const BlockCyclic& layout,
                             const Widths& widths);

/// Joins steps into shared panels, where integer products or `nb` ask for wider ones than a block column. If the matrix
/// is `uploading`, the first is wide too, since only its update overlaps that.
std::vector<Step> share_panels(std::span<const Step> steps, int64_t m, int64_t n, const Widths& widths, bool uploading);

/// The panels within `slab` of a reproducible factorization, counted from its first column. They follow from the whole
/// matrix's m and n, its block width and the precision's position in the tables, on any device.
std::vector<Step> plan_reproducible_steps(int64_t m, int64_t n, int64_t nb, size_t precision, Range slab,
                                          const BlockCyclic& layout);

/// The steps with each shared one replaced by its pieces.
std::vector<Step> owned_steps(std::span<const Step> steps);

int64_t widest_of(std::span<const Step> steps);

/// The options with a definite place for the panels of a matrix that has this many pivots and owners.
Options place_panels(Options options, const tuning::Getrf& table, int64_t pivots, int owners);

/// The block-cyclic width for several devices.
int64_t suggested_nb(int64_t m, int64_t n, const tuning::Getrf& table);

/// The same without starting a device, and so for the fastest.
template <class T>
int64_t suggested_nb(int64_t m, int64_t n) {
  return suggested_nb(m, n, tuning::hopper[tuning::precision<T>]);
}

}  // namespace getrf::lu
