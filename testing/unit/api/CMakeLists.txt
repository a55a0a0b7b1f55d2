getrf_add_gtest(numbers_test SOURCES kernel_variants_test.cpp large_test.cpp numbers_test.cpp shapes_test.cpp
                LIBRARIES getrf_unit_support GPU_FILTER *Cuda* LONG_FILTER *ExtremeShapes*Host*)

getrf_add_gtest(api_test UNOPTIMIZED
                SOURCES arguments_test.cpp faults_test.cpp heap_faults_test.cpp memory_test.cpp process_test.cpp
                        settings_test.cpp solve_faults_test.cpp threads_test.cpp workspace_test.cpp
                LIBRARIES getrf_unit_support OpenMP::OpenMP_CXX GPU_FILTER *Cuda* LONG_FILTER *Gibibyte)

if(GETRF_CUDA)
  foreach(driver old_driver unready_driver)
    add_library(${driver} MODULE ${driver}.c)
    set_target_properties(${driver} PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                               LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/drivers/${driver})
    add_dependencies(api_test ${driver})
  endforeach()
  target_sources(api_test PRIVATE cuda_context_test.cpp cuda_test.cpp)
  target_compile_definitions(api_test PRIVATE GETRF_DRIVERS_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/drivers")
  # These tests fill the card, and watch its free memory.
  set_tests_properties(api_test_gpu PROPERTIES RUN_SERIAL ON)
endif()

# getrf_add_threads_run(<name> <variable>=<value>...)
function(getrf_add_threads_run name)
  getrf_add_gtest_run(${name} api_test "*Threads.*/Host:*Process.*/Host:*Traces.NoCall*/Host-*FiftyTimes*")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

if(GETRF_SANITIZE MATCHES thread)
  # ThreadSanitizer cannot see how libgomp and OpenBLAS order their own threads.
  getrf_add_threads_run(api_threads OMP_THREAD_LIMIT=1 OPENBLAS_NUM_THREADS=1)
else()
  getrf_add_threads_run(api_threads_fewer_than_asked OMP_NUM_THREADS=8 OMP_THREAD_LIMIT=2 OMP_DYNAMIC=true)
  list(GET GETRF_BLAS_LIBRARIES 0 blas)
  string(REGEX REPLACE "/lib(openblas(64)?)\\.so$" "/\\1-openmp" openmp_blas_folder ${blas})
  if(IS_DIRECTORY ${openmp_blas_folder})
    getrf_add_threads_run(api_threads_openmp_blas LD_LIBRARY_PATH=${openmp_blas_folder} OMP_NUM_THREADS=2)
  endif()
endif()

if(NOT GETRF_STATIC)
  add_executable(unload_test unload_test.c)
  target_link_libraries(unload_test PRIVATE getrf_headers ${CMAKE_DL_LIBS})
  add_dependencies(unload_test getrf)
  add_test(NAME unload_test COMMAND unload_test $<TARGET_FILE:getrf>)
endif()
