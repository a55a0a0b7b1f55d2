getrf_add_layer(host
  SOURCES
    band.cpp
    batch.cpp
    blas.cpp
    blas_call.cpp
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
    stack.cpp
    threads.cpp
    vector_kernels.cpp
  LIBRARIES Threads::Threads ${CMAKE_DL_LIBS}
)
target_compile_options(getrf_host PRIVATE -fopenmp-simd) # which needs no runtime

# The one file that differs between a library that links its BLAS and one that borrows it.
foreach(library IN LISTS getrf_libraries)
  target_sources(${library} PRIVATE blas_table.cpp)
  target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  if(library STREQUAL "getrf_borrowed" OR GETRF_BLAS STREQUAL "Borrowed")
    target_compile_definitions(${library} PRIVATE GETRF_BLAS_BORROWED)
  else()
    target_link_libraries(${library} PRIVATE getrf_blas)
  endif()
endforeach()

if(GETRF_SANITIZE MATCHES address)
  # With every check, these unrolled loops take minutes to compile. Their loads and stores are still checked.
  set_source_files_properties(vector_kernels.cpp PROPERTIES COMPILE_OPTIONS
                              "-O1;-fno-sanitize=undefined;-fno-sanitize-address-use-after-scope")
endif()
