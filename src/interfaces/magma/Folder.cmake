# lib/getrf/magma[64], which looks like MAGMA's own installation to a build system. The build folder has it too.
set(folder getrf/magma${GETRF_SUFFIX})
set(installed ${CMAKE_INSTALL_LIBDIR}/${folder})
set(built ${PROJECT_BINARY_DIR}/lib/${folder})
file(MAKE_DIRECTORY ${built}/include ${built}/lib)

# libgetrf_magma, linked again to find libgetrf from here. Through a link to it, $ORIGIN would be the link's folder.
add_library(getrf_magma_folder SHARED $<TARGET_OBJECTS:getrf_magma>)
target_link_libraries(getrf_magma_folder PRIVATE $<TARGET_PROPERTY:getrf_magma,LINK_LIBRARIES>)
target_link_options(getrf_magma_folder PRIVATE $<TARGET_PROPERTY:getrf_magma,LINK_OPTIONS>)
set_target_properties(getrf_magma_folder PROPERTIES OUTPUT_NAME getrf_magma${GETRF_SUFFIX} LINKER_LANGUAGE CXX
                      SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY $<1:${built}/lib>)
set_property(TARGET getrf_magma_folder APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../..)
install(TARGETS getrf_magma_folder LIBRARY DESTINATION ${installed}/lib NAMELINK_SKIP)
file(CREATE_LINK libgetrf_magma${GETRF_SUFFIX}.so.${PROJECT_VERSION_MAJOR} ${built}/lib/libmagma.so SYMBOLIC)
install(FILES ${built}/lib/libmagma.so DESTINATION ${installed}/lib)

file(GLOB headers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/*.h)
foreach(header IN LISTS headers)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${built}/${header} SYMBOLIC)
endforeach()
install(DIRECTORY include DESTINATION ${installed})
# Build systems take a folder's headers without its flags.
if(GETRF_ILP64)
  file(CONFIGURE OUTPUT ${built}/include/getrf_magma_ilp64.h CONTENT "/* This folder has 64-bit integers. */\n")
  install(FILES ${built}/include/getrf_magma_ilp64.h DESTINATION ${installed}/include)
endif()

file(STRINGS include/magma_types.h magma_version REGEX "^#define MAGMA_VERSION_")
string(REGEX MATCHALL "[0-9]+" magma_version "${magma_version}")
list(JOIN magma_version . magma_version)
configure_file(magma.pc.in ${built}/lib/pkgconfig/magma.pc @ONLY)
install(FILES ${built}/lib/pkgconfig/magma.pc DESTINATION ${installed}/lib/pkgconfig)
