// What the CallTracer does for the few calls whose own records would leave something out.
#include "probe/cuda/attaching/release.h"
#include "probe/cuda/call_parameters.h"
#include "probe/cuda/call_tracer.h"
#include "probe/stacks/stacks.h"
#include "probe/thread_state.h"
#include "wire/stack_records.h"

namespace wg::probe::cuda {
namespace {

bool NeedsEndMark(const wire::LaunchTraits& traits) {
  return traits.has_conditional_nodes != 0 || traits.may_launch_more != 0;
}

}  // namespace

void CallTracer::Prepare(const CallKind& kind, const CUpti_CallbackData& call, Lane* lane) {
  if (lane != nullptr && peer_copies_.awaited()) Unrecorded([&] { WatchForPeers(kind, call); });
  if (kind.follow_up == FollowUp::kLaunchGraph) {
    NoteTracedGraph();
    if (lane != nullptr) AnnounceGraph(*lane, kind, call);
  }
  if (kind.follow_up != FollowUp::kBeginCapture) return;
  captures_.OnBegin();
  stacks::OnGraphCapture(true);
}

void CallTracer::WatchForPeers(const CallKind& kind, const CUpti_CallbackData& call) {
  const void* words = call.functionParams;
  bool may_copy = kind.peers == Peers::kPerhaps;
  if (kind.peers == Peers::kByAddresses) {
    may_copy = MayBeOnAnotherGpu(driver_, Word<CUdeviceptr>(words, 0)) ||
               MayBeOnAnotherGpu(driver_, Word<CUdeviceptr>(words, 1));
  } else if (kind.follow_up == FollowUp::kLaunchGraph) {
    const auto graph = graphs_.Find(Word<CUgraphExec>(words, 0));
    may_copy = graph == nullptr || graph->may_copy_between_gpus;
  }
  if (may_copy) peer_copies_.OnFirst();
}

void CallTracer::AfterCall(const CallKind& kind, const CUpti_CallbackData& call, int32_t result,
                           Lane* lane, bool& captured) {
  if (result == 0) return Unrecorded([&] { FollowUpOn(kind, call, lane, captured); });
  if (kind.follow_up != FollowUp::kBeginCapture && kind.follow_up != FollowUp::kEndCapture) return;
  stacks::OnGraphCapture(false);
  kind.follow_up == FollowUp::kBeginCapture ? captures_.OnBeginFailed()
                                            : captures_.OnEnd(static_cast<CUresult>(result));
}

void CallTracer::FollowUpOn(const CallKind& kind, const CUpti_CallbackData& call, Lane* lane,
                            bool& captured) {
  const void* words = call.functionParams;
  const Handles handles = ReadParameters(kind, words);
  const bool ran = lane != nullptr && !captured;
  switch (kind.follow_up) {
    case FollowUp::kNone:
      if (ran && kind.role == wire::Role::kLaunch && handles.has_stream &&
          kernels_.Find(call.symbolName).traits.may_launch_more) {
        end_marks_.Put(call, handles.stream);
      }
      return;
    case FollowUp::kBeginCapture: return;
    case FollowUp::kEndCapture: stacks::OnGraphCapture(false); return captures_.OnEnd(CUDA_SUCCESS);
    case FollowUp::kAskIfCaptured:
      if (CUstreamCaptureStatus status{};
          captures_.any() && driver_.is_capturing(handles.stream, &status) == CUDA_SUCCESS) {
        captured = status != CU_STREAM_CAPTURE_STATUS_NONE;
      }
      return;
    case FollowUp::kInstantiate:
      // With no calls to go by, it may be launched at any time.
      if (session_.settings().api == wire::ApiDetail::kNone) NoteTracedGraph();
      return graphs_.Add(*Word<CUgraphExec*>(words, 0), graphs_.Read(Word<CUgraph>(words, 1)));
    case FollowUp::kUpdateGraph:
      return OnGraphUpdated(Word<CUgraphExec>(words, 0), Word<CUgraph>(words, 1));
    case FollowUp::kDestroyGraph: return graphs_.Remove(Word<CUgraphExec>(words, 0));
    case FollowUp::kLaunchGraph:
      if (ran) OnGraphLaunched(*lane, call, handles.stream);
      return;
  }
}

// Before the launch, so that the recorder has this before any of its results.
void CallTracer::AnnounceGraph(Lane& lane, const CallKind& kind, const CUpti_CallbackData& call) {
  const auto graph = graphs_.Find(Word<CUgraphExec>(call.functionParams, 0));
  if (graph == nullptr) {
    if (!adopts_ || told_of_older_graph_.exchange(true)) return;
    return session_.Notify(
        wire::Severity::kInfo, "graph_before_start",
        "A CUDA graph was made while CUPTI was not attached. Its kernels have no "
        "lines or operators of their own, and those in conditional nodes are "
        "missing. Make it while recording, or record from the start.");
  }
  wire::LaunchTraits traits = graph->traits;
  if (!NeedsEndMark(traits) && traits.stall == wire::Role::kOther) return;
  if (NeedsEndMark(traits)) {
    CUstream stream = ReadParameters(kind, call.functionParams).stream;
    Unrecorded([&] { traits.gets_end_mark = end_marks_.Prepare(call, stream); });
  }
  lane.Write(traits);
}

void CallTracer::OnGraphLaunched(Lane& lane, const CUpti_CallbackData& call, CUstream stream) {
  const auto graph = graphs_.Find(Word<CUgraphExec>(call.functionParams, 0));
  if (graph == nullptr) return;
  for (wire::NodeMemory node : graph->memory) {
    node.ticks = session_.Ticks();
    lane.Write(node);
  }
  if (NeedsEndMark(graph->traits)) end_marks_.Put(call, stream);
}

// The driver pairs the nodes of the two graphs by the order in which they were made.
void CallTracer::OnGraphUpdated(CUgraphExec executable, CUgraph graph) {
  const auto before = graphs_.Find(executable);
  if (before == nullptr) return;
  ExecutableGraphs::Contents after = graphs_.Read(graph);
  ThreadState* thread = session_.settings().whole_graphs ? nullptr : ThreadState::Get();
  if (thread != nullptr && after.nodes.size() == before->nodes.size()) {
    const uint64_t ticks = session_.Ticks();
    for (size_t i = 0; i < after.nodes.size(); ++i) {
      thread->lane.Write(wire::GraphUpdate{.graph = before->traits.graph,
                                           .ticks = ticks,
                                           .node = after.nodes[i],
                                           .original = before->nodes[i]});
    }
  }
  after.nodes = before->nodes;
  graphs_.Add(executable, std::move(after));
}

}  // namespace wg::probe::cuda
