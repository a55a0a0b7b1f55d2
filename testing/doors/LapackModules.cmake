# The interposer among modules that are loaded later, and short of memory or threads.

# getrf_add_stand_in(<name> <kind> <macro> [<library>...])
function(getrf_add_stand_in name kind macro)
  add_library(${name} ${kind} lapack_stand_ins.c)
  target_compile_definitions(${name} PRIVATE ${macro})
  target_link_libraries(${name} PRIVATE getrf_headers ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--no-as-needed)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_ins)
  add_dependencies(lapack_modules ${name})
endfunction()

add_executable(lapack_modules lapack_modules.c)
target_link_libraries(lapack_modules PRIVATE getrf_headers ${CMAKE_DL_LIBS})

getrf_add_stand_in(stand_in_runtime SHARED NEWER_RUNTIME)
getrf_add_stand_in(stand_in_blas SHARED OTHER_BLAS)
set_target_properties(stand_in_runtime PROPERTIES OUTPUT_NAME stdc++ SOVERSION 6)
set_target_properties(stand_in_blas PROPERTIES OUTPUT_NAME blas SOVERSION 3)
getrf_add_stand_in(later_module MODULE LATER stand_in_runtime stand_in_blas)
getrf_add_stand_in(caller_module MODULE CALLER getrf_blas)
set(caller $<TARGET_FILE:caller_module>)

# getrf_add_modules_test(<name> <regex for what it prints> <arguments> [<setting>...])
function(getrf_add_modules_test name output arguments)
  getrf_add_door_test(lapack_${name} COMMAND env -i LD_PRELOAD=${drop_in} ${ARGN} $<TARGET_FILE:lapack_modules>
                      ${arguments} OUTPUT "${output}passed")
endfunction()
set(on_host GETRF_OFFLOAD_MIN=0 GETRF_BACKEND=host)
getrf_add_modules_test(later_module ^ "later_module;${caller};$<TARGET_FILE:later_module>")
getrf_add_modules_test(caller_without_blas ^ "caller_without_blas;${caller}")
getrf_add_modules_test(process_without_blas "path=cpu .*" no_blas GETRF_LOG=1)
getrf_add_modules_test(own_xerbla ^ "own_xerbla;${caller}")
getrf_add_modules_test(later_handle "^getrf: warning: GETRF_TRACE.*" "later_handle;${caller};$<TARGET_FILE:getrf>")
if(other_blas)
  getrf_add_stand_in(other_width_module MODULE CALLER ${other_blas})
  set(both both_widths ${caller} $<TARGET_FILE:other_width_module>)
  getrf_add_modules_test(both_widths ^ "${both}")
  getrf_add_modules_test(both_widths_served "^([^\n]*path=offload[^\n]*\n){4}" "${both}" GETRF_LOG=1 ${on_host})
endif()

add_executable(lapack_faults lapack_faults.c)
target_link_libraries(lapack_faults PRIVATE getrf::lapack getrf::getrf getrf_blas ${CMAKE_DL_LIBS})
target_link_options(lapack_faults PRIVATE LINKER:--no-as-needed)
# OpenBLAS ends the process when its own threads find no memory.
getrf_add_door_test(lapack_no_memory COMMAND lapack_faults memory ENVIRONMENT ${on_host} OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=1)
getrf_add_door_test(lapack_no_threads COMMAND lapack_faults threads ENVIRONMENT ${on_host} OMP_NUM_THREADS=3)

if(GETRF_CUDA)
  getrf_add_door_test(lapack_on_gpu COMMAND with_gpu ${CMAKE_COMMAND} -E env LD_PRELOAD=${drop_in}
                      $<TARGET_FILE:lapack_modules> factors ${caller}
                      ENVIRONMENT GETRF_LOG=1 GETRF_OFFLOAD_MIN=0 GETRF_NB=32)
  set_tests_properties(lapack_on_gpu PROPERTIES LABELS gpu FAIL_REGULAR_EXPRESSION "path=cpu|path=original|backend=host")
endif()
