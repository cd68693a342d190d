#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "nvidia/counters/range_profiler.h"
#include "probe/cuda/counters/peer_waits.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// What is being measured.
struct Subject {
  std::string name;
  uint64_t launch;
  void* context;
  uint32_t context_id;
  // Such a kernel may wait for a peer. CUPTI would not return from its launch, and a replay would
  // wait for ever, so it is measured as a range of one pass.
  bool polls = false;
};

// One GPU's counters, which serve one context at a time. Trouble becomes a diagnostic. Hold `lock`
// alone to call anything; a launch that is not measured shares it, to stay out of those that are.
class Meter {
 public:
  Meter(Session& session, const nvidia::CounterApi& api, PeerWaits& peers, uint32_t ordinal)
      : session_(session), api_(api), peers_(peers), ordinal_(ordinal) {}

  void Begin(Subject subject);
  // Sends the values, unless the work `failed` to start.
  void End(bool failed = false);
  // Lets go of that context, which is about to be destroyed; or of any, if it is null.
  void Forget(void* context);

  const std::optional<Subject>& subject() const { return subject_; }

  std::shared_timed_mutex lock;

 private:
  const wire::EnginePlan& settings() const { return session_.settings().plan; }
  bool of_ranges() const { return settings().engine == wire::Engine::kRangeCounters; }
  // Null if none of the metrics can be had.
  const nvidia::MetricPlan* PlanFor(const Subject& subject);
  // False if the profiler's context is still busy.
  bool ReleaseProfiler(const std::string& subject);
  void BeginRange(const Subject& subject);
  std::string CarryPath(const Subject& subject, uint32_t run) const;
  void Send(const Subject& subject, uint64_t held_ticks);
  void Complain(const std::exception& error);

  Session& session_;
  const nvidia::CounterApi& api_;
  PeerWaits& peers_;
  uint32_t ordinal_;
  std::optional<nvidia::MetricPlan> plan_;
  std::optional<std::vector<std::string>> polling_metrics_;
  std::optional<nvidia::MetricPlan> polling_plan_;
  std::unique_ptr<nvidia::RangeProfiler> profiler_;
  bool abandoned_ = false;  // The profiler is still in a range that was given up.
  std::optional<Subject> subject_;
  uint64_t start_ticks_ = 0;
  uint64_t begun_ticks_ = 0;
  uint32_t thread_ = 0;
  std::string last_range_;
  uint32_t part_ = 0;  // Of that range: it has a new one whenever the context changes.
};

}  // namespace wg::probe::cuda
