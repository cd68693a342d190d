// The library that the tests have a process load. Its functions change all that a function may.
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cfenv>
#include <cstdio>

#pragma GCC visibility push(default)
extern "C" {

// Appends the name of its thread to the file `log`.
void Note(const char* log) {
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  if (FILE* file = std::fopen(log, "ae")) {
    std::fprintf(file, "%s\n", name.data());
    std::fclose(file);
  }
  std::fesetround(FE_TOWARDZERO);
  errno = EDOM;
}

// Also waits until `log` is removed.
void NoteAndWait(const char* log) {
  Note(log);
  while (access(log, F_OK) == 0) usleep(1000);
}

void Exit(const char* /*unused*/) { _exit(0); }
}
#pragma GCC visibility pop
