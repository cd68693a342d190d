#pragma once

#include <tuple>

#include "probe/guard.h"
#include "probe/opencl/call.h"
#include "probe/opencl/commands.h"
#include "probe/opencl/devices.h"
#include "probe/opencl/queues.h"

namespace wg::probe::opencl {

// Records a call that enqueues one command, and keeps the command's event for its times.
// `describe(returned)` gives its Result. It runs only if the driver took the arguments, so it may
// follow their pointers.
template <class Returned, class... Parameters>
Returned Enqueue(ThreadState& thread, Call::Start start, auto describe,
                 Returned (*function)(Parameters...),
                 std::type_identity_t<Parameters>... programs_arguments) {
  std::tuple<Parameters...> arguments(programs_arguments...);
  const Queue queue = QueueInUse(std::get<cl_command_queue>(arguments));
  cl_event own_event = nullptr;
  cl_event*& event = std::get<cl_event*>(arguments);
  if (event == nullptr) event = &own_event;

  start.device = DeviceNumber(thread.session, queue.device);
  Call call(thread, start);
  cl_int status = CL_SUCCESS;
  const Returned returned = Invoke(function, arguments, status);
  const uint64_t exit_ticks = call.End({.result = status, .stream = queue.number});
  if (status != CL_SUCCESS) {
    // A blocking call whose command fails may have made the event all the same.
    if (own_event != nullptr) driver.clReleaseEvent(own_event);
    return returned;
  }
  if (*event == nullptr) return returned;

  if (event != &own_event) driver.clRetainEvent(*event);
  const bool kept = Guarded([&] {
    Commands::Of(thread.session)
        .Add({.event = *event,
              .name = start.kernel != nullptr ? start.kernel : start.name,
              .enter_ticks = call.start_ticks(),
              .exit_ticks = exit_ticks,
              .work = {.correlation = call.correlation(),
                       .stream = queue.number,
                       .device = start.device,
                       .api = wire::Api::kOpenCl},
              .in_order = queue.in_order,
              .result = describe(returned)});
  });
  if (!kept) driver.clReleaseEvent(*event);
  return returned;
}

}  // namespace wg::probe::opencl
