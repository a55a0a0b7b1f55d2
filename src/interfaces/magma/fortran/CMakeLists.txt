set(built_modules ${PROJECT_BINARY_DIR}/magma_modules)
set(folder getrf/magma/fortran${GETRF_SUFFIX})

getrf_add_library(getrf_magma_fortran EXPORT_NAME magma_fortran SYMBOLS *magmaf_* SOURCES magma.F90)
target_link_libraries(getrf_magma_fortran PUBLIC getrf_magma)
target_include_directories(getrf_magma_fortran PRIVATE . ${PROJECT_SOURCE_DIR}/src/interfaces/fortran
                           INTERFACE $<BUILD_INTERFACE:${built_modules}>
                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${folder}>)
set_target_properties(getrf_magma_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${built_modules})
install(FILES ${built_modules}/magma.mod DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${folder})
set(flags_of_getrf_magma_fortran "-lgetrf_magma_fortran${GETRF_SUFFIX} -lgetrf_magma${GETRF_SUFFIX}")
getrf_add_pkg_config(getrf_magma_fortran "MAGMA's Fortran module over libgetrf" ${folder})
