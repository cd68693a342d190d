// Stands for a running job. It takes steps until its standard input ends, and checks its sums.
//   join_job [cuda] [WORKERS]       `cuda` adds a thread named like the driver's
//   join_job no_ptrace COMMAND...   runs the command where ptrace is refused
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warpglass/warpglass.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

int RunWithoutPtrace(char** command) {
  std::array<sock_filter, 4> code{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{code.size(), code.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) execv(command[0], command);
  return 127;
}

// Fails if a wait is interrupted or a sum is wrong.
int TakeSteps(bool as_cuda, bool says_ready) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  std::thread driver;
  if (as_cuda) {
    driver = std::thread([] {
      pollfd input{STDIN_FILENO, POLLIN, 0};
      if (poll(&input, 1, -1) != 1) std::_Exit(3);
    });
    pthread_setname_np(driver.native_handle(), "cuda-EvtHandlr");
  }
  for (int ended = 0; ended == 0; says_ready = false) {
    WARPGLASS_SCOPE("step");
    double sum = 0;
    for (int i = 1; i <= 1000; ++i) sum += i;
    if (says_ready) std::puts("ready");
    std::fflush(stdout);
    pollfd input{STDIN_FILENO, POLLIN, 0};
    ended = poll(&input, 1, 1);
    if (ended < 0 || sum != 500500) std::_Exit(4);
  }
  if (as_cuda) driver.join();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string first = argc > 1 ? argv[1] : "";
  if (first == "no_ptrace") return RunWithoutPtrace(argv + 2);
  const long workers = argc > 1 ? std::strtol(argv[argc - 1], nullptr, 10) : 0;
  int failures = workers == 0 ? TakeSteps(first == "cuda", true) : 0;
  for (int worker = 1; worker <= workers; ++worker) {
    if (fork() == 0) std::_Exit(TakeSteps(first == "cuda", worker == workers));
  }
  for (int status = 0; wait(&status) > 0;) failures += status != 0;
  std::puts("done");
  return failures;
}
