#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>

// The launchers of the library's own kernels. T is float, double or std::complex of either, aligned to its size. Each
// launches on the current device, takes no empty matrix, and returns the status of its launches.
namespace getrf::kernels {

using std::int64_t;

/// Column-major, in device memory.
template <class T>
struct Matrix {
  T* data;
  int64_t m;
  int64_t n;
  int64_t ld;
};

/// Row i of the matrix changes places with row rows[i] - first, which is not above it, for i = 0..count-1 in turn.
struct Exchanges {
  int64_t* rows;
  int64_t first;
  int64_t count;
};

/// What shapes the launches. The values are in the library's tuning table.
struct Tuning {
  // Our gemm beats cuBLAS's up to this depth, or this many multiplications. Beyond `gemm_deepest` it is never used,
  // since few tiles may then share a long inner index, which only cuBLAS splits.
  int64_t gemm_shallow;
  int64_t gemm_multiplies;
  int64_t gemm_deepest;
  int leaf_grid_blocks;           ///< beyond these, more rows for each thread take less of the device from the update
  int64_t laswp_moves_per_block;  ///< enough to pay for its plan, and few enough to let a waiting panel in soon
  int64_t staged_laswp_columns;   ///< of a block, likewise, where the exchanges are many
  int64_t trsm_fewest_tiles;      ///< of a triangle that is not halved
};

/// A stream, and what its kernels may count on.
struct Queue {
  cudaStream_t stream = nullptr;
  int multiprocessors = 0;
  int shared_bytes = 0;          ///< the most that one block can have
  int largest_cluster = 0;       ///< in blocks; 0 without clusters
  std::byte* scratch = nullptr;  ///< leaf_scratch_bytes, for this stream alone
  Tuning tuning{};
};

inline constexpr int64_t leaf_scratch_bytes = 512 << 10;

/// Fails if the build has no code for the current device. Otherwise sets the queue's shared_bytes and largest_cluster.
cudaError_t probe_device(Queue& queue);

/// The most columns that factor_in_registers takes at this height, or 0 if the rows do not fit.
template <class T>
int64_t widest_in_registers(const Queue& queue, int64_t rows);

/// P A = L U for a.n <= a.m in one launch: of a cluster if the queue has one that is large enough, else cooperative.
template <class T>
cudaError_t factor_in_registers(const Queue& queue, Matrix<T> a, Exchanges found, bool pivoting);

inline constexpr int64_t short_leaf_rows = 512;

/// The most columns that factor_short_leaf takes.
template <class T>
int64_t widest_short_leaf(const Queue& queue);

/// P A = L U for a.n <= a.m <= short_leaf_rows, in one cooperative launch.
template <class T>
cudaError_t factor_short_leaf(const Queue& queue, Matrix<T> a, Exchanges found, bool pivoting);

inline constexpr int64_t widest_in_memory = 8;

/// P A = L U at any height, with a pass over the matrix for each column.
template <class T>
cudaError_t factor_in_memory(const Queue& queue, Matrix<T> a, Exchanges found, bool pivoting);

template <class T>
cudaError_t laswp(const Queue& queue, Exchanges exchanges, Matrix<T> a);

template <class T>
inline constexpr int64_t widest_laswp_trsm = sizeof(T) > 8 ? 128 : 256;

/// Exchanges rows of A (l.n of them, or none), then solves its top rows with the unit lower triangle of l.
template <class T>
cudaError_t laswp_trsm(const Queue& queue, Exchanges exchanges, Matrix<const T> l, Matrix<T> a);

/// Whether gemm can run here, and is the faster: on complex, small, shallow or unaligned operands.
template <class T>
bool gemm_beats_cublas(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c);

/// C -= A B, where gemm_beats_cublas. Both are for double and double complex.
template <class T>
cudaError_t gemm(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c);

/// Columns that lack every exchange from `first_missing` on.
struct DeferredColumns {
  int64_t begin;
  int64_t count;
  int64_t first_missing;
};

/// The scratch for deferred_laswp on this many rows and lagging columns.
template <class T>
int64_t deferred_laswp_scratch(const Queue& queue, int64_t rows, int64_t columns);

/// Gives each group, in ascending order of `first_missing`, the exchanges that it lacks. `all.first` is 0.
template <class T>
cudaError_t deferred_laswp(const Queue& queue, Exchanges all, std::span<const DeferredColumns> groups, Matrix<T> a,
                           std::byte* scratch);

/// If *info is 0 and i is the first index with A(i,i) = 0, sets *info = offset + i + 1.
template <class T>
cudaError_t find_zero_pivot(const Queue& queue, Matrix<const T> a, int64_t offset, int64_t* info);

/// to[i] = from[i] + addend, as integers of `width` bytes (4 or 8).
cudaError_t export_integers(const Queue& queue, const int64_t* from, int64_t count, int64_t addend, void* to,
                            int width);

}  // namespace getrf::kernels
