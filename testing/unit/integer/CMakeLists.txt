getrf_add_gtest(integer_test SOURCES factorization_test.cpp product_test.cpp properties_test.cpp structure_test.cpp
                LIBRARIES getrf_unit_support getrf_tester_matrices GPU_FILTER *Cuda*)
