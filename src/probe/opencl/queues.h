// What the layer knows of each command queue. An entry outlives the program's last reference, since
// the queue's events may, and goes when the driver gives the handle out again.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "probe/opencl/dispatch.h"

namespace wg::probe::opencl {

using PropertyList = std::vector<cl_queue_properties>;

struct Queue {
  uint32_t number = 0;  // 0 if the handle is not a queue.
  cl_device_id device = nullptr;
  bool in_order = false;
  bool profiling_is_ours = false;
  // What the program passed, if the driver was given another list.
  std::shared_ptr<const PropertyList> programs_properties;
};

// A new queue, of which the program holds one reference.
void AddQueue(cl_command_queue handle, bool profiling_is_ours,
              std::shared_ptr<const PropertyList> programs_properties);
// Returns whether the program has none left.
bool CountQueueReference(cl_command_queue handle, int change);
// After clSetCommandQueueProperty.
void RereadQueue(cl_command_queue handle, bool profiling_is_ours);

// Looks only in the table, so the handle may be a dead one.
Queue KnownQueue(cl_command_queue handle);
// For a handle that the program is using. It may come from an extension that bypasses layers.
Queue QueueInUse(cl_command_queue handle);

}  // namespace wg::probe::opencl
