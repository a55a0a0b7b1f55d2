// The LU routines of cuSOLVER and cuBLAS. They have no symbol version, so they stand in for every version's.
// The bufferSize queries stay cuSOLVER's own, and we never touch the workspace. getrf is not told its size, so we could
// not know whether a program had really allocated a larger one.
#include "preload/process.hpp"

namespace getrf::preload {
namespace {

using Handle = void*;

/// What differs between the two libraries.
struct Vendor {
  Library library;
  Symbol get_stream;
  int execution_failed;  ///< a status
};

constexpr const char* cusolver_file = "libcusolver.";
constexpr const char* cublas_file = "libcublas.";
constinit Vendor cusolver{Library::cusolver, Symbol("cusolverDnGetStream", cusolver_file), 6};
constinit Vendor cublas{Library::cublas, Symbol("cublasGetStream_v2", cublas_file), 13};
constexpr int success = 0, not_initialized = 1;

/// Of a cublasOperation_t.
char letter(int operation) { return operation >= 0 && operation <= 2 ? "NTC"[operation] : '?'; }

/// A call from the program, of one routine in one precision.
struct Call {
  Vendor& vendor;
  Symbol& symbol;
  int precision;
  const void* caller;

  /// `handle` and `arguments` are the original's.
  template <class... Arguments>
  int run(Request request, Handle handle, Arguments... arguments) const {
    auto* const original = symbol.original<int(Handle, Arguments...)>(caller);
    if (original == nullptr) return not_initialized;
    request.symbol = symbol.name();
    request.library = vendor.library;
    request.precision = precision;
    if (handle != nullptr && concerns_libgetrf(request)) {
      auto* const get_stream = vendor.get_stream.original<int(Handle, void**)>(caller);
      const bool has_stream = get_stream != nullptr && get_stream(handle, &request.stream) == success;
      const Outcome outcome = has_stream ? offer_to_libgetrf(request) : Outcome::declined;
      if (outcome != Outcome::declined) return outcome == Outcome::done ? success : vendor.execution_failed;
    }
    return original(handle, arguments...);
  }
};

int getrf(const Call& call, Handle handle, int m, int n, void* a, int lda, void* work, int* ipiv, int* info) {
  const Request request{.routine = Routine::getrf, .m = m, .n = n, .a = a, .lda = lda, .ipiv = ipiv, .info = info};
  return call.run(request, handle, m, n, a, lda, work, ipiv, info);
}

Request getrs_request(int trans, int n, int nrhs, void* a, int lda, int* ipiv, void* b, int ldb) {
  Request request{.routine = Routine::getrs, .option = letter(trans), .m = n, .n = n, .nrhs = nrhs};
  request.a = a, request.lda = lda, request.ipiv = ipiv, request.b = b, request.ldb = ldb;
  return request;
}

int getrs(const Call& call, Handle handle, int trans, int n, int nrhs, void* a, int lda, int* ipiv, void* b, int ldb,
          int* info) {
  Request request = getrs_request(trans, n, nrhs, a, lda, ipiv, b, ldb);
  request.info = info;
  return call.run(request, handle, trans, n, nrhs, a, lda, ipiv, b, ldb, info);
}

int getrf_batched(const Call& call, Handle handle, int n, void* a, int lda, int* ipiv, int* info, int count) {
  return call.run(
      {.routine = Routine::getrf, .m = n, .n = n, .count = count, .a = a, .lda = lda, .ipiv = ipiv, .info = info},
      handle, n, a, lda, ipiv, info, count);
}

/// Its `info` is one integer on the host, for bad arguments.
int getrs_batched(const Call& call, Handle handle, int trans, int n, int nrhs, void* a, int lda, int* ipiv, void* b,
                  int ldb, int* info, int count) {
  Request request = getrs_request(trans, n, nrhs, a, lda, ipiv, b, ldb);
  request.count = count;
  if (info != nullptr) *info = 0;
  return call.run(request, handle, trans, n, nrhs, a, lda, ipiv, b, ldb, info, count);
}

int getri_batched(const Call& call, Handle handle, int n, void* a, int lda, int* ipiv, void* x, int ldx, int* info,
                  int count) {
  Request request{.routine = Routine::getri, .m = n, .n = n, .count = count, .a = a, .lda = lda, .ipiv = ipiv};
  request.b = x, request.ldb = ldx, request.info = info;
  return call.run(request, handle, n, a, lda, ipiv, x, ldx, info, count);
}

}  // namespace

#define CALL(vendor, name, precision)                   \
  static constinit Symbol symbol(#name, vendor##_file); \
  const Call call { vendor, symbol, precision, __builtin_return_address(0) }

#define EXPORTED extern "C" [[gnu::visibility("default")]] int

#define DEFINE_CALLS(X, p)                                                                                          \
  EXPORTED cusolverDn##X##getrf(Handle handle, int m, int n, void* a, int lda, void* work, int* ipiv, int* info) {  \
    CALL(cusolver, cusolverDn##X##getrf, p);                                                                        \
    return getrf(call, handle, m, n, a, lda, work, ipiv, info);                                                     \
  }                                                                                                                 \
  EXPORTED cusolverDn##X##getrs(Handle handle, int trans, int n, int nrhs, void* a, int lda, int* ipiv, void* b,    \
                                int ldb, int* info) {                                                               \
    CALL(cusolver, cusolverDn##X##getrs, p);                                                                        \
    return getrs(call, handle, trans, n, nrhs, a, lda, ipiv, b, ldb, info);                                         \
  }                                                                                                                 \
  EXPORTED cublas##X##getrfBatched(Handle handle, int n, void* a, int lda, int* ipiv, int* info, int count) {       \
    CALL(cublas, cublas##X##getrfBatched, p);                                                                       \
    return getrf_batched(call, handle, n, a, lda, ipiv, info, count);                                               \
  }                                                                                                                 \
  EXPORTED cublas##X##getrsBatched(Handle handle, int trans, int n, int nrhs, void* a, int lda, int* ipiv, void* b, \
                                   int ldb, int* info, int count) {                                                 \
    CALL(cublas, cublas##X##getrsBatched, p);                                                                       \
    return getrs_batched(call, handle, trans, n, nrhs, a, lda, ipiv, b, ldb, info, count);                          \
  }                                                                                                                 \
  EXPORTED cublas##X##getriBatched(Handle handle, int n, void* a, int lda, int* ipiv, void* x, int ldx, int* info,  \
                                   int count) {                                                                     \
    CALL(cublas, cublas##X##getriBatched, p);                                                                       \
    return getri_batched(call, handle, n, a, lda, ipiv, x, ldx, info, count);                                       \
  }

DEFINE_CALLS(S, 0)
DEFINE_CALLS(D, 1)
DEFINE_CALLS(C, 2)
DEFINE_CALLS(Z, 3)

}  // namespace getrf::preload
