#include <limits>

#include "probe/intern.h"
#include "probe/opencl/enqueue.h"

namespace wg::probe::opencl {
namespace {

// Asked anew for each launch, which is cheap beside the launch, because handles are reused.
const char* KernelName(cl_kernel kernel) {
  const std::string* name = nullptr;
  if (kernel == nullptr) return nullptr;
  Guarded(
      [&] { name = Intern(QueryText(driver.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)); });
  return name != nullptr ? name->c_str() : nullptr;
}

wire::Kernel Shape(cl_uint dimensions, const size_t* global, const size_t* local) {
  wire::Kernel kernel{};
  if (global == nullptr) return kernel;
  kernel.work_items = 1;
  for (cl_uint i = 0; i < dimensions; ++i) kernel.work_items *= global[i];
  if (local == nullptr || dimensions > kernel.grid.size()) return kernel;

  wire::Dimensions grid = {1, 1, 1};
  wire::Dimensions block = {1, 1, 1};
  for (cl_uint i = 0; i < dimensions; ++i) {
    if (local[i] == 0) return kernel;
    const size_t groups = (global[i] + local[i] - 1) / local[i];
    if (groups > std::numeric_limits<uint32_t>::max()) return kernel;
    grid[i] = static_cast<uint32_t>(groups);
    block[i] = static_cast<uint32_t>(local[i]);
  }
  kernel.grid = grid;
  kernel.block = block;
  return kernel;
}

// `kernel_name` is called only while capture is on.
cl_int Launch(const char* name, auto kernel_name, auto shape, auto function, auto... arguments) {
  ThreadState* thread = RecordingThread();
  if (thread == nullptr) return function(arguments...);
  return Enqueue(*thread, {.name = name, .role = wire::Role::kLaunch, .kernel = kernel_name()},
                 shape, function, arguments...);
}

wire::Kernel OneItem(cl_int /*status*/) {
  return {.grid = {1, 1, 1}, .block = {1, 1, 1}, .work_items = 1};
}

}  // namespace

void InstallLaunches(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                    const size_t* offset, const size_t* global, const size_t* local,
                                    auto... events) {
    return Launch(
        "clEnqueueNDRangeKernel", [&] { return KernelName(kernel); },
        [&](cl_int) { return Shape(dimensions, global, local); }, driver.clEnqueueNDRangeKernel,
        queue, kernel, dimensions, offset, global, local, events...);
  };
  table.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, auto... events) {
    return Launch(
        "clEnqueueTask", [&] { return KernelName(kernel); }, OneItem, driver.clEnqueueTask, queue,
        kernel, events...);
  };
  table.clEnqueueNativeKernel = [](auto... arguments) {
    return Launch(
        "clEnqueueNativeKernel", [] { return "native kernel"; }, OneItem,
        driver.clEnqueueNativeKernel, arguments...);
  };
}

}  // namespace wg::probe::opencl
