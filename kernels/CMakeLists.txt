getrf_add_layer(kernels
  SOURCES
    panel/leaf.cu
    panel/tall_leaf.cu
    elementwise/permute.cu
    elementwise/pivots.cu
    gemm/gemm.cu
    laswp/deferred.cu
    laswp/laswp.cu
    trsm/laswp_trsm.cu
    trsm/trsm.cu
  LIBRARIES CUDA::cudart_static
)
