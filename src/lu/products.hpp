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
  /// The columns of C on all devices and in all slabs, which decide in place of n under Options::reproducible. Where
  /// that leaves them 0, the product is native.
  int64_t whole_n = 0;
};

/// The streams of each device on which an algorithm multiplies.
enum class Multiplying {
  update,
  update_and_panel,
  shared_panels  ///< both, and the update stream looks ahead within each product. They take all the room that helps
};

/// The rules for wider panels in the factorization of an m x n matrix, without those that its workspace would not
/// repay.
template <class T>
std::vector<tuning::WidthRule> integer_widths(const DeviceProperties& device, const Options& options, int64_t m,
                                              int64_t n);

/// Whether products of this shape are made in integers, as far as the guard allows. Only settings, sizes and the
/// device's properties decide, so that the bits repeat. The products get `share` of the call's workspace for them.
template <class T>
bool takes_integers(const DeviceProperties& device, const Options& options, ProductShape shape, double share = 1);

/// Products, and the triangular solves that consist of them, each in floating point or in integers. Under
/// Options::reproducible each column of a result has the same bits, whichever other columns share the call.
template <class T>
class Products {
 public:
  /// For products up to `largest` in each size. On each device they take `room` bytes at most, and beyond that only
  /// `Workspace::spare`. If the room or the cap is too small for integer products, all are native, unless
  /// they have to be reproducible.
  Products(DeviceGroup& group, Workspace& workspace, const Options& options, ProductShape largest, Multiplying streams,
           int64_t room = tuning::never);

  /// As Kernels::gemm. Only a product without a transpose may overlap.
  void gemm(Stream& stream, Op op, Input<T> a, Input<T> b, View<T> c, int64_t whole_n = 0,
            const Overlap& overlap = {}) const;
  /// As Kernels::trsm.
  void trsm(Stream& stream, Triangle triangle, Op op, Input<T> a, View<T> b) const;
  /// As Kernels::laswp_trsm.
  void laswp_trsm(Stream& stream, Pivots pivots, Input<T> l, View<T> a, int64_t whole_n = 0) const;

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
  [[nodiscard]] bool halves(const Stream& stream, Op op, View<T> b, int64_t whole_n) const;
  void native_gemm(Stream& stream, Op op, Input<T> a, Input<T> b, View<T> c, const Overlap& overlap) const;

  /// The kernels in floating point.
  struct Native {
    decltype(&Kernels<T>::gemm) gemm = &Kernels<T>::gemm;
    decltype(&Kernels<T>::trsm) trsm = &Kernels<T>::trsm;
    decltype(&Kernels<T>::laswp_trsm) laswp_trsm = &Kernels<T>::laswp_trsm;
    bool fixed_order = false;
  };
  static constexpr Native ordered{&Kernels<T>::ordered_gemm, &Kernels<T>::ordered_trsm, &Kernels<T>::ordered_laswp_trsm,
                                  true};

  DeviceGroup& group_;
  Native native_;
  const Options& options_;
  std::vector<Memory> memory_;  ///< empty if every product is native
};

}  // namespace getrf::lu
