/* Finds the probe library. Everything else happens there, where it can be mended without rebuilding
 * the program. Nothing in this file is for programs to use. */
#ifndef WARPGLASS_DETAIL_LOADER_H
#define WARPGLASS_DETAIL_LOADER_H

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "probe_table.h"

#ifdef __cplusplus
#define WARPGLASS_DETAIL_INLINE inline
#define WARPGLASS_DETAIL_NULL nullptr
#define WARPGLASS_DETAIL_UNSET = nullptr
#define WARPGLASS_DETAIL_CAST(type, value) static_cast<type>(value)
extern "C" {
#else
#define WARPGLASS_DETAIL_INLINE static inline
#define WARPGLASS_DETAIL_NULL NULL
#define WARPGLASS_DETAIL_UNSET
#define WARPGLASS_DETAIL_CAST(type, value) ((type)(value))
#endif

#define WARPGLASS_DETAIL_PASTE(left, right) left##right
#define WARPGLASS_DETAIL_UNIQUE(number) WARPGLASS_DETAIL_PASTE(warpglass_scope_, number)
#define WARPGLASS_DETAIL_CALL(call)                              \
  const warpglass_probe_table* table = warpglass_detail_table(); \
  if (table) table->call

enum { WARPGLASS_DETAIL_PATH_BYTES = 4096 };

/* Weak, so that the files and libraries of a program share one copy. */
struct warpglass_detail_state {
  const warpglass_probe_table* table;
  int has_looked;
};
extern struct warpglass_detail_state warpglass_detail_v1 __attribute__((visibility("default")));
__attribute__((weak)) struct warpglass_detail_state warpglass_detail_v1; /* NOLINT */

/* NVTX keeps its state in each executable or library that uses it. The first word is 0 until then.
 * The type is incomplete, so that link-time optimisation finds no conflict with the real one. */
extern struct warpglass_detail_opaque warpglass_detail_nvtx_state __asm__("nvtxGlobals_v3")
    __attribute__((weak, visibility("hidden")));

/* Strict C does not declare realpath. */
char* warpglass_detail_realpath(const char* path, char* resolved) __asm__("realpath")
    __attribute__((visibility("default")));

/* Whoever runs a set-user-id program must not choose what it loads. */
WARPGLASS_DETAIL_INLINE const char* warpglass_detail_variable(const char* name) {
  const char* value = getauxval(AT_SECURE) ? WARPGLASS_DETAIL_NULL : getenv(name);
  return value && *value ? value : WARPGLASS_DETAIL_NULL;
}

WARPGLASS_DETAIL_INLINE const warpglass_probe_table* warpglass_detail_load(const char* path) {
  void* probe = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  const warpglass_probe_table* table = WARPGLASS_DETAIL_CAST(
      const warpglass_probe_table*,
      probe ? dlsym(probe, WARPGLASS_PROBE_TABLE_SYMBOL) : WARPGLASS_DETAIL_NULL);
  if (table) __atomic_store_n(&warpglass_detail_v1.table, table, __ATOMIC_RELEASE);
  return table;
}

__attribute__((cold)) WARPGLASS_DETAIL_INLINE void warpglass_detail_look(void) {
  const int program_errno = errno;
  const char* path = warpglass_detail_variable("WARPGLASS_PROBE");
  if (path && !warpglass_detail_load(path)) dlerror();
  __atomic_store_n(&warpglass_detail_v1.has_looked, 1, __ATOMIC_RELEASE);
  errno = program_errno;
}

WARPGLASS_DETAIL_INLINE const warpglass_probe_table* warpglass_detail_table(void) {
  if (!__atomic_load_n(&warpglass_detail_v1.has_looked, __ATOMIC_ACQUIRE)) warpglass_detail_look();
  return __atomic_load_n(&warpglass_detail_v1.table, __ATOMIC_ACQUIRE);
}

/* A scope that began before warpglass_start has nothing to end. */
WARPGLASS_DETAIL_INLINE const warpglass_probe_table* warpglass_detail_enter(const char* name) {
  WARPGLASS_DETAIL_CALL(push(name));
  return table;
}

WARPGLASS_DETAIL_INLINE void warpglass_detail_leave(const warpglass_probe_table* const* table) {
  if (*table) (*table)->pop();
}

WARPGLASS_DETAIL_INLINE warpglass_result warpglass_detail_failure(const char* what,
                                                                  const char* subject) {
  warpglass_result result = {WARPGLASS_FAILED, ""};
  snprintf(result.message, sizeof(result.message), "%.200s%.800s", what, subject);
  return result;
}

WARPGLASS_DETAIL_INLINE int warpglass_detail_is_program(const char* path, char* resolved) {
  return access(path, X_OK) == 0 && warpglass_detail_realpath(path, resolved);
}

WARPGLASS_DETAIL_INLINE int warpglass_detail_search(char* resolved) {
  const char* folder = warpglass_detail_variable("PATH");
#ifdef WARPGLASS_INSTALLED_EXECUTABLE
  if (warpglass_detail_is_program(WARPGLASS_INSTALLED_EXECUTABLE, resolved)) return 1;
#endif
  while (folder && *folder) {
    char path[WARPGLASS_DETAIL_PATH_BYTES];
    const int length = WARPGLASS_DETAIL_CAST(int, strcspn(folder, ":"));
    if (snprintf(path, sizeof(path), "%.*s/warpglass", length, folder) <
            WARPGLASS_DETAIL_PATH_BYTES &&
        warpglass_detail_is_program(path, resolved)) {
      return 1;
    }
    folder += folder[length] ? length + 1 : length;
  }
  return 0;
}

WARPGLASS_DETAIL_INLINE warpglass_result warpglass_detail_start(const char* executable,
                                                                const char* output,
                                                                const char* const* arguments) {
  const warpglass_probe_table* table = warpglass_detail_table();
  const volatile void* nvtx = &warpglass_detail_nvtx_state;
  const int nvtx_in_use = nvtx && *WARPGLASS_DETAIL_CAST(const volatile unsigned*, nvtx);
  warpglass_result result = {WARPGLASS_OK, ""};
  char found[WARPGLASS_DETAIL_PATH_BYTES];
  const char* named = executable ? executable : warpglass_detail_variable("WARPGLASS_EXECUTABLE");
  const int is_found =
      named ? warpglass_detail_is_program(named, found) : warpglass_detail_search(found);

  /* Under the launcher there is a probe already, and no need of the executable. */
  if (!table && is_found) {
    char probe[WARPGLASS_DETAIL_PATH_BYTES + 64];
    snprintf(probe, sizeof(probe), "%.*s/../lib/warpglass/libwarpglass_probe.so",
             WARPGLASS_DETAIL_CAST(int, strrchr(found, '/') - found), found);
    table = warpglass_detail_load(probe);
    if (!table) {
      return warpglass_detail_failure("Warpglass is not fully installed: ", dlerror());
    }
  }
  if (table) {
    table->start(is_found ? found : WARPGLASS_DETAIL_NULL, output, arguments, nvtx_in_use, &result);
    if (is_found || result.status != WARPGLASS_FAILED) return result;
  }
  return warpglass_detail_failure(
      "The warpglass executable was not found. Give its path in the options or in "
      "WARPGLASS_EXECUTABLE. Looked for: ",
      named ? named : "warpglass on PATH");
}

WARPGLASS_DETAIL_INLINE warpglass_result warpglass_detail_stop(void) {
  warpglass_result result = warpglass_detail_failure("No recording has been started.", "");
  WARPGLASS_DETAIL_CALL(stop(&result));
  return result;
}

#ifdef __cplusplus
}
#endif

#endif
