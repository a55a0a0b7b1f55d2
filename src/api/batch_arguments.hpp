#pragma once

#include "api/routine.hpp"
#include "backend/tuning.hpp"
#include "kernels/batched/batch.hpp"

namespace getrf::api {

/// A matrix for each member, in one of the three forms.
struct BatchMatrices {
  const char* name = "";
  const void* data = nullptr;
  int64_t ld = 0;
  int64_t stride = 0;
  bool pointers = false;
  bool varying = false;  ///< each member has its own sizes
  const Int* each_ld = nullptr;
};

inline BatchMatrices strided(const char* name, const void* data, int64_t ld, int64_t stride) {
  return {name, data, ld, stride};
}
inline BatchMatrices pointers(const char* name, const void* array, int64_t ld) { return {name, array, ld, 0, true}; }
inline BatchMatrices pointers(const char* name, const void* array, const Int* lds) {
  return {name, array, 0, 0, true, true, lds};
}

/// What lies between a batch call's handle and its d_info. A routine leaves out what it does not take.
struct BatchArguments {
  struct Size {
    int64_t value = 0;  ///< with varying sizes, their bound
    const Int* each = nullptr;
  };

  Batch::Routine routine;
  char trans = 'N';
  Size m{}, n{}, nrhs{};
  BatchMatrices a;
  bool pivoting = true;
  const void* ipiv = nullptr;  ///< an array of pointers if A's is, unless `pivots_in_a_row`
  BatchMatrices b{};
  bool pivots_in_a_row = false;     ///< as cuBLAS stores them
  bool inverts_singular = false;    ///< as in Batch
  bool has_info = true;             ///< getrs and getri can do without
  bool is_one_matrix = false;       ///< the caller asked for no batch
  int integer_bytes = sizeof(Int);  ///< of the pivots and d_info
  bool has_wide_pivots = false;     ///< as in Batch
  Memory memory = Memory::device;   ///< a call on host memory is strided, and has no handle
};

/// Takes the stride that follows a matrix, which is empty unless `count` is 1 or more.
void check_stride(Call& call, const MatrixArgument& matrix, int64_t stride, int64_t count);

void check_count(Call& call, int64_t count);

/// Checks the arguments from the handle to the count, and describes the batch.
Batch check_batch(Call& call, const BatchArguments& in, void* d_info, int64_t count, int precision, Element element);

/// As `logged`, with the sizes of the batch's routine.
Int logged_batch(const char* name, const getrf_handle* handle, const BatchArguments& arguments, int64_t count,
                 const auto& body) {
  const runtime::NamedSize n{"n", arguments.n.value};
  if (arguments.routine == Batch::Routine::getrf) {
    return logged(handle, name, {{"m", arguments.m.value}, n, {"count", count}}, body);
  }
  if (arguments.routine == Batch::Routine::getri) return logged(handle, name, {n, {"count", count}}, body);
  return logged(handle, name, {n, {"nrhs", arguments.nrhs.value}, {"count", count}}, body);
}

/// Checks the arguments and enqueues the batch. Returns the call's result.
Int enqueue_batch(const char* name, const getrf_handle* handle, const BatchArguments& arguments, void* d_info,
                  int64_t count, int precision, Element element);

template <class T>
Int enqueue_batch(const char* name, const getrf_handle* handle, const BatchArguments& arguments, Int* d_info,
                  int64_t count) {
  return enqueue_batch(name, handle, arguments, d_info, count, tuning::precision<T>, Element::of<T>());
}

}  // namespace getrf::api
