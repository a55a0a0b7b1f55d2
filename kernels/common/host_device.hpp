#pragma once

// Marks what the kernels share with the host back end.
#ifdef __CUDACC__
#define GETRF_HOST_DEVICE __host__ __device__
#else
#define GETRF_HOST_DEVICE
#endif

// Before a loop that seldom runs. Unrolled, it would cost its whole kernel registers.
#ifdef __CUDA_ARCH__
#define GETRF_NO_UNROLL _Pragma("unroll 1")
#else
#define GETRF_NO_UNROLL
#endif
