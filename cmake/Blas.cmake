# Defines getrf_blas, the BLAS and LAPACK. It defines GETRF_BLAS_ILP64 when they have 64-bit integers and GETRF_BLAS_MKL
# when they are MKL.
add_library(getrf_blas INTERFACE)

# For the Python package, whose library takes the BLAS that the process has loaded.
if(GETRF_BLAS STREQUAL "Borrowed")
  set(GETRF_BLAS_BITS ${GETRF_BITS})
  return()
endif()

if(NOT GETRF_BLAS STREQUAL "OpenBLAS" AND NOT GETRF_BLAS STREQUAL "MKL")
  message(FATAL_ERROR "GETRF_BLAS is '${GETRF_BLAS}'; it must be OpenBLAS or MKL.")
endif()

if(NOT GETRF_BLAS_ILP64 STREQUAL "AUTO")
  set(blas_is_wide ${GETRF_BLAS_ILP64})
elseif(GETRF_ILP64 AND GETRF_BLAS STREQUAL "OpenBLAS" AND NOT GETRF_BLAS_LIBRARIES)
  find_library(blas_is_wide openblas64 NO_CACHE)
else()
  set(blas_is_wide ${GETRF_ILP64})
endif()
if(blas_is_wide)
  set(GETRF_BLAS_BITS 64)
  set(blas_suffix 64)
else()
  set(GETRF_BLAS_BITS 32)
  set(blas_suffix "")
endif()

# Nothing found is cached, so that a change of width or vendor takes effect in an existing build folder.
function(getrf_find_libraries result)
  if(${result})
    return()
  endif()
  foreach(name IN LISTS ARGN)
    find_library(path_of_${name} ${name} HINTS ENV MKLROOT PATH_SUFFIXES lib lib/intel64 NO_CACHE)
    if(NOT path_of_${name})
      message(FATAL_ERROR "lib${name} was not found. Install it, add its prefix to CMAKE_PREFIX_PATH, or set ${result}.")
    endif()
    list(APPEND paths ${path_of_${name}})
  endforeach()
  set(${result} ${paths} PARENT_SCOPE)
endfunction()

if(GETRF_BLAS STREQUAL "MKL")
  find_package(OpenMP REQUIRED COMPONENTS CXX) # for MKL's own threads
  if(blas_is_wide)
    getrf_find_libraries(GETRF_BLAS_LIBRARIES mkl_gf_ilp64 mkl_gnu_thread mkl_core)
  else()
    getrf_find_libraries(GETRF_BLAS_LIBRARIES mkl_gf_lp64 mkl_gnu_thread mkl_core)
  endif()
  # MKL's layers do not name each other, so the linker must keep those that nothing of ours calls.
  set(GETRF_BLAS_LINK -Wl,--push-state,--no-as-needed ${GETRF_BLAS_LIBRARIES} ${OpenMP_CXX_LIBRARIES} m
                      -Wl,--pop-state)
  target_compile_definitions(getrf_blas INTERFACE GETRF_BLAS_MKL)
else()
  getrf_find_libraries(GETRF_BLAS_LIBRARIES openblas${blas_suffix})
  set(GETRF_BLAS_LINK ${GETRF_BLAS_LIBRARIES})
endif()
target_link_libraries(getrf_blas INTERFACE ${GETRF_BLAS_LINK})
target_compile_definitions(getrf_blas INTERFACE $<$<BOOL:${blas_is_wide}>:GETRF_BLAS_ILP64>)

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  try_run(blas_probe_status blas_probe_built ${PROJECT_BINARY_DIR}/blas_probe ${CMAKE_CURRENT_LIST_DIR}/blas_width.c
          LINK_LIBRARIES ${GETRF_BLAS_LINK} COMPILE_OUTPUT_VARIABLE build_log RUN_OUTPUT_VARIABLE run_log)
  if(NOT blas_probe_built)
    message(FATAL_ERROR "A program does not link to the BLAS ${GETRF_BLAS_LIBRARIES}:\n${build_log}")
  elseif(NOT run_log MATCHES "([0-9]+)-bit integers")
    message(FATAL_ERROR "A program linked to the BLAS ${GETRF_BLAS_LIBRARIES} does not run:\n${run_log}")
  elseif(NOT CMAKE_MATCH_1 EQUAL GETRF_BLAS_BITS)
    message(FATAL_ERROR "The BLAS ${GETRF_BLAS_LIBRARIES} has ${CMAKE_MATCH_1}-bit integers, and this build expects "
                        "${GETRF_BLAS_BITS}-bit ones. Change GETRF_BLAS_ILP64 or GETRF_BLAS_LIBRARIES.")
  endif()
endif()
message(STATUS "libgetrf: BLAS with ${GETRF_BLAS_BITS}-bit integers: ${GETRF_BLAS_LIBRARIES}")
