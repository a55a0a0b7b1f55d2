#pragma once

#include "backend/backend.hpp"
#include "kernels/band/band.hpp"

// What Stream and Kernels offer for bands, on the calling thread and the threads it may use. None of it calls the BLAS.
namespace getrf::host {

void run_bands(const BandBatch& batch);

template <class T>
void move_band_block(BandMove move, Band<T> band, int64_t row, int64_t column, Pivots pivots, View<T> dense);

template <class T>
void clear_fill_in(Band<T> band);

}  // namespace getrf::host
