/* A program written to LAPACK, with its own xerbla, linked to libgetrf_lapack alone. Usage: lapack_test SCENARIO */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <getrf/getrf.h>
#include <math.h>
#include <string.h>

#include "expect.h"

typedef getrf_int_t Int;
void dgetrf_(const Int* m, const Int* n, double* a, const Int* lda, Int* ipiv, Int* info);
void dgetrs_(const char* trans, const Int* n, const Int* nrhs, const double* a, const Int* lda, const Int* ipiv,
             double* b, const Int* ldb, Int* info);
void dgesv_(const Int* n, const Int* nrhs, double* a, const Int* lda, Int* ipiv, double* b, const Int* ldb, Int* info);
void dgbtrs_(const char* trans, const Int* n, const Int* kl, const Int* ku, const Int* nrhs, const double* ab,
             const Int* ldab, const Int* ipiv, double* b, const Int* ldb, Int* info);
void dgbsv_(const Int* n, const Int* kl, const Int* ku, const Int* nrhs, double* ab, const Int* ldab, Int* ipiv,
            double* b, const Int* ldb, Int* info);
void dgecon_(const char* norm, const Int* n, const double* a, const Int* lda, const double* anorm, double* rcond,
             double* work, Int* iwork, Int* info);

static char complaint[32];

void xerbla_(const char* routine, const Int* position, size_t length) {
  snprintf(complaint, sizeof complaint, "%.5s%c %d", routine, length > 5 && routine[5] ? routine[5] : ' ',
           (int)*position);
}

/* Stands between libgetrf_lapack and libgetrf, so that the next call can fail. */
static Int next_failure = 0;

Int getrf_dgesv(Int n, Int nrhs, double* A, Int lda, Int* ipiv, double* B, Int ldb, Int* info) {
  if (next_failure != 0) {
    *info = next_failure;
    next_failure = 0;
    return *info;
  }
  __typeof__(getrf_dgesv)* real = NULL;
  *(void**)&real = dlsym(dlopen(GETRF_FILE, RTLD_LAZY), sizeof(Int) == 8 ? "getrf_dgesv_64" : "getrf_dgesv");
  return real(n, nrhs, A, lda, ipiv, B, ldb, info);
}

static const Int one = 1, two = 2, minus_one = -1;

/* Every step of this system's solution is exact. */
typedef struct {
  double a[4], b[2];
  Int ipiv[2], info;
} System;
static const System given = {{1, 2, 3, 4}, {9, 14}, {0, 0}, 99};

static int same(const double* x, const double* y, size_t count) { return memcmp(x, y, count * sizeof *x) == 0; }

static int is_solved(const System* s) {
  const double factors[] = {2, 0.5, 4, 1}, x[] = {3, 2};
  return s->info == 0 && same(s->a, factors, 4) && same(s->b, x, 2) && s->ipiv[0] == 2 && complaint[0] == '\0';
}

static int is_refused(const System* s, Int position, const char* expected) {
  return s->info == -position && strcmp(complaint, expected) == 0 && same(s->a, given.a, 4) && same(s->b, given.b, 2);
}

static int is_spoiled(const System* s) {
  return s->info == -3 && strcmp(complaint, "DGESV  3") == 0 && isnan(s->a[0]) && isnan(s->b[1]) && s->ipiv[1] == 2;
}

static System solve_after(Int failure) {
  System s = given;
  next_failure = failure;
  dgesv_(&two, &one, s.a, &two, s.ipiv, s.b, &two, &s.info);
  return s;
}

static void solves(void) {
  System s = solve_after(0);
  EXPECT(is_solved(&s));
  s = given;
  dgetrf_(&two, &two, s.a, &two, s.ipiv, &s.info);
  dgetrs_("No transpose", &two, &one, s.a, &two, s.ipiv, s.b, &two, &s.info);
  EXPECT(is_solved(&s));
  s = given;
  s.a[3] = 6;
  dgesv_(&two, &one, s.a, &two, s.ipiv, s.b, &two, &s.info);
  EXPECT(s.info == 2 && same(s.b, given.b, 2) && complaint[0] == '\0');
}

static void bad_arguments(void) {
  System s = given;
  dgetrf_(&minus_one, &two, s.a, &two, s.ipiv, &s.info);
  EXPECT(is_refused(&s, 1, "DGETRF 1"));
  dgetrf_(&two, &two, s.a, &one, s.ipiv, &s.info);
  EXPECT(is_refused(&s, 4, "DGETRF 4"));
  dgetrs_("X", &two, &one, s.a, &two, s.ipiv, s.b, &two, &s.info);
  EXPECT(strcmp(complaint, "DGETRS 1") == 0); /* OpenBLAS's own routine leaves info alone */
  dgetrs_("T", &two, &one, s.a, &two, s.ipiv, s.b, &two, &s.info);
  EXPECT(is_refused(&s, 6, "DGETRS 6"));
  dgesv_(&two, &one, s.a, &two, s.ipiv, s.b, &one, &s.info);
  EXPECT(is_refused(&s, 7, "DGESV  7"));
}

static int gecon_gives(const char* norm, Int n, double anorm, Int info, double rcond, const char* expected) {
  double found = 7, work[8];
  Int iwork[2], result = 99;
  complaint[0] = '\0';
  dgecon_(norm, &n, given.a, &two, &anorm, &found, work, iwork, &result);
  return result == info && strcmp(complaint, expected) == 0 &&
         (*expected != '\0' || (isnan(rcond) ? isnan(found) : found == rcond));
}

static void gecon_norms(void) {
  EXPECT(gecon_gives("1", 2, INFINITY, -5, 0, ""));
  EXPECT(gecon_gives("1", 2, NAN, -5, NAN, ""));
  EXPECT(gecon_gives("1", 0, INFINITY, 0, 1, ""));
  EXPECT(gecon_gives("1", 2, -INFINITY, -5, 0, "DGECON 5"));
  EXPECT(gecon_gives("X", 2, NAN, -1, 0, "DGECON 1"));
}

static void failures(void) {
  const Int with_intact_matrix[] = {GETRF_ERROR_NO_DEVICE,   GETRF_ERROR_DRIVER,        GETRF_ERROR_ARCHITECTURE,
                                    GETRF_ERROR_HOST_MEMORY, GETRF_ERROR_DEVICE_MEMORY, GETRF_ERROR_DEVICE,
                                    GETRF_ERROR_SETTING,     GETRF_ERROR_INTEGER_WIDTH, GETRF_ERROR_INTERNAL};
  for (size_t i = 0; i < sizeof with_intact_matrix / sizeof(Int); ++i) {
    const System s = solve_after(with_intact_matrix[i]);
    EXPECT(is_solved(&s) && next_failure == 0);
  }
  const Int final[] = {GETRF_ERROR_FILE, GETRF_ERROR_INCOMPLETE};
  for (size_t i = 0; i < sizeof final / sizeof(Int); ++i) {
    const System s = solve_after(final[i]);
    EXPECT(is_spoiled(&s));
  }
}

static void spoiled(void) {
  const System s = solve_after(0);
  EXPECT(is_spoiled(&s));
}

/* The same system as a band, with a row of padding. */
typedef struct {
  double ab[10], b[2];
  Int ipiv[2], info;
} BandSystem;
static const Int ldab = 5;

static BandSystem solve_band(Int kl, Int ld) {
  BandSystem s = {{7, 7, 1, 2, 7, 7, 3, 4, 7, 7}, {9, 14}, {0, 0}, 99};
  dgbsv_(&two, &kl, &one, &one, s.ab, &ld, s.ipiv, s.b, &two, &s.info);
  return s;
}

static void band_solves(void) {
  const BandSystem s = solve_band(1, ldab);
  const double factors[] = {7, 7, 2, 0.5, 7, 7, 4, 1, 7, 7};
  EXPECT(s.info == 0 && same(s.ab, factors, 10) && s.b[0] == 3 && s.b[1] == 2 && s.ipiv[0] == 2);
}

static void bands(void) {
  band_solves();
  BandSystem s = solve_band(1, ldab);
  s.ipiv[1] = 1;
  dgbtrs_("N", &two, &one, &one, &one, s.ab, &ldab, s.ipiv, s.b, &two, &s.info);
  EXPECT(s.info == -8 && strcmp(complaint, "DGBTRS 8") == 0 && s.b[0] == 3);
  EXPECT(solve_band(-1, ldab).info == -2 && strcmp(complaint, "DGBSV  2") == 0);
  EXPECT(solve_band(1, 3).info == -6 && strcmp(complaint, "DGBSV  6") == 0);
}

static void spoiled_band(void) {
  const BandSystem s = solve_band(1, ldab);
  EXPECT(s.info == -5 && isnan(s.ab[3]) && s.ab[4] == 7 && isnan(s.ab[7]) && isnan(s.b[1]) && s.ipiv[0] == 1);
}

/* The first call loads libgetrf, whose BLAS starts threads. They must not inherit the traps. */
static void traps(void) {
  enum { order = 600 };
  static double a[order * order];
  const int enabled = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  if (feenableexcept(enabled) == -1) exit(GETRF_SKIP_STATUS);
  const Int n = order;
  Int ipiv[order], info = -1;
  /* Every update overflows. */
  for (int i = 0; i < order * order; ++i) a[i] = (i % order > i / order ? -1e308 : 1e308);
  dgetrf_(&n, &n, a, &n, ipiv, &info);
  EXPECT(info >= 0 && fegetexcept() == enabled && !isfinite(a[order * order - 1]));
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"solves", solves},
                   {"bad_arguments", bad_arguments},
                   {"failures", failures},
                   {"spoiled", spoiled},
                   {"traps", traps},
                   {"gecon_norms", gecon_norms},
                   {"bands", bands},
                   {"band_solves", band_solves},
                   {"spoiled_band", spoiled_band}};
  for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; ++i) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    scenarios[i].run();
    puts("passed");
    return EXIT_SUCCESS;
  }
  return EXIT_FAILURE;
}
