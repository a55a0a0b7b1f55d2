/* Calls dgetrf_ while the process is short of memory or of threads. Usage: lapack_faults memory|threads */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lapack_factors.h"

Getrf dgetrf_;
void* __libc_malloc(size_t size);

static int allocations = 0, failing_allocation = 0, refuse_threads = 0, refused_a_thread = 0;

void* malloc(size_t size) {
  const int fails =
      failing_allocation > 0 && __atomic_add_fetch(&allocations, 1, __ATOMIC_RELAXED) == failing_allocation;
  return fails ? NULL : __libc_malloc(size);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attr, void* (*routine)(void*), void* arg) {
  __typeof__(pthread_create)* real = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "pthread_create");
  if (!refuse_threads) return real(thread, attr, routine, arg);
  refused_a_thread = 1;
  return EAGAIN;
}

/* Reference LAPACK's would stop the program. */
void xerbla_(const char* routine, const getrf_int_t* position, size_t length) {
  (void)routine, (void)position, (void)length;
}

enum { none_failed = 10 };

/* Each in a new process, so that the first call's own allocations fail too. */
static void fail_each_allocation(const char* program) {
  for (int failing = 1;; ++failing) {
    char number[16];
    snprintf(number, sizeof number, "%d", failing);
    const pid_t child = fork();
    if (child == 0) _exit(execl(program, program, number, (char*)NULL));
    int status = 0;
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
    if (WEXITSTATUS(status) == none_failed) {
      printf("%d allocations failed in turn\n", failing - 1);
      EXPECT(failing > 1);
      return;
    }
    EXPECT(WEXITSTATUS(status) == EXIT_SUCCESS);
  }
}

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  if (strcmp(argv[1], "memory") == 0) {
    fail_each_allocation(argv[0]);
  } else if (strcmp(argv[1], "threads") == 0) {
    refuse_threads = 1;
    EXPECT(factor_and_check(dgetrf_) == 0 && refused_a_thread);
  } else {
    failing_allocation = atoi(argv[1]);
    factor_and_check(dgetrf_);
    if (allocations < failing_allocation) return none_failed;
    EXPECT(factor_and_check(dgetrf_) == 0);
  }
  return EXIT_SUCCESS;
}
