#include "model/ranks/late_ranks.h"

#include <algorithm>
#include <array>

#include "model/replay/parts.h"
#include "store/scan.h"

namespace wg::model {
namespace {

enum Side : uint8_t { kHost, kGpu };
constexpr std::array kSides = {kHost, kGpu};
// A leg stands out if it exceeds the usual one by this share. Hosts vary more than GPUs do.
constexpr std::array kOutlierShares = {0.15, 0.1};

// How far a process had got when it reached a seat.
struct Progress {
  uint32_t call = kNone, task = 0;
  uint32_t unobserved_gaps = 0;
  // Whether a leg from here, or to here, is in focus. That into the first steady step holds the
  // step's input.
  bool may_begin = false, may_end = false;
  std::array<int64_t, 2> own_ns{};
};

void NoteProgress(const Model& model, const OwnTimes& times, const Focus& focus, uint32_t number,
                  std::vector<Progress>& seats) {
  const Process& process = model.processes[number];
  std::span<const RankLink> task_links = process.task_links, call_links = process.call_links;
  const std::span<const StepRun> runs = focus.Of(process.number);
  Progress now{0};
  const auto note = [&](std::span<const RankLink>& links, uint32_t index) {
    for (; !links.empty() && links[0].index == index; links = links.subspan(1)) {
      now.may_begin = runs.empty() || now.task + 1 >= process.called_tasks ||
                      process.tasks[now.task + 1].call_start_ns >= runs.front().first_launch_ns;
      now.may_end = Focus::Span(runs, process.calls[now.call].start_ns);
      if (links[0].meeting != kNone) seats[links[0].seat] = now;
    }
  };
  detail::CostRemover remover(process);
  for (; now.call < process.calls.size(); ++now.call) {
    const ApiCall& call = process.calls[now.call];
    CallPlan plan{OwnTimes::OfCall(process, call), 0};
    remover.TakeOut(now.call, call, plan);
    AddTo(now.own_ns[kHost], plan.gap_ns);
    now.unobserved_gaps += call.follows_unobserved;
    note(call_links, now.call);
    for (; now.task < process.called_tasks && process.tasks[now.task].call == now.call;
         ++now.task) {
      AddTo(now.own_ns[kGpu], times.OfTask(number, process.tasks[now.task]));
      note(task_links, now.task);
    }
  }
}

// A pipeline's first, middle and last stages do different work, so each is compared with its like.
std::vector<uint8_t> StagesOf(const Model& model, const Focus& focus) {
  KeyMap<1, int64_t> ranks;
  for (const auto& row : store::ReadAll<store::ProcessRow>(model.selection.trace()))
    ranks[{row.process}] = row.rank;
  const auto order_of = [&](const RankSeat& seat) {
    const int64_t number = model.processes[seat.process].number;
    return std::pair(ranks[{number}], number);
  };
  std::vector<uint8_t> stages(model.processes.size());
  for (const RankMeeting& meeting : model.meetings) {
    const RankSeat &one = model.seats[meeting.first_seat],
                   &other = model.seats[meeting.first_seat + 1];
    if (!meeting.is_hand_over || !focus.Spans(model.processes[one.process].number, one.start_ns))
      continue;
    const bool rises = order_of(one) < order_of(other);
    stages[one.process] |= rises ? 1 : 2;
    stages[other.process] |= rises ? 2 : 1;
  }
  return stages;
}

class LegComparer {
 public:
  LegComparer(const Model& model, const OwnTimes& times, const Focus& focus, LatenessLimits limits)
      : model_(model),
        limits_(limits),
        progress_(model.seats.size()),
        stages_(StagesOf(model, focus)) {
    for (uint32_t i = 0; i < model.processes.size(); ++i)
      NoteProgress(model, times, focus, i, progress_);
  }

  std::vector<LateRank> Run() {
    ForEachComparison([&](const Timed& own, const Timed&, int64_t group, Side side,
                          int64_t excess_ns, bool stands_out) {
      const Process& process = model_.processes[own.leg.process];
      Sums& sums = sums_[{process.number, side, group}];
      sums.all_ns += process.weight * static_cast<double>(excess_ns);
      if (stands_out) sums.outliers_ns += process.weight * static_cast<double>(excess_ns);
    });
    ChooseGroups();
    ForEachComparison([&](const Timed& own, const Timed& usual, int64_t group, Side side, int64_t,
                          bool stands_out) {
      const auto found = chosen_.find({model_.processes[own.leg.process].number, side});
      if (found == chosen_.end() || found->second.group != group) return;
      if (stands_out || !found->second.only_outliers)
        found->second.rank.legs.push_back({own.leg, usual.leg});
    });
    std::vector<LateRank> late;
    for (auto& [key, choice] : chosen_) {
      std::ranges::sort(choice.rank.legs, {}, [](const LateRank::Comparison& legs) {
        return std::pair(legs.own.process, legs.own.first_task);
      });
      late.push_back(std::move(choice.rank));
    }
    return late;
  }

 private:
  struct Timed {
    Leg leg;
    std::array<int64_t, 2> own_ns;
    std::pair<uint32_t, uint8_t> peers;  // The meeting at which it began, and its stage.
  };
  struct Sums {
    double all_ns = 0;  // Signed, so that noise cancels.
    double outliers_ns = 0;
  };
  struct Choice {
    int64_t group = 0;
    bool only_outliers = false;
    LateRank rank;
  };

  // A host whose ranks are all slow shows only in the groups that reach beyond it.
  void ChooseGroups() {
    for (const auto& [key, sums] : sums_) {
      const bool only_outliers = sums.outliers_ns >= 0.75 * sums.all_ns ||
                                 sums.all_ns < static_cast<double>(limits_.least_in_all_ns);
      const double excess_ns = only_outliers ? sums.outliers_ns : sums.all_ns;
      if (excess_ns <= 0) continue;
      Choice& choice = chosen_[{key[0], key[1]}];
      if (std::pair(excess_ns, key[2]) > std::pair(choice.rank.excess_ns, choice.group))
        choice = {key[2], only_outliers, {key[0], key[1] == kHost, excess_ns}};
    }
  }

  template <class Visit>
  void ForEachComparison(Visit visit) const {
    KeyMap<2, std::pair<uint32_t, uint32_t>> previous;  // By process and group: meeting and seat.
    std::vector<Timed> legs;
    for (uint32_t index = 0; index < model_.meetings.size(); ++index) {
      const RankMeeting& meeting = model_.meetings[index];
      if (meeting.group == 0) continue;
      legs.clear();
      for (uint32_t seat = meeting.first_seat; seat < meeting.first_seat + meeting.seats; ++seat) {
        const uint32_t process = model_.seats[seat].process;
        const auto [last, is_first] = previous.try_emplace({process, meeting.group}, index, seat);
        const auto [began_at, from] = std::exchange(last.value(), {index, seat});
        if (!is_first) AddLeg(process, progress_[from], progress_[seat], began_at, legs);
      }
      std::ranges::sort(legs, {}, &Timed::peers);
      for (auto first = legs.begin(); first != legs.end();) {
        const auto end =
            std::ranges::upper_bound(first, legs.end(), first->peers, {}, &Timed::peers);
        if (end - first >= 2) Compare({first, end}, meeting.group, visit);
        first = end;
      }
    }
  }

  void AddLeg(uint32_t number, const Progress& from, const Progress& to, uint32_t began_at,
              std::vector<Timed>& legs) const {
    if (!from.may_begin || !to.may_end || from.call > to.call || from.task > to.task ||
        from.unobserved_gaps != to.unobserved_gaps)
      return;
    legs.push_back({{number, from.call + 1, to.call + 1, from.task, to.task},
                    {to.own_ns[kHost] - from.own_ns[kHost], to.own_ns[kGpu] - from.own_ns[kGpu]},
                    {began_at, stages_[number]}});
  }

  template <class Visit>
  void Compare(std::span<Timed> peers, int64_t group, Visit& visit) const {
    for (const Side side : kSides) {
      const auto middle = peers.begin() + (std::ssize(peers) - 1) / 2;
      std::ranges::nth_element(peers, middle, {},
                               [&](const Timed& each) { return each.own_ns[side]; });
      for (const Timed& own : peers) {
        const Timed& usual = peers.size() == 2 && &own == &*middle ? peers[1] : *middle;
        if (model_.processes[own.leg.process].number == model_.processes[usual.leg.process].number)
          continue;
        const int64_t excess_ns = own.own_ns[side] - usual.own_ns[side];
        visit(
            own, usual, group, side, excess_ns,
            excess_ns >= limits_.least_in_leg_ns &&
                Ratio(excess_ns, std::max<int64_t>(usual.own_ns[side], 1)) >= kOutlierShares[side]);
      }
    }
  }

  const Model& model_;
  LatenessLimits limits_;
  std::vector<Progress> progress_;  // By seat.
  std::vector<uint8_t> stages_;
  KeyMap<3, Sums> sums_;             // By process, side and group.
  std::map<Key<2>, Choice> chosen_;  // By process and side.
};

}  // namespace

std::vector<LateRank> FindLateRanks(const Model& model, const OwnTimes& times, const Focus& focus,
                                    LatenessLimits limits) {
  return LegComparer(model, times, focus, limits).Run();
}

}  // namespace wg::model
