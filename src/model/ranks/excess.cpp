#include "model/ranks/excess.h"

#include <algorithm>

namespace wg::model {
namespace {

// One place has "most" of an excess from this share on.
constexpr double kMostShare = 0.4;
// A gap is part of the excess if less than this much of its kind would remain.
constexpr double kLargestFactor = 0.8;
constexpr int64_t kSlices = 32;  // Of a gap, when it is shared out among ranges.

// Ranks run the same program, so a call is known by its name and by the work that follows.
Key<2> KindOfCall(const Process& process, const ApiCall& call, uint32_t next_task) {
  return {call.name, next_task < process.called_tasks ? process.tasks[next_task].name : 0};
}
Key<2> KindOfTask(const Task& task) { return {task.name, 0}; }

template <class Visit>
void ForEachCall(const Process& process, const Leg& leg, Visit visit) {
  for (uint32_t index = leg.first_call, task = leg.first_task; index < leg.end_call; ++index) {
    while (task < process.called_tasks && process.tasks[task].call < index) ++task;
    visit(index, KindOfCall(process, process.calls[index], task));
  }
}

// Of the rank's own legs, and of the usual ones.
struct Sides {
  void Add(bool is_own, double amount) { (is_own ? own : usual) += amount; }
  double excess() const { return own - usual; }

  double own = 0, usual = 0;
};

class ExcessFinder {
 public:
  ExcessFinder(const Model& model, const OwnTimes& times, const LateRank& rank)
      : model_(model), times_(times), excess_{&rank} {}

  Excess Run() {
    const bool on_host = excess_.rank->on_host;
    ForEachLeg([&](const Leg& leg, bool is_own) {
      on_host ? AddCalls(leg, is_own) : AddTasks(leg, is_own);
    });
    SetFactors();
    if (on_host) ForEachLeg([&](const Leg& leg, bool is_own) { PlaceHostTime(leg, is_own); });
    const auto most = std::ranges::max_element(
        places_, {}, [](const auto& each) { return each.second.excess(); });
    if (most != places_.end() && total_.excess() > 0) {
      excess_.place_share = std::min(most->second.excess() / total_.excess(), 1.0);
      if (excess_.place_share >= kMostShare) excess_.place = most->first;
    }
    if (!on_host) JudgeWork();
    excess_.before_place = follows_[excess_.place] > 0;
    const auto example = examples_.find(excess_.place);
    const LateRank::Comparison& middle = excess_.rank->legs[excess_.rank->legs.size() / 2];
    const Process& process = model_.processes[middle.own.process];
    excess_.example = example != examples_.end()
                          ? example->second
                          : TimeSpan{process.calls[middle.own.first_call - 1].start_ns,
                                     process.calls[middle.own.end_call - 1].end_ns};
    excess_.device = DeviceOf(middle.own);
    excess_.usual_device = DeviceOf(middle.usual);
    return std::move(excess_);
  }

 private:
  template <class Visit>
  void ForEachLeg(Visit visit) const {
    for (const LateRank::Comparison& legs : excess_.rank->legs) {
      visit(legs.own, true);
      visit(legs.usual, false);
    }
  }

  int64_t DeviceOf(const Leg& leg) const {
    const Process& process = model_.processes[leg.process];
    return leg.first_task < process.tasks.size()
               ? process.streams[process.tasks[leg.first_task].stream].device
               : kNull;
  }

  void AddCalls(const Leg& leg, bool is_own) {
    const Process& process = model_.processes[leg.process];
    ForEachCall(process, leg, [&](uint32_t index, const Key<2>& kind) {
      kinds_[kind].Add(is_own,
                       static_cast<double>(OwnTimes::OfCall(process, process.calls[index])));
    });
  }

  void AddTasks(const Leg& leg, bool is_own) {
    const Process& process = model_.processes[leg.process];
    for (const Task& task :
         process.called().subspan(leg.first_task, leg.end_task - leg.first_task)) {
      const auto time_ns = static_cast<double>(times_.OfTask(leg.process, task));
      if (time_ns == 0) continue;
      kinds_[KindOfTask(task)].Add(is_own, time_ns);
      sizes_[KindOfTask(task)].Add(is_own, std::max(task.size, 1.0F));
      Charge(process.calls[task.call].place, is_own, time_ns, {task.start_ns, task.end_ns});
    }
  }

  void Charge(PlaceId place, bool is_own, double time_ns, TimeSpan span) {
    places_[place].Add(is_own, time_ns);
    if (!is_own || place == kNowhere) return;
    follows_[place] -= time_ns;
    TimeSpan& example = examples_.try_emplace(place, span).first->second;
    if (span.length_ns() > 2 * example.length_ns()) example = span;
  }

  // Noise makes some kinds longer and others shorter. Only the net excess is taken away.
  void SetFactors() {
    double gross_ns = 0;
    for (const auto& [kind, sides] : kinds_) {
      total_.own += sides.own;
      total_.usual += sides.usual;
      gross_ns += std::max(sides.excess(), 0.0);
    }
    excess_.slowdown = total_.own / std::max(total_.usual, 1.0);
    for (const auto& [kind, sides] : kinds_) {
      if (sides.excess() > 0 && total_.excess() > 0)
        excess_.factors[kind] = 1 - sides.excess() * total_.excess() / gross_ns / sides.own;
    }
  }

  // A gap may hold work that all ranks do, and the late rank's extra work too. CPU samples tell the
  // two apart.
  void PlaceHostTime(const Leg& leg, bool is_own) {
    const Process& process = model_.processes[leg.process];
    ForEachCall(process, leg, [&](uint32_t index, const Key<2>& kind) {
      const auto factor = excess_.factors.find(kind);
      const ApiCall& call = process.calls[index];
      const int64_t own_ns = OwnTimes::OfCall(process, call);
      if (factor == excess_.factors.end() || factor->second > kLargestFactor ||
          own_ns <= process.typical.long_gap_ns)
        return;
      const TimeSpan gap{call.start_ns - std::clamp<int64_t>(process.GapBefore(call), 0, own_ns),
                         call.start_ns};
      Charge(call.place, is_own, static_cast<double>(own_ns - gap.length_ns()),
             {call.start_ns, call.end_ns});
      if (gap.length_ns() <= process.typical.long_gap_ns) return;
      if (is_own) excess_.gaps.emplace_back(leg.process, index);
      HostActivity::Votes votes;
      process.host.Vote(process.CallerId(call.thread), gap, votes);
      int64_t seen_ns = 0;
      for (const auto& [place, time_ns] : votes) AddTo(seen_ns, time_ns);
      if (seen_ns < gap.length_ns() / 2) {
        const GapPlace found = model_.PlaceOfGap(process, call, gap.start_ns);
        // It counts twice, since all that is charged is taken off.
        if (is_own && found.follows) follows_[found.id] += 2 * static_cast<double>(gap.length_ns());
        votes = model_.places[found.id].kind == Place::Kind::kCode
                    ? HostActivity::Votes{{found.id, kSlices}}
                    : RangesIn(process, call, gap, found.id);
        seen_ns = kSlices;
      }
      for (const auto& [place, time_ns] : votes)
        Charge(place, is_own, Ratio(time_ns, seen_ns) * static_cast<double>(gap.length_ns()), gap);
    });
  }

  // Where there are no samples, the ranges within a gap do that.
  HostActivity::Votes RangesIn(const Process& process, const ApiCall& call, TimeSpan gap,
                               PlaceId otherwise) const {
    HostActivity::Votes votes;
    const int64_t slice_ns = gap.length_ns() / kSlices;
    for (int64_t i = 0, from_ns = gap.start_ns; i < kSlices; ++i, from_ns += slice_ns) {
      const PlaceId place = model_.places.During(process.host, process.CallerId(call.thread),
                                                 {from_ns, from_ns + slice_ns});
      ++votes[place != kNowhere ? place : otherwise];
    }
    return votes;
  }

  // A slower GPU runs the same launches, and most of their time is slower.
  void JudgeWork() {
    double of_more_work_ns = 0, slowed_ns = 0, most_ns = 0;
    for (const auto& [kind, sides] : kinds_) {
      if (sizes_[kind].own > 1.01 * sizes_[kind].usual) of_more_work_ns += sides.excess();
      if (sides.excess() >= (excess_.slowdown - 1) / 3 * sides.usual) slowed_ns += sides.usual;
      if (sides.excess() <= most_ns) continue;
      most_ns = sides.excess();
      excess_.kernel = static_cast<uint32_t>(kind[0]);
    }
    excess_.same_work = of_more_work_ns < total_.excess() / 2 && slowed_ns >= total_.usual / 2;
    if (excess_.same_work) excess_.place = kNowhere;
  }

  const Model& model_;
  const OwnTimes& times_;
  Excess excess_;
  KeyMap<2, Sides> kinds_, sizes_;
  Sides total_;
  std::map<PlaceId, Sides> places_;
  std::map<PlaceId, TimeSpan> examples_;
  std::map<PlaceId, double> follows_;  // Above 0 if it is mostly just the place of the next call.
};

}  // namespace

Excess ExcessOf(const Model& model, const OwnTimes& times, const LateRank& rank) {
  return ExcessFinder(model, times, rank).Run();
}

void RemoveExcess::Begin(size_t process) {
  process_ = &model_.processes[process];
  const auto found = excesses_.find(process_->number);
  if (found == excesses_.end()) return;
  excess_ = found->second;
  legs_ = std::ranges::equal_range(
      excess_->rank->legs, process, {},
      [](const LateRank::Comparison& legs) -> size_t { return legs.own.process; });
}

double RemoveExcess::FactorOf(const Key<2>& kind) const {
  const auto found = excess_->factors.find(kind);
  return found != excess_->factors.end() ? found->second : 1;
}

void RemoveExcess::EditCall(uint32_t index, const ApiCall& call, CallPlan& plan) {
  if (excess_ == nullptr || !excess_->rank->on_host) return;
  while (!legs_.empty() && index >= legs_[0].own.end_call) legs_ = legs_.subspan(1);
  if (legs_.empty() || index < legs_[0].own.first_call) return;
  const double factor = FactorOf(KindOfCall(*process_, call, next_task_));
  plan.gap_ns = static_cast<int64_t>(static_cast<double>(plan.gap_ns) * factor);
  if (!plan.waits && !plan.blocking && !call.is_sync() && !call.of_mpi)
    plan.own_ns = static_cast<int64_t>(static_cast<double>(plan.own_ns) * factor);
}

void RemoveExcess::EditTask(uint32_t index, const Task& task, TaskPlan& plan) {
  next_task_ = index + 1;
  if (excess_ == nullptr || excess_->rank->on_host) return;
  while (!legs_.empty() && index >= legs_[0].own.end_task) legs_ = legs_.subspan(1);
  if (legs_.empty() || index < legs_[0].own.first_task) return;
  plan.duration_ns =
      static_cast<int64_t>(static_cast<double>(plan.duration_ns) * FactorOf(KindOfTask(task)));
}

}  // namespace wg::model
