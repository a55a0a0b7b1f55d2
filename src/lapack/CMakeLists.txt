# These routines replace those of the LAPACK that comes with the BLAS, so they must have its integers.
if(NOT GETRF_BLAS_BITS EQUAL GETRF_BITS)
  message(STATUS "libgetrf: no libgetrf_lapack, since the API and the BLAS have different integers")
  return()
endif()

getrf_add_library(getrf_lapack EXPORT_NAME lapack SYMBOLS ?getrf_ ?getrs_ ?gesv_ SOURCES lapack.cpp)
target_link_libraries(getrf_lapack PRIVATE getrf getrf_blas Threads::Threads)
target_include_directories(getrf_lapack PRIVATE ${PROJECT_SOURCE_DIR}/src)

getrf_keep_linked(getrf_lapack dgetrf_)
getrf_add_pkg_config(getrf_lapack "Xgetrf, Xgetrs and Xgesv for LAPACK programs, over libgetrf" "")
