// Turns tables into tracks in one pass. Other threads decode chunks into sorted runs, one for each
// track; this one merges them, as far as no chunk that is still to come can hold an earlier event.
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "analysis/timeline/stages.h"
#include "base/key_map.h"
#include "base/parallel.h"
#include "model/columns.h"
#include "store/format.h"

namespace wg::analysis::timeline {
namespace {

using store::TableId;
using Chunks = std::span<const store::Chunk* const>;

// clang-format off
constexpr EventTable kEventTables[] = {
  {TableId::kernels, TrackKind::kStream, EventKind::kKernel},
  {TableId::copies, TrackKind::kStream, EventKind::kCopy},
  {TableId::memsets, TrackKind::kStream, EventKind::kMemset},
  {TableId::graphs, TrackKind::kStream, EventKind::kGraph},
  {TableId::migrations, TrackKind::kMigrations, EventKind::kMigration, "kind"},
  {TableId::api_calls, TrackKind::kCalls, EventKind::kCall, "name", "start_ns", "end_ns", "", "thread"},
  {TableId::ranges, TrackKind::kRanges, EventKind::kRange, "name", "start_ns", "end_ns", "", "thread"},
  {TableId::cpu_samples, TrackKind::kCpu, EventKind::kCpu, "state", "start_ns", "end_ns", "", "thread"},
  {TableId::marks, TrackKind::kMarks, EventKind::kMark, "name", "time_ns", "time_ns", "", "thread"},
  {TableId::overheads, TrackKind::kOverheads, EventKind::kOverhead, "name", "start_ns", "end_ns", "", "thread"},
};
// clang-format on

struct Run {
  TrackKey key;
  std::vector<Event> events;
  size_t next = 0;
};

// Fresh memory costs a page fault for every 170 events, so the large buffers go round.
class Buffers {
 public:
  std::vector<Event> Take() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) return {};
    std::vector<Event> buffer = std::move(spare_.back());
    spare_.pop_back();
    return buffer;
  }
  void Give(std::vector<Event> buffer) {
    if (buffer.capacity() < kLargeEvents) return;
    buffer.clear();
    const std::lock_guard lock(mutex_);
    if (spare_.size() < kMostSpare) spare_.push_back(std::move(buffer));
  }

  static constexpr size_t kLargeEvents = 32'768;

 private:
  static constexpr size_t kMostSpare = 16;

  std::mutex mutex_;
  std::vector<std::vector<Event>> spare_;
};

// Ranges are stored as they end, so each is only a few places late.
void SortEvents(std::vector<Event>& events) {
  const auto precedes = [](const Event& left, const Event& right) { return Precedes(left, right); };
  size_t moves_left = 32 * events.size();
  for (size_t i = 1; i < events.size(); ++i) {
    if (!Precedes(events[i], events[i - 1])) continue;
    const Event event = events[i];
    size_t place = i;
    for (; place > 0 && Precedes(event, events[place - 1]); --place) {
      events[place] = events[place - 1];
    }
    events[place] = event;
    if (i - place > moves_left) return std::stable_sort(events.begin(), events.end(), precedes);
    moves_left -= i - place;
  }
}

class Decoder {
 public:
  // It leaves out the events that start before `from_ns`.
  Decoder(const Timeline& timeline, int64_t from_ns, Buffers& buffers)
      : timeline_(timeline), from_ns_(from_ns), buffers_(buffers), reader_(timeline.trace()) {}

  std::vector<Run> Decode(Chunks chunks) {
    places_.clear();
    for (const store::Chunk* chunk : chunks) Add(*chunk);
    for (Run& run : runs_) {
      // A run may wait long for its turn, so a short one must not hold a large buffer.
      if (run.events.size() < run.events.capacity() / 4) {
        buffers_.Give(std::exchange(run.events, std::vector<Event>(run.events)));
      }
      SortEvents(run.events);
    }
    return std::exchange(runs_, {});
  }

 private:
  void Add(const store::Chunk& chunk) {
    const EventTable& table = *std::ranges::find(kEventTables, chunk.table, &EventTable::table);
    const std::string_view kind_column = chunk.table == TableId::ranges ? "kind" : "";
    reader_.Load(chunk, ColumnsNamed(chunk.table, {table.name, table.start, table.end, table.device,
                                                   table.within, "process", kind_column}));
    nulls_.resize(reader_.size(), kNull);
    const auto column = [&](std::string_view name) {
      const auto values = Loaded(reader_, chunk.table, name);
      return values.empty() ? nulls_.data() : values.data();
    };
    const int64_t *names = column(table.name), *starts = column(table.start),
                  *ends = column(table.end), *devices = column(table.device),
                  *withins = column(table.within), *processes = column("process"),
                  *kinds = column(kind_column);
    const bool may_stay_open = table.kind == EventKind::kCall || table.kind == EventKind::kRange;
    const int64_t origin_ns = timeline_.origin_ns();
    const int64_t first_ns = origin_ns + from_ns_, last_ns = origin_ns + timeline_.duration_ns();

    std::vector<Event>* events = nullptr;
    TrackKey key{table.track};
    // The last two kinds that were seen, since ranges and operators take turns.
    std::pair<int64_t, EventKind> kind{kNull, table.kind}, other_kind = kind;
    for (size_t i = 0, size = reader_.size(); i < size; ++i) {
      const bool open = may_stay_open && ends[i] == kNull;
      const int64_t start_ns = starts[i], end_ns = open ? last_ns : ends[i];
      if (start_ns < first_ns || end_ns < start_ns) continue;  // Null is less than any time.
      if (events == nullptr || key.within != withins[i] || key.process != processes[i] ||
          key.device != devices[i]) {
        key = {table.track, devices[i], processes[i], withins[i]};
        events = &RunOf(key, size - i).events;
      }
      if (kinds[i] != kind.first) {
        std::swap(kind, other_kind);
        if (kinds[i] != kind.first) kind = {kinds[i], RangeKind(kinds[i])};
      }
      events->emplace_back(start_ns - origin_ns, end_ns - origin_ns,
                           Label(kind.second, names[i], open));
    }
  }

  Run& RunOf(const TrackKey& key, size_t rows_left) {
    const auto [found, is_new] = places_.try_emplace(
        {static_cast<int64_t>(key.kind), key.device, key.process, key.within}, runs_.size());
    if (is_new) {
      runs_.push_back({key});
      // Mostly one or two tracks have nearly all of a chunk.
      if (runs_.size() <= 2 && rows_left >= Buffers::kLargeEvents) {
        (runs_.back().events = buffers_.Take()).reserve(store::kMaxChunkRows);
      }
    }
    return runs_[found->second];
  }

  EventKind RangeKind(int64_t text_id) const {
    const std::string_view word = timeline_.trace().text(static_cast<uint32_t>(text_id)).view;
    return word == "operator" ? EventKind::kOperator
           : word == "python" ? EventKind::kPython
                              : EventKind::kRange;
  }

  const Timeline& timeline_;
  int64_t from_ns_;
  Buffers& buffers_;
  store::ChunkReader reader_;
  std::vector<int64_t> nulls_;
  KeyMap<4, size_t> places_;
  std::vector<Run> runs_;
};

class Merger {
 public:
  explicit Merger(TrackFiller& filler) : filler_(filler) {}

  void Add(Run run) {
    heap_.push_back(std::move(run));
    std::ranges::push_heap(heap_, Later);
  }
  bool empty() const { return heap_.empty(); }

  void FillUpTo(int64_t time_ns, Buffers& buffers) {
    while (!heap_.empty() && Head(heap_.front()).start_ns < time_ns) {
      std::ranges::pop_heap(heap_, Later);
      Run& run = heap_.back();
      const int64_t limit_ns =
          std::min(time_ns, heap_.size() > 1 ? Head(heap_.front()).start_ns : kNever);
      const Event *event = &Head(run), *const end = run.events.data() + run.events.size();
      do {
        filler_.Add(*event++);
      } while (event != end && event->start_ns < limit_ns);
      run.next = event - run.events.data();
      if (event == end) {
        buffers.Give(std::move(run.events));
        heap_.pop_back();
      } else {
        std::ranges::push_heap(heap_, Later);
      }
    }
  }

 private:
  static const Event& Head(const Run& run) { return run.events[run.next]; }
  static bool Later(const Run& left, const Run& right) { return Precedes(Head(right), Head(left)); }

  TrackFiller& filler_;
  std::vector<Run> heap_;
};

std::vector<Chunks> Batches(Chunks chunks, uint64_t batch_rows) {
  std::vector<Chunks> batches;
  while (!chunks.empty()) {
    size_t count = 1;
    for (uint64_t rows = chunks[0]->rows;
         count < chunks.size() && (rows += chunks[count]->rows) <= batch_rows;) {
      ++count;
    }
    batches.push_back(chunks.first(count));
    chunks = chunks.subspan(count);
  }
  return batches;
}

}  // namespace

std::span<const EventTable> EventTables() { return kEventTables; }

std::vector<Track> EventTracks(const StageInput& input, bool on_device) {
  const Timeline& timeline = input.timeline;
  std::vector<TableId> tables;
  for (const EventTable& table : kEventTables) {
    if (table.device.empty() != on_device) tables.push_back(table.table);
  }
  const int64_t from_ns = input.ChangedFrom(tables);
  std::vector<const store::Chunk*> chunks;
  for (const TableId table : tables) {
    for (const store::Chunk& chunk : timeline.trace().chunks(table)) {
      const bool reaches = chunk.max_ns >= std::max(chunk.min_ns, timeline.origin_ns() + from_ns);
      if (chunk.rows > 0 && reaches) chunks.push_back(&chunk);
    }
  }
  std::ranges::stable_sort(chunks, {}, &store::Chunk::min_ns);
  const std::vector<Chunks> batches = Batches(chunks, input.options.batch_rows);

  Buffers buffers;
  std::deque<Decoder> decoders;
  const size_t ahead = std::clamp<size_t>(std::thread::hardware_concurrency() + 1, 2, 8);
  while (decoders.size() < ahead) decoders.emplace_back(timeline, from_ns, buffers);
  std::deque<std::future<std::vector<Run>>> decoding;
  TrackFillers fillers(input, from_ns);
  std::map<TrackKey, Merger> mergers;
  std::vector<Merger*> waiting;
  for (size_t done = 0, started = 0; done < batches.size(); decoding.pop_front()) {
    input.ReportProgress(from_ns, batches[done][0]->min_ns - timeline.origin_ns());
    for (; started < std::min(done + ahead, batches.size()); ++started) {
      decoding.push_back(Async(&Decoder::Decode, &decoders[started % ahead], batches[started]));
    }
    for (Run& run : decoding.front().get()) {
      Merger& merger = mergers.try_emplace(run.key, fillers[run.key]).first->second;
      if (merger.empty()) waiting.push_back(&merger);
      merger.Add(std::move(run));
    }
    const int64_t settled_ns =
        ++done < batches.size() ? batches[done][0]->min_ns - timeline.origin_ns() : kNever;
    for (Merger* merger : waiting) merger->FillUpTo(settled_ns, buffers);
    std::erase_if(waiting, [](const Merger* merger) { return merger->empty(); });
  }
  return fillers.Finish();
}

}  // namespace wg::analysis::timeline
