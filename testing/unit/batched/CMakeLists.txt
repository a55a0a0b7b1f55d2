getrf_add_gtest(batched_test SOURCES arguments_test.cpp host_test.cpp numbers_test.cpp paths_test.cpp
                                     results_test.cpp sizes_test.cpp stack_test.cpp stored_batch.cpp
                LIBRARIES getrf_unit_support GPU_FILTER *Cuda* UNOPTIMIZED)
if(GETRF_CUDA)
  target_sources(batched_test PRIVATE cuda_test.cpp)
endif()
