// The results.json of the first rocprof. Its processes are sections: "CPU HIP API", "CPU HSA API",
// "Markers and Ranges", "COPY" and "GPU0". The real process, and exact times, are in each `args`.
#include <set>

#include "import/chrome/dialects/dialect.h"
#include "import/words.h"

namespace wg::import::chrome {
namespace {

using store::kNull;

// Some versions number the sections: "3 GPU0".
std::string_view SectionOf(const Undecided& file, const Event& span) {
  const std::string_view name = file.ProcessName(span);
  return name.substr(std::min(name.find_first_not_of("0123456789 "), name.size()));
}

Side SideInRocprof(const Undecided& file, const Event& span) {
  const std::string_view section = SectionOf(file, span);
  if (section.starts_with("CPU")) return Side::kCall;
  return section == "COPY" || section.starts_with("GPU") ? Side::kWork : Side::kNeither;
}

Kind KindInRocprof(const Undecided& file, const Event& work) {
  const std::string_view section = SectionOf(file, work);
  const Kind kind = KindOfHipOperation(work.name);
  if (section == "COPY") return kind == Kind::kMemset ? kind : Kind::kCopy;
  return section.starts_with("GPU Barriers") ? Kind::kOther : kind;
}

}  // namespace

bool TranslateRocprof(Undecided& file) {
  const auto has_times = [](const Event& span) {
    return span.args[kBeginNs] != kNull && span.args[kEndNs] != kNull;
  };
  if (!file.AnyEarlySpan(has_times)) return false;
  Roster& roster = file.assembler.roster();
  roster.run.source = "rocprof";
  roster.device_api = "hip";

  // With both HIP and HSA traced, each lists the work. Only HIP's records have a `dev-id`.
  std::set<Kind> listed_by_hip;
  std::set<int64_t> gpus;
  file.spans.ForEach([&](const Event& span) {
    if (span.args[kHipDevice] != kNull) listed_by_hip.insert(KindInRocprof(file, span));
    if (SideInRocprof(file, span) == Side::kWork && KindInRocprof(file, span) == Kind::kKernel)
      gpus.insert(NumberIn(SectionOf(file, span)));
  });

  const auto side_of = [&](const Event& span) { return SideInRocprof(file, span); };
  ForEachJoinedByArrows(file, side_of, [&](Event& span, Side side) {
    if (has_times(span))
      std::tie(span.start_ns, span.end_ns) = std::tie(span.args[kBeginNs], span.args[kEndNs]);
    if (side == Side::kWork) {
      span.kind = KindInRocprof(file, span);
      if (span.kind == Kind::kOther)
        return file.assembler.notes().LeftOut("barriers in GPU queues");
      if (span.args[kHipDevice] == kNull && listed_by_hip.contains(span.kind))
        return file.assembler.notes().LeftOut("HSA's records of work, which repeat HIP's");
      int64_t device = NumberIn(SectionOf(file, span));
      if (device == kNull) device = gpus.size() == 1 ? *gpus.begin() : span.args[kHipDevice];
      span.args[kDevice] = std::max<int64_t>(device, 0);
      return file.translator.Add(span);
    }
    // Keys below 0 keep the real processes apart from the sections.
    const int64_t pid = span.args[kHostPid] >= 0 ? span.args[kHostPid] : kNull;
    span.pid = pid == kNull ? -1 : -1 - pid;
    roster.processes[span.pid].pid = pid;
    if (span.args[kHostTid] != kNull) span.tid = span.args[kHostTid];
    if (side == Side::kCall) return file.translator.AddCall(span, LayerOfCall(span.name));
    file.translator.AddRange(span, "range");
  });
  return true;
}

}  // namespace wg::import::chrome
