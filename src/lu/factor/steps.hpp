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
  Range columns;
  int owner = 0;
  int parity = 0;       ///< which of each pair of events and buffers the step uses
  bool urgent = false;  ///< the panel takes longer than the update beside it
};

/// Cuts the first min(m, n) columns into panels, none with two owners: nb wide, or as the tables say if nb is 0.
std::vector<Step> plan_steps(int64_t m, int64_t n, int64_t element_bytes, const BlockCyclic& layout, int64_t nb,
                             const tuning::Getrf& table, std::span<const tuning::WidthRule> integer_widths);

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
