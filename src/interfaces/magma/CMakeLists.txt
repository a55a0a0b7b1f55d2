set(installed_headers ${CMAKE_INSTALL_INCLUDEDIR}/getrf/magma)

getrf_add_library(getrf_magma EXPORT_NAME magma SYMBOLS magma_* magmablas_*
                  SOURCES batches.cpp blas.cpp copies.cpp experts.cpp print.cpp routines.cpp runtime.cpp status.cpp)
target_link_libraries(getrf_magma PUBLIC getrf)
getrf_compile_as_one(getrf_magma)
target_include_directories(getrf_magma PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${installed_headers}>)
target_include_directories(getrf_magma PRIVATE ${PROJECT_SOURCE_DIR}/src)
if(GETRF_CUDA)
  target_compile_definitions(getrf_magma PRIVATE GETRF_WITH_CUDA)
  target_link_libraries(getrf_magma PRIVATE CUDA::cudart_static)
endif()
install(DIRECTORY include/ DESTINATION ${installed_headers})
getrf_add_pkg_config(getrf_magma "The LU routines of MAGMA over libgetrf" getrf/magma)

if(NOT GETRF_STATIC)
  include(Folder.cmake)
endif()
if(GETRF_FORTRAN)
  add_subdirectory(fortran)
endif()
