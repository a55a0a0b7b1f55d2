#pragma once

#include "kernels/kernels.hpp"

// The launchers that solves with the factors need, under the rules of kernels.hpp.
namespace getrf::kernels {

/// How a square matrix is read as a triangular one.
struct TriangleForm {
  bool upper;  ///< the upper triangle with its diagonal; else the lower with ones there
  bool transposed;
  bool conjugated;
};

/// The order up to which one call of trsm is better than halving the triangle around a matrix product.
template <class T>
int64_t largest_trsm(const Queue& queue, int64_t columns);

/// B = inv(the triangle) B, in one launch, at any size.
template <class T>
cudaError_t trsm(const Queue& queue, TriangleForm form, Matrix<const T> a, Matrix<T> b);

inline constexpr int64_t largest_wide_trsm = 512;
inline constexpr int64_t widest_wide_laswp_trsm = 256;

/// trsm and laswp_trsm for many columns, on Hopper's FP64 tensor cores. A column's bits do not depend on the others.
template <class T>
cudaError_t wide_trsm(const Queue& queue, TriangleForm form, Matrix<const T> a, Matrix<T> b);
template <class T>
cudaError_t wide_laswp_trsm(const Queue& queue, Exchanges exchanges, Matrix<const T> l, Matrix<T> a);

/// Reads 1-based pivots of `width` bytes. *info becomes 0, or `bad_pivots` if one lies outside 1..count.
cudaError_t import_pivots(const Queue& queue, const void* ipiv, int width, Exchanges pivots, int64_t* info,
                          int64_t bad_pivots);

/// Row i of P B is row order[i] of B, for pivots that may name any row. If *info is not 0, all of `order` becomes -1.
cudaError_t order_rows(const Queue& queue, Exchanges pivots, const int64_t* info, int64_t* order);

/// Which index of a copy goes through the order.
enum class Indirect { none, source_row, target_row, target_column };

/// Copies, unless the order is all -1. The matrices need be aligned only to their real type.
template <class T>
cudaError_t permute(const Queue& queue, Indirect indirect, const int64_t* order, Matrix<const T> from, Matrix<T> to);

template <class T>
cudaError_t transpose(const Queue& queue, bool conjugated, Matrix<const T> from, Matrix<T> to);

template <class T>
cudaError_t set_identity(const Queue& queue, Matrix<T> a);

}  // namespace getrf::kernels
