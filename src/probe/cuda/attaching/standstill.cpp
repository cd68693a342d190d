#include "probe/cuda/attaching/standstill.h"

#include <array>

#include "probe/cuda/attaching/call_gate.h"
#include "probe/cuda/attaching/right_of_way.h"

namespace wg::probe::cuda {
namespace {

// Work may wait for a launch that is being held back, here or on another rank. So the first try is
// short, and the program runs on between tries.
constexpr std::array kPatienceNs{50 * os::kMillisecondNs, 200 * os::kMillisecondNs,
                                 800 * os::kMillisecondNs};
constexpr int64_t kBetweenTriesNs = 20 * os::kMillisecondNs;

// First only new work is held back, since the GPU may need other calls in order to finish.
bool TryToHold(const AwaitGpu& await_gpu, int64_t patience_ns, const std::function<void()>& body) {
  const int64_t deadline_ns = os::NowNs() + patience_ns;
  const CallGate::Closed to_work(CallClass::kWork, CallGate::kSettleNs,
                                 patience_ns + CallGate::kLongestWaitNs);
  if (!CallGate::AwaitEndOf(CallClass::kWork, deadline_ns) || !await_gpu(deadline_ns)) return false;
  const CallGate::Closed to_all(CallClass::kAny);
  if (!CallGate::AwaitEndOf(CallClass::kAny, deadline_ns) || !await_gpu(deadline_ns)) return false;
  body();
  return true;
}

}  // namespace

bool InStandstill(CallTracer& calls, const AwaitGpu& await_gpu, int64_t longest_queue_ns,
                  const std::function<void()>& body) {
  const RightOfWay first;
  bool done = false, hopeless = false;
  for (const int64_t patience_ns : kPatienceNs) {
    // Waiting for the GPU would break a graph's capture.
    calls.captures().UnlessAny([&] {
      // This wait holds nobody back. It finds a kernel that never ends, and the queue's length.
      const int64_t start_ns = os::NowNs();
      hopeless = !await_gpu(start_ns + longest_queue_ns);
      if (hopeless) return;
      calls.HearOtherCalls();
      done = TryToHold(await_gpu, 2 * (os::NowNs() - start_ns) + patience_ns, body);
    });
    if (done || hopeless) break;
    os::SleepNs(calls.captures().any() ? patience_ns : kBetweenTriesNs);
  }
  return done;
}

}  // namespace wg::probe::cuda
