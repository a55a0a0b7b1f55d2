if(NOT GETRF_CUDA)
  getrf_add_layer(cuda SOURCES absent.cpp)
  return()
endif()

getrf_add_layer(cuda
  SOURCES
    batch.cpp
    blas_call.cpp
    context.cpp
    cublas.cpp
    cuda_backend.cpp
    cuda_device.cpp
    cuda_kernels.cpp
    cuda_stream.cpp
    driver.cpp
    nccl.cpp
    status.cpp
    stream_state.cpp
  LIBRARIES CUDA::cudart_static ${CMAKE_DL_LIBS}
)
target_compile_definitions(getrf_cuda PRIVATE GETRF_CUDA_LIBRARY_DIR="${GETRF_CUBLAS_DIR}")
