getrf_add_layer(kernels
  SOURCES
    band/blocks.cu
    band/narrow.cu
    band/solve.cu
    band/wide.cu
    batched/determinants.cu
    batched/factor.cu
    batched/member_copy.cu
    batched/shared_factor.cu
    batched/shared_solve.cu
    batched/small.cu
    batched/solve.cu
    batched/staging.cu
    batched/tiny.cu
    batched/update.cu
    batched/varying.cu
    panel/leaf.cu
    panel/short_leaf.cu
    panel/tall_leaf.cu
    elementwise/convert.cu
    elementwise/inverse_scales.cu
    elementwise/permute.cu
    elementwise/pivots.cu
    elementwise/reduce.cu
    elementwise/transpose.cu
    gemm/gemm.cu
    gemm/int8_gemm.cu
    gemm/integer_gemm.cu
    gemm/plain_gemm.cu
    laswp/deferred.cu
    laswp/laswp.cu
    trsm/laswp_trsm.cu
    trsm/trsm.cu
    trsm/wide_trsm.cu
  LIBRARIES CUDA::cudart_static
)
if(CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)(90(-real|-virtual)?|native|all|all-major)(;|$)"
   AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.1)
  # wgmma needs code for Hopper alone, which the driver prefers where it can run it.
  set_source_files_properties(gemm/int8_gemm.cu PROPERTIES COMPILE_OPTIONS -gencode=arch=compute_90a,code=sm_90a)
endif()
