getrf_add_gtest(solve_test SOURCES async_test.cpp gesv_test.cpp getrs_test.cpp inverse_test.cpp streamed_test.cpp
                LIBRARIES getrf_unit_support GPU_FILTER *Cuda* UNOPTIMIZED)
