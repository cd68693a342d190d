// What a replay takes and gives.
#pragma once

#include <cstdint>

#include "model/numbers.h"

namespace wg::model {

// What a change may edit.
struct CallPlan {
  int64_t gap_ns;  // Host time before it.
  int64_t own_ns;  // After its wait. Negative if it returns before its copy ends.
  bool waits;      // For earlier work.
  bool blocking;   // For its own.
};

struct TaskPlan {
  int64_t lead_ns;        // From its call's start, or the end of that call's wait.
  int64_t turnaround_ns;  // After the task before it in the stream.
  int64_t duration_ns;
  bool own_engine = false;  // A copy that runs beside its stream's kernels.
  bool dropped = false;
};

// A change has those of these functions that it needs. Each process gets a copy of the change,
// whose functions are called in that process's order. The time of a task or call that communicates
// comes without its waiting for other ranks.
//   void Begin(size_t process);
//   void EditCall(uint32_t index, const ApiCall&, CallPlan&);
//   void EditTask(uint32_t index, const Task&, TaskPlan&);
struct NoChange {};

enum class ProfilerCost : uint8_t { kKept, kTakenOut };

struct Replayed {
  TimeSpan span;             // Of the tasks that have a call.
  int64_t end_ns = -kNever;  // Of those and of the threads that use the GPU.
  // For one process: how long its steps in focus took, and their tasks. Only the differences
  // between two replays have a meaning.
  int64_t focus_ns = 0;
  int64_t focus_work_ns = 0;
};

}  // namespace wg::model
