# It replaces malloc and pthread_create, as the sanitizers do.
if(NOT GETRF_SANITIZE)
  getrf_add_gtest(limits_test SOURCES limits_test.cpp ../../support/fresh_process.cpp
                  LIBRARIES OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  set_target_properties(limits_test PROPERTIES CXX_VISIBILITY_PRESET default)
  # MKL's parallel regions allocate through libgomp, where the test cannot tell them from the library's.
  set_property(TEST limits_test APPEND PROPERTY ENVIRONMENT MKL_NUM_THREADS=1)
endif()
