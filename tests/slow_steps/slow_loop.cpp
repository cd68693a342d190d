// A loop of OpenCL steps of about 3 ms, with stalls where its arguments say:
//   steps=N  sleep=STEP:MS  spin=STEP:MS  await=STEP:FILE  ranges  kill
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <unistd.h>
#include <warpglass/warpglass.h>

#include <csignal>
#include <ctime>
#include <map>
#include <string>

namespace {

long NowMs() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

void Stall(const std::string& how, const std::string& value) {
  if (how == "sleep") {
    usleep(1000 * std::stoi(value));  // @sleep
  } else if (how == "await") {
    while (access(value.c_str(), F_OK) != 0) usleep(20'000);  // @await
  } else {
    for (const long end_ms = NowMs() + std::stol(value); NowMs() < end_ms;) {
      for (volatile int i = 0; i < 100'000;) i = i + 1;  // @spin
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::map<std::string, std::string> options;
  std::map<long, std::pair<std::string, std::string>> stalls;  // By step.
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i], name = word.substr(0, word.find('='));
    const std::string value = options[name] = word.substr(word.find('=') + 1);
    if (const size_t colon = value.find(':'); colon != std::string::npos)
      stalls[std::stol(value)] = {name, value.substr(colon + 1)};
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  const char* source = "kernel void forward() {} kernel void update() {}";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  if (clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr) != CL_SUCCESS) return 1;
  cl_kernel forward = clCreateKernel(program, "forward", nullptr);
  cl_kernel update = clCreateKernel(program, "update", nullptr);

  const bool has_ranges = options.contains("ranges");
  const size_t one = 1;
  for (long step = 1; step <= std::stol(options.at("steps")); ++step) {
    if (has_ranges) warpglass::Push(("step " + std::to_string(step)).c_str());
    usleep(3000);
    if (const auto stall = stalls.find(step); stall != stalls.end())
      Stall(stall->second.first, stall->second.second);
    for (cl_kernel kernel : {forward, forward, forward, update})
      clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr);
    if (clFinish(queue) != CL_SUCCESS) return 1;
    if (has_ranges) warpglass::Pop();
  }
  if (options.contains("kill")) std::raise(SIGKILL);
  return 0;
}
