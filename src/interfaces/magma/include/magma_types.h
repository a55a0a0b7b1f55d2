/* The types and constants of MAGMA's LU routines. Include <magma_v2.h>, which includes this file. */
#ifndef GETRF_MAGMA_TYPES_H
#define GETRF_MAGMA_TYPES_H

#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __cplusplus
extern "C++" { /* a program may include this file inside extern "C" */
#include <complex>
}
#endif

/* The release of MAGMA whose signatures these are. */
#define MAGMA_VERSION_MAJOR 2
#define MAGMA_VERSION_MINOR 9
#define MAGMA_VERSION_MICRO 0

/* These headers need none of libgetrf's. As there, the symbols of the 64-bit library end in _64. */
#if defined(GETRF_ILP64) || __has_include("getrf_magma_ilp64.h")
#ifndef MAGMA_ILP64
#define MAGMA_ILP64
#endif
typedef long long magma_int_t;
#define GETRF_MAGMA_SYMBOL(name) __asm__(#name "_64") __attribute__((visibility("default")))
#elif defined(MAGMA_ILP64) || defined(MKL_ILP64)
#error "MAGMA_ILP64 or MKL_ILP64 asks for 64-bit integers, which need the package getrf64 (GETRF_ILP64)"
#else
typedef int magma_int_t;
#define GETRF_MAGMA_SYMBOL(name) __attribute__((visibility("default")))
#endif

/* MAGMA's programs count on getting CUDA's headers from this one, and mix the two libraries' complex types. */
#if __has_include(<cuComplex.h>)
#include <cuComplex.h>
#include <cuda_runtime_api.h>
#if __has_include(<cublas_v2.h>) && !defined(CUBLAS_H_)
#include <cublas_v2.h>
#endif
typedef cuFloatComplex magmaFloatComplex;
typedef cuDoubleComplex magmaDoubleComplex;
#else
typedef struct {
  float x, y;
} magmaFloatComplex;
typedef struct {
  double x, y;
} magmaDoubleComplex;
#endif

typedef magma_int_t magma_device_t;
typedef struct magma_queue* magma_queue_t;
typedef struct CUevent_st* magma_event_t;
typedef double real_Double_t;

typedef void* magma_ptr;
typedef const void* magma_const_ptr;
#define GETRF_MAGMA_POINTERS(Name, T) \
  typedef T* magma##Name##_ptr;       \
  typedef const T* magma##Name##_const_ptr;
GETRF_MAGMA_POINTERS(Int, magma_int_t)
GETRF_MAGMA_POINTERS(Float, float)
GETRF_MAGMA_POINTERS(Double, double)
GETRF_MAGMA_POINTERS(FloatComplex, magmaFloatComplex)
GETRF_MAGMA_POINTERS(DoubleComplex, magmaDoubleComplex)

#define GETRF_MAGMA_PRECISIONS(F) F(s, float) F(d, double) F(c, magmaFloatComplex) F(z, magmaDoubleComplex)

typedef enum { MagmaNoTrans = 111, MagmaTrans = 112, MagmaConjTrans = 113, Magma_ConjTrans = 113 } magma_trans_t;
#define MagmaNoTransStr "N"
#define MagmaTransStr "T"
#define MagmaConjTransStr "C"
#define MagmaUpperStr "U"
#define MagmaLowerStr "L"
#define MagmaFullStr "F"

typedef enum { MagmaFalse = 0, MagmaTrue = 1 } magma_bool_t;
typedef enum { MagmaHybrid = 701, MagmaNative = 702 } magma_mode_t;

#define MagmaMaxGPUs 16

#define MAGMA_SUCCESS 0
#define MAGMA_ERR (-100) /* any other failure; magma_strerror gives the cause of this thread's latest */
#define MAGMA_ERR_HOST_ALLOC (-112)
#define MAGMA_ERR_DEVICE_ALLOC (-113)
#define MAGMA_ERR_INVALID_PTR (-115)

/* The quotient scales the divisor first, so that its square does not overflow. */
#define GETRF_MAGMA_ARITHMETIC(X, T, R, hypot)                                                           \
  static inline T getrf_magma_##X##make(double x, double y) {                                            \
    const T a = {(R)x, (R)y};                                                                            \
    return a;                                                                                            \
  }                                                                                                      \
  static inline T getrf_magma_##X##add(T a, T b) { return getrf_magma_##X##make(a.x + b.x, a.y + b.y); } \
  static inline T getrf_magma_##X##sub(T a, T b) { return getrf_magma_##X##make(a.x - b.x, a.y - b.y); } \
  static inline T getrf_magma_##X##conj(T a) { return getrf_magma_##X##make(a.x, -a.y); }                \
  static inline T getrf_magma_##X##mul(T a, T b) {                                                       \
    return getrf_magma_##X##make(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                          \
  }                                                                                                      \
  static inline R getrf_magma_##X##abs(T a) { return hypot(a.x, a.y); }                                  \
  static inline T getrf_magma_##X##div(T a, T b) {                                                       \
    const R length = getrf_magma_##X##abs(b);                                                            \
    const T turned = getrf_magma_##X##mul(a, getrf_magma_##X##make(b.x / length, -b.y / length));        \
    return getrf_magma_##X##make(turned.x / length, turned.y / length);                                  \
  }
GETRF_MAGMA_ARITHMETIC(c, magmaFloatComplex, float, hypotf)
GETRF_MAGMA_ARITHMETIC(z, magmaDoubleComplex, double, hypot)

#define MAGMA_S_MAKE(x, y) ((float)(x))
#define MAGMA_S_REAL(a) (a)
#define MAGMA_S_ABS(a) fabsf(a)
#define MAGMA_S_ZERO MAGMA_S_MAKE(0, 0)
#define MAGMA_S_ONE MAGMA_S_MAKE(1, 0)
#define MAGMA_S_NEG_ONE MAGMA_S_MAKE(-1, 0)

#define MAGMA_D_MAKE(x, y) ((double)(x))
#define MAGMA_D_REAL(a) (a)
#define MAGMA_D_ABS(a) fabs(a)
#define MAGMA_D_ZERO MAGMA_D_MAKE(0, 0)
#define MAGMA_D_ONE MAGMA_D_MAKE(1, 0)
#define MAGMA_D_NEG_ONE MAGMA_D_MAKE(-1, 0)

#define MAGMA_C_REAL(a) (a).x
#define MAGMA_C_IMAG(a) (a).y
#define MAGMA_C_MAKE getrf_magma_cmake
#define MAGMA_C_ADD getrf_magma_cadd
#define MAGMA_C_SUB getrf_magma_csub
#define MAGMA_C_MUL getrf_magma_cmul
#define MAGMA_C_DIV getrf_magma_cdiv
#define MAGMA_C_ABS getrf_magma_cabs
#define MAGMA_C_CONJ getrf_magma_cconj
#define MAGMA_C_ZERO MAGMA_C_MAKE(0, 0)
#define MAGMA_C_ONE MAGMA_C_MAKE(1, 0)
#define MAGMA_C_NEG_ONE MAGMA_C_MAKE(-1, 0)

#define MAGMA_Z_REAL(a) (a).x
#define MAGMA_Z_IMAG(a) (a).y
#define MAGMA_Z_MAKE getrf_magma_zmake
#define MAGMA_Z_ADD getrf_magma_zadd
#define MAGMA_Z_SUB getrf_magma_zsub
#define MAGMA_Z_MUL getrf_magma_zmul
#define MAGMA_Z_DIV getrf_magma_zdiv
#define MAGMA_Z_ABS getrf_magma_zabs
#define MAGMA_Z_CONJ getrf_magma_zconj
#define MAGMA_Z_ZERO MAGMA_Z_MAKE(0, 0)
#define MAGMA_Z_ONE MAGMA_Z_MAKE(1, 0)
#define MAGMA_Z_NEG_ONE MAGMA_Z_MAKE(-1, 0)

#endif
