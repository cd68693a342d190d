#include "probe/cuda/attaching/graph_watch.h"

#include <atomic>
#include <cstdlib>

#include "os/library.h"
#include "probe/cuda/call_tracer.h"
#include "probe/session.h"
#include "probe/shim/shim.h"

namespace wg::probe::cuda {
namespace {

constexpr int64_t kBurstNs = 10 * os::kSecondNs;
constexpr int64_t kLongestAttachNs = 10 * os::kSecondNs;

std::atomic<bool> is_watching = false;
std::atomic<int64_t> last_begun_ns = 0;
std::atomic<bool> graphs_may_begin = true;

void BeforeGraph(int /*event*/) {
  if (CallTracer::is_muted()) return;  // The probe's own.
  const int64_t now_ns = last_begun_ns = os::NowNs();
  Session* session = Session::Current();
  if (graphs_may_begin || session == nullptr) return;
  session->Wake();
  while (!graphs_may_begin && !session->exiting() && os::NowNs() < now_ns + kLongestAttachNs)
    os::SleepNs(100'000);
  graphs_may_begin = true;
}

}  // namespace

void WatchForGraphs() {
  void* hook = os::FindGlobalSymbol(WARPGLASS_GRAPH_HOOK_NAME);
  if (hook == nullptr || std::getenv(WARPGLASS_WATCH_GRAPHS_VARIABLE) == nullptr) return;
  *static_cast<WarpglassHook*>(hook) = BeforeGraph;
  is_watching = true;
}

bool AreGraphsWatched() { return is_watching; }

bool AreGraphsBeingMade() { return last_begun_ns != 0 && os::NowNs() < last_begun_ns + kBurstNs; }
int64_t LastGraphBegunNs() { return last_begun_ns; }
void LetGraphsBegin(bool may_begin) { graphs_may_begin = may_begin; }

}  // namespace wg::probe::cuda
