# One program for cuSOLVER under getrf-run: on a GPU, on the stand-in's cards, and on the host back end.
add_library(cusolver_program_objects OBJECT cusolver_program.cpp)
target_include_directories(cusolver_program_objects PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(cusolver_program_objects PRIVATE CUDA::toolkit)
target_compile_options(cusolver_program_objects PRIVATE -O0)

function(getrf_add_cusolver_program name)
  add_executable(${name} $<TARGET_OBJECTS:cusolver_program_objects>)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(${name} getrf-run)
endfunction()

# getrf_expect_served(<test> <back end> <command>...): the log shows only calls that libgetrf has served.
function(getrf_expect_served name backend)
  getrf_add_door_test(${name} COMMAND ${ARGN} ENVIRONMENT GETRF_LOG=1
                      OUTPUT "^(getrf: cusolverDnXgetr[fs] [^\n]* path=device backend=${backend} [^\n]*\n){48}passed\n$")
endfunction()
set(getrf_run $<TARGET_FILE:getrf-run>)

getrf_add_cusolver_program(cusolver_program CUDA::cusolver CUDA::cudart_static)
getrf_add_door_test(cusolver_alone_gpu COMMAND with_gpu $<TARGET_FILE:cusolver_program> OUTPUT "^passed\n$")
getrf_expect_served(cusolver_served_gpu cuda with_gpu ${getrf_run} $<TARGET_FILE:cusolver_program>)
set_tests_properties(cusolver_alone_gpu cusolver_served_gpu PROPERTIES LABELS gpu)

add_library(cusolver_stand_in SHARED ../cards/stand_in/cusolver.cpp)
target_link_libraries(cusolver_stand_in PRIVATE CUDA::toolkit)
set_target_properties(cusolver_stand_in PROPERTIES CXX_VISIBILITY_PRESET default)

# The stand-in's memory is the host's. Under the driver's name, it would make the interposer take it for a card's.
add_library(runtime_stand_in SHARED $<TARGET_OBJECTS:cuda_stand_in>)
set_target_properties(runtime_stand_in PROPERTIES LINKER_LANGUAGE CXX)
getrf_add_cusolver_program(cusolver_program_on_host cusolver_stand_in runtime_stand_in)
set(on_host GETRF_BACKEND=host GETRF_OFFLOAD_MIN=0 ${getrf_run} $<TARGET_FILE:cusolver_program_on_host>)
getrf_expect_served(cusolver_on_host host env ${on_host})
getrf_expect_served(cusolver_on_host_driver host env GETRF_REPRODUCIBLE=1 ${on_host})

# libgetrf without CUDA's runtime in it. The interposer takes the library that the process has under that name.
get_target_property(folder cuda_stand_in LIBRARY_OUTPUT_DIRECTORY)
add_library(getrf_on_cards SHARED ${PROJECT_SOURCE_DIR}/src/interfaces/interposer/late_throw.cpp)
target_link_libraries(getrf_on_cards PRIVATE -Wl,--whole-archive $<TARGET_FILE:getrf_internal> -Wl,--no-whole-archive
                                             cuda_stand_in getrf_blas Threads::Threads ${CMAKE_DL_LIBS} rt)
target_include_directories(getrf_on_cards PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(getrf_on_cards PRIVATE LINKER:--wrap=__cxa_throw LINKER:--disable-new-dtags)
add_dependencies(getrf_on_cards getrf_internal)
set_target_properties(getrf_on_cards PROPERTIES OUTPUT_NAME getrf${GETRF_SUFFIX} SOVERSION ${PROJECT_VERSION_MAJOR}
                                                LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH $ORIGIN)
getrf_add_cusolver_program(cusolver_program_on_cards cusolver_stand_in cuda_stand_in getrf_on_cards)
target_link_options(cusolver_program_on_cards PRIVATE LINKER:--no-as-needed LINKER:--disable-new-dtags)
set_target_properties(cusolver_program_on_cards PROPERTIES INSTALL_RPATH "${folder};$ORIGIN/../lib")
getrf_expect_served(cusolver_on_cards cuda getrf-run $<TARGET_FILE:cusolver_program_on_cards> --no-answers)
