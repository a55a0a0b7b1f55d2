// Calls cuBLAS through the drop-in's stand-ins, as far as that goes without a GPU.
#include <cublas_v2.h>
#include <dlfcn.h>

#include <string>

#include "expect.h"

int main() {
  const std::string soname = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  EXPECT(dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr);
  EXPECT(std::string(cublasGetStatusString(CUBLAS_STATUS_ALLOC_FAILED)).find("alloc") != std::string::npos);
  EXPECT(cublasGemmEx_64(nullptr, CUBLAS_OP_N, CUBLAS_OP_N, 0, 0, 0, nullptr, nullptr, CUDA_R_64F, 1, nullptr,
                         CUDA_R_64F, 1, nullptr, nullptr, CUDA_R_64F, 1, CUBLAS_COMPUTE_64F,
                         CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_INITIALIZED);
}
