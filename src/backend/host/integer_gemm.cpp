#include "backend/host/integer_gemm.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstring>
#include <utility>

#include "backend/error.hpp"
#include "backend/host/blas.hpp"
#include "backend/host/ordered.hpp"
#include "kernels/gemm/integer_balance.hpp"
#include "kernels/gemm/integer_guard.hpp"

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
    double* weights;
    double* balance;
    integer::Scale* scales;
    Rounded* rounded;         ///< of one tile, a vector after another
    double* plane;            ///< likewise
    std::int8_t* magnitudes;  ///< likewise, in each of their planes
  };

 public:
  /// Without a workspace it only counts the bytes.
  IntegerTiles(int64_t m, int64_t n, int64_t k, std::byte* workspace)
      : k_(k), guard_depth_(integer::make_sample(k, parts).depth), workspace_(workspace) {
    const int64_t rows = std::min<int64_t>(m, integer::tile);
    const int64_t columns = std::min<int64_t>(n, integer::tile);
    const int64_t guard_room = integer::deepest_sample(k, parts);
    const auto take_vectors = [&](int64_t all, int64_t in_tile) {
      return Vectors{take<double>(integer::most_sampled),
                     take<double>(k),
                     take<integer::Scale>(all),
                     take<Rounded>(in_tile * k),
                     take<double>(in_tile * std::max(k, guard_room)),
                     take<std::int8_t>(parts * in_tile * guard_room)};
    };
    rows_ = take_vectors(m, rows);
    columns_ = take_vectors(n, columns);
    sums_ = take<double>(rows * columns);
    residues_ = take<std::uint8_t>(rows * columns * moduli.planes);
  }

  [[nodiscard]] int64_t bytes() const { return bytes_; }

  int64_t run(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how) {
    rule_ = integer::make_rule<R, parts>(k_, how.guarded);
    const auto in_row = [&](int64_t i, int64_t h) { return entry(a(i, h)); };
    const auto in_column = [&](int64_t j, int64_t h) { return entry(b(h, j)); };
    find_weights(rows_, in_row, c.m);
    find_weights(columns_, in_column, c.n);
    for (int64_t h = 0; h < k_; ++h) {
      const double a_size = sampled_size(rows_, in_row, c.m, h);
      rows_.balance[h] = how.by_column || how.overlap.await_b_and_c
                             ? integer::balance(a_size)
                             : integer::balance(a_size, sampled_size(columns_, in_column, c.n, h));
      columns_.balance[h] = 1 / rows_.balance[h];
    }
    find_scales(rows_, in_row, c.m);
    find_scales(columns_, in_column, c.n);
    int64_t multiplies = 0;
    for (int64_t left = 0; left < c.n; left += integer::tile) {
      const Range columns{left, std::min(c.n, left + integer::tile)};
      convert(columns_, in_column, columns);
      for (int64_t top = 0; top < c.m; top += integer::tile) {
        const Range rows{top, std::min(c.m, top + integer::tile)};
        convert(rows_, in_row, rows);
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

  template <class At>
  void find_weights(const Vectors& x, At at, int64_t vectors) const {
    const auto exponents = [&](int64_t v) {
      return integer::Exponents([&](int h) { return at(v, h); }, static_cast<int>(k_));
    };
    const integer::Exponents reference = exponents(0);
    for (int s = 0; s < integer::sampled_vectors(vectors); ++s)
      x.weights[s] = exponents(integer::sampled_vector(s, vectors)).weight(reference);
  }

  template <class At>
  static double sampled_size(const Vectors& x, At at, int64_t vectors, int64_t h) {
    std::array<double, integer::partial_sums> sums{};
    for (int s = 0; s < integer::sampled_vectors(vectors); ++s) {
      double& sum = sums[s % sums.size()];
      sum = integer::add_magnitude(sum, at(integer::sampled_vector(s, vectors), h), x.weights[s]);
    }
    for (int lane = 0; lane < integer::partial_sums; ++lane) {
      if (integer::is_median(sums.data(), lane)) return sums[lane];
    }
    return 0;
  }

  template <class At>
  void find_scales(const Vectors& x, At at, int64_t vectors) const {
    for (int64_t v = 0; v < vectors; ++v) {
      std::array<integer::Survey, integer::partial_sums> partials{};
      for (int64_t h = 0; h < k_; ++h) partials[h % partials.size()].add(at(v, h), x.balance[h]);
      integer::Survey survey{};
      for (const integer::Survey& partial : partials) survey += partial;
      x.scales[v] = integer::make_scale(survey, rule_);
    }
  }

  template <class At>
  void convert(const Vectors& x, At at, Range vectors) const {
    std::fill_n(x.magnitudes, parts * vectors.size() * guard_depth_, 0);
    for (int64_t v = 0; v < vectors.size(); ++v) {
      const double factor = x.scales[vectors.begin + v].factor;
      for (int h = 0; h < k_; ++h) {
        const Entry value = at(vectors.begin + v, h);
        x.rounded[v * k_ + h] = {value, x.balance[h], factor};
        const int first = rule_.sample.template position<parts>(h);
        for (int plane = 0; plane < parts && first >= 0; ++plane) {
          const bool swapped = plane == 1 && &x == &columns_;
          for (int byte = 0; byte < parts; ++byte) {
            x.magnitudes[(plane * vectors.size() + v) * guard_depth_ + first + byte] =
                static_cast<std::int8_t>(integer::magnitude(value, byte, swapped, x.balance[h], factor, rule_.gain));
          }
        }
      }
    }
  }

  /// Leaves in sums_ the product of two planes of this depth. `byte(x, its vectors in the tile, i)` gives their bytes.
  template <class Byte>
  void multiply(int64_t m, int64_t n, int64_t depth, Byte byte) const {
    // The BLAS subtracts.
    for (int64_t i = 0; i < m * depth; ++i) rows_.plane[i] = -byte(rows_, m, i);
    for (int64_t i = 0; i < n * depth; ++i) columns_.plane[i] = byte(columns_, n, i);
    std::memset(sums_, 0, m * n * sizeof(double));
    blas::gemm<double>(Op::transpose, {rows_.plane, depth, m, depth}, {columns_.plane, depth, n, depth},
                       {sums_, m, n, m});
  }

  /// Returns those that the guard refuses.
  Columns judge(View<T> c, const integer::Scale* rows, const integer::Scale* columns) const {
    Columns refused;
    for (int part = 0; part < parts; ++part) {
      multiply(c.m, c.n, guard_depth_, [&](const Vectors& x, int64_t vectors, int64_t i) {
        return x.magnitudes[part * vectors * guard_depth_ + i];
      });
      for (int64_t j = 0; j < c.n; ++j) {
        for (int64_t i = 0; i < c.m && !refused[j]; ++i) {
          const int bound = integer::lower_bound(static_cast<int>(sums_[i + j * c.m]), rule_.shift);
          refused[j] =
              !integer::accepts(part, bound, rows[i], columns[j], rule_, [&] { return entry(c(i, j)).part[part]; });
        }
      }
    }
    return refused;
  }

  void subtract(View<T> c, const integer::Scale* rows, const integer::Scale* columns, const Columns& refused) const {
    const int64_t size = c.m * c.n;
    for (int plane = 0; plane < moduli.planes; ++plane) {
      multiply(c.m, c.n, k_, [&](const Vectors& x, int64_t /*vectors*/, int64_t i) {
        return x.rounded[i].residue(moduli, plane / parts, plane % parts);
      });
      const int p = moduli.modulus[plane / parts].p;
      for (int64_t i = 0; i < size; ++i) {
        residues_[plane * size + i] = static_cast<std::uint8_t>(static_cast<int>(sums_[i]) % p);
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
  int64_t guard_depth_;
  std::byte* workspace_;
  int64_t bytes_ = 0;
  integer::Rule rule_{};
  Vectors rows_{};
  Vectors columns_{};
  double* sums_ = nullptr;
  std::uint8_t* residues_ = nullptr;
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
