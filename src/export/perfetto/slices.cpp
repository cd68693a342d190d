#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <type_traits>

#include "export/perfetto/events.h"
#include "export/perfetto/time_order.h"
#include "store/scan.h"

namespace wg::exports::perfetto {
namespace {

using store::kNull;
using store::TableId;

constexpr int64_t kNeverEnds = std::numeric_limits<int64_t>::max();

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

  bool operator<(const Slice& other) const {
    return std::tie(time_ns, other.end_ns, depth, number) <
           std::tie(other.time_ns, end_ns, other.depth, other.number);
  }
};

template <class Row>
concept DeviceWork = requires(Row row) { row.call_start_ns; };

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
  SliceWriter(const store::Trace& trace, Tracks& tracks, Packets& packets)
      : reader_(trace), tracks_(tracks), packets_(packets) {}

  template <class Row, class Add>
  void LoadIf(const store::Chunk& chunk, std::string_view category, const Add& add) {
    if (chunk.table != Row::kTable) return;
    const store::ColumnSet arguments = ArgumentColumns(Row::kTable);
    ScanChunk<Row>(reader_, chunk, store::kAllColumns, [&](const Row& row) {
      Slice slice = Timed(row);
      if (slice.time_ns == kNull || slice.end_ns < slice.time_ns) {
        ++untimed_;
        return;
      }
      slice.number = ++last_number_;
      slice.lanes = &LanesOf(row);
      slice.details = packets_.Details(category, NameOf(row), Row::kTable, &row, arguments);
      Link(row, slice);
      add(std::move(slice));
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
    if (slice.end_ns != kNeverEnds) packets_.End(track, slice.end_ns);
  }

  int64_t untimed() const { return untimed_; }

 private:
  static Slice Timed(const auto& row) {
    return {.time_ns = row.start_ns, .end_ns = row.end_ns == kNull ? kNeverEnds : row.end_ns};
  }
  static Slice Timed(const store::MarkRow& row) {
    return {.time_ns = row.time_ns, .end_ns = row.time_ns, .role = Slice::Role::kMark};
  }

  static const store::Text& NameOf(const auto& row) { return row.name; }
  static const store::Text& NameOf(const store::MigrationRow& row) { return row.kind; }

  Lanes& LanesOf(const auto& row) { return tracks_.OfThread(row.process, row.thread); }
  Lanes& LanesOf(const DeviceWork auto& row) {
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
  void Link(const DeviceWork auto& row, Slice& slice) {
    if (row.call_start_ns == kNull) return;
    slice.role = Slice::Role::kLaunched;
    slice.call = {row.process, row.correlation, row.call_start_ns};
    arrows_[slice.call].push_back(slice.number);
    Packets::AddArrowTo(slice.number, slice.details);
  }

  store::ChunkReader reader_;
  Tracks& tracks_;
  Packets& packets_;
  std::map<CallKey, std::vector<FlowId>> arrows_;  // That wait for their call.
  uint64_t last_number_ = 0;
  int64_t untimed_ = 0;
};

}  // namespace

int64_t WriteSlices(const store::Trace& trace, Tracks& tracks, Packets& packets) {
  SliceWriter writer(trace, tracks, packets);
  InTimeOrder<Slice>(
      trace,
      {TableId::api_calls, TableId::kernels, TableId::copies, TableId::memsets, TableId::graphs,
       TableId::migrations, TableId::ranges, TableId::marks, TableId::overheads},
      [&](const store::Chunk& chunk, const auto& add) {
        writer.LoadIf<store::CallRow>(chunk, "api_call", add);
        writer.LoadIf<store::KernelRow>(chunk, "kernel", add);
        writer.LoadIf<store::CopyRow>(chunk, "copy", add);
        writer.LoadIf<store::MemsetRow>(chunk, "memset", add);
        writer.LoadIf<store::GraphRow>(chunk, "graph", add);
        writer.LoadIf<store::MigrationRow>(chunk, "migration", add);
        writer.LoadIf<store::RangeRow>(chunk, "range", add);
        writer.LoadIf<store::MarkRow>(chunk, "mark", add);
        writer.LoadIf<store::OverheadRow>(chunk, "overhead", add);
      },
      [&](Slice& slice) { writer.Write(slice); });
  return writer.untimed();
}

}  // namespace wg::exports::perfetto
