#include "probe/opencl/queues.h"

#include <unordered_map>

#include "probe/annotations.h"
#include "probe/guard.h"
#include "probe/opencl/devices.h"
#include "probe/opencl/queue_names.h"

namespace wg::probe::opencl {
namespace {

struct Entry {
  Queue queue;
  int64_t references = 0;
};

auto& entries = *new std::unordered_map<cl_command_queue, Entry>;
uint32_t last_number = 0;

bool IsInOrder(cl_command_queue handle) {
  return (Query<cl_command_queue_properties>(driver.clGetCommandQueueInfo, handle,
                                             CL_QUEUE_PROPERTIES) &
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

}  // namespace

void AddQueue(cl_command_queue handle, bool profiling_is_ours,
              std::shared_ptr<const PropertyList> programs_properties) {
  Queue queue{.device = RootDevice(
                  Query<cl_device_id>(driver.clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE)),
              .profiling_is_ours = profiling_is_ours,
              .programs_properties = std::move(programs_properties)};
  if (queue.device == nullptr) return;
  queue.in_order = IsInOrder(handle);
  const auto lock = LockInheritedTables();
  queue.number = ++last_number;
  Guarded([&] { entries[handle] = {std::move(queue), 1}; });
}

bool CountQueueReference(cl_command_queue handle, int change) {
  const auto lock = LockInheritedTables();
  const auto found = entries.find(handle);
  return found != entries.end() && (found->second.references += change) <= 0;
}

void RereadQueue(cl_command_queue handle, bool profiling_is_ours) {
  const bool in_order = IsInOrder(handle);
  const auto lock = LockInheritedTables();
  const auto found = entries.find(handle);
  if (found == entries.end()) return;
  found->second.queue.in_order = in_order;
  found->second.queue.profiling_is_ours = profiling_is_ours;
}

Queue KnownQueue(cl_command_queue handle) {
  const auto lock = LockInheritedTables();
  const auto found = entries.find(handle);
  return found != entries.end() ? found->second.queue : Queue{};
}

Queue QueueInUse(cl_command_queue handle) {
  if (handle == nullptr) return {};
  {
    const auto lock = LockInheritedTables();
    const auto found = entries.find(handle);
    if (found != entries.end() && found->second.references > 0) return found->second.queue;
  }
  AddQueue(handle, false, nullptr);
  return KnownQueue(handle);
}

void NameQueue(void* queue, std::string_view name) noexcept {
  NameStream(KnownQueue(static_cast<cl_command_queue>(queue)).number, name);
}

}  // namespace wg::probe::opencl
