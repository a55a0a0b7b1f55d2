// C -= A B by integer products: the workspace, and the order of the kernels.
#include <algorithm>
#include <complex>
#include <utility>

#include "kernels/common/scalar.cuh"
#include "kernels/gemm/integer_operands.cuh"
#include "kernels/gemm/integer_results.cuh"
#include "kernels/integer_kernels.hpp"

namespace getrf::kernels {
namespace integer {
namespace {

constexpr int cut_threads = 256;

/// Does to a library's sums what our own kernel does to its registers.
__global__ void cut_kernel(const int4* sums, unsigned* bytes, Modulus modulus, int shift) {
  const int64_t i = blockIdx.x * int64_t{cut_threads} + threadIdx.x;
  // The multiple of p makes a sum of signed residues positive.
  const auto cut = [&](int sum) {
    return modulus.p != 0 ? reduce(sum + (modulus.p << 21), modulus) : lower_bound(sum, shift);
  };
  const int4 four = sums[i];
  bytes[i] = pack(cut(four.x), cut(four.y), cut(four.z), cut(four.w));
}

int64_t round_up(int64_t size, int64_t multiple) { return ceil_div(size, multiple) * multiple; }

template <class T>
struct Format {
  using R = decltype(std::real(T{}));
  static constexpr int parts = sizeof(T) / sizeof(R);
  static constexpr int planes = Moduli<R, parts>::planes;
};

/// Where things lie in the workspace, when C is taken in chunks of `rows` by `columns`.
template <class T>
struct Plan {
  Plan(int64_t m, int64_t n, int64_t k, bool with_library, int64_t rows, int64_t columns)
      : rows(rows), columns(columns) {
    using F = Format<T>;
    const auto take = [&](int64_t size) { return std::exchange(bytes, bytes + round_up(size, 256)); };
    const int64_t vector_bytes = F::planes * round_up(k, slice) + F::parts * make_sample(k, F::parts).depth;
    counters = take(2 * sizeof(int));
    weights = take(2 * most_sampled * sizeof(double));
    balances = take(2 * k * sizeof(double));
    scales = take((m + n) * sizeof(Scale));
    verdicts = take(ceil_div(m, tile) * ceil_div(n, tile) * sizeof(Verdict));
    a = take(rows * vector_bytes);
    b = take(columns * vector_bytes);
    sums = take(F::planes * rows * columns);
    wide_sums = take(with_library ? rows * columns * sizeof(std::int32_t) : 0);
  }

  int64_t rows, columns;
  int64_t bytes = 0;
  int64_t counters, weights, balances, scales, verdicts, a, b, sums, wide_sums;
};

/// B is converted once for each chunk of rows, so these are made as tall as they can be beside a fair width.
template <class T>
Plan<T> best_plan(int64_t m, int64_t n, int64_t k, const IntegerGemm& how) {
  constexpr int64_t most_entries = 1 << 27;  // of a chunk, so that its tiles and blocks count in 32 bits
  constexpr int64_t longest = 1 << 16;
  const auto plan = [&](int64_t rows, int64_t columns) { return Plan<T>(m, n, k, !!how.library, rows, columns); };
  const auto fits = [&](int64_t rows, int64_t columns) {
    return plan(rows, columns).bytes <= std::ssize(how.workspace) && rows * columns <= most_entries &&
           std::max(rows, columns) <= longest;
  };
  const auto even = [](int64_t length, int64_t most) {
    return round_up(ceil_div(length, ceil_div(length, most)), tile);
  };
  int64_t columns = std::min(round_up(n, tile), how.chunk_columns);
  while (columns > tile && !fits(std::min(round_up(m, tile), columns), columns)) columns -= tile;
  int64_t rows = tile;
  while (rows < m && fits(rows + tile, columns)) rows += tile;
  rows = even(m, rows);
  while (columns < n && fits(rows, columns + tile)) columns += tile;
  return plan(rows, even(n, columns));
}

/// One product of a depth up to `deepest`. Nothing is launched after a failure.
template <class T>
class Product {
  using R = typename Format<T>::R;
  static constexpr int parts = Format<T>::parts;
  static constexpr int planes = Format<T>::planes;
  using E = Entry<R, parts>;

 public:
  Product(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c, const IntegerGemm& how)
      : queue_(queue),
        how_(how),
        a_(a),
        b_(b),
        c_(c),
        k_(static_cast<int>(a.n)),
        rule_(make_rule<R, parts>(k_, how.guarded)),
        plan_(best_plan<T>(c.m, c.n, k_, how)),
        rows_{reinterpret_cast<const E*>(a.data),
              c.m,
              a.ld,
              true,
              at<double>(plan_.weights),
              at<double>(plan_.balances),
              at<Scale>(plan_.scales)},
        columns_{reinterpret_cast<const E*>(b.data),
                 c.n,
                 b.ld,
                 false,
                 rows_.weights + most_sampled,
                 rows_.balance + k_,
                 rows_.scales + c.m},
        verdicts_{at<Verdict>(plan_.verdicts), ceil_div(c.m, tile)},
        counters_(at<int>(plan_.counters)) {}

  /// With `first` above 0, that many columns are finished first, and the caller is told.
  cudaError_t run(int64_t first, bool awaits_b) {
    if (plan_.bytes > std::ssize(how_.workspace)) return cudaErrorInvalidValue;
    const bool by_a = how_.by_column || how_.await_b_and_c;
    enqueue((by_a ? 1 : 2) * weight_blocks, warp_size, weight_kernel<R, parts>, rows_, columns_, k_);
    enqueue(ceil_div(k_, sums_per_block), summing_threads, balance_kernel<R, parts>, rows_, columns_, k_, by_a,
            counters_);
    if (awaits_b) {
      find_scales(c_.m, 0);
      hold_rows(0);
      how_.await_b_and_c();
    }
    find_scales(awaits_b ? 0 : c_.m, c_.n);
    const int64_t cut = std::min(round_up(first, tile), c_.n);
    if (cut > 0) update_columns(0, cut);
    if (cut > 0 && status_ == cudaSuccess) how_.first_enqueued();
    if (cut < c_.n) update_columns(cut, c_.n);
    return status_;
  }

 private:
  /// Residues that are in the workspace.
  struct Held {
    Converted planes{};
    int64_t first = -1;  ///< vector
  };

  void find_scales(int64_t rows, int64_t columns) {
    enqueue(ceil_div(rows, sums_per_block) + ceil_div(columns, sums_per_block), summing_threads, scale_kernel<R, parts>,
            rows_.part(0, rows), columns_.part(0, columns), k_, rule_);
  }

  void hold_rows(int64_t top) {
    if (held_a_.first != top) held_a_ = {convert(rows_.part(top, std::min(plan_.rows, c_.m - top)), plan_.a), top};
  }

  void update_columns(int64_t begin, int64_t end) {
    const int64_t chunks = ceil_div(end - begin, plan_.columns);
    const int64_t width = round_up(ceil_div(end - begin, chunks), tile);
    const int64_t sweeps = ceil_div(c_.m, plan_.rows);
    // Each sweep starts with the residues that are there.
    const bool upward = held_a_.first > 0;
    for (int64_t sweep = 0; sweep < sweeps; ++sweep) {
      const int64_t top = (upward ? sweeps - 1 - sweep : sweep) * plan_.rows;
      const int64_t height = std::min(plan_.rows, c_.m - top);
      hold_rows(top);
      for (int64_t i = 0; i < chunks; ++i) {
        const int64_t left = begin + (sweep % 2 == 0 ? i : chunks - 1 - i) * width;
        const int64_t columns = std::min(width, end - left);
        if (held_b_.first != left) held_b_ = {convert(columns_.part(left, columns), plan_.b), left};
        update(top, left, height, columns);
      }
    }
    if (status_ != cudaSuccess) return;
    status_ = (how_.library ? plain_gemm_refused<T>
                            : gemm_refused<T>)(queue_, a_, {b_.data + begin * b_.ld, b_.m, end - begin, b_.ld},
                                               {c_.data + begin * c_.ld, c_.m, end - begin, c_.ld},
                                               {&verdicts_.at(0, begin / tile), verdicts_.ld});
  }

  template <class U>
  U* at(int64_t offset) const {
    return reinterpret_cast<U*>(how_.workspace.data() + offset);
  }

  template <class Kernel, class... Arguments>
  void enqueue(int64_t blocks, int threads, Kernel kernel, Arguments... arguments) {
    if (status_ != cudaSuccess) return;
    status_ = launch(queue_, {blocks, threads, 0, Launch::independent, Start::early}, kernel, arguments...);
  }

  Converted convert(const Vectors<R, parts>& some, int64_t offset) {
    using C = Conversion<R, parts>;
    const Planes residues{at<std::int8_t>(offset), static_cast<int>(round_up(some.count, tile)),
                          static_cast<int>(round_up(k_, slice)), !how_.library};
    const Converted to{
        residues,
        {residues.data + planes * residues.plane_bytes(), residues.vectors, rule_.sample.depth, residues.boxed}};
    enqueue(residues.plane_bytes() / (C::vectors * slice), C::threads,
            residues.boxed ? residues_kernel<R, parts, true> : residues_kernel<R, parts, false>, some, k_, rule_.sample,
            rule_.gain, moduli<R, parts>, to);
    return to;
  }

  void multiply(const PlaneProducts& p) {
    if (!how_.library && status_ == cudaSuccess) status_ = int8_gemm(queue_, p, how_.block_depth);
    for (int i = 0; how_.library && i < p.planes && status_ == cudaSuccess; ++i) {
      const auto plane = [&](const Planes& x) {
        return Matrix<const std::int8_t>{x.data + i * x.plane_bytes(), x.depth, x.vectors, x.depth};
      };
      how_.library(plane(p.a), plane(p.b), at<std::int32_t>(plan_.wide_sums));
      status_ = launch(queue_, {p.sums.plane_bytes() / 4 / cut_threads, cut_threads}, cut_kernel,
                       at<const int4>(plan_.wide_sums),
                       reinterpret_cast<unsigned*>(p.sums.data + i * p.sums.plane_bytes()), p.modulus[i], p.shift);
    }
  }

  /// The accepted entries of the chunk whose residues are held.
  void update(int64_t top, int64_t left, int64_t rows, int64_t columns) {
    const Converted& a = held_a_.planes;
    const Converted& b = held_b_.planes;
    const Sums sums{at<std::int8_t>(plan_.sums), a.residues.vectors, b.residues.vectors};
    const Chunk<R, parts> chunk{{reinterpret_cast<E*>(c_.data) + top + left * c_.ld, rows, columns, c_.ld},
                                rows_.scales + top,
                                columns_.scales + left,
                                sums,
                                {&verdicts_.at(top / tile, left / tile), verdicts_.ld}};
    multiply({a.magnitudes, b.magnitudes, sums, parts, {}, rule_.shift, {}, counters_});
    enqueue(sums.plane_bytes() / (tile * tile), guard_threads, guard_kernel<R, parts>, chunk, rule_, k_, how_.by_column,
            how_.tally, counters_);
    PlaneProducts residues{a.residues, b.residues, sums, planes, {}, 0, chunk.verdicts, counters_ + 1};
    for (int i = 0; i < planes; ++i) residues.modulus[i] = moduli<R, parts>.modulus[i / parts];
    multiply(residues);
    enqueue(sums.rows / tile * ceil_div(chunk.c.n, subtract_columns), subtract_threads, subtract_kernel<R, parts>,
            chunk, moduli<R, parts>);
  }

  const Queue& queue_;
  const IntegerGemm& how_;
  Matrix<const T> a_;
  Matrix<const T> b_;
  Matrix<T> c_;
  int k_;
  Rule rule_;
  Plan<T> plan_;
  Vectors<R, parts> rows_;
  Vectors<R, parts> columns_;
  Verdicts verdicts_;
  int* counters_;
  Held held_a_;
  Held held_b_;
  cudaError_t status_ = cudaSuccess;
};

}  // namespace
}  // namespace integer

template <class T>
int64_t integer_gemm_workspace(int64_t m, int64_t n, int64_t k, int64_t side) {
  using namespace integer;
  return Plan<T>(m, n, std::min(k, deepest), true, round_up(std::min(m, side), tile), round_up(std::min(n, side), tile))
      .bytes;
}

template <class T>
cudaError_t integer_gemm(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
                         const IntegerGemm& how) {
  cudaError_t status = cudaSuccess;
  const int64_t depth = integer::piece_depth(a.n);
  for (int64_t h = 0; h < a.n && status == cudaSuccess; h += depth) {
    const int64_t k = std::min(depth, a.n - h);
    status = integer::Product<T>(queue, {a.data + h * a.ld, a.m, k, a.ld}, {b.data + h, k, b.n, b.ld}, c, how)
                 .run(h + k == a.n && how.first_enqueued ? how.first_columns : 0, h == 0 && how.await_b_and_c);
  }
  return status;
}

#define INSTANTIATE(T)                                                            \
  template int64_t integer_gemm_workspace<T>(int64_t, int64_t, int64_t, int64_t); \
  template cudaError_t integer_gemm(const Queue&, Matrix<const T>, Matrix<const T>, Matrix<T>, const IntegerGemm&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
