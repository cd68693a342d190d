#include "model/job/places.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/columns.h"
#include "model/job/large_vectors.h"

namespace wg::model {
namespace {

using Range = Places::Range;

constexpr uint32_t kNoParent = (1 << 28) - 1;  // More than a model may have events.
constexpr int kDeepestNesting = 256;
constexpr int64_t kSeveralSamplesNs = 4'000'000;

// In order of their ends a range follows those inside it, so going backwards it comes first.
void Nest(Places::Ranges& ranges) {
  SortNearlySorted(ranges, [](const Range& left, const Range& right) {
    return left.end_ns != right.end_ns ? left.end_ns < right.end_ns
                                       : left.start_ns > right.start_ns;
  });
  uint32_t open = kNoParent;
  for (size_t i = ranges.size(); i-- > 0;) {
    Range& range = ranges[i];
    while (open != kNoParent && ranges[open].start_ns > range.start_ns) open = ranges[open].parent;
    range.parent = std::exchange(open, static_cast<uint32_t>(i));
    if (range.parent == kNoParent) continue;
    // The outermost operator is the one that the user wrote. Python's functions are a last resort,
    // since a trace does not say which of them are the user's.
    const Range& parent = ranges[range.parent];
    if ((range.kind == Range::Kind::kOperator && parent.label_kind == Range::Kind::kOperator) ||
        (range.kind == Range::Kind::kPython && parent.label_kind != Range::Kind::kPython)) {
      range.label = parent.label;
      range.label_kind = parent.label_kind;
    }
  }
}

// The first of a range and those around it that `fits`.
template <class Fits>
const Range* Outwards(const Places::Ranges& ranges, size_t index, Fits fits) {
  for (int depth = 0; index < ranges.size() && depth < kDeepestNesting; ++depth) {
    if (fits(ranges[index])) return &ranges[index];
    index = ranges[index].parent;
  }
  return nullptr;
}

}  // namespace

std::string Place::Phrase() const {
  if (kind == Kind::kCall) return "";
  return (line != kNull ? " at " : " in ") + text;
}

std::string_view WithoutNumber(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789");
  if (digits == name.npos || digits + 1 == name.size()) return name;
  const size_t last = name.find_last_not_of(" #_-:=", digits);
  return last == name.npos ? name : name.substr(0, last + 1);
}

Places::Places(const Selection& selection)
    : trace_(selection.trace()),
      stacks_(trace_),
      places_(1),
      by_call_name_(trace_.text_count()),
      by_range_name_(trace_.text_count()),
      names_range_(trace_.text_count()) {}

void Places::LoadRanges(const Selection& selection) {
  constexpr store::TableId kTable = store::TableId::ranges;
  const auto chunks = selection.Chunks(kTable);
  const size_t rows = RowsIn(chunks);
  store::ChunkReader reader(trace_);
  auto last = ranges_.end();
  int64_t kind_text = 0;
  Range::Kind kind = Range::Kind::kRange;
  for (const store::Chunk* chunk : chunks) {
    selection.Load(
        reader, *chunk,
        ColumnsNamed(kTable, {"name", "start_ns", "end_ns", "process", "thread", "kind"}));
    const auto column = [&](std::string_view name) { return Loaded(reader, kTable, name); };
    const auto names = column("name"), starts = column("start_ns"), ends = column("end_ns"),
               processes = column("process"), threads = column("thread"), kinds = column("kind");
    for (size_t i = 0; i < reader.size(); ++i) {
      const int64_t end_ns = OrElse(ends[i], store::kMaxTimeNs);
      if (Elapsed(starts[i], end_ns) == kNull || names[i] == 0) continue;
      if (last == ranges_.end() || !KeyEqual()(last->first, Key<2>{processes[i], threads[i]})) {
        last = ranges_.try_emplace({processes[i], threads[i]}).first;
        ReserveForAll(last->second, rows, ranges_.size());
      }
      if (kinds[i] != kind_text) {
        kind_text = kinds[i];
        const std::string_view word = trace_.text(static_cast<uint32_t>(kind_text)).view;
        kind = word == "operator" ? Range::Kind::kOperator
               : word == "python" ? Range::Kind::kPython
                                  : Range::Kind::kRange;
      }
      const auto name = static_cast<uint32_t>(names[i]);
      names_range_[name] = true;
      last->second.push_back(Range{starts[i], end_ns, name, kNoParent, kind, kind});
    }
  }
  for (auto& [thread, ranges] : ranges_) Nest(ranges);
}

void Places::LoadSamples(const Selection& selection) {
  selection.Scan<store::CpuSampleRow>(store::kAllColumns, [&](const store::CpuSampleRow& row) {
    const PlaceId place = OfStack(row.process, row.stack);
    if (place == kNowhere || Elapsed(row.start_ns, row.end_ns) == kNull) return;
    samples_[{row.process, row.thread}].push_back({row.start_ns, row.end_ns, place});
  });
  for (auto& [thread, samples] : samples_) std::ranges::sort(samples, {}, &Sample::end_ns);
}

void Places::NameRanges() {
  for (uint32_t text = 0; text < names_range_.size(); ++text) {
    if (names_range_[text]) OfName(text, Place::Kind::kRange);
  }
}

PlaceId Places::Intern(Place place) {
  const std::string key =
      fmt::format("{}{}\n{}", static_cast<int>(place.kind), place.file, place.text);
  const auto [found, is_new] = ids_.try_emplace(key, places_.size());
  if (is_new) places_.push_back(std::move(place));
  return found->second;
}

PlaceId Places::OfStack(int64_t process, int64_t stack) {
  if (stack == kNull) return kNowhere;
  const auto [found, is_new] = by_stack_.try_emplace({process, stack}, kNowhere);
  if (const auto* own = is_new ? stacks_.OwnFrame(process, stack) : nullptr) {
    Place place{own->Place(), Place::Kind::kCode, std::string(own->file), own->line};
    bool outside = false;
    for (const auto* frame : stacks_.Frames(process, stack)) {
      if (outside && frame->own && frame->line != kNull && place.caller.empty()) {
        place.caller = frame->Place();
      }
      outside |= frame == own;
    }
    if (!place.text.empty()) found.value() = Intern(std::move(place));
  }
  return found->second;
}

PlaceId Places::OfName(uint32_t text, Place::Kind kind) {
  PlaceId& id = (kind == Place::Kind::kCall ? by_call_name_ : by_range_name_)[text];
  if (id == kNowhere && text != 0) {
    // A numbered step would make each step a place of its own.
    const std::string_view name = trace_.text(text).view, stem = WithoutNumber(name);
    const bool numbered = stem.size() < name.size() && !std::isdigit(name[stem.size()] & 0x7f);
    id = Intern({std::string(numbered ? stem : name), kind});
  }
  return id;
}

PlaceId Places::InRanges(const Ranges& ranges, size_t& cursor, int64_t time_ns) {
  while (cursor < ranges.size() && ranges[cursor].end_ns <= time_ns) ++cursor;
  const Range* range =
      Outwards(ranges, cursor, [&](const Range& outer) { return outer.start_ns <= time_ns; });
  return range == nullptr ? kNowhere : by_range_name_[range->label];
}

void Places::Vote(int64_t process, int64_t thread, TimeSpan span, Votes& votes) const {
  const auto found = samples_.find({process, thread});
  if (found == samples_.end()) return;
  auto sample = std::ranges::upper_bound(found->second, span.start_ns, {}, &Sample::end_ns);
  for (; sample != found->second.end() && sample->start_ns < span.end_ns; ++sample) {
    AddTo(votes[sample->place], Overlap(*sample, span));
  }
}

PlaceId Places::During(int64_t process, int64_t thread, TimeSpan span, PlaceId usual) const {
  const int64_t half_ns = span.length_ns() / 2, middle_ns = span.start_ns + half_ns;
  if (span.length_ns() >= kSeveralSamplesNs) {
    Votes votes;
    Vote(process, thread, span, votes);
    const auto most = std::ranges::max_element(votes, {}, &Votes::value_type::second);
    if (most != votes.end() && most->second >= (usual != kNowhere ? half_ns : half_ns / 2)) {
      return most->first;
    }
  }
  if (usual != kNowhere) return usual;
  const auto found = ranges_.find({process, thread});
  if (found == ranges_.end()) return kNowhere;
  const Ranges& ranges = found->second;
  const auto first = std::ranges::upper_bound(ranges, middle_ns, {}, &Range::end_ns);
  const Range* range = Outwards(ranges, first - ranges.begin(), [&](const Range& outer) {
    return Overlap(outer, span) >= half_ns;
  });
  return range == nullptr ? kNowhere : by_range_name_[range->label];
}

}  // namespace wg::model
