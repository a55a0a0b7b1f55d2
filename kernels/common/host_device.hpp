#pragma once

// Marks what the kernels share with the host back end.
#ifdef __CUDACC__
#define GETRF_HOST_DEVICE __host__ __device__ inline
#else
#define GETRF_HOST_DEVICE inline
#endif

// GETRF_NO_UNROLL is for a loop that seldom runs. Unrolled, it would cost its whole kernel registers.
#ifdef __CUDA_ARCH__
#define GETRF_UNROLL _Pragma("unroll")
#define GETRF_NO_UNROLL _Pragma("unroll 1")
#else
#define GETRF_UNROLL
#define GETRF_NO_UNROLL
#endif
