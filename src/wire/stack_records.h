// The records of host stacks, all in the lane of the thread that took the stack. Frames and stacks
// are known by 64-bit hashes, so no thread has to agree on a number with another, and a lane
// defines each before it first uses it.
#pragma once

#include "wire/records.h"

namespace wg::wire {

enum class Language : uint8_t { kNative, kPython, kNone };

// Its text is a native frame's module; or, with no language, what stands in the place of frames. A
// Python frame has its function, its file, and the class and name of any nn.Module that it calls,
// with a NUL between them.
struct Frame {
  static constexpr Kind kKind = Kind::kFrame;
  Header header;
  Language language;
  uint64_t key;
  uint64_t place;  // The address as the module's file gives it, or Python's line.
};
static_assert(sizeof(Frame) == 24);

// Its text is the keys of its frames, innermost first.
struct Stack {
  static constexpr Kind kKind = Kind::kStack;
  Header header;
  Flag of_call;  // It was taken inside the probe, below the driver.
  uint64_t key;
};
static_assert(sizeof(Stack) == 16);

// The stack of the Enter, GraphNode or tensor that follows.
struct AtStack {
  static constexpr Kind kKind = Kind::kAtStack;
  Header header;
  uint32_t caller;  // On an autograd thread, the thread that waits in backward().
  uint64_t key;
  uint64_t ticks;     // When the probe began to take it.
  Flag in_allocator;  // The thread is in PyTorch's caching allocator.
};
static_assert(sizeof(AtStack) == 32);

// A node was made, or copied from `original`. The upper half of a node's id is its graph.
struct GraphNode {
  static constexpr Kind kKind = Kind::kGraphNode;
  Header header;
  uint64_t ticks;
  uint64_t node;
  uint64_t original;
};
static_assert(sizeof(GraphNode) == 32);

// In the executable `graph`, the node that was made from `original` now does the work of `node`.
struct GraphUpdate {
  static constexpr Kind kKind = Kind::kGraphUpdate;
  Header header;
  uint32_t graph;
  uint64_t ticks;
  uint64_t node;
  uint64_t original;
};
static_assert(sizeof(GraphUpdate) == 32);

enum class Waiting : uint8_t { kUnknown, kRead, kWrite, kDisk, kSleep, kLock, kChild };

struct CpuSample {
  static constexpr Kind kKind = Kind::kCpuSample;
  Header header;
  uint32_t thread;
  uint64_t start_ticks;
  uint64_t end_ticks;
  uint64_t stack;  // 0 if it is not known.
  Flag blocked;
  Waiting waits_for;
  Flag wrote_much;  // Since its last sample: enough to have been writing for much of that time.
};
static_assert(sizeof(CpuSample) == 40);

// A Push of an operator of PyTorch's, as saved feeds have it. Its text is the name, the shapes and
// the inputs, with a NUL between them.
using Operator = Edge<Kind::kOperator>;

// Gives an Operator's text a number, for later records of the same lane. A number may be given
// again.
struct OperatorText {
  static constexpr Kind kKind = Kind::kOperatorText;
  Header header;
  uint16_t number;
};

// An operator of PyTorch's begins, whose text was sent before.
struct KnownOperator {
  static constexpr Kind kKind = Kind::kKnownOperator;
  Header header;
  uint16_t number;
  uint16_t window;
  uint64_t ticks;
};
static_assert(sizeof(KnownOperator) == 16);

// Ends the thread's innermost KnownOperator.
using OperatorEnd = Edge<Kind::kOperatorEnd>;

// Autograd's number for the operator that follows.
struct Sequence {
  static constexpr Kind kKind = Kind::kSequence;
  Header header;
  int64_t number;
  uint64_t stack;  // Of a forward operator; else 0.
  uint64_t ticks;  // When the probe began to take that.
};
static_assert(sizeof(Sequence) == 32);

// A detail window opens or closes. It is in the definitions lane.
struct Detail {
  static constexpr Kind kKind = Kind::kDetail;
  Header header;
  Flag on;
  uint64_t ticks;
};

// How PyTorch begins the names of the threads that run backward passes.
inline constexpr const char* kAutogradThreadPrefix = "pt_autograd_";

}  // namespace wg::wire
