/* The types of libgetrf's calls. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_TYPES_H
#define GETRF_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define GETRF_VERSION_MAJOR 0
#define GETRF_VERSION_MINOR 3
#define GETRF_VERSION_PATCH 0

/* GETRF_ILP64 selects libgetrf64, whose symbols end in _64, so a program and a library of different widths cannot
 * link. The CMake package and the pkg-config file of that build define it. */
#ifdef GETRF_ILP64
typedef int64_t getrf_int_t;
#define GETRF_SYMBOL(name) __asm__(#name "_64") __attribute__((visibility("default")))
#else
typedef int32_t getrf_int_t;
#define GETRF_SYMBOL(name) __attribute__((visibility("default")))
#endif

/* To use other complex types (two reals, the real part first), define these two macros before the include. */
#ifdef __cplusplus
extern "C++" { /* a program may include this file inside extern "C" */
#include <complex>
}
#ifndef GETRF_COMPLEX_FLOAT
#define GETRF_COMPLEX_FLOAT std::complex<float>
#endif
#ifndef GETRF_COMPLEX_DOUBLE
#define GETRF_COMPLEX_DOUBLE std::complex<double>
#endif
#else
#ifndef GETRF_COMPLEX_FLOAT
#define GETRF_COMPLEX_FLOAT float _Complex
#endif
#ifndef GETRF_COMPLEX_DOUBLE
#define GETRF_COMPLEX_DOUBLE double _Complex
#endif
#endif
typedef GETRF_COMPLEX_FLOAT getrf_complex_float;
typedef GETRF_COMPLEX_DOUBLE getrf_complex_double;

/* The most logical devices that a call can use. */
#define GETRF_MAX_DEVICES 16

enum getrf_backend { GETRF_BACKEND_AUTO = 0, GETRF_BACKEND_CUDA = 1, GETRF_BACKEND_HOST = 2 };

/* Where panels are factored: CPU is the library's own code, and LAPACK is LAPACK's Xgetrf2. */
enum getrf_panel { GETRF_PANEL_AUTO = 0, GETRF_PANEL_CPU = 1, GETRF_PANEL_GPU = 2, GETRF_PANEL_LAPACK = 3 };
enum getrf_math { GETRF_MATH_AUTO = 0, GETRF_MATH_NATIVE = 1, GETRF_MATH_INTEGER = 2 };

/* What the _workspace queries give: the size with which a call is fastest, or the least with which it works. */
enum getrf_workspace { GETRF_WORKSPACE_PREFERRED = 0, GETRF_WORKSPACE_LEAST = 1 };

/* A callback that gets the fraction of a factorization's arithmetic that is done, from 0 to 1. */
typedef void (*getrf_progress_t)(double fraction, void* user_data);

/* Holds settings for calls. Only one thread may use a handle at a time. */
typedef struct getrf_handle* getrf_handle_t;

#endif
