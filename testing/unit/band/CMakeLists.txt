getrf_add_gtest(band_test SOURCES arguments_test.cpp batches_test.cpp fixture.cpp numbers_test.cpp resources_test.cpp
                                  shapes_test.cpp
                LIBRARIES getrf_unit_support getrf_tester_matrices GPU_FILTER *Cuda* LONG_FILTER *Huge*)
