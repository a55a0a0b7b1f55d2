add_subdirectory(api)
add_subdirectory(lu)
add_subdirectory(backend/host)
add_subdirectory(backend/cuda)

add_subdirectory(fortran)
add_subdirectory(lapack)
add_subdirectory(magma)
add_subdirectory(scalapack)
