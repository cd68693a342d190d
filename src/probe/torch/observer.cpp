// Registers with PyTorch's RecordFunction, as its own profilers do. That reaches every thread,
// needs no Python and no CUPTI, and leaves torch.profiler free to start. PyTorch's headers are not
// needed: a few functions are found by their mangled names, which also check their signatures.
#include "probe/torch/observer.h"

#include <dlfcn.h>

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "probe/stacks/hash.h"
#include "probe/torch/callback_lock.h"
#include "probe/torch/inputs.h"
#include "probe/torch/positions.h"
#include "probe/torch/record_function.h"

namespace wg::probe::torch {
namespace {

using Shapes = std::vector<std::vector<int64_t>>;

const Recorder* recorder;
InputReader* reader;  // Null if the version is not known.
bool has_inputs;
Shapes (*shapes_of)(const Call&, bool flatten_lists);
std::array<uint64_t, 2> operator_callbacks;

void ReportOperators(bool on) {
  for (const uint64_t handle : operator_callbacks)
    (on ? enable_callback : disable_callback)(handle);
}

// For a version that is not known.
void AskForShapes(const Call& call, std::string& text) {
  constexpr size_t kMaxBytes = 1000;
  // A tensor subclass may run operators to answer for its shape.
  static thread_local bool asking = false;
  if (std::exchange(asking, true)) return;
  try {
    const Shapes shapes = shapes_of(call, true);
    for (const char* before = "["; const auto& shape : shapes) {
      if (text.size() > kMaxBytes) break;
      text += std::exchange(before, ", ");
      AppendShape(shape, text);
    }
    if (!shapes.empty()) text += ']';
    asking = false;
  } catch (const std::exception&) {
    asking = false;  // A nested or symbolic tensor has no shape to give.
  }
}

size_t Describe(const void* operator_call, char* to, size_t size) {
  const Call& call = *static_cast<const Call*>(operator_call);
  try {
    std::string text = name_of(&call);
    text += '\0';
    if (has_inputs) reader != nullptr ? reader->Describe(call, text) : AskForShapes(call, text);
    return text.copy(to, size);
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

template <bool kIsForward>
std::unique_ptr<Context> StartOperator(const Call& call) {
  Operator begun{0, -1, kIsForward, &call, Describe};
  if (const uint64_t inputs = reader == nullptr ? 0 : has_inputs ? reader->Hash(call) : 1) {
    begun.key = stacks::Mix(inputs, std::hash<std::string_view>()(name_of(&call))) | 1;
    begun.sequence = reader->SequenceOf(call);
  }
  // In the child of a fork, such as a DataLoader's worker.
  if (!recorder->begin_operator(begun)) ReportOperators(false);
  return nullptr;
}

void EndOperator(const Call&, Context*) { recorder->end_operator(); }

// These do not nest with operators, and may end on another thread.
std::unique_ptr<Context> StartRange(const Call& call) {
  return std::make_unique<Context>(recorder->start_range(name_of(&call)));
}

void EndRange(const Call&, Context* context) {
  if (context != nullptr) recorder->end_range(context->range);
}

template <class Function>
bool Bind(void* library, const char* symbol, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, symbol));
  if (function == nullptr) dlerror();
  return function != nullptr;
}

// The minor version of PyTorch 2, or -1. Those that do not tell theirs are alike from 2.1 on, which
// added the operator _int_mm.
int MinorVersion(void* libtorch) {
  if (uint64_t (*version)() = nullptr; Bind(libtorch, "aoti_torch_abi_version", version))
    return version() >> 56 == 2 ? static_cast<int>(version() >> 48 & 0xff) : -1;
  void (*int_mm)() = nullptr;
  return Bind(libtorch, "_ZN2at4_ops7_int_mm4callERKNS_6TensorES4_", int_mm) ? kOldestMinor : -1;
}

// From 2.3, which added _lazy_clone, to 2.8, PyTorch throws if it has to pass on a number of 2^63
// or more. In deterministic mode it makes such calls itself.
bool ThrowsForInputs(void* libtorch, int minor) {
  void (*lazy_clone)() = nullptr;
  return minor < 9 && Bind(libtorch, "_ZN2at4_ops11_lazy_clone4callERKNS_6TensorE", lazy_clone);
}

const char* BindAll(void* libtorch) {
  if (!Bind(libtorch, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", add_callback))
    return "at::addGlobalCallback";
  if (!Bind(libtorch, "_ZN2at15disableCallbackEm", disable_callback)) return "at::disableCallback";
  if (!Bind(libtorch, "_ZN2at16reenableCallbackEm", enable_callback)) return "at::reenableCallback";
  if (!Bind(libtorch, "_ZNK2at14RecordFunction4nameEv", name_of)) return "at::RecordFunction::name";
  if (reader == nullptr &&
      !Bind(libtorch, "_ZN5torch8profiler4impl10inputSizesERKN2at14RecordFunctionEb", shapes_of))
    return "torch::profiler::impl::inputSizes";
  return nullptr;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] Observation warpglass_observe_torch(void* libtorch,
                                                                              const Recorder* given,
                                                                              bool insist) {
  const int minor = MinorVersion(libtorch);
  const bool known = minor >= kOldestMinor && minor <= kNewestMinor;
  if (!known && !insist) return {};
  // Wheels up to 2.6 have the old std::string, which no such name goes with.
  void (*types_of)() = nullptr;
  const bool has_new_strings = Bind(
      libtorch, "_ZN5torch8profiler4impl10inputTypesB5cxx11ERKN2at14RecordFunctionE", types_of);
  if (size_t (*count_inputs)(const Call*) = nullptr;
      known && Bind(libtorch, "_ZNK2at14RecordFunction10num_inputsEv", count_inputs)) {
    reader = new InputReader(minor, has_new_strings, count_inputs);
  }
  if (const char* missing = BindAll(libtorch)) return {missing, known};
  recorder = given;
  has_inputs = insist || !ThrowsForInputs(libtorch, minor);

  Callback forward{.start = StartOperator<true>, .end = EndOperator, .needs_inputs = has_inputs};
  forward.scopes[kFunction] = true;
  forward.scopes[kScriptFunction] = insist;  // After torch.jit.fork, it ends on another thread.
  Callback backward{.start = StartOperator<false>, .end = EndOperator, .needs_inputs = has_inputs};
  backward.scopes[kBackwardFunction] = true;
  operator_callbacks = {add_callback(forward), add_callback(backward)};
  pthread_mutex_t* lock = FindCallbackLock(
      reinterpret_cast<void*>(add_callback), [] { ReportOperators(false); },
      operator_callbacks.size());
  Callback ranges{.start = StartRange, .end = EndRange};
  ranges.scopes[kUser] = true;
  add_callback(ranges);
  Observation observation{nullptr, known, ReportOperators, has_inputs, lock};
  if (reader != nullptr) OfferPositions(*reader, *recorder, observation);
  return observation;
}

}  // namespace wg::probe::torch
