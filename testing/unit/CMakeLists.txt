getrf_add_gtest(kernels_test SOURCES kernels_leaf_test.cpp kernels_stream_test.cpp kernels_swap_test.cpp tuning_test.cpp
                LIBRARIES getrf_unit_support OpenMP::OpenMP_CXX GPU_FILTER *Cuda*)
getrf_add_gtest(cpu_lu_test SOURCES cpu_lu_test.cpp LIBRARIES getrf_unit_support OpenMP::OpenMP_CXX)
add_subdirectory(limits)

add_subdirectory(api)
add_subdirectory(integer)
add_subdirectory(band)
add_subdirectory(batched)
add_subdirectory(reproducible)
add_subdirectory(schedule)
add_subdirectory(solve)
add_subdirectory(systems)
