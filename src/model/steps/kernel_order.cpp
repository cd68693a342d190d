// Finds a loop in the order of a process's kernels.
#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "model/job/quantiles.h"
#include "model/operators/task_sites.h"
#include "model/steps/step_rules.h"
#include "model/steps/window_loops.h"

namespace wg::model {
namespace {

constexpr size_t kFewestPasses = 3;
constexpr size_t kFewestLoosePasses = 10;

// Tasks of one name that mark the passes of a loop: they come every `period` tasks, for most of the
// run. If the name occurs several times in a pass, only one of them is the marker.
struct Repetition {
  std::vector<uint32_t> markers;
  uint32_t period;
  uint32_t stride;
  uint32_t skipped;  // Tasks of the name before the first marker.
  // Several passes that vary in length may add up to about the same by chance.
  bool doubtful = false;
  bool has_most_time = false;  // Of all kernels.
};

// A loose search also takes passes that vary in length, and a loop with few of the tasks.
enum class Search : uint8_t { kStrict, kLoose };

// How many tasks before its marker a step begins, judged by where the host waits or pauses. The
// markers count from the process's task `first`.
std::optional<uint32_t> TasksBeforeMarker(const Process& process, uint32_t first,
                                          const Repetition& repetition) {
  constexpr size_t kProbes = 7;
  std::map<uint32_t, size_t> votes;
  const size_t probes = std::min(kProbes, repetition.markers.size() - 1);
  for (size_t probe = 0; probe < probes; ++probe) {
    const size_t marker = 1 + (2 * probe + 1) * (repetition.markers.size() - 1) / (2 * probes);
    const uint32_t to = first + repetition.markers[marker];
    std::tuple<bool, int64_t, uint32_t> clearest(false, 0, 0);
    auto notable =
        std::ranges::upper_bound(process.notable_calls, first + repetition.markers[marker - 1], {},
                                 &NotableCall::first_task);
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

class KernelOrder {
 public:
  // Of the tasks `called`, which are some of the process's. `sites` is filled when it is needed.
  KernelOrder(const Model& model, const Process& process, std::span<const Task> called,
              const TimeSpans& trials, std::vector<SiteId>& sites)
      : model_(model),
        process_(process),
        called_(called),
        first_(static_cast<uint32_t>(called.data() - process.tasks.data())),
        trials_(trials),
        sites_(sites) {
    KeyMap<1, uint32_t> counts;
    for (uint32_t i = 0; i < called_.size(); ++i) {
      if (IsTrial(i)) continue;
      counts[{called_[i].name}] += OpensCall(i);
      kernel_ns_ += KernelNs(i);
      // Uploads before the first kernel are set-up.
      if (called_[i].computes() && !std::exchange(has_kernels_, true)) tasks_ = 0;
      ++tasks_;
    }
    for (const auto& [name, count] : counts) {
      if (count >= kFewestPasses) rarest_.emplace_back(count, name[0]);
    }
    std::ranges::sort(rarest_, {}, [&](const auto& entry) {
      return std::pair(entry.first, model.Text(entry.second));
    });
  }

  std::optional<KernelLoop> Rule(Nesting nesting) const {
    std::vector<Repetition> repetitions = FindRepetitions();
    if (repetitions.empty()) return {};
    JoinLayers(repetitions);
    auto repetition = nesting == Nesting::kOutermost ? repetitions.end() - 1 : repetitions.begin();
    std::optional<uint32_t> lead_in;
    while (!(lead_in = TasksBeforeMarker(process_, first_, *repetition)) &&
           repetition + 1 != repetitions.end())
      ++repetition;
    const bool pauses = lead_in.has_value();
    if (!pauses) lead_in = CommonTasksBefore(*repetition);
    if (nesting == Nesting::kLikeliest) {
      if (auto finer = RuleForAllKinds(*repetition, *lead_in)) return KernelLoop{*finer, pauses};
    }
    StepRule rule = RuleOf(*repetition, *lead_in);
    if (model_.part.span.end_ns == kNever) rule.last_marker_ns = LastMarkerNs(*repetition);
    return KernelLoop{rule, pauses};
  }

 private:
  using Positions = std::vector<uint32_t>;

  bool IsTrial(uint32_t i) const { return Tuning::Holds(trials_, called_[i].call_start_ns); }
  // A step does not begin in the middle of a graph.
  bool OpensCall(uint32_t i) const { return i == 0 || called_[i - 1].call != called_[i].call; }
  double KernelNs(uint32_t i) const {
    return called_[i].computes() ? static_cast<double>(called_[i].duration_ns()) : 0;
  }

  // In the order of `names`.
  std::vector<Positions> PositionsOf(const std::vector<uint32_t>& names) const {
    KeyMap<1, size_t> indexes;
    for (size_t i = 0; i < names.size(); ++i) indexes[{names[i]}] = i;
    std::vector<Positions> positions(names.size());
    for (uint32_t i = 0; i < called_.size() && !names.empty(); ++i) {
      const auto found = indexes.find({called_[i].name});
      if (found != indexes.end() && OpensCall(i) && !IsTrial(i)) {
        positions[found->second].push_back(i);
      }
    }
    return positions;
  }

  // Set-up repeats itself too, but the program's real work comes outside it.
  bool IsMainLoop(Repetition& repetition, Search search) const {
    const uint32_t first = repetition.markers.front();
    const auto end = static_cast<uint32_t>(
        std::min(size_t{repetition.markers.back()} + repetition.period, called_.size()));
    double before_ns = 0, after_ns = 0;
    for (uint32_t i = 0; i < first; ++i) before_ns += IsTrial(i) ? 0 : KernelNs(i);
    for (uint32_t i = end; i < called_.size(); ++i) after_ns += IsTrial(i) ? 0 : KernelNs(i);
    const auto loop_ns =
        static_cast<double>(called_[end - 1].end_ns) - static_cast<double>(called_[first].start_ns);
    const size_t middle = repetition.markers.size() / 2;
    const auto pass = called_.subspan(repetition.markers[middle - 1],
                                      repetition.markers[middle] - repetition.markers[middle - 1]);
    // A pass that is far longer than the others holds the rest of an outer loop.
    double between_ns = 0;
    const Positions& markers = repetition.markers;
    for (size_t i = 1; i < markers.size(); ++i) {
      if (markers[i] - markers[i - 1] <= 3 * repetition.period) continue;
      for (uint32_t task = markers[i - 1]; task < markers[i]; ++task)
        between_ns += IsTrial(task) ? 0 : KernelNs(task);
    }
    repetition.has_most_time = 2 * (before_ns + between_ns + after_ns) <= kernel_ns_;
    if (has_kernels_ && std::ranges::none_of(pass, &Task::computes)) {
      return after_ns + between_ns == 0 && before_ns <= loop_ns;
    }
    if (search == Search::kLoose) return repetition.has_most_time;
    return after_ns <= loop_ns && before_ns <= 10 * loop_ns;
  }

  std::optional<Repetition> RepetitionOf(const Positions& places, Search search) const {
    constexpr size_t kLongestStride = 8;
    const bool loose = search == Search::kLoose;
    const size_t fewest = loose ? kFewestLoosePasses : kFewestPasses;
    for (uint32_t stride = 1; stride <= (loose ? 1 : kLongestStride); ++stride) {
      Repetition repetition{{}, 0, stride, static_cast<uint32_t>((places.size() - 1) % stride)};
      Positions& markers = repetition.markers;
      Quantiles distances;
      for (size_t i = repetition.skipped; i < places.size(); i += stride) {
        if (!markers.empty()) distances.Add(places[i] - markers.back());
        markers.push_back(places[i]);
      }
      if (markers.size() < fewest) break;
      const int64_t period = distances.Median(0), slack = period / (loose ? 3 : 20);
      size_t even = 1, exact = 1;
      for (size_t i = 1; i < markers.size(); ++i) {
        even += std::abs(markers[i] - markers[i - 1] - period) <= slack;
        exact += markers[i] - markers[i - 1] == period;
      }
      repetition.doubtful = stride > 1 && 4 * exact < 3 * markers.size();
      repetition.period = static_cast<uint32_t>(period);
      if (even >= fewest && 4 * even >= 3 * markers.size() &&
          (loose ? 4 : 2) * even * period >= tasks_) {
        if (IsMainLoop(repetition, search)) return repetition;
        break;
      }
    }
    return std::nullopt;
  }

  std::vector<Repetition> FindRepetitions() const {
    constexpr size_t kMostNames = 32, kMostAlike = 2;
    std::vector<uint32_t> chosen;
    for (size_t i = 0; i < rarest_.size() && chosen.size() < kMostNames; ++i) {
      if (i >= kMostAlike && rarest_[i - kMostAlike].first == rarest_[i].first) continue;
      chosen.push_back(rarest_[i].second);
    }
    const std::vector<Positions> positions = PositionsOf(chosen);
    std::vector<Repetition> repetitions;
    // Of loops that follow one another, the main one has most of the kernels' time.
    const auto is_clear = [](const Repetition& each) {
      return each.has_most_time && !each.doubtful;
    };
    const auto pauses = [&](const Repetition& each) {
      return is_clear(each) && TasksBeforeMarker(process_, first_, each).has_value();
    };
    for (const Positions& places : positions) {
      if (auto found = RepetitionOf(places, Search::kStrict))
        repetitions.push_back(std::move(*found));
    }
    // A regular loop in which the host never pauses may be the inner one of a loop that varies.
    if (std::ranges::none_of(repetitions, pauses)) {
      const bool has_loop = std::ranges::any_of(repetitions, is_clear);
      for (const Positions& places : positions) {
        auto found = RepetitionOf(places, Search::kLoose);
        if (found && (!has_loop || pauses(*found))) repetitions.push_back(std::move(*found));
      }
    }
    if (std::ranges::any_of(repetitions, is_clear))
      std::erase_if(repetitions, std::not_fn(is_clear));
    std::ranges::stable_sort(repetitions, {}, &Repetition::period);
    // A kernel that set-up also launches may look regular only at every few passes.
    for (size_t i = 0; i < repetitions.size(); ++i) {
      const uint32_t period = repetitions[i].period;
      std::erase_if(repetitions, [&](const Repetition& each) { return IsMultiple(each, period); });
    }
    return repetitions;
  }

  // Whether its pass is nothing but several passes of that period.
  bool IsMultiple(const Repetition& repetition, uint32_t period) const {
    if (repetition.period <= period || repetition.period % period != 0) return false;
    const size_t middle = repetition.markers.size() / 2;
    for (uint32_t i = repetition.markers[middle - 1] + period; i < repetition.markers[middle];
         ++i) {
      if (called_[i].name != called_[i - period].name) return false;
    }
    return true;
  }

  // After how many passes the same nn.Modules and lines come again. More than one means that a pass
  // is a layer, or one of several like statements.
  size_t PassesPerRound(const Repetition& repetition, std::span<const SiteId> sites) const {
    constexpr size_t kMostLayers = 256;
    const Sites& known = model_.places.task_sites().sites();
    const Positions& markers = repetition.markers;
    std::vector<size_t> passes;  // Their hashes, from the middle of the run.
    for (size_t i = markers.size() / 3; i + 1 < markers.size() && passes.size() < 4 * kMostLayers;
         ++i) {
      size_t& hash = passes.emplace_back();
      for (uint32_t task = markers[i]; task < markers[i + 1]; ++task) {
        const Site& site = known[sites[task]];
        const StackFrame* own = known.stacks().OwnFrame(site.process, site.stack);
        hash = KeyHash()(
            Key<3>{static_cast<int64_t>(hash), site.module, own != nullptr ? own->line : 0});
      }
    }
    for (size_t round = 1; round <= std::min(kMostLayers, passes.size() / 2); ++round) {
      size_t same = 0;
      for (size_t i = round; i < passes.size(); ++i) same += passes[i] == passes[i - round];
      if (2 * same > passes.size() - round) return round;
    }
    return 1;
  }

  // Where modules or lines show that a period is a layer, a whole round of the layers takes its
  // place.
  void JoinLayers(std::vector<Repetition>& repetitions) const {
    if (!model_.places.has_stacks()) return;
    if (sites_.empty()) sites_ = model_.places.task_sites().Of(process_);
    const auto sites = std::span<const SiteId>(sites_).subspan(first_);
    const Repetition shortest = repetitions[0];
    std::erase_if(repetitions,
                  [&](const Repetition& each) { return PassesPerRound(each, sites) > 1; });
    if (!repetitions.empty()) return;
    const size_t round = PassesPerRound(shortest, sites);
    Repetition& joined = repetitions.emplace_back(shortest);
    if (shortest.stride > 1) return;  // Its passes need not fit a round.
    joined.markers.clear();
    for (size_t i = 0; i < shortest.markers.size(); i += round)
      joined.markers.push_back(shortest.markers[i]);
    joined.stride = round;
    joined.period = joined.markers.end()[-1] - joined.markers.end()[-2];
  }

  // The code after the loop may launch the marker once or twice more.
  int64_t LastMarkerNs(const Repetition& repetition) const {
    constexpr size_t kMostStrays = 2;
    const Positions& markers = repetition.markers;
    const int64_t period = repetition.period;
    for (size_t last = markers.size() - 1;
         last >= kFewestPasses && last + 1 + kMostStrays >= markers.size(); --last) {
      if (std::abs(markers[last] - markers[last - 1] - period) <= period / 3) {
        return last + 1 == markers.size() ? kNever : called_[markers[last]].call_start_ns;
      }
    }
    return kNever;
  }

  // How many tasks before the first marker are the same as before the second.
  uint32_t CommonTasksBefore(const Repetition& repetition) const {
    const Positions& markers = repetition.markers;
    uint32_t count = 0;
    while (count + 1 < repetition.period && count < markers[0] &&
           called_[markers[0] - count - 1].name == called_[markers[1] - count - 1].name) {
      ++count;
    }
    return count;
  }

  StepRule RuleOf(const Repetition& repetition, uint32_t lead_in) const {
    const Positions& markers = repetition.markers;
    const Task& first = called_[markers[0]];
    size_t pass = markers.size() / 2;
    while (pass + 1 < markers.size() && markers[pass] - markers[pass - 1] != repetition.period)
      ++pass;
    std::vector<uint32_t> pattern;
    for (uint32_t i = markers[pass - 1]; i < markers[pass]; ++i) pattern.push_back(called_[i].name);
    return {.marker = first.name,
            .stride = repetition.stride,
            .skipped = repetition.skipped,
            .anchor_ns = process_.began_earlier ? first.call_start_ns : kNever,
            .lead_in = lead_in,
            .first_lead_in = lead_in,
            .period = repetition.period,
            .pattern = std::move(pattern)};
  }

  // Whether `places` mark the same passes, and others of some size. Before the loop there may be
  // one, such as a prefill, if `may_lead`.
  static bool MarksMoreSteps(const Repetition& known, const Positions& places, uint32_t loop_start,
                             bool may_lead) {
    const int64_t period = known.period;
    const auto count_even = [&](const Positions& markers) {
      size_t even = 0;
      for (size_t i = 1; i < markers.size(); ++i) {
        even += std::abs(markers[i] - markers[i - 1] - period) <= period / 20;
      }
      return even;
    };
    for (size_t i = 1; i < places.size(); ++i) {
      if (places[i] - places[i - 1] < std::max<int64_t>(period / 10, 2)) return false;
    }
    if (count_even(places) < count_even(known.markers)) return false;
    const auto earlier = std::ranges::lower_bound(places, loop_start) - places.begin();
    const bool leads =
        may_lead && earlier == 1 && std::abs(places[1] - places[0] - period) <= period / 4;
    return std::ssize(places) - earlier > std::ssize(known.markers) + 1 || leads;
  }

  // A first step of another kind may be somewhat longer. It begins where the host last paused.
  uint32_t FirstLeadIn(uint32_t marker, uint32_t usual, uint32_t period) const {
    if (marker <= usual) return usual;
    const std::vector<NotableCall>& notables = process_.notable_calls;
    const auto next =
        std::ranges::upper_bound(notables, first_ + marker - usual, {}, &NotableCall::first_task);
    const uint32_t lead_in =
        first_ + marker - std::max(first_, next == notables.begin() ? 0 : next[-1].first_task);
    return lead_in <= usual + period / 3 ? lead_in : usual;
  }

  // The marker may belong to one kind of step only, such as decoding or training. Then another,
  // which every kind has once, cuts the loop more finely. The nearer it is to a step's start or
  // end, the less the kinds can differ in between.
  std::optional<StepRule> RuleForAllKinds(const Repetition& known, uint32_t lead_in) const {
    constexpr size_t kMostNames = 64;
    const Positions& markers = known.markers;
    const uint32_t period = known.period;
    size_t pass = markers.size() / 2;
    while (pass < markers.size() && markers[pass] - markers[pass - 1] != period) ++pass;
    if (pass == markers.size() || markers[pass] < lead_in) return std::nullopt;
    const uint32_t start = markers[pass] - lead_in;

    KeyMap<1, uint32_t> in_pass;
    for (uint32_t i = markers[pass - 1]; i < markers[pass]; ++i) ++in_pass[{called_[i].name}];
    std::vector<uint32_t> names;
    for (const auto& [count, name] : rarest_) {
      const auto found = in_pass.find({name});
      if (count > markers.size() && found != in_pass.end() && found->second == 1 &&
          names.size() < kMostNames) {
        names.push_back(name);
      }
    }
    // Set-up is no step, unless it runs much the same kernels.
    const uint32_t loop_start = markers[0] - std::min(markers[0], lead_in);
    uint32_t familiar = 0;
    for (uint32_t i = loop_start - std::min(loop_start, period); i < loop_start; ++i) {
      familiar += in_pass.contains({called_[i].name});
    }
    const bool may_lead = 2 * familiar >= period;
    // A name may come twice in the other kind, or in set-up. Most will agree on the right count.
    std::vector<Positions> positions = PositionsOf(names);
    std::erase_if(positions, [&](const Positions& places) {
      return !MarksMoreSteps(known, places, loop_start, may_lead);
    });
    std::map<size_t, int64_t> votes;
    for (const Positions& places : positions) ++votes[places.size()];
    std::optional<StepRule> best;
    std::pair<int64_t, int64_t> best_score(0, 0);
    for (Positions& places : positions) {
      const auto next = std::ranges::lower_bound(places, start);
      if (next == places.end() || *next - start >= period) continue;
      const uint32_t before = *next - start, after = period - before;
      const std::pair score(votes[places.size()], -int64_t{std::min(before, after)});
      if (score <= best_score) continue;
      best_score = score;
      const uint32_t first_lead_in = FirstLeadIn(places[0], before, period);
      best = RuleOf({std::move(places), period, 1, 0}, before);
      best->first_lead_in = first_lead_in;
      if (after < before) best->lead_out = after;
    }
    return best;
  }

  const Model& model_;
  const Process& process_;
  std::span<const Task> called_;
  uint32_t first_;  // Of those, among the process's tasks.
  const TimeSpans& trials_;
  std::vector<SiteId>& sites_;
  std::vector<std::pair<uint32_t, uint32_t>> rarest_;  // Counts and names.
  // These leave out the trials.
  size_t tasks_ = 0;
  double kernel_ns_ = 0;
  bool has_kernels_ = false;
};

}  // namespace

std::optional<StepRule> RuleFromKernels(const Model& model, const Process& process,
                                        const TimeSpans& trials, const TimeSpans& capture_off,
                                        Nesting nesting) {
  std::vector<SiteId> sites;
  return RuleOfWindows(process.called(), capture_off, [&](std::span<const Task> called) {
    return KernelOrder(model, process, called, trials, sites).Rule(nesting);
  });
}

}  // namespace wg::model
