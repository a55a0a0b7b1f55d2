# Installs the headers, the CMake package and the pkg-config file, and sets up CPack.
include(CMakePackageConfigHelpers)

set(package getrf${GETRF_SUFFIX})
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/${package})
set(generated ${PROJECT_BINARY_DIR}/generated)

install(DIRECTORY include/getrf TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/${package})

# Users of a static library link its dependencies themselves.
if(GETRF_STATIC)
  install(TARGETS getrf_blas EXPORT getrf)
  set(private_libraries ${GETRF_BLAS_LINK} -Wl,-z,nodelete -lstdc++ -lm -lrt -pthread)
  if(GETRF_CUDA)
    list(APPEND private_libraries -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -ldl -lrt)
  endif()
  list(JOIN private_libraries " " private_libraries)
endif()

install(EXPORT getrf NAMESPACE getrf:: FILE targets.cmake DESTINATION ${package_dir})
configure_file(cmake/config.cmake.in ${generated}/${package}Config.cmake @ONLY)
write_basic_package_version_file(${generated}/${package}ConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/${package}Config.cmake ${generated}/${package}ConfigVersion.cmake DESTINATION ${package_dir})

if(GETRF_ILP64)
  set(width_flag -DGETRF_ILP64)
endif()
configure_file(cmake/getrf.pc.in ${generated}/${package}.pc @ONLY)
install(FILES ${generated}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_PACKAGE_NAME lib${package})
  set(CPACK_PACKAGE_VENDOR "The libgetrf authors")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git ^${PROJECT_SOURCE_DIR}/build /make\\.inc$)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
