#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>

#include "matrix.hpp"
#include "rig.hpp"
#include "runtime/log.hpp"

// The ways to have a matrix factored. A row added to the table in doors.cpp goes through every test of the numbers.
namespace getrf::testing {

/// How the matrix is stored and dealt out.
struct Storage {
  Int padding = 0;      ///< rows beyond m
  size_t offset = 0;    ///< bytes from an aligned address to the first element
  Int ngpu = 3;         ///< for the doors that take one
  Int nb = 128;         ///< likewise
  bool pinned = false;  ///< of the copy on the host
};

/// The arguments of a door's call. The matrix is where the door wants it.
struct Request {
  Rig& rig;
  const Precision& precision;
  Int ngpu, m, n, nb;
  void* const* parts;
  Int ld;
  Int* ipiv;
  Int* info;
};

struct Door {
  std::string_view name;
  /// In order: g ngpu, m, n, b nb, A, l its leading dimension, p ipiv, i info. Empty where a test's own code stands
  /// between the request and the library's checks.
  std::string_view arguments;
  runtime::Route route;
  bool takes_ngpu;
  lu::PanelPlace fixed_panel;  ///< automatic if the door follows the setting
  Int (*call)(const Request&);
};

std::span<const Door> doors();
const Door& door_named(std::string_view name);

/// A matrix stored for a door, on the host or on devices, with a mark in its padding.
class Operand {
 public:
  Operand(Rig& rig, const Door& door, const Precision& precision, const Matrix& a, const Storage& storage = {});

  /// The right arguments for the door's call.
  [[nodiscard]] Request request();
  /// Makes the door's call. Returns info.
  Int factor();
  /// The same with the call for this kind of memory that does not pivot, on one device.
  Int factor_without_pivoting();
  /// The matrix as it is now, with the pivots and info of the last call. Fails the test if the padding has changed.
  Factors fetch();
  /// Puts the ipiv of later calls on a logical device.
  void keep_pivots_on(int device);

  [[nodiscard]] const std::vector<void*>& parts() const { return parts_; }

 private:
  [[nodiscard]] std::byte* column(Int j) { return host_.get() + storage_.offset + precision_.size * ld_ * j; }

  Rig& rig_;
  const Door& door_;
  const Precision& precision_;
  Storage storage_;
  Int m_, n_, ld_;
  size_t bytes_;
  std::shared_ptr<std::byte> host_;
  std::vector<void*> parts_;
  std::vector<Int> ipiv_;
  Int* device_ipiv_ = nullptr;
  Int info_ = 0;
};

/// One combination of all that a test of the numbers varies.
struct Variant {
  Machine machine;
  const Door* door;
  lu::PanelPlace panel;
  const Precision* precision;

  friend std::ostream& operator<<(std::ostream& out, const Variant& variant);
};

/// Every combination on these machines that differs from the others and passes the filter.
std::vector<Variant> variants(std::initializer_list<Machine> machines,
                              const std::function<bool(const Variant&)>& filter = {});

/// Sends the matrix through the door, and fails the test if the call took another path than the variant's.
Factors factor(Rig& rig, const Variant& variant, const Matrix& a, const Storage& storage = {});

/// getrf_Xgetrf with whatever settings the thread has.
Factors factor_on_host(const Precision& precision, const Matrix& a);

class DoorTest : public ::testing::TestWithParam<Variant> {
 protected:
  void SetUp() override;

  [[nodiscard]] static const Precision& precision() { return *GetParam().precision; }
  [[nodiscard]] static const Door& door() { return *GetParam().door; }

  Factors factor(const Matrix& a, const Storage& storage = {}) { return testing::factor(*rig, GetParam(), a, storage); }
  void set_nb(Int nb) { must_succeed(getrf_set_nb(rig->handle(), nb)); }

  std::unique_ptr<Rig> rig;
};

#define INSTANTIATE_FOR_VARIANTS(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::ValuesIn(variants(__VA_ARGS__)), ::testing::PrintToStringParamName())

}  // namespace getrf::testing
