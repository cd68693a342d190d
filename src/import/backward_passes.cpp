#include "import/backward_passes.h"

#include <algorithm>

namespace wg::import {
namespace {

using store::kNull;

constexpr Problem kCallerGuessed{
    "info", "backward_caller_guessed",
    "Several threads launch kernels during backward passes, so the ranges that PyTorch's autograd "
    "thread inherits may be those of the wrong one."};

bool IsLaunch(const store::CallRow& call) {
  return call.name.view.find("Launch") != std::string_view::npos;
}

// "autograd::engine::evaluate_function: MmBackward0", or in older versions just "MmBackward".
bool IsBackwardOperator(std::string_view name) {
  name = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return name.starts_with("autograd::engine::") || name.starts_with("torch::autograd::") ||
         name.ends_with("Backward");
}

}  // namespace

// Older versions do not name their autograd threads, but these begin with a backward operator.
void BackwardPasses::Note(const store::RangeRow& range) {
  if (range.kind != "operator") return;
  Thread& thread = threads_[{range.process, range.thread}];
  if (range.start_ns > thread.first_operator_ns) return;
  if (range.start_ns == thread.first_operator_ns && range.end_ns < thread.first_operator_end_ns) {
    return;
  }
  thread.first_operator_ns = range.start_ns;
  thread.first_operator_end_ns = range.end_ns;
  thread.is_autograd = IsBackwardOperator(range.name.view);
}

void BackwardPasses::Note(const store::CallRow& call) {
  threads_[{call.process, call.thread}].launches += IsLaunch(call);
}

bool BackwardPasses::FindAutogradThreads(const Roster& roster) {
  for (auto thread = threads_.begin(); thread != threads_.end(); ++thread) {
    const auto name = roster.thread_names.find({thread->first[0], thread->first[1]});
    thread.value().is_autograd |= name != roster.thread_names.end() &&
                                  name->second.view.find("pt_autograd") != std::string_view::npos;
    if (thread->second.is_autograd) processes_[thread->first[0]];
  }
  for (const auto& [key, thread] : threads_) {
    const auto process = processes_.find(key[0]);
    // A thread may call backward() without launching anything itself.
    const bool takes_part = thread.launches > 0 || thread.first_operator_end_ns != kNull;
    if (process != processes_.end() && takes_part && !thread.is_autograd) {
      process->second.candidates.push_back(key[1]);
    }
  }
  std::erase_if(processes_, [](const auto& one) { return one.second.candidates.empty(); });
  return std::ranges::any_of(processes_,
                             [](const auto& one) { return one.second.candidates.size() > 1; });
}

void BackwardPasses::Compare(const store::CallRow& call) {
  const auto process = processes_.find(call.process);
  if (process == processes_.end()) return;
  int64_t& busy_until_ns = process->second.busy_until_ns;
  Thread& thread = threads_[{call.process, call.thread}];
  if (thread.is_autograd) {
    busy_until_ns = std::max(busy_until_ns, call.end_ns);
  } else if (call.start_ns < busy_until_ns) {
    thread.launches_beside += IsLaunch(call);
  }
}

// For a trace that begins within a backward pass.
void BackwardPasses::ChooseFirstCaller(int64_t key, Process& process) const {
  const auto likelihood = [&](int64_t number) {
    const Thread& thread = threads_.at({key, number});
    return std::tuple(thread.launches > 0 && thread.seems_to_wait(), thread.launches, number);
  };
  process.caller = std::ranges::max(process.candidates, {}, likelihood);
  process.any_waits = std::get<0>(likelihood(process.caller)) || process.candidates.size() == 1;
}

int64_t BackwardPasses::CallerOf(const store::CallRow& call, Notes& notes) {
  const auto found = processes_.find(call.process);
  if (found == processes_.end()) return call.thread;
  Process& process = found->second;
  if (process.caller == kNull) ChooseFirstCaller(call.process, process);
  const Thread& thread = threads_.at({call.process, call.thread});
  if (thread.is_autograd) {
    if (!process.any_waits && IsLaunch(call)) notes.Count(kCallerGuessed);
    return process.caller;
  }
  if (IsLaunch(call) && (thread.seems_to_wait() || !process.any_waits))
    process.caller = call.thread;
  return call.thread;
}

}  // namespace wg::import
