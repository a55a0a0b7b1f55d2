getrf_add_gtest(schedule_test SOURCES cards_test.cpp multi_device_test.cpp orders_test.cpp problem.cpp streaming_test.cpp
                LIBRARIES getrf_unit_support GPU_FILTER *Cuda* UNOPTIMIZED)
