#include "model/job/step_finder.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <tuple>

#include "model/job/typical.h"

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

// Every `stride`th task of one name, if those come at even distances through most of the run.
struct Rhythm {
  std::vector<uint32_t> beats;
  uint32_t period;
};

std::optional<Rhythm> RhythmOf(const std::vector<uint32_t>& places, uint32_t tasks) {
  constexpr size_t kLongestStride = 8;
  for (size_t stride = 1; stride <= kLongestStride; ++stride) {
    Rhythm rhythm;
    Typical distances;
    for (size_t i = (places.size() - 1) % stride; i < places.size(); i += stride) {
      if (!rhythm.beats.empty()) distances.Add(places[i] - rhythm.beats.back());
      rhythm.beats.push_back(places[i]);
    }
    if (rhythm.beats.size() < kFewestRepeats) break;
    const int64_t period = distances.Median(0);
    size_t even = 1;
    for (size_t i = 1; i < rhythm.beats.size(); ++i) {
      even += std::abs(rhythm.beats[i] - rhythm.beats[i - 1] - period) <= period / 20;
    }
    rhythm.period = static_cast<uint32_t>(period);
    if (even >= kFewestRepeats && 4 * even >= 3 * rhythm.beats.size() && 2 * even * period >= tasks)
      return rhythm;
  }
  return std::nullopt;
}

std::vector<Rhythm> Rhythms(const Model& model, const Process& process) {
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
  std::vector<Rhythm> rhythms;
  for (const uint32_t name : chosen) {
    if (auto rhythm = RhythmOf(places[{name}], process.called_tasks)) {
      rhythms.push_back(std::move(*rhythm));
    }
  }
  std::ranges::stable_sort(rhythms, {}, &Rhythm::period);
  return rhythms;
}

// How many tasks before a beat the host most clearly began anew: after a wait or a long gap.
std::optional<uint32_t> Upbeat(const Process& process, const Rhythm& rhythm) {
  constexpr size_t kProbes = 7;
  std::map<uint32_t, size_t> votes;
  const size_t probes = std::min(kProbes, rhythm.beats.size() - 1);
  for (size_t probe = 0; probe < probes; ++probe) {
    const size_t beat = 1 + (2 * probe + 1) * (rhythm.beats.size() - 1) / (2 * probes);
    const uint32_t to = rhythm.beats[beat];
    std::tuple<bool, int64_t, uint32_t> clearest(false, 0, 0);
    auto mark = std::ranges::upper_bound(process.landmarks, rhythm.beats[beat - 1], {},
                                         &Landmark::first_task);
    for (; mark != process.landmarks.end() && mark->first_task <= to; ++mark) {
      const Call& call = process.calls[mark->call];
      const int64_t gap_ns = process.GapBefore(call);
      const bool reads = call.blocking && process.tasks[mark->first_task].kind != TaskKind::kUpload;
      if ((call.is_sync() && !call.ends_upload) || (reads && mark->first_task < to)) {
        clearest = std::max(clearest, {true, call.duration_ns(), to - mark->first_task - reads});
      } else if (gap_ns > process.pace.long_gap_ns || call.kind == CallKind::kCopy) {
        const bool uploads = mark->first_task < process.called_tasks &&
                             process.tasks[mark->first_task].kind == TaskKind::kUpload;
        if (uploads || gap_ns > process.pace.long_gap_ns) {
          clearest = std::max(clearest, {false, gap_ns + 1, to - mark->first_task});
        }
      }
    }
    if (std::get<0>(clearest) || std::get<1>(clearest) > 0) ++votes[std::get<2>(clearest)];
  }
  for (const auto& [upbeat, count] : votes) {
    if (2 * count > probes) return upbeat;
  }
  return std::nullopt;
}

// A model's layers repeat as its steps do. A step is the shortest period in which the host pauses,
// else the longest.
FoundSteps FromKernels(const Model& model, const Process& process) {
  const std::vector<Rhythm> rhythms = Rhythms(model, process);
  if (rhythms.empty()) return {};
  auto rhythm = rhythms.begin();
  std::optional<uint32_t> upbeat;
  while (!(upbeat = Upbeat(process, *rhythm)) && rhythm + 1 != rhythms.end()) ++rhythm;
  const std::vector<uint32_t>& beats = rhythm->beats;
  if (!upbeat) {
    upbeat = 0;
    const auto name_before = [&](uint32_t beat) { return process.tasks[beat - *upbeat - 1].name; };
    while (*upbeat + 1 < rhythm->period && *upbeat < beats[0] &&
           name_before(beats[0]) == name_before(beats[1])) {
      ++*upbeat;
    }
  }
  FoundSteps found;
  for (size_t i = 0; i < beats.size(); ++i) {
    const uint32_t first = beats[i] - std::min(beats[i], *upbeat);
    const uint32_t next = i + 1 < beats.size() ? beats[i + 1] : beats[i] + rhythm->period;
    const uint32_t end = std::min(next - std::min(next, *upbeat), process.called_tasks);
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
