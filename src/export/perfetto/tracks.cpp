#include "export/perfetto/tracks.h"

#include <fmt/core.h>

#include <limits>

#include "store/scan.h"

namespace wg::exports::perfetto {

using store::kNull;

TrackId Lanes::Place(int64_t start_ns, int64_t end_ns) {
  while (!open_ends_.empty() && open_ends_.back() <= start_ns) open_ends_.pop_back();
  if (open_ends_.empty() || (open_ends_.size() < max_depth_ && end_ns <= open_ends_.back())) {
    open_ends_.push_back(end_ns);
    return main_;
  }
  const bool one_is_free = !extra_.empty() && extra_.top().first <= start_ns;
  const TrackId track = one_is_free ? extra_.top().second : add_track_();
  if (one_is_free) extra_.pop();
  extra_.emplace(end_ns, track);
  return track;
}

int32_t Tracks::Ids::Take(int64_t wanted) {
  const bool fits = wanted > 0 && wanted <= std::numeric_limits<int32_t>::max();
  int32_t id = fits ? static_cast<int32_t>(wanted) : ++last_made_up_;
  while (!taken_.insert(id).second) id = ++last_made_up_;
  return id;
}

Tracks::Tracks(const store::Trace& trace, Packets& packets) : packets_(packets) {
  for (const auto& row : ReadAll<store::ProcessRow>(trace)) process_rows_[row.process] = row;
  for (const auto& row : ReadAll<store::ThreadRow>(trace)) {
    thread_names_[{row.process, row.thread}] = row.name.view;
  }
  for (const auto& row : ReadAll<store::StreamRow>(trace)) {
    stream_names_[{row.process, row.stream}] = row.name.view;
  }
}

Tracks::Process& Tracks::ProcessOf(int64_t process) {
  if (const auto found = processes_.find(process); found != processes_.end()) return found->second;
  const store::ProcessRow& row = process_rows_[process];
  std::string name(row.name.empty() ? "Process" : row.name.view);
  if (row.rank != kNull) name = fmt::format("Rank {}: {}", row.rank, name);
  const int32_t pid = pids_.Take(row.pid);
  return processes_[process] = {pid, packets_.AddProcess(pid, name)};
}

Lanes& Tracks::OfThread(int64_t process, int64_t thread) {
  const Pair key{process, thread};
  if (const auto found = threads_.find(key); found != threads_.end()) return found->second;
  Process& owner = ProcessOf(process);
  const TrackId main = packets_.AddThread(owner.pid, owner.tids.Take(thread), thread_names_[key]);
  const auto add_track = [this, main] { return packets_.AddTrack(main, "Overlapping"); };
  return threads_.try_emplace(key, main, true, add_track).first->second;
}

Lanes& Tracks::OfStream(int64_t process, int64_t device, int64_t stream) {
  Lanes*& lanes = streams_[{process, device, stream}];
  if (lanes != nullptr) return *lanes;
  std::string name = DevicePrefix(device);
  name += stream == kNull ? "unknown stream" : fmt::format("stream {}", stream);
  const std::string_view given = stream_names_[{process, stream}];
  if (!given.empty()) name += fmt::format(" ({})", given);
  return *(lanes = &Named(process, name));
}

Lanes& Tracks::Named(int64_t process, const std::string& name) {
  const std::pair key{process, name};
  if (const auto found = named_.find(key); found != named_.end()) return found->second;
  // Perfetto draws a process's tracks of one name as one.
  const auto add_track = [this, parent = ProcessOf(process).track, name] {
    return packets_.AddTrack(parent, name);
  };
  return named_.try_emplace(key, add_track(), false, add_track).first->second;
}

TrackId Tracks::Counter(int64_t process, const std::string& name, std::string_view unit) {
  const auto [place, is_new] = counters_.try_emplace({process, name});
  if (is_new) {
    const TrackId parent = process == kNull ? kNoParent : ProcessOf(process).track;
    place->second = packets_.AddCounter(parent, name, unit);
  }
  return place->second;
}

std::string Tracks::DevicePrefix(int64_t device) {
  return device == kNull ? "" : fmt::format("GPU {} ", device);
}

}  // namespace wg::exports::perfetto
