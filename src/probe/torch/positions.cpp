#include "probe/torch/positions.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "base/torch_names.h"

namespace wg::probe::torch {
namespace {

constexpr std::string_view kAccumulation = "torch::autograd::AccumulateGrad";

// Operators nest, and end on the thread on which they began.
struct OpenCalls {
  std::array<const Call*, 16> outermost;
  size_t depth;
  int optimizer_steps;
};
constinit thread_local OpenCalls open_calls{};

const InputReader* input_reader;
const Recorder* told;
std::array<uint64_t, 3> following;

std::unique_ptr<Context> Push(const Call& call) {
  OpenCalls& open = open_calls;
  if (open.depth < open.outermost.size()) open.outermost[open.depth] = &call;
  ++open.depth;
  return nullptr;
}

void Pop(const Call&, Context*) { open_calls.depth -= open_calls.depth > 0; }

// A parameter with no gradient yet takes this very tensor for it.
std::unique_ptr<Context> BeginNode(const Call& call) {
  if (name_of(&call) != kAccumulation) return nullptr;
  if (const void* gradient = input_reader->OnlyTensorOf(call)) told->on_gradient(gradient);
  return nullptr;
}

bool IsOptimizerStep(const Call& call) {
  return std::string_view(name_of(&call)).starts_with(kOptimizerStep);
}

std::unique_ptr<Context> BeginRange(const Call& call) {
  open_calls.optimizer_steps += IsOptimizerStep(call);
  return nullptr;
}

void FinishRange(const Call& call, Context*) {
  open_calls.optimizer_steps -= open_calls.optimizer_steps > 0 && IsOptimizerStep(call);
}

// Its operator is autograd's node, else the outermost of ATen's, else the innermost of any kind.
Position CurrentPosition() {
  const OpenCalls& open = open_calls;
  Position position{.in_optimizer = open.optimizer_steps > 0};
  for (const Call* call :
       std::span(open.outermost).first(std::min(open.depth, open.outermost.size()))) {
    const std::string_view name = name_of(call);
    if (name.starts_with(kEvaluation)) {
      position.op = name.data() + kEvaluation.size();
      position.in_backward = true;
      position.accumulates_gradient = position.op == kAccumulation;
    } else if (!position.in_backward && !std::string_view(position.op).starts_with("aten::")) {
      position.op = name.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): a C string.
    }
  }
  return position;
}

void FollowOperators(bool on) {
  if (following[0] != 0) {
    for (const uint64_t handle : following) (on ? enable_callback : disable_callback)(handle);
  } else if (on) {
    Callback operators{.start = Push, .end = Pop};
    operators.scopes[kFunction] = true;
    Callback nodes{.start = BeginNode, .end = nullptr, .needs_inputs = true};
    nodes.scopes[kBackwardFunction] = true;
    Callback ranges{.start = BeginRange, .end = FinishRange};
    ranges.scopes[kUser] = true;
    following = {add_callback(operators), add_callback(nodes), add_callback(ranges)};
  }
}

}  // namespace

void OfferPositions(const InputReader& reader, const Recorder& recorder, Observation& observation) {
  input_reader = &reader;
  told = &recorder;
  observation.follow_operators = FollowOperators;
  observation.position = CurrentPosition;
}

}  // namespace wg::probe::torch
