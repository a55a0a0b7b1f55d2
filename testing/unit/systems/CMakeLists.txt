getrf_add_gtest(systems_test SOURCES class_test.cpp gesvx_test.cpp mixed_test.cpp object_test.cpp quality_test.cpp
                                     resources_test.cpp restore_test.cpp
                LIBRARIES getrf_unit_support GPU_FILTER *Cuda* UNOPTIMIZED)

find_package(Eigen3 QUIET NO_MODULE)
getrf_add_gtest(eigen_test SOURCES eigen_test.cpp LIBRARIES getrf_unit_support $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen> UNOPTIMIZED)
