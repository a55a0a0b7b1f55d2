# libgetrf_scalapack, where MPI and a ScaLAPACK with the API's integers are found. ScaLAPACK calls the BLAS by the same
# names at either width, so the BLAS must have those integers too.
if(NOT GETRF_BLAS_BITS EQUAL GETRF_BITS)
  return()
endif()
find_package(MPI QUIET COMPONENTS C)
if(GETRF_ILP64)
  set(names scalapack64-openmpi scalapack-openmpi64 scalapack64)
else()
  set(names scalapack-openmpi scalapack)
endif()
find_library(GETRF_SCALAPACK_LIBRARY NAMES ${names} DOC "ScaLAPACK, built for the MPI in use; a list if BLACS is apart")
if(NOT MPI_C_FOUND)
  message(STATUS "libgetrf: no libgetrf_scalapack, which needs MPI")
  return()
endif()

add_library(getrf_mpi INTERFACE)
target_include_directories(getrf_mpi INTERFACE include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(getrf_mpi SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
target_compile_definitions(getrf_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX ${private_ranks})
target_link_libraries(getrf_mpi INTERFACE getrf_headers)

add_library(getrf_scalapack_objects OBJECT arguments.cpp entry_points.cpp routine.cpp mpi/ring.cpp)
target_link_libraries(getrf_scalapack_objects PUBLIC getrf_mpi)
getrf_compile_as_one(getrf_scalapack_objects)
if(NOT GETRF_SCALAPACK_LIBRARY)
  message(STATUS "libgetrf: no libgetrf_scalapack, which needs a ScaLAPACK with ${GETRF_BITS}-bit integers")
  # The tests still show that it compiles at this width.
  set_target_properties(getrf_scalapack_objects PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${GETRF_BUILD_TESTS}>>)
  return()
endif()

# Paths and not imported targets, which the users of an installed static library would have to find again.
set(mpi_libraries ${GETRF_SCALAPACK_LIBRARY} ${MPI_C_LIBRARIES})
target_link_libraries(getrf_mpi INTERFACE ${mpi_libraries})

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  try_run(scalapack_probe_status scalapack_probe_built ${PROJECT_BINARY_DIR}/scalapack_probe
          ${PROJECT_SOURCE_DIR}/cmake/scalapack_width.c LINK_LIBRARIES ${mpi_libraries} ${GETRF_BLAS_LINK}
          RUN_OUTPUT_VARIABLE run_log)
  if(scalapack_probe_built AND run_log MATCHES "([0-9]+)-bit integers" AND NOT CMAKE_MATCH_1 EQUAL GETRF_BITS)
    message(FATAL_ERROR "The ScaLAPACK ${GETRF_SCALAPACK_LIBRARY} has ${CMAKE_MATCH_1}-bit integers, and this build "
                        "needs ${GETRF_BITS}-bit ones. Change GETRF_SCALAPACK_LIBRARY.")
  endif()
endif()
message(STATUS "libgetrf: ScaLAPACK: ${GETRF_SCALAPACK_LIBRARY}")

getrf_add_library(getrf_scalapack EXPORT_NAME scalapack SOURCES $<TARGET_OBJECTS:getrf_scalapack_objects>
                  SYMBOLS p?getrf_ p?getrs_ p?gesv_ getrf_p?getrf* getrf_scalapack_last_error*)
target_include_directories(getrf_scalapack INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(getrf_scalapack PUBLIC getrf PRIVATE ${mpi_libraries})
getrf_keep_linked(getrf_scalapack pdgetrf_)
getrf_add_pkg_config(getrf_scalapack "LU for ScaLAPACK programs, over libgetrf" "" ${mpi_libraries})
install(DIRECTORY include/getrf TYPE INCLUDE)
