#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

#include "record/assemble/process_scope.h"
#include "record/assemble/progress_marks.h"

namespace wg::record {

// A call whose results may still arrive. A nested call stands under the program's own.
struct PendingCall {
  bool launches() const { return launches_kernel || launches_graph; }

  const Name* name = nullptr;
  int64_t correlation = 0;
  int64_t start_ns = 0;
  int64_t end_ns = store::kMaxTimeNs;
  int64_t last_result_ns = 0;
  int64_t finished_seen_ns = 0;
  int64_t unblocked_ns = 0;
  int64_t stack = store::kNull;
  int64_t origin = store::kNull;
  uint32_t thread = 0;
  uint32_t stream = 0;
  uint16_t device = 0;
  bool launches_graph = false;
  bool launches_kernel = false;
  bool in_allocator = false;       // PyTorch's.
  bool may_launch_more = false;    // A node of its graph can, from the device.
  uint32_t conditional_graph = 0;  // Its graph, if that has conditional nodes.
  const Name* kernel = nullptr;
  uint64_t key = 0;  // Of the untimed row that stands in for its kernel.
  // Its kernel's row, if that came with no end time.
  std::unique_ptr<store::KernelRow> without_times;
};

// Holds calls until their results arrive, for a bounded time and in bounded number. A launch that
// gets none becomes an untimed kernel.
class PendingCalls {
 public:
  explicit PendingCalls(ProcessScope& scope) : scope_(scope) {}

  PendingCall* Find(int64_t correlation) {
    const auto found = calls_.find(correlation);
    return found == calls_.end() ? nullptr : &found->second;
  }
  PendingCall& FindOrAdd(int64_t correlation) { return calls_[correlation]; }
  void Remove(int64_t correlation) { calls_.erase(correlation); }
  // Its call failed, or was captured into a graph.
  void Cancel(int64_t correlation);

  ProgressMarks& progress() { return progress_; }

  // The names of the first few kernels, launched before `time_ns`, that are not known to have
  // ended.
  std::vector<std::string> UnfinishedKernels(int64_t time_ns) const;

  void Checkpoint();
  void Finish();

 private:
  bool Finished(const PendingCall& call) const;
  bool Expired(PendingCall& call) const;
  store::KernelRow UntimedRow(const PendingCall& call) const;
  void GiveUp(const PendingCall& call);
  void EvictOldest();

  ProcessScope& scope_;
  ProgressMarks progress_;
  int64_t oldest_launch_ns_ = store::kMaxTimeNs;  // Of those unfinished at the last checkpoint.
  std::unordered_map<int64_t, PendingCall> calls_;
};

extern const Problem kInvalidTimes;

// Fills the columns that all device work takes from its call.
template <class Row>
void TakeCall(const PendingCall& call, Row& row) {
  row.thread = call.thread;
  if (call.name != nullptr) row.call = call.name->as_call;
  row.correlation = call.correlation;
  row.stack = call.stack;
  if constexpr (requires { row.call_start_ns; }) {
    row.call_start_ns = call.start_ns;
    row.origin = call.origin;
  }
}

inline std::string_view KernelName(const Name* name) {
  return name != nullptr ? std::string_view(name->as_kernel) : "(unknown kernel)";
}

}  // namespace wg::record
