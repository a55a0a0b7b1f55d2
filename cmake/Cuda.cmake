# The CUDA compiler, the toolkit's libraries and the architectures to compile for.

# The architectures that this nvcc knows, from Volta on, in rising order.
function(getrf_known_architectures result)
  set(nvcc ${CMAKE_CUDA_COMPILER})
  if(NOT nvcc)
    separate_arguments(nvcc UNIX_COMMAND "$ENV{CUDACXX}")
  endif()
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE answer)
  string(REGEX MATCHALL "[0-9]+" known "${answer}")
  list(FILTER known EXCLUDE REGEX "^[1-6].$")
  if(NOT known)
    message(FATAL_ERROR "'${nvcc} --list-gpu-code' names no GPU. Give another CMAKE_CUDA_COMPILER, or GETRF_CUDA=OFF.")
  endif()
  list(SORT known COMPARE NATURAL)
  set(${result} ${known} PARENT_SCOPE)
endfunction()

# For each card of this machine, the latest of the architectures in ARGN that it can run.
function(getrf_local_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  RESULT_VARIABLE status OUTPUT_VARIABLE answer ERROR_QUIET)
  set(chosen "")
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${answer}")
    string(REPLACE . "" cards "${cards}")
    foreach(card IN LISTS cards)
      set(latest "")
      foreach(architecture IN LISTS ARGN)
        if(architecture LESS_EQUAL card)
          set(latest ${architecture})
        endif()
      endforeach()
      list(APPEND chosen ${latest})
    endforeach()
    list(REMOVE_DUPLICATES chosen)
  endif()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

function(getrf_default_architectures result)
  getrf_known_architectures(known)
  getrf_local_architectures(chosen ${known})
  if(NOT chosen AND GETRF_ALL_GENERATIONS)
    # Code for x.0 runs on every x.y. Turing and Ada are generations that have no x.0 of their own.
    list(FILTER known INCLUDE REGEX "(0|^75|^89)$")
    list(POP_BACK known newest)
    list(TRANSFORM known APPEND -real)
    set(chosen ${known} ${newest}) # with PTX, for later cards
  elseif(NOT chosen)
    set(chosen 90-real 75-virtual)
  endif()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Not cached, so that it follows GETRF_ALL_GENERATIONS. A parent that enables CUDA after us does need the entry.
  getrf_default_architectures(CMAKE_CUDA_ARCHITECTURES)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE STRING "The GPU architectures to compile for")
  endif()
endif()

if(CMAKE_VERSION VERSION_LESS 3.25.2)
  # These versions cannot ask nvcc for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
enable_language(CUDA)
# 12.4 is the first that tells how many multiprocessors a context has.
find_package(CUDAToolkit 12.4 REQUIRED)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xfatbin=-compress-all;-Xcompiler=-Wall,-Wextra>")
if(GETRF_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()
message(STATUS "libgetrf: CUDA ${CUDAToolkit_VERSION} for architectures ${CMAKE_CUDA_ARCHITECTURES}")
