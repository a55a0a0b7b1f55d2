// The routines that the interposer serves, each with its parameters in order. All else that is done to an argument
// follows from its entry here: reading a size, aligning an array, changing the width of pivots, and filling in NaN.
#pragma once

#include <array>
#include <initializer_list>

#include "runtime/size_rules.hpp"

namespace getrf::interposer {

enum class Library { lapack, cusolver, cublas };

/// `elements` have the routine's type, which is in its name or else in each `type`. libgetrf's routines take all
/// parameters but `work` and `lwork`.
// clang-format off
enum class Role {
  m, n, kl, ku, nrhs, count, ld, lwork, handle, type, letter, elements, reals, pivots, iter, work, info
};
// clang-format on

/// `factors` are a result unless gesvx is given them.
enum class Use { input, result, factors };

/// gesvx needs its row and column scales only for some of its letters.
enum class Extent { one, m, n, nrhs, order, band, row_scales, column_scales };

struct Parameter {
  Role role = Role::work;
  Use use = Use::input;
  Extent rows = Extent::one;
  Extent columns = Extent::one;  ///< with any other, the next parameter is the leading dimension
};

struct Routine {
  static constexpr int most_parameters = 22;

  constexpr Routine(Library of, runtime::Routine work, std::initializer_list<Parameter> list)
      : library(of), kind(work), size(static_cast<int>(list.size())) {
    std::copy(list.begin(), list.end(), parameters.begin());
    positions_.fill(-1);
    for (int i = size - 1; i >= 0; --i) {
      positions_[static_cast<size_t>(parameters[i].role)] = i;
      if (library == Library::lapack && parameters[i].role == Role::letter) ++lengths;
    }
  }

  /// Of the first parameter with that role, counted from 0; or -1.
  [[nodiscard]] constexpr int position(Role role) const { return positions_[static_cast<size_t>(role)]; }
  [[nodiscard]] constexpr int last_position(Role role) const {
    int i = size - 1;
    while (i >= 0 && parameters[i].role != role) --i;
    return i;
  }

  /// cuSOLVER's generic routines have 64-bit sizes and pivots, but a 32-bit info.
  [[nodiscard]] constexpr bool is_generic() const { return position(Role::type) >= 0; }

  Library library;
  runtime::Routine kind;
  int size;
  int lengths = 0;  ///< that Fortran passes after the arguments, one for each letter
  std::array<Parameter, most_parameters> parameters{};

 private:
  std::array<int, static_cast<size_t>(Role::info) + 1> positions_{};
};

namespace routines {

using Kind = runtime::Routine;
using enum Library;
using enum Use;

inline constexpr Parameter m{Role::m}, n{Role::n}, kl{Role::kl}, ku{Role::ku}, nrhs{Role::nrhs}, count{Role::count},
    ld{Role::ld}, lwork{Role::lwork}, handle{Role::handle}, type{Role::type}, letter{Role::letter}, iter{Role::iter},
    work{Role::work}, info{Role::info};

constexpr Parameter a(Use use) { return {Role::elements, use, Extent::m, Extent::n}; }
constexpr Parameter ab(Use use) { return {Role::elements, use, Extent::band, Extent::n}; }
constexpr Parameter b(Use use) { return {Role::elements, use, Extent::n, Extent::nrhs}; }
constexpr Parameter ipiv(Use use) { return {Role::pivots, use, Extent::order}; }
constexpr Parameter reals(Use use, Extent length) { return {Role::reals, use, length}; }

inline constexpr Parameter anorm = reals(input, Extent::one), scalar = reals(result, Extent::one),
                           errors = reals(result, Extent::nrhs), r = reals(input, Extent::row_scales),
                           c = reals(input, Extent::column_scales);

// clang-format off
inline constexpr Routine
  getrf{lapack, Kind::getrf, {m, n, a(result), ld, ipiv(result), info}},
  getrs{lapack, Kind::getrs, {letter, n, nrhs, a(input), ld, ipiv(input), b(result), ld, info}},
  gesv{lapack, Kind::gesv, {n, nrhs, a(result), ld, ipiv(result), b(result), ld, info}},
  getri{lapack, Kind::getri, {n, a(result), ld, ipiv(input), work, lwork, info}},
  gecon{lapack, Kind::gecon, {letter, n, a(input), ld, anorm, scalar, work, work, info}},
  geequ{lapack, Kind::geequ,
        {m, n, a(input), ld, reals(result, Extent::m), reals(result, Extent::n), scalar, scalar, scalar, info}},
  gerfs{lapack, Kind::gerfs, {letter, n, nrhs, a(input), ld, a(input), ld, ipiv(input), b(input), ld, b(result), ld,
                              errors, errors, work, work, info}},
  // The pivot growth is the first element of the real work array.
  real_gesvx{lapack, Kind::gesvx, {letter, letter, n, nrhs, a(input), ld, a(factors), ld, ipiv(factors), letter, r, c,
                                   b(input), ld, b(result), ld, scalar, errors, errors, scalar, work, info}},
  complex_gesvx{lapack, Kind::gesvx, {letter, letter, n, nrhs, a(input), ld, a(factors), ld, ipiv(factors), letter, r,
                                      c, b(input), ld, b(result), ld, scalar, errors, errors, work, scalar, info}},
  dsgesv{lapack, Kind::gesv_mixed,
         {n, nrhs, a(result), ld, ipiv(result), b(input), ld, b(result), ld, work, work, iter, info}},
  zcgesv{lapack, Kind::gesv_mixed,
         {n, nrhs, a(result), ld, ipiv(result), b(input), ld, b(result), ld, work, work, work, iter, info}},
  gbtrf{lapack, Kind::gbtrf, {m, n, kl, ku, ab(result), ld, ipiv(result), info}},
  gbtrs{lapack, Kind::gbtrs, {letter, n, kl, ku, nrhs, ab(input), ld, ipiv(input), b(result), ld, info}},
  gbsv{lapack, Kind::gbsv, {n, kl, ku, nrhs, ab(result), ld, ipiv(result), b(result), ld, info}},

  // These take sizes and letters by value. cuBLAS's matrices are arrays of pointers.
  cusolver_getrf{cusolver, Kind::getrf, {handle, m, n, a(result), ld, work, ipiv(result), info}},
  cusolver_getrs{cusolver, Kind::getrs, {handle, letter, n, nrhs, a(input), ld, ipiv(input), b(result), ld, info}},
  // Their second parameter only chooses among cuSOLVER's algorithms.
  generic_getrf{cusolver, Kind::getrf,
                {handle, work, m, n, type, a(result), ld, ipiv(result), type, work, work, work, work, info}},
  generic_getrs{cusolver, Kind::getrs,
                {handle, work, letter, n, nrhs, type, a(input), ld, ipiv(input), type, b(result), ld, info}},
  cublas_getrf{cublas, Kind::getrf, {handle, n, a(result), ld, ipiv(result), info, count}},
  cublas_getrs{cublas, Kind::getrs, {handle, letter, n, nrhs, a(input), ld, ipiv(input), b(result), ld, info, count}},
  cublas_getri{cublas, Kind::getri, {handle, n, a(input), ld, ipiv(input), a(result), ld, info, count}};
// clang-format on

}  // namespace routines
}  // namespace getrf::interposer
