/* Loads modules as Python does, with libgetrf_lapack preloaded. It links no BLAS and no C++ runtime.
 * Usage: lapack_modules SCENARIO [MODULE...] */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <getrf/getrf.h>
#include <link.h>
#include <string.h>

#include "lapack_factors.h"

static void* load(const char* file) {
  void* const module = dlopen(file, RTLD_NOW);
  if (module == NULL) puts(dlerror());
  EXPECT(module != NULL);
  return module;
}

#define FIND(variable, module, name) EXPECT((*(void**)&(variable) = dlsym(module, name)) != NULL)

static int count_library(struct dl_phdr_info* library, size_t size, void* count) {
  (void)library, (void)size;
  ++*(int*)count;
  return 0;
}

static int library_count(void) {
  int count = 0;
  dl_iterate_phdr(count_library, &count);
  return count;
}

static int is_foreign(struct dl_phdr_info* library, size_t size, void* unused) {
  (void)size, (void)unused;
  const char* const allowed[] = {"/libc.so", "/libdl.so", "/ld-linux", "vdso", "/libgetrf_lapack"};
  for (size_t i = 0; i < sizeof allowed / sizeof *allowed; ++i) {
    if (library->dlpi_name[0] == '\0' || strstr(library->dlpi_name, allowed[i]) != NULL) return 0;
  }
  printf("The shim needs %s\n", library->dlpi_name);
  return 1;
}

static Getrf* getrf_of(void* module, const char* name) {
  Getrf* getrf = NULL;
  FIND(getrf, module, name);
  return getrf;
}

static void expect_factors_and_no_new_library(Getrf* getrf) {
  const int before = library_count();
  EXPECT(factor_and_check(getrf) == 0);
  EXPECT(library_count() == before && dlerror() == NULL);
}

/* A module that comes after a small LU call gets its own libraries, and its own BLAS. */
static void later_module(char** modules) {
  EXPECT(dl_iterate_phdr(is_foreign, NULL) == 0);
  expect_factors_and_no_new_library(getrf_of(load(modules[0]), "module_getrf"));
  int (*has_own_libraries)(void) = NULL;
  FIND(has_own_libraries, load(modules[1]), "has_own_libraries");
  EXPECT(has_own_libraries());
}

static void caller_without_blas(char** modules) {
  load(modules[0]);
  expect_factors_and_no_new_library(getrf_of(RTLD_DEFAULT, "dgetrf_"));
}

static void factors(char** modules) { EXPECT(factor_and_check(getrf_of(load(modules[0]), "module_getrf")) == 0); }

static void no_blas(char** modules) {
  (void)modules;
  EXPECT(factor_and_check(getrf_of(RTLD_DEFAULT, "dgetrf_")) == 0);
}

static void own_xerbla(char** modules) {
  void* const module = load(modules[0]);
  const getrf_int_t bad = -1;
  getrf_int_t info = 0;
  getrf_of(module, "module_getrf")(&bad, &bad, NULL, &bad, NULL, &info);
  EXPECT(info == -1 && *(int*)dlsym(module, "blamed_argument") == 1);
}

/* Each call must write pivots and an info of its own module's width, and nothing beyond them. */
static void both_widths(char** modules) {
  for (int call = 0; call < 4; ++call) {
    const int is_wide = (sizeof(getrf_int_t) == 8) == (call % 2 == 0);
    void (*getrf)(const void*, const void*, double*, const void*, void*, void*) = NULL;
    FIND(getrf, load(modules[call % 2]), "module_getrf");
    const int32_t two[] = {2, is_wide ? 0 : -1}, narrow[] = {2, 2, -7, -7, 0, -7}, wide[] = {2, 0, 2, 0, 0, 0};
    int32_t ipiv_and_info[] = {-7, -7, -7, -7, -7, -7};
    double a[] = {1, 2, 3, 4};
    getrf(two, two, a, two, ipiv_and_info, ipiv_and_info + 4);
    EXPECT(a[1] == 0.5 && a[3] == 1 && memcmp(ipiv_and_info, is_wide ? wide : narrow, sizeof wide) == 0);
  }
}

#ifdef GETRF_ILP64
#define FIND_CALL(name, library)         \
  __typeof__(getrf_##name)* name = NULL; \
  FIND(name, library, "getrf_" #name "_64")
#else
#define FIND_CALL(name, library)         \
  __typeof__(getrf_##name)* name = NULL; \
  FIND(name, library, "getrf_" #name)
#endif

static void note_progress(double fraction, void* latest) { *(double*)latest = fraction; }

static int reports = 0;
static void factor_in_report(double fraction, void* getrf) {
  if (fraction == 1) EXPECT(++reports == 1 && factor_and_check(*(Getrf**)getrf) == 0);
}

static void later_handle(char** modules) {
  Getrf* getrf = getrf_of(load(modules[0]), "module_getrf");
  EXPECT(factor_and_check(getrf) == 0);
  void* const library = load(modules[1]);
  FIND_CALL(create, library);
  FIND_CALL(set_progress, library);
  FIND_CALL(set_trace, library);
  FIND_CALL(set_offload_min, library);
  FIND_CALL(use, library);
  getrf_handle_t handle = NULL;
  double progress = 0;
  EXPECT(create(&handle) == 0 && set_progress(handle, note_progress, &progress) == 0 && use(handle) == 0);
  EXPECT(factor_and_check(getrf) == 0 && progress == 1);
  /* A failure that the original makes good leaves the thread with its handle. */
  progress = 0;
  EXPECT(set_offload_min(handle, 0) == 0 && set_trace(handle, "/dev/null/trace") == 0);
  EXPECT(factor_and_check(getrf) == 0 && progress == 0);
  EXPECT(set_trace(handle, NULL) == 0 && factor_and_check(getrf) == 0 && progress == 1);
  /* A callback's own call of LAPACK does not report to it. */
  EXPECT(set_progress(handle, factor_in_report, (void*)&getrf) == 0 && factor_and_check(getrf) == 0 && reports == 1);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(char** modules);
  } scenarios[] = {{"later_module", later_module}, {"caller_without_blas", caller_without_blas},
                   {"factors", factors},           {"no_blas", no_blas},
                   {"own_xerbla", own_xerbla},     {"both_widths", both_widths},
                   {"later_handle", later_handle}};
  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; ++i) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    scenarios[i].run(argv + 2);
    return puts("passed") == EOF;
  }
  return EXIT_FAILURE;
}
