if(NOT GETRF_FORTRAN)
  return()
endif()

set(built_modules ${PROJECT_BINARY_DIR}/modules)
set(installed_modules ${CMAKE_INSTALL_INCLUDEDIR}/getrf/fortran${GETRF_SUFFIX})

getrf_add_library(getrf_fortran EXPORT_NAME fortran SYMBOLS *getrf_* SOURCES getrf.F90)
target_link_libraries(getrf_fortran PUBLIC getrf)
target_include_directories(getrf_fortran INTERFACE $<BUILD_INTERFACE:${built_modules}>
                                                   $<INSTALL_INTERFACE:${installed_modules}>)
set_target_properties(getrf_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${built_modules})
install(FILES ${built_modules}/getrf.mod DESTINATION ${installed_modules})
getrf_add_pkg_config(getrf_fortran "The Fortran module of libgetrf" getrf/fortran${GETRF_SUFFIX})
