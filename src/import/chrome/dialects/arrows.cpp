// Joins work to calls by the arrows between them. An arrow's ends are only moments on tracks, so
// arrows, calls and work are each sorted by track and time, and walked together.
#include <map>
#include <optional>
#include <tuple>

#include "import/chrome/dialects/dialect.h"
#include "store/call_role.h"

namespace wg::import::chrome {
namespace {

using store::kNull;

// Times are cut to microseconds, and RPD puts an arrow's tail 2 us before its call's end.
constexpr int64_t kArrowSlackNs = 3000;

struct TrackItem {
  Spot spot;
  int64_t end_ns;
  int64_t number;  // A span's place in the file, from 1. For an arrow's head, that of its call.
};
struct Arrow {
  Spot spot;
  Spot head;
};
struct BySpot {
  Spot operator()(const auto& item) const { return item.spot; }
};
struct ByArrow {
  auto operator()(const ArrowEnd& end) const {
    return std::tuple(end.id, !end.is_tail, end.spot.time_ns);
  }
};
struct WorkOfCall {
  int64_t work;
  int64_t call;
};
struct ByWork {
  int64_t operator()(const WorkOfCall& link) const { return link.work; }
};
using TrackItems = store::Spool<TrackItem, BySpot>;

bool OnOneTrack(const Spot& left, const Spot& right) {
  return left.pid == right.pid && left.tid == right.tid;
}

// Of several tails with one id, the last counts.
store::Spool<Arrow, BySpot> PairEnds(store::Spool<ArrowEnd>& ends) {
  store::Spool<ArrowEnd, ByArrow> sorted;
  ends.ForEach([&](const ArrowEnd& end) {
    if (PossibleTimes().Allow(end.spot.time_ns)) sorted.Add(end);
  });
  store::Spool<Arrow, BySpot> arrows;
  std::optional<ArrowEnd> tail;
  sorted.ForEach([&](const ArrowEnd& end) {
    if (end.is_tail) {
      tail = end;
    } else if (tail && tail->id == end.id) {
      arrows.Add({tail->spot, end.spot});
    }
  });
  return arrows;
}

TrackItems HeadsWithCalls(store::Spool<Arrow, BySpot> arrows, TrackItems& calls) {
  TrackItems heads;
  TrackItems::Reader next(calls);
  std::optional<TrackItem> begun;
  arrows.ForEach([&](const Arrow& arrow) {
    const Spot& tail = arrow.spot;
    for (; next.Peek() != nullptr && next.Peek()->spot <= tail; next.Pop()) begun = *next.Peek();
    const bool is_near =
        begun && OnOneTrack(begun->spot, tail) && begun->end_ns >= tail.time_ns - kArrowSlackNs;
    const bool next_is_near = next.Peek() != nullptr && OnOneTrack(next.Peek()->spot, tail) &&
                              next.Peek()->spot.time_ns <= tail.time_ns + kArrowSlackNs;
    if (is_near && (begun->end_ns >= tail.time_ns || !next_is_near)) {
      heads.Add({arrow.head, kNull, begun->number});
    } else if (next_is_near) {
      heads.Add({arrow.head, kNull, next.Peek()->number});
    }
  });
  return heads;
}

// Work that starts in one microsecond takes that moment's arrows in order.
store::Spool<WorkOfCall, ByWork> Link(TrackItems heads, TrackItems& work) {
  store::Spool<WorkOfCall, ByWork> links;
  TrackItems::Reader head(heads);
  work.ForEach([&](const TrackItem& piece) {
    while (head.Peek() != nullptr && head.Peek()->spot < piece.spot) head.Pop();
    if (head.Peek() == nullptr || head.Peek()->spot != piece.spot) return;
    links.Add({piece.number, head.Peek()->number});
    head.Pop();
  });
  return links;
}

}  // namespace

void ForEachJoinedByArrows(Undecided& file, const std::function<Side(const Event&)>& side_of,
                           const std::function<void(Event&, Side)>& visit) {
  file.used_arrows = true;
  TrackItems calls, work;
  std::map<std::string_view, bool> causes_work;
  const auto may_cause_work = [&](std::string_view call) {
    using enum store::CallRole;
    const auto [known, is_new] = causes_work.try_emplace(call);
    if (is_new) {
      const store::CallRole role = store::RoleOfCall(call);
      known->second = role == kLaunch || role == kCopy || role == kAsyncCopy;
    }
    return known->second;
  };
  int64_t number = 0;
  file.spans.ForEach([&](const Event& span) {
    const TrackItem item{{span.pid, span.tid, span.start_ns}, span.end_ns, ++number};
    const Side side = side_of(span);
    if (side == Side::kWork) work.Add(item);
    if (side == Side::kCall && may_cause_work(span.name)) calls.Add(item);
  });
  auto links = Link(HeadsWithCalls(PairEnds(file.arrows), calls), work);
  store::Spool<WorkOfCall, ByWork>::Reader link(links);
  number = 0;
  file.spans.ForEach([&](Event span) {
    ++number;
    const Side side = side_of(span);
    if (side == Side::kCall) span.args[kCorrelation] = number;
    if (link.Peek() != nullptr && link.Peek()->work == number) {
      span.args[kCorrelation] = link.Peek()->call;
      link.Pop();
    }
    visit(span, side);
  });
}

}  // namespace wg::import::chrome
