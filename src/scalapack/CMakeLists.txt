# libgetrf_scalapack, where MPI and ScaLAPACK are both found. ScaLAPACK's integers have 32 bits, and its BLAS has the
# symbols of a 64-bit one, so the ILP64 build leaves it out.
if(GETRF_ILP64 OR blas_is_wide)
  return()
endif()
find_package(MPI QUIET COMPONENTS C)
find_library(GETRF_SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack DOC "ScaLAPACK, built for the MPI in use")
if(NOT MPI_C_FOUND OR NOT GETRF_SCALAPACK_LIBRARY)
  message(STATUS "libgetrf: no libgetrf_scalapack, which needs MPI and ScaLAPACK")
  return()
endif()
message(STATUS "libgetrf: ScaLAPACK: ${GETRF_SCALAPACK_LIBRARY}")

# Paths and not imported targets, which the users of an installed static library would have to find again.
set(mpi_libraries ${GETRF_SCALAPACK_LIBRARY} ${MPI_C_LIBRARIES})

add_library(getrf_mpi INTERFACE)
target_include_directories(getrf_mpi INTERFACE include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(getrf_mpi SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
target_compile_definitions(getrf_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(getrf_mpi INTERFACE getrf_headers ${mpi_libraries})

add_library(getrf_scalapack_objects OBJECT arguments.cpp ../mpi/communicator.cpp entry_points.cpp ../mpi/factor_columns.cpp
                                           ../mpi/mpi_link.cpp pgetrf.cpp ../mpi/redistribute.cpp ../mpi/ring.cpp ../mpi/shared_memory.cpp)
target_link_libraries(getrf_scalapack_objects PUBLIC getrf_mpi)
getrf_compile_as_one(getrf_scalapack_objects)

getrf_add_library(getrf_scalapack EXPORT_NAME scalapack SOURCES $<TARGET_OBJECTS:getrf_scalapack_objects>
                  SYMBOLS p?getrf_ getrf_p?getrf getrf_scalapack_last_error)
target_include_directories(getrf_scalapack INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The shared libgetrf hides its inside, so the shared library here has a copy of its own.
if(GETRF_STATIC)
  target_link_libraries(getrf_scalapack PRIVATE getrf ${mpi_libraries})
else()
  target_link_libraries(getrf_scalapack PRIVATE getrf_internal ${mpi_libraries})
endif()
getrf_keep_linked(getrf_scalapack pdgetrf_)
getrf_add_pkg_config(getrf_scalapack "pXgetrf for ScaLAPACK programs, over libgetrf" "" ${mpi_libraries})
install(DIRECTORY include/getrf TYPE INCLUDE)
