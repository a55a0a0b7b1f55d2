// Matrices on standard output, in MAGMA's format, which MATLAB reads.
#include <algorithm>
#include <complex>
#include <cstdio>
#include <memory>
#include <new>

#include "arguments.hpp"
#include "queue.hpp"
#include "status.hpp"

using namespace getrf::magma;
using Int = magma_int_t;

namespace {

void print_entry(double entry) { entry == 0 ? std::printf("%-9s", "   0.") : std::printf(" %8.4f", entry); }

void print_entry(std::complex<double> entry) {
  entry == 0.0 ? std::printf("%-19s", "   0.") : std::printf(" %8.4f+%8.4fi", entry.real(), entry.imag());
}

bool is_printable(const char* call, Int m, Int n, const void* A, Int lda) {
  const char* fault = nullptr;
  if (m < 0 || n < 0) {
    fault = "a size is negative";
  } else if (A == nullptr && m > 0 && n > 0) {
    fault = "the matrix is null";
  } else if (lda < std::max<Int>(m, 1)) {
    fault = "the leading dimension is less than 1 or than the number of rows";
  }
  if (fault != nullptr) fail(call, fault);
  return fault == nullptr;
}

/// A single row goes on one line with its brackets.
template <class T>
void print(Int m, Int n, const T* A, int64_t lda) {
  const char space = m == 1 ? ' ' : '\n';
  std::printf("[%c", space);
  for (Int i = 0; i < m; ++i) {
    for (Int j = 0; j < n; ++j) print_entry(A[i + j * lda]);
    std::putchar(space);
  }
  std::puts("];");
}

template <class T>
void print_from_device(const char* call, Int m, Int n, const T* dA, Int ldda, magma_queue_t queue) {
  const Int lda = std::max<Int>(m, 1);
  const bool fits = n <= PTRDIFF_MAX / static_cast<int64_t>(sizeof(T)) / lda;
  const std::unique_ptr<T[]> A(fits ? new (std::nothrow) T[int64_t{m} * n] : nullptr);
  if (A == nullptr) return fail(call, getrf_strerror(GETRF_ERROR_HOST_MEMORY));
  const OnQueueDevice device(call, queue);
  device.synchronize();
  if (check(call, getrf_get_matrix(m, n, sizeof(T), dA, ldda, A.get(), lda))) print(m, n, A.get(), lda);
}

}  // namespace

#define DEFINE_PRINTS(X, T)                                                                               \
  void magma_##X##print(Int m, Int n, const T* A, Int lda) {                                              \
    if (is_printable(__func__, m, n, A, lda)) print(m, n, ours(A), lda);                                  \
  }                                                                                                       \
  void magma_##X##print_gpu(Int m, Int n, const T* dA, Int ldda, magma_queue_t queue) {                   \
    if (is_printable(__func__, m, n, dA, ldda)) print_from_device(__func__, m, n, ours(dA), ldda, queue); \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_PRINTS)
