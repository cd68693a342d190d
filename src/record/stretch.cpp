#include "record/stretch.h"

#include <algorithm>
#include <set>
#include <type_traits>

#include "record/memory/live_allocations.h"
#include "store/scan.h"
#include "store/writer.h"

namespace wg::record {
namespace {

using store::kNull;
using store::TableId;

// Clocks are read each second, and a merge needs a reading on either side of every event.
constexpr int64_t kClockMarginNs = 3'000'000'000;

template <class Row, class... Any>
constexpr bool kIsOneOf = (std::is_same_v<Row, Any> || ...);

class StretchCopier {
 public:
  StretchCopier(const store::Trace& trace, int64_t from_ns, int64_t to_ns, os::File to,
                store::RowSink* observer)
      : trace_(trace),
        from_ns_(from_ns),
        to_ns_(to_ns),
        writer_(std::move(to)),
        observer_(observer) {}

  void Copy(const std::optional<store::DiagnosticRow>& note) {
    has_note_ = note.has_value();
    store::ChunkReader reader(trace_);
    store::ForEachTable([&]<class Row>(const Row&) {
      if constexpr (kIsOneOf<Row, store::AllocationRow, store::TensorEventRow>)
        CopyLiveAllocations<Row>(reader);
      for (const store::Chunk& chunk : trace_.chunks(Row::kTable)) {
        if (chunk.table >= TableId::api_calls && chunk.max_ns > to_ns_) is_cut_ = true;
        if (!MayHoldAny(chunk)) continue;
        store::ScanChunk<Row>(reader, chunk, store::kAllColumns, [&](Row row) {
          if (Trim(row)) Add(row);
        });
      }
    });
    if (note) Add(*note);
    // With no rows in `windows`, capture would seem to have been on all the time.
    for (const int64_t process : with_windows_) {
      if (!with_kept_windows_.contains(process)) Add(store::WindowRow{process, to_ns_, to_ns_});
    }
    if (is_cut_ && with_windows_.empty())
      Add(store::WindowRow{.start_ns = std::max(from_ns_, run_start_ns_), .end_ns = to_ns_});
    writer_.Finish();
  }

 private:
  template <class Row>
  void Add(const Row& row) {
    writer_.Add(row);
    if (observer_ != nullptr) observer_->Add(row);
  }

  template <class Row>
  void CopyLiveAllocations(store::ChunkReader& reader) {
    std::vector<const store::Chunk*> earlier;
    for (const store::Chunk& chunk : trace_.chunks(Row::kTable)) {
      if (chunk.min_ns < from_ns_) earlier.push_back(&chunk);
    }
    std::ranges::stable_sort(earlier, {}, &store::Chunk::min_ns);
    LiveAllocations live;
    for (const store::Chunk* chunk : earlier) {
      live.Settle(chunk->min_ns);
      store::ScanChunk<Row>(reader, *chunk, store::kAllColumns, [&](const Row& row) {
        if (row.time_ns < from_ns_) live.Add(row);
      });
    }
    live.Settle(from_ns_);
    live.WriteTo(writer_);
  }

  bool MayHoldAny(const store::Chunk& chunk) const {
    if (chunk.rows == 0) return false;
    if (chunk.table == TableId::clocks) return IsNear(chunk.min_ns, chunk.max_ns);
    const bool is_definition = chunk.table <= TableId::windows || chunk.table == TableId::origins;
    if (is_definition || chunk.min_ns > chunk.max_ns) return true;
    // A row that never ended was written with a key, and only its start is among the chunk's times.
    return chunk.min_ns <= to_ns_ && (chunk.max_ns >= from_ns_ || chunk.keyed != nullptr);
  }

  bool IsNear(int64_t first_ns, int64_t last_ns) const {
    return first_ns - kClockMarginNs <= to_ns_ && last_ns + kClockMarginNs >= from_ns_;
  }

  bool Touches(int64_t start_ns, int64_t end_ns) const {
    return start_ns <= to_ns_ && (end_ns == kNull || end_ns >= from_ns_);
  }

  // These return whether the row is kept.
  bool Trim(store::RunRow& run) {
    run_start_ns_ = run_start_ns_ == kNull ? run.start_ns : std::min(run_start_ns_, run.start_ns);
    if (run.start_ns < from_ns_) is_cut_ = true;
    if (run.end_ns > to_ns_) run.exit_code = run.signal = kNull;
    if (run.end_ns == kNull || run.end_ns > to_ns_) run.end_ns = to_ns_;
    return true;
  }

  bool Trim(store::ProcessRow& process) const {
    if (process.end_ns > to_ns_) {
      process.end_ns = kNull;
      process.ending = {};
    }
    return true;
  }

  bool Trim(const store::DiagnosticRow& row) const {
    return row.start_ns <= to_ns_ && !(has_note_ && row.code == FlightRecorderNote().code);
  }

  bool Trim(const store::ClockRow& row) const { return IsNear(row.time_ns, row.time_ns); }

  template <class Row>
  bool Trim(Row& row)
    requires(Row::kTable >= TableId::windows)
  {
    if constexpr (kIsOneOf<Row, store::WindowRow, store::UnobservedRow>) {
      const bool is_kept = Touches(row.start_ns, row.end_ns);
      if constexpr (kIsOneOf<Row, store::WindowRow>) {
        with_windows_.insert(row.process);
        if (is_kept) with_kept_windows_.insert(row.process);
      }
      row.start_ns = std::max(row.start_ns, from_ns_);
      row.end_ns = row.end_ns == kNull ? to_ns_ : std::min(row.end_ns, to_ns_);
      return is_kept;
    } else if constexpr (requires { row.call_start_ns; }) {
      const int64_t launch_ns = row.call_start_ns != kNull ? row.call_start_ns : row.start_ns;
      // Of work with no times, only an unfinished kernel may still run long after its launch.
      bool may_run_on = launch_ns == kNull;
      if constexpr (requires { row.untimed; }) may_run_on |= row.untimed.view == "unfinished";
      return Touches(launch_ns, row.end_ns != kNull || may_run_on ? row.end_ns : launch_ns);
    } else if constexpr (requires { row.end_ns; }) {
      return Touches(row.start_ns, row.end_ns);
    } else if constexpr (requires { row.time_ns; }) {
      return Touches(row.time_ns, row.time_ns);
    } else {
      return true;
    }
  }

  template <class Row>
  bool Trim(const Row&) const
    requires(
        Row::kTable < TableId::windows &&
        !kIsOneOf<Row, store::RunRow, store::ProcessRow, store::DiagnosticRow, store::ClockRow>)
  {
    return true;
  }

  const store::Trace& trace_;
  int64_t from_ns_, to_ns_;
  store::Writer writer_;
  store::RowSink* observer_;
  bool has_note_ = false;
  bool is_cut_ = false;
  int64_t run_start_ns_ = kNull;
  std::set<int64_t> with_windows_, with_kept_windows_;  // Processes, or null for all.
};

}  // namespace

store::DiagnosticRow FlightRecorderNote() {
  return {.severity = "info",
          .code = "flight_recorder",
          .count = 1,
          .message =
              "Only the end of the run was kept, as --last asked. The diagnostics and the "
              "profiler's cost are those of the whole run."};
}

void SaveStretch(const store::Trace& trace, int64_t from_ns, int64_t to_ns,
                 const std::optional<store::DiagnosticRow>& note, os::File to,
                 store::RowSink* observer) {
  StretchCopier(trace, from_ns, to_ns, std::move(to), observer).Copy(note);
}

}  // namespace wg::record
