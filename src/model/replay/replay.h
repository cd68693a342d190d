// Runs a model again, perhaps changed. Host time between calls and the durations of calls and tasks
// are the recorded ones. Every start follows from what came before, by the process's typical times.
// A collective transfers for as long as it did, once its last rank has arrived.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/replay/process_replay.h"

namespace wg::model {

// A process that began after another had ended moves with that one's end. For a sample, the result
// is the weighted sum over its pieces, so only the differences between two results have a meaning.
Replayed Combine(const Model& model, const std::vector<Replayed>& processes);

// In the order of Model::processes.
template <class Change>
std::vector<Replayed> ReplayEach(const Model& model, ProfilerCost cost, const Change& change,
                                 const Focus& focus) {
  std::vector<Replayed> processes(model.processes.size());
  std::vector<std::optional<detail::ProcessReplay<Change>>> replays(model.processes.size());
  detail::Rendezvous ranks(model);
  for (uint32_t i = ranks.Next(); i != kNone; i = ranks.Next()) {
    if (!replays[i]) replays[i].emplace(model, i, cost, change, focus, ranks);
    if (!replays[i]->Advance()) continue;
    processes[i] = replays[i]->Finish();
    replays[i].reset();
  }
  return processes;
}

// By how much the job gets shorter from `before` to `after` if only the steps in focus change.
int64_t SavedInFocus(const Model& model, const std::vector<Replayed>& before,
                     const std::vector<Replayed>& after);

// What a replay would give if it were perfect.
Replayed AsRecorded(const Model& model);
std::vector<Replayed> ReplayUnchanged(const Model& model, ProfilerCost cost, const Focus& focus);

}  // namespace wg::model
