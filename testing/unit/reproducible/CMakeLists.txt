getrf_add_gtest(reproducible_test SOURCES factors_test.cpp products_test.cpp
                LIBRARIES getrf_unit_support OpenMP::OpenMP_CXX GPU_FILTER *Cuda* UNOPTIMIZED)
