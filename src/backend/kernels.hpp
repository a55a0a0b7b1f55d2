#pragma once

#include <functional>
#include <span>

#include "backend/view.hpp"

namespace getrf {

namespace kernels {
template <class T>
struct Band;  // these two in kernels/band
enum class BandMove;
}  // namespace kernels
using kernels::Band;
using kernels::BandMove;

enum class Op { none, transpose, conjugate_transpose };

/// With `none` the diagonal is always the pivot, and the pivots that are written exchange nothing.
enum class Pivoting { partial, none };

/// Which kernel factors a leaf. Only tests and the benchmark ask for anything but `best`.
enum class LeafKind {
  best,
  portable,   ///< what a card without clusters runs
  any_height  ///< what a leaf too tall for the card's registers runs
};

/// One of the two factors that share a square matrix.
enum class Triangle { unit_lower, upper };

/// Where Kernels::permute puts an element.
enum class Move {
  straight,        ///< to(i, j) = from(i, j)
  gather_rows,     ///< to(i, j) = from(order[i], j), which is P from
  scatter_rows,    ///< to(order[i], j) = from(i, j), which is inv(P) from
  scatter_columns  ///< to(i, order[j]) = from(i, j), which is from P
};

/// Columns that lack every exchange from `first_missing` on.
struct DeferredColumns {
  Range columns;
  int64_t first_missing = 0;
};

/// How a product C -= A B runs beside the work of another stream.
struct Overlap {
  int64_t first_columns = 0;               ///< of C, which that stream waits for
  std::function<void()> first_enqueued{};  ///< if set, called once their work is enqueued; that of the rest may follow
  /// If set, that stream is still writing B and C, and this is called once before either is read. An integer product
  /// finds the residues of A meanwhile, and so scales the inner index by A alone.
  std::function<void()> await_b_and_c{};
};

/// What Kernels::integer_gemm needs besides its operands.
struct IntegerProduct {
  std::span<std::byte> workspace{};  ///< aligned to 256 bytes. Its size changes the speed, never the bits
  bool guarded = true;               ///< only tests turn the guard off
  bool portable = false;             ///< only tests ask for the kernels of a card other than Hopper
  bool by_column = false;            ///< the other columns of B and C have no say in the bits of a column of C
  Overlap overlap{};
};

template <class T>
class Elementwise;  // in backend/elementwise.hpp

/// What a stream can compute in one precision. Every call only enqueues, does nothing for an empty view, and takes
/// memory of the stream's own device, aligned to sizeof(T) where the device says so.
template <class T>
class Kernels {
 public:
  virtual ~Kernels() = default;

  /// C -= op(A) B, in full precision.
  virtual void gemm(Op op, Input<T> a, Input<T> b, View<T> c) = 0;

  /// C -= A B by exact integer products, in each tile where they are proved as accurate as gemm.
  virtual void integer_gemm(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how) = 0;
  /// What that takes, for operands up to these sizes, to work on squares of C up to `side`. With 1 it is the least.
  [[nodiscard]] virtual int64_t integer_gemm_workspace(int64_t m, int64_t n, int64_t k, int64_t side) const = 0;

  /// The most columns that factor_leaf takes at this height; 1 or more.
  [[nodiscard]] virtual int64_t widest_leaf(int64_t rows, LeafKind kind) const = 0;

  /// P A = L U by LAPACK's rules, for a.n <= a.m. Writes a.n pivots.
  virtual void factor_leaf(View<T> a, Pivots pivots, Pivoting pivoting, LeafKind kind) = 0;

  /// A = P A, for pivots of a factorization: none names a row above its own.
  virtual void laswp(Pivots pivots, View<T> a) = 0;

  /// A = inv(P) A, for the same pivots.
  virtual void undo_laswp(Pivots pivots, View<T> a) = 0;

  /// A = P A, then the top l.n rows of A = inv(L) times themselves, by substitution. L is the unit lower triangle of
  /// the square `l`. There are l.n pivots, or none.
  virtual void laswp_trsm(Pivots pivots, Input<T> l, View<T> a) = 0;

  /// Applies to each group of columns the exchanges that it lacks, in one pass over them. `pivots.first` is 0, and the
  /// groups ascend in `first_missing`. Scratch has deferred_laswp_scratch(a.m, a.n) bytes.
  virtual void deferred_laswp(Pivots pivots, std::span<const DeferredColumns> groups, View<T> a,
                              std::span<std::byte> scratch) = 0;
  [[nodiscard]] virtual int64_t deferred_laswp_scratch(int64_t rows, int64_t columns) const = 0;

  /// If *info is 0 and i is the first index with A(i,i) = 0, sets *info = offset + i + 1.
  virtual void find_zero_pivot(Input<T> a, int64_t offset, int64_t* info) = 0;

  /// B = inv(op(the triangle of the square A)) B, by substitution. Subnormal entries on the diagonal are safe.
  virtual void trsm(Triangle triangle, Op op, Input<T> a, View<T> b) = 0;

  // gemm, trsm and laswp_trsm with every sum in a fixed order. An entry of a product then depends only on itself, its
  // row of op(A) and its column of B, and a column of a solution only on itself and the triangle.
  virtual void ordered_gemm(Op op, Input<T> a, Input<T> b, View<T> c) = 0;
  virtual void ordered_trsm(Triangle triangle, Op op, Input<T> a, View<T> b) = 0;
  virtual void ordered_laswp_trsm(Pivots pivots, Input<T> l, View<T> a) = 0;

  /// Copies between matrices of one size that do not overlap, unless the order is all -1. They need be aligned only to
  /// their real type.
  virtual void permute(Move move, const int64_t* order, Input<T> from, View<T> to) = 0;

  /// to = op(from), for an op other than none and matrices that do not overlap.
  virtual void transpose(Op op, Input<T> from, View<T> to) = 0;

  /// Ones on the diagonal and zeros elsewhere, for any shape.
  virtual void set_identity(View<T> a) = 0;

  /// Copies between `dense` and the block of its size that starts at (row, column) of a band, which need be aligned
  /// only to its real type. What the band has no place for is loaded as zero, and not stored. A panel of L comes with
  /// its pivots: each of its columns has the later exchanges in the dense matrix, and lacks them in the band.
  virtual void move_band_block(BandMove move, Band<T> band, int64_t row, int64_t column, Pivots pivots,
                               View<T> dense) = 0;
  virtual void clear_fill_in(Band<T> band) = 0;

  virtual Elementwise<T>& elementwise() = 0;
};

}  // namespace getrf
