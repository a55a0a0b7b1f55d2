#pragma once

#include <functional>

#include "kernels/kernels.hpp"

// C -= A B by exact products of 8-bit integers. The conventions are those of kernels.hpp.
namespace getrf::kernels {

/// Enqueues sums = transpose(a) b, for packed matrices whose sizes are multiples of 128.
using Int8Gemm = std::function<void(Matrix<const std::int8_t> a, Matrix<const std::int8_t> b, std::int32_t* sums)>;

struct IntegerGemm {
  std::span<std::byte> workspace;  ///< aligned to 256 bytes. Its size changes the speed, never the bits
  int64_t* tally;                  ///< gains m n k for each block of C that takes the integer product
  bool guarded;
  /// Where this is set, only kernels that run on any card are used. It has to be, unless has_int8_gemm.
  Int8Gemm library;
  int64_t block_depth;    ///< a block of our INT8 kernel ends after tiles of this total depth, to let a panel in
  int64_t chunk_columns;  ///< of C, until the workspace holds all of A; a multiple of 256
  bool by_column;         ///< no column of B or C has a say in the bits of another
  /// If set, this is called once the work on the first columns of C is enqueued, before that on the others.
  std::function<void()> first_enqueued;
  int64_t first_columns;
  /// If set, this is called once before B or C is read, when the first residues of A are enqueued.
  std::function<void()> await_b_and_c;
};

/// Whether the current device runs our own INT8 kernel.
cudaError_t has_int8_gemm(bool& answer);

/// The workspace with which integer_gemm works on chunks of C of up to this side.
template <class T>
int64_t integer_gemm_workspace(int64_t m, int64_t n, int64_t k, int64_t side);

template <class T>
cudaError_t integer_gemm(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c, const IntegerGemm& how);

}  // namespace getrf::kernels
