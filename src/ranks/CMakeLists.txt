# The name of the one symbol through which libgetrf_scalapack reaches libgetrf. It changes with the declarations.
set(declarations ${GETRF_BITS})
foreach(header interface.hpp ../backend/error.hpp ../backend/view.hpp ../lu/layout.hpp)
  file(READ ${header} text)
  string(APPEND declarations "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
endforeach()
string(SHA256 checksum "${declarations}")
string(SUBSTRING ${checksum} 0 8 checksum)
set(private_ranks GETRF_PRIVATE_RANKS=getrf_private_ranks_${checksum})
set(private_ranks ${private_ranks} PARENT_SCOPE)

getrf_add_layer(ranks
  SOURCES
    columns.cpp
    communicator.cpp
    device_transport.cpp
    library.cpp
  LIBRARIES getrf_headers
)
target_compile_definitions(getrf_ranks PRIVATE ${private_ranks})
