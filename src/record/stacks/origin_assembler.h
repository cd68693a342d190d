// Works out where work inherits its stack and ranges from, when that is not its own call: from the
// caller of backward() on PyTorch's autograd threads, and from its capture for a graph's node.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "record/assemble/process_scope.h"
#include "wire/stack_records.h"

namespace wg::record {

// What a lane has said about its next call or graph node.
struct CallSite {
  int64_t stack = store::kNull;
  uint32_t caller = 0;
  uint64_t ticks = 0;
  bool in_allocator = false;  // PyTorch's.
};

class OriginAssembler {
 public:
  explicit OriginAssembler(ProcessScope& scope) : scope_(scope) {}

  // By a thread that is not an autograd thread.
  void OnLaunch(uint32_t thread, int64_t time_ns) {
    if (thread != launcher_ && launcher_ != 0) rival_ns_ = time_ns;
    launcher_ = thread;
  }
  // The origin of an autograd thread's call. With no `caller`, the thread that last launched a
  // kernel is taken for it.
  int64_t OfBackward(uint32_t caller, int64_t time_ns);

  struct Capture {
    uint32_t thread = 0;
    bool on_autograd_thread = false;
    bool in_range = false;
    CallSite site;
  };
  void OnNode(const wire::GraphNode& node, const Capture& capture);
  void OnUpdate(const wire::GraphUpdate& update);
  // Gives the work of a graph's node the stack and origin of its capture, where those are known.
  template <class Row>
  void Inherit(uint32_t graph, uint32_t node, Row& row) {
    const Node* captured = nodes_.empty() ? nullptr : Captured(graph, node, row.call_start_ns);
    if (captured == nullptr) return;
    if (captured->stack != store::kNull) row.stack = captured->stack;
    if (captured->origin != store::kNull) row.origin = captured->origin;
  }

  void Finish();

 private:
  struct Node {
    uint64_t original = 0;
    int64_t stack = store::kNull;
    uint32_t thread = 0;  // 0 if no range can have been open.
    int64_t time_ns = 0;
    int64_t parent = store::kNull;
    int64_t origin = store::kNull;  // Its row is written once the node has run.
  };
  struct Backward {
    store::OriginRow row;
    uint64_t key = 0;
  };

  struct Update {
    int64_t time_ns;
    uint64_t node;
  };

  void MakeRoom();
  const Node* Captured(uint32_t graph, uint32_t number, int64_t launch_ns);
  uint64_t Replacement(uint32_t graph, uint64_t original, int64_t launch_ns) const;

  ProcessScope& scope_;
  int64_t count_ = 0;
  uint32_t launcher_ = 0;
  int64_t rival_ns_ = store::kNull;         // When the launching thread last changed.
  std::map<uint32_t, Backward> backwards_;  // By calling thread.
  std::unordered_map<uint64_t, Node> nodes_;
  // By executable graph and the node that it was made from; each in order of time.
  std::map<std::pair<uint32_t, uint64_t>, std::vector<Update>> updates_;
  size_t update_count_ = 0;
};

}  // namespace wg::record
