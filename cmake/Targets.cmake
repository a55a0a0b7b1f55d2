# The kinds of target that the folders define.

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# getrf_compile_as_one(<target>...)
#
# Most of a file's time goes on headers and templates that its neighbours share. Files with flags of their own stay apart.
function(getrf_compile_as_one)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ${GETRF_UNITY} UNITY_BUILD_BATCH_SIZE 0
                                           UNITY_BUILD_CODE_AFTER_INCLUDE "#undef INSTANTIATE\n#undef DEFINE_CALLS")
  # GCC takes the included files for headers.
  set_property(TARGET ${ARGN} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# getrf_add_library(<name> EXPORT_NAME <export> SYMBOLS <pattern>... [SOURCES <file>...])
#
# A versioned, installed library lib<name>[64], known to users as getrf::<export>, that exports only the SYMBOLS.
function(getrf_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" EXPORT_NAME "SYMBOLS;SOURCES")
  if(GETRF_STATIC)
    add_library(${name} STATIC ${arg_SOURCES})
  else()
    add_library(${name} SHARED ${arg_SOURCES})
    # Hidden visibility alone would leave the standard library's templates exported.
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${arg_SYMBOLS}; local: *; };\n")
    target_link_options(${name} PRIVATE LINKER:--version-script=${script})
    # dlclose would unmap the code under the library's waiting threads, and lose the cached device memory.
    target_link_options(${name} PRIVATE LINKER:-z,nodelete)
    if(NOT GETRF_SANITIZE)
      target_link_options(${name} PRIVATE LINKER:--no-undefined)
    endif()
    set_target_properties(${name} PROPERTIES LINK_DEPENDS ${script})
  endif()
  add_library(getrf::${arg_EXPORT_NAME} ALIAS ${name})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${name}${GETRF_SUFFIX} EXPORT_NAME ${arg_EXPORT_NAME}
                                           VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS ${name} EXPORT getrf)
endfunction()

# getrf_keep_linked(<library> <one of its symbols>)
#
# A program that reaches LU only through another library names no symbol of a drop-in, and the linker would leave that
# out. This keeps it, for the users of the target and of a later getrf_add_pkg_config.
function(getrf_keep_linked library symbol)
  set(name ${library}${GETRF_SUFFIX})
  if(GETRF_STATIC)
    target_link_options(${library} INTERFACE LINKER:--undefined=${symbol})
    set(flags "-Wl,--undefined=${symbol} -l${name}")
  else()
    get_target_property(export ${library} EXPORT_NAME)
    target_link_options(${library} INTERFACE
                        "LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:getrf::${export}>,--pop-state")
    # One word, since build systems sort the words, and drop those that they have seen.
    set(flags "-Wl,--push-state,--no-as-needed,-l${name},--pop-state -l${name}")
  endif()
  set(flags_of_${library} ${flags} PARENT_SCOPE)
endfunction()

# getrf_add_pkg_config(<library> <description> <include folder> [<what a static library needs>...])
#
# The pkg-config file of a library on top of libgetrf: getrf_magma gets getrf[64]-magma.pc.
function(getrf_add_pkg_config library description folder)
  set(flags -l${library}${GETRF_SUFFIX})
  if(DEFINED flags_of_${library})
    set(flags ${flags_of_${library}})
  endif()
  set(private_libraries "")
  if(GETRF_STATIC)
    list(JOIN ARGN " " private_libraries)
  endif()
  string(REPLACE getrf_ getrf${GETRF_SUFFIX}- package ${library})
  set(file ${PROJECT_BINARY_DIR}/generated/${package}.pc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/addition.pc.in ${file} @ONLY)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# getrf_add_layer(<name> SOURCES <file>... [LIBRARIES <target>...])
#
# The object library getrf_<name>, compiled once for all getrf_libraries. A layer sees only its own LIBRARIES,
# so none but the API can depend on its integer width.
function(getrf_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(getrf_${name} OBJECT ${arg_SOURCES})
  target_include_directories(getrf_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                                                   ${PROJECT_SOURCE_DIR})
  target_link_libraries(getrf_${name} PRIVATE ${arg_LIBRARIES})
  if(NOT arg_SOURCES MATCHES "\\.cu$")
    getrf_compile_as_one(getrf_${name})
  endif()
  list(REMOVE_ITEM arg_LIBRARIES getrf_headers) # nothing to link, and not installed
  foreach(library IN LISTS getrf_libraries)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:getrf_${name}>)
    target_link_libraries(${library} PRIVATE ${arg_LIBRARIES})
  endforeach()
endfunction()

# getrf_install_program(<target>)
#
# Installs the program as <target>[64]. In the build folder it answers to <target> at either width.
function(getrf_install_program target)
  if(GETRF_SUFFIX)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${target}${GETRF_SUFFIX})
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E create_symlink
                       $<TARGET_FILE_NAME:${target}> $<TARGET_FILE_DIR:${target}>/${target})
  endif()
  install(TARGETS ${target})
endfunction()
