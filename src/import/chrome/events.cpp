#include "import/chrome/events.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "import/chrome/commands.h"
#include "import/chrome/own_rows.h"
#include "import/chrome/pairing.h"
#include "import/json/values.h"
#include "import/words.h"

namespace wg::import::chrome {

using store::kNull;

namespace {

constexpr Problem kNoDuration{"warning", "invalid_time",
                              "Events have no usable duration. They are kept as never ended."};

// For PyTorch's events about memory.
bool IsOfHost(const Event& event) {
  return event.args[kDeviceType] == 0 || event.args[kDevice] < 0;
}

}  // namespace

void EventTranslator::Add(const RawEvent& raw) {
  if (!raw.table.empty()) return AddOwnRow(raw, assembler_);
  const auto is_command = [](const auto& arg) { return IsCommandMember(arg.first, arg.second); };
  StrayCommands& stray = assembler_.stray_commands();
  if (stray.keep || std::ranges::none_of(raw.args, is_command)) return Translate(raw);
  stray.seen = true;
  RawEvent masked = raw;
  for (auto& arg : masked.args) {
    if (is_command(arg)) arg.second = R"("***")";
  }
  Translate(masked);
}

void EventTranslator::Translate(const RawEvent& raw) {
  const Event& event = decoder_.Decode(raw);
  if (IsArrow(event.phase)) {
    // The join by correlation id says what PyTorch's arrows of launches do.
    if (event.kind == Kind::kLaunchArrow || event.name == "launch") return;
    return arrows_.Add({event.id, event.phase == 's', {event.pid, event.tid, event.start_ns}});
  }
  Introduce(event);
  ranks_.Enter(event.pid);
  if (event.kind == Kind::kEventRecord) {
    spans_.Add(event);
  } else if (event.phase == 'X') {
    if (event.start_ns != kNull && event.end_ns == kNull && !IsWork(event.kind)) {
      assembler_.notes().Count(kNoDuration);
    }
    AddSpan(event);
    collectives_.Add(event, raw);
  } else if (Begins(event.phase) || Ends(event.phase)) {
    halves_.Add(Kept(event));
  } else if (std::string_view("iInR").find(event.phase) != std::string_view::npos) {
    AddInstant(event);
  } else if (event.phase == 'C') {
    AddCounters(event, raw);
  } else if (event.phase == 'M') {
    AddName(event, raw);
  } else {
    assembler_.notes().LeftOut(fmt::format("events of phase {}", raw.phase.substr(0, 10)));
  }
}

void EventTranslator::AddSpan(const Event& span) {
  is_from_proton_ |= span.tag_kind == Tag::kProtonStack;
  SpanTranslator::IsSelfEvident(span) ? spans_.Add(span) : undecided_.Add(Kept(span));
}

void EventTranslator::Finish() {
  const auto add_paired = [&](const Event& span) {
    ranks_.Enter(span.pid);
    AddSpan(span);
  };
  PairHalves(halves_, add_paired, assembler_.notes());
  assembler_.EnterPart(kNull);
  Undecided undecided{undecided_, arrows_, spans_, assembler_};
  if (!TranslateDialect(undecided)) {
    undecided_.ForEach([&](const Event& span) {
      ranks_.Enter(span.pid);
      spans_.Add(span);
    });
  }
  if (!undecided.used_arrows) {
    arrows_.ForEach([&](const ArrowEnd&) {
      assembler_.notes().LeftOut("arrows other than from a launch to its work");
    });
  }
  counters_.ForEach([&](store::SampleRow counter) {
    ranks_.Enter(counter.process);
    if (!undecided.place_counter || undecided.place_counter(counter)) assembler_.Add(counter);
  });
  collectives_.Finish();
  ranks_.Finish();
}

void EventTranslator::AddInstant(const Event& event) {
  if (event.name == "[memory]") return AddMemoryUse(event);
  if (event.name == "[OutOfMemory]") AddFailedAllocation(event);
  // PyTorch stamps this once it has written the events out, long after the profile's end.
  if (event.name == "Record Window End" && event.global) return;
  assembler_.Add(store::MarkRow{.name = event.name,
                                .time_ns = event.start_ns,
                                .process = event.global ? kNull : event.pid,
                                .thread = event.global ? kNull : event.tid});
}

// These are moves within PyTorch's pool, and not the driver's allocations.
void EventTranslator::AddMemoryUse(const Event& event) {
  if (event.args[kAllocatedBytes] == kNull) {
    return assembler_.notes().LeftOut("memory events that give no total");
  }
  const bool on_host = IsOfHost(event);
  const auto add = [&](std::string_view name, Arg arg) {
    if (event.args[arg] == kNull) return;
    assembler_.Add(store::SampleRow{.name = name,
                                    .time_ns = event.start_ns,
                                    .value = static_cast<double>(event.args[arg]),
                                    .unit = "bytes",
                                    .source = "user",
                                    .device = on_host ? kNull : event.args[kDevice],
                                    .process = event.pid});
  };
  add(on_host ? "PyTorch host memory allocated" : "PyTorch memory allocated", kAllocatedBytes);
  if (on_host) return;
  add("PyTorch memory reserved", kReservedBytes);
  const int64_t bytes = event.args[kBytes];
  if (bytes == kNull || event.args[kAddress] == kNull) return;
  assembler_.Add(store::TensorEventRow{.operation = bytes < 0 ? "free" : "allocate",
                                       .time_ns = event.start_ns,
                                       .bytes = std::abs(bytes),
                                       .address = event.args[kAddress],
                                       .allocated_bytes = event.args[kAllocatedBytes],
                                       .reserved_bytes = event.args[kReservedBytes],
                                       .device = event.args[kDevice],
                                       .process = event.pid,
                                       .thread = event.tid});
}

void EventTranslator::AddFailedAllocation(const Event& event) {
  if (IsOfHost(event)) return;
  assembler_.Add(store::FailureRow{.outcome = "failed",
                                   .start_ns = event.start_ns,
                                   .end_ns = event.start_ns,
                                   .bytes = event.args[kBytes],
                                   .allocator = "pytorch",
                                   .allocated_bytes = event.args[kAllocatedBytes],
                                   .reserved_bytes = event.args[kReservedBytes],
                                   .device = event.args[kDevice],
                                   .process = event.pid,
                                   .thread = event.tid});
}

void EventTranslator::AddCounters(const Event& event, const RawEvent& raw) {
  std::string storage;
  for (const auto& [key, text] : raw.args) {
    const double value = json::RealOf(text);
    if (std::isnan(value)) {
      assembler_.notes().LeftOut("counter values that are no numbers");
      continue;
    }
    std::string name(event.name);
    // Counters of one name are told apart by their ids.
    if (!raw.id.empty()) name += fmt::format("[{}]", json::TextOf(raw.id, storage));
    const std::string_view series = json::TextOf(key, storage);
    if (!series.empty() && series != "value" && series != event.name)
      name += fmt::format("{}{}", name.empty() ? "" : " ", series);
    counters_.Add({.name = assembler_.Keep(name),
                   .time_ns = event.start_ns,
                   .value = value,
                   .source = "user",
                   .process = event.pid});
  }
}

void EventTranslator::AddName(const Event& event, const RawEvent& raw) {
  std::string storage;
  for (const auto& [key, value] : raw.args) {
    assembler_.stray_commands().seen |= MayHoldCommand(key, value);
    if (key != "name") continue;
    const std::string_view name = assembler_.Keep(json::TextOf(value, storage));
    Roster& roster = assembler_.roster();
    if (event.name == "process_name") roster.processes[event.pid].name = name;
    if (event.name == "thread_name") roster.thread_names[{event.pid, event.tid}] = name;
  }
}

// An id that is a string serves as the name, until metadata gives another.
void EventTranslator::Introduce(const Event& event) {
  if (!introduced_.insert({event.pid, event.tid}).second) return;
  Roster& roster = assembler_.roster();
  store::ProcessRow& process = roster.processes[event.pid];
  const std::string_view label = decoder_.labels().LabelOf(event.pid);
  const size_t prefix = RankPrefixOf(label).size();
  if (label.empty() || prefix > 0)
    process.pid = prefix > 0 ? NumberIn(label.substr(prefix)) : event.pid;
  if (process.name.empty()) process.name = assembler_.Keep(label);
  const std::string_view thread = decoder_.labels().LabelOf(event.tid);
  if (!thread.empty()) roster.thread_names[{event.pid, event.tid}] = assembler_.Keep(thread);
}

Event EventTranslator::Kept(Event event) {
  for (std::string_view* text :
       {&event.name, &event.category, &event.detail, &event.inputs, &event.tag}) {
    *text = assembler_.Keep(*text);
  }
  return event;
}

}  // namespace wg::import::chrome
