#pragma once

#include <complex>

#include "kernels/common/inverse_scales.hpp"
#include "kernels/kernels.hpp"

// The launchers behind backend/elementwise.hpp, which says what they do, under the rules of kernels.hpp.
namespace getrf::kernels {

template <class T>
using RealOf = decltype(std::real(T{}));

/// Computes in the wider of the two types, whose real type is R.
template <class R, class From, class To>
cudaError_t convert(const Queue& queue, const R* row_scales, const R* column_scales, bool add, Matrix<const From> from,
                    Matrix<To> to);

template <class T>
cudaError_t magnitudes(const Queue& queue, RealOf<T> factor, Matrix<const T> from, Matrix<RealOf<T>> to);

template <class T>
cudaError_t reduce(const Queue& queue, bool of_rows, bool moduli, int64_t diagonal, const RealOf<T>* row_weights,
                   Matrix<const T> a, RealOf<T>* sums, RealOf<T>* maxima);

template <class T>
cudaError_t residual(const Queue& queue, bool transposed, bool conjugated, Matrix<const T> a, const T* x, T* r,
                     RealOf<T>* w);

/// Stores three numbers for each column. w.data may be null.
template <class T>
cudaError_t measure_errors(const Queue& queue, Matrix<const T> x, Matrix<const T> r, Matrix<const RealOf<T>> w,
                           RealOf<T>* errors);

template <class T>
cudaError_t find_inverse_scales(const Queue& queue, Matrix<const T> u, T* probe, InverseScales<RealOf<T>> scales);

}  // namespace getrf::kernels
