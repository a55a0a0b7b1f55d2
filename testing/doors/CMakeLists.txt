# getrf_add_door_test(<name> COMMAND <word>... [ENVIRONMENT <setting>...] [OUTPUT <regex>] [STATUS <number>]
#                     [PRELOAD <library>])
#
# The command must exit with STATUS, or else 0, and print what matches OUTPUT. Only the command gets the PRELOAD.
function(getrf_add_door_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT;PRELOAD;STATUS" "COMMAND;ENVIRONMENT")
  list(POP_FRONT arg_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  set(launcher "")
  if(DEFINED arg_OUTPUT)
    list(APPEND launcher --output "${arg_OUTPUT}")
  endif()
  if(DEFINED arg_STATUS)
    list(APPEND launcher --status ${arg_STATUS})
  endif()
  if(launcher)
    list(PREPEND launcher ${GETRF_EXPECT_RESULT})
  endif()
  if(arg_PRELOAD)
    list(APPEND launcher env LD_PRELOAD=${preload_first}${arg_PRELOAD})
    list(APPEND arg_ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
  endif()
  add_test(NAME ${name} COMMAND ${launcher} ${program} ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${arg_ENVIRONMENT}" LABELS doors
                                          SKIP_RETURN_CODE ${GETRF_SKIP_STATUS})
endfunction()

# A test whose program is not installed shows as skipped.
function(getrf_skip_door_test name)
  getrf_add_door_test(${name} COMMAND sh -c "exit ${GETRF_SKIP_STATUS}")
endfunction()

# AddressSanitizer must be the first library of a process.
set(preload_first "")
if(GETRF_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(preload_first ${asan}:)
endif()

# The system's own Python, whose NumPy uses the system's LAPACK.
find_program(GETRF_PYTHON python3 HINTS /usr/bin)

if(GETRF_BLAS_BITS EQUAL 32)
  find_library(other_blas openblas64 NO_CACHE)
else()
  find_library(other_blas openblas NO_CACHE)
endif()

add_executable(with_gpu with_gpu.c)
target_link_libraries(with_gpu PRIVATE getrf::getrf)
target_compile_definitions(with_gpu PRIVATE GETRF_SKIP_STATUS=${GETRF_SKIP_STATUS})

add_executable(wrong_blas wrong_blas.c)
target_link_libraries(wrong_blas PRIVATE getrf::getrf)
if(other_blas)
  getrf_add_door_test(wrong_blas_small COMMAND wrong_blas PRELOAD ${other_blas})
  getrf_add_door_test(wrong_blas_driver COMMAND wrong_blas PRELOAD ${other_blas}
                      ENVIRONMENT GETRF_OFFLOAD_MIN=0 GETRF_BACKEND=host GETRF_PANEL=lapack)
else()
  getrf_skip_door_test(wrong_blas)
endif()
if(NOT GETRF_STATIC)
  add_executable(wrong_blas_alone wrong_blas.c)
  target_link_libraries(wrong_blas_alone PRIVATE getrf::getrf)
  target_compile_definitions(wrong_blas_alone PRIVATE OTHER_BITS=$<IF:$<EQUAL:${GETRF_BLAS_BITS},32>,64,32>)
  getrf_add_door_test(wrong_blas_alone COMMAND wrong_blas_alone)
endif()

set(width_suffix $<$<BOOL:${GETRF_ILP64}>:_64>)
# released-symbols/ has the names of the last release with 32-bit integers. None may ever go.
function(getrf_check_symbols library pattern)
  set(released ${CMAKE_CURRENT_SOURCE_DIR}/released-symbols/${library})
  if(NOT EXISTS ${released} OR (GETRF_ILP64 AND library STREQUAL getrf_scalapack))
    set(released "")
  elseif(library MATCHES "^getrf(_magma)?$")
    list(APPEND released ${width_suffix})
  endif()
  if(TARGET ${library} AND NOT GETRF_STATIC)
    getrf_add_door_test(symbols_of_${library} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-symbols
                        $<TARGET_FILE:${library}> ${pattern} ${released})
  endif()
endfunction()
# The private symbols are for libgetrf_scalapack and libgetrf_lapack alone, and never join the released ones.
getrf_check_symbols(getrf "getrf_(private_ranks_[0-9a-f]{8}|private_server_[0-9_]+|[a-z_]+${width_suffix})")
getrf_check_symbols(getrf_fortran ".*getrf_(strerror|last_error|version|[sdcz]g[eb]trs|[sdcz]gecon|[sdcz]?factors).*")
set(of_lapack "(scipy_)?([sdcz]ge(trf|trs|sv|tri|con|equ|rfs|svx)|[sdcz]gb(trf|trs|sv)|dsgesv|zcgesv)_(64_)?")
getrf_check_symbols(getrf_lapack
                    "${of_lapack}|cusolverDn[SDCZX]getr[fs]|cublas[SDCZ]getr[fsi]Batched|getrf_lapack_notice_libgetrf")
getrf_check_symbols(getrf_magma "magma(blas)?_[a-z_1D]+${width_suffix}")
getrf_check_symbols(getrf_scalapack "p[sdcz](getrf|getrs|gesv)_|getrf_(p[sdcz]getrf|scalapack_last_error)${width_suffix}")

# Under 20 MB for each architecture that has machine code.
if(GETRF_CUDA AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT CMAKE_CUDA_ARCHITECTURES MATCHES all AND NOT GETRF_SANITIZE)
  set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  list(FILTER architectures EXCLUDE REGEX virtual)
  list(LENGTH architectures count)
  getrf_add_door_test(library_size COMMAND sh -c "stat -c %s \"$0\" && [ $(stat -c %s \"$0\") -lt $((20000000 * $1)) ]"
                      $<TARGET_FILE:getrf> $<IF:$<BOOL:${count}>,${count},1>)
endif()

if(GETRF_FORTRAN)
  include(Fortran.cmake)
endif()
# These programs call the BLAS with the API's integers.
if(GETRF_BLAS_BITS EQUAL GETRF_BITS)
  include(Lapack.cmake)
  include(Magma.cmake)
endif()
if(GETRF_CUDA AND TARGET getrf-run AND NOT GETRF_SANITIZE)
  include(Cusolver.cmake)
endif()
include(Documents.cmake)
