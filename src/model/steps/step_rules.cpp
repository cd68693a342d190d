#include "model/steps/step_rules.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <tuple>

#include "model/job/quantiles.h"

namespace wg::model {
namespace {

constexpr size_t kFewestRepeats = 3;
constexpr int64_t kSurveyedPieces = 12;

uint32_t FirstCalledFrom(const Process& process, int64_t time_ns) {
  const auto called = process.called();
  return static_cast<uint32_t>(std::ranges::lower_bound(called, time_ns, {}, &Task::call_start_ns) -
                               called.begin());
}

// One thread's ranges whose names differ only in their digits.
struct Series {
  uint32_t name = 0;
  std::string stem;
  std::vector<TimeSpan> spans;
};

std::vector<Series> SeriesIn(const Model& model, const HostActivity::Ranges& ranges) {
  constexpr size_t kMostRememberedNames = 10'000;  // Numbered names come only once each.
  std::vector<Series> all;
  std::string stem;
  std::map<std::string, size_t> by_stem;
  KeyMap<1, size_t> by_name;
  for (const HostActivity::Range& range : ranges) {
    if (range.kind != HostActivity::Range::Kind::kRange || range.end_ns == store::kMaxTimeNs)
      continue;
    const auto known = by_name.find({range.label});
    size_t index = known != by_name.end() ? known->second : all.size();
    if (index == all.size()) {
      stem.clear();
      for (const unsigned char letter : model.Text(range.label)) {
        if (std::isdigit(letter) == 0) stem += static_cast<char>(std::tolower(letter));
      }
      index = by_stem.try_emplace(stem, all.size()).first->second;
      if (index == all.size()) all.push_back({range.label, stem});
      if (by_name.size() < kMostRememberedNames) by_name[{range.label}] = index;
    }
    std::vector<TimeSpan>& spans = all[index].spans;
    while (!spans.empty() && spans.back().end_ns > range.start_ns) spans.pop_back();
    spans.push_back({range.start_ns, range.end_ns});
  }
  return all;
}

// How many of the process's tasks were launched inside, from a sample of the ranges.
double TasksInside(const Process& process, const Series& series) {
  double tasks = 0, sampled = 0;
  for (size_t i = 0; i < series.spans.size(); i += series.spans.size() / 500 | 1, ++sampled) {
    tasks += FirstCalledFrom(process, series.spans[i].end_ns) -
             FirstCalledFrom(process, series.spans[i].start_ns);
  }
  return tasks / sampled * static_cast<double>(series.spans.size());
}

// Tasks of one name that mark the passes of a loop: they come every `period` tasks, for most of the
// run. If the name occurs several times in a pass, only one of them is the marker.
struct Repetition {
  std::vector<uint32_t> markers;
  uint32_t period;
  uint32_t stride;
  uint32_t skipped;  // Tasks of the name before the first marker.
};

std::optional<Repetition> RepetitionOf(const std::vector<uint32_t>& places, uint32_t tasks) {
  constexpr size_t kLongestStride = 8;
  for (uint32_t stride = 1; stride <= kLongestStride; ++stride) {
    Repetition repetition{{}, 0, stride, static_cast<uint32_t>((places.size() - 1) % stride)};
    Quantiles distances;
    for (size_t i = repetition.skipped; i < places.size(); i += stride) {
      if (!repetition.markers.empty()) distances.Add(places[i] - repetition.markers.back());
      repetition.markers.push_back(places[i]);
    }
    if (repetition.markers.size() < kFewestRepeats) break;
    const int64_t period = distances.Median(0);
    size_t even = 1;
    for (size_t i = 1; i < repetition.markers.size(); ++i) {
      even += std::abs(repetition.markers[i] - repetition.markers[i - 1] - period) <= period / 20;
    }
    repetition.period = static_cast<uint32_t>(period);
    if (even >= kFewestRepeats && 4 * even >= 3 * repetition.markers.size() &&
        2 * even * period >= tasks)
      return repetition;
  }
  return std::nullopt;
}

std::vector<Repetition> FindRepetitions(const Model& model, const Process& process) {
  constexpr size_t kMostNames = 32, kMostAlike = 2;
  const auto called = process.called();
  KeyMap<1, uint32_t> counts;
  // A step does not begin in the middle of a graph.
  const auto opens_call = [&](uint32_t i) {
    return i == 0 || called[i - 1].call != called[i].call;
  };
  for (uint32_t i = 0; i < called.size(); ++i) counts[{called[i].name}] += opens_call(i);
  std::vector<std::pair<uint32_t, uint32_t>> rarest;
  for (const auto& [name, count] : counts) {
    if (count >= kFewestRepeats) rarest.emplace_back(count, name[0]);
  }
  std::ranges::sort(rarest, {}, [&](const auto& entry) {
    return std::pair(entry.first, model.Text(entry.second));
  });
  KeyMap<1, std::vector<uint32_t>> places;
  std::vector<uint32_t> chosen;
  for (size_t i = 0; i < rarest.size() && chosen.size() < kMostNames; ++i) {
    if (i >= kMostAlike && rarest[i - kMostAlike].first == rarest[i].first) continue;
    chosen.push_back(rarest[i].second);
    places[{rarest[i].second}].reserve(rarest[i].first);
  }
  for (uint32_t i = 0; i < called.size(); ++i) {
    if (const auto found = places.find({called[i].name}); found != places.end() && opens_call(i)) {
      found.value().push_back(i);
    }
  }
  std::vector<Repetition> repetitions;
  for (const uint32_t name : chosen) {
    if (auto repetition = RepetitionOf(places[{name}], process.called_tasks)) {
      repetitions.push_back(std::move(*repetition));
    }
  }
  std::ranges::stable_sort(repetitions, {}, &Repetition::period);
  return repetitions;
}

// How many tasks before its marker a step begins, judged by where the host waits or pauses.
std::optional<uint32_t> TasksBeforeMarker(const Process& process, const Repetition& repetition) {
  constexpr size_t kProbes = 7;
  std::map<uint32_t, size_t> votes;
  const size_t probes = std::min(kProbes, repetition.markers.size() - 1);
  for (size_t probe = 0; probe < probes; ++probe) {
    const size_t marker = 1 + (2 * probe + 1) * (repetition.markers.size() - 1) / (2 * probes);
    const uint32_t to = repetition.markers[marker];
    std::tuple<bool, int64_t, uint32_t> clearest(false, 0, 0);
    auto notable = std::ranges::upper_bound(process.notable_calls, repetition.markers[marker - 1],
                                            {}, &NotableCall::first_task);
    for (; notable != process.notable_calls.end() && notable->first_task <= to; ++notable) {
      const ApiCall& call = process.calls[notable->call];
      const int64_t gap_ns = process.GapBefore(call);
      const bool reads =
          call.blocking && process.tasks[notable->first_task].kind != TaskKind::kUpload;
      if ((call.is_sync() && !call.ends_upload) || (reads && notable->first_task < to)) {
        clearest = std::max(clearest, {true, call.duration_ns(), to - notable->first_task - reads});
      } else if (gap_ns > process.typical.long_gap_ns || call.kind == CallKind::kCopy) {
        const bool uploads = notable->first_task < process.called_tasks &&
                             process.tasks[notable->first_task].kind == TaskKind::kUpload;
        if (uploads || gap_ns > process.typical.long_gap_ns) {
          clearest = std::max(clearest, {false, gap_ns + 1, to - notable->first_task});
        }
      }
    }
    if (std::get<0>(clearest) || std::get<1>(clearest) > 0) ++votes[std::get<2>(clearest)];
  }
  for (const auto& [lead_in, count] : votes) {
    if (2 * count > probes) return lead_in;
  }
  return std::nullopt;
}

// A model's layers repeat as its steps do. A step is the shortest period in which the host pauses,
// else the longest.
std::optional<StepRule> FromKernels(const Model& model, const Process& process) {
  const std::vector<Repetition> repetitions = FindRepetitions(model, process);
  if (repetitions.empty()) return {};
  auto repetition = repetitions.begin();
  std::optional<uint32_t> lead_in;
  while (!(lead_in = TasksBeforeMarker(process, *repetition)) &&
         repetition + 1 != repetitions.end())
    ++repetition;
  const std::vector<uint32_t>& markers = repetition->markers;
  if (!lead_in) {
    lead_in = 0;
    const auto name_before = [&](uint32_t marker) {
      return process.tasks[marker - *lead_in - 1].name;
    };
    while (*lead_in + 1 < repetition->period && *lead_in < markers[0] &&
           name_before(markers[0]) == name_before(markers[1])) {
      ++*lead_in;
    }
  }
  const Task& first = process.tasks[markers[0]];
  return StepRule{.marker = first.name,
                  .stride = repetition->stride,
                  .skipped = repetition->skipped,
                  .anchor_ns = process.began_earlier ? first.call_start_ns : kNever,
                  .lead_in = *lead_in,
                  .period = repetition->period};
}

// What the pieces of one process say about its steps.
class StepSurvey {
 public:
  void Add(const Model& model, const Process& process) {
    tasks_ += process.called_tasks;
    ++pieces;
    for (const auto& [thread, ranges] : process.host.ranges) {
      for (Series& series : SeriesIn(model, ranges)) {
        const double inside = TasksInside(process, series);
        if (inside == 0) continue;
        const auto [known, is_new] =
            indexes_.try_emplace({thread, series.stem}, candidates_.size());
        if (is_new) candidates_.push_back({thread, series.name, std::move(series.stem)});
        Candidate& candidate = candidates_[known->second];
        // A long range may reach into several pieces.
        candidate.ranges +=
            std::ssize(series.spans) - (series.spans[0].start_ns == candidate.last_start_ns);
        candidate.last_start_ns = series.spans.back().start_ns;
        candidate.tasks += inside;
      }
    }
    if (BestRanges() != nullptr) return;
    if (const auto rule = FromKernels(model, process))
      by_kernels_.emplace_back(*rule, process.called_tasks);
  }

  std::optional<StepRule> Rule(const Job& job) const {
    if (const Candidate* best = BestRanges()) {
      return StepRule{std::string(WithoutNumber(job.Text(best->name))), best->stem, best->thread};
    }
    // The period that most tasks have, as the earliest piece with that period found it.
    std::optional<StepRule> best;
    int64_t most_tasks = tasks_ / 3;
    for (const auto& [rule, own_tasks] : by_kernels_) {
      int64_t tasks = 0;
      for (const auto& [other, its_tasks] : by_kernels_) {
        if (std::abs(int64_t{other.period} - rule.period) <= rule.period / 20) tasks += its_tasks;
      }
      if (tasks > most_tasks) std::tie(best, most_tasks) = std::pair(rule, tasks);
    }
    return best;
  }

  int64_t pieces = 0;

 private:
  struct Candidate {
    int64_t thread;
    uint32_t name;
    std::string stem;
    int64_t ranges = 0;
    int64_t last_start_ns = kNull;
    double tasks = 0;
  };

  const Candidate* BestRanges() const {
    const Candidate* best = nullptr;
    std::tuple<bool, bool, int64_t> best_score;
    for (const Candidate& each : candidates_) {
      const double coverage = each.tasks / static_cast<double>(tasks_);
      if (coverage < 0.4) continue;
      const bool named_like_step = Matches("*step*", each.stem) || Matches("*iter*", each.stem) ||
                                   Matches("*batch*", each.stem);
      if (!named_like_step && (coverage < 0.7 || each.ranges < int64_t{kFewestRepeats})) continue;
      // A name that says so, then one that leaves little out, then the outermost.
      const std::tuple score(named_like_step, coverage > 0.8, -each.ranges);
      if (best == nullptr || score > best_score)
        std::tie(best, best_score) = std::pair(&each, score);
    }
    return best;
  }

  int64_t tasks_ = 0;
  std::vector<Candidate> candidates_;
  std::map<std::pair<int64_t, std::string>, size_t> indexes_;  // By thread and stem.
  std::vector<std::pair<StepRule, int64_t>> by_kernels_;       // With the tasks of its piece.
};

// By process, from at most `most_pieces`, of which the first and last are those of the job.
std::map<int64_t, StepSurvey> Survey(Job& job, int64_t most_pieces) {
  std::map<int64_t, StepSurvey> surveys;
  const auto add = [&](const Model& model) {
    for (const Process& process : model.processes) {
      if (process.called_tasks > 0) surveys[process.number].Add(model, process);
    }
  };
  if (job.whole() != nullptr) {
    add(*job.whole());
    return surveys;
  }
  const int64_t size = job.limits().survey_events, all = (job.events().total() - 1) / size + 1;
  const int64_t pieces = std::min(all, most_pieces);
  for (int64_t i = 0; i < pieces; ++i) {
    const int64_t first = size * (i * (all - 1) / std::max<int64_t>(pieces - 1, 1));
    add(job.PieceAt({job.events().TimeAt(first), job.events().TimeAt(first + size)}));
  }
  return surveys;
}

}  // namespace

std::map<int64_t, StepRule> FindStepRules(Job& job) {
  std::map<int64_t, StepSurvey> surveys = Survey(job, kSurveyedPieces);
  if (job.whole() == nullptr &&
      job.events().total() > kSurveyedPieces * job.limits().survey_events) {
    // A process that lived only for a while may have fallen between the pieces.
    bool missed = false;
    job.info().selection.Scan<store::ProcessRow>(store::kAllColumns, [&](const auto& row) {
      const auto found = surveys.find(row.process);
      missed |= found == surveys.end() || found->second.pieces < kSurveyedPieces / 2;
    });
    if (missed) surveys = Survey(job, kNever);
  }
  std::map<int64_t, StepRule> rules;
  for (const auto& [process, survey] : surveys) {
    if (auto rule = survey.Rule(job)) rules.emplace(process, std::move(*rule));
  }
  return rules;
}

std::vector<TimeSpan> StepRanges(const Model& model, const Process& process, const StepRule& rule) {
  const auto ranges = process.host.ranges.find(rule.thread);
  if (ranges == process.host.ranges.end()) return {};
  for (Series& series : SeriesIn(model, ranges->second)) {
    if (series.stem == rule.stem) return std::move(series.spans);
  }
  return {};
}

}  // namespace wg::model
