// Each event that stands for a row names its table in `wg`, and has the row's columns as its
// `args`. The rows that are not drawn follow in `warpglassRows`, which viewers pass over.
#include "export/chrome_json.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json.h"
#include "export/chrome/layout.h"
#include "sql/text.h"
#include "store/scan.h"

namespace wg::exports {
namespace {

using chrome::Place;
using store::CellKind;
using store::kNull;

class ChromeWriter {
 public:
  ChromeWriter(const store::Trace& trace, const Sink& sink)
      : trace_(trace), sink_(sink), layout_(trace) {}

  void Write() {
    // The events come first, since some viewers stop at a key that they do not know.
    json_.BeginObject().Key("traceEvents").BeginArray();
    store::ForEachTable([&]<class Row>(const Row&) {
      uint64_t index = 0;
      store::Scan<Row>(trace_, store::kAllColumns, [&](const Row& row) { Draw(row, index++); });
    });
    for (const auto& [place, name] : layout_.names()) {
      Begin("M").Member("name", place.tid == 0 ? "process_name" : "thread_name");
      json_.Member("pid", place.pid).Member("tid", place.tid);
      json_.Key("args").BeginObject().Member("name", name).End().End();
    }
    json_.NewLine().End().NewLine().Member("displayTimeUnit", "ns");
    json_.NewLine().Key("warpglassRows").BeginArray();
    store::ForEachTable([&]<class Row>(const Row&) {
      if (Row::kTable == store::TableId::diagnostics) return;
      store::Scan<Row>(trace_, store::kAllColumns, [&](const Row& row) {
        if (!IsDrawn(row)) PutUndrawn(Row::kTable, &row);
      });
    });
    for (const auto& row : trace_.Diagnostics()) PutUndrawn(store::TableId::diagnostics, &row);
    sink_(json_.NewLine().End().End().Take() + "\n");
  }

 private:
  template <class Row>
  bool IsDrawn(const Row& row) const {
    if constexpr (std::is_same_v<Row, store::MarkRow>) return row.time_ns != kNull;
    if constexpr (std::is_same_v<Row, store::SampleRow>) {
      return row.time_ns != kNull && std::isfinite(row.value);
    }
    return chrome::SliceOf(row, layout_.last_ns()).has_value();
  }

  template <class Row>
  void Draw(const Row& row, uint64_t index) {
    if constexpr (chrome::WorkRow<Row> || chrome::HostRow<Row>) {
      const auto slice = chrome::SliceOf(row, layout_.last_ns());
      if (!slice) return;
      const Place place = layout_.OfSlice(slice->track, Row::kTable, index);
      BeginEvent("X", slice->category, row.name.view, place, slice->start_ns);
      PutMicros("dur", slice->end_ns - slice->start_ns);
      EndWithRow("args", Row::kTable, &row, true);
      if constexpr (chrome::WorkRow<Row>) DrawArrow(row, place);
    }
  }

  void DrawArrow(const auto& work, Place to) {
    if (work.call_start_ns == kNull || work.call_start_ns > work.start_ns) return;
    const Place from = layout_.OfTrack({.process = work.process, .thread_or_stream = work.thread});
    BeginEvent("s", "ac2g", "launch", from, work.call_start_ns);
    json_.Member("id", ++arrows_).End();
    BeginEvent("f", "ac2g", "launch", to, work.start_ns);
    json_.Member("id", arrows_).Member("bp", "e").End();
  }

  void Draw(const store::MarkRow& mark, uint64_t /*index*/) {
    if (!IsDrawn(mark)) return;
    const Place place = layout_.OfTrack({.process = mark.process, .thread_or_stream = mark.thread});
    BeginEvent("i", "mark", mark.name.view, place, mark.time_ns);
    json_.Member("s", "t");
    EndWithRow("args", store::TableId::marks, &mark, true);
  }

  // Viewers plot every one of a counter's `args`, so its columns go elsewhere.
  void Draw(const store::SampleRow& sample, uint64_t /*index*/) {
    if (!IsDrawn(sample)) return;
    std::string name(sample.name.view);
    if (sample.thread != kNull) name += fmt::format(" of thread {}", sample.thread);
    const Place place = layout_.OfTrack({sample.device != kNull, sample.device, sample.process});
    BeginEvent("C", "counter", name, place, sample.time_ns);
    const std::string_view unit = sample.unit.empty() ? "value" : sample.unit.view;
    json_.Key("args").BeginObject().Member(unit, sample.value).End();
    EndWithRow("row", store::TableId::samples, &sample, false);
  }

  void PutUndrawn(store::TableId table, const void* row) {
    Begin("M");
    EndWithRow("row", table, row, false);
  }

  // Inlined, it makes GCC 12 report a copy out of bounds that cannot happen.
  [[gnu::noinline]] void Drain() { sink_(json_.Take()); }

  JsonWriter& Begin(std::string_view phase) {
    if (json_.size() >= kDrainBytes) Drain();
    return json_.NewLine().BeginObject().Member("ph", phase);
  }

  // Viewers read times as doubles, which lose nanoseconds unless they count from the trace's start.
  void BeginEvent(std::string_view phase, std::string_view category, std::string_view name,
                  Place place, int64_t time_ns) {
    Begin(phase).Member("cat", category).Member("name", name);
    json_.Member("pid", place.pid).Member("tid", place.tid);
    PutMicros("ts", time_ns - layout_.first_ns());
  }

  void PutMicros(std::string_view key, int64_t ns) {
    // Some versions of Perfetto multiply the double by 1000 and cut it off, losing a nanosecond.
    const auto exact = static_cast<double>(ns);
    const char* nudge = exact / 1000 * 1000 < exact ? "01" : "";
    json_.Key(key).Raw(fmt::format("{}.{:03}{}", ns / 1000, ns % 1000, nudge));
  }

  void EndWithRow(std::string_view key, store::TableId table, const void* row,
                  bool event_has_name) {
    json_.Member("wg", store::SchemaOf(table).name).Key(key).BeginObject();
    for (const store::ColumnSchema& column : store::SchemaOf(table).columns) {
      PutCell(column, row, event_has_name && column.name == "name");
    }
    json_.End().End();
  }

  void PutCell(const store::ColumnSchema& column, const void* row, bool already_written) {
    if (column.kind == CellKind::kText) {
      const std::string_view text = column.In<store::Text>(row).view;
      if (sql::RepairUtf8(text)) {
        std::string hex;
        for (const char byte : text) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
        json_.Member(fmt::format("{}_hex", column.name), hex);
      } else if (!text.empty() && !already_written) {
        json_.Member(column.name, text);
      }
    } else if (column.kind == CellKind::kReal) {
      const double value = column.In<double>(row);
      if (std::isfinite(value)) json_.Member(column.name, value);
      if (std::isinf(value)) json_.Member(column.name, value > 0 ? "inf" : "-inf");
    } else if (column.In<int64_t>(row) != kNull) {
      json_.Member(column.name, column.In<int64_t>(row));
    }
  }

  const store::Trace& trace_;
  const Sink& sink_;
  chrome::Layout layout_;
  JsonWriter json_;
  uint64_t arrows_ = 0;
};

}  // namespace

void WriteChromeJson(const store::Trace& trace, const Sink& sink) {
  ChromeWriter(trace, sink).Write();
}

}  // namespace wg::exports
