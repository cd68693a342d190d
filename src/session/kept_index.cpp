#include "session/kept_index.h"

#include "analysis/timeline/stages.h"
#include "base/memory_budget.h"
#include "session/serialised.h"

namespace wg::analysis::timeline {

template <class Archive, class Summary>
void serialize(Archive& archive, EventTree<Summary>& tree) {
  archive(tree.size, tree.whole, tree.top_pages);
}

template <class Archive>
void serialize(Archive& archive, Track::Gap& gap) {
  archive(gap.cause, gap.where);
}

template <class Archive>
void serialize(Archive& archive, Track& track) {
  archive(track.key, track.rows, track.merged, track.hidden, track.gaps, track.series, track.name,
          track.source, track.unit);
}

}  // namespace wg::analysis::timeline

namespace wg::session {
namespace {

namespace timeline = analysis::timeline;

constexpr const char* kEventsFile = "events";
constexpr const char* kTracksFile = "tracks";
constexpr const char* kLabel = "the timeline's index";
constexpr uint64_t kMostInMemoryBytes = 64 << 20;

// Lists a stage's tracks. Their events are in `pieces`.
struct StoredStage {
  template <class Archive>
  void save(Archive& archive) const {
    archive(stage.trace_bytes, stage.duration_ns, stage.tracks.size());
    for (const auto& track : stage.tracks) archive(*track);
  }

  template <class Archive>
  void load(Archive& archive) {
    size_t count = 0;
    archive(stage.trace_bytes, stage.duration_ns, count);
    for (; count > 0; --count) {
      const auto track = std::make_shared<timeline::Track>();
      archive(*track);
      for (timeline::Lane& row : track->rows) row.pieces = pieces;
      track->merged.pieces = track->hidden.pieces = track->series.pieces = pieces;
      stage.tracks.push_back(track);
    }
  }

  timeline::BuiltStage stage;
  std::shared_ptr<timeline::PieceFile> pieces;
};
using StoredStages = std::array<StoredStage, timeline::kStageNames.size()>;

// An event is in the index once, and work up to three times more: as busy time, as the gap before
// it, and in a collapsed track.
uint64_t ExpectedBytes(const store::Trace& trace) {
  constexpr uint64_t kEventBytes = 8;
  uint64_t events = 2 * trace.RowCount(store::TableId::samples);
  for (const timeline::EventTable& table : timeline::EventTables()) {
    events += trace.RowCount(table.table) * (table.device.empty() ? 1 : 3);
  }
  return kEventBytes * events;
}

bool IsWhole(const timeline::Index& index, const store::Trace& trace) {
  return index.stages.back().trace_bytes == trace.whole_bytes();
}

}  // namespace

timeline::Timeline KeptIndex::Resume(const Snapshot& snapshot) {
  if (snapshot.cache_entry() && !std::exchange(tried_cache_, true)) Load(*snapshot.cache_entry());
  if (!CanGoOn(snapshot)) StartAnew(snapshot);
  return {snapshot.trace(), index_};
}

void KeptIndex::Load(const CacheEntry& entry) {
  std::optional<os::File> file = entry.OpenForAppending(kEventsFile);
  if (!file) return;
  place_ = file->TryLock() ? Place::kCache : Place::kBorrowed;
  // The list comes first: a writer in another process lists only what it has written.
  std::optional<std::string> listed = entry.Read(kTracksFile);
  index_ = {std::make_shared<timeline::PieceFile>(*std::move(file))};
  covered_ = {};
  if (!listed) return;
  StoredStages stages;
  for (StoredStage& stage : stages) stage.pieces = index_.pieces;
  uint64_t piece_bytes = 0;
  Deserialise(*std::move(listed), covered_, piece_bytes, index_.origin_ns, stages);
  if (piece_bytes > index_.pieces->size()) covered_ = {};
  std::ranges::transform(stages, index_.stages.begin(),
                         [](StoredStage& stored) { return std::move(stored.stage); });
}

bool KeptIndex::CanGoOn(const Snapshot& snapshot) const {
  const store::Trace& trace = snapshot.trace();
  if (place_ == Place::kNowhere || index_.pieces->broken() || !covered_.IsStartOf(trace)) {
    return false;
  }
  if (IsWhole(index_, trace)) return true;
  // Building on an index leaves its old end behind in the file, as waste.
  const uint64_t expected = ExpectedBytes(trace), used = index_.pieces->size();
  if (used > 4 * expected + kMostInMemoryBytes) return false;
  if (place_ == Place::kMemory) return expected <= kMostInMemoryBytes;
  if (place_ != Place::kCache) return place_ == Place::kTemporary;
  return snapshot.cache_entry() &&
         snapshot.cache_entry()->MakeRoom(expected - std::min(expected, used));
}

void KeptIndex::StartAnew(const Snapshot& snapshot) {
  const std::optional<CacheEntry>& entry = snapshot.cache_entry();
  const uint64_t expected = ExpectedBytes(snapshot.trace());
  // A damaged file is replaced. If that one breaks too, the disk is full or failing.
  if (index_.pieces && index_.pieces->broken()) ++breakages_;
  std::optional<os::File> file;
  if (entry && place_ == Place::kCache) {
    // Whoever still reads the old file keeps it open.
    entry->Remove(kTracksFile);
    entry->Remove(kEventsFile);
    if (breakages_ < 2 && entry->MakeRoom(expected)) file = entry->OpenForAppending(kEventsFile);
  }
  reserved_memory_.reset();
  if (file && file->TryLock()) {
    place_ = Place::kCache;
  } else if (expected <= kMostInMemoryBytes) {
    reserved_memory_ = ReserveMemory(static_cast<int64_t>(expected));
    place_ = Place::kMemory;
    file = os::File::CreateInMemory(kLabel);
  } else {
    place_ = Place::kTemporary;
    file = os::File::CreateTemporary(fmt::format("{} in $TMPDIR", kLabel));
  }
  index_ = {std::make_shared<timeline::PieceFile>(*std::move(file))};
  covered_ = {};
}

void KeptIndex::Keep(const timeline::Timeline& timeline, const Snapshot& snapshot) {
  index_ = timeline.index();
  covered_ = snapshot.fingerprint();
  if (place_ != Place::kCache || !snapshot.cache_entry()) return;
  StoredStages stages;
  for (size_t i = 0; i < stages.size(); ++i) stages[i].stage = index_.stages[i];
  snapshot.cache_entry()->Write(
      kTracksFile, Serialised(covered_, index_.pieces->size(), index_.origin_ns, stages));
}

}  // namespace wg::session
