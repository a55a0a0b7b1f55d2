#pragma once

#include <functional>
#include <span>

#include "lu/factors.hpp"
#include "lu/products.hpp"

namespace getrf::lu {

/// The triangle that a solve's forward or its backward sweep uses.
constexpr Triangle triangle_of_sweep(Op op, bool forward) {
  return forward == (op == Op::none) ? Triangle::unit_lower : Triangle::upper;
}

/// The rows of the block column `own` that lie in the triangle, apart from its diagonal block.
constexpr Range off_diagonal_rows(Triangle triangle, Range own, int64_t n) {
  return triangle == Triangle::upper ? Range{0, own.begin} : Range{own.end, n};
}

/// One step of a sweep, with the rows `own` and `rest` of a block column `a` of the factors.
template <class T>
void substitute(Stream& stream, const Products<T>& products, Triangle triangle, Op op, Input<T> a, Range own,
                Range rest, View<T> x) {
  // X(k) -= op(A(rest, k)) X(rest), where the block column is a block row
  if (op != Op::none) products.gemm(stream, op, a.rows(rest), x.rows(rest), x.rows(own));
  // X(k) = inv(op(A(k, k))) X(k)
  products.trsm(stream, triangle, op, a.rows(own), x.rows(own));
  // X(rest) -= A(rest, k) X(k)
  if (op == Op::none) products.gemm(stream, op, a.rows(rest), x.rows(own), x.rows(rest));
}

/// Columns of X that go through the sweeps together.
struct ColumnGroup {
  Range columns;
  int home = 0;  ///< the owner on whose device they start and end
};

/// Where each owner is a process.
struct Shift {
  /// Sends `out` to the next owner and receives `in` from the one before, or if not `forward` the other way round. All
  /// owners call it together, and wait for it. Either may be empty.
  std::function<void(bool forward, std::span<const std::byte> out, std::span<std::byte> in)> call{};
  bool on_device = false;  ///< it takes device memory, after the work on the transfer stream

  explicit operator bool() const { return call != nullptr; }
};

/// Forward and back substitution over 1D block-cyclic columns. The factors stay where they are, and rows of X go round
/// the ring of their owners. Groups of X's columns follow each other one owner apart, so that all work at once.
template <class T>
class Sweeps {
 public:
  /// For an X of at most this many columns. Integer products serve a transposed solve only if `op` announces one.
  Sweeps(DeviceGroup& group, Workspace& workspace, Op op, const DistributedMatrix<T>& lu, int64_t columns,
         const Options& options, Shift shift = {});

  /// Where X starts and ends, on the first device.
  [[nodiscard]] View<T> x(int64_t columns) const { return x_.front().columns({0, columns}); }

  /// X = inv(op(L U)) X
  void enqueue(Op op, int64_t columns) const;
  /// The same for at most one group for each owner. Within one process, their home is the first.
  void enqueue(Op op, std::span<const ColumnGroup> groups) const;

 private:
  /// A group's turn at block column k. On its way from home and back k is negative, and it only passes through.
  struct Visit {
    Op op;
    bool forward;
    ColumnGroup group;
    int64_t k;
  };
  /// The rows of X that a visit passes on. The next owner adds the `sums` among them to its own, and takes the others.
  struct Message {
    Range rows;
    Range sums;
  };

  [[nodiscard]] int owner(int64_t k) const;
  /// The device that holds the block column, or -1 in another process.
  [[nodiscard]] int device(int64_t k) const;
  [[nodiscard]] Range rows_of(Range blocks) const;
  [[nodiscard]] bool has_partial_sums(Op op) const { return op == Op::none && !one_sum_; }
  [[nodiscard]] bool takes_place(const Visit& visit) const;
  [[nodiscard]] Message message_after(const Visit& visit) const;
  [[nodiscard]] View<T> message_memory(const Visit& visit) const;

  void sweep(Op op, bool forward, std::span<const ColumnGroup> groups) const;
  void receive(const Visit& from, const Visit& to, Stream& stream, int parity) const;
  void work_and_send(const Visit& visit, bool sends, Stream& stream, int parity) const;
  [[nodiscard]] Stream& stream_for(int device, size_t group_index) const;

  DeviceGroup& group_;
  const DistributedMatrix<T>& lu_;
  int64_t nb_;
  bool one_sum_;  ///< an entry of X takes its products in their order, and not as a partial sum for each owner
  Multiplying streams_;
  Products<T> products_;
  Shift shift_;
  std::vector<View<T>> x_;         ///< on each device
  std::vector<View<T>> received_;  ///< partial sums, on each device
  View<T> messages_;  ///< one for each group, pinned unless the shift is on the device; empty with peer copies
};

}  // namespace getrf::lu
