# The stand-in has the names of the driver and of cuBLAS, by which libgetrf finds their calls.
add_library(cuda_stand_in SHARED stand_in/cublas.cpp stand_in/devices.cpp stand_in/launches.cpp stand_in/machine.cpp
                                 stand_in/memory.cpp stand_in/streams.cpp)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/driver)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${folder}
                                               CXX_VISIBILITY_PRESET default)
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK libcuda.so.1 ${folder}/libcublas.so.${CUDAToolkit_VERSION_MAJOR} SYMBOLIC)
target_include_directories(cuda_stand_in SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(cuda_stand_in PRIVATE -Og)

add_executable(cards_test calls.cpp calls_test.cpp faults_test.cpp fixture.cpp magma_test.cpp
                          missing_cublas_test.cpp placement_test.cpp stand_in_test.cpp ../support/fresh_process.cpp
                          ../support/precision.cpp $<TARGET_OBJECTS:getrf_magma>)
target_sources(cards_test PRIVATE interposer_test.cpp)
getrf_compile_as_one(cuda_stand_in cards_test)
target_compile_options(cards_test PRIVATE -O0)
target_include_directories(cards_test PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src
                                              ${PROJECT_SOURCE_DIR}/src/interfaces/magma/include)
# The files and not the targets, which would bring CUDA's own libraries. So a call that the stand-in lacks fails.
target_link_libraries(cards_test PRIVATE $<TARGET_FILE:getrf_gtest> $<TARGET_FILE:getrf_internal> cuda_stand_in
                      GTest::gmock GTest::gtest getrf_headers getrf_lapacke OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS} rt)
add_dependencies(cards_test getrf_gtest getrf_internal)
# The older kind of search path comes before LD_LIBRARY_PATH, which may hold a real driver.
target_link_options(cards_test PRIVATE LINKER:--disable-new-dtags)
file(RELATIVE_PATH bin_to_driver ${PROJECT_BINARY_DIR}/bin ${folder})
set_target_properties(cards_test PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_driver} BUILD_RPATH ${folder})
getrf_add_gtest_run(cards_test cards_test *)
