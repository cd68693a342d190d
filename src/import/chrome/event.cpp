#include "import/chrome/event.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "import/chrome/detail.h"
#include "import/json/values.h"
#include "import/words.h"
#include "store/format.h"

namespace wg::import::chrome {
namespace {

using store::kNull;

Kind KindOf(std::string_view category) {
  constexpr std::array<std::pair<std::string_view, Kind>, 18> kKinds{{
      {"ac2g", Kind::kLaunchArrow},
      {"cpu_op", Kind::kOperator},
      {"cuda_runtime", Kind::kRuntimeCall},
      {"kernel", Kind::kKernel},
      {"python_function", Kind::kPython},
      {"gpu_memcpy", Kind::kCopy},
      {"gpu_memset", Kind::kMemset},
      {"cuda_sync", Kind::kSync},
      {"cuda_event", Kind::kEventRecord},
      {"user_annotation", Kind::kAnnotation},
      {"gpu_user_annotation", Kind::kDeviceAnnotation},
      {"overhead", Kind::kOverhead},
      {"trace", Kind::kSession},
      // Older versions of PyTorch.
      {"operator", Kind::kOperator},
      {"runtime", Kind::kRuntimeCall},
      {"memcpy", Kind::kCopy},
      {"memset", Kind::kMemset},
      {"async_cpu_to_gpu", Kind::kLaunchArrow},
  }};
  for (const auto& [name, kind] : kKinds) {
    if (category.size() != name.size()) continue;
    if (category == name || StartsWithWord(category, name)) return kind;
  }
  if (category.ends_with("_runtime")) return Kind::kRuntimeCall;
  return category.ends_with("_driver") ? Kind::kDriverCall : Kind::kOther;
}

// kArgCount for any other. Comparing with literals lets the compiler sort them by length,
// but only if it inlines every comparison, which GCC does not do for so many by itself.
[[gnu::flatten]] Arg ArgOf(std::string_view key) {
  if (key == "correlation" || key == "correlation_id") return kCorrelation;
  if (key == "device" || key == "Device Id" || key == "inDevice") return kDevice;
  if (key == "stream") return kStream;
  if (key == "graph id" || key == "cuda_graph_id") return kGraph;
  if (key == "graph node id" || key == "cuda_graph_node_id") return kGraphNode;
  if (key == "bytes" || key == "size" || key == "num_bytes") return kBytes;
  if (key == "fromDevice") return kFromDevice;
  if (key == "toDevice") return kToDevice;
  if (key == "registers per thread" || key == "regs") return kRegisters;
  if (key == "shared memory" || key == "group_mem") return kSharedBytes;
  if (key == "static_shared") return kStaticSharedBytes;
  if (key == "dynamic_shared") return kDynamicSharedBytes;
  if (key == "grid") return kGridX;
  if (key == "block") return kBlockX;
  if (key == "wait_on_stream") return kWaitStream;
  if (key == "wait_on_cuda_event_record_corr_id") return kWaitRecord;
  if (key == "wait_on_cuda_event_id" || key == "event_id") return kEvent;
  if (key == "Sequence number") return kSequence;
  if (key == "step_num") return kStepNumber;
  if (key == "Bytes") return kBytes;
  if (key == "Addr") return kAddress;
  if (key == "Device Type") return kDeviceType;
  if (key == "Total Allocated" || key == "bytes_allocated") return kAllocatedBytes;
  if (key == "BeginNs") return kBeginNs;
  if (key == "EndNs") return kEndNs;
  if (key == "pid") return kHostPid;
  if (key == "tid") return kHostTid;
  if (key == "dev-id") return kHipDevice;
  return key == "Total Reserved" ? kReservedBytes : kArgCount;
}

// A grid or block is "[4, 2, 1]" or "4,2,1", and may leave out the ones at its end.
void SetArg(Arg arg, std::string_view value, Event& event) {
  if (arg == kArgCount) return;
  if (arg != kGridX && arg != kBlockX) {
    event.args[arg] = json::IntOf(value);
    return;
  }
  if (NumberIn(value) == kNull) return;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t size = NumberIn(TakeUntil(value, ','));
    event.args[arg + axis] = size == kNull ? 1 : size;
  }
}

}  // namespace

int64_t Labels::IdOf(std::string_view raw) {
  if (const int64_t number = json::IntOf(raw); number != kNull) return number;
  std::string storage;
  const std::string_view label = json::TextOf(raw, storage);
  if (label.empty()) return 0;
  // From the text, so that the order of events makes no difference.
  for (int64_t id = (int64_t{1} << 32) + store::Checksum(label);; ++id) {
    if (labels_.try_emplace(id, label).first->second == label) return id;
  }
}

std::string_view Labels::LabelOf(int64_t id) const {
  const auto found = labels_.find(id);
  return found == labels_.end() ? std::string_view() : found->second;
}

void RawEvent::Clear() {
  phase = name = category = pid = tid = id = ts = dur = scope = table = {};
  args.clear();
  row.clear();
}

[[gnu::flatten]] void RawEvent::Read(json::Scanner& scanner) {
  Clear();
  scanner.Members([&](std::string_view key) {
    if ((key == "args" || key == "row") && scanner.Peek() == '{') {
      Members& members = key == "args" ? args : row;
      return scanner.Members(
          [&](std::string_view inner) { members.emplace_back(inner, scanner.Value()); });
    }
    const std::string_view value = scanner.Value();
    if (key == "ph") phase = value;
    if (key == "name") name = value;
    if (key == "cat") category = value;
    if (key == "pid") pid = value;
    if (key == "tid") tid = value;
    if (key == "id" || key == "id2") id = value;
    if (key == "ts") ts = value;
    if (key == "dur") dur = value;
    if (key == "s") scope = value;
    if (key == "wg") table = value;
  });
}

const Event& EventDecoder::Decode(const RawEvent& raw) {
  constexpr int kMicrosToNanos = 3;
  event_ = {.phase = raw.phase.size() == 3 ? raw.phase[1] : '?',
            .global = raw.scope == "\"g\"",
            .name = json::TextOf(raw.name, name_),
            .category = json::TextOf(raw.category, category_)};
  event_.kind = KindOf(event_.category);
  // PyTorch has an arrow for each launch, which the join by correlation id makes needless.
  if (event_.kind == Kind::kLaunchArrow && IsArrow(event_.phase)) return event_;
  event_.pid = labels_.IdOf(raw.pid);
  event_.tid = labels_.IdOf(raw.tid);
  if (!raw.id.empty()) {
    detail_ = IsArrow(event_.phase) ? event_.category : "";
    json::AppendCompact(raw.id, detail_);
    event_.id = static_cast<int64_t>(std::hash<std::string>()(detail_) >> 1);
    event_.global |= detail_.starts_with("{\"global\"");
  }
  event_.start_ns = json::ScaledOf(raw.ts, kMicrosToNanos);
  const int64_t duration_ns = json::ScaledOf(raw.dur, kMicrosToNanos);
  if (event_.start_ns == kNull || duration_ns == kNull ||
      __builtin_add_overflow(event_.start_ns, duration_ns, &event_.end_ns)) {
    event_.end_ns = kNull;
  }
  event_.args.fill(kNull);
  if (event_.phase != 'M' && event_.phase != 'C') DecodeArgs(raw);
  return event_;
}

void EventDecoder::DecodeArgs(const RawEvent& raw) {
  std::string_view dims, types, strides, values;
  for (const auto& [key, value] : raw.args) {
    SetArg(ArgOf(key), value, event_);
    if (key == "Input Dims" || key == "Input dims") dims = value;
    if (key == "Input type") types = value;
    if (key == "Input Strides") strides = value;
    if (key == "Concrete Inputs") values = value;
    if (key == "kernel_details") DecodeXlaDetails(Kind::kKernel, value);
    if (key == "memcpy_details") DecodeXlaDetails(Kind::kCopy, value);
    if (key == "Memset_details" || key == "memset_details") DecodeXlaDetails(Kind::kMemset, value);
  }
  detail_.clear();
  const bool is_open = event_.kind == Kind::kOther || event_.kind == Kind::kKernel;
  if (is_open && event_.args[kStream] == kNull) DecodeTag(raw);
  // Numbers that differ in every event would make the texts grow with the file.
  const bool has_own_numbers = event_.args[kCorrelation] != kNull ||
                               event_.args[kBeginNs] != kNull ||
                               event_.tag_kind == Tag::kXlaAllocator || event_.category == "gpu_op";
  if (!dims.empty()) {
    AppendInputShapes(dims, types, detail_);
    inputs_.clear();
    AppendInputs({dims, types, strides, values}, inputs_);
    event_.inputs = inputs_;
  } else if (event_.kind == Kind::kOther && !has_own_numbers &&
             (event_.phase == 'X' || event_.phase == 'B' || event_.phase == 'b')) {
    AppendArgs(raw, detail_);
  }
  event_.detail = detail_;
}

void EventDecoder::DecodeTag(const RawEvent& raw) {
  std::string storage;
  const auto value_of = [&](std::string_view key) {
    const auto found = std::ranges::find(raw.args, key, &RawEvent::Members::value_type::first);
    return found == raw.args.end() ? std::string_view() : found->second;
  };
  const auto text_of = [&](std::string_view key) {
    return std::string(json::TextOf(value_of(key), storage));
  };
  tag_.clear();
  if (!value_of("hlo_op").empty()) {
    // As XLA names its NVTX range, from which a recording's operators and modules come.
    event_.tag_kind = Tag::kXlaThunk;
    tag_ = fmt::format("Thunk:#name={},hlo_op={}#", text_of("name"), text_of("hlo_op"));
  } else if (!value_of("allocator_name").empty() && event_.args[kAllocatedBytes] != kNull) {
    event_.tag_kind = Tag::kXlaAllocator;
    tag_ = text_of("allocator_name");
  } else if (event_.category == "Op" && !value_of("op").empty()) {
    event_.tag_kind = Tag::kTensorFlowNode;
    tag_ = text_of("name");
  } else if (raw.args.size() == 1 && raw.args[0].first == "desc" && event_.category.empty()) {
    event_.tag_kind = Tag::kRpdText;
    tag_ = text_of("desc");
  } else if (value_of("call_stack").starts_with('[')) {
    event_.tag_kind = Tag::kProtonStack;
    json::AppendCompact(value_of("call_stack"), tag_);
  } else if (event_.args[kBeginNs] != kNull) {
    // A HIP call's parameters: "( dst(0x7f00) src(0x7f80) sizeBytes(4096) kind(1))".
    const std::string_view parameters = value_of("args");
    const size_t size = parameters.find("sizeBytes(");
    if (size != std::string_view::npos) event_.args[kBytes] = NumberIn(parameters.substr(size));
  }
  event_.tag = tag_;
}

// "regs:32 static_shared:0 grid:4,1,1", or "kind_src:pinned kind_dst:device size:4096".
void EventDecoder::DecodeXlaDetails(Kind kind, std::string_view details) {
  event_.kind_on_device = kind;
  for (details = json::TextOf(details, detail_); !details.empty();) {
    std::string_view value = TakeUntil(details, ' ');
    const std::string_view key = TakeUntil(value, ':');
    SetArg(ArgOf(key), value, event_);
    if (key == "kind_src") event_.source_memory = MemoryNamed(value);
    if (key == "kind_dst" || key == "kind") event_.destination_memory = MemoryNamed(value);
  }
}

}  // namespace wg::import::chrome
