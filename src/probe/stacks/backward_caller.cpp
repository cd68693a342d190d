#include "probe/stacks/backward_caller.h"

namespace wg::probe::stacks {

uint32_t BackwardCaller::Find(uint32_t likely) {
  if ((thread_ != 0 || likely == likely_) && watch_.Unchanged()) return thread_;
  likely_ = likely;
  thread_ = 0;
  stack.Clear();
  watch_.Clear();
  memory.Refresh();
  const uint64_t own = python_.OwnState();
  PythonStack frames;
  for (const auto [id, state] : python_.Threads(memory)) {
    WatchedWords watch;
    if (state == own || !python_.Read(memory, state, frames, &watch)) continue;
    const bool waits = WaitsInBackward(frames);
    if (!waits && (id != likely || thread_ != 0)) continue;
    if (thread_ != 0) {
      session_.Notify(
          wire::Severity::kInfo, "several_backward_callers",
          "Several threads were in backward() at once, so some launches of the autograd "
          "thread may have the stack and ranges of the wrong one.");
    }
    // The list ends with the oldest thread. A younger one may be another autograd thread, in a
    // nested pass.
    if (waits) thread_ = id;
    stack = frames;
    watch_ = std::move(watch);
  }
  return thread_;
}

bool BackwardCaller::WaitsInBackward(const PythonStack& frames) {
  if (frames.frames.empty()) return false;
  const PythonPlace place = python_.Describe(memory, frames.frames.front());
  if (place.file.ends_with("torch/autograd/graph.py"))
    return place.function == "_engine_run_backward";
  // Before PyTorch 2.3 these called the engine themselves.
  return place.file.ends_with("torch/autograd/__init__.py") &&
         (place.function == "backward" || place.function == "grad");
}

}  // namespace wg::probe::stacks
