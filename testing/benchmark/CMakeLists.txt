# This one also runs without a GPU, and then times the host back end.
add_executable(getrf_benchmark_band bands.cpp)
target_link_libraries(getrf_benchmark_band PRIVATE getrf_tester getrf getrf_tester_matrices CLI11::CLI11)
target_compile_options(getrf_benchmark_band PRIVATE -O0)
add_test(NAME benchmark_band COMMAND getrf_benchmark_band --runs 1 300,20,20 300,90,70 40,3,3,10)

if(NOT GETRF_CUDA)
  return()
endif()

add_library(getrf_benchmark_matrix STATIC device_matrix.cu)
target_link_libraries(getrf_benchmark_matrix PUBLIC getrf_testing)

add_executable(getrf_benchmark cases.cpp main.cpp measure.cpp partitions.cpp report.cpp)
target_link_libraries(getrf_benchmark PRIVATE getrf_internal getrf_benchmark_matrix getrf_cusolver_peer CUDA::cublas
                                              CLI11::CLI11)
getrf_compile_as_one(getrf_benchmark)
# All of its time is spent in the libraries.
target_compile_options(getrf_benchmark PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)

add_executable(getrf_benchmark_batched batches.cpp)
target_link_libraries(getrf_benchmark_batched PRIVATE getrf_internal getrf_benchmark_matrix CUDA::cublas CLI11::CLI11)
target_compile_options(getrf_benchmark_batched PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)

add_executable(getrf_benchmark_solvers solvers.cpp solver_matrix.cu)
target_link_libraries(getrf_benchmark_solvers PRIVATE getrf getrf_benchmark_matrix getrf_cusolver_peer CLI11::CLI11)
target_compile_options(getrf_benchmark_solvers PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_executable(getrf_benchmark_errors solution_errors.cpp)
target_link_libraries(getrf_benchmark_errors PRIVATE getrf getrf_benchmark_matrix getrf_cusolver_peer CUDA::cublas)
target_compile_options(getrf_benchmark_errors PRIVATE -O0)

add_executable(getrf_benchmark_cusolver cusolver_program.cpp)
target_link_libraries(getrf_benchmark_cusolver PRIVATE getrf_benchmark_matrix getrf_cusolver_peer)
target_compile_options(getrf_benchmark_cusolver PRIVATE -O0)

add_executable(getrf_benchmark_sweep sweep.cpp sweep_cases.cpp)
target_link_libraries(getrf_benchmark_sweep PRIVATE getrf_tester getrf getrf_benchmark_matrix getrf_cusolver_peer
                                                    CUDA::cublas CLI11::CLI11)
target_compile_options(getrf_benchmark_sweep PRIVATE -Og)
getrf_add_gtest(sweep_cases_test SOURCES sweep_cases.cpp sweep_cases_test.cpp UNOPTIMIZED)
