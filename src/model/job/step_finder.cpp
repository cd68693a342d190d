#include "model/job/step_finder.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <tuple>

#include "model/job/quantiles.h"

namespace wg::model {
namespace {

constexpr size_t kFewestRepeats = 3;

uint32_t FirstCalledFrom(const Process& process, int64_t time_ns) {
  const auto called = std::span(process.tasks).first(process.called_tasks);
  return static_cast<uint32_t>(std::ranges::lower_bound(called, time_ns, {}, &Task::call_start_ns) -
                               called.begin());
}

// One thread's ranges whose names differ only in their digits.
struct Series {
  uint32_t name = 0;
  bool named_like_step = false;
  std::vector<TimeSpan> spans;
};

void CollectSeries(const Model& model, const Places::Ranges& ranges, std::vector<Series>& all) {
  std::map<std::string, size_t> by_stem;
  KeyMap<1, size_t> by_name;
  for (const Places::Range& range : ranges) {
    if (range.kind != Places::Range::Kind::kRange || range.end_ns == store::kMaxTimeNs) continue;
    const auto [known, is_new] = by_name.try_emplace({range.label}, 0);
    if (is_new) {
      std::string stem;
      for (const unsigned char letter : model.Text(range.label)) {
        if (std::isdigit(letter) == 0) stem += static_cast<char>(std::tolower(letter));
      }
      known.value() = by_stem.try_emplace(stem, all.size()).first->second;
      if (known->second == all.size()) {
        all.push_back({range.label, Matches("*step*", stem) || Matches("*iter*", stem) ||
                                        Matches("*batch*", stem)});
      }
    }
    std::vector<TimeSpan>& spans = all[known->second].spans;
    while (!spans.empty() && spans.back().end_ns > range.start_ns) spans.pop_back();
    spans.push_back({range.start_ns, range.end_ns});
  }
}

// The share of the process's tasks that were launched inside, from a sample of the ranges.
double Coverage(const Process& process, const Series& series) {
  double tasks = 0, sampled = 0;
  for (size_t i = 0; i < series.spans.size(); i += series.spans.size() / 500 | 1, ++sampled) {
    tasks += FirstCalledFrom(process, series.spans[i].end_ns) -
             FirstCalledFrom(process, series.spans[i].start_ns);
  }
  return tasks / sampled * static_cast<double>(series.spans.size()) / process.called_tasks;
}

FoundSteps FromRanges(const Model& model, const Process& process) {
  std::vector<Series> all;
  const auto& threads = model.places.ranges();
  for (auto thread = threads.lower_bound({process.number, kNull});
       thread != threads.end() && thread->first[0] == process.number; ++thread) {
    CollectSeries(model, thread->second, all);
  }
  const Series* best = nullptr;
  std::tuple<bool, int, int64_t> best_score;
  for (const Series& series : all) {
    if (series.spans.size() < (series.named_like_step ? 1 : kFewestRepeats)) continue;
    const double coverage = Coverage(process, series);
    // A name that says so, then one that leaves little out, then the outermost.
    const std::tuple score(series.named_like_step, coverage > 0.8 ? 1 : 0,
                           -std::ssize(series.spans));
    if (coverage < (series.named_like_step ? 0.4 : 0.7)) continue;
    if (best == nullptr || score > best_score)
      std::tie(best, best_score) = std::pair(&series, score);
  }
  if (best == nullptr) return {};
  FoundSteps found{.range = std::string(WithoutNumber(model.Text(best->name)))};
  for (const TimeSpan& span : best->spans) {
    found.steps.push_back({span.start_ns, span.end_ns, FirstCalledFrom(process, span.start_ns),
                           FirstCalledFrom(process, span.end_ns)});
  }
  return found;
}

// Tasks of one name that mark the passes of a loop: they come every `period` tasks, for most of the
// run. If the name occurs several times in a pass, only one of them is the marker.
struct Repetition {
  std::vector<uint32_t> markers;
  uint32_t period;
};

std::optional<Repetition> RepetitionOf(const std::vector<uint32_t>& places, uint32_t tasks) {
  constexpr size_t kLongestStride = 8;
  for (size_t stride = 1; stride <= kLongestStride; ++stride) {
    Repetition repetition;
    Quantiles distances;
    for (size_t i = (places.size() - 1) % stride; i < places.size(); i += stride) {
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
  const auto called = std::span(process.tasks).first(process.called_tasks);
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
FoundSteps FromKernels(const Model& model, const Process& process) {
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
  FoundSteps found;
  for (size_t i = 0; i < markers.size(); ++i) {
    const uint32_t first = markers[i] - std::min(markers[i], *lead_in);
    const uint32_t next = i + 1 < markers.size() ? markers[i + 1] : markers[i] + repetition->period;
    const uint32_t end = std::min(next - std::min(next, *lead_in), process.called_tasks);
    if (first == end) continue;
    const int64_t start_ns = found.steps.empty() ? process.tasks[first].start_ns : -kNever;
    found.steps.push_back({start_ns, start_ns, first, end});
  }
  return found;
}

}  // namespace

FoundSteps FindSteps(const Model& model, const Process& process) {
  if (process.called_tasks == 0) return {};
  FoundSteps found = FromRanges(model, process);
  if (found.steps.empty()) found = FromKernels(model, process);
  int64_t last_end_ns = -kNever;
  for (Step& step : found.steps) {
    step.start_ns = std::max(step.start_ns, last_end_ns);
    step.end_ns = std::max(step.end_ns, step.start_ns);
    int64_t busy_until_ns = step.start_ns;
    for (uint32_t i = step.first_task; i < step.end_task; ++i) {
      const Task& task = process.tasks[i];
      if (!process.unobserved.empty())
        step.unobserved_ns += process.unobserved.Within({busy_until_ns, task.start_ns});
      busy_until_ns = std::max(busy_until_ns, task.end_ns);
    }
    step.unobserved_ns += process.unobserved.Within({busy_until_ns, step.end_ns});
    step.end_ns = std::max(step.end_ns, busy_until_ns);
    last_end_ns = step.end_ns;
  }
  return found;
}

}  // namespace wg::model
