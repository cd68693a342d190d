#include "analysis/timeline/details.h"

#include "analysis/timeline/search.h"
#include "analysis/timeline/stages.h"
#include "model/call_stacks.h"
#include "model/columns.h"
#include "model/ranges/backward_callers.h"

namespace wg::analysis::timeline {
namespace {

using store::CellKind;
using store::TableId;

// A row of any table, as the reader gives its columns.
struct StoredRow {
  int64_t operator[](std::string_view name) const {
    const store::ColumnSet column = ColumnsNamed(table, {name});
    return column == 0 ? kNull : cells[std::countr_zero(column)];
  }

  TableId table;
  std::vector<int64_t> cells;
};

const EventTable& TableOf(EventKind kind) {
  if (kind == EventKind::kOperator || kind == EventKind::kPython) kind = EventKind::kRange;
  return *std::ranges::find(EventTables(), kind, &EventTable::kind);
}

// The index cannot tell apart a track's events that have the same times and name. The first of them
// stands for the first such row of the trace, and so on.
size_t TwinsBefore(const Timeline& timeline, const Located& located) {
  const Event& event = located.event;
  size_t twins = 0;
  for (const Located& other : LocateAll(timeline, {event.start_ns, event.end_ns, located.track})) {
    if (other.row == located.row && other.nth == located.nth) break;
    twins += other.event.label == event.label ? 1 : 0;
  }
  return twins;
}

std::optional<StoredRow> RowOf(const Timeline& timeline, const Located& located) {
  const Event& event = located.event;
  if (KindOf(event.label) >= EventKind::kGpuRange) return std::nullopt;
  size_t twins = TwinsBefore(timeline, located);
  std::optional<StoredRow> found;
  const TrackKey& key = located.track->key;
  const EventTable& table = TableOf(KindOf(event.label));
  const int64_t start_ns = timeline.origin_ns() + event.start_ns;
  const int64_t end_ns = IsOpen(event.label) ? kNull : timeline.origin_ns() + event.end_ns;
  store::ChunkReader reader(timeline.trace());
  for (const store::Chunk& chunk : timeline.trace().chunks(table.table)) {
    if (chunk.min_ns > start_ns || chunk.max_ns < std::max(start_ns, end_ns)) continue;
    reader.Load(chunk, ColumnsNamed(table.table, {table.start}));
    const auto starts = Loaded(reader, table.table, table.start);
    std::vector<size_t> places;
    for (size_t i = 0; i < starts.size(); ++i) {
      if (starts[i] == start_ns) places.push_back(i);
    }
    if (!places.empty()) reader.Load(chunk, store::kAllColumns);
    for (const size_t place : places) {
      StoredRow row{table.table, std::vector<int64_t>(store::SchemaOf(table.table).columns.size())};
      for (size_t i = 0; i < row.cells.size(); ++i) row.cells[i] = reader.column(i)[place];
      if (row[table.end] == end_ns && row[table.name] == NameId(event.label) &&
          TrackKey{key.kind, row[table.device], row["process"], row[table.within]} == key) {
        if (twins-- == 0) return row;
        found = std::move(row);
      }
    }
  }
  return found;
}

Unit UnitOf(const store::ColumnSchema& column) {
  if (column.kind == CellKind::kTime) return Unit::kTime;
  if (column.name == "name") return Unit::kName;
  if (column.name == "occupancy") return Unit::kShare;
  return column.name.ends_with("bytes") ? Unit::kBytes : Unit::kPlain;
}

std::vector<Details::Field> FieldsOf(const store::Trace& trace, const StoredRow& row) {
  std::vector<Details::Field> fields;
  const auto columns = store::SchemaOf(row.table).columns;
  for (size_t i = 0; i < columns.size(); ++i) {
    Value value = row.cells[i];
    if (columns[i].kind == CellKind::kText) value = trace.text(static_cast<uint32_t>(row.cells[i]));
    if (columns[i].kind == CellKind::kReal) value = store::ChunkReader::AsReal(row.cells[i]);
    if (!value.null()) {
      fields.push_back({columns[i].name, value, UnitOf(columns[i]), columns[i].doc});
    }
  }
  return fields;
}

// The outermost first.
std::vector<Located> RangesAt(const Timeline& timeline, const Moment& moment) {
  std::vector<Located> ranges;
  if (moment.time_ns == kNull) return ranges;
  const int64_t time_ns = moment.time_ns - timeline.origin_ns();
  moment.ForEachThread([&](int64_t thread) {
    const Track* track = timeline.Find({TrackKind::kRanges, kNull, moment.process, thread});
    for (size_t i = 0; track != nullptr && i < track->rows.size(); ++i) {
      Lane::Reader row(track->rows[i]);
      const size_t begun = row.CountBefore(time_ns + 1);
      if (begun > 0 && row[begun - 1].end_ns > time_ns)
        ranges.push_back({track, i, row[begun - 1]});
    }
  });
  std::ranges::stable_sort(ranges, Precedes, &Located::event);
  return ranges;
}

WorkMoments MomentsOf(const Timeline& timeline, const StoredRow& work) {
  const Moment launch{work["process"], work["thread"], work["call_start_ns"]};
  return Origins(timeline.trace()).Of(launch, work["origin"]);
}

Moment MomentOfCall(const Timeline& timeline, const StoredRow& call) {
  constexpr int64_t kNearNs = 1'000'000'000;
  Moment moment{call["process"], call["thread"], call["start_ns"]};
  const int64_t time_ns = moment.time_ns - timeline.origin_ns();
  const Filter near{.from_ns = time_ns - kNearNs, .to_ns = Clamped(WideSum{time_ns} + kNearNs)};
  moment.caller =
      BackwardCallers({timeline.trace(), near}).Of(moment.process, moment.thread, moment.time_ns);
  return moment;
}

void RelateOne(std::string_view relation, const Located& other, Details& details) {
  details.relation = relation;
  details.related = {other};
  details.related_total = 1;
  details.related_span = {other.event.start_ns, other.event.end_ns};
}

void RelateCall(const Timeline& timeline, const StoredRow& work, Details& details) {
  const Track* calls = timeline.Find({TrackKind::kCalls, kNull, work["process"], work["thread"]});
  if (calls == nullptr || work["call_start_ns"] == kNull) return;
  const EventQuery query{.start_ns = work["call_start_ns"] - timeline.origin_ns(), .track = calls};
  const auto call = WithCorrelation(timeline, LocateAll(timeline, query), work["correlation"]);
  if (call) RelateOne("call", *call, details);
}

// The work that a call launched, in order of its starts. Only the tracks and events are filled in.
std::vector<Located> WorkOf(const Timeline& timeline, const StoredRow& call) {
  const int64_t process = call["process"], correlation = call["correlation"];
  const int64_t origin_ns = timeline.origin_ns();
  std::vector<Located> work;
  store::ChunkReader reader(timeline.trace());
  for (const TableId table : kWorkTables) {
    const EventKind kind = std::ranges::find(EventTables(), table, &EventTable::table)->kind;
    for (const store::Chunk& chunk : timeline.trace().chunks(table)) {
      // A chunk's times include those of its calls.
      if (chunk.max_ns < call["start_ns"] || chunk.min_ns > OrElse(call["end_ns"], kNever))
        continue;
      reader.Load(chunk, ColumnsNamed(table, {"correlation", "process", "device", "stream",
                                              "start_ns", "end_ns", "name"}));
      const auto correlations = Loaded(reader, table, "correlation");
      for (size_t i = 0; i < reader.size(); ++i) {
        const auto cell = [&](std::string_view name) { return Loaded(reader, table, name)[i]; };
        if (correlations[i] != correlation || cell("process") != process) continue;
        if (Elapsed(cell("start_ns"), cell("end_ns")) == kNull) continue;
        const Track* stream =
            timeline.Find({TrackKind::kStream, cell("device"), process, cell("stream")});
        if (stream == nullptr) continue;
        const uint64_t label = Label(kind, cell("name"));
        work.push_back(
            {stream, 0, {cell("start_ns") - origin_ns, cell("end_ns") - origin_ns, label}});
      }
    }
  }
  std::ranges::stable_sort(work, Precedes, &Located::event);
  return work;
}

void RelateWork(const Timeline& timeline, const StoredRow& call, size_t offset, Details& details) {
  if (call["correlation"] == kNull) return;
  const std::vector<Located> work = WorkOf(timeline, call);
  details.relation = "work";
  details.related_total = std::ssize(work);
  for (const Located& piece : work) {
    details.related_span.Include(piece.event.start_ns);
    details.related_span.Include(piece.event.end_ns);
  }
  for (size_t i = offset; i < work.size() && i - offset < Details::kMostRelated; ++i) {
    const Event& event = work[i].event;
    std::vector<Located> twins = LocateAll(timeline, {event.start_ns, event.end_ns, work[i].track});
    std::erase_if(twins, [&](const Located& twin) {
      return twin.event.label != event.label ||
             std::ranges::any_of(details.related, [&](const Located& listed) {
               return listed.track == twin.track && listed.row == twin.row &&
                      listed.event.start_ns == event.start_ns && listed.nth == twin.nth;
             });
    });
    if (const auto found = WithCorrelation(timeline, twins, call["correlation"])) {
      details.related.push_back(*found);
    }
  }
}

// The range was open when the work with which its projection starts was launched.
void RelateRange(const Timeline& timeline, const Located& projection, Details& details) {
  TrackKey stream = projection.track->key;
  stream.kind = TrackKind::kStream;
  const auto first = Locate(timeline, {projection.event.start_ns, kNull, timeline.Find(stream)});
  const auto work = first ? RowOf(timeline, *first) : std::nullopt;
  if (!work) return;
  for (const Located& range : RangesAt(timeline, MomentsOf(timeline, *work).launch)) {
    if (NameId(range.event.label) != NameId(projection.event.label)) continue;
    RelateOne("range", range, details);
  }
}

std::optional<Table> StackOf(const store::Trace& trace, const StoredRow& row) {
  if (row["stack"] == kNull) return std::nullopt;
  const CallStacks stacks(trace);
  Table table({{"function", Unit::kName}, {"file"}, {"line"}, {"module"}, {"python"}, {"own"}});
  for (const auto* frame : stacks.Frames(row["process"], row["stack"])) {
    table.Add({store::Text(frame->function), store::Text(frame->file), frame->line,
               store::Text(frame->module), frame->python, frame->own});
  }
  return table;
}

}  // namespace

std::optional<Located> WithCorrelation(const Timeline& timeline, std::span<const Located> events,
                                       int64_t correlation) {
  // Each try reads a chunk, and a trace with a coarse clock may have thousands of events at a time.
  constexpr size_t kMostTried = 64;
  if (events.size() > 1) {
    for (const Located& event : events.first(std::min(events.size(), kMostTried))) {
      const auto row = RowOf(timeline, event);
      if (row && (*row)["correlation"] == correlation) return event;
    }
  }
  return events.empty() ? std::nullopt : std::optional(events[0]);
}

Details DetailsOf(const Timeline& timeline, const Located& located, size_t related_offset) {
  Details details;
  const EventKind kind = KindOf(located.event.label);
  if (kind == EventKind::kGpuRange) RelateRange(timeline, located, details);
  if (kind == EventKind::kIdle) {
    const Track::Gap& gap = located.track->gaps[NameId(located.event.label)];
    details.fields = {{"cause", gap.cause, Unit::kPlain, "Why the device had nothing to run."}};
    if (!gap.where.empty()) {
      details.fields.push_back({"where", gap.where, Unit::kName, "What the host was in."});
    }
  }
  const auto row = RowOf(timeline, located);
  if (!row) return details;
  details.table = store::SchemaOf(row->table).name;
  details.fields = FieldsOf(timeline.trace(), *row);
  details.stack = StackOf(timeline.trace(), *row);
  if (kind == EventKind::kCall) {
    RelateWork(timeline, *row, related_offset, details);
    details.ranges = RangesAt(timeline, MomentOfCall(timeline, *row));
  } else if (located.track->key.kind == TrackKind::kStream) {
    RelateCall(timeline, *row, details);
    const auto [launch, capture] = MomentsOf(timeline, *row);
    details.ranges = RangesAt(timeline, launch);
    std::ranges::copy(RangesAt(timeline, capture), std::back_inserter(details.ranges));
    details.counters = CountersOf(timeline, located);
  }
  return details;
}

}  // namespace wg::analysis::timeline
