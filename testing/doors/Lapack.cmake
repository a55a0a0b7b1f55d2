# This file puts code between libraries, or into finished programs.
if(GETRF_STATIC)
  return()
endif()
set(drop_in $<TARGET_FILE:getrf_lapack>)
list(JOIN GETRF_BLAS_LIBRARIES : own_lapack)

add_executable(lapack_test lapack_test.c)
target_link_libraries(lapack_test PRIVATE getrf::lapack getrf_headers m ${CMAKE_DL_LIBS})
target_compile_definitions(lapack_test PRIVATE GETRF_FILE="$<TARGET_FILE:getrf>" GETRF_SKIP_STATUS=${GETRF_SKIP_STATUS})
set_target_properties(lapack_test PROPERTIES ENABLE_EXPORTS ON)

# getrf_add_lapack_test(<name> <scenario> <regex for what it prints> [<setting>...])
#
# Runs lapack_test as a program with no LAPACK, and again as one that has its own.
function(getrf_add_lapack_test name scenario output)
  getrf_add_door_test(lapack_${name}_alone COMMAND lapack_test ${scenario} ENVIRONMENT ${ARGN} OUTPUT "${output}")
  if(GETRF_BLAS STREQUAL "OpenBLAS")
    getrf_add_door_test(lapack_${name} COMMAND lapack_test ${scenario} PRELOAD ${drop_in}:${own_lapack}
                        ENVIRONMENT ${ARGN} OUTPUT "${output}")
  endif()
endfunction()
set(every_size GETRF_OFFLOAD_MIN=0)
getrf_add_lapack_test(solves solves "^passed\n$")
getrf_add_lapack_test(log solves "dgesv_ n=2 nrhs=1 path=offload .*dgetrf_ m=2 n=2 path=offload .*dgetrs_ .*passed"
                      GETRF_LOG=1 GETRF_REPRODUCIBLE=1)
getrf_add_lapack_test(bad_arguments bad_arguments passed ${every_size})
getrf_add_lapack_test(failures failures passed ${every_size})
getrf_add_lapack_test(bands bands "dgbsv_ n=2 kl=1 ku=1 nrhs=1 path=offload .*passed" GETRF_LOG=1 ${every_size})
getrf_add_lapack_test(bands_on_the_cpu band_solves "dgbsv_ [^\n]* path=(cpu |original: the problem is small).*passed"
                      GETRF_LOG=1)
getrf_add_lapack_test(band_on_a_full_disk spoiled_band "dgbsv_ failed: " GETRF_TRACE=/dev/full ${every_size})
getrf_add_door_test(lapack_gecon_norms COMMAND lapack_test gecon_norms)
getrf_add_door_test(lapack_traps_before_loading COMMAND lapack_test traps ENVIRONMENT OPENBLAS_NUM_THREADS=2)

# getrf_expect_one_warning(<name> <regex for the cause> <setting>...)
function(getrf_expect_one_warning name cause)
  getrf_add_lapack_test(${name} solves "^getrf: warning: [^\n]*(${cause})[^\n]*\npassed\n$" ${ARGN})
endfunction()
getrf_expect_one_warning(missing_gpu "CUDA" GETRF_BACKEND=cuda CUDA_VISIBLE_DEVICES=-1)
getrf_expect_one_warning(bad_setting GETRF_NB GETRF_NB=wide)
getrf_expect_one_warning(bad_device GETRF_DEVICES GETRF_DEVICES=99 ${every_size})
getrf_expect_one_warning(bad_trace GETRF_TRACE GETRF_TRACE=/dev/null/trace ${every_size})
getrf_expect_one_warning(not_reproducible "GETRF_REPRODUCIBLE=1 cannot hold" GETRF_REPRODUCIBLE=1
                         GETRF_MAX_DEVICE_MEMORY=1)
getrf_add_lapack_test(logs_the_cause solves
                      "dgetrf_ [^\n]*(path=original: [^\n]*CUDA|info=-10[^\n]*\n[^\n]*dgetrf_ [^\n]*path=cpu).*passed"
                      GETRF_LOG=1 ${every_size} GETRF_BACKEND=cuda CUDA_VISIBLE_DEVICES=-1)
# The trace fails once the matrix has been factored, which must then not be factored again.
getrf_add_lapack_test(full_disk spoiled "dgesv_ failed: [^\n]*cannot write /dev/full" GETRF_TRACE=/dev/full ${every_size})

add_executable(lapack_callers lapack_callers.cpp)
target_link_libraries(lapack_callers PRIVATE getrf::lapack getrf::getrf getrf_blas OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(lapack_callers PRIVATE GETRF_SKIP_STATUS=${GETRF_SKIP_STATUS})
target_compile_options(lapack_callers PRIVATE -O0)
set(threads OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive)
foreach(scenario traps misaligned spellings)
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

add_executable(lapack_indirect lapack_indirect.c)
target_link_options(lapack_indirect PRIVATE LINKER:--as-needed)
target_link_libraries(lapack_indirect PRIVATE getrf::lapack ${CMAKE_DL_LIBS})
getrf_add_door_test(lapack_indirect COMMAND lapack_indirect)

# A sanitizer brings libraries and a malloc of its own.
if(NOT GETRF_SANITIZE AND GETRF_BLAS STREQUAL "OpenBLAS")
  include(LapackModules.cmake)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(EXISTS ${asan})
    getrf_add_door_test(lapack_under_asan COMMAND getrf-run $<TARGET_FILE:lapack_test> bad_arguments PRELOAD ${asan})
  else()
    getrf_skip_door_test(lapack_under_asan)
  endif()
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    getrf_add_door_test(lapack_size COMMAND sh -c "[ $(stat -c %s \"$0\") -lt 1000000 ]" ${drop_in})
  endif()
  getrf_add_door_test(getrf_run COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-getrf-run $<TARGET_FILE:getrf-run>
                      $<TARGET_SONAME_FILE:getrf_lapack> $<TARGET_FILE:lapack_test> ${own_lapack})
endif()

find_program(xlintst xlintstd PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/lapack${GETRF_SUFFIX} NO_DEFAULT_PATH NO_CACHE)
cmake_path(GET xlintst PARENT_PATH xlintst_folder)
foreach(tests s d c z ds zc s_GB d_GB c_GB z_GB)
  string(REPLACE _ ";" arguments ${tests})
  if(xlintst AND GETRF_BLAS STREQUAL "OpenBLAS")
    getrf_add_door_test(lapack_xlintst${tests} ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
                        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-xlintst ${xlintst_folder} ${preload_first}${drop_in}
                                ${arguments})
  else()
    getrf_skip_door_test(lapack_xlintst${tests})
  endif()
endforeach()
