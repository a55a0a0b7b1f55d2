getrf_add_gtest(systems_test SOURCES class_test.cpp gesvx_test.cpp mixed_test.cpp object_test.cpp quality_test.cpp
                                     resources_test.cpp
                LIBRARIES getrf_unit_support GPU_FILTER *Cuda* UNOPTIMIZED)
