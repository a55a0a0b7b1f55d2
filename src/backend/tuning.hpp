// Every size that was chosen for speed. None of them decides whether a result is right.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "backend/backend.hpp"

namespace getrf::tuning {

inline constexpr int64_t KiB = 1 << 10;
inline constexpr int64_t MiB = 1 << 20;
inline constexpr int64_t never = std::numeric_limits<int64_t>::max();

/// Panels are `width` wide while the trailing matrix has the area of a square of at least `trailing` rows.
struct WidthRule {
  int64_t trailing = 0;
  int64_t width = 0;
  int64_t trailing_to_widen = 0;  ///< the same after a narrower panel, whose update hides less
  bool one_product = false;       ///< the look-ahead is the first part of the update, so that L is converted once
};

/// The factorization in one precision on one kind of device.
struct Getrf {
  std::array<WidthRule, 6> widths;  ///< widest first; the last in use has `trailing` 0
  int64_t first_width;              ///< of the first panel at most, unless the matrix is huge
  int64_t urgent_below;             ///< the side of a device's trailing matrix below which panels set the pace
  int64_t cpu_leaf;                 ///< columns that the CPU factors at a time
  int64_t cpu_panel_min;            ///< with automatic placement, the min(m, n) from which the CPU takes the panels
  int64_t short_rows = 0;  ///< a panel of at most these takes the short leaf, and a trailing matrix is then one panel
  int64_t short_excess = 128;  ///< with fewer rows more, a narrow leaf goes first and leaves it the rest
};

// In the order s, d, c, z. Wide panels make swaps cheap and products fast, but only pay while the update hides them.
inline constexpr std::array<Getrf, 4> hopper{{
    {{{{24576, 2048}, {12288, 1024}, {8192, 512}, {4096, 256}, {0, 128}}}, 256, 6144, 32, never, 512},
    {{{{24576, 2048}, {10240, 1024}, {6144, 512}, {4096, 256}, {0, 128}}}, 256, 5500, 32, never, 512},
    {{{{12288, 1024}, {6144, 512}, {3072, 256}, {0, 128}}}, 256, 3072, 32, never, 512},
    {{{{12288, 2048}, {6144, 1024}, {4608, 512}, {3072, 256}, {0, 128}}}, 256, 3072, 32, never, 512},
}};
inline constexpr Getrf other_gpu{{{{12288, 1024}, {8192, 512}, {4096, 256}, {0, 128}}}, 256, 0, 32, never, 512};
/// Where FP64 is slow, a narrow product already runs at the full rate, and a CPU can be the faster at a panel.
inline constexpr Getrf slow_double{{{{4096, 256}, {0, 128}}}, 128, 0, 128, 1024};
inline constexpr Getrf cpu{{{{2048, 256}, {0, 128}}}, 256, 0, 256, never};

/// The position of T in a table of four.
template <class T>
inline constexpr size_t precision = (is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == sizeof(double) ? 1 : 0);

/// The H100 and the H200, on which these values were measured.
constexpr bool is_like_h100(const DeviceProperties& device) { return device.generation == 9 && !device.slow_double; }

template <class T>
constexpr const Getrf& getrf(const DeviceProperties& device) {
  if (device.is_cpu()) return cpu;
  if (device.slow_double && std::is_same_v<Real<T>, double>) return slow_double;
  return is_like_h100(device) ? hopper[precision<T>] : other_gpu;
}

/// Integer products in one precision on one kind of device. One of m x n x k beats a native one where
/// depth / k + side / m + side / n + multiplies / (m n k) < 1.
struct Integer {
  double depth;                     ///< pays for putting C together
  double side;                      ///< pays for the residues of A and B
  double multiplies;                ///< pays for the launches
  std::array<WidthRule, 4> widths;  ///< of panels, where these are wider than Getrf's
};

inline constexpr std::array<Integer, 4> hopper_integer{{
    {320, 190, 1.7e9, {{{45056, 8192}, {24576, 4096}, {12288, 2048}, {9216, 1024}}}},
    {665, 720, 3e9, {{{34816, 8192, 0, true}, {12288, 4096, 16384, true}, {9216, 2048, 0, true}}}},
    {130, 115, 4e8, {{{45056, 8192}, {18432, 4096}, {9216, 2048}, {6144, 1024}}}},
    {300, 230, 5e8, {{{45056, 8192, 0, true}, {14336, 4096, 0, true}, {9216, 2048, 0, true}, {6144, 1024, 0, true}}}},
}};
/// Estimated from the rates of such cards, not measured.
inline constexpr Integer slow_double_integer{192, 64, 2e8, {{{8192, 1024}, {2048, 512}}}};

/// A card's published rates, without sparsity.
struct Rates {
  int generation;
  double fp32;       ///< Tflop/s
  double fp64;       ///< Tflop/s, on the tensor cores
  double int8;       ///< Top/s
  double bandwidth;  ///< TB/s
};

inline constexpr Rates h100_rates{9, 67, 67, 1979, 3.35};
/// The other cards with fast FP64: the A100 and the B200. The A30 and the GB200 have about the same proportions.
/// The B300 (75, 1.25, 150, 8) has slow FP64, and its 8-bit products are too slow to replace FP32.
inline constexpr std::array<Rates, 2> other_rates{{{8, 19.5, 19.5, 624, 1.555}, {10, 75, 37, 4500, 7.7}}};

/// The H100's costs, scaled to a card that multiplies through cuBLAS. Not measured. Times are in picoseconds.
constexpr Integer estimate_integer(const Rates& card, size_t precision) {
  // The shares of the published rates that an H100 reaches. Another card's native products may well do better.
  constexpr double int8_share = 0.66, bandwidth_share = 0.87, h100_native_share = 0.82, native_share = 0.95;
  constexpr double caution = 1.5;
  const double products = std::array{8, 15, 16, 32}[precision];
  const auto saved_per_multiply = [&](const Rates& rates, double share) {
    const double native = (precision < 2 ? 2 : 8) / (share * (precision % 2 == 0 ? rates.fp32 : rates.fp64));
    return native - 2 * products / (int8_share * rates.int8);
  };
  const double saved = saved_per_multiply(card, native_share) / caution;
  const double scale = saved_per_multiply(h100_rates, h100_native_share) / saved;
  const double memory_scale = scale * h100_rates.bandwidth / card.bandwidth;
  // Each product writes 32-bit sums and reads them again, which adds two launches to about eight.
  const double sums = 8 * products / (bandwidth_share * card.bandwidth);
  const Integer& measured = hopper_integer[precision];
  return {measured.depth * memory_scale + sums / saved, measured.side * memory_scale,
          measured.multiplies * scale * (1 + products / 4), measured.widths};
}

template <class T>
inline constexpr std::array other_integer{estimate_integer(other_rates[0], precision<T>),
                                          estimate_integer(other_rates[1], precision<T>)};

/// Null where integer products never pay.
template <class T>
constexpr const Integer* integer(const DeviceProperties& device) {
  if (device.slow_double && std::is_same_v<Real<T>, double>) return &slow_double_integer;
  for (size_t i = 0; i < other_rates.size(); ++i) {
    if (device.generation == other_rates[i].generation && !device.slow_double) return &other_integer<T>[i];
  }
  return is_like_h100(device) && device.has_int8_gemm ? &hopper_integer[precision<T>] : nullptr;
}

// Integer products.
inline constexpr int64_t integer_needed_bytes = 192 * MiB;  ///< of workspace; with less they are slower than native
inline constexpr int64_t integer_longest_chunk = 16384;     ///< of C; more workspace than this takes gains nothing
inline constexpr int64_t integer_chunk_columns = 2048;      ///< narrower chunks leave more of the workspace to A
inline constexpr int64_t integer_first_width_divisor = 8;  ///< the first panel has this fraction of the columns at most
inline constexpr int64_t integer_trsm_grain = 256;
inline constexpr int64_t integer_transposed_bytes = 64 * MiB;  ///< of a transposed operand, at a time
constexpr int64_t integer_getri_width(size_t precision, int64_t n) {
  return precision == 1 || n >= 12288 ? 2048 : 1024;
}
inline constexpr int64_t integer_getri_blocks = 3;  ///< at least
inline constexpr int64_t int8_block_depth = 16384;  ///< as kernels::IntegerGemm describes it
/// What the cache keeps of one call's workspace on a card. To allocate a few GiB again costs a large call 1 to 2%.
constexpr int64_t idle_bytes(const DeviceProperties& device) { return std::max(1024 * MiB, device.memory_bytes / 20); }
/// The most workspace for products. For a matrix of moderate size it stays within what the cache keeps.
constexpr int64_t integer_most_bytes(const DeviceProperties& device, int64_t matrix_bytes) {
  const int64_t cached = idle_bytes(device) / 16 * 15;
  if (matrix_bytes < 3072 * MiB) return std::clamp(matrix_bytes, 256 * MiB, cached);
  return std::max({2048 * MiB, cached, matrix_bytes / 4});
}
/// The same beside two shared panels of these bytes, and `others`. The devices would allocate and free a larger block
/// one after the other, so it stays within the cache while that leaves room for half a panel's residues and their sums.
constexpr int64_t shared_product_bytes(const DeviceProperties& device, int64_t panel, int64_t others) {
  const int64_t left = idle_bytes(device) / 32 * 31 - 2 * panel - others;
  return left >= std::max(512 * MiB, panel / 2 * 3) ? left : never;
}

// Panels.
inline constexpr int64_t narrowest_leaf = 8;          ///< that goes before the short one; it keeps the rest aligned
inline constexpr int cpu_panel_threads = 8;           ///< with fewer, automatic placement leaves them on the GPU
inline constexpr int64_t first_width_divisor = 48;    ///< a huge matrix starts with this fraction of its columns
inline constexpr int64_t widest_block_column = 1024;  ///< that getrf_get_Xgetrf_nb suggests
/// A panel that spans several devices has at most this width, and this fraction of the columns. Each device keeps two.
inline constexpr int64_t widest_shared_panel = 4096;
inline constexpr int64_t shared_width_divisor = 8;
/// Under GETRF_REPRODUCIBLE a slab and two panels need whole block columns, so a matrix has at least this many.
inline constexpr int64_t fewest_block_columns = 16;

// Host matrices.
inline constexpr std::array<int64_t, 4> offload_min{320, 256, 192, 160};  ///< the min(m, n) that is worth a GPU
inline constexpr int64_t offload_min_nrhs = 64;  ///< with fewer, the CPU has solved before the factors are sent,
/// unless their bytes times the columns reach this. At n = 4096 in d, one column takes 3.3 ms on the GPU and 12 on the
/// CPU.
inline constexpr int64_t offload_solve_bytes = 64 * MiB;
inline constexpr int64_t piece_bytes = 8 * MiB;        ///< the unit in which they are copied
inline constexpr int64_t most_upload_batches = 8;      ///< each batch repeats the steps so far
inline constexpr int64_t pieces_per_upload_batch = 2;  ///< at least
inline constexpr int64_t runs_per_download = 2048;     ///< a piece with more, and so shorter, runs is slow to copy
inline constexpr int64_t most_row_bands = 8;           ///< of whole rows to download; each takes a pass over L
inline constexpr int64_t widest_slab_panel = 1024;     ///< for products at the full rate out of core
/// Columns arrive this many times as fast as they are factored.
constexpr int64_t upload_lead(int64_t side) { return side < 12288 ? 2 : 3; }

// Solves and the inverse.
inline constexpr int64_t getrs_full_rate_columns = 2048;
inline constexpr int64_t getrs_batch_bytes = 512 * MiB;  ///< a batch of right-hand sides may always take this much
inline constexpr int64_t getrs_narrowest_group = 32;     ///< of columns; each group reads all the factors
inline constexpr int64_t getrs_group_grain = 16;         ///< a group has a multiple of this many
inline constexpr int64_t trsm_grain = 128;               ///< a triangle is halved at a multiple of this
inline constexpr int64_t ordered_trsm_largest = 256;     ///< of a triangle that Kernels::ordered_trsm does not halve
/// Narrow blocks skip more of the zeros in inv(L), and a CPU runs them at its full rate.
constexpr int64_t getri_width(const DeviceProperties& device, int64_t n) {
  return device.is_cpu() ? std::clamp<int64_t>(round_up(n / 8, 64), 64, 512) : 512;
}
inline constexpr int64_t staging_bytes = 64 * MiB;  ///< of a matrix that is transposed or made absolute piece by piece
/// gecon and gerfs make only a few passes, so they need this many times offload_min to pay for the upload.
inline constexpr int64_t offload_factor_of_estimates = 4;
inline constexpr int64_t gecon_on_cpu_order = 192;  ///< of device factors; each solve there takes a round trip

// Refinement.
inline constexpr int64_t refinement_batch_columns = 512;
inline constexpr int64_t residual_fused_columns = 4;  ///< beyond these, |A| |X| is faster as a product
inline constexpr int64_t error_bound_columns = 64;    ///< that are estimated at a time, with their vectors on the host
inline constexpr double gmres_from_rate = 0.1;  ///< GMRES takes over where a step leaves more than this of the error
inline constexpr int64_t gmres_columns = 4;     ///< it takes one at a time, so more cost as much as a factorization
inline constexpr int gmres_patience = 4;        ///< the steps over which its rate is judged

// The GPU's kernels, as kernels::Tuning describes them.
inline constexpr int64_t own_gemm_shallow = 128;
inline constexpr int64_t own_gemm_multiplies = int64_t{1} << 28;
constexpr int64_t own_gemm_deepest(const DeviceProperties& device) { return is_like_h100(device) ? 2048 : 0; }
inline constexpr int leaf_grid_blocks = 32;
inline constexpr int64_t laswp_moves_per_block = 16384;
inline constexpr int64_t staged_laswp_columns = 16;
inline constexpr int64_t trsm_fewest_tiles = 4;
inline constexpr std::array<int64_t, 4> wide_trsm_least_columns{32, 32, 128, 128};
inline constexpr std::array<int64_t, 4> wide_trsm_largest{512, 512, 256, 256};  ///< of a triangle that is not halved

/// cuBLAS's documentation advises 32 MiB on Hopper. With that it picks kernels that make some factorizations 2% slower.
inline constexpr int64_t cublas_workspace = 4 * MiB;

// The CPU's kernels.
inline constexpr int64_t cpu_cache_bytes = 512 * KiB;  ///< the widest leaf pays only while it fits
inline constexpr int64_t lapack_panel_blocks = 8;
inline constexpr int64_t lapack_elements_per_thread = 4096;
inline constexpr int64_t lapack_overlapped_block_bytes = 32 * KiB;  ///< a smaller one is not worth a copy of its own
inline constexpr int64_t cpu_leaf_rows_per_thread = 240;
inline constexpr int64_t cpu_leaf_shared_elements = 1 << 15;  ///< a smaller leaf stays on one thread
inline constexpr int64_t cpu_swaps_per_thread = 1 << 16;
inline constexpr int64_t cpu_ordered_multiplies_per_thread = 1 << 17;
inline constexpr int cpu_copy_threads = 12;                ///< one gets a sixth of the memory's bandwidth
inline constexpr int64_t cpu_copy_shared_bytes = 1 * MiB;  ///< waking threads can take milliseconds

// Batches. kernels::BatchTuning describes those of the GPU's kernels.
inline constexpr int batch_shared_factor_rows = 160;
inline constexpr int batch_shared_factor_warps = 16;
inline constexpr std::array<int, 4> batch_one_block_panels{5, 5, 3, 5};
inline constexpr std::array<int, 4> batch_last_panels{4, 4, 2, 4};
inline constexpr int batch_deep_update_panels = 20;
inline constexpr int batch_update_threads = 256;
inline constexpr int batch_update_columns = 64;
inline constexpr std::array<int, 4> batch_last_update_columns{80, 64, 80, 64};
inline constexpr int batch_solve_bytes = 74 * KiB;
inline constexpr int batch_solve_fewest_columns = 16;
inline constexpr int batch_solve_most_columns = 64;
inline constexpr int batch_fused_columns = 4;      ///< of gesv, up to which they lie in shared memory with A
inline constexpr int batch_lane_order = 16;        ///< up to which a small member's lanes solve all columns,
inline constexpr int batch_lane_columns = 7;       ///< and above it this many
inline constexpr int64_t batch_lane_members = 32;  ///< on a multiprocessor; with fewer, gesv solves only that many too
inline constexpr int batch_warp_columns = 3;       ///< up to this many right-hand sides get a warp each,
inline constexpr int batch_warp_order_of_few = 192;  ///< but with few members only up to this order
/// Under loose bounds, members that vary go class by class. Those up to order 16 have classes only if they are many.
inline constexpr std::array<int, 6> batch_size_classes{8, 16, 32, 80, 1024, 1 << 30};
inline constexpr int64_t batch_members_for_tiny_classes = 4096;
inline constexpr int batch_largest_class_in_one_block = 80;
/// Up to these orders a single call on an H100 is a batch of one, which takes one launch: getrf, getrs, gesv, getri.
inline constexpr std::array<std::array<int64_t, 4>, 4> batch_of_one_order{
    {{128, 128, 80, 80}, {112, 112, 96, 80}, {128, 128, 96, 96}, {160, 160, 160, 160}}};
// Where members go one by one through the algorithms of the single calls.
inline constexpr std::array<double, 4> batch_least_single_getrf_order{232, 169, 169, 120};
inline constexpr std::array<double, 4> batch_least_single_solve_order{224, 224, 192, 184};
inline constexpr double batch_order_per_single_member = 128;  ///< those of order n do, up to a count of n over this
inline constexpr std::array<double, 4> batch_single_getrf_order{2816, 2304, 1792, 1536};  ///< any count does from here
inline constexpr std::array<double, 4> batch_single_solve_order{2560, 1700, 1280, 1100};  ///< likewise,
inline constexpr int64_t batch_single_solve_columns = 32;                                 ///< with more than these
inline constexpr int64_t batch_single_complex_order = 384;  ///< from which a lone complex member does in any routine
inline constexpr int64_t batch_members_together = 4;        ///< each on streams of its own
inline constexpr int64_t cpu_batch_multiplies_per_thread = 1 << 15;
inline constexpr int64_t cpu_batch_largest_without_kernels = 8;     ///< the order up to which plain loops factor
inline constexpr int64_t cpu_batch_multiplies_without_blas = 2048;  ///< up to so many, plain loops solve
inline constexpr int64_t cpu_batch_least_across = 6;  ///< the order and right-hand sides from which vectors solve

// Bands.
/// Microseconds for a column of a factorization on an H100: so many, and so many more for each unit of work.
struct BandCost {
  double fixed;
  double each;
};
/// In registers, for each slot of each warp.
inline constexpr std::array<BandCost, 4> narrow_band_cost{
    {{0.28, 0.0045}, {0.31, 0.0065}, {0.31, 0.011}, {0.5, 0.0104}}};
/// In one block, for each byte of a step's update.
inline constexpr std::array<BandCost, 4> wide_band_cost{{{0.6, 2e-6}, {0.8, 2e-6}, {1.2, 2.5e-6}, {0.9, 2e-6}}};
/// In panels, likewise.
inline constexpr std::array<BandCost, 4> band_panel_cost{{{0.62, 6e-9}, {0.69, 6e-9}, {0.76, 6e-9}, {0.85, 6e-9}}};
inline constexpr double band_panel_launches = 55;  ///< microseconds that the host needs for each panel
inline constexpr double band_panel_overlap = 3;    ///< the members in panels that take the time of one
/// Members that share multiprocessors leave the registers for one block in place, above so many slots in all warps.
inline constexpr std::array<int64_t, 4> band_crowded_window{100, 31, never, 15};
/// Whether a band is factored sooner like a dense member of its order, if that fits in shared memory. `load` is the
/// members for each multiprocessor; a few gain more by solving in the same launch.
constexpr bool factors_band_as_dense(size_t precision, int64_t n, int64_t kl, int64_t kv, int64_t load) {
  return kl == 0 || n - kv <= (precision == 3 ? 100 : load < 12 ? 64 : 24) || (kl >= 32 && 2 * kv >= n);
}
/// Up to 512 rows, a panel is one fast leaf. If it is at most half of kv wide, the next one is updated in place.
constexpr int64_t band_width(int64_t m, int64_t kl, int64_t kv) {
  if (m <= 512) return 512;
  if (kl <= 448) return std::min<int64_t>({512 - kl, 256, kv >= 128 ? kv / 2 : 128}) / 16 * 16;
  return kl >= 8192 ? 512 : kl >= 3072 ? 256 : 128;
}
inline constexpr int64_t band_solve_entries = 2000;  ///< in a column of the factors, from which gbtrs takes panels,
inline constexpr int64_t band_solve_entries_in_cluster = 18000;  ///< or where several blocks can share the rows,
inline constexpr int64_t band_solve_products = 90000;  ///< or if their number times the right-hand sides reaches this
inline constexpr int64_t band_solve_width = 256;
/// A block takes many right-hand sides if a member has so many, and if each multiprocessor has so many in all. Each
/// counts once for every so many entries in a column of the factors.
inline constexpr int64_t band_chunk_columns = 5;
inline constexpr int64_t band_chunk_load = 24;
inline constexpr int64_t band_chunk_entries = 128;
inline constexpr int64_t band_dense_solve_bytes = 80 * KiB;  ///< up to which it makes a dense copy of the factors,
inline constexpr int64_t band_dense_solve_load = 8;          ///< and then needs only this load
inline constexpr int64_t band_pinned_pivots = 1024;  ///< up to so many, the kernels reach the host's sooner than a copy
/// The multiplications of a step from which a host band is worth a GPU.
inline constexpr std::array<int64_t, 4> band_offload_multiplies{8000, 5000, 4000, 3000};
inline constexpr int64_t band_offload_members = 64;    ///< the CPU shares out a stack, so each of so many adds as much
inline constexpr int64_t cpu_band_vector_bytes = 64;   ///< a shorter column stays in plain loops
inline constexpr int64_t cpu_band_vector_search = 32;  ///< in rows; likewise
inline constexpr int64_t cpu_band_columns_per_pass = 8;
inline constexpr int64_t cpu_band_panel_bytes = 48 * KiB;  ///< of a step's update, from which gbtrf takes panels
inline constexpr int64_t cpu_band_solve_entries = 96;      ///< gbtrs takes panels from so many in a column,
inline constexpr int64_t cpu_band_solve_columns = 8;       ///< and so many right-hand sides
constexpr int64_t cpu_band_width(int64_t kl) { return kl >= 1024 ? 64 : kl >= 192 ? 32 : 16; }

// Batches and stacks in host memory.
/// Members go to a GPU together from offload_min over the first, if they have as many elements in all as one matrix of
/// offload_min times the second. With a quarter of those, or with smaller members, an H100 only ties with 16 cores.
inline constexpr int64_t host_batch_order_divisor = 16;
inline constexpr int64_t host_batch_order_factor = 4;
inline constexpr int64_t host_batch_member_bytes = piece_bytes / 2;  ///< a larger member is a single call
inline constexpr int64_t host_batch_pieces = 8;                      ///< at least, unless they would be tiny
inline constexpr int64_t cpu_batch_largest_of_stack = 256;  ///< of members that stay on the CPU if there are several
inline constexpr int64_t cpu_batch_largest_alone = 160;     ///< beyond it, one matrix gains from the BLAS's threads
inline constexpr int64_t cpu_step_multiplies = int64_t{1} << 33;  ///< of a solve between two chances to interrupt it,
inline constexpr int64_t cpu_step_fewest_columns = 512;  ///< unless that takes fewer right-hand sides than these
inline constexpr int64_t cpu_transpose_tile = 64;
inline constexpr int64_t cpu_transposed_per_thread = 1 << 17;        ///< in elements
inline constexpr int64_t cpu_stack_transposed_per_thread = 1 << 13;  ///< likewise; a stack keeps the threads awake
inline constexpr int64_t huge_pages_from_bytes = 32 * MiB;           ///< of a copy
inline constexpr int64_t most_elements_with_gil = 4096;  ///< of a call that ends sooner than the GIL changes hands
/// Plain loops find the gradient of a solve's matrices up to these, where the framework's product takes longer to
/// start.
inline constexpr int64_t gradient_most_columns = 256;
inline constexpr int64_t gradient_multiplies = 1 << 25;
inline constexpr int64_t cpu_gradient_multiplies = 1 << 13;

// getrf-run.
inline constexpr int64_t preload_start_elements = 1 << 24;  ///< of host matrices in all, that pay for starting a GPU
inline constexpr int64_t preload_tiny_order = 16;           ///< cuSOLVER and cuBLAS keep matrices up to this order,
inline constexpr int64_t preload_tiny_columns = 1 << 17;    ///< unless a batch has this many columns in all

// MPI.
inline constexpr int64_t nccl_start_seconds = 120;     ///< after which it is given up
inline constexpr int64_t mpi_widest_panel = 512;       ///< a wider one takes longer to reach the next owner
inline constexpr int64_t mpi_narrowest_update = 256;   ///< a narrower product spends its time packing the panel
inline constexpr int64_t mpi_narrowest_block = 32;     ///< with narrower blocks the products are bound by memory,
inline constexpr int64_t mpi_redistribute_min = 2048;  ///< which from this size on costs more than two copies

}  // namespace getrf::tuning
