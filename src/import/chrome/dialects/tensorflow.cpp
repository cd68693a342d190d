// The JSON of TensorFlow's `timeline` module. Its processes are devices of one program, such as
// ".../task:0/gpu:0 Compute" for the operators as the host ran them, and "/gpu:0/stream:12 Compute"
// for what the GPU did. "stream:all" and "memcpy" list the GPU's work a second time.
#include <map>
#include <set>
#include <string>

#include "base/text.h"
#include "import/chrome/dialects/dialect.h"
#include "import/words.h"

namespace wg::import::chrome {
namespace {

using store::kNull;

struct TimelineTrack {
  enum { kHost, kStream, kSummary } kind = kHost;
  int64_t device = kNull;
  int64_t stream = kNull;
};

TimelineTrack TimelineTrackOf(std::string_view process) {
  const std::string name = Lowercase(std::string(process));
  const size_t gpu = name.find("gpu:");
  const size_t slash = gpu == std::string::npos ? gpu : name.find('/', gpu);
  if (slash == std::string::npos) return {};
  const std::string_view rest = std::string_view(name).substr(slash + 1);
  const int64_t device = NumberIn(std::string_view(name).substr(gpu));
  if (rest.starts_with("stream:all") || rest.starts_with("memcpy"))
    return {TimelineTrack::kSummary, device, 0};
  if (rest.starts_with("stream")) return {TimelineTrack::kStream, device, NumberIn(rest)};
  return {};
}

// Operators before the work that begins with them.
struct ByStartWithHostFirst {
  auto operator()(const Event& span) const { return std::pair(span.start_ns, IsWork(span.kind)); }
};

}  // namespace

bool TranslateTensorFlow(Undecided& file) {
  if (!file.AnyEarlySpan([&](const Event& span) {
        return span.tag_kind == Tag::kTensorFlowNode && file.ProcessName(span).ends_with("Compute");
      })) {
    return false;
  }
  Roster& roster = file.assembler.roster();
  roster.run.source = "TensorFlow timeline";
  std::map<int64_t, TimelineTrack> tracks;
  std::set<int64_t> devices_with_streams;
  file.spans.ForEach([&](const Event& span) {
    const auto [track, is_new] = tracks.try_emplace(span.pid);
    if (is_new) track->second = TimelineTrackOf(file.ProcessName(span));
    if (track->second.kind == TimelineTrack::kStream)
      devices_with_streams.insert(track->second.device);
  });

  store::Spool<Event, ByStartWithHostFirst> in_order;
  file.spans.ForEach([&](Event span) {
    const TimelineTrack& track = tracks[span.pid];
    if (track.kind == TimelineTrack::kHost) {
      span.kind = Kind::kOperator;
    } else if (track.kind == TimelineTrack::kSummary &&
               devices_with_streams.contains(track.device)) {
      return file.translator.LeaveOutRepeat();
    } else {
      span.kind = KindOfWork(span.name);
      span.args[kDevice] = std::max<int64_t>(track.device, 0);
      span.args[kStream] = track.stream;
    }
    in_order.Add(span);
  });

  // Work has no call, but names its node. It belongs to that node's latest run on the host.
  constexpr int64_t kProcess = -1;
  file.place_counter = [](store::SampleRow& counter) {
    counter.process = kProcess;
    return true;
  };
  constexpr int kLaneBits = 16;
  struct NodeRun {
    int64_t thread;
    int64_t start_ns;
    int64_t origin = kNull;
  };
  std::map<std::string_view, NodeRun> runs;
  in_order.ForEach([&](Event span) {
    if (IsWork(span.kind)) {
      const auto run = runs.find(span.tag);
      if (run == runs.end()) return file.translator.Add(span);
      auto& [thread, start_ns, origin] = run->second;
      if (origin == kNull) origin = file.assembler.AddScope(thread, start_ns);
      return file.translator.Add(span, origin);
    }
    // Its threads are only lanes in which operators do not overlap.
    const auto lane = static_cast<int64_t>(static_cast<uint64_t>(span.pid) << kLaneBits ^
                                           static_cast<uint64_t>(span.tid));
    roster.thread_names[{kProcess, lane}] = file.ProcessName(span);
    runs[span.tag] = {lane, span.start_ns};
    span.pid = kProcess;
    span.tid = lane;
    span.detail = span.tag;
    file.translator.AddRange(span, "range");
  });
  return true;
}

}  // namespace wg::import::chrome
