#include "backend/host/integer_gemm.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstring>
#include <numeric>
#include <utility>

#include "backend/error.hpp"
#include "backend/host/blas.hpp"
#include "backend/host/ordered.hpp"
#include "kernels/gemm/integer_arithmetic.hpp"

namespace getrf::host {
namespace {

namespace integer = kernels::integer;

/// One product of a depth up to integer::deepest. The BLAS multiplies the residues as doubles, which is exact.
template <class T>
class IntegerTiles {
  using R = Real<T>;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static constexpr auto& moduli = integer::moduli<R, parts>;
  using Entry = integer::Entry<R, parts>;
  using Rounded = integer::Rounded<R, parts>;
  using Columns = std::bitset<integer::tile>;  ///< of a tile

  /// The rows of A or the columns of B.
  struct Vectors {
    double* balance;
    integer::Scale* scales;
    Rounded* rounded;  ///< of one tile, a vector after another
    double* plane;     ///< likewise
  };

 public:
  /// Without a workspace it only counts the bytes.
  IntegerTiles(int64_t m, int64_t n, int64_t k, std::byte* workspace) : k_(k), workspace_(workspace) {
    const int64_t rows = std::min<int64_t>(m, integer::tile);
    const int64_t columns = std::min<int64_t>(n, integer::tile);
    rows_ = {take<double>(k), take<integer::Scale>(m), take<Rounded>(rows * k), take<double>(rows * k)};
    columns_ = {take<double>(k), take<integer::Scale>(n), take<Rounded>(columns * k), take<double>(columns * k)};
    sums_ = take<double>(rows * columns);
    residues_ = take<std::int8_t>(rows * columns * moduli.planes);
  }

  [[nodiscard]] int64_t bytes() const { return bytes_; }

  int64_t run(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how) {
    rule_ = integer::make_rule<R, parts>(k_, how.guarded);
    const auto in_row = [&](int64_t i, int64_t h) { return entry(a(i, h)); };
    const auto in_column = [&](int64_t j, int64_t h) { return entry(b(h, j)); };
    for (int64_t h = 0; h < k_; ++h) {
      const double a_sum = sample(in_row, c.m, h);
      rows_.balance[h] =
          how.by_column ? integer::balance(a_sum, c.m) : integer::balance(a_sum, c.m, sample(in_column, c.n, h), c.n);
      columns_.balance[h] = 1 / rows_.balance[h];
    }
    find_scales(rows_, in_row, c.m);
    find_scales(columns_, in_column, c.n);
    int64_t multiplies = 0;
    for (int64_t left = 0; left < c.n; left += integer::tile) {
      const Range columns{left, std::min(c.n, left + integer::tile)};
      round(columns_, in_column, columns);
      for (int64_t top = 0; top < c.m; top += integer::tile) {
        const Range rows{top, std::min(c.m, top + integer::tile)};
        round(rows_, in_row, rows);
        const View<T> tile = c.block(rows, columns);
        const Columns refused = judge(tile, rows_.scales + top, columns_.scales + left);
        if (refused.any() && !how.by_column) {
          blas::gemm<T>(Op::none, a.rows(rows), b.columns(columns), tile);
          continue;
        }
        subtract(tile, rows_.scales + top, columns_.scales + left, refused);
        multiplies += tile.m * (tile.n - static_cast<int64_t>(refused.count())) * k_;
        for (int64_t j = 0; j < tile.n; ++j) {
          if (refused[j])
            ordered_gemm<T>(Op::none, a.rows(rows), b.columns({left + j, left + j + 1}), tile.columns({j, j + 1}));
        }
      }
    }
    return multiplies;
  }

 private:
  template <class U>
  U* take(int64_t count) {
    const int64_t offset = std::exchange(bytes_, bytes_ + round_up(count * int64_t{sizeof(U)}, 256));
    return workspace_ == nullptr ? nullptr : reinterpret_cast<U*>(workspace_ + offset);
  }

  static Entry entry(const T& x) {
    Entry copy;
    std::memcpy(copy.part, &x, sizeof x);
    return copy;
  }

  /// `add(sum, i)` over all i, in the order that the kernels keep.
  template <class Add>
  static double ordered_sum(int64_t count, Add add) {
    double partial[integer::partial_sums] = {};
    for (int64_t i = 0; i < count; ++i) partial[i % integer::partial_sums] = add(partial[i % integer::partial_sums], i);
    return std::accumulate(std::begin(partial), std::end(partial), 0.0);
  }

  template <class At>
  static double sample(At at, int64_t vectors, int64_t h) {
    return ordered_sum(integer::sample_size(vectors), [&](double sum, int64_t s) {
      return integer::add_magnitude(sum, at(integer::sample_index(static_cast<int>(s), vectors), h));
    });
  }

  template <class At>
  void find_scales(const Vectors& x, At at, int64_t vectors) const {
    for (int64_t v = 0; v < vectors; ++v) {
      const auto add = [&](double sum, int64_t h) { return integer::add_square(sum, at(v, h), x.balance[h]); };
      x.scales[v] = integer::make_scale(ordered_sum(k_, add), rule_);
    }
  }

  template <class At>
  void round(const Vectors& x, At at, Range vectors) const {
    Rounded* to = x.rounded;
    for (int64_t v = vectors.begin; v < vectors.end; ++v) {
      for (int64_t h = 0; h < k_; ++h) *to++ = {at(v, h), x.balance[h], x.scales[v].factor, rule_.gain};
    }
  }

  /// Leaves in sums_ the product of the planes that `byte` makes of the entries.
  template <class Byte>
  void multiply(int64_t m, int64_t n, Byte byte) const {
    // The BLAS subtracts.
    for (int64_t i = 0; i < m * k_; ++i) rows_.plane[i] = -byte(rows_.rounded[i]);
    for (int64_t i = 0; i < n * k_; ++i) columns_.plane[i] = byte(columns_.rounded[i]);
    std::memset(sums_, 0, m * n * sizeof(double));
    blas::gemm<double>(Op::transpose, {rows_.plane, k_, m, k_}, {columns_.plane, k_, n, k_}, {sums_, m, n, m});
  }

  /// Returns those that the guard refuses.
  Columns judge(View<T> c, const integer::Scale* rows, const integer::Scale* columns) const {
    multiply(c.m, c.n, [](const Rounded& x) { return x.magnitude(); });
    Columns refused;
    for (int64_t j = 0; j < c.n; ++j) {
      for (int64_t i = 0; i < c.m && !refused[j]; ++i) {
        const int bound = integer::lower_bound(static_cast<int>(sums_[i + j * c.m]), rule_.shift);
        const int missing = integer::shortfall(bound, rows[i], columns[j]);
        refused[j] = missing > 0 && !integer::makes_up(entry(c(i, j)), missing, rows[i], columns[j], rule_);
      }
    }
    return refused;
  }

  void subtract(View<T> c, const integer::Scale* rows, const integer::Scale* columns, const Columns& refused) const {
    const int64_t size = c.m * c.n;
    for (int plane = 0; plane < moduli.planes; ++plane) {
      multiply(c.m, c.n, [&](const Rounded& x) { return x.residue(moduli, plane / parts, plane % parts); });
      const integer::Modulus p = moduli.modulus[plane / parts];
      for (int64_t i = 0; i < size; ++i) {
        residues_[plane * size + i] = static_cast<std::int8_t>(integer::reduce(static_cast<int>(sums_[i]), p));
      }
    }
    for (int64_t j = 0; j < c.n; ++j) {
      for (int64_t i = 0; i < c.m && !refused[j]; ++i) {
        const auto residue = [&](int plane) { return residues_[plane * size + i + j * c.m]; };
        const Entry result = integer::subtract(entry(c(i, j)), moduli, residue, rows[i].inverse * columns[j].inverse);
        std::memcpy(static_cast<void*>(&c(i, j)), result.part, sizeof(T));
      }
    }
  }

  int64_t k_;
  std::byte* workspace_;
  int64_t bytes_ = 0;
  integer::Rule rule_{};
  Vectors rows_{};
  Vectors columns_{};
  double* sums_ = nullptr;
  std::int8_t* residues_ = nullptr;
};

}  // namespace

template <class T>
int64_t integer_gemm(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how) {
  if (c.empty() || b.empty()) return 0;
  int64_t multiplies = 0;
  const int64_t depth = integer::piece_depth(a.n);
  for (int64_t h = 0; h < a.n; h += depth) {
    const Range piece{h, std::min(a.n, h + depth)};
    IntegerTiles<T> tiles(c.m, c.n, piece.size(), how.workspace.data());
    if (tiles.bytes() > std::ssize(how.workspace))
      throw Error(GETRF_ERROR_INTERNAL, "too little workspace for a product");
    multiplies += tiles.run(a.columns(piece), b.rows(piece), c, how);
  }
  return multiplies;
}

template <class T>
int64_t integer_gemm_workspace(int64_t m, int64_t n, int64_t k) {
  return IntegerTiles<T>(m, n, std::min(k, integer::deepest), nullptr).bytes();
}

#define INSTANTIATE(T)                                                                  \
  template int64_t integer_gemm<T>(Input<T>, Input<T>, View<T>, const IntegerProduct&); \
  template int64_t integer_gemm_workspace<T>(int64_t, int64_t, int64_t);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
