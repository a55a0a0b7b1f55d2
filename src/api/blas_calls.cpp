// The BLAS that libgetrf_magma offers: the arguments in MAGMA's order.
#include "api/batch_arguments.hpp"
#include "api/for_magma.hpp"
#include "api/routine.hpp"
#include "backend/blas_call.hpp"

namespace getrf::api {
namespace {

/// Takes the arguments from left to right. A call without elements of C does nothing, so its operands may be null.
class BlasChecker {
 public:
  BlasChecker(Call& call, const BlasCall& blas)
      : call_(call), blas_(blas), has_work_(blas.m > 0 && blas.n > 0 && blas.count > 0) {}

  [[nodiscard]] bool has_work() const { return has_work_; }

  void gemv() const {
    call_.size("m", blas_.m);
    call_.size("n", blas_.n);
    call_.check(true, "alpha", "");
    array("dA", blas_.a);
    call_.leading_dimension({"dA", blas_.m, blas_.n, blas_.a.ld, element_});
    vector("dx", "incx", blas_.b);
    call_.check(true, "beta", "");
    vector("dy", "incy", blas_.c);
  }

  void gemm() const {
    call_.size("m", blas_.m);
    call_.size("n", blas_.n);
    call_.size("k", blas_.k);
    call_.check(true, "alpha", "");
    strided_matrices("dA", blas_.a, blas_.op_a, blas_.m, blas_.k, false);
    strided_matrices("dB", blas_.b, blas_.op_b, blas_.k, blas_.n, false);
    call_.check(true, "beta", "");
    strided_matrices("dC", blas_.c, Op::none, blas_.m, blas_.n, true);
  }

 private:
  void array(const char* name, const BlasCall::Operand& operand) const {
    const bool has_pointers = blas_.routine == BlasCall::Routine::gemv_batched;
    call_.device_array(name, operand.data, has_work_ ? 1 : 0, has_pointers ? alignof(void*) : element_.alignment);
  }

  void vector(const char* name, const char* increment, const BlasCall::Operand& operand) const {
    array(name, operand);
    call_.check(operand.ld != 0, increment, "is 0");
    // cuBLAS does not say what its batches make of such a one.
    require(operand.ld > 0 || blas_.routine == BlasCall::Routine::gemv, call_.position(), increment, "is negative");
  }

  void strided_matrices(const char* name, const BlasCall::Operand& operand, Op op, int64_t m, int64_t n,
                        bool is_output) const {
    if (op != Op::none) std::swap(m, n);
    const MatrixArgument matrix{name, m, has_work_ ? n : 0, operand.ld, element_, is_output};
    call_.device_matrix(matrix, operand.data);
    check_stride(call_, matrix, operand.stride, blas_.count);
  }

  Call& call_;
  const BlasCall& blas_;
  bool has_work_;
  Element element_ = element_of(blas_.precision);
};

}  // namespace
}  // namespace getrf::api

getrf_int_t getrf_private_blas(getrf_handle_t handle, const char* name, char trans_a, char trans_b,
                               const getrf::BlasCall* arguments) {
  using namespace getrf::api;
  getrf::BlasCall blas = *arguments;
  return logged(handle, name, {{"m", blas.m}, {"n", blas.n}, {"count", blas.count}}, [&](Call& call) {
    const bool is_gemm = blas.routine == getrf::BlasCall::Routine::gemm_strided;
    blas.op_a = call.trans(trans_a);
    if (is_gemm) blas.op_b = call.trans(trans_b);
    const BlasChecker checker(call, blas);
    is_gemm ? checker.gemm() : checker.gemv();
    call.size("count", blas.count);
    if (!checker.has_work()) return;
    getrf::Device& device = *call.placement.start().front();
    getrf::runtime::note_path(getrf::runtime::Route::device, call.placement);
    device.run_blas_on(handle->stream, blas);
  });
}
