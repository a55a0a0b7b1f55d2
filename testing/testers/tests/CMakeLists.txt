getrf_add_gtest(testers_test SOURCES checks_test.cpp input_test.cpp reports_test.cpp LIBRARIES getrf_tester_matrices)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
function(getrf_add_command_test name backend)
  add_test(NAME ${name} COMMAND ${ARGN})
  # Without its quarantine, AddressSanitizer lets the soak see memory come back.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${GETRF_SKIP_STATUS} ENVIRONMENT
                       "GETRF_BACKEND=${backend};OMP_WAIT_POLICY=passive;ASAN_OPTIONS=quarantine_size_mb=0")
endfunction()

# Under expect-result, a sanitizer's exit status differs from that of a tester whose check fails.
set(script ${GETRF_EXPECT_RESULT} ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/command_line_test.py
           $<TARGET_FILE_DIR:getrf_soak>)
getrf_add_command_test(testers_command_line host ${script} Anywhere HostBackEnd PlotScript)
getrf_add_command_test(testers_command_line_gpu cuda ${script} Cuda)
getrf_add_command_test(soak host getrf_soak 400 200)
getrf_add_command_test(soak_long auto getrf_soak)
set_tests_properties(testers_command_line_gpu PROPERTIES LABELS gpu)
set_tests_properties(soak_long PROPERTIES LABELS long)
