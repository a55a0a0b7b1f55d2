# What differs when libgetrf is part of another project. Nothing here reaches the parent's targets or its cache.

# With no build type, take the flags of Release. The parent's own come later on the line, and so win.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  foreach(language C CXX CUDA Fortran)
    string(PREPEND CMAKE_${language}_FLAGS "${CMAKE_${language}_FLAGS_RELEASE} ")
  endforeach()
endif()

function(getrf_build_by_default folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(decided TARGET ${target} PROPERTY EXCLUDE_FROM_ALL SET)
    if(NOT decided)
      set_property(TARGET ${target} PROPERTY EXCLUDE_FROM_ALL OFF)
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    getrf_build_by_default(${subfolder})
  endforeach()
endfunction()

# A parent skips the install rules of an excluded folder. It would skip the targets too, unless each says otherwise.
get_directory_property(excluded_by_parent EXCLUDE_FROM_ALL)
if(NOT GETRF_INSTALL AND NOT excluded_by_parent)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
  cmake_language(DEFER CALL getrf_build_by_default ${PROJECT_SOURCE_DIR})
endif()
