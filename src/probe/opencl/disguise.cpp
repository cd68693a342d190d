// Device times need a queue that profiles, and an event for each command. This file turns profiling
// on, and answers the program's questions as if neither had happened. It also keeps the layer's
// tables up to date, whether or not capture is on.
#include <unordered_map>

#include "probe/guard.h"
#include "probe/opencl/allocations.h"
#include "probe/opencl/commands.h"
#include "probe/opencl/queues.h"

namespace wg::probe::opencl {
namespace {

constexpr cl_command_queue_properties kProfiling = CL_QUEUE_PROFILING_ENABLE;

// Returns whether we still hold `event`.
bool Settle(cl_event event = nullptr) {
  Commands* commands = Commands::Current();
  return commands != nullptr && commands->Settle(event);
}

// Returns whether the program has none left. C++ wrappers take and drop references all the time,
// which must stay cheap.
bool CountContextReference(cl_context context, int change) {
  const auto lock = LockInheritedTables();
  bool last = true;
  Guarded([&] {
    static auto& beyond_first = *new std::unordered_map<cl_context, int64_t>;
    last = (beyond_first[context] += change) < 0;
    if (last) beyond_first.erase(context);
  });
  return last;
}

cl_int AfterWaiting(cl_int status) {
  if (Commands* commands = Commands::Current()) commands->SettleIfExiting();
  return status;
}

// If the driver refuses a queue that profiles, the program's own request decides what happens.
cl_command_queue CreateQueue(cl_context context, cl_device_id device,
                             cl_command_queue_properties properties, cl_int* error) {
  cl_command_queue queue = nullptr;
  if ((properties & kProfiling) == 0) {
    queue = driver.clCreateCommandQueue(context, device, properties | kProfiling, error);
  }
  const bool ours = queue != nullptr;
  if (!ours) queue = driver.clCreateCommandQueue(context, device, properties, error);
  if (queue != nullptr) AddQueue(queue, ours, nullptr);
  return queue;
}

PropertyList CopyOf(const cl_queue_properties* list) {
  if (list == nullptr) return {};
  const cl_queue_properties* end = list;
  while (*end != 0) end += 2;
  return {list, end + 1};
}

// Empty if there is nothing to add: it profiles already, or the host cannot enqueue to it.
PropertyList WithProfiling(PropertyList list) {
  for (size_t i = 0; i + 1 < list.size(); i += 2) {
    if (list[i] != CL_QUEUE_PROPERTIES) continue;
    if ((list[i + 1] & (kProfiling | CL_QUEUE_ON_DEVICE)) != 0) return {};
    list[i + 1] |= kProfiling;
    return list;
  }
  if (list.empty()) list.push_back(0);
  list.insert(list.begin(), {CL_QUEUE_PROPERTIES, kProfiling});
  return list;
}

cl_command_queue CreateQueueWithProperties(cl_context context, cl_device_id device,
                                           const cl_queue_properties* properties, cl_int* error) {
  std::shared_ptr<const PropertyList> programs;
  PropertyList changed;
  Guarded([&] {
    programs = std::make_shared<PropertyList>(CopyOf(properties));
    changed = WithProfiling(*programs);
  });
  cl_command_queue queue = nullptr;
  if (!changed.empty()) {
    queue = driver.clCreateCommandQueueWithProperties(context, device, changed.data(), error);
  }
  const bool ours = queue != nullptr;
  if (!ours) queue = driver.clCreateCommandQueueWithProperties(context, device, properties, error);
  if (queue != nullptr) AddQueue(queue, ours, ours ? std::move(programs) : nullptr);
  return queue;
}

cl_int GetQueueInfo(cl_command_queue handle, cl_command_queue_info what, size_t room, void* value,
                    size_t* size) {
  if (what == CL_QUEUE_REFERENCE_COUNT) Settle();
  const Queue queue = QueueInUse(handle);
  if (size_t ignored = 0;
      what == CL_QUEUE_PROPERTIES_ARRAY && queue.programs_properties &&
      driver.clGetCommandQueueInfo(handle, what, 0, nullptr, &ignored) == CL_SUCCESS) {
    const PropertyList& list = *queue.programs_properties;
    return Answer(list.data(), list.size() * sizeof(list[0]), room, value, size);
  }
  const cl_int status = driver.clGetCommandQueueInfo(handle, what, room, value, size);
  if (status == CL_SUCCESS && what == CL_QUEUE_PROPERTIES && queue.profiling_is_ours &&
      value != nullptr) {
    *static_cast<cl_command_queue_properties*>(value) &= ~kProfiling;
  }
  return status;
}

// OpenCL 1.0 could change a queue. Profiling stays on, and only changes hands.
cl_int SetQueueProperty(cl_command_queue handle, cl_command_queue_properties properties,
                        cl_bool enable, cl_command_queue_properties* before) {
  const bool was_ours = QueueInUse(handle).profiling_is_ours;
  const cl_int status = driver.clSetCommandQueueProperty(
      handle, enable ? properties : properties & ~kProfiling, enable, before);
  if (status != CL_SUCCESS) return status;
  if (was_ours && before != nullptr) *before &= ~kProfiling;
  RereadQueue(handle, (properties & kProfiling) != 0 ? !enable : was_ours);
  return status;
}

cl_int GetEventInfo(cl_event event, cl_event_info what, size_t room, void* value, size_t* size) {
  const bool held = what == CL_EVENT_REFERENCE_COUNT && Settle(event);
  const cl_int status = driver.clGetEventInfo(event, what, room, value, size);
  if (status == CL_SUCCESS && held && value != nullptr) --*static_cast<cl_uint*>(value);
  return status;
}

cl_int GetProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void* value,
                        size_t* size) {
  const auto queue = Query<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  if (KnownQueue(queue).profiling_is_ours) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return driver.clGetEventProfilingInfo(event, what, room, value, size);
}

}  // namespace

void InstallDisguise(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = CreateQueue;
  table.clCreateCommandQueueWithProperties = CreateQueueWithProperties;
  table.clGetCommandQueueInfo = GetQueueInfo;
  table.clSetCommandQueueProperty = SetQueueProperty;
  table.clGetEventInfo = GetEventInfo;
  table.clGetEventProfilingInfo = GetProfilingInfo;

  // An event keeps its queue and context alive, so ours must go before the program lets go of those
  // or counts their references.
  table.clRetainCommandQueue = [](cl_command_queue queue) {
    CountQueueReference(queue, +1);
    return driver.clRetainCommandQueue(queue);
  };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    if (CountQueueReference(queue, -1)) Settle();
    return driver.clReleaseCommandQueue(queue);
  };
  table.clRetainContext = [](cl_context context) {
    CountContextReference(context, +1);
    return driver.clRetainContext(context);
  };
  table.clReleaseContext = [](cl_context context) {
    if (CountContextReference(context, -1)) Settle();
    return driver.clReleaseContext(context);
  };
  table.clGetContextInfo = [](cl_context context, cl_context_info what, auto... rest) {
    if (what == CL_CONTEXT_REFERENCE_COUNT) Settle();
    return driver.clGetContextInfo(context, what, rest...);
  };

  table.clFinish = [](cl_command_queue queue) { return AfterWaiting(driver.clFinish(queue)); };
  table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
    return AfterWaiting(driver.clWaitForEvents(count, events));
  };
  table.clRetainMemObject = [](cl_mem object) {
    CountMemoryRetain(object);
    return driver.clRetainMemObject(object);
  };
  table.clEnqueueSVMFree = [](cl_command_queue queue, cl_uint count, void** addresses,
                              auto callback, auto... rest) {
    // A callback takes the freeing upon itself.
    for (cl_uint i = 0; i < count && addresses != nullptr && callback == nullptr; ++i) {
      ForgetSharedVirtualMemory(addresses[i]);
    }
    return driver.clEnqueueSVMFree(queue, count, addresses, callback, rest...);
  };
}

}  // namespace wg::probe::opencl
