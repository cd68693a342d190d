// Each event that stands for a row names its table in `wg`, and has the row's columns as its
// `args`. The rows that are not drawn follow in `warpglassRows`, which viewers pass over.
#include "export/chrome_json.h"

#include <fmt/core.h>

#include <cmath>
#include <iterator>

#include "base/inert.h"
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
    out_ = R"({"traceEvents":[)";
    store::ForEachTable([&]<class Row>(const Row&) {
      uint64_t index = 0;
      store::Scan<Row>(trace_, store::kAllColumns, [&](const Row& row) { Draw(row, index++); });
    });
    for (const auto& [place, name] : layout_.names()) {
      Begin();
      Put(R"("ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":)",
          place.tid == 0 ? "process" : "thread", place.pid, place.tid);
      AppendJsonString(name, out_);
      out_ += "}}";
    }
    out_ += "\n],\n\"displayTimeUnit\":\"ns\",\n\"warpglassRows\":[";
    separator_ = "\n";
    store::ForEachTable([&]<class Row>(const Row&) {
      if (Row::kTable == store::TableId::diagnostics) return;
      store::Scan<Row>(trace_, store::kAllColumns, [&](const Row& row) {
        if (!IsDrawn(row)) PutUndrawn(Row::kTable, &row);
      });
    });
    for (const auto& row : trace_.Diagnostics()) PutUndrawn(store::TableId::diagnostics, &row);
    sink_(out_ += "\n]}\n");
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
      BeginEvent('X', slice->category, row.name.view, place, slice->start_ns);
      PutMicros("dur", slice->end_ns - slice->start_ns);
      EndWithRow("args", Row::kTable, &row, true);
      if constexpr (chrome::WorkRow<Row>) DrawArrow(row, place);
    }
  }

  void DrawArrow(const auto& work, Place to) {
    if (work.call_start_ns == kNull || work.call_start_ns > work.start_ns) return;
    const Place from = layout_.OfTrack({.process = work.process, .thread_or_stream = work.thread});
    BeginEvent('s', "ac2g", "launch", from, work.call_start_ns);
    Put(R"(,"id":{}}})", ++arrows_);
    BeginEvent('f', "ac2g", "launch", to, work.start_ns);
    Put(R"(,"id":{},"bp":"e"}})", arrows_);
  }

  void Draw(const store::MarkRow& mark, uint64_t /*index*/) {
    if (!IsDrawn(mark)) return;
    const Place place = layout_.OfTrack({.process = mark.process, .thread_or_stream = mark.thread});
    BeginEvent('i', "mark", mark.name.view, place, mark.time_ns);
    out_ += R"(,"s":"t")";
    EndWithRow("args", store::TableId::marks, &mark, true);
  }

  // Viewers plot every one of a counter's `args`, so its columns go elsewhere.
  void Draw(const store::SampleRow& sample, uint64_t /*index*/) {
    if (!IsDrawn(sample)) return;
    std::string name(sample.name.view);
    if (sample.thread != kNull) name += fmt::format(" of thread {}", sample.thread);
    const Place place = layout_.OfTrack({sample.device != kNull, sample.device, sample.process});
    BeginEvent('C', "counter", name, place, sample.time_ns);
    out_ += R"(,"args":{)";
    AppendJsonString(sample.unit.empty() ? "value" : sample.unit.view, out_);
    Put(":{}}}", sample.value);
    EndWithRow("row", store::TableId::samples, &sample, false);
  }

  void PutUndrawn(store::TableId table, const void* row) {
    Begin();
    out_ += R"("ph":"M")";
    EndWithRow("row", table, row, false);
  }

  void Begin() {
    DrainIfFull(out_, sink_);
    out_ += std::exchange(separator_, ",\n");
    out_ += '{';
  }

  // Viewers read times as doubles, which lose nanoseconds unless they count from the trace's start.
  void BeginEvent(char phase, std::string_view category, std::string_view name, Place place,
                  int64_t time_ns) {
    Begin();
    Put(R"("ph":"{}","cat":"{}","name":)", phase, category);
    AppendJsonString(name, out_);
    Put(R"(,"pid":{},"tid":{})", place.pid, place.tid);
    PutMicros("ts", time_ns - layout_.first_ns());
  }

  void PutMicros(std::string_view key, int64_t ns) {
    Put(R"(,"{}":{}.{:03})", key, ns / 1000, ns % 1000);
    // Some versions of Perfetto multiply the double by 1000 and cut it off, losing a nanosecond.
    const auto exact = static_cast<double>(ns);
    if (exact / 1000 * 1000 < exact) out_ += "01";
  }

  void EndWithRow(std::string_view key, store::TableId table, const void* row,
                  bool event_has_name) {
    Put(R"(,"wg":"{}","{}":{{)", store::SchemaOf(table).name, key);
    for (const store::ColumnSchema& column : store::SchemaOf(table).columns) {
      PutCell(column, row, event_has_name && column.name == "name");
    }
    if (out_.back() == ',') out_.pop_back();
    out_ += "}}";
  }

  void PutCell(const store::ColumnSchema& column, const void* row, bool already_written) {
    if (column.kind == CellKind::kText) {
      const std::string_view text = column.In<store::Text>(row).view;
      if (sql::RepairUtf8(text)) {
        Put(R"("{}_hex":")", column.name);
        for (const char byte : text) Put("{:02x}", static_cast<uint8_t>(byte));
        out_ += "\",";
      } else if (!text.empty() && !already_written) {
        Put(R"("{}":)", column.name);
        AppendJsonString(text, out_);
        out_ += ',';
      }
    } else if (column.kind == CellKind::kReal) {
      const double value = column.In<double>(row);
      if (std::isfinite(value)) Put(R"("{}":{},)", column.name, value);
      if (std::isinf(value)) Put(R"("{}":"{}",)", column.name, value);
    } else if (column.In<int64_t>(row) != kNull) {
      Put(R"("{}":{},)", column.name, column.In<int64_t>(row));
    }
  }

  template <class... Args>
  void Put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
  }

  const store::Trace& trace_;
  const Sink& sink_;
  chrome::Layout layout_;
  std::string out_;
  std::string_view separator_ = "\n";
  uint64_t arrows_ = 0;
};

}  // namespace

void WriteChromeJson(const store::Trace& trace, const Sink& sink) {
  ChromeWriter(trace, sink).Write();
}

}  // namespace wg::exports
