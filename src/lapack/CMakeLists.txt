# These routines replace those of the LAPACK that comes with the BLAS, so they must have its integers.
if(NOT GETRF_BLAS_BITS EQUAL GETRF_BITS)
  message(STATUS "libgetrf: no libgetrf_lapack, since the API and the BLAS have different integers")
  return()
endif()

getrf_add_library(getrf_lapack EXPORT_NAME lapack SOURCES lapack.cpp
                  SYMBOLS ?getrf_ ?getrs_ ?gesv_ ?getri_ ?gecon_ ?geequ_ ?gerfs_ ?gesvx_ dsgesv_ zcgesv_
                          getrf_lapack_notice_libgetrf)
target_include_directories(getrf_lapack PRIVATE ${PROJECT_SOURCE_DIR}/src)
getrf_keep_linked(getrf_lapack dgetrf_)
getrf_add_pkg_config(getrf_lapack "LAPACK's LU routines, over libgetrf" "")
if(GETRF_STATIC)
  target_link_libraries(getrf_lapack PRIVATE getrf)
  return()
endif()

# Any library that the drop-in loads would be taken, by its soname, for the one that a later module wants. So it needs
# only the C library: it has its own copies of libgetrf and of the C++ runtime, and borrows the BLAS.
target_sources(getrf_lapack PRIVATE ../backend/host/blas_table.cpp program.cpp)
target_compile_definitions(getrf_lapack PRIVATE GETRF_BLAS_BORROWED GETRF_LAPACK_SHARED
                           GETRF_SONAME="$<TARGET_SONAME_FILE_NAME:getrf>")
# The file and not the target, which would bring the BLAS.
target_link_libraries(getrf_lapack PRIVATE $<TARGET_FILE:getrf_internal> getrf_headers Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(getrf_lapack getrf_internal getrf)
if(GETRF_CUDA)
  target_link_libraries(getrf_lapack PRIVATE CUDA::cudart_static)
endif()
if(NOT GETRF_SANITIZE) # whose runtime must see the C++ one
  target_link_options(getrf_lapack PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
endif()

target_sources(getrf PRIVATE announce.c)
