// The program's side of bench/measure/storm_turns.py: it attaches a tracer, warms up, times some
// kernels and detaches, once for each line of its input. It holds no CUDA, so that tests can run
// it.
//
// A line's fields are separated by tabs:
//   plain      WARM_UP_KERNELS  TIMED_KERNELS
//   floor      WARM_UP_KERNELS  TIMED_KERNELS  WORDS
//   warpglass  WARM_UP_KERNELS  TIMED_KERNELS  TRACE  OPTION...
#pragma once

#include <dlfcn.h>
#include <sched.h>
#include <warpglass/warpglass.h>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace turns {

[[noreturn]] inline void Fail(const char* why) {
  std::fprintf(stderr, "%s\n", why);
  std::_Exit(1);
}

// Keeps the calling thread on one core, since a virtual machine's cores differ in speed. Threads
// and processes inherit that, so a tracer must have started its own by then.
class Pinned {
 public:
  explicit Pinned(bool wanted) {
    sched_getaffinity(0, sizeof(allowed_), &allowed_);
    int last = CPU_SETSIZE - 1;
    while (last > 0 && !CPU_ISSET(last, &allowed_)) --last;
    cpu_set_t one{};
    CPU_SET(last, &one);
    if (wanted) sched_setaffinity(0, sizeof(one), &one);
  }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() { sched_setaffinity(0, sizeof(allowed_), &allowed_); }

 private:
  cpu_set_t allowed_{};
};

inline void StartWarpglass(const std::vector<std::string>& order) {
  std::vector<const char*> arguments{"--quiet", "--force"};
  for (size_t i = 4; i < order.size(); ++i) arguments.push_back(order[i].c_str());
  arguments.push_back(nullptr);
  warpglass::Options options;
  options.output = order.at(3).c_str();
  options.arguments = arguments.data();
  if (const auto result = warpglass::Start(options); result.status != WARPGLASS_OK)
    Fail(result.message);
}

template <class Work>
int64_t TimeNs(Work& work, int warm_up, int timed) {
  work.Begin();
  work.Run(warm_up / 2);
  const Pinned pinned(!work.has_threads());
  work.Run(warm_up / 2);
  const auto start = std::chrono::steady_clock::now();
  work.Run(timed);
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
  if (const char* error = work.End()) Fail(error);
  return took.count();
}

}  // namespace turns

template <class Work>
int ServeTurns(Work work, const char* floor_library) {
  // Loaded before Warpglass, so that it sees CUPTI's own functions, and both use the same CUPTI.
  void* floor = dlopen(floor_library, RTLD_NOW);
  if (floor == nullptr) turns::Fail(dlerror());
  const auto attach = reinterpret_cast<bool (*)(const char*)>(dlsym(floor, "FloorAttach"));
  const auto detach = reinterpret_cast<uint64_t (*)()>(dlsym(floor, "FloorDetach"));
  if (attach == nullptr || detach == nullptr) turns::Fail("the floor is of an older build");
  std::puts("@ {}");
  std::fflush(stdout);

  for (std::string line; std::getline(std::cin, line);) {
    std::vector<std::string> order;
    std::istringstream fields(line);
    for (std::string field; std::getline(fields, field, '\t');) order.push_back(field);
    const std::string& state = order.at(0);

    if (state == "floor" && !attach(order.at(3).c_str())) turns::Fail("CUPTI refused the floor");
    if (state == "warpglass") turns::StartWarpglass(order);
    const int64_t took_ns = turns::TimeNs(work, std::stoi(order.at(1)), std::stoi(order.at(2)));
    const uint64_t counted = state == "floor" ? detach() : 0;
    if (state == "warpglass") {
      if (const auto result = warpglass::Stop(); result.status != WARPGLASS_OK)
        turns::Fail(result.message);
    }
    std::printf("@ {\"took_ns\": %" PRId64 ", \"counted\": %" PRIu64 "}\n", took_ns, counted);
    std::fflush(stdout);
  }
  return 0;
}
