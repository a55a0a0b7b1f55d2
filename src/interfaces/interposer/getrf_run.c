/* getrf-run: adds the shim to LD_PRELOAD, and becomes the command. It touches nothing else that a process inherits. */
#define _GNU_SOURCE
#include <errno.h>
#include <error.h>
#include <glob.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The exit statuses of env. */
enum { own_failure = 125, cannot_run = 126, not_found = 127 };

static const char help[] =
    "Usage: getrf-run [--] COMMAND [ARGUMENT...]\n"
    "Runs a command with libgetrf in place of the LU routines of LAPACK, cuSOLVER and cuBLAS.\n"
    "With GETRF_LOG=1 it prints a line for each call, which says who did the work.\n";

__attribute__((format(printf, 1, 2))) static char* text_of(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* text = NULL;
  if (vasprintf(&text, format, arguments) < 0) error(own_failure, ENOMEM, "cannot start");
  va_end(arguments);
  return text;
}

static void set_variable(const char* name, const char* value) {
  if (setenv(name, value, 1) != 0) error(own_failure, errno, "cannot set %s", name);
}

/* The folder of the shim that belongs to this program. */
static char* find_folder(void) {
  /* An installation, a build, pip's --target, and any other prefix of pip's. */
  static const char* const places[] = {GETRF_BIN_TO_LIB, "../lib", "../getrf/lib", "../lib*/py*/*-packages/getrf/lib"};
  char* const program = realpath("/proc/self/exe", NULL);
  if (program == NULL) error(own_failure, errno, "cannot find its own file");
  const char* const bin = dirname(program);
  const char* escaped = "";
  for (const char* c = bin; *c != '\0'; ++c) escaped = text_of(strchr("*?[\\", *c) ? "%s\\%c" : "%s%c", escaped, *c);

  for (size_t place = 0; place < sizeof places / sizeof *places; ++place) {
    glob_t found;
    if (glob(text_of("%s/%s/" GETRF_SHIM, escaped, places[place]), 0, NULL, &found) != 0) continue;
    /* Several versions of Python may share a prefix. The last to be installed has written this program. */
    char* latest = found.gl_pathv[0];
    for (size_t i = 1; i < found.gl_pathc; ++i) {
      struct stat best, other;
      if (stat(latest, &best) != 0 || (stat(found.gl_pathv[i], &other) == 0 && other.st_ctime > best.st_ctime))
        latest = found.gl_pathv[i];
    }
    char* const folder = realpath(dirname(latest), NULL);
    if (folder != NULL) return folder;
  }
  error(own_failure, 0, "cannot find " GETRF_SHIM " from '%s'; to have getrf-run elsewhere, make a symbolic link", bin);
  return NULL;
}

static void preload(const char* folder) {
  const int has_space = strchr(folder, ' ') != NULL;
  if (strchr(folder, ':') != NULL || (has_space && strchr(folder, ';') != NULL))
    error(own_failure, 0, "the loader cannot read the path '%s'; install getrf where it has no ':' or ';'", folder);
  /* A space ends an entry of LD_PRELOAD, but not one of the search path. */
  const char* const path = getenv("LD_LIBRARY_PATH");
  if (has_space) set_variable("LD_LIBRARY_PATH", path != NULL && *path ? text_of("%s:%s", path, folder) : folder);

  /* Ours must come before a preloaded LAPACK, and AddressSanitizer before everything. */
  const char *before = "", *after = "";
  char* const entries = text_of("%s", getenv("LD_PRELOAD") != NULL ? getenv("LD_PRELOAD") : "");
  for (const char* entry = strtok(entries, " :"); entry != NULL; entry = strtok(NULL, " :")) {
    const char* const name = strrchr(entry, '/') != NULL ? strrchr(entry, '/') : entry;
    if (strstr(name, "asan") != NULL) {
      before = text_of("%s%s:", before, entry);
    } else if (strstr(name, "libgetrf_lapack") == NULL) {
      after = text_of("%s:%s", after, entry);
    }
  }
  set_variable("LD_PRELOAD", text_of("%s%s" GETRF_SHIM "%s", before, has_space ? "" : text_of("%s/", folder), after));
}

int main(int argc, char** argv) {
  program_invocation_name = program_invocation_short_name;
  char** command = argv + (argc > 0);
  if (*command != NULL && (strcmp(*command, "--help") == 0 || strcmp(*command, "-h") == 0))
    return fputs(help, stdout) == EOF || fflush(stdout) == EOF ? own_failure : EXIT_SUCCESS;
  if (*command != NULL && strcmp(*command, "--") == 0) {
    ++command;
  } else if (*command != NULL && **command == '-') {
    error(own_failure, 0, "there is no option '%s'; try --help", *command);
  }
  if (*command == NULL) error(own_failure, 0, "there is no command to run, such as: python script.py");

  preload(find_folder());
  execvp(*command, command);
  const int cause = errno;
  const char* const extension = strrchr(*command, '.');
  error(0, cause, "cannot run '%s'", *command);
  if (extension != NULL && strcmp(extension, ".py") == 0) error(0, 0, "try: getrf-run python %s", *command);
  return cause == ENOENT ? not_found : cannot_run;
}
