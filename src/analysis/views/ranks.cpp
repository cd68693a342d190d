#include <set>

#include "analysis/ranks/names.h"
#include "analysis/ranks/selected_calls.h"
#include "analysis/views/views.h"
#include "collectives/reader.h"
#include "model/steps/steps.h"

namespace wg::analysis {
namespace {

struct RankSums {
  int64_t compute_ns = 0, wait_ns = kNull, caused_wait_ns = kNull, transfer_ns = kNull,
          exposed_ns = kNull;
  int64_t calls = 0;
};

// By process and device, for each of some spans that follow one another. A wait counts in the span
// in which it ends.
class RankSumsBySpan {
 public:
  RankSumsBySpan(const Selection& selection, std::vector<TimeSpan> spans)
      : spans_(std::move(spans)), calls_(selection), names_(selection.trace()) {
    calls_.ForEachStretch([&](const RankStretch& stretch) {
      AddCompute(stretch, stretch.span.ClippedTo(selection.window()));
      for (size_t index = 0; index < stretch.traffic.calls.size(); ++index) AddCall(stretch, index);
    });
  }

  // In order of rank, with `visit(process, device, sums by span)`.
  template <class Visit>
  void ForEachRank(Visit visit) const {
    std::set<Key<3>> in_order;
    for (const auto& [key, sums] : sums_) {
      if (calls_.filter().Passes(key[0], key[1]))
        in_order.insert({OrElse(names_.RankOf(key[0]), kNever), key[0], key[1]});
    }
    for (const auto& [rank, process, device] : in_order)
      visit(process, device, sums_.at({process, device}));
  }
  const RankNames& names() const { return names_; }
  std::vector<std::string> Notes() const { return calls_.Notes(); }

 private:
  std::vector<RankSums>& Of(const Key<2>& key) {
    return sums_.try_emplace(key, spans_.size()).first.value();
  }

  void AddCompute(const RankStretch& stretch, TimeSpan own) {
    for (const auto& [key, compute] : stretch.compute) {
      std::vector<RankSums>& sums = Of(key);
      for (size_t i = 0; i < spans_.size(); ++i) {
        if (const TimeSpan part = spans_[i].ClippedTo(own); !part.empty())
          AddTo(sums[i].compute_ns, compute.Within(part));
      }
    }
  }

  void AddCall(const RankStretch& stretch, size_t index) {
    const collectives::Call& call = stretch.traffic.calls[index];
    if (!call.timed() || !calls_.IsInSpan(stretch, call)) return;
    const int64_t time_ns = call.end_ns - call.transfer_ns();
    const auto span = std::ranges::upper_bound(spans_, time_ns, {}, &TimeSpan::end_ns);
    if (span == spans_.end() || time_ns < span->start_ns) return;
    const auto sums_of = [&](uint32_t number) -> RankSums& {
      const collectives::Member& member = stretch.traffic.members[number];
      return Of({member.process, member.device})[span - spans_.begin()];
    };
    RankSums& sums = sums_of(call.member);
    ++sums.calls;
    AddTo(sums.wait_ns, call.wait_ns);
    AddTo(sums.transfer_ns, call.transfer_ns());
    AddTo(sums.exposed_ns,
          stretch.costs[index].exposed_wait_ns + stretch.costs[index].exposed_transfer_ns);
    if (call.wait_ns != kNull) AddTo(sums.caused_wait_ns, 0);
    stretch.ForEachCause(index, [&](uint32_t culprit, int64_t wait_ns) {
      AddTo(sums_of(culprit).caused_wait_ns, wait_ns);
    });
  }

  std::vector<TimeSpan> spans_;
  SelectedCalls calls_;
  RankNames names_;
  KeyMap<2, std::vector<RankSums>> sums_;
};

// Some of the main loop's steps.
struct StepColumn {
  int64_t first = kNull, steps = kNull;
};

// Steps are joined so that the table stays small enough for a page. With no steps, time is cut
// evenly.
std::vector<TimeSpan> SpansOfSteps(const Selection& selection, std::vector<StepColumn>& columns) {
  constexpr size_t kMostCells = 65'536, kMostColumns = 256, kFewestColumns = 16;
  const size_t processes =
      std::max<size_t>(selection.trace().RowCount(store::TableId::processes), 1);
  const size_t most = std::clamp(kMostCells / processes, kFewestColumns, kMostColumns);
  Job job(selection.Without(kByAnything));
  Steps steps(job);
  steps.KeepWithin(selection.window());
  std::vector<TimeSpan> spans;
  if (const Steps::Loop* loop = steps.Main(); loop != nullptr && loop->end > loop->first) {
    const size_t together = (loop->end - loop->first + most - 1) / most;
    for (size_t first = loop->first; first < loop->end; first += together) {
      const size_t end = std::min(first + together, loop->end);
      spans.push_back({spans.empty() ? loop->steps[first].start_ns : spans.back().end_ns,
                       loop->steps[end - 1].end_ns});
      columns.push_back({static_cast<int64_t>(first + 1), static_cast<int64_t>(end - first)});
    }
    return spans;
  }
  const TimeSpan run =
      (job.whole() != nullptr ? job.whole()->span : job.info().run).ClippedTo(selection.window());
  const auto edge = [&](size_t index) {
    return run.start_ns + Clamped(WideSum{run.length_ns()} * index / kFewestColumns);
  };
  for (size_t i = 0; i < kFewestColumns && !run.empty(); ++i)
    spans.push_back({edge(i), edge(i + 1)});
  columns.resize(spans.size());
  return spans;
}

}  // namespace

Table RanksView(const Selection& selection) {
  Table table({{"rank"},
               {"host", Unit::kName, Priority::kUnlessEmpty},
               {"compute_ns", Unit::kDuration},
               {"wait_ns", Unit::kDuration},
               {"caused_wait_ns", Unit::kDuration, Priority::kEssential},
               {"transfer_ns", Unit::kDuration},
               {"exposed_ns", Unit::kDuration},
               {"calls", Unit::kCount, Priority::kDetail},
               {"process", Unit::kPlain, Priority::kDetail},
               {"device", Unit::kPlain, Priority::kDetail}});
  const RankSumsBySpan ranks(selection, {{-kNever, kNever}});
  ranks.ForEachRank([&](int64_t process, int64_t device, const std::vector<RankSums>& all) {
    const RankSums& sums = all[0];
    table.Add({ranks.names().RankOf(process), store::Text(ranks.names().HostOf(process)),
               sums.compute_ns, sums.wait_ns, sums.caused_wait_ns, sums.transfer_ns,
               sums.exposed_ns, sums.calls, process, device});
  });
  table.notes = ranks.Notes();
  return table;
}

Table RankStepsView(const Selection& selection) {
  Table table({{"rank"},
               {"step"},
               {"steps", Unit::kCount, Priority::kDetail},
               {"start_ns", Unit::kTime},
               {"end_ns", Unit::kTime, Priority::kDataOnly},
               {"compute_ns", Unit::kDuration},
               {"wait_ns", Unit::kDuration},
               {"caused_wait_ns", Unit::kDuration, Priority::kEssential},
               {"transfer_ns", Unit::kDuration},
               {"process", Unit::kPlain, Priority::kDetail},
               {"device", Unit::kPlain, Priority::kDetail}});
  if (!collectives::MayCommunicate(selection.trace())) return table;
  std::vector<StepColumn> columns;
  const std::vector<TimeSpan> spans = SpansOfSteps(selection, columns);
  const RankSumsBySpan ranks(selection, spans);
  ranks.ForEachRank([&](int64_t process, int64_t device, const std::vector<RankSums>& all) {
    for (size_t i = 0; i < all.size(); ++i) {
      table.Add({ranks.names().RankOf(process), columns[i].first, columns[i].steps,
                 spans[i].start_ns, spans[i].end_ns, all[i].compute_ns, all[i].wait_ns,
                 all[i].caused_wait_ns, all[i].transfer_ns, process, device});
    }
  });
  table.notes = ranks.Notes();
  return table;
}

}  // namespace wg::analysis
