// Prints all that a program could notice of a layer. The output must be the same with and without.
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "program.h"

namespace scenes {
namespace {

#define SHOW(expression) std::printf("%s = %ld\n", #expression, static_cast<long>(expression))

// The status, size and bytes of an answer, with room for all of it and for too little.
void Ask(const char* label, auto get_info, auto object, cl_uint what) {
  std::array<cl_ulong, 8> value{};
  size_t size = 0;
  const cl_int status = get_info(object, what, sizeof(value), value.data(), &size);
  std::printf("%s: status %d, %zu bytes:", label, status, size);
  for (const cl_ulong word : value) std::printf(" %lx", word);
  std::printf("; cramped %d\n", get_info(object, what, 1, value.data(), nullptr));
}
#define ASK(get_info, object, what) Ask(#what, get_info, object, what)

// The driver's threads let go of a command a moment after they report it finished.
void Drain(cl_command_queue queue) {
  Check(clFinish(queue));
  usleep(30'000);
}

void ObserveQueue(const Bench& bench, cl_kernel kernel, cl_command_queue queue) {
  ASK(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
  ASK(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY);
  cl_event gate = bench.UserEvent();
  cl_event event = nullptr;
  Launch(queue, kernel, gate, &event);
  ASK(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT);
  ASK(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  Launch(queue, kernel);
  Drain(queue);
  ASK(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT);
  ASK(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT);
  Launch(queue, kernel);
  Drain(queue);
  ASK(clGetContextInfo, bench.context, CL_CONTEXT_REFERENCE_COUNT);
  ASK(clGetMemObjectInfo, bench.cells, CL_MEM_REFERENCE_COUNT);
  ASK(clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT);
  SHOW(clReleaseCommandQueue(queue));
  cl_ulong stamp = 0;
  SHOW(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(stamp), &stamp, nullptr));
  SHOW(clGetEventProfilingInfo(gate, CL_PROFILING_COMMAND_END, sizeof(stamp), &stamp, nullptr));
  SHOW(stamp != 0);
  SHOW(clReleaseEvent(event));
  SHOW(clReleaseEvent(gate));
}

void ObserveErrors(const Bench& bench, cl_kernel kernel, cl_command_queue queue) {
  cl_int error = 0;
  const size_t one = 1;
  const std::array<cl_queue_properties, 3> unknown = {0x7777, 1, 0};
  SHOW((clCreateCommandQueue(nullptr, bench.device, 0, &error), error));
  SHOW((clCreateCommandQueue(bench.context, bench.device, 1 << 20, &error), error));
  SHOW((clCreateCommandQueueWithProperties(bench.context, bench.device, unknown.data(), &error),
        error));
  SHOW((clCreateBuffer(bench.context, 0, 0, nullptr, &error), error));
  SHOW((clCreateBuffer(nullptr, 0, 8, nullptr, &error), error));
  SHOW((clCreateKernel(bench.program, "absent", &error), error));
  SHOW((clEnqueueMapBuffer(queue, bench.cells, CL_TRUE, CL_MAP_READ, 0, 1 << 20, 0, nullptr,
                           nullptr, &error),
        error));
  cl_event untouched = nullptr;
  SHOW(clEnqueueNDRangeKernel(nullptr, kernel, 1, nullptr, &one, &one, 0, nullptr, &untouched));
  SHOW(clEnqueueNDRangeKernel(queue, kernel, 0, nullptr, &one, &one, 0, nullptr, &untouched));
  SHOW(clEnqueueReadBuffer(queue, bench.cells, CL_TRUE, 0, 4, &error, 1, nullptr, &untouched));
  SHOW(clEnqueueReadBufferRect(queue, bench.cells, CL_TRUE, nullptr, nullptr, nullptr, 0, 0, 0, 0,
                               nullptr, 0, nullptr, &untouched));
  SHOW(untouched == nullptr);
  SHOW(clFinish(nullptr));
  SHOW(clWaitForEvents(0, nullptr));
  SHOW(clWaitForEvents(1, &untouched));
  SHOW(clReleaseMemObject(nullptr));
  SHOW(clReleaseCommandQueue(nullptr));
  ASK(clGetEventProfilingInfo, untouched, CL_PROFILING_COMMAND_END);
  ASK(clGetCommandQueueInfo, cl_command_queue{}, CL_QUEUE_PROPERTIES);
}

bool CallsDestructorsLater(cl_context context) {
  static std::atomic<std::thread::id> caller;
  cl_mem buffer = clCreateBuffer(context, 0, sizeof(int), nullptr, nullptr);
  Check(clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void*) { caller = std::this_thread::get_id(); }, nullptr));
  Check(clReleaseMemObject(buffer));
  return caller != std::this_thread::get_id();
}

}  // namespace

void Observe() {
  const Bench bench;
  cl_kernel kernel = bench.Kernel("add");
  // Each is released before the next is made, so they may well have the same handle.
  for (const cl_command_queue_properties properties : {0, 2, 1, 3}) {
    ObserveQueue(bench, kernel, bench.Queue(properties));
  }
  using List = std::vector<cl_queue_properties>;
  for (const List& list : {List{}, List{0}, List{CL_QUEUE_PROPERTIES, 0, 0},
                           List{CL_QUEUE_PROPERTIES, 2, 0}, List{CL_QUEUE_PROPERTIES, 1, 0}}) {
    ObserveQueue(bench, kernel,
                 clCreateCommandQueueWithProperties(bench.context, bench.device,
                                                    list.empty() ? nullptr : list.data(), nullptr));
  }

  cl_command_queue queue = bench.Queue();
  ObserveErrors(bench, kernel, queue);
  SHOW(bench.FirstCell(queue));

  static std::atomic<int> destroyed;
  // PoCL 3 calls a destructor inside the last release, and PoCL 7 later, on a thread of its own.
  const auto await_destroyed = [later = CallsDestructorsLater(bench.context)](int count) {
    for (int i = 0; later && destroyed < count && i < 5000; ++i) usleep(1000);
  };
  Check(clSetMemObjectDestructorCallback(bench.cells, [](cl_mem, void*) { ++destroyed; }, nullptr));
  Check(clSetContextDestructorCallback(
      bench.context, [](cl_context, void*) { ++destroyed; }, nullptr));
  Launch(queue, kernel);
  Drain(queue);
  Check(clReleaseKernel(kernel));
  Check(clReleaseMemObject(bench.cells));
  await_destroyed(1);
  SHOW(destroyed);
  Check(clReleaseProgram(bench.program));

  // The queue goes while a command is still blocked, and the context after that has run.
  cl_event gate = bench.UserEvent();
  cl_mem spare = clCreateBuffer(bench.context, 0, sizeof(int), nullptr, nullptr);
  cl_event event = nullptr;
  const int zero = 0;
  Check(clEnqueueFillBuffer(queue, spare, &zero, sizeof(zero), 0, sizeof(zero), 1, &gate, &event));
  Check(clReleaseCommandQueue(queue));
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  Check(clWaitForEvents(1, &event));
  usleep(30'000);
  for (cl_event done : {gate, event}) Check(clReleaseEvent(done));
  Check(clReleaseMemObject(spare));
  Check(clRetainContext(bench.context));
  Check(clReleaseContext(bench.context));
  Check(clReleaseContext(bench.context));
  await_destroyed(2);
  SHOW(destroyed);
}

}  // namespace scenes
