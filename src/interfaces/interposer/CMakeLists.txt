# libgetrf's side of the interposer.
getrf_add_layer(serve SOURCES serve.cpp serve_on_device.cpp serve_on_host.cpp LIBRARIES getrf_headers ${CMAKE_DL_LIBS})
if(GETRF_CUDA)
  target_compile_definitions(getrf_serve PRIVATE GETRF_CUDA)
  target_link_libraries(getrf_serve PRIVATE CUDA::toolkit)
endif()

# In a program that links the shim, libgetrf's BLAS may be the only LAPACK, so it must have the program's integers.
if(NOT GETRF_BLAS_BITS EQUAL GETRF_BITS)
  message(STATUS "libgetrf: no libgetrf_lapack or getrf-run, since the API and the BLAS have different integers")
  return()
endif()

getrf_add_library(getrf_lapack EXPORT_NAME lapack SOURCES lapack_symbols.cpp process.cpp
                  SYMBOLS *ge*_ *gb*_ cusolverDn* cublas* getrf_lapack_notice_libgetrf)
getrf_compile_as_one(getrf_lapack)
target_include_directories(getrf_lapack PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
getrf_keep_linked(getrf_lapack dgetrf_)
getrf_add_pkg_config(getrf_lapack "LAPACK's LU routines, over libgetrf" "")
if(GETRF_STATIC)
  target_link_libraries(getrf_lapack PRIVATE getrf)
  return()
endif()

# For a libgetrf that the shim loads.
target_link_options(getrf PRIVATE LINKER:--wrap=__cxa_throw)
foreach(library getrf getrf_borrowed)
  if(TARGET ${library})
    target_sources(${library} PRIVATE late_throw.cpp)
  endif()
endforeach()

# The static form leaves these out, since they would clash with NVIDIA's static libraries.
target_sources(getrf_lapack PRIVATE cuda_symbols.cpp)
target_compile_definitions(getrf_lapack PRIVATE GETRF_SONAME="$<TARGET_SONAME_FILE_NAME:getrf>")
add_dependencies(getrf_lapack getrf)
# With these, it takes nothing from the C++ runtime.
target_compile_options(getrf_lapack PRIVATE -fno-exceptions)
target_link_options(getrf_lapack PRIVATE LINKER:--as-needed)
target_link_libraries(getrf_lapack PRIVATE getrf_headers ${CMAKE_DL_LIBS})
# The older kind of search path comes before LD_LIBRARY_PATH, which may hold another release of libgetrf.
target_link_options(getrf_lapack PRIVATE LINKER:--disable-new-dtags)
set_target_properties(getrf_lapack PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
# In a parent project's build, each target would have a folder of its own.
set_target_properties(getrf_lapack PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:getrf>)

add_executable(getrf-run getrf_run.c)
target_compile_definitions(getrf-run PRIVATE GETRF_SHIM="$<TARGET_SONAME_FILE_NAME:getrf_lapack>"
                                             GETRF_BIN_TO_LIB="${bin_to_lib}")
add_dependencies(getrf-run getrf_lapack)
getrf_install_program(getrf-run)
