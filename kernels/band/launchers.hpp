#pragma once

#include "kernels/band/band.hpp"
#include "kernels/kernels.hpp"

// The launchers of the kernels for bands, under the rules of kernels.hpp. A band and the right-hand sides of a batch
// need be aligned only to their real type.
namespace getrf::kernels {

/// Of one launch. Beyond these, a block takes several members or right-hand sides in turn.
inline constexpr int64_t most_band_blocks = 1 << 20;

/// Writes each member's factors, pivots and info. One block takes a member.
template <class T>
cudaError_t factor_wide_bands(const Queue& queue, const Batch& batch);

/// The same, and faster, for a shape that is narrow.
template <class T>
cudaError_t factor_narrow_bands(const Queue& queue, const Batch& batch);

/// gbtrs, or the second half of gbsv. One block takes a right-hand side. Without a transpose it may take
/// many, `in_chunks`, which gives other bits, and is faster once they fill the device.
template <class T>
cudaError_t solve_bands(const Queue& queue, const Batch& batch, bool in_chunks);

/// As Kernels::move_band_block.
template <class T>
cudaError_t move_band_block(const Queue& queue, BandMove move, Band<T> band, int64_t row, int64_t column,
                            Exchanges exchanges, Matrix<T> dense);

template <class T>
cudaError_t clear_fill_in(const Queue& queue, Band<T> band);

/// A = inv(P) A
template <class T>
cudaError_t undo_laswp(const Queue& queue, Exchanges exchanges, Matrix<T> a);

}  // namespace getrf::kernels
