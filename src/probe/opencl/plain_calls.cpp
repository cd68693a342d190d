// The calls that leave neither work nor memory behind. With the other Install functions these lists
// cover the whole dispatch table, but for Direct3D.
#include "probe/opencl/call.h"
#include "probe/opencl/devices.h"
#include "probe/opencl/queues.h"

// clang-format off
// Those that can take long or order work.
#define WG_PLAIN_CALLS(X) \
  X(clCreateContext) X(clCreateContextFromType) X(clCreateCommandQueue) \
  X(clCreateCommandQueueWithProperties) X(clCreateProgramWithSource) X(clCreateProgramWithBinary) \
  X(clCreateProgramWithBuiltInKernels) X(clCreateProgramWithIL) X(clBuildProgram) \
  X(clCompileProgram) X(clLinkProgram) X(clCreateKernel) X(clCreateKernelsInProgram) X(clFlush) \
  X(clSetUserEventStatus) X(clEnqueueMarker) X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrier) \
  X(clEnqueueBarrierWithWaitList) X(clEnqueueWaitForEvents) X(clEnqueueAcquireGLObjects) \
  X(clEnqueueReleaseGLObjects) X(clEnqueueAcquireEGLObjectsKHR) X(clEnqueueReleaseEGLObjectsKHR) \
  X(clEnqueueSVMFree) X(clEnqueueSVMMigrateMem)

#define WG_BOOKKEEPING_CALLS(X) \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
  X(clRetainContext) X(clReleaseContext) X(clGetContextInfo) X(clRetainCommandQueue) \
  X(clReleaseCommandQueue) X(clGetCommandQueueInfo) X(clSetCommandQueueProperty) \
  X(clRetainMemObject) X(clGetSupportedImageFormats) X(clGetMemObjectInfo) X(clGetImageInfo) \
  X(clCreateSampler) X(clRetainSampler) X(clReleaseSampler) X(clGetSamplerInfo) \
  X(clRetainProgram) X(clReleaseProgram) X(clUnloadCompiler) X(clGetProgramInfo) \
  X(clGetProgramBuildInfo) X(clRetainKernel) X(clReleaseKernel) X(clSetKernelArg) \
  X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clGetEventInfo) X(clRetainEvent) \
  X(clReleaseEvent) X(clGetEventProfilingInfo) X(clGetExtensionFunctionAddress) \
  X(clCreateFromGLBuffer) X(clCreateFromGLTexture2D) X(clCreateFromGLTexture3D) \
  X(clCreateFromGLRenderbuffer) X(clGetGLObjectInfo) X(clGetGLTextureInfo) \
  X(clGetGLContextInfoKHR) X(clSetEventCallback) X(clCreateSubBuffer) \
  X(clSetMemObjectDestructorCallback) X(clCreateUserEvent) X(clCreateSubDevicesEXT) \
  X(clRetainDeviceEXT) X(clReleaseDeviceEXT) X(clCreateEventFromGLsyncKHR) X(clCreateSubDevices) \
  X(clRetainDevice) X(clReleaseDevice) X(clUnloadPlatformCompiler) X(clGetKernelArgInfo) \
  X(clGetExtensionFunctionAddressForPlatform) X(clCreateFromGLTexture) X(clCreateFromEGLImageKHR) \
  X(clCreateEventFromEGLSyncKHR) X(clGetPipeInfo) X(clCreateSamplerWithProperties) \
  X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) X(clGetKernelSubGroupInfoKHR) \
  X(clCloneKernel) X(clGetDeviceAndHostTimer) X(clGetHostTimer) X(clGetKernelSubGroupInfo) \
  X(clSetDefaultDeviceCommandQueue) X(clSetProgramReleaseCallback) \
  X(clSetProgramSpecializationConstant) X(clSetContextDestructorCallback)
// clang-format on

namespace wg::probe::opencl {
namespace {

// Null also if the settings leave out calls of that level.
ThreadState* ThreadRecording(wire::ApiDetail level) {
  ThreadState* thread = RecordingThread();
  if (thread == nullptr) return nullptr;
  const wire::ApiDetail wanted = thread->session.settings().api;
  return wanted == level || wanted == wire::ApiDetail::kAll ? thread : nullptr;
}

auto Plain(wire::ApiDetail level, const char* name, auto function, auto... arguments) {
  ThreadState* thread = ThreadRecording(level);
  if (thread == nullptr) return function(arguments...);
  return Record(*thread, {name}, {}, function, arguments...);
}

cl_int Finish(cl_command_queue handle) {
  ThreadState* thread = ThreadRecording(wire::ApiDetail::kDefault);
  if (thread == nullptr) return disguised.clFinish(handle);
  const Queue queue = QueueInUse(handle);
  return Record(*thread,
                {"clFinish", wire::Role::kStreamSync, DeviceNumber(thread->session, queue.device)},
                {.stream = queue.number}, disguised.clFinish, handle);
}

// The queue of all the events, if they have the same.
Queue CommonQueue(cl_uint count, const cl_event* events) {
  cl_command_queue common = nullptr;
  for (cl_uint i = 0; i < count && events != nullptr; ++i) {
    const auto queue =
        Query<cl_command_queue>(driver.clGetEventInfo, events[i], CL_EVENT_COMMAND_QUEUE);
    if (i > 0 && queue != common) return {};
    common = queue;
  }
  return KnownQueue(common);
}

cl_int WaitForEvents(cl_uint count, const cl_event* events) {
  ThreadState* thread = ThreadRecording(wire::ApiDetail::kDefault);
  if (thread == nullptr) return disguised.clWaitForEvents(count, events);
  const Queue queue = CommonQueue(count, events);
  return Record(
      *thread,
      {"clWaitForEvents", wire::Role::kEventSync, DeviceNumber(thread->session, queue.device)},
      {.stream = queue.number}, disguised.clWaitForEvents, count, events);
}

}  // namespace

#define WG_INSTALL(function)                                           \
  table.function = [](auto... arguments) {                             \
    return Plain(kLevel, #function, disguised.function, arguments...); \
  };

void InstallPlainCalls(cl_icd_dispatch& table) {
  constexpr auto kLevel = wire::ApiDetail::kDefault;
  WG_PLAIN_CALLS(WG_INSTALL)
  table.clFinish = Finish;
  table.clWaitForEvents = WaitForEvents;
}

void InstallBookkeepingCalls(cl_icd_dispatch& table) {
  constexpr auto kLevel = wire::ApiDetail::kAll;
  WG_BOOKKEEPING_CALLS(WG_INSTALL)
}

}  // namespace wg::probe::opencl
