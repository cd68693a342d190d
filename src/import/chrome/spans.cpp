#include "import/chrome/spans.h"

#include <fmt/core.h>

#include <algorithm>

#include "import/chrome/merged_ranks.h"
#include "import/words.h"
#include "symbols/demangle.h"

namespace wg::import::chrome {
namespace {

using namespace store;  // NOLINT: this file is little but rows.

constexpr int64_t kMostDevices = 256;  // A higher `pid` is a real process's.

// CUPTI's "none" is -1, signed or not.
int64_t IdOrNull(int64_t id) { return id < 0 || id == 0xFFFFFFFF ? kNull : id; }
int64_t PositiveOrNull(int64_t id) { return id > 0 ? id : kNull; }

std::string_view MemoryAfter(std::string_view mark, std::string_view name, std::string_view known) {
  const size_t at = name.find(mark);
  return at == std::string_view::npos || !known.empty()
             ? known
             : MemoryNamed(name.substr(at + mark.size()));
}

}  // namespace

Kind KindOfWork(std::string_view name) {
  return StartsWithWord(name, "memcpy")   ? Kind::kCopy
         : StartsWithWord(name, "memset") ? Kind::kMemset
                                          : Kind::kKernel;
}

bool SpanTranslator::IsSelfEvident(const Event& span) {
  // Operating systems have kernels too, and Intel's unitrace calls all host events operators.
  if (span.kind == Kind::kKernel) {
    return std::ranges::any_of(std::array{kDevice, kStream, kCorrelation, kGridX},
                               [&](Arg arg) { return span.args[arg] != kNull; });
  }
  if (span.kind == Kind::kOperator) return span.id == kNull;
  return span.kind != Kind::kOther;
}

void SpanTranslator::Add(const Event& span, int64_t origin) {
  switch (span.kind) {
    case Kind::kKernel:
      if (IsSelfEvident(span) || span.pid < kMostDevices || LooksLikeDeviceTrack(span))
        return AddKernel(span, origin);
      return AddRange(span, "range");
    case Kind::kCopy: return AddCopy(span, origin);
    case Kind::kMemset: return AddMemset(span, origin);
    case Kind::kEventRecord:
    case Kind::kSync: return AddSync(span);
    case Kind::kRuntimeCall: return AddCall(span, "runtime");
    case Kind::kDriverCall: return AddCall(span, "driver");
    case Kind::kAnnotation: return AddRange(span, "range");
    case Kind::kPython: return AddRange(span, "python");
    case Kind::kOperator:  // Older versions count steps among them.
      return AddRange(span, span.name.starts_with("ProfilerStep#") ? "range" : "operator");
    case Kind::kOverhead:
      return assembler_.Add(OverheadRow{.name = span.name,
                                        .start_ns = span.start_ns,
                                        .end_ns = span.end_ns,
                                        .process = PositiveOrNull(span.pid),
                                        .thread = PositiveOrNull(span.tid)});
    case Kind::kSession:
      if (labels_.LabelOf(span.pid).empty()) return AddByTrack(span);  // Not PyTorch's.
      return assembler_.AddSession(span.start_ns, span.end_ns);
    case Kind::kDeviceAnnotation:
      return assembler_.notes().LeftOut(
          "annotations on GPU tracks, which repeat the host's ranges");
    case Kind::kLaunchArrow:
    case Kind::kOther: return AddByTrack(span);
  }
}

void SpanTranslator::LeaveOutRepeat() {
  assembler_.notes().LeftOut("spans on GPU tracks that are no streams, which repeat the work");
}

void SpanTranslator::AddByTrack(const Event& span) {
  Roster& roster = assembler_.roster();
  const std::string_view process = roster.processes[span.pid].name.view;
  const std::string_view thread = roster.thread_names[{span.pid, span.tid}].view;
  const bool on_device = StartsWithWord(process, "gpu") || StartsWithWord(process, "device");
  const bool on_stream = StartsWithWord(thread, "stream");
  if (on_device && (on_stream || span.kind_on_device != Kind::kOther)) {
    Event work = span;
    work.kind = span.kind_on_device != Kind::kOther ? span.kind_on_device : KindOfWork(span.name);
    work.args[kDevice] = std::max<int64_t>(NumberIn(process), 0);
    if (on_stream) work.args[kStream] = NumberIn(thread);
    Add(work);
  } else if (!span.category.empty() && span.args[kDevice] != kNull && span.args[kStream] != kNull) {
    const std::string what = fmt::format("GPU events of the category {}", span.category);
    assembler_.notes().LeftOut(what);
    assembler_.notes().Unread(what);
  } else if (span.category.empty() && span.args[kCorrelation] != kNull && !on_device) {
    AddCall(span, LayerOfCall(span.name));
  } else {
    if (LooksLikeDeviceTrack(span)) {
      assembler_.notes().Unread(
          fmt::format("spans on the track \"{} / {}\", which became ranges", process, thread));
    }
    AddRange(span, "range");
  }
}

bool SpanTranslator::LooksLikeDeviceTrack(const Event& span) {
  Roster& roster = assembler_.roster();
  return NamesDevice(roster.processes[span.pid].name.view) ||
         NamesDevice(roster.thread_names[{span.pid, span.tid}].view) || NamesDevice(span.category);
}

int64_t SpanTranslator::NumberOf(int64_t from_args, int64_t id) const {
  if (from_args != kNull) return from_args;
  const std::string_view label = labels_.LabelOf(id);
  return label.empty() ? id
                       : std::max<int64_t>(NumberIn(label.substr(RankPrefixOf(label).size())), 0);
}

template <class Row>
Row SpanTranslator::Work(const Event& span, int64_t origin) const {
  return {.name = span.name,
          .start_ns = span.start_ns,
          .end_ns = span.end_ns,
          .device = NumberOf(span.args[kDevice], span.pid),
          .stream = NumberOf(span.args[kStream], span.tid),
          .correlation = span.args[kCorrelation],
          .graph = PositiveOrNull(span.args[kGraph]),
          .origin = origin};
}

void SpanTranslator::AddKernel(const Event& span, int64_t origin) {
  auto kernel = Work<KernelRow>(span, origin);
  kernel.name = assembler_.Demangled(span.name);
  kernel.graph_node = PositiveOrNull(span.args[kGraphNode]);
  kernel.grid_x = span.args[kGridX];
  kernel.grid_y = span.args[kGridY];
  kernel.grid_z = span.args[kGridZ];
  kernel.block_x = span.args[kBlockX];
  kernel.block_y = span.args[kBlockY];
  kernel.block_z = span.args[kBlockZ];
  kernel.registers = span.args[kRegisters];
  kernel.static_shared_bytes = span.args[kStaticSharedBytes];
  kernel.dynamic_shared_bytes = span.args[kDynamicSharedBytes];
  kernel.shared_bytes = span.args[kSharedBytes];
  assembler_.Add(kernel);
}

void SpanTranslator::AddCopy(const Event& span, int64_t origin) {
  auto copy = Work<CopyRow>(span, origin);
  copy.bytes = span.args[kBytes];
  copy.direction = DirectionIn(span.name);
  copy.source_memory = MemoryAfter("(", span.name, span.source_memory);
  copy.destination_memory = MemoryAfter("-> ", span.name, span.destination_memory);
  copy.source_device = span.args[kFromDevice];
  copy.destination_device = span.args[kToDevice];
  assembler_.Add(copy);
}

void SpanTranslator::AddMemset(const Event& span, int64_t origin) {
  auto memset = Work<MemsetRow>(span, origin);
  memset.bytes = span.args[kBytes];
  memset.memory = MemoryAfter("(", span.name, span.destination_memory);
  assembler_.Add(memset);
}

void SpanTranslator::AddSync(const Event& span) {
  const std::string_view kind = span.kind == Kind::kEventRecord    ? "record"
                                : span.name == "Context Sync"      ? "device"
                                : span.name == "Stream Sync"       ? "stream"
                                : span.name == "Event Sync"        ? "event"
                                : span.name == "Stream Wait Event" ? "wait"
                                                                   : "";
  if (kind.empty()) return assembler_.notes().LeftOut("syncs of an unknown kind");
  const SyncRow sync{.kind = kind,
                     .start_ns = span.start_ns,
                     .end_ns = span.end_ns,
                     .device = NumberOf(span.args[kDevice], span.pid),
                     .stream = IdOrNull(span.args[kStream]),
                     .event = IdOrNull(span.args[kEvent]),
                     .correlation = span.args[kCorrelation],
                     .record_correlation = IdOrNull(span.args[kWaitRecord])};
  assembler_.Add(sync);
  if (sync.record_correlation == kNull) return;
  assembler_.Add(SyncRow{.kind = "record",
                         .device = sync.device,
                         .stream = IdOrNull(span.args[kWaitStream]),
                         .event = sync.event,
                         .correlation = sync.record_correlation});
}

void SpanTranslator::AddCall(const Event& span, std::string_view api, int64_t caller) {
  const auto& args = span.args;
  const std::string_view back_end = BackEndOfCall(span.name);
  const bool is_hip = back_end == "hip";
  Text& device_api = assembler_.roster().device_api;
  if (is_hip || device_api.empty()) device_api = back_end;
  CallDetails details{{args[kGridX], args[kGridY], args[kGridZ]},
                      {args[kBlockX], args[kBlockY], args[kBlockZ]},
                      args[kSharedBytes],
                      args[kBytes]};
  // This call takes its grid in threads, and traces do not say whether they converted it.
  if (span.name == "hipExtModuleLaunchKernel") details.grid.fill(kNull);
  assembler_.AddCall({.name = symbols::PlainApiName(span.name),
                      .start_ns = span.start_ns,
                      .end_ns = span.end_ns,
                      .api = api,
                      .process = span.pid,
                      .thread = span.tid,
                      .correlation = args[kCorrelation]},
                     is_hip ? &details : nullptr, caller);
}

void SpanTranslator::AddRange(const Event& span, std::string_view kind) {
  // PyTorch gives some threads' Python calls the process id 0.
  const bool lacks_process = span.kind == Kind::kPython && span.pid == 0;
  assembler_.Add(RangeRow{
      .name = span.name,
      .start_ns = span.start_ns,
      .end_ns = span.end_ns,
      .process = lacks_process ? kNull : span.pid,
      .thread = span.tid,
      .end_thread = span.end_tid == span.tid ? kNull : span.end_tid,
      .kind = kind,
      .domain = span.kind == Kind::kOther || span.kind == Kind::kKernel ? span.category : "",
      .detail = span.detail,
      .inputs = span.inputs,
      .sequence = span.args[kSequence] >= 0 ? span.args[kSequence] : kNull});
}

}  // namespace wg::import::chrome
