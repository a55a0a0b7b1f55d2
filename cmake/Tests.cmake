# GoogleTest programs and their ctest entries.
find_package(GTest CONFIG REQUIRED)

set(GETRF_SKIP_STATUS 77)

# Checks a command's exit status and its output. With PASS_REGULAR_EXPRESSION, ctest would ignore the status.
set(GETRF_EXPECT_RESULT ${PROJECT_SOURCE_DIR}/testing/expect-result)

# What test code links: GoogleTest with our main, and the library's internals. Tests take longer to compile than to run.
add_library(getrf_gtest STATIC ${PROJECT_SOURCE_DIR}/testing/gtest_main.cpp)
target_link_libraries(getrf_gtest PUBLIC GTest::gmock GTest::gtest getrf_internal getrf_testing)
target_compile_definitions(getrf_gtest PRIVATE GETRF_SKIP_STATUS=${GETRF_SKIP_STATUS})
target_compile_options(getrf_gtest PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O$<NOT:$<BOOL:$<TARGET_PROPERTY:GETRF_UNOPTIMIZED>>>>)

# getrf_add_gtest_run(<name> <program> <filter> [<label>...])
#
# A ctest entry for the tests that match a GoogleTest filter. It shows as skipped when all of them skip. The label
# "long" keeps it out of `make test` and puts it into `make test-long`.
function(getrf_add_gtest_run name program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${GETRF_SKIP_STATUS} LABELS "${ARGN}")
endfunction()

# getrf_add_gtest(<name> SOURCES <file>... [LIBRARIES <target>...] [GPU_FILTER <filter>] [LONG_FILTER <filter>]
#                 [UNOPTIMIZED])
#
# A GoogleTest program with the ctest entry <name>. The tests that match a filter get the entry <name>_gpu or
# <name>_long instead, with that label. UNOPTIMIZED compiles faster, for tests whose long loops are all in libraries.
function(getrf_add_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg UNOPTIMIZED "GPU_FILTER;LONG_FILTER" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} getrf_gtest)
  getrf_compile_as_one(${name})
  if(arg_UNOPTIMIZED)
    set_target_properties(${name} PROPERTIES GETRF_UNOPTIMIZED ON)
  endif()
  getrf_add_gtest_run(${name} ${name} "*-${arg_GPU_FILTER}:${arg_LONG_FILTER}")
  if(arg_GPU_FILTER)
    getrf_add_gtest_run(${name}_gpu ${name} "${arg_GPU_FILTER}-${arg_LONG_FILTER}" gpu)
    # Some take most of the memory that they find free.
    set_tests_properties(${name}_gpu PROPERTIES RESOURCE_LOCK gpu)
  endif()
  if(arg_LONG_FILTER)
    getrf_add_gtest_run(${name}_long ${name} "${arg_LONG_FILTER}" long)
  endif()
endfunction()
