cmake_minimum_required(VERSION 3.22)

file(STRINGS include/getrf/types.h version REGEX "^#define GETRF_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(getrf VERSION ${version} DESCRIPTION "Dense LU factorization on GPUs" LANGUAGES C CXX)

include(cmake/Options.cmake)
include(cmake/Compilers.cmake)
include(cmake/Blas.cmake)
include(cmake/Targets.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
endif()

getrf_add_library(getrf EXPORT_NAME getrf SYMBOLS getrf_*)
target_include_directories(getrf INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(getrf INTERFACE ${width_definition})
set_target_properties(getrf PROPERTIES GETRF_PACKAGE getrf${GETRF_SUFFIX} EXPORT_PROPERTIES GETRF_PACKAGE)
if(GETRF_STATIC)
  target_link_libraries(getrf PRIVATE stdc++ m) # for a project without C++
  target_link_options(getrf INTERFACE LINKER:-z,nodelete) # a plugin that holds it holds its threads too
endif()

# The public headers at this build's integer width, without the library.
add_library(getrf_headers INTERFACE)
target_include_directories(getrf_headers INTERFACE include)
target_compile_definitions(getrf_headers INTERFACE ${width_definition})

# The same objects with every symbol within reach, for the tests and the benchmark.
add_library(getrf_internal STATIC EXCLUDE_FROM_ALL)
target_include_directories(getrf_internal INTERFACE src .)
target_link_libraries(getrf_internal PUBLIC getrf_headers)
set(getrf_libraries getrf getrf_internal)

# cuBLAS is loaded through the run path. From site-packages/getrf/lib, pip's comes before the toolkit's, since a
# framework that is imported later gets the one that we have loaded.
set(wheel_run_path $ORIGIN/../../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib $ORIGIN/../../nvidia/cublas/lib
                   ${GETRF_CUBLAS_DIR})
if(GETRF_BLAS STREQUAL "Borrowed")
  set_target_properties(getrf PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${wheel_run_path}")
elseif(NOT GETRF_STATIC)
  set_property(TARGET getrf APPEND PROPERTY INSTALL_RPATH ${GETRF_CUBLAS_DIR})
endif()

# What GETRF_BLAS=Borrowed would give, from the same objects, for the tests of the Python package.
if(GETRF_BUILD_TESTS AND NOT GETRF_STATIC AND NOT GETRF_SANITIZE AND NOT GETRF_ILP64 AND GETRF_BLAS_BITS EQUAL 32)
  add_library(getrf_borrowed SHARED EXCLUDE_FROM_ALL)
  target_link_options(getrf_borrowed PRIVATE $<TARGET_PROPERTY:getrf,LINK_OPTIONS>)
  set_target_properties(getrf_borrowed PROPERTIES OUTPUT_NAME getrf SOVERSION ${PROJECT_VERSION_MAJOR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/borrowed INSTALL_RPATH "${wheel_run_path}")
  list(APPEND getrf_libraries getrf_borrowed)
endif()

# The kernels take longest to compile, and Ninja starts with what comes first.
if(GETRF_CUDA)
  add_subdirectory(kernels)
endif()
add_subdirectory(src)
if(GETRF_BUILD_TESTS)
  enable_testing()
endif()
if(GETRF_BUILD_TESTERS OR GETRF_BUILD_TESTS)
  add_subdirectory(testing)
endif()
if(GETRF_BUILD_TESTS)
  add_subdirectory(examples)
endif()

include(cmake/Package.cmake)
