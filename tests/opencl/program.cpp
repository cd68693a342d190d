// Uses OpenCL in the way that its argument names.
#include "program.h"

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warpglass/warpglass.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace scenes {

Bench::Bench() {
  std::array<cl_platform_id, 16> platforms{};
  Check(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  for (cl_platform_id platform : platforms) {
    if (platform != nullptr && device == nullptr) {
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
    }
  }
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const char* source = R"(
    kernel void add(global int* cells) { atomic_inc(cells); }
    kernel void twice(global int* cells) { cells[0] *= 2; })";
  program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  Check(clBuildProgram(program, 1, &device, nullptr, nullptr, nullptr));
  std::array<char, kBytes> zeros{};
  cells = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, kBytes, zeros.data(), nullptr);
}

cl_command_queue Bench::Queue(cl_command_queue_properties properties) const {
  return clCreateCommandQueue(context, device, properties, nullptr);
}

cl_kernel Bench::Kernel(const char* name) const {
  cl_kernel kernel = clCreateKernel(program, name, nullptr);
  Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &cells));
  return kernel;
}

int Bench::FirstCell(cl_command_queue queue) const {
  int value = 0;
  Check(clEnqueueReadBuffer(queue, cells, CL_TRUE, 0, sizeof(value), &value, 0, nullptr, nullptr));
  return value;
}

void Launch(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event* event) {
  const size_t one = 1;
  Check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, after ? 1 : 0,
                               after ? &after : nullptr, event));
}

namespace {

void Run(const Bench& bench, const char* name, int launches) {
  cl_command_queue queue = bench.Queue();
  cl_kernel kernel = bench.Kernel(name);
  for (int i = 0; i < launches; ++i) Launch(queue, kernel);
  Check(clFinish(queue));
}

// Prints the first one's duration as the driver gives it.
void Shapes() {
  const Bench bench;
  cl_command_queue queue = bench.Queue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel add = bench.Kernel("add");
  const std::array<size_t, 2> global = {512, 300};
  const std::array<size_t, 2> local = {8, 3};
  cl_event event = nullptr;
  Check(clEnqueueNDRangeKernel(queue, add, 2, nullptr, global.data(), local.data(), 0, nullptr,
                               &event));
  Check(clEnqueueNDRangeKernel(queue, add, 1, nullptr, &local[0], nullptr, 0, nullptr, nullptr));
  Check(clEnqueueTask(queue, add, 0, nullptr, nullptr));
  Check(clFinish(queue));
  cl_ulong start = 0;
  cl_ulong end = 0;
  Check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(start), &start, nullptr));
  Check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, nullptr));
  std::printf("%lu", end - start);
}

// Each round frees its handles, with its launch perhaps still pending, for the next to get again.
void Reuse() {
  const Bench bench;
  for (int round = 0; round < 200; ++round) {
    cl_command_queue queue = bench.Queue();
    cl_kernel kernel = bench.Kernel(round % 2 == 0 ? "add" : "twice");
    cl_event event = nullptr;
    Launch(queue, kernel, nullptr, &event);
    Check(clReleaseKernel(kernel));
    Check(clReleaseCommandQueue(queue));
    Check(clWaitForEvents(1, &event));
    Check(clReleaseEvent(event));
  }
}

// Every `twice` waits for ever, and every `add` runs.
void Stuck() {
  const Bench bench;
  cl_kernel add = bench.Kernel("add");
  cl_command_queue any_order = bench.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_command_queue in_order = bench.Queue();
  // The driver orders the commands that share a buffer.
  cl_kernel twice = clCreateKernel(bench.program, "twice", nullptr);
  cl_mem other = clCreateBuffer(bench.context, 0, Bench::kBytes, nullptr, nullptr);
  Check(clSetKernelArg(twice, 0, sizeof(cl_mem), &other));
  cl_event never = bench.UserEvent();
  Launch(any_order, twice, never);
  Launch(in_order, twice, never);
  std::vector<cl_event> events(1000);
  for (cl_event& event : events) Launch(any_order, add, nullptr, &event);
  Check(clWaitForEvents(events.size(), events.data()));
  Check(clReleaseContext(bench.context));
}

void Fail() {
  const Bench bench;
  cl_command_queue queue = bench.Queue();
  cl_event gate = bench.UserEvent();
  cl_event event = nullptr;
  Launch(queue, bench.Kernel("add"), gate, &event);
  Check(clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES));
  std::printf("%d", clWaitForEvents(1, &event));
}

void Threads() {
  const Bench bench;
  Run(bench, "add", 1);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread([&] { Run(bench, "add", 2000); });
}

// For PoCL's `basic` device, which has no threads to lose in a fork.
void Fork() {
  const Bench bench;
  Run(bench, "add", 3);
  if (fork() == 0) {
    Run(bench, "twice", 5);
    _exit(0);
  }
  wait(nullptr);
  Run(bench, "add", 4);
}

void Late() {
  static cl_command_queue queue;
  static cl_kernel kernel;
  std::atexit([] {
    Launch(queue, kernel);
    Check(clFinish(queue));
  });
  const Bench bench;
  queue = bench.Queue();
  kernel = bench.Kernel("add");
  Launch(queue, kernel);
  Check(clFinish(queue));
}

void Window() {
  const Bench bench;
  warpglass::StopCapture();
  Run(bench, "twice", 3);
  warpglass::StartCapture();
  Run(bench, "add", 5);
  warpglass::StopCapture();
  Run(bench, "twice", 3);
}

void Start() {
  std::printf("%d ", warpglass::Start({.output = "started.wg"}).status);
  const Bench bench;
  Run(bench, "add", 5);
  std::printf("%d ", warpglass::Stop().status);
  Run(bench, "twice", 3);
}

void StartAfterUse() {
  cl_uint count = 0;
  Check(clGetPlatformIDs(0, nullptr, &count));
  std::puts(warpglass::Start({.output = "started.wg"}).message);
}

// Plays the loader. Prints how many entries the layer leaves as they are, and whether it takes a
// second place in the chain.
void Table() {
  constexpr size_t kEntries = sizeof(cl_icd_dispatch) / sizeof(void*);
  using Entries = std::array<void*, kEntries>;
  Entries entries{};
  entries.fill(&entries);
  const auto below = std::bit_cast<cl_icd_dispatch>(entries);
  const auto init = reinterpret_cast<pfn_clInitLayer>(
      dlsym(dlopen(std::getenv("WARPGLASS_PROBE"), RTLD_LAZY), "clInitLayer"));
  const cl_icd_dispatch* layer = nullptr;
  cl_uint count = 0;
  Check(init(kEntries, &below, &count, &layer));
  std::printf("%td ", std::ranges::count(std::bit_cast<Entries>(*layer), &entries));
  std::printf("%d", init(kEntries, layer, &count, &layer) == CL_SUCCESS);
}

}  // namespace
}  // namespace scenes

int main(int argc, char** argv) {
  using namespace scenes;
  const std::map<std::string, void (*)()> all = {{"observe", Observe},
                                                 {"transfers", Transfers},
                                                 {"shapes", Shapes},
                                                 {"reuse", Reuse},
                                                 {"stuck", Stuck},
                                                 {"fail", Fail},
                                                 {"threads", Threads},
                                                 {"fork", Fork},
                                                 {"late", Late},
                                                 {"window", Window},
                                                 {"start", Start},
                                                 {"table", Table},
                                                 {"start-after-use", StartAfterUse}};
  if (argc != 2 || !all.contains(argv[1])) return 2;
  all.at(argv[1])();
  return 0;
}
