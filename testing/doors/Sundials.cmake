# SUNDIALS, unedited, against the MAGMA-shaped folder.
set(check ${CMAKE_CURRENT_SOURCE_DIR}/check-sundials)
set(work ${CMAKE_CURRENT_BINARY_DIR}/sundials)
set(settings ${CMAKE_CURRENT_BINARY_DIR}/sundials_settings.cmake)
file(CONFIGURE OUTPUT ${settings} CONTENT [[
set(CMAKE_CUDA_COMPILER "${CMAKE_CUDA_COMPILER}" CACHE FILEPATH "")
set(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE STRING "" FORCE)
]])

getrf_add_door_test(sundials_build COMMAND ${check} build ${work} ${folder} -C ${settings})
getrf_add_door_test(sundials_gpu COMMAND with_gpu ${check} run ${work})
set_tests_properties(sundials_build PROPERTIES LABELS long FIXTURES_SETUP sundials)
set_tests_properties(sundials_gpu PROPERTIES LABELS long FIXTURES_REQUIRED sundials RESOURCE_LOCK gpu)
