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
endif()

# The public headers at this build's integer width, without the library.
add_library(getrf_headers INTERFACE)
target_include_directories(getrf_headers INTERFACE include)
target_compile_definitions(getrf_headers INTERFACE ${width_definition})

# The same objects with every symbol within reach, for the tests and the benchmark.
add_library(getrf_internal STATIC EXCLUDE_FROM_ALL)
target_include_directories(getrf_internal INTERFACE src .)
target_link_libraries(getrf_internal PUBLIC getrf_headers)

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
