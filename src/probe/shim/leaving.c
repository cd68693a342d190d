// Wraps _exit and the exec family. It is loaded into every process of a job, so it is plain C, does
// nothing until a probe sets the hook, and stays safe in a signal handler and after vfork.
#include "shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

WARPGLASS_SHIM_EXPORT WarpglassHook warpglass_leave_hook;

static struct {
  __typeof__(_exit)* _exit;
  __typeof__(quick_exit)* quick_exit;
  __typeof__(execv)* execv;
  __typeof__(execve)* execve;
  __typeof__(execvp)* execvp;
  __typeof__(execvpe)* execvpe;
  __typeof__(fexecve)* fexecve;
} next;

// dlsym is not safe where the wrappers may run, so this is done at load time. They call it only if
// another library's constructor gets to them first.
__attribute__((constructor)) static void FindNext(void) {
  if (next._exit != NULL) return;
  next.quick_exit = dlsym(RTLD_NEXT, "quick_exit");
  next.execv = dlsym(RTLD_NEXT, "execv");
  next.execve = dlsym(RTLD_NEXT, "execve");
  next.execvp = dlsym(RTLD_NEXT, "execvp");
  next.execvpe = dlsym(RTLD_NEXT, "execvpe");
  next.fexecve = dlsym(RTLD_NEXT, "fexecve");
  next._exit = dlsym(RTLD_NEXT, "_exit");
}

static void Tell(int how) {
  const int program_errno = errno;
  FindNext();
  if (warpglass_leave_hook != NULL) warpglass_leave_hook(how);
  errno = program_errno;
}

static int Failed(int result) {
  Tell(kWarpglassExecFailed);
  return result;
}

WARPGLASS_SHIM_EXPORT void _exit(int status) {
  Tell(kWarpglassExit);
  next._exit(status);
  __builtin_unreachable();
}

WARPGLASS_SHIM_EXPORT void _Exit(int status) { _exit(status); }

WARPGLASS_SHIM_EXPORT void quick_exit(int status) {
  Tell(kWarpglassExit);
  next.quick_exit(status);
  __builtin_unreachable();
}

WARPGLASS_SHIM_EXPORT int execv(const char* path, char* const argv[]) {
  Tell(kWarpglassExec);
  return Failed(next.execv(path, argv));
}

WARPGLASS_SHIM_EXPORT int execve(const char* path, char* const argv[], char* const envp[]) {
  Tell(kWarpglassExec);
  return Failed(next.execve(path, argv, envp));
}

WARPGLASS_SHIM_EXPORT int execvp(const char* file, char* const argv[]) {
  Tell(kWarpglassExec);
  return Failed(next.execvp(file, argv));
}

WARPGLASS_SHIM_EXPORT int execvpe(const char* file, char* const argv[], char* const envp[]) {
  Tell(kWarpglassExec);
  return Failed(next.execvpe(file, argv, envp));
}

WARPGLASS_SHIM_EXPORT int fexecve(int fd, char* const argv[], char* const envp[]) {
  Tell(kWarpglassExec);
  return Failed(next.fexecve(fd, argv, envp));
}

// libc's execl, execlp and execle call its execve directly, past the wrapper above.
enum ListForm { kPlain, kSearchPath, kWithEnvironment };

static int ExecList(enum ListForm form, const char* path, const char* first, va_list rest) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 0;
  for (const char* word = first; word != NULL; word = va_arg(counting, const char*)) ++count;
  va_end(counting);

  char* argv[count + 1];
  argv[0] = (char*)first;
  for (size_t i = 1; i <= count; ++i) argv[i] = va_arg(rest, char*);
  if (form == kWithEnvironment) return execve(path, argv, va_arg(rest, char* const*));
  return form == kSearchPath ? execvp(path, argv) : execv(path, argv);
}

#define EXEC_LIST(name, form)                                                \
  WARPGLASS_SHIM_EXPORT int name(const char* path, const char* first, ...) { \
    va_list rest;                                                            \
    va_start(rest, first);                                                   \
    const int result = ExecList(form, path, first, rest);                    \
    va_end(rest);                                                            \
    return result;                                                           \
  }
EXEC_LIST(execl, kPlain)
EXEC_LIST(execlp, kSearchPath)
EXEC_LIST(execle, kWithEnvironment)
