#include "model/steps/step_rules.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <set>
#include <tuple>

namespace wg::model {
namespace {

constexpr size_t kFewestRepeats = 3;
constexpr int64_t kSurveyedPieces = 12;
// No window of a duty cycle would hold several such ranges, so the steps lie within them.
constexpr int64_t kEpochNs = 30'000'000'000;

// Counts a process's tasks, but for an autotuner's trials.
class TaskCounter {
 public:
  TaskCounter(const Process& process, const TimeSpans& trials) : called_(process.called()) {
    for (size_t i = 0; i < called_.size() && !trials.empty(); ++i) {
      if (Tuning::Holds(trials, called_[i].call_start_ns))
        trials_ns_.push_back(called_[i].call_start_ns);
    }
  }

  int64_t LaunchedBefore(int64_t time_ns) const {
    return FirstFrom(time_ns) -
           (std::ranges::lower_bound(trials_ns_, time_ns) - trials_ns_.begin());
  }

  double GpuNsOf(TimeSpan launched) const {
    if (gpu_ns_before_.empty()) {
      gpu_ns_before_.reserve(called_.size() + 1);
      gpu_ns_before_.push_back(0);
      for (const Task& task : called_)
        gpu_ns_before_.push_back(gpu_ns_before_.back() + static_cast<double>(task.duration_ns()));
    }
    return gpu_ns_before_[FirstFrom(launched.end_ns)] -
           gpu_ns_before_[FirstFrom(launched.start_ns)];
  }

 private:
  int64_t FirstFrom(int64_t time_ns) const {
    return std::ranges::lower_bound(called_, time_ns, {}, &Task::call_start_ns) - called_.begin();
  }

  std::span<const Task> called_;
  std::vector<int64_t> trials_ns_;
  mutable std::vector<double> gpu_ns_before_;  // By task. Only XLA's traces need it.
};

// One thread's ranges whose names differ only in their digits, or in the kind of step.
struct Series {
  uint32_t name = 0;
  std::string stem;
  std::vector<TimeSpan> spans;
};

bool NamedLikeStep(std::string_view stem) {
  return Matches("*step*", stem) || Matches("*iter*", stem) || Matches("*batch*", stem);
}

// Returns whether the name is that of a lesser kind of step, and was changed to the main kind's.
bool MakeStem(std::string_view name, std::string& stem) {
  stem.clear();
  for (const unsigned char letter : name) {
    if (std::isdigit(letter) == 0) stem += static_cast<char>(std::tolower(letter));
  }
  using Words = std::pair<std::string_view, std::string_view>;
  for (const auto& [lesser, main] : {Words("prefill", "decode"), Words("eval_step", "train_step"),
                                     Words("validation_step", "training_step")}) {
    if (const size_t at = stem.find(lesser); at != stem.npos) {
      stem.replace(at, lesser.size(), main);
      return true;
    }
  }
  return false;
}

// Of operators, it keeps only those that are named like steps.
std::vector<Series> SeriesIn(const Model& model, const HostActivity::Ranges& ranges,
                             bool of_operators) {
  using Kind = HostActivity::Range::Kind;
  constexpr size_t kMostRememberedNames = 10'000;  // Numbered names come only once each.
  constexpr size_t kIgnored = SIZE_MAX;
  std::vector<Series> all;
  std::string stem;
  std::map<std::string, size_t> by_stem;
  KeyMap<1, size_t> by_name;
  std::set<size_t> named_by_lesser;
  for (const HostActivity::Range& range : ranges) {
    if (range.kind != (of_operators ? Kind::kOperator : Kind::kRange) ||
        range.end_ns == store::kMaxTimeNs) {
      continue;
    }
    const auto known = by_name.find({range.label});
    size_t index = known != by_name.end() ? known->second : kIgnored;
    if (known == by_name.end()) {
      const bool lesser = MakeStem(model.Text(range.label), stem);
      if (!of_operators || NamedLikeStep(stem)) {
        index = by_stem.try_emplace(stem, all.size()).first->second;
        if (index == all.size()) {
          all.push_back({range.label, stem});
          if (lesser) named_by_lesser.insert(index);
        } else if (!lesser && named_by_lesser.erase(index) > 0) {
          all[index].name = range.label;
        }
      }
      if (by_name.size() < kMostRememberedNames) by_name[{range.label}] = index;
    }
    if (index == kIgnored) continue;
    std::vector<TimeSpan>& spans = all[index].spans;
    while (!spans.empty() && spans.back().end_ns > range.start_ns) spans.pop_back();
    spans.push_back({range.start_ns, range.end_ns});
  }
  return all;
}

// How many of the process's tasks were launched inside, from a sample of the ranges.
double TasksInside(const TaskCounter& counter, const Series& series) {
  double tasks = 0, sampled = 0;
  for (size_t i = 0; i < series.spans.size(); i += series.spans.size() / 500 | 1, ++sampled) {
    tasks += static_cast<double>(counter.LaunchedBefore(series.spans[i].end_ns) -
                                 counter.LaunchedBefore(series.spans[i].start_ns));
  }
  return tasks / sampled * static_cast<double>(series.spans.size());
}

// A program of XLA's that runs in an inner loop has most launches, but may have little of the work.
bool IsSideProgram(const TaskCounter& counter, const Series& series) {
  if (!IsXlaRange(series.stem)) return false;
  double inside_ns = 0;
  for (const TimeSpan& span : series.spans) inside_ns += counter.GpuNsOf(span);
  return 2 * inside_ns <
         counter.GpuNsOf({series.spans.front().start_ns, series.spans.back().end_ns});
}

// What the pieces of one process say about its steps.
class StepSurvey {
 public:
  void Add(const Model& model, const Process& process, const TimeSpans& trials,
           const CaptureWindows& windows, Nesting nesting) {
    ++pieces;
    const TaskCounter counter(process, trials);
    for (const auto& [thread, ranges] : process.host.ranges) {
      for (const bool of_operators : {false, true}) {
        for (Series& series : SeriesIn(model, ranges, of_operators)) {
          std::erase_if(series.spans, [&](const TimeSpan& span) {
            return Tuning::Holds(trials, span.start_ns) ||
                   (span.length_ns() > kEpochNs && !NamedLikeStep(series.stem) &&
                    windows.Cuts(process.number, span));
          });
          if (!series.spans.empty()) AddSeries(counter, thread, std::move(series), of_operators);
        }
      }
    }
    tasks_ += counter.LaunchedBefore(kNever);
    if (BestRanges() != nullptr) return;
    if (const auto rule =
            RuleFromKernels(model, process, trials, windows.OffIn(process.number), nesting))
      by_kernels_.emplace_back(*rule, process.called_tasks);
  }

  std::optional<StepRule> Rule(const Job& job) const {
    if (const Candidate* best = BestRanges()) {
      return StepRule{std::string(WithoutNumber(job.Text(best->name))), best->stem, best->thread,
                      best->of_operators};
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
    int64_t tasks_before = 0;
    bool of_operators = false;
  };

  void AddSeries(const TaskCounter& counter, int64_t thread, Series series, bool of_operators) {
    const double inside = TasksInside(counter, series);
    // XLA names these after the function that it compiles, such as `train_step`.
    if (inside == 0 || Matches("xla*compil*", series.stem) || Matches("xlapass*", series.stem) ||
        Matches("*autotun*", series.stem) || IsSideProgram(counter, series)) {
      return;
    }
    const auto [known, is_new] =
        indexes_.try_emplace({thread, series.stem, of_operators}, candidates_.size());
    if (is_new) {
      candidates_.push_back(
          {.thread = thread,
           .name = series.name,
           .stem = std::move(series.stem),
           .tasks_before = tasks_ + counter.LaunchedBefore(series.spans[0].start_ns),
           .of_operators = of_operators});
    }
    Candidate& candidate = candidates_[known->second];
    // A long range may reach into several pieces.
    candidate.ranges +=
        std::ssize(series.spans) - (series.spans[0].start_ns == candidate.last_start_ns);
    candidate.last_start_ns = series.spans.back().start_ns;
    candidate.tasks += inside;
  }

  bool CouldBeSteps(const Candidate& each, double coverage) const {
    const bool repeats = each.ranges >= int64_t{kFewestRepeats};
    // However much set-up came before, they hold nearly all that follows.
    const bool covers_loop = repeats && coverage >= 0.15 &&
                             each.tasks >= 0.9 * static_cast<double>(tasks_ - each.tasks_before);
    // PyTorch's own `Optimizer.step` is only a part of a step, though it may launch most kernels.
    if (each.of_operators || each.stem.starts_with("optimizer.")) return covers_loop;
    return NamedLikeStep(each.stem) ? coverage >= 0.4 || covers_loop : coverage >= 0.7 && repeats;
  }

  const Candidate* BestRanges() const {
    const Candidate* best = nullptr;
    std::tuple<bool, bool, int64_t> best_score;
    for (const Candidate& each : candidates_) {
      const double coverage = each.tasks / static_cast<double>(tasks_);
      if (!CouldBeSteps(each, coverage)) continue;
      // A name that says so, then one that leaves little out, then the outermost.
      const std::tuple score(NamedLikeStep(each.stem), coverage > 0.8, -each.ranges);
      if (best == nullptr || score > best_score)
        std::tie(best, best_score) = std::pair(&each, score);
    }
    return best;
  }

  int64_t tasks_ = 0;
  std::vector<Candidate> candidates_;
  std::map<std::tuple<int64_t, std::string, bool>, size_t> indexes_;  // By thread, stem and kind.
  std::vector<std::pair<StepRule, int64_t>> by_kernels_;  // With the tasks of its piece.
};

// By process, from at most `most_pieces`, of which the first and last are those of the job.
std::map<int64_t, StepSurvey> Survey(Job& job, const Tuning& tuning, const CaptureWindows& windows,
                                     Nesting nesting, int64_t most_pieces) {
  std::map<int64_t, StepSurvey> surveys;
  const auto add = [&](const Model& model) {
    for (const Process& process : model.processes) {
      if (process.called_tasks == 0) continue;
      surveys[process.number].Add(model, process, tuning.TrialsIn(process.number), windows,
                                  nesting);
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

std::map<int64_t, StepRule> FindStepRules(Job& job, const Tuning& tuning,
                                          const CaptureWindows& windows, Nesting nesting) {
  std::map<int64_t, StepSurvey> surveys = Survey(job, tuning, windows, nesting, kSurveyedPieces);
  if (job.whole() == nullptr &&
      job.events().total() > kSurveyedPieces * job.limits().survey_events) {
    // A process that lived only for a while may have fallen between the pieces.
    bool missed = false;
    job.info().selection.Scan<store::ProcessRow>(store::kAllColumns, [&](const auto& row) {
      const auto found = surveys.find(row.process);
      missed |= found == surveys.end() || found->second.pieces < kSurveyedPieces / 2;
    });
    if (missed) surveys = Survey(job, tuning, windows, nesting, kNever);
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
  for (Series& series : SeriesIn(model, ranges->second, rule.of_operators)) {
    if (series.stem == rule.stem) return std::move(series.spans);
  }
  return {};
}

}  // namespace wg::model
