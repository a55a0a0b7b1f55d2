#pragma once

#include <string_view>

#include "runtime/log.hpp"
#include "testing/support/stored_matrix.hpp"

// The ways to have a matrix factored. A row added to their table goes through every test of the numbers.
namespace getrf::testing {

using lu::PanelPlace;
using runtime::last_path;
using runtime::Route;

/// The arguments of an entry point's call.
struct Request {
  Context& context;
  const Precision& precision;
  Int ngpu, m, n, nb;
  void* const* parts;
  Int ld;
  Int* ipiv;
  Int* info;

  [[nodiscard]] Address a() const { return {parts[0]}; }
};

struct EntryPoint {
  std::string_view name;
  /// In order: g ngpu, m, n, b nb, A, l its leading dimension, p ipiv, i info. Empty where a test's own code stands
  /// between the request and the library's checks.
  std::string_view arguments;
  Route route;
  PanelPlace fixed_panel;  ///< automatic if it follows the setting
  Int (*call)(const Request&);

  [[nodiscard]] bool takes_ngpu() const { return arguments.starts_with('g'); }
};

std::span<const EntryPoint> entry_points();
const EntryPoint& entry_named(std::string_view name);

/// A matrix stored where an entry point wants it, with its pivots and info.
class Operand {
 public:
  Operand(Context& context, const EntryPoint& entry, const Precision& precision, const Matrix& a,
          const Storage& storage = {});

  /// The right arguments for the entry point's call.
  [[nodiscard]] Request request();
  /// Makes that call. Returns info.
  Int factor();
  /// The same with the call for this kind of memory that does not pivot, on one device.
  Int factor_without_pivoting();
  /// Puts the ipiv of later calls on a logical device.
  void keep_pivots_on(int device) { device_ipiv_ = context_.device_integers(ipiv_, device); }
  /// The matrix as it is now, with the pivots and info of the last call.
  Factors fetch();

  const StoredMatrix matrix;

 private:
  Context& context_;
  const EntryPoint& entry_;
  Storage storage_;
  std::vector<Int> ipiv_;
  Buffer device_ipiv_;
  Int info_ = 0;
};

/// A cap that leaves room for a sixth of the columns, beside what any slab needs. A tiny matrix fits within that.
int64_t tight_cap(const Precision& precision, int64_t m, int64_t n);

/// getrf_Xgetrf with whatever settings the thread has.
Factors factor_on_host(const Precision& precision, const Matrix& a);

}  // namespace getrf::testing
