# Devices that run their work in a random order, and fail on request.
add_library(getrf_shuffled STATIC shuffled_backend.cpp shuffled_machine.cpp)
target_link_libraries(getrf_shuffled PUBLIC getrf_gtest)

# The fixture, the checks and the table of precisions that all unit tests share.
add_library(getrf_unit_support STATIC checks.cpp context.cpp entry_points.cpp fixture.cpp fresh_process.cpp matrix.cpp
                                      padded_matrix.cpp precision.cpp stored_matrix.cpp)
target_link_libraries(getrf_unit_support PUBLIC getrf_shuffled)
getrf_compile_as_one(getrf_shuffled getrf_unit_support)
if(TARGET getrf_lapack)
  # The drop-in's code over the tests' own copy of the library, whose paths they can see.
  set(shim ${PROJECT_SOURCE_DIR}/src/interfaces/interposer)
  target_sources(getrf_unit_support PRIVATE ${shim}/lapack_symbols.cpp ${shim}/process.cpp)
  set_source_files_properties(${shim}/lapack_symbols.cpp ${shim}/process.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(getrf_unit_support PUBLIC GETRF_WITH_DROP_IN)
endif()
