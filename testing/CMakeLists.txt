find_package(fmt CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)

# What every program under testing/ may use: headers as "testing/...", fmt, CBLAS and LAPACKE, and the CUDA runtime
# where GETRF_WITH_CUDA is defined.
add_library(getrf_testing INTERFACE)
target_include_directories(getrf_testing INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(getrf_testing INTERFACE getrf_headers getrf_lapacke fmt::fmt-header-only Threads::Threads)
if(GETRF_CUDA)
  target_compile_definitions(getrf_testing INTERFACE GETRF_WITH_CUDA)
  target_link_libraries(getrf_testing INTERFACE CUDA::cudart_static)
endif()

if(GETRF_BUILD_TESTS)
  include(${PROJECT_SOURCE_DIR}/cmake/Tests.cmake)
endif()
add_subdirectory(testers)
if(GETRF_BUILD_TESTS)
  add_subdirectory(support)
  add_subdirectory(unit)
  add_subdirectory(fuzz)
  add_subdirectory(benchmark)
  add_subdirectory(doors)
  add_test(NAME require_gpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-require-gpu ${CMAKE_CTEST_COMMAND}
                                    ${PROJECT_BINARY_DIR})
endif()
add_subdirectory(mpi)
