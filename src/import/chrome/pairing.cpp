#include "import/chrome/pairing.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "base/error.h"

namespace wg::import::chrome {
namespace {

using store::kNull;

constexpr Problem kNoBegin{"warning", "unpaired_event",
                           "End events that follow no begin event were left out."};
constexpr Problem kNoEnd{"warning", "unpaired_event",
                         "Begin events have no end event. They are kept as never ended."};

constexpr size_t kMaxOpenSpans = 500'000;
constexpr size_t kSearchedSpans = 64;  // For the name that an end event gives.

class Pairer {
 public:
  explicit Pairer(SpanSink sink) : sink_(std::move(sink)) {}

  // False for an end that fits nothing. `by_name` says that a name, if it has one, must match.
  bool Take(const Event& half, bool by_name) {
    const Track track = TrackOf(half);
    if (Begins(half.phase)) {
      if (++open_count_ > kMaxOpenSpans) {
        throw Error("the trace is refused: over {} spans are open at once.", kMaxOpenSpans);
      }
      open_[track].push_back(half);
      return true;
    }
    const auto found = open_.find(track);
    if (found == open_.end()) return false;
    std::vector<Event>& spans = found->second;
    const auto begin = Choose(spans, by_name ? half.name : std::string_view());
    if (begin == spans.end() || half.start_ns < begin->start_ns) return false;
    Event span = *begin;
    spans.erase(begin);
    if (spans.empty()) open_.erase(found);
    --open_count_;
    span.end_ns = half.start_ns;
    for (size_t arg = 0; arg < kArgCount; ++arg) {
      if (span.args[arg] == kNull) span.args[arg] = half.args[arg];
    }
    if (span.detail.empty()) span.detail = half.detail;
    if (span.inputs.empty()) span.inputs = half.inputs;
    span.end_tid = half.tid;
    sink_(span);
    return true;
  }

  void Finish(Notes& notes) {
    for (auto& [track, spans] : open_) {
      for (Event& span : spans) {
        notes.Count(kNoEnd);
        span.end_ns = kNull;
        sink_(span);
      }
    }
  }

 private:
  using Track = std::tuple<int64_t, int64_t, int64_t, std::string_view>;

  // An asynchronous span may end on another thread, and with a global id in another process.
  static Track TrackOf(const Event& half) {
    if (half.phase == 'B' || half.phase == 'E') return {half.pid, half.tid, kNull, {}};
    return {half.global ? kNull : half.pid, kNull, half.id, half.category};
  }

  // The innermost span ends first, but on a stream the oldest work does, and before a wait for it.
  static std::vector<Event>::iterator Choose(std::vector<Event>& spans, std::string_view name) {
    auto chosen = spans.end();
    const auto oldest =
        spans.end() - static_cast<ptrdiff_t>(std::min(spans.size(), kSearchedSpans));
    for (auto span = spans.end(); span != oldest;) {
      --span;
      if (!name.empty() && span->name != name) continue;
      if (chosen == spans.end() || IsWork(span->kind)) chosen = span;
      if (!IsWork(span->kind) && span->name != "Stream Sync") break;
    }
    return chosen;
  }

  SpanSink sink_;
  std::map<Track, std::vector<Event>> open_;
  size_t open_count_ = 0;
};

bool MakesSenseInFileOrder(store::Spool<Event>& halves) {
  Pairer trial([](const Event&) {});
  for (store::Spool<Event>::Reader reader(halves); reader.Peek() != nullptr; reader.Pop()) {
    if (!trial.Take(*reader.Peek(), true)) return false;
  }
  return true;
}

// At one instant, an end that names its span goes first; the other halves keep their order.
struct ByTime {
  auto operator()(const Event& half) const {
    return std::tuple(half.start_ns, Begins(half.phase) || half.name.empty());
  }
};

void PairInTimeOrder(store::Spool<Event>& halves, Pairer& pairer, Notes& notes) {
  store::Spool<Event, ByTime> sorted;
  halves.ForEach([&](const Event& half) { sorted.Add(half); });
  // The end of a span of no length may come before its begin, so it gets a second chance.
  std::vector<Event> early;
  const auto retry = [&] {
    for (const Event& end : early) {
      if (!pairer.Take(end, true) && !pairer.Take(end, false)) notes.Count(kNoBegin);
    }
    early.clear();
  };
  sorted.ForEach([&](const Event& half) {
    if (!early.empty() && (early[0].start_ns != half.start_ns || early.size() > kMaxOpenSpans))
      retry();
    if (!pairer.Take(half, true)) early.push_back(half);
  });
  retry();
}

}  // namespace

void PairHalves(store::Spool<Event>& halves, const SpanSink& sink, Notes& notes) {
  Pairer pairer(sink);
  if (MakesSenseInFileOrder(halves)) {
    halves.ForEach([&](const Event& half) { pairer.Take(half, true); });
  } else {
    PairInTimeOrder(halves, pairer, notes);
  }
  pairer.Finish(notes);
}

}  // namespace wg::import::chrome
