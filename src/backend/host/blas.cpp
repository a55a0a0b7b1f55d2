#include "backend/host/blas.hpp"

#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "backend/error.hpp"
#include "backend/halves.hpp"
#include "backend/host/blas_table.hpp"
#include "backend/host/threads.hpp"
#include "backend/tuning.hpp"

namespace getrf::host::blas {
namespace {

/// Fortran takes every argument by address, and after them the length of each letter. A BLAS with 32-bit integers reads
/// the low half of an int64_t, so one call serves both widths.
template <class T, class... Arguments>
void call(const Table::Precisions& routines, Arguments... arguments) {
  const Slot slot;
  reinterpret_cast<void (*)(Arguments...)>(routines[tuning::precision<T>])(arguments...);
}

constexpr size_t letter_length = 1;

const char* letter(Op op) {
  if (op == Op::none) return "N";
  return op == Op::transpose ? "T" : "C";
}

sem_t* free_slots() {
  static sem_t slots;
  static const unsigned count = [](unsigned all) {
    sem_init(&slots, 0, all);
    pthread_atfork(nullptr, nullptr, [] { sem_init(&slots, 0, count); });  // a child lacks the threads that hold them
    return all;
  }(table().most_callers);
  return &slots;
}

}  // namespace

Slot::Slot() {
  const OpenMp& openmp = table().openmp;
  while (sem_wait(free_slots()) != 0) continue;  // a signal has come
  if (openmp.parallel == nullptr) return;
  share_threads_with(openmp);
  if (must_work_alone()) threads_before_ = openmp.get_max_threads();
  if (threads_before_ > 1) openmp.set_num_threads(1);
}

Slot::~Slot() {
  if (threads_before_ > 1) table().openmp.set_num_threads(threads_before_);
  sem_post(free_slots());
}

void check_usable() { table(); }

void check_sizes(int64_t m, int64_t n, int64_t ld) {
  const int64_t size = std::max({m, n, ld});
  if (table().integer_bits == 64 || std::in_range<int32_t>(size)) return;
  throw Error(GETRF_ERROR_INTEGER_WIDTH,
              "a size of " + std::to_string(size) + " does not fit the BLAS's 32-bit integers");
}

template <class T>
bool nears_overflow(Input<T> a) {
  using R = Real<T>;
  const int64_t count = is_complex<T> ? 2 * a.m : a.m;
  const R limit = std::numeric_limits<R>::max() * std::numeric_limits<R>::epsilon();
  for (int64_t j = 0; j < a.n; ++j) {
    const R* const parts = reinterpret_cast<const R*>(&a(0, j));
    // Not the BLAS's asum, since libraries differ in how a function returns a float. Four sums hide their latency.
    const int64_t quarter = count / 4;
    R sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < quarter; ++i) {
      sum += (std::abs(parts[i]) + std::abs(parts[i + quarter])) +
             (std::abs(parts[i + 2 * quarter]) + std::abs(parts[i + 3 * quarter]));
    }
    for (int64_t i = 4 * quarter; i < count; ++i) sum += std::abs(parts[i]);
    if (!(sum < limit)) return true;
  }
  return false;
}

template <class T>
void scaled_gemm(Op op_a, Op op_b, T alpha, Input<T> a, Input<T> b, T beta, View<T> c) {
  if (c.empty()) return;
  const int64_t k = op_b == Op::none ? b.m : b.n;
  check_sizes(std::max(c.m, k), c.n, std::max({a.ld, b.ld, c.ld}));
  call<T>(table().gemm, letter(op_a), letter(op_b), &c.m, &c.n, &k, &alpha, a.data, &a.ld, b.data, &b.ld, &beta, c.data,
          &c.ld, letter_length, letter_length);
}

template <class T>
void gemm(Op op, Input<T> a, Input<T> b, View<T> c) {
  if (!b.empty()) scaled_gemm<T>(op, Op::none, -1, a, b, 1, c);
}

template <class T>
void trsm(Triangle triangle, Op op, Input<T> a, View<T> b) {
  if (b.empty()) return;
  if (triangle == Triangle::unit_lower && nears_overflow<T>(b)) {
    const auto solve = [&](Input<T> block, View<T> rows) { trsm<T>(triangle, op, block, rows); };
    if (b.m > 1) trsm_by_halves<T>(triangle, op, a, b, 1, solve, gemm<T>);
    return;
  }
  check_sizes(b.m, b.n, b.n == 1 ? a.ld : std::max(a.ld, b.ld));
  const char* const half = triangle == Triangle::upper ? "U" : "L";
  const char* const diagonal = triangle == Triangle::upper ? "N" : "U";
  if (b.n == 1) {
    const int64_t stride = 1;
    return call<T>(table().trsv, half, letter(op), diagonal, &b.m, a.data, &a.ld, b.data, &stride, letter_length,
                   letter_length, letter_length);
  }
  const T one = 1;
  call<T>(table().trsm, "L", half, letter(op), diagonal, &b.m, &b.n, &one, a.data, &a.ld, b.data, &b.ld, letter_length,
          letter_length, letter_length, letter_length);
}

template <class T>
void getrf2(View<T> a, int64_t* ipiv) {
  check_sizes(a.m, a.n, a.ld);
  int64_t info = 0;
  call<T>(table().getrf2, &a.m, &a.n, a.data, &a.ld, ipiv, &info);
  if (const auto code = static_cast<int32_t>(info); code < 0) {
    throw Error(GETRF_ERROR_INTERNAL, "LAPACK's getrf2 refused argument " + std::to_string(-code));
  }
  // Narrow pivots fill the first half of the array, and are spread from the last one down.
  for (int64_t i = std::min(a.m, a.n) - 1; table().integer_bits == 32 && i >= 0; --i) {
    ipiv[i] = static_cast<int32_t>(ipiv[i / 2] >> (i % 2 * 32));
  }
}

#define INSTANTIATE(T)                                                     \
  template bool nears_overflow<T>(Input<T>);                               \
  template void scaled_gemm<T>(Op, Op, T, Input<T>, Input<T>, T, View<T>); \
  template void gemm<T>(Op, Input<T>, Input<T>, View<T>);                  \
  template void trsm<T>(Triangle, Op, Input<T>, View<T>);                  \
  template void getrf2<T>(View<T>, int64_t*);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host::blas
