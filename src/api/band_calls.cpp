// gbtrf, gbtrs and gbsv: their arguments in order, and their names in three forms and four precisions.
#include <getrf/band.h>

#include "api/batch_arguments.hpp"
#include "api/for_magma.hpp"
#include "api/routine.hpp"
#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

/// The arguments of any band call, but for its handle and info. A routine leaves out what it does not take.
struct BandArguments {
  struct Matrix {
    const void* data = nullptr;
    Int ld = 0;
    int64_t stride = 0;
  };

  Routine routine;
  char trans;
  Int m, n, kl, ku, nrhs;
  Matrix ab;
  const Int* ipiv;
  Matrix b{};
  std::optional<int64_t> ipiv_stride{};  ///< an argument that only MAGMA's batches have

  [[nodiscard]] int64_t diagonal() const { return int64_t{kl} + ku; }
  [[nodiscard]] int64_t rows() const { return diagonal() + kl + 1; }
  /// The columns of AB that hold anything.
  [[nodiscard]] int64_t columns() const { return m > 0 ? n : 0; }
};

/// Takes the arguments that come before AB.
template <class T>
Batch check_band_sizes(Call& call, const BandArguments& in) {
  const auto diagonals = [&](std::string_view name, int64_t value) {
    call.size(name, value);
    require(value <= Batch::largest_size, call.position(), name, "is above 2^30");
  };
  const Op op = in.routine == Routine::gbtrs ? call.trans(in.trans) : Op::none;
  if (in.routine == Routine::gbtrf) call.size("m", in.m);
  call.size("n", in.n);
  diagonals("kl", in.kl);
  diagonals("ku", in.ku);
  if (in.routine != Routine::gbtrf) call.size("nrhs", in.nrhs);
  using enum Batch::Routine;
  // Without right-hand sides, gbtrs reads no pivot.
  const bool is_empty = in.columns() == 0 || (in.routine == Routine::gbtrs && in.nrhs == 0);
  const int64_t m = is_empty ? 0 : in.m, n = is_empty ? 0 : in.n;
  const auto among = [](int64_t count, int64_t size) { return std::max<int64_t>(0, std::min(count, size - 1)); };
  return {.routine = in.routine == Routine::gbtrf   ? getrf
                     : in.routine == Routine::gbtrs ? getrs
                                                    : gesv,
          .precision = tuning::precision<T>,
          .transposed = op != Op::none,
          .conjugated = op == Op::conjugate_transpose && is_complex<T>,
          .reproducible = call.settings().reproducible,
          .is_band = true,
          .diagonals = {among(in.kl, m), among(in.ku, n), among(in.diagonal(), n)},
          .m = {m, {}},
          .n = {n, {}},
          .nrhs = {is_empty ? 0 : in.nrhs, {}},
          .a = {.stride = in.ab.stride, .ld = {int64_t{in.ab.ld} - 1, {}}},
          .ipiv = {.data = const_cast<Int*>(in.ipiv), .ld = {}},
          .b = {.data = const_cast<void*>(in.b.data), .stride = in.b.stride, .ld = {in.b.ld, {}}},
          .info = {nullptr, sizeof(Int)},
          .count = 1};
}

/// Comes before AB is taken, to give a better reason than its number of rows.
void check_ldab(const Call& call, const BandArguments& in, bool has_elements) {
  require(in.ab.ld >= in.rows() || (has_elements && in.ab.data == nullptr), call.position() + 2, "ldab",
          "is less than 2 kl + ku + 1");
}

template <class T>
Int one_band(const char* name, Memory memory, const BandArguments& in, Int* info) {
  const auto body = [&](Call& call) -> int64_t {
    lu::SingleBand band{check_band_sizes<T>(call, in), in.diagonal(), memory == Memory::host};
    Batch& batch = band.batch;
    if (band.on_host)
      call.place_host_problem(
          {in.routine, tuning::precision<T>, in.rows(), batch.n.value, in.nrhs, 1, batch.diagonals.kl});
    const auto matrix = [&](std::string_view label, auto* data, int64_t m, int64_t n, int64_t ld) {
      return call.matrix(memory, label, data, m, n, ld).stored.data;
    };
    const T* const given = static_cast<const T*>(in.ab.data);
    check_ldab(call, in, in.columns() > 0);
    T* const ab = batch.factors() ? matrix("dAB", const_cast<T*>(given), in.rows(), in.columns(), in.ab.ld)
                                  : matrix("dAB", given, in.rows(), in.n, in.ab.ld);
    band.ipiv_on_host = call.pivots(memory, in.ipiv, std::min(in.m, in.n)).device < 0;
    batch.ipiv.argument = call.position();
    if (in.routine != Routine::gbtrf)
      batch.b.data = matrix("dB", static_cast<T*>(batch.b.data), in.n, in.nrhs, in.b.ld);
    call.info(info);
    if (batch.n.value > 0) batch.a.data = ab + in.diagonal();
    const int64_t result = batch.n.value > 0 ? runtime::run_band<T>(call, band) : 0;
    require(result >= 0, batch.ipiv.argument, "ipiv", "holds a pivot ipiv(i) that is not between i and min(i + kl, n)");
    return batch.factors() ? runtime::finished(call, result) : result;
  };
  const runtime::NamedSize n{"n", in.n}, kl{"kl", in.kl}, ku{"ku", in.ku};
  if (in.routine == Routine::gbtrf) return routine(name, {{"m", in.m}, n, kl, ku}, info, body);
  return routine(name, {n, kl, ku, {"nrhs", in.nrhs}}, info, body);
}

template <class T>
Int many_bands(const char* name, getrf_handle_t handle, const BandArguments& in, Int* d_info, int64_t count) {
  const auto body = [&](Call& call) {
    call.check(true, "handle", "");
    Batch batch = check_band_sizes<T>(call, in);
    const auto matrices = [&](const char* label, const BandArguments::Matrix& a, int64_t m, int64_t n, bool is_output) {
      const MatrixArgument matrix{label, m, count > 0 ? n : 0, a.ld, Element::of<T>(), is_output};
      call.device_matrix(matrix, a.data);
      check_stride(call, matrix, a.stride, count);
    };
    check_ldab(call, in, count > 0 && in.columns() > 0);
    matrices("dAB", in.ab, in.rows(), in.columns(), batch.factors());
    call.device_array("d_ipiv", in.ipiv, in.columns() > 0 ? count : 0);
    batch.ipiv.stride = in.ab.stride == 0 ? 0 : kernels::BandShape(batch).pivots();
    batch.ipiv.argument = call.position();
    if (in.ipiv_stride) {
      batch.ipiv.stride = *in.ipiv_stride;
      const int64_t most = most_bytes / int64_t{sizeof(Int)} / std::max<int64_t>(1, count);
      call.check(batch.ipiv.stride >= kernels::BandShape(batch).pivots() && batch.ipiv.stride <= most, "stride_piv",
                 "is out of range");
    }
    if (in.routine != Routine::gbtrf) {
      const bool has_b = count > 0 && in.n > 0 && in.nrhs > 0;
      require(!has_b || in.b.data != in.ab.data, call.position() + 1, "dB", "is the matrix of the factors");
      matrices("dB", in.b, in.n, in.nrhs, true);
    }
    call.device_array("d_info", d_info, count, sizeof(Int), /*may_be_pinned=*/true);
    batch.info.data = d_info;
    check_count(call, count);
    batch.count = count;
    if (count > 0 && batch.n.value > 0) batch.a.data = static_cast<T*>(const_cast<void*>(in.ab.data)) + in.diagonal();
    if (count > 0) call.enqueue_bands(batch);
  };
  const runtime::NamedSize n{"n", in.n}, kl{"kl", in.kl}, ku{"ku", in.ku}, members{"count", count};
  if (in.routine == Routine::gbtrf) return logged(handle, name, {{"m", in.m}, n, kl, ku, members}, body);
  return logged(handle, name, {n, kl, ku, {"nrhs", in.nrhs}, members}, body);
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_BLOCKING_CALLS(X, T, form, memory, AB, ldab, B, ldb)                                                   \
  Int getrf_##X##gbtrf##form(Int m, Int n, Int kl, Int ku, T* AB, Int ldab, Int* ipiv, Int* info) {                   \
    return one_band<T>(__func__, memory, {Routine::gbtrf, 'N', m, n, kl, ku, 0, {AB, ldab}, ipiv}, info);             \
  }                                                                                                                   \
  Int getrf_##X##gbtrs##form(char trans, Int n, Int kl, Int ku, Int nrhs, const T* AB, Int ldab, const Int* ipiv,     \
                             T* B, Int ldb, Int* info) {                                                              \
    return one_band<T>(__func__, memory, {Routine::gbtrs, trans, n, n, kl, ku, nrhs, {AB, ldab}, ipiv, {B, ldb}},     \
                       info);                                                                                         \
  }                                                                                                                   \
  Int getrf_##X##gbsv##form(Int n, Int kl, Int ku, Int nrhs, T* AB, Int ldab, Int* ipiv, T* B, Int ldb, Int* info) {  \
    return one_band<T>(__func__, memory, {Routine::gbsv, 'N', n, n, kl, ku, nrhs, {AB, ldab}, ipiv, {B, ldb}}, info); \
  }

#define DEFINE_CALLS(X, T)                                                                                             \
  DEFINE_BLOCKING_CALLS(X, T, , Memory::host, AB, ldab, B, ldb)                                                        \
  DEFINE_BLOCKING_CALLS(X, T, _gpu, Memory::device, dAB, lddab, dB, lddb)                                              \
  Int getrf_##X##gbtrf_strided(getrf_handle_t handle, Int m, Int n, Int kl, Int ku, T* dAB, Int lddab,                 \
                               int64_t strideAB, Int* d_ipiv, Int* d_info, int64_t count) {                            \
    return many_bands<T>(__func__, handle, {Routine::gbtrf, 'N', m, n, kl, ku, 0, {dAB, lddab, strideAB}, d_ipiv},     \
                         d_info, count);                                                                               \
  }                                                                                                                    \
  Int getrf_##X##gbtrs_strided(getrf_handle_t handle, char trans, Int n, Int kl, Int ku, Int nrhs, const T* dAB,       \
                               Int lddab, int64_t strideAB, const Int* d_ipiv, T* dB, Int lddb, int64_t strideB,       \
                               Int* d_info, int64_t count) {                                                           \
    return many_bands<T>(                                                                                              \
        __func__, handle,                                                                                              \
        {Routine::gbtrs, trans, n, n, kl, ku, nrhs, {dAB, lddab, strideAB}, d_ipiv, {dB, lddb, strideB}}, d_info,      \
        count);                                                                                                        \
  }                                                                                                                    \
  Int getrf_##X##gbsv_strided(getrf_handle_t handle, Int n, Int kl, Int ku, Int nrhs, T* dAB, Int lddab,               \
                              int64_t strideAB, Int* d_ipiv, T* dB, Int lddb, int64_t strideB, Int* d_info,            \
                              int64_t count) {                                                                         \
    return many_bands<T>(                                                                                              \
        __func__, handle,                                                                                              \
        {Routine::gbsv, 'N', n, n, kl, ku, nrhs, {dAB, lddab, strideAB}, d_ipiv, {dB, lddb, strideB}}, d_info, count); \
  }                                                                                                                    \
  Int getrf_private_##X##band_batch(getrf_handle_t handle, const char* name, bool factors, bool solves, char trans,    \
                                    Int m, Int n, Int kl, Int ku, Int nrhs, T* dAB, Int lddab, int64_t strideAB,       \
                                    Int* d_ipiv, int64_t stride_piv, T* dB, Int lddb, int64_t strideB, Int* d_info,    \
                                    int64_t count) {                                                                   \
    const Routine routine = !solves ? Routine::gbtrf : factors ? Routine::gbsv : Routine::gbtrs;                       \
    return many_bands<T>(                                                                                              \
        name, handle,                                                                                                  \
        {routine, trans, m, n, kl, ku, nrhs, {dAB, lddab, strideAB}, d_ipiv, {dB, lddb, strideB}, stride_piv}, d_info, \
        count);                                                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CALLS(s, float)
DEFINE_CALLS(d, double)
DEFINE_CALLS(c, getrf_complex_float)
DEFINE_CALLS(z, getrf_complex_double)
