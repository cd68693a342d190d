// What the scenes of opencl_program share.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <source_location>

namespace scenes {

inline void Check(cl_int status, std::source_location where = std::source_location::current()) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "%s:%u: OpenCL error %d\n", where.file_name(), where.line(), status);
  std::_Exit(1);
}

// A context on the first CPU device, with the kernels `add` and `twice`, which change `cells`.
struct Bench {
  static constexpr size_t kBytes = 4096;

  Bench();
  cl_command_queue Queue(cl_command_queue_properties properties = 0) const;
  cl_kernel Kernel(const char* name) const;
  int FirstCell(cl_command_queue queue) const;
  cl_event UserEvent() const { return clCreateUserEvent(context, nullptr); }

  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_program program = nullptr;
  cl_mem cells = nullptr;
};

// One work item.
void Launch(cl_command_queue queue, cl_kernel kernel, cl_event after = nullptr,
            cl_event* event = nullptr);

void Observe();
void Transfers();

}  // namespace scenes
