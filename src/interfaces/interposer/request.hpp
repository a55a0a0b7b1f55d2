// A call that the shim has caught, and the entry at which it hands it to libgetrf.
#pragma once

#include <getrf/types.h>

#include "backend/host/unaligned.hpp"
#include "interfaces/interposer/routines.hpp"

namespace getrf::interposer {

/// Every argument of these routines is an address or an integer, and so travels as a pointer does.
using Word = void*;

/// Element i of an array of integers of 4 or 8 bytes, with any alignment.
inline int64_t load_integer(const void* array, int bytes, int64_t i = 0) {
  if (bytes == 8) return host::load_unaligned(static_cast<const int64_t*>(array) + i);
  return host::load_unaligned(static_cast<const int32_t*>(array) + i);
}
inline void store_integer(void* array, int bytes, int64_t i, int64_t value) {
  if (bytes == 8) return host::store_unaligned(static_cast<int64_t*>(array) + i, value);
  host::store_unaligned(static_cast<int32_t*>(array) + i, static_cast<int32_t>(value));
}

struct Request {
  const char* symbol;
  const Routine& routine;
  size_t precision;  ///< as tuning::precision
  const Word* arguments;
  bool has_original = true;     ///< the routine that the program would have called without the shim
  int integer_bytes = 4;        ///< on a little-endian machine, 4 also reads any small integer of 8
  bool pays_for_start = false;  ///< as runtime::pays_for_starting
  void* stream = nullptr;       ///< of cuSOLVER's or cuBLAS's handle

  [[nodiscard]] Word argument(Role role) const { return arguments[routine.position(role)]; }

  [[nodiscard]] int64_t integer(int position) const {
    if (routine.library == Library::lapack) return load_integer(arguments[position], integer_bytes);
    const Role role = routine.parameters[position].role;
    const auto word = reinterpret_cast<intptr_t>(arguments[position]);
    // The upper half of a 32-bit argument may hold anything.
    return routine.is_generic() && role != Role::letter && role != Role::type ? word : static_cast<int32_t>(word);
  }
  [[nodiscard]] int64_t size(Role role, int64_t otherwise = 0) const {
    return routine.position(role) >= 0 ? integer(routine.position(role)) : otherwise;
  }

  [[nodiscard]] bool is_letter(int position, char upper_case) const {
    return arguments[position] != nullptr && (*static_cast<const char*>(arguments[position]) & ~0x20) == upper_case;
  }
  [[nodiscard]] bool is_given_factors() const { return routine.kind == runtime::Routine::gesvx && is_letter(0, 'F'); }
  [[nodiscard]] bool is_query() const { return size(Role::lwork) == -1; }

  [[nodiscard]] runtime::Problem problem() const {
    const int64_t n = size(Role::n);
    const runtime::Routine kind = is_given_factors() ? runtime::Routine::gesvx_factored : routine.kind;
    const int64_t rows = routine.position(Role::kl) >= 0 ? band_rows() : size(Role::m, n);
    return {kind, precision, rows, n, size(Role::nrhs), size(Role::count, 1), size(Role::kl)};
  }

  [[nodiscard]] bool is_result(int position) const {
    const Use use = routine.parameters[position].use;
    return use == Use::result || (use == Use::factors && !is_given_factors());
  }

  /// One of LAPACK's arrays. The arguments have not been checked, so this may describe no matrix.
  template <class T>
  [[nodiscard]] View<T> array(int position) const {
    const Parameter& parameter = routine.parameters[position];
    const int64_t rows = extent(parameter.rows);
    return {static_cast<T*>(arguments[position]), rows, extent(parameter.columns),
            parameter.columns == Extent::one ? rows : integer(position + 1)};
  }

 private:
  /// 0 if kl or ku is bad.
  [[nodiscard]] int64_t band_rows() const {
    const int64_t kl = size(Role::kl), ku = size(Role::ku);
    return std::min(kl, ku) >= 0 && std::max(kl, ku) <= INT64_MAX / 4 ? 2 * kl + ku + 1 : 0;
  }

  [[nodiscard]] int64_t extent(Extent which) const {
    const int64_t n = size(Role::n), m = size(Role::m, n);
    const auto scales = [&](char side) {
      constexpr int fact = 0, equed = 9;
      const bool are_given = is_given_factors() && (is_letter(equed, side) || is_letter(equed, 'B'));
      return are_given || is_letter(fact, 'E') ? n : 0;
    };
    if (which == Extent::row_scales || which == Extent::column_scales)
      return scales(which == Extent::row_scales ? 'R' : 'C');
    return std::array{int64_t{1}, m, n, size(Role::nrhs), std::min(m, n), band_rows()}[static_cast<size_t>(which)];
  }
};

enum class Outcome {
  declined,  ///< nothing has been written, and the original must do the work
  done,
  bad_argument,
  failed
};

struct Result {
  Outcome outcome = Outcome::declined;
  int64_t info = 0;
  const char* cause = "";  ///< of a failure
};

/// libgetrf's side.
struct Server {
  bool (*thread_has_handle)();
  Result (*serve)(const Request& request);
};

// The name holds the version, since these types may change with it.
#define GETRF_SERVER_OF(major, minor, patch) "getrf_private_server_" #major "_" #minor "_" #patch
#define GETRF_SERVER_EXPANDED(...) GETRF_SERVER_OF(__VA_ARGS__)
#define GETRF_SERVER GETRF_SERVER_EXPANDED(GETRF_VERSION_MAJOR, GETRF_VERSION_MINOR, GETRF_VERSION_PATCH)
[[gnu::visibility("default")]] extern const Server server __asm__(GETRF_SERVER);

}  // namespace getrf::interposer
