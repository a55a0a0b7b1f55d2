add_executable(fortran_test fortran_test.f90)
target_link_libraries(fortran_test PRIVATE getrf::fortran)
getrf_add_door_test(fortran_test COMMAND fortran_test)

if(GETRF_PYTHON)
  getrf_add_door_test(fortran_interfaces COMMAND ${GETRF_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/compare_interfaces.py
                      ${CMAKE_C_COMPILER} ${CMAKE_Fortran_COMPILER} ${PROJECT_SOURCE_DIR}
                      $<IF:$<BOOL:${GETRF_ILP64}>,-D,-U>GETRF_ILP64)
else()
  getrf_skip_door_test(fortran_interfaces)
endif()

set(wrong_kind $<IF:$<BOOL:${GETRF_ILP64}>,c_int32_t,c_int64_t>)
set(compile ${CMAKE_Fortran_COMPILER} -fsyntax-only -I$<TARGET_PROPERTY:getrf_fortran,Fortran_MODULE_DIRECTORY>
            ${CMAKE_CURRENT_SOURCE_DIR}/integer_kind.F90)
getrf_add_door_test(fortran_right_kinds COMMAND ${compile} -DSIZE_KIND=getrf_int -DPIVOT_KIND=getrf_int)
getrf_add_door_test(fortran_wrong_size_kind COMMAND ${compile} -DSIZE_KIND=${wrong_kind} -DPIVOT_KIND=getrf_int
                    ENVIRONMENT LC_ALL=C STATUS 1 OUTPUT "Error: Type mismatch in argument 'm'")
getrf_add_door_test(fortran_wrong_pivot_kind COMMAND ${compile} -DSIZE_KIND=getrf_int -DPIVOT_KIND=${wrong_kind}
                    ENVIRONMENT LC_ALL=C STATUS 1 OUTPUT "Error: Type mismatch in argument 'ipiv'")
