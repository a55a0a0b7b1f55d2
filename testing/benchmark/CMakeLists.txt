if(NOT GETRF_CUDA)
  return()
endif()

add_executable(getrf_benchmark cases.cpp device_matrix.cu main.cpp measure.cpp partitions.cpp report.cpp)
target_link_libraries(getrf_benchmark PRIVATE getrf_internal getrf_cusolver_peer CUDA::cublas CLI11::CLI11)
getrf_compile_as_one(getrf_benchmark)
# All of its time is spent in the libraries.
target_compile_options(getrf_benchmark PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)

add_executable(getrf_benchmark_batched batches.cpp device_matrix.cu)
target_link_libraries(getrf_benchmark_batched PRIVATE getrf_internal getrf_testing CUDA::cublas CUDA::cudart_static
                                                      CLI11::CLI11)
target_compile_options(getrf_benchmark_batched PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)

add_executable(getrf_benchmark_solvers solvers.cpp device_matrix.cu solver_matrix.cu)
target_link_libraries(getrf_benchmark_solvers PRIVATE getrf getrf_cusolver_peer CUDA::cudart_static CLI11::CLI11)
target_compile_options(getrf_benchmark_solvers PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
