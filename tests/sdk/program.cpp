// Uses the SDK in the way that its first argument names, and prints each status that it gets.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <warpglass/warpglass.h>

#include <array>
#include <atomic>
#include <csignal>
#include <map>
#include <string>
#include <thread>

#include "../support/close_all.h"

extern "C" void WorkInLibrary();

namespace {

const char* argument;

void Print(const warpglass::Result& result) {
  std::printf("%d ", result.status);
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", result.message);
}

void Start() { Print(warpglass::Start({.output = "started.wg"})); }

void Annotate() {
  WARPGLASS_SCOPE("outer");
  warpglass::Counter("loss", 0.25);
  std::jthread([] {
    warpglass::NameThread("loader");
    warpglass::Push("pushed");
    warpglass::Pop();
  }).join();
  WorkInLibrary();
  warpglass::Mark("on");
  warpglass::StopCapture();
  {
    WARPGLASS_SCOPE("paused");
    warpglass::Mark("off");
    warpglass::Counter("loss", 99);
  }
  warpglass::StartCapture();
  warpglass::Mark("on");
}

void StartAndStop() {
  WorkInLibrary();
  {
    WARPGLASS_SCOPE("too early");
    Start();
    warpglass::Push("pushed");
  }
  warpglass::Mark("recorded");
  warpglass::Pop();
  WorkInLibrary();
  Start();
  Print(warpglass::Stop());
  warpglass::StartCapture();
  warpglass::Mark("after the stop");
  Print(warpglass::Stop());
}

void Again() {
  std::atomic<int> rounds = 0;
  const std::jthread busy([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++rounds) {
      WARPGLASS_SCOPE("busy");
      std::this_thread::yield();
    }
  });
  for (int number = 0; number < 20; ++number) {
    const std::string name = std::to_string(number);
    Print(warpglass::Start({.output = (name + ".wg").c_str()}));
    warpglass::Mark(name.c_str());
    for (const int before = rounds; rounds < before + 2;) std::this_thread::yield();
    Print(warpglass::Stop());
    warpglass::Mark("between");
  }
}

void Unnoticed() {
  static volatile sig_atomic_t signals = 0;
  std::signal(SIGCHLD, [](int) { signals = 1; });
  const auto print_children = [] { std::printf("%d ", waitpid(-1, nullptr, WNOHANG)); };
  Start();
  print_children();
  Print(warpglass::Stop());
  usleep(50'000);
  print_children();
  std::printf("%d %d", signals, std::getenv("WARPGLASS_SOCKET") != nullptr);
}

void Killed() {
  Start();
  warpglass::Mark("last words");
  std::raise(SIGKILL);
}

void Fork() {
  Start();
  if (fork() == 0) {
    warpglass::Mark("child");
    Print(warpglass::Stop());
    return;
  }
  wait(nullptr);
  warpglass::Mark("parent");
  Print(warpglass::Stop());
}

// As a daemon does. The file gets the number that the recorder's socket had.
void ClosesEverything() {
  CloseAllButStandardStreams();
  Start();
  CloseAllButStandardStreams();
  const int own = open("own", O_CREAT | O_WRONLY, 0600);
  warpglass::Mark("still recorded");
  Print(warpglass::Stop());
  std::printf("%zd", write(own, "mine", 4));
}

void WithOption() {
  const std::array<const char*, 2> arguments = {argument, nullptr};
  Print(warpglass::Start({.output = "started.wg", .arguments = arguments.data()}));
  Print(warpglass::Stop());
}

void WithCuda(bool initialised) {
  void* driver = dlopen(argument, RTLD_LAZY);
  if (initialised) reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0);
  Start();
  Print(warpglass::Stop());
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenes = {{"annotate", Annotate},
                                                    {"start-and-stop", StartAndStop},
                                                    {"again", Again},
                                                    {"unnoticed", Unnoticed},
                                                    {"killed", Killed},
                                                    {"fork", Fork},
                                                    {"closes-everything", ClosesEverything},
                                                    {"with-option", WithOption},
                                                    {"cuda-loaded", [] { WithCuda(false); }},
                                                    {"cuda-in-use", [] { WithCuda(true); }}};
  if (argc < 2 || !scenes.contains(argv[1])) return 2;
  argument = argv[2];
  scenes.at(argv[1])();
  return 0;
}
