#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>

#include "nvidia/counters/range_profiler.h"
#include "probe/session.h"

namespace wg::probe::cuda {

// What is being measured.
struct Subject {
  std::string name;
  uint64_t launch;
  void* context;
  uint32_t context_id;
};

// One GPU's counters, which serve one context at a time. Trouble becomes a diagnostic. Hold `lock`
// alone to call anything; a launch that is not measured shares it, to stay out of those that are.
class Meter {
 public:
  Meter(Session& session, const nvidia::CounterApi& api, uint32_t ordinal)
      : session_(session), api_(api), ordinal_(ordinal) {}

  void Begin(Subject subject);
  // Sends the values, unless the work `failed` to start.
  void End(bool failed = false);
  // Lets go of that context, which is about to be destroyed.
  void Forget(void* context);

  const std::optional<Subject>& subject() const { return subject_; }

  std::shared_mutex lock;

 private:
  const wire::CounterSettings& settings() const { return session_.settings().counters; }
  bool of_ranges() const { return settings().what == wire::Measured::kRanges; }
  void Plan();
  void BeginRange(const Subject& subject);
  std::string CarryPath(const Subject& subject, uint32_t run) const;
  void Send(const Subject& subject, uint64_t held_ticks);
  void Complain(const std::exception& error);

  Session& session_;
  const nvidia::CounterApi& api_;
  uint32_t ordinal_;
  std::optional<nvidia::MetricPlan> plan_;
  std::optional<nvidia::RangeProfiler> profiler_;
  std::optional<Subject> subject_;
  uint64_t start_ticks_ = 0;
  uint64_t begun_ticks_ = 0;
  uint32_t thread_ = 0;
  std::string last_range_;
  uint32_t part_ = 0;  // Of that range: it has a new one whenever the context changes.
};

}  // namespace wg::probe::cuda
