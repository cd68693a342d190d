#include "probe/cuda/attaching/idle_gpu.h"

#include <algorithm>
#include <cstdlib>

#include "os/file.h"
#include "probe/cuda/attaching/call_gate.h"
#include "probe/cuda/attaching/contexts.h"
#include "probe/cuda/attaching/right_of_way.h"
#include "probe/cuda/call_tracer.h"
#include "probe/cuda/wait_for_work.h"

namespace wg::probe::cuda {
namespace {

constexpr int64_t kShortTryNs = 100 * os::kMillisecondNs;
constexpr int64_t kBetweenTriesNs = 7 * os::kMillisecondNs;

constexpr int64_t kUnknown = -1;
int64_t graphs_known = 0;

// The driver numbers graphs from 1, and gives the number only in a drawing.
int64_t NumberOfANewGraph() {
  constexpr std::string_view kLabel = "graph_";
  CUgraph graph = nullptr;
  if (CallDriver("cuGraphCreate", &graph, 0U) != CUDA_SUCCESS) return kUnknown;
  CUgraphNode node = nullptr;
  CallDriver("cuGraphAddEmptyNode", &node, graph, static_cast<CUgraphNode*>(nullptr), size_t{0});
  std::string drawing;
  Guarded([&] {
    const os::File file = os::File::CreateInMemory("a graph");
    CallDriver("cuGraphDebugDotPrint", graph, file.DescriptorPath().c_str(), 0U);
    drawing = file.FirstBytes(4096);
  });
  CallDriver("cuGraphDestroy", graph);
  const size_t at = drawing.find(kLabel);
  return at == std::string::npos ? kUnknown
                                 : std::strtoll(&drawing[at + kLabel.size()], nullptr, 10);
}

bool MayBeCapturing() {
  if (graphs_known != kUnknown)
    graphs_known = NumberOfANewGraph() == graphs_known + 1 ? graphs_known + 1 : kUnknown;
  return graphs_known == kUnknown;
}

// An error, as from a driver that cannot be asked, is no reason to wait.
bool HasEndedBy(const std::vector<CUcontext>& contexts, int64_t deadline_ns) {
  return MayBeCapturing() || std::ranges::none_of(contexts, [&](CUcontext context) {
           return WaitForWork(context, deadline_ns - os::NowNs()) == CUDA_ERROR_NOT_READY;
         });
}

bool TryToHold(const std::vector<CUcontext>& contexts, int64_t patience_ns,
               const std::function<void()>& start) {
  const int64_t deadline_ns = os::NowNs() + patience_ns;
  const DriverToItself alone(patience_ns + os::kSecondNs);
  os::SleepNs(CallGate::kSettleNs);
  // The second time is for a launch that was waiting for room in its queue.
  for (int time = 0; time < 2; ++time) {
    if (!HasEndedBy(contexts, deadline_ns)) return false;
  }
  start();
  return true;
}

}  // namespace

void NoteThatNoCaptureIsOpen() {
  CallTracer::Unrecorded([] { graphs_known = NumberOfANewGraph(); });
}

bool WithIdleGpu(int64_t longest_ns, const std::function<void()>& start) {
  const RightOfWay first;
  bool has_started = false;
  CallTracer::Unrecorded([&] {
    int device_count = 0;
    CallDriver("cuDeviceGetCount", &device_count);
    const std::vector<CUcontext> contexts = FindContexts(device_count);
    // The first tries are short, since the program may be at an unlucky point of its step.
    for (const int64_t patience_ns : {kShortTryNs, kShortTryNs, 4 * kShortTryNs, longest_ns}) {
      has_started = TryToHold(contexts, patience_ns, start);
      if (has_started) return;
      os::SleepNs(kBetweenTriesNs);
    }
  });
  return has_started;
}

}  // namespace wg::probe::cuda
