#pragma once

#include <span>
#include <vector>

#include "lu/device_group.hpp"
#include "lu/options.hpp"
#include "lu/workspace.hpp"

namespace getrf::lu {

/// The sizes of C -= op(A) B, where C is m x n.
struct ProductShape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Op op = Op::none;
};

/// The streams of each device on which an algorithm multiplies.
enum class Multiplying { update, update_and_panel };

/// The rules for wider panels in the factorization of an m x n matrix, without those that its workspace would not
/// repay.
template <class T>
std::vector<tuning::WidthRule> integer_widths(const DeviceProperties& device, const Options& options, int64_t m,
                                              int64_t n);

/// Whether products of this shape are made in integers, as far as the guard allows. Only settings, sizes and the
/// device's properties decide, so that the bits repeat. The products get `share` of the call's workspace for them.
template <class T>
bool takes_integers(const DeviceProperties& device, const Options& options, ProductShape shape, double share = 1);

/// Products, and the triangular solves that consist of them, each in floating point or in integers.
template <class T>
class Products {
 public:
  /// For products up to `largest` in each size. On each device they take `room` bytes at most, and beyond that only
  /// `Workspace::spare`. If the room or the cap is too small for integer products, all are native.
  Products(DeviceGroup& group, Workspace& workspace, const Options& options, ProductShape largest, Multiplying streams,
           int64_t room = tuning::never);

  /// As Kernels::gemm.
  void gemm(Stream& stream, Op op, Input<T> a, Input<T> b, View<T> c) const;
  /// As Kernels::trsm.
  void trsm(Stream& stream, Triangle triangle, Op op, Input<T> a, View<T> b) const;
  /// As Kernels::laswp_trsm.
  void laswp_trsm(Stream& stream, Pivots pivots, Input<T> l, View<T> a) const;

 private:
  struct Memory {
    const Stream* stream;
    double share;
    std::span<std::byte> bytes;
    View<T> transposed;  ///< a block of op(A); empty unless the largest product has a transpose
  };

  /// Null for a native product.
  [[nodiscard]] const Memory* memory_for_integers(const Stream& stream, ProductShape shape) const;
  /// Whether a solve with a triangle of the order of b.m is cut in two, with an integer product between the halves.
  [[nodiscard]] bool halves(const Stream& stream, Op op, View<T> b) const;

  DeviceGroup& group_;
  const Options& options_;
  std::vector<Memory> memory_;  ///< empty if every product is native
};

}  // namespace getrf::lu
