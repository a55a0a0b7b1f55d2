#pragma once

#include "backend/backend.hpp"
#include "kernels/band/band.hpp"

// What Stream and Kernels offer for bands, on the calling thread. None of it calls the BLAS.
namespace getrf::host {

/// Works on one member, and returns its info.
template <class T>
int64_t run_band(const Batch& batch, int64_t index);

template <class T>
void move_band_block(BandMove move, Band<T> band, int64_t row, int64_t column, Pivots pivots, View<T> dense);

template <class T>
void clear_fill_in(Band<T> band);

}  // namespace getrf::host
