// Stands for a running job: `attach_target MODE FIFO`. It says "ready", waits or works until a byte
// arrives in the FIFO, and says "done". Anything else that it prints is harm that it has noticed.
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace {

constexpr int kOwnErrno = ENOTTY;
int fifo = -1;
std::atomic<int> signals_handled = 0;

void Say(const char* line) { dprintf(STDOUT_FILENO, "%s\n", line); }

void Check(bool holds, const char* harm) {
  if (!holds) Say(harm);
}

bool Finished(int timeout_ms = 0) {
  pollfd readable{.fd = fifo, .events = POLLIN};
  return poll(&readable, 1, timeout_ms) == 1;
}

// `wait` returns whether it has ended as it should.
template <class Wait>
void CheckWait(Wait wait) {
  errno = kOwnErrno;
  const bool ended_well = wait();
  const int error_number = errno;
  if (!ended_well && error_number == EINTR) return Say("interrupted");
  Check(ended_well, "the wait went wrong");
  Check(error_number == kOwnErrno, "errno changed");
}

void Read() {
  char byte = 0;
  CheckWait([&] { return read(fifo, &byte, 1) == 1; });
}

void Poll() {
  CheckWait([] { return Finished(1'000'000); });
}

void Epoll() {
  const int set = epoll_create1(0);
  epoll_event event{.events = EPOLLIN};
  epoll_ctl(set, EPOLL_CTL_ADD, fifo, &event);
  CheckWait([&] { return epoll_wait(set, &event, 1, -1) == 1; });
}

void SleepOnce(long duration_ms) {
  const auto start = std::chrono::steady_clock::now();
  const timespec duration{.tv_nsec = duration_ms * 1'000'000};
  CheckWait([&] { return nanosleep(&duration, nullptr) == 0; });
  Check(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(duration_ms),
        "the sleep was cut short");
}

void Sleep() {
  while (!Finished()) SleepOnce(30);
}

void SleepThenRead() {
  SleepOnce(300);
  Say("awake");
  Read();
}

// Threads with such a name are passed over, so the call has to go to another.
std::thread HiddenThread(auto work) {
  std::thread thread(work);
  pthread_setname_np(thread.native_handle(), "warpglass-test");
  return thread;
}

void Condition() {
  std::mutex mutex;
  std::condition_variable changed;
  bool finished = false;
  std::thread waker = HiddenThread([&] {
    Finished(-1);
    const std::lock_guard lock(mutex);
    finished = true;
    changed.notify_one();
  });
  Say("ready");
  std::unique_lock lock(mutex);
  Check(changed.wait_for(lock, std::chrono::hours(1), [&] { return finished; }), "timed out");
  lock.unlock();
  waker.join();
}

// Keeps the widest vector registers, the x87 stack and the rounding mode in use.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
double Compute(double seed) {
  std::array<double, 32> sums{};
  long double wide = seed;
  for (int i = 0; i < 20'000; ++i) {
#pragma GCC unroll 32
    for (size_t lane = 0; lane < sums.size(); ++lane) {
      sums[lane] = sums[lane] * 0.999'999 + seed / static_cast<double>(lane + 3);
    }
    wide = wide * 0.999'999L + 0.1L;
  }
  for (const double sum : sums) wide += sum;
  return static_cast<double>(wide);
}

void Allocate() {
  std::array<std::vector<size_t>, 256> blocks;
  for (size_t i = 0; i < blocks.size() * 4; ++i) {
    std::vector<size_t>& block = blocks[i * 7 % blocks.size()];
    Check(block.empty() || block.back() == block.size(), "the heap is damaged");
    const size_t size = i * 13 % 400 + 1;
    block = std::vector<size_t>(size, size);
  }
}

void Busy() {
  std::fesetround(FE_UPWARD);
  const volatile double seed = 1.7;
  const double expected = Compute(seed);
  volatile int& error_number = errno;
  while (!Finished()) {
    error_number = kOwnErrno;
    Check(Compute(seed) == expected, "the result is wrong");
    Check(error_number == kOwnErrno, "errno changed");
    Allocate();
  }
}

void ManyThreads() {
  std::vector<std::thread> threads;
  threads.reserve(65);
  for (int i = 0; i < 64; ++i) threads.emplace_back(Poll);
  pthread_setname_np(threads.emplace_back(Poll).native_handle(), "cuda-EvtHandlr");
  Say("ready");
  while (!Finished(1)) std::thread(Allocate).join();
  for (std::thread& thread : threads) thread.join();
}

// One thread that has too little stack, one that waits for a lock, and one that can take a call.
void UnfitThreads() {
  static std::mutex held;
  const auto start = [](size_t stack_bytes, const char* name, void* (*work)(void*)) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t thread{};
    pthread_create(&thread, &attributes, work, nullptr);
    pthread_setname_np(thread, name);
  };
  held.lock();
  start(128 << 10, "small", [](void*) -> void* { return Poll(), nullptr; });
  start(1 << 20, "locked", [](void*) -> void* { return held.lock(), nullptr; });
  Say("ready");
  Poll();
}

void MainThreadEnds() {
  std::thread([] {
    Say("ready");
    Poll();
    Say("done");
    _exit(0);
  }).detach();
  pthread_exit(nullptr);
}

void CountSignals() {
  while (!Finished(-1)) continue;
  dprintf(STDOUT_FILENO, "%d signals\n", signals_handled.load());
}

void Undumpable() {
  prctl(PR_SET_DUMPABLE, 0);
  Say("ready");
  Read();
}

struct Mode {
  void (*run)();
  bool says_ready = false;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  fifo = open(argv[2], O_RDWR);
  // Under Yama, a test's second child could not attach otherwise.
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  struct sigaction count{};
  count.sa_handler = [](int) { ++signals_handled; };
  sigaction(SIGRTMIN, &count, nullptr);
  std::vector<char> alternate(1 << 16);
  stack_t alternate_stack{.ss_sp = alternate.data(), .ss_size = alternate.size()};
  sigaltstack(&alternate_stack, nullptr);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR2);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);

  const std::map<std::string_view, Mode> modes{{"read", {Read}},
                                               {"poll", {Poll}},
                                               {"epoll", {Epoll}},
                                               {"sleep", {Sleep}},
                                               {"sleep_then_read", {SleepThenRead}},
                                               {"busy", {Busy}},
                                               {"signals", {CountSignals}},
                                               {"condition", {Condition, true}},
                                               {"threads", {ManyThreads, true}},
                                               {"unfit", {UnfitThreads, true}},
                                               {"main_ends", {MainThreadEnds, true}},
                                               {"undumpable", {Undumpable, true}}};
  const auto mode = modes.find(argv[1]);
  if (mode == modes.end()) return 2;
  if (!mode->second.says_ready) Say("ready");
  mode->second.run();

  sigprocmask(SIG_SETMASK, nullptr, &blocked);
  Check(sigismember(&blocked, SIGUSR2) == 1 && sigismember(&blocked, SIGTERM) == 0,
        "the signal mask changed");
  sigaltstack(nullptr, &alternate_stack);
  Check(alternate_stack.ss_sp == alternate.data(), "the alternate stack changed");
  Say("done");
}
