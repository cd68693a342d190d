// The JSON of RPD's rpd2tracing.py. A GPU is a process named "GPU2", with a thread for each queue.
// Every span has a `desc`: the kind of GPU work, a call's parameters, or a ROCTX range's own name.
#include <fmt/core.h>

#include <charconv>
#include <set>

#include "import/chrome/dialects/dialect.h"
#include "import/words.h"

namespace wg::import::chrome {
namespace {

bool IsRpdGpu(std::string_view process) {
  return process.starts_with("GPU") && NumberIn(process.substr(3, 1)) != store::kNull;
}

// From "ptr=0x7f3ebca00000 | size=0x77400000".
int64_t HexAfter(std::string_view key, std::string_view parameters) {
  const size_t at = parameters.find(key);
  int64_t number = store::kNull;
  if (at != std::string_view::npos)
    std::from_chars(parameters.begin() + at + key.size(), parameters.end(), number, 16);
  return number;
}

void AddRpdAllocation(const Event& call, Assembler& assembler) {
  const bool frees = call.name == "hipFree";
  const int64_t address = HexAfter("ptr=0x", call.tag);
  if ((!frees && call.name != "hipMalloc") || address <= 0) return;
  assembler.Add(store::AllocationRow{.operation = frees ? "free" : "allocate",
                                     .time_ns = call.end_ns,
                                     .bytes = HexAfter("size=0x", call.tag),
                                     .address = address,
                                     .memory = "device",
                                     .process = call.pid,
                                     .correlation = call.args[kCorrelation]});
}

}  // namespace

bool TranslateRpd(Undecided& file) {
  const auto is_own = [](const Event& span) { return span.tag_kind == Tag::kRpdText; };
  const auto is_telling = [&](const Event& span) {
    return is_own(span) &&
           (IsRpdGpu(file.ProcessName(span)) || file.ThreadName(span).starts_with("Hip "));
  };
  if (!file.AnyEarlySpan(is_telling)) return false;
  file.assembler.roster().run.source = "RPD";
  file.assembler.roster().device_api = "hip";
  // Its own counters only repeat the events. Those of SMI number the GPUs otherwise than the work.
  file.place_counter = [&assembler = file.assembler](store::SampleRow& counter) {
    const std::string_view name = counter.name.view;
    if (name == "Idle idle" || name == "QueueDepth depth" || name == "Allocated Memory depth")
      return false;
    counter.name = assembler.Keep(fmt::format("{} of SMI's GPU {}", name, counter.process));
    counter.process = store::kNull;
    return true;
  };
  std::set<int64_t> gpus;  // Their `pid` is their number.
  file.spans.ForEach([&](const Event& span) {
    if (span.tag == "KernelExecution" || IsRpdGpu(file.ProcessName(span))) gpus.insert(span.pid);
  });
  const auto side_of = [&](const Event& span) {
    if (!is_own(span)) return Side::kNeither;
    if (!gpus.contains(span.pid))
      return BackEndOfCall(span.name).empty() || span.tag == span.name ? Side::kNeither
                                                                       : Side::kCall;
    return span.tag.starts_with("UserMarker frame") ? Side::kNeither : Side::kWork;
  };
  ForEachJoinedByArrows(file, side_of, [&](Event& span, Side side) {
    if (side == Side::kCall) {
      // RPD traces NVIDIA's GPUs too.
      file.assembler.roster().device_api = BackEndOfCall(span.name);
      file.translator.AddCall(span, LayerOfCall(span.name));
      AddRpdAllocation(span, file.assembler);
    } else if (side == Side::kWork) {
      span.kind = KindOfWork(span.tag);
      if (span.kind == Kind::kKernel) span.kind = KindOfHipOperation(span.tag);
      if (span.kind == Kind::kOther)
        return file.assembler.notes().LeftOut("barriers in GPU queues");
      span.args[kDevice] = span.pid;
      file.translator.Add(span);
    } else if (gpus.contains(span.pid)) {
      file.translator.LeaveOutRepeat();
    } else if (span.name == "hcc_activity_callback" || span.name.ends_with("Table::writeRows")) {
      span.kind = Kind::kOverhead;
      file.translator.Add(span);
    } else {
      span.detail = span.tag == span.name ? "" : span.tag;
      file.translator.AddRange(span, "range");
    }
  });
  return true;
}

}  // namespace wg::import::chrome
