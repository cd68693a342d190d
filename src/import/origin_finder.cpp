#include "import/origin_finder.h"

#include <algorithm>

namespace wg::import {
namespace {

using store::kNull;
using store::TableId;

constexpr Problem kUnknownCapture{
    "info", "unknown_capture",
    "Some graph launches match none of the captures in the source, or several. Their kernels are "
    "inside the ranges of the launch, but not those of the capture."};

}  // namespace

int64_t OriginFinder::AddCapture(int64_t thread, int64_t time_ns) {
  origins_.push_back({"capture", thread, time_ns});
  return std::ssize(origins_);
}

int64_t OriginFinder::AddScope(int64_t thread, int64_t time_ns) {
  origins_.push_back({"scope", thread, time_ns});
  return std::ssize(origins_);
}

void OriginFinder::Add(const store::CallRow& call, int64_t caller, std::string_view kind) {
  if (caller != call.thread) {
    int64_t& origin = backward_origins_[{call.process, caller}];
    if (origin == 0) {
      origins_.push_back({kind, caller, kNull});
      origin = std::ssize(origins_);
    }
    std::vector<CallerSince>& callers = callers_[{call.process, call.thread}];
    if (callers.empty() || callers.back().origin != origin)
      callers.push_back({call.start_ns, origin});
  }
  if (call.depth > 0) return;
  if (call.name.view.find("StreamBeginCapture") != std::string_view::npos) {
    capturing_[{call.process, call.thread}] = {};
  } else if (!capturing_.empty()) {
    AddCaptured(call, caller);
  }
}

void OriginFinder::AddCaptured(const store::CallRow& call, int64_t caller) {
  const auto found = capturing_.find({call.process, caller});
  if (found == capturing_.end()) return;
  Capture& capture = found->second;
  const auto has = [&](std::string_view part) {
    return call.name.view.find(part) != std::string_view::npos;
  };
  const auto add_node = [&](TableId table) {
    capture.nodes[table].push_back(AddCapture(call.thread, call.start_ns));
  };
  if (has("Memcpy")) {
    add_node(TableId::copies);
  } else if (has("Memset")) {
    add_node(TableId::memsets);
  } else if (has("Launch") && has("Kernel")) {
    add_node(TableId::kernels);
  } else if (has("StreamWaitEvent")) {
    capture.forks = true;
  } else if (has("StreamEndCapture")) {
    capture.end_ns = call.start_ns;
    const Key<2> key{call.process, std::ssize(capture.nodes[TableId::kernels])};
    captures_.emplace(key, std::move(capture));
    capturing_.erase(found);
  }
}

void OriginFinder::TieReplay(std::span<store::KernelRow> kernels, Notes& notes) {
  const store::KernelRow& first = kernels[0];
  // Those with one key are in order of time.
  auto [capture, end] = captures_.equal_range({first.process, std::ssize(kernels)});
  const auto is_earlier = [&, end = end](auto other) {
    return other != end && other->second.end_ns <= first.call_start_ns;
  };
  const bool is_numbered = std::ranges::count(kernels, kNull, &store::KernelRow::graph_node) == 0;
  if (!is_earlier(capture) || is_earlier(std::next(capture)) ||
      (capture->second.forks && !is_numbered)) {
    return notes.Count(kUnknownCapture);
  }
  replayed_[{first.process, first.correlation}] = &capture->second;
  // Nodes are numbered as they are captured.
  if (is_numbered) std::ranges::stable_sort(kernels, {}, &store::KernelRow::graph_node);
  const std::vector<int64_t>& nodes = capture->second.nodes.at(TableId::kernels);
  for (size_t i = 0; i < kernels.size(); ++i) kernels[i].origin = nodes[i];
}

int64_t OriginFinder::BackwardOrigin(int64_t process, int64_t thread, int64_t time_ns) const {
  const auto found = callers_.find({process, thread});
  if (found == callers_.end()) return kNull;
  const auto later = std::ranges::upper_bound(found->second, time_ns, {}, &CallerSince::time_ns);
  return later == found->second.begin() ? later->origin : later[-1].origin;
}

int64_t OriginFinder::Settle(int64_t origin, int64_t process, int64_t thread, int64_t call_start_ns,
                             store::RowSink& sink) {
  if (origin == kNull) origin = BackwardOrigin(process, thread, call_start_ns);
  if (origin == kNull || std::exchange(origins_[origin - 1].is_written, true)) return origin;
  const Origin& own = origins_[origin - 1];
  const bool is_capture = own.time_ns != kNull;
  const int64_t parent = is_capture ? Settle(kNull, process, own.thread, own.time_ns, sink) : kNull;
  sink.Add(store::OriginRow{process, origin, own.kind, own.time_ns, own.thread, parent});
  return origin;
}

}  // namespace wg::import
