foreach(test magma_test magma_v1_test)
  file(CONFIGURE OUTPUT ${test}.cpp CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${test}.c\"\n")
  add_executable(${test}_c ${test}.c)
  add_executable(${test}_cpp ${CMAKE_CURRENT_BINARY_DIR}/${test}.cpp)
  foreach(program ${test}_c ${test}_cpp)
    target_link_libraries(${program} PRIVATE getrf::magma getrf_blas m)
    getrf_add_door_test(${program} COMMAND ${program} ENVIRONMENT GETRF_DEVICES=0,0,0 MAGMA_NUM_GPUS=3)
  endforeach()
  # With CUDA's headers within reach, the complex types are CUDA's.
  if(GETRF_CUDA)
    target_include_directories(${test}_cpp SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  endif()
endforeach()

add_executable(magma_handle_test magma_handle_test.c)
target_link_libraries(magma_handle_test PRIVATE getrf::magma)
getrf_add_door_test(magma_handle_test COMMAND magma_handle_test ENVIRONMENT GETRF_BACKEND=cuda CUDA_VISIBLE_DEVICES=-1)

add_executable(magma_print_test magma_print_test.c)
target_link_libraries(magma_print_test PRIVATE getrf::magma)
# Dots stand for brackets and semicolons, which CMake's lists cannot hold.
string(CONCAT printed "^.\n   1.0000   0.    \n  -2.5000 100.2500\n..\n" ".    1.0000. -2.0000i   0.               ..\n"
                      ".\n..\n" "getrf: magma_dprint_gpu failed: the leading dimension")
getrf_add_door_test(magma_print_test COMMAND magma_print_test OUTPUT "${printed}")

if(TARGET getrf_magma_folder AND NOT GETRF_SANITIZE)
  set(folder ${PROJECT_BINARY_DIR}/lib/getrf/magma${GETRF_SUFFIX})
  getrf_add_door_test(magma_folder COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-magma-folder ${folder} ${CMAKE_C_COMPILER}
                                           ${PROJECT_SOURCE_DIR}/examples/magma_solve.c)
  if(GETRF_CUDA AND NOT GETRF_ILP64)
    include(Sundials.cmake)
  endif()
endif()

if(GETRF_FORTRAN)
  add_executable(magma_fortran_test magma_fortran_test.F90)
  target_link_libraries(magma_fortran_test PRIVATE getrf::magma_fortran)
  target_include_directories(magma_fortran_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src/interfaces/fortran)
  target_compile_options(magma_fortran_test PRIVATE $<$<BOOL:${GETRF_ILP64}>:-fdefault-integer-8>)
  getrf_add_door_test(magma_fortran_test COMMAND magma_fortran_test ENVIRONMENT GETRF_DEVICES=0,0 MAGMA_NUM_GPUS=2)
endif()
