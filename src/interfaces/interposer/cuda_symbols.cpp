// The LU routines of cuSOLVER and cuBLAS. They have no symbol version, so they stand in for every version's.
// The bufferSize queries stay cuSOLVER's own, and we never touch the workspace. The typed getrf is not told its size,
// so we could not know whether a program had really allocated a larger one.
#include "interfaces/failure.hpp"
#include "interfaces/interposer/process.hpp"

// The weak references make the linker export them from a program that has the static libraries.
extern "C" [[gnu::weak]] int cusolverDnGetStream(void* handle, void** stream);
extern "C" [[gnu::weak]] int cublasGetStream_v2(void* handle, void** stream);

namespace getrf::interposer {
namespace {

constexpr int success = 0, not_initialized = 1;
constexpr Vendor cusolver{"libcusolver.", cusolverDnGetStream, 3, 6}, cublas{"libcublas.", cublasGetStream_v2, 7, 13};

std::optional<int> intercept_cuda(Request& request, const Binding& binding) {
  request.has_original = binding.original != nullptr;
  if (request.has_original && !runtime::beats_vendor(request.problem(), {}) && !has_settings()) return {};

  static constinit Symbol of_cusolver("cusolverDnGetStream", &cusolver), of_cublas("cublasGetStream_v2", &cublas);
  const bool is_cublas = request.routine.library == Library::cublas;
  const Vendor& vendor = is_cublas ? cublas : cusolver;
  auto* get_stream = vendor.linked_get_stream;
  if (Binding spare{}; request.has_original) {
    void* const found = (is_cublas ? of_cublas : of_cusolver).bind(binding.caller, spare).original;
    get_stream = reinterpret_cast<decltype(get_stream)>(found);
  }
  void* const handle = request.argument(Role::handle);
  if (handle == nullptr || get_stream == nullptr || get_stream(handle, &request.stream) != success)
    return request.has_original ? std::nullopt : std::optional(not_initialized);

  const Result result = offer(request);
  if (result.outcome == Outcome::declined) return {};
  if (result.outcome != Outcome::failed) return result.outcome == Outcome::done ? success : vendor.invalid_value;
  failure::print(request.symbol, result.cause);
  return vendor.execution_failed;
}

/// Takes the precision from the two cudaDataType arguments. Any other pair is the original's to serve or to refuse.
std::optional<int> intercept_generic(Request& request, const Binding& binding) {
  constexpr std::array<int64_t, 4> types{0, 1, 4, 5};  // CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F
  const int64_t type = request.size(Role::type);
  request.precision = std::ranges::find(types, type) - types.begin();
  if (request.precision < types.size() && type == request.integer(request.routine.last_position(Role::type)))
    return intercept_cuda(request, binding);
  return binding.original != nullptr ? std::nullopt : std::optional(cusolver.invalid_value);
}

}  // namespace

#define DEFINE_CALLS(X, precision)                                                            \
  GETRF_INTERPOSE(cusolverDn##X##getrf, intercept_cuda, cusolver_getrf, precision, &cusolver) \
  GETRF_INTERPOSE(cusolverDn##X##getrs, intercept_cuda, cusolver_getrs, precision, &cusolver) \
  GETRF_INTERPOSE(cublas##X##getrfBatched, intercept_cuda, cublas_getrf, precision, &cublas)  \
  GETRF_INTERPOSE(cublas##X##getrsBatched, intercept_cuda, cublas_getrs, precision, &cublas)  \
  GETRF_INTERPOSE(cublas##X##getriBatched, intercept_cuda, cublas_getri, precision, &cublas)

DEFINE_CALLS(S, 0)
DEFINE_CALLS(D, 1)
DEFINE_CALLS(C, 2)
DEFINE_CALLS(Z, 3)
GETRF_INTERPOSE(cusolverDnXgetrf, intercept_generic, generic_getrf, 0, &cusolver)
GETRF_INTERPOSE(cusolverDnXgetrs, intercept_generic, generic_getrs, 0, &cusolver)

}  // namespace getrf::interposer
