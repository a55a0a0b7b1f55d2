// What all kernels for batches share: their launch, a member's elements, and its row exchanges.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <algorithm>

#include "kernels/batched/launchers.hpp"
#include "kernels/common/scalar.cuh"

namespace getrf::kernels {

/// A complex number in a caller's memory. The host cannot see how an array's pointers are aligned.
template <class R>
struct UnalignedComplex {
  R re;
  R im;

  __device__ operator Complex<R>() const { return {re, im}; }
  __device__ UnalignedComplex& operator=(Complex<R> x) { return *this = UnalignedComplex{x.re, x.im}; }
};

template <class T>
using Stored = std::conditional_t<std::is_floating_point_v<T>, T, UnalignedComplex<Magnitude<T>>>;

template <class T>
using MemberOf = Member<Stored<T>>;

/// The compiler can order loads and stores around those of shared memory only if it knows that they go elsewhere.
template <class T>
__device__ MemberOf<T> member_of(const Batch& batch, int64_t index) {
  const MemberOf<T> p = batch.member<Stored<T>>(index);
  __builtin_assume(__isGlobal(p.a));
  __builtin_assume(__isGlobal(p.b));
  return p;
}

template <class T>
__device__ T load_if(bool present, const Stored<T>* element) {
  T x{};
  if (present) x = *element;
  return x;
}

/// Into shared memory, by way of no register.
template <class T>
__device__ void start_copy(const Stored<T>* from, T* to) {
  using Real = Magnitude<T>;
#pragma unroll
  for (size_t part = 0; part < sizeof(T) / sizeof(Real); ++part) {
    __pipeline_memcpy_async(reinterpret_cast<Real*>(to) + part, reinterpret_cast<const Real*>(from) + part,
                            sizeof(Real));
  }
}

/// The thread's own.
__device__ inline void await_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

template <class T>
__device__ T conjugate_if(bool conjugated, T x) {
  if constexpr (!std::is_floating_point_v<T>) x.im = conjugated ? -x.im : x.im;
  return x;
}

template <class T>
__device__ T one_if(bool one) {
  return T{Magnitude<T>(one ? 1 : 0)};
}

template <class T>
__device__ bool has_safe_reciprocal(T x) {
  constexpr auto range = safe_range<Magnitude<T>>;
  return magnitude(x) >= 1 / range && magnitude(x) <= range;
}

/// What multiplier() gives, without a call where the pivot is an ordinary one.
template <class T>
__device__ T scaled_by_pivot(T x, T pivot) {
  const T product = times(x, reciprocal(pivot));
  return __builtin_expect(has_safe_reciprocal(pivot), true) ? product : multiplier(x, pivot);
}

__device__ inline int this_lane() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int block_warps() { return static_cast<int>(blockDim.x / warp_size); }

/// Where the row at `position` is after rows a and b have changed places.
__device__ inline int after_exchange(int position, int a, int b) {
  return position == a ? b : position == b ? a : position;
}

/// op(A) without the conjugation.
template <class T>
struct Operator {
  const Stored<T>* data;
  int64_t row_step;
  int64_t column_step;
  bool is_shared = false;  ///< it lies in shared memory

  __device__ Operator(const MemberOf<T>& p, bool transposed)
      : data(p.a), row_step(transposed ? p.lda : 1), column_step(transposed ? 1 : p.lda) {}
  __device__ Operator(const T* in_shared_memory, int ld)
      : data(reinterpret_cast<const Stored<T>*>(in_shared_memory)), row_step(1), column_step(ld), is_shared(true) {}

  __device__ const Stored<T>* at(int i, int j) const { return data + i * row_step + j * column_step; }
  __device__ void start_copying(const Stored<T>* entry, T* to) const {
    is_shared ? void(*to = *entry) : start_copy(entry, to);
  }

  /// From row and column k on.
  __device__ Operator from(int k) const {
    Operator other = *this;
    other.data = at(k, k);
    return other;
  }

  /// With its n rows and columns in reverse order.
  __device__ Operator reversed(int n) const {
    Operator other = from(n - 1);
    other.row_step = -row_step;
    other.column_step = -column_step;
    return other;
  }
};

/// Up to 32 exchanges in a row, as moves that a warp makes at once. Lane t fills row first + t, and the row that its
/// pivot names if that is none of those.
struct RowMoves {
  int near_source;  ///< -1 in the lanes beyond the exchanges
  int far_source;   ///< -1 for no move
  int far_target;

  /// Null pivots exchange nothing. With `undo` the exchanges are made from the last to the first.
  __device__ RowMoves(Integers ipiv, int first, int count, bool undo = false)
      : RowMoves(this_lane() < count && ipiv.data != nullptr ? static_cast<int>(ipiv[first + this_lane()]) - 1
                                                             : first + this_lane(),
                 first, count, undo) {}

  /// From the lane's own pivot, counted from 0.
  __device__ RowMoves(int own_pivot, int first, int count, bool undo) {
    const int row = first + this_lane();
    const bool present = this_lane() < count;
    far_target = own_pivot;
    near_source = row;
    far_source = far_target;
#pragma unroll 4
    for (int step = 0; step < count; ++step) {
      const int s = undo ? step : count - 1 - step;
      const int pivot = from_lane(far_target, s);
      near_source = after_exchange(near_source, first + s, pivot);
      far_source = after_exchange(far_source, first + s, pivot);
    }
    if (!present) near_source = -1;
    if (!present || (far_target >= first && far_target < first + count)) far_source = -1;
  }

  /// Moves the far rows of columns begin..end-1, and gives each near row's new value to put(column, value). The warps
  /// of a block, of which this is number `warp`, share the columns.
  template <class T, int Together, class Put>
  __device__ void apply(Stored<T>* a, int64_t ld, int begin, int end, int warp, int warps, Put put) const {
#pragma unroll 1
    for (int j = begin + warp * Together; j < end; j += warps * Together) {
      Stored<T>* const column = a + j * ld;
      T near[Together];
      T far[Together];
#pragma unroll
      for (int c = 0; c < Together; ++c) {
        near[c] = load_if<T>(j + c < end && near_source >= 0, column + c * ld + near_source);
        far[c] = load_if<T>(j + c < end && far_source >= 0, column + c * ld + far_source);
      }
      __syncwarp();
#pragma unroll
      for (int c = 0; c < Together; ++c) {
        if (j + c < end && far_source >= 0) column[c * ld + far_target] = far[c];
        if (j + c < end) put(j + c, near[c]);
      }
    }
    __syncwarp();
  }

  /// Makes all the moves, for exchanges that start at row `first`.
  template <class T, int Together>
  __device__ void apply_in_place(Stored<T>* a, int64_t ld, int first, int begin, int end, int warp, int warps) const {
    const int row = first + this_lane();
    apply<T, Together>(a, ld, begin, end, warp, warps, [&](int j, T x) {
      if (near_source >= 0 && near_source != row) a[row + j * ld] = x;
    });
  }
};

/// Launches any number of blocks. The kernel's second parameter is the number of a launch's first block.
template <class Kernel, class... Arguments>
cudaError_t launch_batch(const Queue& queue, Grid grid, Kernel kernel, const Batch& batch, Arguments... arguments) {
  constexpr int64_t most_blocks = 1 << 30;
  const int64_t blocks = grid.blocks;
  for (int64_t first = 0; first < blocks; first += most_blocks) {
    grid.blocks = std::min(most_blocks, blocks - first);
    const cudaError_t status = launch(queue, grid, kernel, batch, first, arguments...);
    if (status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

/// How many blocks a multiprocessor has shared memory for.
inline int blocks_with_room(const Queue& queue, size_t bytes) {
  constexpr size_t reserved = 1 << 10;  // by CUDA, for each block
  return static_cast<int>((queue.shared_bytes + reserved) / (bytes + reserved));
}

/// The tasks that share a member's right-hand sides, `chunk` at a time. If those vary, their bound may be far too high,
/// so a few tasks take several chunks each.
inline int parts_of_columns(const Queue& queue, const Batch& batch, int chunk) {
  constexpr int64_t few = 4;
  const int64_t chunks = ceil_div(std::max<int64_t>(1, batch.nrhs.value), chunk);
  const int64_t enough = std::max(few, few * queue.multiprocessors / batch.count);
  return static_cast<int>(batch.nrhs.each.data != nullptr ? std::min(chunks, enough) : chunks);
}

/// One of the `parts` pieces of work that each member has.
struct Task {
  int64_t member;
  int part;

  __device__ Task(int64_t number, int parts)
      : member(parts == 1 ? number : number / parts), part(static_cast<int>(number - member * parts)) {}
};

}  // namespace getrf::kernels
