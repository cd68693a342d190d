// stopwatch FILE COMMAND...
//
// Runs the command and writes to FILE, as JSON, when it began and ended (CLOCK_MONOTONIC) and its
// peak memory. Placed between a profiler and its target, it gives the target's own figures. It is
// not a script because a child's peak memory starts from its parent's.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>

namespace {

long long NowNs() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000LL + now.tv_nsec;
}

int Fail(const char* what) {
  std::perror(what);
  return 127;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fputs("Usage: stopwatch FILE COMMAND...\n", stderr);
    return 2;
  }
  const long long start_ns = NowNs();
  const pid_t child = fork();
  if (child == 0) {
    execvp(argv[2], argv + 2);
    _exit(Fail(argv[2]));
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child) return Fail("stopwatch");
  const long long end_ns = NowNs();

  std::FILE* file = std::fopen(argv[1], "w");
  if (file == nullptr) return Fail(argv[1]);
  std::fprintf(file, R"({"start_ns": %lld, "end_ns": %lld, "peak_bytes": %ld})", start_ns, end_ns,
               usage.ru_maxrss * 1024);
  if (std::fclose(file) != 0) return Fail(argv[1]);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
