# Languages, flags and output folders, for every target of the project.
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

# Programs find libgetrf relative to themselves, so a build or an installation can be moved.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(APPEND CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/${bin_to_lib})
if(PROJECT_IS_TOP_LEVEL)
  # One path for both: CMake would pad a separate one with empty entries, which mean the current folder.
  set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/../lib)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13
   AND CMAKE_CXX_FLAGS_RELEASE MATCHES O3)
  # These versions see overlapping copies in the sum of a literal and a std::string.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
if(GETRF_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>)
endif()
if(GETRF_SANITIZE)
  # Instrumented code takes twice as long to compile at -O1.
  set(flags -fsanitize=${GETRF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -Og -g1)
  if(GETRF_SANITIZE MATCHES address)
    # These checks nearly double that again, and AddressSanitizer stops the accesses that they would foresee.
    list(APPEND flags -fno-sanitize=null,object-size,pointer-overflow,vptr)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>")
  add_link_options(-fsanitize=${GETRF_SANITIZE})
endif()

find_package(Threads REQUIRED)

if(GETRF_FORTRAN)
  enable_language(Fortran)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall>")
  if(GETRF_WERROR)
    add_compile_options($<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Werror>)
  endif()
endif()

# The compute capability of each card of this machine, such as 90.
function(getrf_local_cards result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  RESULT_VARIABLE status OUTPUT_VARIABLE answer ERROR_QUIET)
  set(cards "")
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${answer}")
    string(REPLACE . "" cards "${cards}")
  endif()
  set(${result} "${cards}" PARENT_SCOPE)
endfunction()

if(GETRF_LACKS_TOOLKIT)
  add_compile_definitions(GETRF_LACKS_TOOLKIT)
  getrf_local_cards(cards)
  if(cards)
    message(WARNING "This machine has a GPU, but no CUDA Toolkit was found, so libgetrf will use only the CPU. Install "
                    "the toolkit (12.4 or later), or set CUDACXX to its nvcc. GETRF_CUDA=OFF says that you want the CPU.")
  endif()
endif()

if(GETRF_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
else()
  message(STATUS "libgetrf: host back end alone")
endif()
