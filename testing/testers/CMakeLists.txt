if(GETRF_CUDA)
  add_library(getrf_cusolver_peer STATIC cusolver_lu.cpp)
  target_link_libraries(getrf_cusolver_peer PUBLIC getrf_testing CUDA::cusolver)
endif()

find_package(ZLIB REQUIRED)

# Test matrices and checks, which never call libgetrf.
add_library(getrf_tester_matrices STATIC applications.cpp check.cpp generate.cpp host_blas.cpp matrix_kind.cpp
                                         matrix_market.cpp residuals.cpp sizes.cpp solver_checks.cpp traps.cpp)
target_link_libraries(getrf_tester_matrices PUBLIC getrf_testing OpenMP::OpenMP_CXX PRIVATE ZLIB::ZLIB)

add_library(getrf_tester STATIC band_trial.cpp batch_trial.cpp diagnose.cpp library_method.cpp machine.cpp
                                new_process.cpp options.cpp peers.cpp solver_methods.cpp table.cpp tester.cpp trial.cpp)
target_link_libraries(getrf_tester PRIVATE getrf getrf_tester_matrices CLI11::CLI11
                                           $<TARGET_NAME_IF_EXISTS:getrf_cusolver_peer>)
target_include_directories(getrf_tester INTERFACE ${PROJECT_SOURCE_DIR})
# These would take longer to optimize than they ever run.
target_compile_options(getrf_tester PRIVATE -O0)
set_source_files_properties(soak.cpp traps.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(band_trial.cpp PROPERTIES COMPILE_OPTIONS -O1) # its loops pass over the bands
list(JOIN CMAKE_CUDA_ARCHITECTURES , architectures)
target_compile_definitions(getrf_tester PRIVATE TESTER_ARCHITECTURES="${architectures}"
                           TESTER_BUILD="$<CONFIG>, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
getrf_compile_as_one(getrf_tester_matrices getrf_tester)

add_custom_target(getrf_testers)
function(getrf_add_tester precision job interface)
  string(REPLACE _host "" name testing_${precision}${job}_${interface})
  string(REPLACE dmixed dsgesv name ${name})
  string(REPLACE zmixed zcgesv name ${name})
  add_executable(${name} main.cpp)
  target_compile_definitions(${name} PRIVATE TESTER_PRECISION='${precision}' TESTER_JOB=${job}
                                             TESTER_INTERFACE=${interface})
  target_link_libraries(${name} PRIVATE getrf_tester)
  getrf_install_program(${name})
  add_dependencies(getrf_testers ${name})
endfunction()
foreach(precision s d c z)
  foreach(interface host gpu batched)
    getrf_add_tester(${precision} getrf ${interface})
    getrf_add_tester(${precision} gesv ${interface})
    getrf_add_tester(${precision} gbsv ${interface})
  endforeach()
  getrf_add_tester(${precision} getrf mgpu)
  foreach(interface host gpu)
    getrf_add_tester(${precision} gesvx ${interface})
    if(precision MATCHES [dz])
      getrf_add_tester(${precision} mixed ${interface})
    endif()
  endforeach()
endforeach()

if(GETRF_BUILD_TESTS)
  add_executable(getrf_soak soak.cpp)
  target_link_libraries(getrf_soak PRIVATE getrf_tester getrf getrf_tester_matrices)
  add_subdirectory(tests)
endif()
