#include "analysis/timeline/stages.h"

namespace wg::analysis::timeline {

int64_t StageInput::ChangedFrom(std::span<const store::TableId> tables) const {
  int64_t from_ns = earlier.trace_bytes == 0 ? 0 : earlier.duration_ns;
  for (const store::TableId table : tables) {
    for (const store::Chunk& chunk : timeline.trace().chunks(table)) {
      if (chunk.offset < earlier.trace_bytes || chunk.min_ns > chunk.max_ns) continue;
      from_ns = std::clamp<int64_t>(chunk.min_ns - timeline.origin_ns(), 0, from_ns);
    }
  }
  return from_ns;
}

int64_t StageInput::StartOfChunksReaching(std::span<const store::TableId> tables,
                                          int64_t time_ns) const {
  int64_t start_ns = time_ns;
  for (const store::TableId table : tables) {
    for (const store::Chunk& chunk : timeline.trace().chunks(table)) {
      if (chunk.max_ns < timeline.origin_ns() + time_ns || chunk.min_ns > chunk.max_ns) continue;
      start_ns = std::min(start_ns, chunk.min_ns - timeline.origin_ns());
    }
  }
  return start_ns;
}

Resumption StageInput::ResumeFrom(int64_t from_ns) const {
  return {timeline.index().pieces, from_ns, timeline.duration_ns()};
}

void StageInput::ReportProgress(int64_t from_ns, int64_t time_ns, size_t pass,
                                size_t passes) const {
  const int64_t end_ns = timeline.duration_ns() + 1;
  const double share = Ratio(std::clamp(time_ns, from_ns, end_ns) - from_ns, end_ns - from_ns);
  options.progress((static_cast<double>(pass) + share) / static_cast<double>(passes));
}

TrackFillers::TrackFillers(const StageInput& input, int64_t from_ns)
    : resumption_(input.ResumeFrom(from_ns)) {
  for (const auto& track : input.earlier.tracks) {
    if (!track->rows.empty()) fillers_.try_emplace(track->key, *track, resumption_);
  }
}

TrackFiller& TrackFillers::operator[](const TrackKey& key) {
  auto found = fillers_.find(key);
  if (found == fillers_.end()) found = fillers_.try_emplace(key, Track{key}, resumption_).first;
  return found->second;
}

std::vector<Track> TrackFillers::Finish() {
  std::vector<Track> tracks;
  tracks.reserve(fillers_.size());
  for (auto& [key, filler] : fillers_) tracks.push_back(filler.Finish());
  return tracks;
}

}  // namespace wg::analysis::timeline
