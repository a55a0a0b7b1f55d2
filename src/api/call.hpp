#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "backend/host/aligned_copies.hpp"
#include "lu/factors.hpp"
#include "lu/solve/norms.hpp"
#include "runtime/frame.hpp"

namespace getrf::api {

using runtime::BadArgument;
using runtime::guard;
using runtime::Memory;
using runtime::Problem;
using runtime::require;
using runtime::Routine;
using Int = getrf_int_t;

/// No memory is this large, and sums of a few such sizes still fit in an int64_t.
inline constexpr int64_t most_bytes = int64_t{1} << 60;

/// The size and alignment of a matrix's elements.
struct Element {
  int64_t size = 1;
  int64_t alignment = 1;

  template <class T>
  static constexpr Element of() {
    return {sizeof(T), alignof(T)};
  }
};

/// By tuning::precision.
constexpr Element element_of(size_t precision) {
  return std::array{Element::of<float>(), Element::of<double>(), Element::of<std::complex<float>>(),
                    Element::of<std::complex<double>>()}[precision];
}

/// A matrix argument and the leading dimension that follows it.
struct MatrixArgument {
  std::string_view name;
  int64_t m = 0;
  int64_t n = 0;
  int64_t ld = 0;
  Element element;
  bool is_output = false;
  bool by_rows = false;  ///< m and n have changed places

  [[nodiscard]] bool empty() const { return m == 0 || n == 0; }
  /// Once the sizes have been checked. The view is writable, whether or not the matrix is.
  [[nodiscard]] View<std::byte> bytes(const void* data) const {
    if (empty()) return {};
    return {static_cast<std::byte*>(const_cast<void*>(data)), m * element.size, n, ld * element.size};
  }
};

/// Checks a call's arguments from left to right: each method takes the next one (a matrix takes two, with its leading
/// dimension) and throws BadArgument with its position. Operands without elements may be null. Device operands decide
/// the placement on the way.
class Call : public runtime::Frame {
 public:
  using Frame::Frame;

  /// Any other argument.
  void check(bool holds, std::string_view name, std::string_view fault) { require(holds, ++position_, name, fault); }
  void size(std::string_view name, int64_t value) { check(value >= 0, name, "is negative"); }
  void width(std::string_view name, int64_t value) { check(value >= 1, name, "is less than 1"); }
  int ngpu(int64_t value, Memory memory);
  Op trans(char letter);
  lu::Norm norm(char letter);

  void host_matrix(const MatrixArgument& matrix, const void* data);
  /// It must lie on the call's first device, after place_by.
  void device_matrix(const MatrixArgument& matrix, const void* data);
  /// Alone, for matrices whose addresses the host cannot see.
  void leading_dimension(const MatrixArgument& matrix);
  /// `parts` is an array of layout.owners pointers. Places the call, and returns the parts as bytes.
  std::vector<View<std::byte>> distributed_matrix(const MatrixArgument& matrix, const lu::BlockCyclic& layout,
                                                  const void* parts);

  // The algorithms take views that are not const, whether or not they write to them.
  template <class T>
  auto host_matrix(std::string_view name, T* data, int64_t m, int64_t n, int64_t ld) {
    // A Fortran COMMON block may leave doubles on a 4-byte boundary.
    host_matrix({name, m, n, ld, {sizeof(T), alignof(float)}}, data);
    // The copy would be made before the stream's earlier work on pinned memory has ended.
    require(!streams_reach_operands || m == 0 || n == 0 || reinterpret_cast<uintptr_t>(data) % alignof(T) == 0,
            position_ - 1, name, "is not aligned for its type, and an operand is pinned or managed");
    return View<std::remove_const_t<T>>{const_cast<std::remove_const_t<T>*>(aligned.of(data, m, n, ld)), m, n, ld};
  }
  template <class T>
  auto device_matrix(std::string_view name, T* data, int64_t m, int64_t n, int64_t ld) {
    device_matrix({name, m, n, ld, Element::of<T>(), !std::is_const_v<T>}, data);
    return View<std::remove_const_t<T>>{const_cast<std::remove_const_t<T>*>(data), m, n, ld};
  }
  /// For the calls that exist in both forms. `name` is the device form's, which starts with a d.
  template <class T>
  auto matrix(Memory memory, std::string_view name, T* data, int64_t m, int64_t n, int64_t ld) {
    const bool on_host = memory == Memory::host;
    return lu::Operand<std::remove_const_t<T>>{
        on_host ? host_matrix(name.substr(1), data, m, n, ld) : device_matrix(name, data, m, n, ld), on_host};
  }
  template <class T>
  lu::DistributedMatrix<T> distributed_matrix(std::string_view name, T* const* parts, int64_t m, int64_t n,
                                              const lu::BlockCyclic& layout, int64_t ld) {
    distributed_matrix({name, m, n, ld, Element::of<T>(), true}, layout, parts);
    lu::DistributedMatrix<T> matrix{m, n, layout, {}};
    for (int i = 0; i < layout.owners && m > 0 && n > 0; ++i) {
      matrix.parts.push_back({parts[i], m, layout.count_before(i, n), ld});
    }
    return matrix;
  }

  /// An array or a result that has no leading dimension. On a device it places the call as a matrix does. A result that
  /// the device can store straight to the host may be pinned too.
  template <class T>
  void device_array(std::string_view name, const T* data, int64_t count, int64_t alignment = alignof(T),
                    bool may_be_pinned = false) {
    ++position_;
    if (count > 0) check_and_place(name, data, alignment, may_be_pinned);
  }
  template <class T>
  void host_array(std::string_view name, const T* data, int64_t count) {
    ++position_;
    if (count > 0) check_on_host(name, data, alignof(T));
  }

  /// In host memory or on one of the call's devices.
  lu::Ipiv pivots(const getrf_int_t* ipiv, int64_t count);
  lu::Ipiv pivots(Memory memory, const getrf_int_t* ipiv, int64_t count);
  void info(const getrf_int_t* info) { host_array("info", info, 1); }

  /// Places the call on one device, unless that is settled. The first operand that a device owns settles it. Until
  /// then, as with managed memory, the handle's stream decides.
  Location place_by(const void* data);

  /// As in Frame, for a call whose first argument is the handle.
  void enqueue(auto&&... work) {
    try {
      Frame::enqueue(work...);
    } catch (const ForeignStream&) {
      throw BadArgument(1, "handle", "has a stream of another device than the operands'");
    }
  }

  /// Of the argument that was taken last.
  [[nodiscard]] int position() const { return position_; }

  host::AlignedCopies aligned;  ///< of host matrices, to be stored once the work has succeeded

 private:
  void check_pointer(std::string_view name, const void* data, int64_t alignment) const;
  void check_on_host(std::string_view name, const void* data, int64_t alignment);
  void check_on_device(std::string_view name, Location location, int physical, bool may_be_pinned = false);
  void check_and_place(std::string_view name, const void* data, int64_t alignment, bool may_be_pinned = false);

  int position_ = 0;
  bool placement_is_open_ = false;  ///< a later operand may still move the call
};

inline bool are_in_range(const getrf_int_t* ipiv, int64_t n) {
  return std::all_of(ipiv, ipiv + n, [&](int64_t row) { return row >= 1 && row <= n; });
}

inline void require_pivots(bool in_range, int position) {
  require(in_range, position, "ipiv", "holds a pivot that is not between 1 and n");
}

/// As far as can be known without failing.
bool is_device_memory(const void* memory);

}  // namespace getrf::api
