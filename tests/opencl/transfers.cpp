// One of each kind of transfer and allocation, each of its own size.
#include <array>

#include "program.h"

#define NO_EVENTS 0, nullptr, nullptr

namespace scenes {

void Transfers() {
  const Bench bench;
  cl_command_queue queue = bench.Queue();
  cl_mem a = bench.cells;
  cl_mem b = clCreateBuffer(bench.context, 0, 5000, nullptr, nullptr);
  std::array<char, Bench::kBytes> memory{};
  char* host = memory.data();
  static constexpr std::array<size_t, 3> kOrigin = {0, 0, 0};
  static constexpr std::array<size_t, 3> kRegion = {3, 5, 1};
  const size_t* origin = kOrigin.data();
  const size_t* region = kRegion.data();

  Check(clEnqueueWriteBuffer(queue, a, CL_FALSE, 1, 101, host, NO_EVENTS));
  Check(clEnqueueReadBuffer(queue, a, CL_TRUE, 1, 102, host, NO_EVENTS));
  Check(clEnqueueCopyBuffer(queue, a, b, 1, 2, 103, NO_EVENTS));
  Check(clEnqueueFillBuffer(queue, a, host, 4, 8, 104, NO_EVENTS));
  Check(clEnqueueWriteBufferRect(queue, a, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host,
                                 NO_EVENTS));
  Check(clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host,
                                NO_EVENTS));
  Check(clEnqueueCopyBufferRect(queue, a, b, origin, origin, region, 0, 0, 0, 0, NO_EVENTS));
  for (const cl_map_flags flags : {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION}) {
    void* mapped = clEnqueueMapBuffer(queue, a, CL_TRUE, flags, 0, 200 + flags, NO_EVENTS, nullptr);
    Check(clEnqueueUnmapMemObject(queue, a, mapped, NO_EVENTS));
  }
  Check(clEnqueueMigrateMemObjects(queue, 1, &b, 0, NO_EVENTS));

  const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 16, 16};
  cl_mem image = clCreateImage(bench.context, 0, &format, &shape, nullptr, nullptr);
  Check(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, NO_EVENTS));
  Check(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, NO_EVENTS));
  Check(clEnqueueCopyImageToBuffer(queue, image, a, origin, region, 0, NO_EVENTS));
  Check(clEnqueueCopyBufferToImage(queue, a, image, 0, origin, region, NO_EVENTS));
  Check(clEnqueueFillImage(queue, image, host, origin, region, NO_EVENTS));

  char* shared = static_cast<char*>(clSVMAlloc(bench.context, CL_MEM_READ_WRITE, 6000, 0));
  Check(clEnqueueSVMMemcpy(queue, CL_TRUE, shared + 8, host, 301, NO_EVENTS));
  Check(clEnqueueSVMMemcpy(queue, CL_TRUE, host, shared, 302, NO_EVENTS));
  Check(clEnqueueSVMMemFill(queue, shared, host, 1, 303, NO_EVENTS));
  Check(clFinish(queue));

  clSVMFree(bench.context, shared);
  Check(clRetainMemObject(b));
  Check(clReleaseMemObject(b));
  Check(clReleaseMemObject(image));
  Check(clReleaseMemObject(b));
}

}  // namespace scenes
