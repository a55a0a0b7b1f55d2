# The rest of this file puts code between libraries, or into finished programs.
if(GETRF_STATIC)
  return()
endif()
set(drop_in $<TARGET_FILE:getrf_lapack>)

add_executable(lapack_test lapack_test.c)
target_link_libraries(lapack_test PRIVATE getrf::lapack getrf::getrf getrf_blas ${CMAKE_DL_LIBS})
set_target_properties(lapack_test PROPERTIES ENABLE_EXPORTS ON)

getrf_add_door_test(lapack_bad_arguments COMMAND lapack_test bad_arguments)
getrf_add_door_test(lapack_failures COMMAND lapack_test failures)
getrf_add_door_test(lapack_linked_first COMMAND lapack_test solves ENVIRONMENT GETRF_LOG=1
                    OUTPUT "dgesv .*dgetrf .*dgetrs .*passed")
getrf_add_door_test(lapack_gecon_norms COMMAND lapack_test gecon_norms)
getrf_add_door_test(lapack_handle COMMAND lapack_test handle)

add_executable(lapack_callers lapack_callers.cpp)
target_link_libraries(lapack_callers PRIVATE getrf::lapack getrf::getrf getrf_blas OpenMP::OpenMP_CXX)
target_compile_definitions(lapack_callers PRIVATE GETRF_SKIP_STATUS=${GETRF_SKIP_STATUS})
target_compile_options(lapack_callers PRIVATE -O0)
set(threads OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive)
foreach(scenario traps misaligned)
  getrf_add_door_test(lapack_${scenario} COMMAND lapack_callers ${scenario} ENVIRONMENT ${threads})
  getrf_add_door_test(lapack_${scenario}_driver COMMAND lapack_callers ${scenario}
                      ENVIRONMENT ${threads} GETRF_BACKEND=host GETRF_OFFLOAD_MIN=0 GETRF_NB=32)
  getrf_add_door_test(lapack_${scenario}_gpu COMMAND with_gpu $<TARGET_FILE:lapack_callers> ${scenario}
                      ENVIRONMENT ${threads} GETRF_OFFLOAD_MIN=0 GETRF_NB=32)
  set_tests_properties(lapack_${scenario}_gpu PROPERTIES LABELS gpu)
endforeach()
list(GET GETRF_BLAS_LIBRARIES 0 blas)
string(REGEX REPLACE "/lib(openblas(64)?)\\.so$" "/\\1-openmp" openmp_blas_folder ${blas})
if(IS_DIRECTORY ${openmp_blas_folder})
  getrf_add_door_test(lapack_traps_openmp_blas COMMAND lapack_callers traps
                      ENVIRONMENT ${threads} LD_LIBRARY_PATH=${openmp_blas_folder})
else()
  getrf_skip_door_test(lapack_traps_openmp_blas)
endif()

# getrf_expect_one_warning(<name> <regex for the cause> <setting>...)
function(getrf_expect_one_warning name cause)
  getrf_add_door_test(${name} COMMAND lapack_test solves ENVIRONMENT ${ARGN}
                      OUTPUT "^getrf: warning: [^\n]*(${cause})[^\n]*\npassed\n$")
endfunction()
getrf_expect_one_warning(lapack_missing_gpu "CUDA" GETRF_BACKEND=cuda CUDA_VISIBLE_DEVICES=-1)
getrf_expect_one_warning(lapack_bad_setting GETRF_NB GETRF_NB=wide)
getrf_expect_one_warning(lapack_bad_device GETRF_DEVICES GETRF_DEVICES=99 GETRF_OFFLOAD_MIN=0)
getrf_expect_one_warning(lapack_bad_trace GETRF_TRACE GETRF_TRACE=/dev/null/trace GETRF_OFFLOAD_MIN=0)
getrf_add_door_test(lapack_logs_both_attempts COMMAND lapack_test solves
                    ENVIRONMENT GETRF_LOG=1 GETRF_OFFLOAD_MIN=0 GETRF_BACKEND=cuda CUDA_VISIBLE_DEVICES=-1
                    OUTPUT "dgetrf [^\n]*info=-10[^\n]*\n[^\n]*dgetrf [^\n]*path=cpu.*passed")
# The trace fails once the matrix has been factored, which must then not be factored again.
getrf_add_door_test(lapack_full_disk COMMAND lapack_test spoiled ENVIRONMENT GETRF_TRACE=/dev/full GETRF_OFFLOAD_MIN=0
                    OUTPUT "DGESV  failed: [^\n]*cannot write /dev/full")
if(other_blas)
  getrf_add_door_test(lapack_wrong_blas COMMAND lapack_test wrong_blas PRELOAD ${drop_in}:${other_blas}
                      OUTPUT "DGESV  failed: this program's BLAS has [0-9]+-bit integers.*passed")
endif()

add_executable(lapack_indirect lapack_indirect.c)
target_link_options(lapack_indirect PRIVATE LINKER:--as-needed)
target_link_libraries(lapack_indirect PRIVATE getrf::lapack ${CMAKE_DL_LIBS})
getrf_add_door_test(lapack_indirect COMMAND lapack_indirect)

# A sanitizer brings libraries and a malloc of its own.
if(NOT GETRF_SANITIZE AND GETRF_BLAS STREQUAL "OpenBLAS" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  include(LapackModules.cmake)
endif()

find_program(xlintst xlintstd PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/lapack${GETRF_SUFFIX} NO_DEFAULT_PATH NO_CACHE)
cmake_path(GET xlintst PARENT_PATH xlintst_folder)
foreach(x s d c z ds zc)
  if(xlintst AND GETRF_BLAS STREQUAL "OpenBLAS")
    getrf_add_door_test(lapack_xlintst${x} ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
                        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-xlintst ${xlintst_folder} ${preload_first}${drop_in} ${x})
  else()
    getrf_skip_door_test(lapack_xlintst${x})
  endif()
endforeach()

if(NOT GETRF_ILP64)
  execute_process(COMMAND ${GETRF_PYTHON} -c "import numpy" RESULT_VARIABLE numpy_status OUTPUT_QUIET ERROR_QUIET)
  if(numpy_status EQUAL 0)
    getrf_add_door_test(lapack_numpy COMMAND ${GETRF_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/numpy_solve.py
                        PRELOAD ${drop_in} ENVIRONMENT GETRF_LOG=1 GETRF_OFFLOAD_MIN=0
                        OUTPUT "dgesv [^\n]*path=offload.*zgesv [^\n]*path=offload.*dgetrf .*passed")
    getrf_add_door_test(lapack_numpy_failure COMMAND ${GETRF_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/numpy_failure.py
                        PRELOAD ${drop_in} ENVIRONMENT GETRF_TRACE=/dev/full GETRF_OFFLOAD_MIN=0 OUTPUT "passed\n$")
  else()
    getrf_skip_door_test(lapack_numpy)
    getrf_skip_door_test(lapack_numpy_failure)
  endif()
endif()
