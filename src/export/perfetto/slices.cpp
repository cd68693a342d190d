#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "export/chrome/slice.h"
#include "export/perfetto/events.h"
#include "model/time_order.h"
#include "store/scan.h"

namespace wg::exports::perfetto {
namespace {

using model::kNever;
using store::kNull;
using store::TableId;

// Process, correlation and start: a driver call may share the first two with the call around it.
using CallKey = std::tuple<int64_t, int64_t, int64_t>;

struct Slice {
  enum class Role : uint8_t { kOther, kCall, kLaunched, kMark };

  int64_t time_ns;
  int64_t end_ns;
  int64_t depth;  // Decides between equal spans: ranges are outside calls.
  uint64_t number;
  Role role;
  CallKey call;
  Lanes* lanes;
  std::string details;
};

// Among slices that start together.
bool IsOutside(const Slice& left, const Slice& right) {
  return std::tie(right.end_ns, left.depth, left.number) <
         std::tie(left.end_ns, right.depth, right.number);
}

// With each one's category.
void ForEachDrawnTable(const auto& visit) {
  visit(store::CallRow{}, "api_call");
  visit(store::KernelRow{}, "kernel");
  visit(store::CopyRow{}, "copy");
  visit(store::MemsetRow{}, "memset");
  visit(store::GraphRow{}, "graph");
  visit(store::MigrationRow{}, "migration");
  visit(store::RangeRow{}, "range");
  visit(store::MarkRow{}, "mark");
  visit(store::OverheadRow{}, "overhead");
}

// The columns that the slice does not show by its name and place.
store::ColumnSet ArgumentColumns(TableId table) {
  constexpr auto kShown = std::to_array<std::string_view>({"name", "process", "thread"});
  const auto columns = store::SchemaOf(table).columns;
  store::ColumnSet set = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].kind == store::CellKind::kTime) continue;
    if (std::ranges::find(kShown, columns[i].name) == kShown.end()) set |= store::ColumnSet{1} << i;
  }
  return set;
}

class SliceWriter {
 public:
  SliceWriter(Tracks& tracks, Packets& packets) : tracks_(tracks), packets_(packets) {}

  template <class Row>
  void Load(store::ChunkReader& reader, const store::Chunk& chunk, std::string_view category,
            std::vector<Slice>& slices) {
    const store::ColumnSet arguments = ArgumentColumns(Row::kTable);
    ScanChunk<Row>(reader, chunk, store::kAllColumns, [&](const Row& row) {
      Slice slice = Timed(row);
      if (slice.time_ns == kNull || slice.end_ns < slice.time_ns) {
        ++untimed_;
        return;
      }
      slice.number = ++last_number_;
      slice.lanes = &LanesOf(row);
      slice.details = packets_.Details(category, NameOf(row), Row::kTable, &row, arguments);
      Link(row, slice);
      slices.push_back(std::move(slice));
    });
  }

  void Write(Slice& slice) {
    if (slice.role == Slice::Role::kCall || slice.role == Slice::Role::kLaunched) {
      // Work that comes first has no call in the trace, so its arrow is forgotten.
      const auto arrows = arrows_.extract(slice.call);
      if (arrows && slice.role == Slice::Role::kCall) {
        Packets::AddArrowsFrom(arrows.mapped(), slice.details);
      }
    }
    const TrackId track = slice.lanes->Place(slice.time_ns, slice.end_ns);
    if (slice.role == Slice::Role::kMark)
      return packets_.Instant(track, slice.time_ns, slice.details);
    packets_.Begin(track, slice.time_ns, slice.details);
    if (slice.end_ns != kNever) packets_.End(track, slice.end_ns);
  }

  int64_t untimed() const { return untimed_; }

 private:
  static Slice Timed(const auto& row) {
    return {.time_ns = row.start_ns, .end_ns = row.end_ns == kNull ? kNever : row.end_ns};
  }
  static Slice Timed(const store::MarkRow& row) {
    return {.time_ns = row.time_ns, .end_ns = row.time_ns, .role = Slice::Role::kMark};
  }

  static const store::Text& NameOf(const auto& row) { return row.name; }
  static const store::Text& NameOf(const store::MigrationRow& row) { return row.kind; }

  Lanes& LanesOf(const auto& row) { return tracks_.OfThread(row.process, row.thread); }
  Lanes& LanesOf(const chrome::WorkRow auto& row) {
    return tracks_.OfStream(row.process, row.device, row.stream);
  }
  Lanes& LanesOf(const store::RangeRow& row) {
    if (row.end_thread != kNull) return tracks_.Named(row.process, "Ranges across threads");
    return tracks_.OfThread(row.process, row.thread);
  }
  Lanes& LanesOf(const store::MigrationRow& row) {
    return tracks_.Named(row.process, Tracks::DevicePrefix(row.device) + "unified memory");
  }
  Lanes& LanesOf(const store::OverheadRow& row) { return tracks_.Named(row.process, "Overhead"); }

  void Link(const auto&, Slice&) {}
  void Link(const store::CallRow& row, Slice& slice) {
    slice.role = Slice::Role::kCall;
    slice.call = {row.process, row.correlation, row.start_ns};
    slice.depth = row.depth > 0 ? 2 : 1;
  }
  // The call's start is among this row's times, so the call has not been written yet.
  void Link(const chrome::WorkRow auto& row, Slice& slice) {
    if (row.call_start_ns == kNull) return;
    slice.role = Slice::Role::kLaunched;
    slice.call = {row.process, row.correlation, row.call_start_ns};
    arrows_[slice.call].push_back(slice.number);
    Packets::AddArrowTo(slice.number, slice.details);
  }

  Tracks& tracks_;
  Packets& packets_;
  std::map<CallKey, std::vector<FlowId>> arrows_;  // That wait for their call.
  uint64_t last_number_ = 0;
  int64_t untimed_ = 0;
};

}  // namespace

int64_t WriteSlices(const store::Trace& trace, Tracks& tracks, Packets& packets) {
  std::vector<const store::Chunk*> chunks;
  ForEachDrawnTable([&](auto row, std::string_view) {
    for (const store::Chunk& chunk : trace.chunks(row.kTable)) chunks.push_back(&chunk);
  });
  SliceWriter writer(tracks, packets);
  model::TimeOrder<Slice> order(trace, chunks, [&](auto& reader, auto& chunk, auto& slices) {
    ForEachDrawnTable([&]<class Row>(const Row&, std::string_view category) {
      if (chunk.table == Row::kTable) writer.Load<Row>(reader, chunk, category, slices);
    });
  });

  std::vector<Slice> together;
  while (const Slice* first = order.Peek()) {
    const int64_t time_ns = first->time_ns;
    for (; order.Peek() != nullptr && order.Peek()->time_ns == time_ns; order.Pop()) {
      together.push_back(*order.Peek());
    }
    std::ranges::sort(together, IsOutside);
    for (Slice& slice : together) writer.Write(slice);
    together.clear();
  }
  return writer.untimed();
}

}  // namespace wg::exports::perfetto
