if(NOT GETRF_CUDA)
  getrf_add_layer(cuda SOURCES absent.cpp)
  return()
endif()

getrf_add_layer(cuda
  SOURCES
    batch.cpp
    context.cpp
    cuda_backend.cpp
    cuda_device.cpp
    cuda_kernels.cpp
    cuda_stream.cpp
    driver.cpp
    status.cpp
    stream_state.cpp
  LIBRARIES CUDA::cublas CUDA::cudart_static ${CMAKE_DL_LIBS}
)
