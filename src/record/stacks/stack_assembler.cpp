#include "record/stacks/stack_assembler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "record/assemble/wire_text.h"
#include "record/stacks/compiled_code.h"
#include "record/stacks/own_code.h"
#include "symbols/host/host_symbols.h"

namespace wg::record {
namespace {

using store::kNull;
using wire::Language;

constexpr size_t kMaxNodes = 1 << 20;
constexpr size_t kMaxSentFrames = 1 << 18;

// A frame that Python 3.13 and later put below a constructor, and hide from tracebacks.
constexpr std::string_view kConstructorShim("__init__\0__init__", 17);

constexpr Problem kTooMany{
    kWarning, "too_many_stacks",
    "A process had over a million distinct call paths or 262,144 distinct frames, so later ones "
    "are left out. Record a shorter window, or take fewer CPU samples with --cpu-interval."};
constexpr Problem kNoModelLines{
    kInfo, "no_model_lines",
    "The kernels of a graph of torch.compile have no lines of the model, because its entry in "
    "Inductor's FX graph cache was not found. That cache may be off, or too large to search: "
    "set TORCHINDUCTOR_CACHE_DIR to an empty folder on a local disk."};

}  // namespace

void StackAssembler::On(const wire::Frame& frame, std::string_view text) {
  if (sent_.size() < kMaxSentFrames)
    sent_.try_emplace(frame.key, SentFrame{frame.language, frame.place, std::string(text)});
}

void StackAssembler::On(const wire::Stack& stack, std::string_view frame_keys) {
  if (numbers_.contains(stack.key)) return;
  if (std::max(nodes_.size(), numbers_.size()) >= kMaxNodes || sent_.size() >= kMaxSentFrames)
    return scope_.Count(kTooMany);
  std::vector<const Frame*> frames;
  for (SentFrame* sent : Kept(stack, frame_keys)) {
    if (sent->frames.empty()) sent->frames = Resolve(*sent);
    for (const Frame& frame : sent->frames) {
      // A statically linked runtime's inner functions have hashes for names.
      if (!frames.empty() || !frame.function.starts_with("libcudart_static_"))
        frames.push_back(&frame);
    }
  }
  int64_t number = kNull;
  for (size_t i = frames.size(); i-- > 0;) {
    if (i > 0 && frames[i]->own && IsKernelOfStub(frames[i]->function, frames[i - 1]->function)) {
      Frame generated = *frames[i];
      generated.own = false;
      number = Child(number, generated);
    } else {
      number = Child(number, *frames[i]);
    }
  }
  numbers_[stack.key] = number;
}

// Leaves out the way from a call to the probe, and from a line of Python to native code or to
// the autograd thread.
std::vector<StackAssembler::SentFrame*> StackAssembler::Kept(const wire::Stack& stack,
                                                             std::string_view frame_keys) {
  std::vector<SentFrame*> kept;
  const auto lies_in = [](const SentFrame* sent, auto is_such) {
    return sent->language == Language::kNative && is_such(sent->text);
  };
  for (uint64_t key = 0; frame_keys.size() >= sizeof(key); frame_keys.remove_prefix(sizeof(key))) {
    std::memcpy(&key, frame_keys.data(), sizeof(key));
    const auto found = sent_.find(key);
    if (found == sent_.end()) continue;
    SentFrame* sent = &found->second;
    if (stack.of_call != 0 && kept.empty() && lies_in(sent, IsBelowCall)) continue;
    if (sent->language == Language::kPython) {
      if (sent->text == kConstructorShim) continue;
      while (!kept.empty() && lies_in(kept.back(), IsInterpreter)) kept.pop_back();
      while (stack.of_call != 0 && !kept.empty() && lies_in(kept.back(), StartsThreads))
        kept.pop_back();
    }
    kept.push_back(sent);
  }
  return kept;
}

std::vector<StackAssembler::Frame> StackAssembler::Resolve(const SentFrame& sent) const {
  const auto line_of = [](int64_t line) { return line > 0 ? line : kNull; };
  if (sent.language == Language::kPython) {
    std::string_view rest = sent.text;
    Frame frame{.line = line_of(static_cast<int64_t>(sent.place)), .language = Language::kPython};
    for (std::string* text : {&frame.function, &frame.file, &frame.nn_class, &frame.nn_name})
      *text = TakeUntil(rest, '\0');
    frame.own = IsOwnSource(frame.file);
    return WithModelFrames(std::move(frame));
  }
  if (sent.language != Language::kNative)
    return {{.function = sent.text, .language = Language::kNone}};

  const std::string& module = sent.text;
  const bool own_module = IsOwnModule(module);
  std::vector<Frame> frames;
  for (const symbols::SourceFrame& found :
       scope_.run.symbols != nullptr ? scope_.run.symbols->Resolve(module, sent.place, own_module)
                                     : std::vector<symbols::SourceFrame>(1)) {
    std::string function = symbols::ShortFunctionName(found.symbol);
    // With no line, a name that begins so is taken for the CUDA runtime's, linked statically.
    const bool own = own_module && IsOwnFunction(function) &&
                     (found.file.empty() ? !function.empty() && !function.starts_with("cuda")
                                         : IsOwnSource(found.file));
    if (function.empty()) function = fmt::format("{}+{:#x}", FileName(module), sent.place);
    frames.push_back({function, found.file, line_of(found.line), module, Language::kNative, own});
  }
  return frames;
}

// A line of torch.compile's code stands for lines of the model, which go inside it.
std::vector<StackAssembler::Frame> StackAssembler::WithModelFrames(Frame frame) const {
  std::vector<Frame> frames;
  if (scope_.run.compiled_code != nullptr) {
    CompiledCode::Call call = scope_.run.compiled_code->At(frame.file, frame.line);
    if (call.first_without_entry) scope_.Count(kNoModelLines);
    frame.operators = std::move(call.operators);
    for (const CompiledCode::Frame* model : call.frames) {
      frames.push_back({.function = model->function,
                        .file = model->file,
                        .line = model->line,
                        .language = Language::kPython,
                        .own = IsOwnSource(model->file)});
    }
  }
  frames.push_back(std::move(frame));
  return frames;
}

int64_t StackAssembler::Child(int64_t parent, const Frame& frame) {
  const auto known = children_.try_emplace(frame).first;
  int64_t& number = known->second[parent];
  if (number != 0) return number;
  nodes_.push_back({parent, &known->first});
  number = std::ssize(nodes_);
  scope_.run.Define(RowOf(number), nodes_.back().row_key);
  return number;
}

store::StackRow StackAssembler::RowOf(int64_t number) const {
  const auto& [parent, frame, row_key] = nodes_[number - 1];
  return {.process = scope_.process,
          .stack = number,
          .parent = parent,
          .function = frame->function,
          .file = frame->file,
          .line = frame->line,
          .module = frame->module,
          .language = WordFor(frame->language, "native", "python"),
          .own = frame->own,
          .nn_class = frame->nn_class,
          .nn_name = frame->nn_name,
          .operators = frame->operators};
}

void StackAssembler::Finish() {
  for (int64_t number = 1; number <= std::ssize(nodes_); ++number) {
    if (const uint64_t key = nodes_[number - 1].row_key)
      scope_.run.sink.AddFinal(RowOf(number), key);
  }
}

}  // namespace wg::record
