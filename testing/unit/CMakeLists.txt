# What tests of the library's inside share: guarded matrices, plain references, and the random-order back end.
add_library(getrf_unit_support STATIC padded_matrix.cpp ../support/shuffled_backend.cpp ../support/shuffled_machine.cpp)
target_link_libraries(getrf_unit_support PUBLIC getrf_gtest)
getrf_compile_as_one(getrf_unit_support)

getrf_add_gtest(kernels_test SOURCES kernels_leaf_test.cpp kernels_stream_test.cpp kernels_swap_test.cpp tuning_test.cpp
                LIBRARIES getrf_unit_support OpenMP::OpenMP_CXX GPU_FILTER Cuda/*)
getrf_add_gtest(cpu_lu_test SOURCES cpu_lu_test.cpp LIBRARIES getrf_unit_support OpenMP::OpenMP_CXX)
add_subdirectory(limits)

add_subdirectory(api)
add_subdirectory(schedule)
add_subdirectory(solve)
