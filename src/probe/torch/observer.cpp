// Registers with PyTorch's RecordFunction, as its own profilers do. That reaches every thread,
// needs no Python and no CUPTI, and leaves torch.profiler free to start. PyTorch's headers are not
// needed: three functions are found by their mangled names, which also check their signatures.
#include "probe/torch/observer.h"

#include <dlfcn.h>

#include <array>
#include <charconv>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace wg::probe::torch {
namespace {

struct Call;  // at::RecordFunction

// at::ObserverContext, which PyTorch keeps from a call's start to its end and then deletes.
struct Context {
  explicit Context(uint64_t started) : range(started) {}
  virtual ~Context() = default;
  uint64_t range;
};

// at::RecordScope
enum Scope { kFunction = 0, kBackwardFunction = 1, kScriptFunction = 2, kUser = 7, kScopes = 10 };

// at::RecordFunctionCallback
struct Callback {
  std::unique_ptr<Context> (*start)(const Call&);
  void (*end)(const Call&, Context*);
  double sampling_probability = 1;
  std::array<bool, kScopes> scopes{};
  bool needs_inputs = false;
  std::array<bool, 29> rest{};  // More flags, and room for those to come.
};

using Shapes = std::vector<std::vector<int64_t>>;

const Recorder* recorder;
const char* (*name_of)(const Call*);
Shapes (*shapes_of)(const Call&, bool flatten_lists);
uint64_t (*add_callback)(Callback);

// The two operators that open and close a record_function range are noise.
bool IsShown(std::string_view name) { return !name.starts_with("profiler::"); }

// "[[32, 768], [768], []]", as PyTorch's profiler writes them.
void AppendShapes(const Shapes& shapes, std::string& text) {
  constexpr size_t kMaxBytes = 1000;  // An optimizer's step takes every tensor of the model.
  if (shapes.empty()) return;
  const char* before_shape = "[[";
  for (const auto& shape : shapes) {
    if (text.size() > kMaxBytes) {
      text += ", ...";
      break;
    }
    text += std::exchange(before_shape, ", [");
    const char* before_size = "";
    for (const int64_t size : shape) {
      std::array<char, 24> digits{};
      text += std::exchange(before_size, ", ");
      text.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), size).ptr);
    }
    text += ']';
  }
  text += ']';
}

std::unique_ptr<Context> StartOperator(const Call& call) {
  // A tensor subclass may run operators to answer for its shape.
  static thread_local bool asking = false;
  std::string text = name_of(&call);
  if (!IsShown(text)) return nullptr;
  text += '\0';
  if (recorder->capturing() && !std::exchange(asking, true)) {
    try {
      AppendShapes(shapes_of(call, true), text);
      asking = false;
    } catch (const std::exception&) {
      asking = false;  // A nested or symbolic tensor has no shape to give.
    }
  }
  recorder->push_operator(text.data(), text.size());
  return nullptr;
}

void EndOperator(const Call& call, Context*) {
  if (IsShown(name_of(&call))) recorder->pop_operator();
}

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

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* warpglass_observe_torch(
    void* libtorch, const Recorder* given) {
  if (!Bind(libtorch, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", add_callback))
    return "at::addGlobalCallback";
  if (!Bind(libtorch, "_ZNK2at14RecordFunction4nameEv", name_of)) return "at::RecordFunction::name";
  if (!Bind(libtorch, "_ZN5torch8profiler4impl10inputSizesERKN2at14RecordFunctionEb", shapes_of))
    return "torch::profiler::impl::inputSizes";
  recorder = given;

  Callback operators{.start = StartOperator, .end = EndOperator, .needs_inputs = true};
  for (const Scope scope : {kFunction, kBackwardFunction, kScriptFunction})
    operators.scopes[scope] = true;
  add_callback(operators);
  Callback ranges{.start = StartRange, .end = EndRange};
  ranges.scopes[kUser] = true;
  add_callback(ranges);
  return nullptr;
}

}  // namespace wg::probe::torch
