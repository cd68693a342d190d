// A job of any size as models that fit in memory. A small job is one model. A large one is taken a
// stretch at a time. Each stretch's model reaches back to the start of the gaps that end in it and
// to the launches of its work, so it gives what one model of the whole job would.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "model/job/event_counts.h"
#include "model/job/job_info.h"
#include "model/job/limits.h"

namespace wg::model {

class Job {
 public:
  // Returns whether to go on.
  using Visit = std::function<bool(const Model&)>;

  // The selection may be filtered by time and process; what lies outside it does not exist for the
  // job. `wanted` only limits the stretches, which still see what comes before and after them.
  explicit Job(const Selection& selection, const ModelLimits& limits = {},
               TimeSpan wanted = {-kNever, kNever});
  Job(const Job&) = delete;

  // In order of time. A model lives only for its visit, unless it is whole().
  void ForEachStretch(const Visit& visit);
  // The same with only work and ranges, which are not linked.
  void ForEachStretchOfWork(const Visit& visit);
  // The calls that begin in `span` and their work, with typical times of its own.
  Model PieceAt(TimeSpan span);

  // Nullptr if the job is too large.
  const Model* whole() const { return whole_ ? &*whole_ : nullptr; }
  Model* whole() { return whole_ ? &*whole_ : nullptr; }
  const JobInfo& info() const { return info_; }
  const EventCounts& events() const { return events_; }
  const ModelLimits& limits() const { return limits_; }
  std::string_view Text(uint32_t id) const { return info_.selection.trace().text(id).view; }

 private:
  // The time that lies `events` after the start of a stretch.
  int64_t TimeAt(int64_t stretch, int64_t events = 0) const;
  Stretch StretchAt(int64_t index) const;
  // For the stretch `index`, reaching back to the stretch `first`.
  Part PartFor(int64_t first, int64_t index) const;
  void Calibrate(const Model& model, bool however_few_tasks);
  int64_t EarliestNeeded(const Model& model, std::map<int64_t, int64_t>& busy_until) const;

  ModelLimits limits_;
  TimeSpan wanted_;
  EventCounts events_;
  JobInfo info_;
  std::optional<Model> whole_;
};

}  // namespace wg::model
