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

std::optional<StoredRow> RowOf(const Timeline& timeline, const Located& located) {
  const Event& event = located.event;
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
        return row;
      }
    }
  }
  return std::nullopt;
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

void RelateCall(const Timeline& timeline, const StoredRow& work, Details& details) {
  const Track* calls = timeline.Find({TrackKind::kCalls, kNull, work["process"], work["thread"]});
  if (calls == nullptr || work["call_start_ns"] == kNull) return;
  const auto call =
      Locate(timeline, {.start_ns = work["call_start_ns"] - timeline.origin_ns(), .track = calls});
  if (!call) return;
  details.relation = "call";
  details.related = {*call};
  details.related_total = 1;
}

void RelateWork(const Timeline& timeline, const StoredRow& call, Details& details) {
  const int64_t process = call["process"], correlation = call["correlation"];
  const int64_t origin_ns = timeline.origin_ns();
  if (correlation == kNull) return;
  details.relation = "work";
  store::ChunkReader reader(timeline.trace());
  for (const TableId table : kWorkTables) {
    const EventKind kind = std::ranges::find(EventTables(), table, &EventTable::table)->kind;
    for (const store::Chunk& chunk : timeline.trace().chunks(table)) {
      // A chunk's times include those of its calls.
      if (chunk.max_ns < call["start_ns"] || chunk.min_ns > OrElse(call["end_ns"], kNever))
        continue;
      reader.Load(chunk, ColumnsNamed(table, {"correlation", "process", "device", "stream",
                                              "start_ns", "end_ns"}));
      const auto correlations = Loaded(reader, table, "correlation");
      for (size_t i = 0; i < reader.size(); ++i) {
        const auto cell = [&](std::string_view name) { return Loaded(reader, table, name)[i]; };
        if (correlations[i] != correlation || cell("process") != process) continue;
        if (Elapsed(cell("start_ns"), cell("end_ns")) == kNull) continue;
        if (++details.related_total > static_cast<int64_t>(Details::kMostRelated)) continue;
        const Track* stream =
            timeline.Find({TrackKind::kStream, cell("device"), process, cell("stream")});
        const auto work = Locate(
            timeline, {cell("start_ns") - origin_ns, cell("end_ns") - origin_ns, stream, kind});
        if (work) details.related.push_back(*work);
      }
    }
  }
  std::ranges::stable_sort(details.related, Precedes, &Located::event);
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
    details.relation = "range";
    details.related = {range};
    details.related_total = 1;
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

Details DetailsOf(const Timeline& timeline, const Located& located) {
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
  const auto row = kind < EventKind::kGpuRange ? RowOf(timeline, located) : std::nullopt;
  if (!row) return details;
  details.table = store::SchemaOf(row->table).name;
  details.fields = FieldsOf(timeline.trace(), *row);
  details.stack = StackOf(timeline.trace(), *row);
  if (kind == EventKind::kCall) {
    RelateWork(timeline, *row, details);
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
