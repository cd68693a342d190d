// Which track a thing is drawn on. Tracks are described when they are first needed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <queue>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "export/perfetto/packets.h"
#include "store/trace.h"

namespace wg::exports::perfetto {

// The slices on a Perfetto track must nest, or it pairs the wrong ends. So a thread or stream is
// one main track, and as many more as its overlaps need.
class Lanes {
 public:
  // `nests` is for host code, where a slice within another is its child. Kernels have no children.
  Lanes(TrackId main, bool nests, std::function<TrackId()> add_track)
      : main_(main), max_depth_(nests ? kMaxDepth : 1), add_track_(std::move(add_track)) {}

  // Slices must come in order of start, and at equal starts the longest first.
  TrackId Place(int64_t start_ns, int64_t end_ns);

 private:
  static constexpr size_t kMaxDepth = 250;   // Perfetto drops what is more than 255 deep.
  using Busy = std::pair<int64_t, TrackId>;  // Until when.

  TrackId main_;
  size_t max_depth_;
  std::function<TrackId()> add_track_;
  std::vector<int64_t> open_ends_;  // On the main track, outermost first.
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> extra_;
};

// Any number given to it may be null.
class Tracks {
 public:
  Tracks(const store::Trace& trace, Packets& packets);

  Lanes& OfThread(int64_t process, int64_t thread);
  Lanes& OfStream(int64_t process, int64_t device, int64_t stream);
  Lanes& Named(int64_t process, const std::string& name);
  // `name` tells it from the process's other counters. With no process it stands alone.
  TrackId Counter(int64_t process, const std::string& name, std::string_view unit);

  // "GPU 1 " to put before a name; nothing for a null.
  static std::string DevicePrefix(int64_t device);

 private:
  // Perfetto's ids are positive, 32 bits wide, and unique. A merged trace's need not be.
  class Ids {
   public:
    int32_t Take(int64_t wanted);

   private:
    std::set<int32_t> taken_;
    int32_t last_made_up_ = 1'000'000'000;
  };
  struct Process {
    int32_t pid;
    TrackId track;
    Ids tids;
  };
  using Pair = std::pair<int64_t, int64_t>;

  Process& ProcessOf(int64_t process);

  Packets& packets_;
  std::map<int64_t, store::ProcessRow> process_rows_;
  std::map<Pair, std::string_view> thread_names_, stream_names_;
  Ids pids_;
  std::map<int64_t, Process> processes_;
  std::map<Pair, Lanes> threads_;
  std::map<std::tuple<int64_t, int64_t, int64_t>, Lanes*> streams_;
  std::map<std::pair<int64_t, std::string>, Lanes> named_;
  std::map<std::pair<int64_t, std::string>, TrackId> counters_;
};

}  // namespace wg::exports::perfetto
