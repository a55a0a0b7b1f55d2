# libgetrf_standalone, which the Python package carries: the whole C API in a library that needs only the C and C++
# runtimes to load. It has the drop-in's stand-ins for the BLAS, OpenMP and cuBLAS.
if(GETRF_STATIC OR GETRF_ILP64 OR GETRF_SANITIZE OR NOT GETRF_BLAS_BITS EQUAL 32)
  return()
endif()

add_library(getrf_standalone SHARED EXCLUDE_FROM_ALL find_blas.cpp ../lapack/blas.cpp)
target_include_directories(getrf_standalone PRIVATE ${PROJECT_SOURCE_DIR}/src)
# The file and not the target, which would bring the BLAS.
target_link_libraries(getrf_standalone PRIVATE -Wl,--whole-archive $<TARGET_FILE:getrf_internal> -Wl,--no-whole-archive
                      getrf_headers Threads::Threads ${CMAKE_DL_LIBS} rt)
add_dependencies(getrf_standalone getrf_internal)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_sources(getrf_standalone PRIVATE ../lapack/openmp.cpp)
  target_compile_definitions(getrf_standalone PRIVATE GETRF_OWN_THREADS)
else()
  target_link_libraries(getrf_standalone PRIVATE OpenMP::OpenMP_CXX)
endif()

# Seen from site-packages/getrf/lib. pip's cuBLAS comes before the toolkit's, since a framework that is imported later
# gets the one that we have loaded.
set(search_path $ORIGIN)
if(GETRF_CUDA)
  target_sources(getrf_standalone PRIVATE ../lapack/cublas.cpp)
  target_link_libraries(getrf_standalone PRIVATE CUDA::cudart_static)
  list(APPEND search_path $ORIGIN/../../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib $ORIGIN/../../nvidia/cublas/lib
       ${CUDAToolkit_LIBRARY_DIR})
endif()

set(script ${CMAKE_CURRENT_BINARY_DIR}/getrf_standalone.map)
file(CONFIGURE OUTPUT ${script} CONTENT "{ global: getrf_*; local: *; };\n")
target_link_options(getrf_standalone PRIVATE LINKER:--version-script=${script},-z,nodelete,--no-undefined)
set_target_properties(getrf_standalone PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${search_path}"
                                                  INSTALL_RPATH_USE_LINK_PATH OFF)
