#include "os/thread.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <sys/syscall.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <memory>

#include "os/limits.h"

namespace wg::os {

uint32_t ThreadId() { return static_cast<uint32_t>(syscall(SYS_gettid)); }

std::string ThreadName() {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

void LowerThreadPriority() { setpriority(PRIO_PROCESS, ThreadId(), 19); }

bool StartBackgroundThread(const char* name, std::function<void()> body) {
  struct Start {
    const char* name;
    std::function<void()> body;
  };
  const auto run = [](void* argument) -> void* {
    const std::unique_ptr<Start> start(static_cast<Start*>(argument));
    pthread_setname_np(pthread_self(), start->name);
    start->body();
    return nullptr;
  };
  auto* start = new Start{name, std::move(body)};

  // The default stack follows `ulimit -s`, and may be too small for a GPU's driver.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  size_t default_bytes = 0;
  pthread_attr_getstacksize(&attributes, &default_bytes);
  pthread_attr_setstacksize(&attributes, std::max(default_bytes, kStackBytes));
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, &attributes, run, start) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
  if (!started) delete start;
  return started;
}

}  // namespace wg::os
