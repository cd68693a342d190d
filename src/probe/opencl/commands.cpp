#include "probe/opencl/commands.h"

#include <algorithm>
#include <memory>
#include <string>

#include "os/clock.h"
#include "probe/guard.h"

namespace wg::probe::opencl {
namespace {

constexpr int64_t kProgramsPatienceNs = 200 * os::kMillisecondNs;
constexpr int64_t kServicesPatienceNs = 2 * os::kSecondNs;

constinit thread_local bool gathering_here = false;

bool ReadStamp(cl_event event, cl_profiling_info what, uint64_t& stamp_ns) {
  return driver.clGetEventProfilingInfo(event, what, sizeof(stamp_ns), &stamp_ns, nullptr) ==
         CL_SUCCESS;
}

}  // namespace

Commands& Commands::Of(Session& session) {
  Backend* commands = session.opencl();
  if (commands != nullptr) return *static_cast<Commands*>(commands);
  auto& fresh = session.Make<Commands>(session);
  if (session.opencl().compare_exchange_strong(commands, &fresh)) session.AddBackend(fresh);
  return *static_cast<Commands*>(session.opencl().load());
}

Commands* Commands::Current() {
  Session* session = Session::Current();
  return session != nullptr ? static_cast<Commands*>(session->opencl().load()) : nullptr;
}

void Commands::Add(const Command& command) {
  std::unique_lock lock(incoming_mutex_);
  incoming_.push_back(command);
  const bool many = incoming_.size() >= next_gather_at_;
  lock.unlock();
  if (many) Gather(0);
  if (session_.ended()) Detach();
  SettleIfExiting();
}

void Commands::Collect(bool /*exiting*/) { Gather(kServicesPatienceNs); }

bool Commands::Settle(cl_event event) {
  bool held = false;
  Gather(kProgramsPatienceNs, [&] {
    held = event != nullptr && std::ranges::any_of(waiting_, [&](const auto& queue) {
             return std::ranges::count(queue.second, event, &Command::event) != 0;
           });
  });
  return held;
}

void Commands::AwaitWork(int64_t deadline_ns) {
  const uint64_t until_ticks = session_.Ticks();
  for (bool pending = true; pending && os::NowNs() < deadline_ns; os::SleepNs(100'000)) {
    Gather(kProgramsPatienceNs, [&] {
      pending = false;
      for (const auto& [number, commands] : waiting_) {
        if (commands.front().enter_ticks > until_ticks) continue;
        pending = true;
        // A driver need not begin a command before its queue is flushed.
        driver.clFlush(Query<cl_command_queue>(driver.clGetEventInfo, commands.front().event,
                                               CL_EVENT_COMMAND_QUEUE));
      }
    });
  }
}

void Commands::Detach() {
  Gather(kProgramsPatienceNs, [&] {
    for (const auto& [number, commands] : std::exchange(waiting_, {})) {
      for (const Command& command : commands) driver.clReleaseEvent(command.event);
    }
  });
}

void Commands::Gather(int64_t patience_ns, const std::function<void()>& then) {
  if (gathering_here) return;  // Releasing an event ran one of the program's callbacks.
  for (const int64_t deadline_ns = os::NowNs() + patience_ns; gathering_.exchange(true);) {
    if (os::NowNs() >= deadline_ns) return;
    os::SleepNs(50'000);
  }
  gathering_here = true;
  Guarded([&] { Sweep(); });
  Guarded(then);
  gathering_here = false;
  gathering_ = false;
}

void Commands::Sweep() {
  taken_.clear();
  {
    const std::lock_guard lock(incoming_mutex_);
    taken_.swap(incoming_);
  }
  for (const Command& command : taken_) waiting_[command.work.stream].push_back(command);

  size_t polled_in_vain = 0;
  for (auto queue = waiting_.begin(); queue != waiting_.end();) {
    std::deque<Command>& commands = queue->second;
    if (!commands.empty() && commands.back().in_order) {
      while (!commands.empty() && Retire(commands.front())) commands.pop_front();
      polled_in_vain += commands.empty() ? 0 : 1;
    } else {
      std::erase_if(commands, [&](Command& command) { return Retire(command); });
      polled_in_vain += commands.size();
    }
    queue = commands.empty() ? waiting_.erase(queue) : std::next(queue);
  }
  // However many are stuck, an enqueue pays for a few polls at most.
  next_gather_at_ = std::max(kBatch, polled_in_vain);
}

// False if the command has not ended.
bool Commands::Retire(Command& command) {
  cl_int state = CL_QUEUED;
  const cl_int status = driver.clGetEventInfo(command.event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                              sizeof(state), &state, nullptr);
  if (status != CL_SUCCESS) state = status;
  if (state > CL_COMPLETE) return false;
  Guarded([&] {
    if (state == CL_COMPLETE) {
      Send(command);
      return;
    }
    session_.Notify(wire::Severity::kError, "opencl_command_failed",
                    std::string(command.name) + " ended with OpenCL error " +
                        std::to_string(state) +
                        ", so it has no times. Check it and the events that it waits for.");
  });
  driver.clReleaseEvent(command.event);
  return true;
}

void Commands::Send(Command& command) {
  wire::DeviceClock clock{.device = command.work.device,
                          .earliest_ticks = command.enter_ticks,
                          .latest_ticks = command.exit_ticks};
  if (!ReadStamp(command.event, CL_PROFILING_COMMAND_QUEUED, clock.device_ns) ||
      !ReadStamp(command.event, CL_PROFILING_COMMAND_START, command.work.start) ||
      !ReadStamp(command.event, CL_PROFILING_COMMAND_END, command.work.end)) {
    session_.Notify(wire::Severity::kWarning, "opencl_no_times",
                    "The OpenCL driver gave no times for some commands: their queue does not "
                    "profile. Create it with CL_QUEUE_PROFILING_ENABLE.");
    return;
  }
  const LockedLane lane = session_.Results();
  if (auto* kernel = std::get_if<wire::Kernel>(&command.result)) {
    kernel->name = lane->NameNumber(command.name);
  }
  lane->Write(clock);
  std::visit(
      [&](auto& record) {
        record.work = command.work;
        lane->Write(record);
      },
      command.result);
}

}  // namespace wg::probe::opencl
