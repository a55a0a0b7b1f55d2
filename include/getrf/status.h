/* The named results of libgetrf's calls. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_STATUS_H
#define GETRF_STATUS_H

/* Besides these, -i (down to -99) says that argument i is bad and +i that U(i,i) is exactly zero. After -100 to -105
 * the operands are unchanged. */
enum getrf_status {
  GETRF_SUCCESS = 0,
  GETRF_ERROR_SETTING = -100,       /* an environment variable or a handle's setting makes no sense */
  GETRF_ERROR_NO_DEVICE = -101,     /* the call needs a GPU, and none answers */
  GETRF_ERROR_DRIVER = -102,        /* the CUDA driver is older than the runtime, or cuBLAS is missing */
  GETRF_ERROR_ARCHITECTURE = -103,  /* this build holds no code for the card */
  GETRF_ERROR_HOST_MEMORY = -104,   /* host memory, pageable or pinned, ran out */
  GETRF_ERROR_DEVICE_MEMORY = -105, /* device memory ran out, or the cap on it is too low */
  GETRF_ERROR_DEVICE = -106,        /* a kernel, a copy or a cuBLAS call failed */
  GETRF_ERROR_INTEGER_WIDTH = -107, /* the BLAS has other integers than its LAPACK, or too narrow ones */
  GETRF_ERROR_FILE = -108,          /* the trace could not be written */
  GETRF_ERROR_INTERNAL = -109,      /* a fault in the library */
  GETRF_ERROR_INCOMPLETE = -110,    /* the call failed, and may have overwritten part of an operand */
  GETRF_ERROR_MPI = -111            /* an MPI call returned an error; only in libgetrf_scalapack */
};

#endif
