// XLA lists a thread's GPU calls apart from its ranges where its two tracers number threads
// differently, as on ROCm: the calls are on a track "Host Threads/583". This finds each such
// track's real thread, as the one whose ranges enclose its calls most closely.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "import/chrome/event.h"

namespace wg::import::chrome {

class XlaThreads {
 public:
  // Both take their events in one order of time.
  void OnRange(const Event& range);
  void OnCall(const Event& call);
  // After all events. The call's own thread, unless another encloses nearly all of its calls.
  int64_t ThreadOf(const Event& call);

 private:
  using Thread = std::pair<int64_t, int64_t>;  // `pid` and `tid`.
  struct Votes {
    int64_t enclosing = 0;
    int64_t closest = 0;
  };
  struct CallTrack {
    int64_t calls = 0;
    std::map<int64_t, Votes> votes;  // By `tid`.
    int64_t thread = store::kNull;
  };

  std::map<Thread, std::vector<std::pair<int64_t, int64_t>>> open_;  // Starts and ends.
  std::map<Thread, CallTrack> tracks_;
};

}  // namespace wg::import::chrome
