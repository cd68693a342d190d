// The stages that make a Model, in their order.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "base/key_map.h"
#include "model/job/model.h"

namespace wg::model {

// A row of `syncs`.
struct SyncTarget {
  int64_t device;
  int64_t stream;
  int64_t record;  // The correlation of the event's record, cut like ApiCall::wait; or null.
  CallKind stall = CallKind::kOther;  // kHostFunction or kValueWait, if the stream waits for that.
};
using SyncTargets = KeyMap<1, SyncTarget>;  // By ApiCall::wait.

// These three give their results by process. Each fills its own part of a Process: the first calls
// and threads, the second tasks, streams and the threads that those name.
std::map<int64_t, Process> LoadCalls(const Selection& selection, Places& places);
std::map<int64_t, Process> LoadTasks(const Selection& selection);
std::map<int64_t, SyncTargets> LoadSyncs(const Selection& selection);

// Moves the tasks into `process` and ties each to its call. One that the trace names but does not
// list is added, with no duration.
void Join(Process& process, Process tasks);

// Pauses and spread costs.
void LoadCosts(const Selection& selection, std::vector<Process>& processes);

// Sets the host's typical times.
void MeasureHost(Process& process);

// Finds what each call and task waited for, and sets the device's typical times.
void Link(Process& process, const SyncTargets& syncs);

// Ties the profiler's pauses to calls.
void FindCallOverheads(Process& process);

}  // namespace wg::model
