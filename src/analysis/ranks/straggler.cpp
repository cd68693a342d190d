// Ranks that hold up the job. Those with one cause are mended together, since the job gains nothing
// while one of them remains.
#include <fmt/core.h>

#include <map>

#include "analysis/explain/words.h"
#include "analysis/ranks/names.h"
#include "analysis/ranks/straggler_cause.h"
#include "analysis/table/units.h"

namespace wg::analysis::explain {
namespace {

// The job must gain this part of its steady time. Less is within the jitter of a healthy one.
constexpr int64_t kStragglerPart = 20;
constexpr size_t kMostCauses = 4;
// A rank that is late in this share of the steps is late steadily.
constexpr double kSteadyShare = 0.75;

// The ranks with one cause, the worst first.
struct Stragglers {
  std::vector<const Excess*> ranks;
  double excess_ns = 0;
};

std::vector<Stragglers> ByCause(const std::vector<Excess>& excesses) {
  std::map<std::tuple<bool, PlaceId, bool>, Stragglers> causes;
  for (const Excess& excess : excesses) {
    Stragglers& stragglers = causes[{excess.rank->on_host, excess.place, excess.same_work}];
    stragglers.ranks.push_back(&excess);
    stragglers.excess_ns += excess.rank->excess_ns;
  }
  std::vector<Stragglers> all;
  for (auto& [cause, stragglers] : causes) {
    std::ranges::stable_sort(stragglers.ranks, std::greater(),
                             [](const Excess* each) { return each->rank->excess_ns; });
    all.push_back(std::move(stragglers));
  }
  std::ranges::stable_sort(all, std::greater(), &Stragglers::excess_ns);
  return all;
}

// In how many steps a rank was late. With no steps, how often.
double TimesLate(const AdviceContext& context, const LateRank& rank) {
  double count = 0;
  int64_t last = kNull;
  for (const LateRank::Comparison& legs : rank.legs) {
    const Process& process = context.model.processes[legs.own.process];
    const int64_t call_ns = process.calls[legs.own.end_call - 1].start_ns;
    const int64_t step = context.loop == nullptr
                             ? call_ns
                             : static_cast<int64_t>(context.loop->steps.PartitionPoint(
                                   [&](const Step& each) { return each.launch_ns <= call_ns; }));
    if (std::exchange(last, step) != step) count += process.weight;
  }
  return count;
}

struct Pattern {
  std::vector<int64_t> processes;
  bool moves = false;
  double times = 0;  // That the worst rank was late; if it moves, that any was.
  std::string text;  // "rank 1 is late in every step"
};

Pattern PatternOf(const AdviceContext& context, const RankNames& names,
                  const Stragglers& stragglers) {
  const LateRank& worst = *stragglers.ranks[0]->rank;
  Pattern pattern{.times = TimesLate(context, worst)};
  double all_times = 0;
  for (const Excess* each : stragglers.ranks) all_times += TimesLate(context, *each->rank);
  const double steps =
      context.loop != nullptr ? static_cast<double>(context.loop->steady_steps) : all_times;
  const bool is_steady = pattern.times >= kSteadyShare * steps;
  pattern.moves = !is_steady && worst.excess_ns < kSteadyShare * stragglers.excess_ns;
  for (const Excess* each : stragglers.ranks) {
    if (pattern.moves || each->rank->excess_ns >= worst.excess_ns / 2)
      pattern.processes.push_back(each->rank->process);
  }
  const std::string who = names.Of(pattern.processes);
  const auto count = std::llround(pattern.times);
  if (pattern.moves) {
    pattern.text = fmt::format("the late rank changes from step to step, among {}", who);
    pattern.times = all_times;
  } else {
    pattern.text = fmt::format(
        "{} {} late {}", who, pattern.processes.size() > 1 ? "are" : "is",
        context.loop == nullptr ? "at " + Counted(count, "collective")
        : is_steady ? pattern.times >= 0.95 * steps - 1 ? "in every step" : "in most steps"
                    : fmt::format("in {} of {}", FormatCount(count),
                                  Counted(context.loop->steady_steps, "step")));
  }
  return pattern;
}

struct Gain {
  int64_t saving_ns;
  std::string_view caveat;
};

// A replay takes a wait that it cannot match for a transfer, and that hides the gain. What is left
// is a bound: no more than a steady straggler's excess, nor than the waits that it is seen to
// cause.
int64_t MostGainNs(const AdviceContext& context, const Stragglers& stragglers) {
  const LateRank& worst = *stragglers.ranks[0]->rank;
  const auto caused = context.communication.caused_ns.find(worst.process);
  const bool is_steady =
      context.loop != nullptr &&
      TimesLate(context, worst) >= kSteadyShare * static_cast<double>(context.loop->steady_steps);
  if (!is_steady || caused == context.communication.caused_ns.end()) return 0;
  return std::llround(std::min(worst.excess_ns, caused->second));
}

// What the job gains if each cause is mended.
std::vector<Gain> GainsOf(const AdviceContext& context, const std::vector<Stragglers>& causes,
                          int64_t least_ns) {
  const auto saving_of = [&](auto is_mended) {
    RemoveExcess::Excesses by_process;
    for (size_t i = 0; i < causes.size(); ++i) {
      if (!is_mended(i)) continue;
      for (const Excess* each : causes[i].ranks) by_process.emplace(each->rank->process, each);
    }
    return context.Saving(RemoveExcess(context.model, by_process));
  };
  std::vector<Gain> gains;
  int64_t most_ns = 0;
  for (size_t i = 0; i < causes.size(); ++i) {
    gains.push_back({saving_of([&](size_t each) { return each == i; })});
    most_ns = std::max(most_ns, gains[i].saving_ns);
  }
  const auto is_small = [&](const Gain& gain) { return gain.saving_ns < least_ns; };
  // Two stragglers with different causes hide each other: either alone still holds up the job.
  if (causes.size() > 1 && std::ranges::any_of(gains, is_small)) {
    const int64_t together_ns = saving_of([](size_t) { return true; });
    for (size_t i = 0; i < causes.size() && together_ns - most_ns >= least_ns; ++i) {
      if (!is_small(gains[i])) continue;
      gains[i] = {together_ns - saving_of([&](size_t each) { return each != i; }),
                  " Another rank is as late, so the job gains only when both are mended."};
    }
  }
  if (context.communication.has_unknown_groups && !causes.empty() &&
      std::ranges::all_of(gains, is_small)) {
    const int64_t bound_ns = MostGainNs(context, causes[0]);
    if (bound_ns >= 2 * least_ns) {
      gains[0] = {bound_ns,
                  " The trace does not say which ranks each collective joins, so the saving is "
                  "the most to gain."};
    }
  }
  return gains;
}

Advice AdviceOn(const AdviceContext& context, const Stragglers& stragglers, int64_t saving_ns) {
  const Model& model = context.model;
  const RankNames names(model.selection.trace());
  const Excess& worst = *stragglers.ranks[0];
  const Pattern pattern = PatternOf(context, names, stragglers);
  const StragglerCause cause = CauseOf(context, worst);
  Advice advice{
      .kind = "straggler",
      .on_host = worst.rank->on_host,
      .title = fmt::format("{} {}", cause.action,
                           pattern.moves ? "whichever rank is late" : names.Of(pattern.processes)),
      .fix = std::string(cause.fix),
      .saving_ns = saving_ns,
      .place = model.places[worst.place],
      .before_place = worst.before_place,
      .count = std::llround(pattern.times),
      .instance = worst.example,
      .device = worst.device,
      .process = worst.rank->process,
      .kernel = worst.same_work ? "" : std::string(model.Text(worst.kernel))};
  if (!pattern.moves) advice.only_process = worst.rank->process;
  advice.is_input = cause.is_input;
  const std::string place = advice.before_place && !advice.place.Phrase().empty()
                                ? " before " + advice.place.text
                                : advice.place.Phrase();
  advice.finding = fmt::format("{}, because of {}{}", pattern.text, cause.what, place);
  const double excess_ns =
      (pattern.moves ? stragglers.excess_ns : worst.rank->excess_ns) / std::max(pattern.times, 1.0);
  const std::string_view host = names.HostOf(worst.rank->process);
  const int64_t ranks = std::ssize(context.communication.ranks);
  advice.evidence = fmt::format(
      "{}. Each time it needs {} more than its peers on {}{}.{}{} The others wait for it, so each "
      "of the "
      "{} loses that time: {} of GPU time in this run.{}",
      Capitalised(pattern.text), FormatDuration(std::llround(excess_ns)),
      advice.on_host ? "the host" : "the GPU",
      place.empty() ? "" : fmt::format(", {} of that{}", Percent(worst.place_share), place),
      cause.evidence,
      names.has_many_hosts() && !host.empty() && !pattern.moves
          ? fmt::format(" It runs on {}.", host)
          : "",
      Counted(ranks, "rank"), FormatDuration(Clamped(WideSum{saving_ns} * ranks)),
      context.communication.missing_ranks.empty()
          ? ""
          : " A rank with no file may be as late, so the saving is the most to gain.");
  return advice;
}

}  // namespace

void AdviseOnStragglers(const AdviceContext& context, std::vector<Advice>& all) {
  const Model& model = context.model;
  if (model.meetings.empty() || context.baseline.span.empty()) return;
  const int64_t least_ns = std::max(context.least_ns, context.steady_ns / kStragglerPart);
  constexpr int64_t kShortestDelayNs = 200'000, kUsualSteps = 50;
  const int64_t step_ns =
      context.steady_ns / (context.loop != nullptr ? context.loop->steady_steps : kUsualSteps);
  const OwnTimes times(model);
  const std::vector<LateRank> late =
      FindLateRanks(model, times, context.focus,
                    {std::max(kShortestDelayNs, step_ns / kStragglerPart), least_ns / 2});
  std::vector<Excess> excesses;
  excesses.reserve(late.size());
  for (const LateRank& rank : late) excesses.push_back(ExcessOf(model, times, rank));
  std::vector<Stragglers> causes = ByCause(excesses);
  std::erase_if(causes, [&](const Stragglers& each) {
    return each.excess_ns < static_cast<double>(least_ns) / 2;
  });
  causes.resize(std::min(causes.size(), kMostCauses));
  const std::vector<Gain> gains = GainsOf(context, causes, least_ns);
  for (size_t i = 0; i < causes.size(); ++i) {
    const Stragglers& stragglers = causes[i];
    const int64_t saving_ns = gains[i].saving_ns;
    if (saving_ns < least_ns) continue;
    Advice advice = AdviceOn(context, stragglers, saving_ns);
    advice.evidence += gains[i].caveat;
    // With neither a rank nor a line to name, this is only jitter, unless it is very large.
    const bool is_vague = advice.only_process == kNull && stragglers.ranks[0]->place == kNowhere;
    if (!is_vague || saving_ns >= 3 * least_ns) all.push_back(std::move(advice));
  }
}

}  // namespace wg::analysis::explain
