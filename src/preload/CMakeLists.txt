# What getrf-run puts into a program. libgetrf_preload catches the calls, and loads the wheel's libgetrf for the first
# one that may be worth it.
if(GETRF_BLAS STREQUAL "Borrowed")
  set(library getrf)
elseif(TARGET getrf_borrowed)
  set(library getrf_borrowed)
else()
  return()
endif()

add_library(getrf_serve OBJECT EXCLUDE_FROM_ALL serve.cpp serve_on_device.cpp serve_on_host.cpp)
getrf_compile_as_one(getrf_serve)
if(GETRF_CUDA)
  target_compile_definitions(getrf_serve PRIVATE GETRF_CUDA)
  target_link_libraries(getrf_serve PRIVATE CUDA::toolkit)
endif()
target_sources(${library} PRIVATE $<TARGET_OBJECTS:getrf_serve>)

add_library(getrf_preload SHARED EXCLUDE_FROM_ALL cuda_symbols.cpp lapack_symbols.cpp process.cpp)
getrf_compile_as_one(getrf_preload)
add_dependencies(getrf_preload ${library})
target_compile_definitions(getrf_preload PRIVATE GETRF_SONAME="$<TARGET_SONAME_FILE_NAME:${library}>")
# With these, it takes nothing from the C++ runtime.
target_compile_options(getrf_preload PRIVATE -fno-exceptions)
target_link_options(getrf_preload PRIVATE LINKER:--as-needed,--no-undefined)
target_link_libraries(getrf_preload PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(getrf_preload PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

foreach(target getrf_serve getrf_preload)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE getrf_headers)
endforeach()
