#include "os/limits.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>

namespace wg::os {
namespace {

constexpr std::array kRaised{RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_AS, RLIMIT_DATA};

struct Inherited {
  std::array<rlimit, kRaised.size()> limits;
  void (*on_file_too_large)(int);
};
std::optional<Inherited> inherited;

// Null if there is no room. It takes no memory until it is written.
char* Reserve(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

}  // namespace

uint64_t SoftLimit(Resource resource, pid_t pid) {
  rlimit limit{.rlim_cur = RLIM_INFINITY};
  prlimit(pid, resource, nullptr, &limit);
  return limit.rlim_cur;
}

rlimit RaiseLimit(Resource resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  setrlimit(resource, &raised);
  return limit;
}

void RaiseOwnLimits() {
  if (inherited) return;
  inherited = Inherited{.on_file_too_large = std::signal(SIGXFSZ, SIG_IGN)};
  for (size_t i = 0; i < kRaised.size(); ++i) inherited->limits[i] = RaiseLimit(kRaised[i]);
}

void RestoreInheritedLimits() {
  if (!inherited) return;
  for (size_t i = 0; i < kRaised.size(); ++i) setrlimit(kRaised[i], &inherited->limits[i]);
  std::signal(SIGXFSZ, inherited->on_file_too_large);
  inherited.reset();
}

int FreeDescriptors(int enough) {
  const uint64_t limit = SoftLimit(RLIMIT_NOFILE);
  int count = 0;
  for (uint64_t number = 0; number < limit && count < enough; ++number) {
    if (fcntl(static_cast<int>(number), F_GETFD) < 0) ++count;
  }
  return count;
}

bool CanMap(size_t bytes) {
  char* start = Reserve(bytes);
  if (start != nullptr) munmap(start, bytes);
  return start != nullptr;
}

// A second thread would be simpler, but the launcher forks, and so must have only one.
void RunWithFullStack(const std::function<void()>& body) {
  char* stack = SoftLimit(RLIMIT_STACK) < kStackBytes ? Reserve(kStackBytes) : nullptr;
  if (stack == nullptr) return body();
  mprotect(stack, sysconf(_SC_PAGESIZE), PROT_NONE);

  pthread_attr_t for_threads;
  pthread_attr_init(&for_threads);
  pthread_attr_setstacksize(&for_threads, kStackBytes);
  pthread_setattr_default_np(&for_threads);
  pthread_attr_destroy(&for_threads);

  // Static, since makecontext passes no pointers, and the contexts are large for a small stack.
  static const std::function<void()>* running = nullptr;
  static ucontext_t caller;
  static ucontext_t callee;
  running = &body;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes};
  callee.uc_link = &caller;
  makecontext(&callee, [] { (*running)(); }, 0);
  swapcontext(&caller, &callee);
  munmap(stack, kStackBytes);
}

}  // namespace wg::os
