getrf_add_layer(host
  SOURCES
    batch.cpp
    blas.cpp
    cpu_lu.cpp
    elementwise.cpp
    floating_point.cpp
    host_backend.cpp
    integer_gemm.cpp
    lapack_panel.cpp
    laswp.cpp
    leaf.cpp
    ordered.cpp
    peer_check.cpp
    threads.cpp
    vector_kernels.cpp
  LIBRARIES getrf_lapacke OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS}
)
if(GETRF_SANITIZE MATCHES address)
  # With every check, these unrolled loops take minutes to compile. Their loads and stores are still checked.
  set_source_files_properties(vector_kernels.cpp PROPERTIES COMPILE_OPTIONS
                              "-O1;-fno-sanitize=undefined;-fno-sanitize-address-use-after-scope")
endif()
