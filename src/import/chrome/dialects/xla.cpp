// XLA's profile (JAX, TensorFlow), from its JSON or its xplane.pb. The process "/device:GPU:0" has
// threads such as "Stream #14(Compute)", and others that repeat those by operator or step.
#include <fmt/core.h>

#include <map>
#include <string>
#include <tuple>

#include "base/text.h"
#include "import/chrome/dialects/dialect.h"
#include "import/chrome/dialects/xla_threads.h"
#include "import/words.h"

namespace wg::import::chrome {
namespace {

using store::kNull;

// XLA's JSON keeps the earliest so many events. Most versions stop at this, and some at a multiple.
constexpr int64_t kXlaEventLimit = 1'000'000;
constexpr Problem kXlaCutOff{
    "warning", "cut_short",
    "XLA stopped its JSON at its limit of events, so the rest of the run counts as unobserved. The "
    "xplane.pb beside it has all of them."};

// A host event, in little room.
struct XlaHostEvent {
  Event ToEvent() const {
    Event event{.name = name, .pid = pid, .tid = tid, .start_ns = start_ns, .end_ns = end_ns};
    event.args.fill(kNull);
    event.args[kCorrelation] = correlation;
    return event;
  }

  std::string_view name;
  int64_t pid, tid, start_ns, end_ns, correlation;
  bool is_call;
};
// Ranges before the calls that begin with them, and outer ones first.
struct ByHostStart {
  auto operator()(const XlaHostEvent& event) const {
    return std::tuple(event.start_ns, event.is_call, ~event.end_ns);
  }
};

struct XlaThunk {
  int64_t correlation;
  std::string_view name;
};
struct ByCorrelation {
  int64_t operator()(const auto& item) const { return item.correlation; }
};

// With CUPTI, XLA names a call after what it did: a kernel's name, "MemcpyH2D" or "MemoryAlloc".
std::string_view XlaCallName(const Event& call) {
  std::string_view name = call.name;
  if (!BackEndOfCall(name).empty() && call.kind_on_device != Kind::kKernel)
    return TakeUntil(name, ' ');  // "cuGraphLaunch (CudaGraph:2)"
  if (name.starts_with('<') || name.starts_with("Memory") || name.starts_with("Host")) return name;
  const Kind kind = KindOfWork(name);
  if (kind == Kind::kKernel) return "cuLaunchKernel";
  return kind == Kind::kMemset ? "cuMemsetAsync" : "cuMemcpyAsync";
}

class Xla {
 public:
  explicit Xla(Undecided& file) : file_(file), roster_(file.assembler.roster()) {}

  void Translate() {
    const bool from_json = roster_.run.source == "Chrome trace";
    roster_.run.source = "XLA profiler";
    file_.assembler.HideCaptures();
    int64_t events = 0, last_start_ns = kNull;
    file_.spans.ForEach([&](const Event& span) {
      ++events;
      last_start_ns = std::max(last_start_ns, span.start_ns);
      Contains(file_.ProcessName(span), "/device:") ? AddOnDevice(span) : AddOnHost(span);
    });
    AddCalls();
    if (!from_json) return;
    // The JSON's ids of processes are made up.
    for (auto& [key, process] : roster_.processes) process.pid = kNull;
    if (events % kXlaEventLimit != 0) return;
    file_.assembler.notes().Count(kXlaCutOff);
    file_.assembler.CutOffAt(last_start_ns);
  }

 private:
  void AddOnDevice(Event span) {
    const std::string_view process = file_.ProcessName(span), thread = file_.ThreadName(span);
    const std::string_view device = process.substr(process.find("/device:"));
    Notes& notes = file_.assembler.notes();
    if (!device.starts_with("/device:GPU:")) {
      notes.LeftOut(fmt::format("events of {}, which is no GPU", device));
      return notes.Unread(fmt::format("events of {}", device));
    }
    const bool on_stream = StartsWithWord(thread, "stream");
    if (!on_stream && span.kind_on_device == Kind::kOther) {
      notes.Unread(fmt::format("a GPU track \"{}\" that is no stream", thread));
      return file_.translator.LeaveOutRepeat();
    }
    span.kind = span.kind_on_device != Kind::kOther ? span.kind_on_device : KindOfWork(span.name);
    span.args[kDevice] = std::max<int64_t>(NumberIn(device), 0);
    if (on_stream) span.args[kStream] = NumberIn(thread);
    if (span.tag_kind == Tag::kXlaThunk) thunks_.Add({span.args[kCorrelation], span.tag});
    file_.translator.Add(span);
  }

  void AddOnHost(Event span) {
    if (span.tag_kind == Tag::kXlaAllocator) return AddMemoryUse(span);
    const bool is_call = span.args[kCorrelation] != kNull;
    const bool is_timed =
        PossibleTimes().Allow(span.start_ns) && PossibleTimes().Allow(span.end_ns);
    if (is_call || is_timed) {
      host_.Add({is_call ? XlaCallName(span) : span.name, span.pid, span.tid, span.start_ns,
                 span.end_ns, span.args[kCorrelation], is_call});
    }
    if (is_call) return;
    if (span.args[kStepNumber] != kNull) AddStep(span);
    // These get the names that PyTorch's Python calls have, and XLA's own NVTX ranges.
    constexpr std::string_view kModule = ":XLA GPU module";
    const bool is_python = span.name.starts_with('$');
    std::string name;
    if (is_python) {
      std::string_view function = span.name.substr(1), place = TakeUntil(function, ' ');
      const std::string_view source = TakeUntil(place, ':');
      name =
          place.empty() ? span.name.substr(1) : fmt::format("{}({}): {}", source, place, function);
    } else if (span.name.ends_with(kModule)) {
      name = fmt::format("XlaModule:#hlo_module={}#",
                         span.name.substr(0, span.name.size() - kModule.size()));
    }
    if (!name.empty()) span.name = name;
    file_.translator.AddRange(span, is_python ? "python" : "range");
  }

  // A StepTraceAnnotation may have any name, so it also gets the one that PyTorch's steps have.
  void AddStep(Event step) {
    const std::string name = fmt::format("ProfilerStep#{}", step.args[kStepNumber]);
    step.name = name;
    step.detail = {};
    file_.translator.AddRange(step, "range");
  }

  // These are moves within XLA's pool and not the driver's allocations, so only the totals count.
  void AddMemoryUse(const Event& event) {
    const bool on_gpu = event.tag.starts_with("GPU_");
    const std::string name =
        on_gpu ? "XLA memory allocated" : fmt::format("XLA memory allocated by {}", event.tag);
    file_.assembler.Add(store::SampleRow{.name = name,
                                         .time_ns = event.start_ns,
                                         .value = static_cast<double>(event.args[kAllocatedBytes]),
                                         .unit = "bytes",
                                         .source = "user",
                                         .device = on_gpu ? NumberIn(event.tag) : kNull,
                                         .process = event.pid});
  }

  void AddCalls() {
    XlaThreads threads;
    host_.ForEach([&](const XlaHostEvent& host) {
      const Event event = host.ToEvent();
      const bool is_apart = file_.ThreadName(event).starts_with("Host Threads/");
      if (host.is_call && is_apart) threads.OnCall(event);
      if (!host.is_call && !is_apart) threads.OnRange(event);
    });
    store::Spool<XlaHostEvent, ByCorrelation> calls;
    std::map<int64_t, XlaHostEvent> dispatches;  // The latest of each process.
    host_.ForEach([&](XlaHostEvent host) {
      if (!host.is_call) {
        XlaHostEvent& dispatch = dispatches[host.pid];
        if (host.name.starts_with("PjitFunction(") && host.end_ns > dispatch.end_ns)
          dispatch = host;
        return;
      }
      host.tid = threads.ThreadOf(host.ToEvent());
      // With several GPUs, JAX waits while a thread for each launches the program.
      const Event call = host.ToEvent();
      const XlaHostEvent& dispatch = dispatches[host.pid];
      const bool is_awaited =
          file_.ThreadName(call).starts_with("py_xla_execute") && dispatch.end_ns > call.start_ns;
      file_.translator.AddCall(call, LayerOfCall(call.name), is_awaited ? dispatch.tid : kNull);
      calls.Add(host);
    });
    AddThunks(calls);
  }

  // Only the work says which operation of the program it is. A range around its call passes that
  // on.
  void AddThunks(store::Spool<XlaHostEvent, ByCorrelation>& calls) {
    store::Spool<XlaThunk, ByCorrelation>::Reader thunk(thunks_);
    calls.ForEach([&](const XlaHostEvent& call) {
      while (thunk.Peek() != nullptr && thunk.Peek()->correlation < call.correlation) thunk.Pop();
      if (thunk.Peek() == nullptr || thunk.Peek()->correlation != call.correlation) return;
      if (Contains(call.name, "GraphLaunch") || call.end_ns < call.start_ns) return;
      Event range = call.ToEvent();
      range.name = thunk.Peek()->name;
      file_.translator.AddRange(range, "range");
    });
  }

  Undecided& file_;
  Roster& roster_;
  store::Spool<XlaHostEvent, ByHostStart> host_;
  store::Spool<XlaThunk, ByCorrelation> thunks_;
};

}  // namespace

bool TranslateXla(Undecided& file) {
  const auto is_own = [](std::string_view name) {
    return Contains(name, "/device:") || Contains(name, "/host:");
  };
  if (!file.AnyProcessName(is_own)) return false;
  Xla(file).Translate();
  return true;
}

}  // namespace wg::import::chrome
