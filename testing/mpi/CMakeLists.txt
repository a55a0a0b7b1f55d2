add_custom_target(getrf_mpi_tests)
if(NOT TARGET getrf_scalapack)
  if(GETRF_BUILD_TESTS)
    getrf_skip_door_test(mpi_test)
  endif()
  return()
endif()

add_library(getrf_grid_check STATIC grid_check.cpp)
target_link_libraries(getrf_grid_check PUBLIC getrf_tester_matrices getrf_mpi ${CMAKE_DL_LIBS})

add_library(getrf_mpi_tester STATIC tester.cpp trial.cpp)
target_link_libraries(getrf_mpi_tester PUBLIC getrf_scalapack getrf getrf_tester getrf_grid_check)
target_compile_options(getrf_mpi_tester PRIVATE -O1)
getrf_compile_as_one(getrf_mpi_tester)

foreach(precision s d c z)
  foreach(job getrf gesv)
    set(name testing_${precision}${job}_mpi)
    add_executable(${name} main.cpp)
    target_compile_definitions(${name} PRIVATE TESTER_PRECISION='${precision}' TESTER_JOB=${job})
    target_link_libraries(${name} PRIVATE getrf_mpi_tester)
    getrf_install_program(${name})
    add_dependencies(getrf_testers ${name})
  endforeach()
endforeach()

if(NOT GETRF_BUILD_TESTS)
  return()
endif()

# Four ranks on this machine alone, which may have fewer cores and no user but root.
set(mpiexec ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4)
set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
  ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
)
set(mpi_environment ${mpi_environment} OMPI_MCA_ess_singleton_isolated=1 PARENT_SCOPE) # for one rank without mpiexec
function(getrf_add_mpi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;PROPERTIES")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 400 PROCESSORS 4
                                          SKIP_RETURN_CODE ${GETRF_SKIP_STATUS} ${arg_PROPERTIES})
endfunction()

add_executable(mpi_test cuda_test.cpp devices_test.cpp failures_test.cpp layouts_test.cpp solves_test.cpp)
target_link_libraries(mpi_test PRIVATE getrf_scalapack_objects getrf_grid_check getrf_shuffled)
getrf_compile_as_one(mpi_test)
set_target_properties(mpi_test PROPERTIES GETRF_UNOPTIMIZED ON)
set(gtest ${mpiexec} $<TARGET_FILE:mpi_test> --gtest_brief=1)
getrf_add_mpi_test(mpi_test COMMAND ${gtest} --gtest_filter=-*Cuda:Huge*)
getrf_add_mpi_test(mpi_test_gpu COMMAND ${gtest} --gtest_filter=*Cuda PROPERTIES LABELS gpu)
getrf_add_mpi_test(mpi_test_long COMMAND ${gtest} --gtest_filter=Huge* PROPERTIES LABELS long)

add_executable(mpi_example example.c)
target_link_libraries(mpi_example PRIVATE getrf_scalapack getrf_mpi m)
getrf_add_mpi_test(mpi_example COMMAND ${mpiexec} $<TARGET_FILE:mpi_example>)

if(GETRF_CUDA)
  add_executable(mpi_example_on_devices example_on_devices.cu)
  target_link_libraries(mpi_example_on_devices PRIVATE getrf_scalapack getrf_mpi)
  getrf_add_mpi_test(mpi_example_gpu COMMAND $<TARGET_FILE:with_gpu> ${mpiexec} $<TARGET_FILE:mpi_example_on_devices>
                     PROPERTIES LABELS gpu)
endif()

add_executable(mpi_one_library one_library.c)
target_link_libraries(mpi_one_library PRIVATE getrf_scalapack getrf_mpi)
getrf_add_mpi_test(mpi_one_library COMMAND ${mpiexec} $<TARGET_FILE:mpi_one_library>)

add_dependencies(getrf_mpi_tests mpi_test mpi_example mpi_one_library testing_sgetrf_mpi testing_dgetrf_mpi
                 testing_zgetrf_mpi testing_cgesv_mpi testing_cgesv)

getrf_add_mpi_test(mpi_tester_solver COMMAND ${mpiexec} $<TARGET_FILE:testing_cgesv_mpi>
                   -n 0 -n 250 --nrhs 70 --nb 16 -p 2 -l)
getrf_add_mpi_test(mpi_tester_on_device COMMAND ${GETRF_EXPECT_RESULT} --output "residual: [0-9.]+e-0[1-3]" ${mpiexec}
                   $<TARGET_FILE:testing_cgesv_mpi> -n 0 -n 250 --nb 16 --on-device -l)
getrf_add_mpi_test(mpi_tester_checksum COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare_checksums
                   $<TARGET_FILE:testing_cgesv> ${mpiexec} $<TARGET_FILE:testing_cgesv_mpi> -p 2)
getrf_add_mpi_test(mpi_tester_row COMMAND ${mpiexec} $<TARGET_FILE:testing_sgetrf_mpi>
                   -n 0 -n 150 -n 90,150 --nb 16 -c2 -l --det --matrix rand_ufl)
getrf_add_mpi_test(mpi_tester_grid COMMAND ${mpiexec} $<TARGET_FILE:testing_zgetrf_mpi>
                   -n 150 -n 150,90 --nb 16 -p 2 -c -l --matrix svd_geo_ofl)
getrf_add_mpi_test(mpi_tester_integer COMMAND ${mpiexec} $<TARGET_FILE:testing_zgetrf_mpi>
                   -n 150 --nb 16 -c --math integer)
# Each rank's status is checked, since mpiexec reports only the first that is not 0.
getrf_add_mpi_test(mpi_tester_fails COMMAND ${GETRF_EXPECT_RESULT} --output "e-1[0-9] +failed" ${mpiexec}
                   ${GETRF_EXPECT_RESULT} --status 1 $<TARGET_FILE:testing_dgetrf_mpi> -n 100 -c --tol 0)

# ScaLAPACK's own tests. They have 32-bit integers, and a sanitized library cannot be preloaded into them.
list(GET GETRF_SCALAPACK_LIBRARY 0 scalapack)
get_filename_component(scalapack_folder ${scalapack} DIRECTORY)
find_path(GETRF_SCALAPACK_TESTS xdlu PATHS ${scalapack_folder}/scalapack/openmpi-tests
          DOC "The folder of ScaLAPACK's test programs and their input files")
if(GETRF_STATIC OR GETRF_SANITIZE OR GETRF_ILP64)
  return()
endif()
foreach(precision s d c z)
  foreach(kind lu inv)
    string(TOUPPER ${kind} input)
    set(routines p${precision}getrf_)
    if(kind STREQUAL lu)
      string(APPEND routines ,p${precision}getrs_)
    endif()
    getrf_add_mpi_test(scalapack_x${precision}${kind} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_scalapack_test
                       ${GETRF_SCALAPACK_TESTS}/x${precision}${kind} ${GETRF_SCALAPACK_TESTS}/${input}.dat
                       $<TARGET_FILE:getrf_scalapack> ${routines} ${mpiexec})
  endforeach()
endforeach()
