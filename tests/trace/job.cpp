// An OpenCL job that lives and ends as its arguments say. It runs them in order, as steps.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warpglass/warpglass.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <latch>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "../support/close_all.h"

namespace {

class Device {
 public:
  Device() {
    const char* source = "kernel void tiny() {} kernel void stuck() {} kernel void other() {}";
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueueWithProperties(context_, device, nullptr, nullptr);
    cl_program program = clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    if (clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr) != CL_SUCCESS) std::exit(99);
    for (const char* name : {"tiny", "stuck", "other"})
      kernels_[name] = clCreateKernel(program, name, nullptr);
  }

  void Launch(const std::string& name, long count, cl_event after = nullptr) {
    const size_t one = 1;
    for (long i = 0; i < count; ++i) {
      clEnqueueNDRangeKernel(queue_, kernels_.at(name), 1, nullptr, &one, &one,
                             after != nullptr ? 1 : 0, after != nullptr ? &after : nullptr,
                             nullptr);
    }
  }
  void LaunchStuck() { Launch("stuck", 1, clCreateUserEvent(context_, nullptr)); }
  void Finish() { clFinish(queue_); }

 private:
  cl_context context_;
  cl_command_queue queue_;
  std::map<std::string, cl_kernel> kernels_;
};

Device& Gpu() {
  static Device& device = *new Device;
  return device;
}

void Say(const std::string& text) {
  std::printf("%s\n", text.c_str());
  std::fflush(stdout);
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::atomic<int> signals_received;

// Made before OpenCL starts, so it is destroyed after the probe's exit handler has run.
struct LastWord {
  ~LastWord() {
    if (wanted) Gpu().Launch("other", 1), Gpu().Finish();
  }
  bool wanted = false;
} last_word;

void Repeat(const std::string& stop_file) {
  for (long step = 0; !Exists(stop_file); ++step) {
    WARPGLASS_SCOPE(("step " + std::to_string(step)).c_str());
    Gpu().Launch("tiny", 5);
    Gpu().Finish();
    usleep(2000);
  }
}

void SpinOnNamedThread(const std::string& ms) {
  std::atomic<bool> done = false;
  const std::jthread spinner([&] {
    pthread_setname_np(pthread_self(), "spinner");
    while (!done) {
    }
  });
  usleep(1000 * std::stoi(ms));
  done = true;
}

// Each child runs the remaining steps. The parent waits for them all, and exits.
void ForkWorkers(const std::string& count) {
  for (int i = std::stoi(count); i > 0; --i) {
    if (fork() == 0) return;
  }
  while (wait(nullptr) > 0) {
  }
  std::exit(0);
}

// Each thread makes a mark, and lives until all have.
void MarkInThreads(const std::string& count) {
  std::latch marked(std::stoi(count));
  std::vector<std::jthread> threads(std::stoi(count));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      warpglass::Mark("in a thread");
      marked.arrive_and_wait();
    });
  }
}

char* first_word;

// As setproctitle does, in the room of the program's path.
void SetTitle(const std::string& title) {
  std::snprintf(first_word, std::strlen(first_word) + 1, "%s", title.c_str());
  pthread_setname_np(pthread_self(), title.substr(0, 15).c_str());
}

// "launch=10" gives "10" to the step `launch`.
using Value = const std::string&;
const std::map<std::string, std::function<void(Value)>> kSteps = {
    {"launch", [](Value count) { Gpu().Launch("tiny", std::stol(count)); }},
    {"finish", [](Value) { Gpu().Finish(); }},
    {"stuck", [](Value) { Gpu().LaunchStuck(); }},
    {"repeat", Repeat},
    {"workers", ForkWorkers},
    {"threads", MarkInThreads},
    {"spin", SpinOnNamedThread},
    {"title", SetTitle},
    {"launch_in_background",
     [](Value) {
       std::thread([] {
         for (;; usleep(100)) Gpu().Launch("other", 1);
       }).detach();
     }},
    {"launch_in_destructor",
     [](Value) {
       Gpu().Launch("other", 1), Gpu().Finish();  // By then PoCL's compiler has been destroyed.
       last_word.wanted = true;
     }},
    {"push", [](Value name) { warpglass::Push(name.c_str()); }},
    {"pop", [](Value) { warpglass::Pop(); }},
    {"start", [](Value) { warpglass::StartCapture(); }},
    {"stop", [](Value) { warpglass::StopCapture(); }},
    {"marks",
     [](Value count) {
       for (long i = std::stol(count); i > 0; --i)
         warpglass::Mark(std::to_string(i * 2654435761).c_str());
     }},
    {"say", Say},
    {"sleep", [](Value ms) { usleep(1000 * std::stoi(ms)); }},
    {"await",
     [](Value path) {
       while (!Exists(path)) usleep(1000);
     }},
    {"catch",
     [](Value number) { std::signal(std::stoi(number), [](int) { ++signals_received; }); }},
    {"count_signals",
     [](Value) {
       while (signals_received == 0) usleep(1000);
       std::this_thread::sleep_for(std::chrono::milliseconds(600));
       Say("signals: " + std::to_string(signals_received));
     }},
    {"close_files", [](Value) { CloseAllButStandardStreams(); }},
    {"wait",
     [](Value) {
       while (wait(nullptr) > 0) {
       }
     }},
    {"raise",
     [](Value number) {
       std::signal(std::stoi(number), SIG_DFL);  // The OpenCL compiler has handlers for most.
       std::raise(std::stoi(number));
     }},
    {"exit", [](Value status) { std::exit(std::stoi(status)); }},
    {"_exit", [](Value status) { _exit(std::stoi(status)); }},
    {"exec", [](Value program) { execlp(program.c_str(), program.c_str(), nullptr); }},
};

}  // namespace

int main(int argc, char** argv) {
  first_word = argv[0];
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    const size_t equals = step.find('=');
    const std::string value = equals == std::string::npos ? "" : step.substr(equals + 1);
    // The child runs the next so many steps, and the parent passes over them.
    if (step.starts_with("fork=")) {
      i += fork() == 0 ? 0 : std::stoi(value);
    } else {
      kSteps.at(step.substr(0, equals))(value);
    }
  }
  return 0;
}
