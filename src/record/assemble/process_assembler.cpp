#include "record/assemble/process_assembler.h"

#include "base/text.h"
#include "record/assemble/measurements.h"
#include "record/assemble/wire_text.h"

namespace wg::record {
namespace {

constexpr Problem kDropped{
    kError, "dropped",
    "The program made records faster than the recorder could take them, or from over 8,000 threads "
    "at once, so these were dropped and the figures are too low. Give the recorder a free core and "
    "a fast disk, or record less: a capture window, `--api none` or fewer ranges."};
constexpr Problem kUnreadable{
    kError, "unreadable_records",
    "Some records could not be read and were skipped. The program may have written over memory "
    "that is not its own."};

}  // namespace

void ProcessAssembler::OnSlice(const wire::Slice& slice) {
  Lane& lane = lanes_[slice.lane];
  lane.calls.thread = lane.ranges.thread = slice.thread;
  if (slice.follows_gap) Abandon(lane, true);
  std::string_view records = slice.records;
  while (const auto record = wire::TakeRecord(records)) OnRecord(lane, *record);
  if (!records.empty()) scope_.Count(kUnreadable);
  if (slice.ends_lane) {
    Abandon(lane);
    labels_.OnThreadEnd(slice.thread);
    lanes_.erase(slice.lane);
  }
}

void ProcessAssembler::OnRecord(Lane& lane, const wire::RecordView& record) {
  using enum wire::Kind;
  switch (record.kind) {
    case kName:
      return lane.names.Define(record.As<wire::Name>().number,
                               scope_.run.names.Intern(record.TextAfter<wire::Name>()));
    case kEnter: {
      const auto enter = record.As<wire::Enter>();
      calls_.OnEnter(lane.calls, lane.names, enter);
      if (enter.role == wire::Role::kLaunch)
        collectives_.OnLaunch(lane.calls.thread, lane.calls.calls.front().row.correlation);
      return;
    }
    case kNcclPayload:
      return collectives_.OnPayload(lane.calls.thread, record.As<wire::NcclPayload>(),
                                    std::exchange(lane.calls.next_site, {}).stack);
    case kExit: return calls_.OnExit(lane.calls, record.As<wire::Exit>());
    case kLaunchTraits: return calls_.OnTraits(lane.calls, record.As<wire::LaunchTraits>());
    case kNodeMemory: return calls_.OnNodeMemory(lane.calls, record.As<wire::NodeMemory>());
    case kEndMark: return results_.On(record.As<wire::EndMark>());
    case kKernel: return results_.On(record.As<wire::Kernel>(), lane.names);
    case kCopy: return results_.On(record.As<wire::Copy>());
    case kMemset: return results_.On(record.As<wire::Memset>());
    case kGraph: return results_.On(record.As<wire::Graph>());
    case kAllocation: return results_.On(record.As<wire::Allocation>());
    case kPoolSize: return results_.On(record.As<wire::PoolSize>());
    case kOverhead: return results_.On(record.As<wire::Overhead>());
    case kMigration: return results_.On(record.As<wire::Migration>());
    case kMeasurement: return OnMeasurement(scope_, record);
    case kDeviceClock: return results_.On(record.As<wire::DeviceClock>());
    default:
      if (OnAnnotation(lane, record)) return cost_.OnAnnotation();
      if (OnStackRecord(lane, record) || OnMemoryRecord(lane, record) ||
          harvest_.Add(record, lane.series))
        return;
      OnDefinition(lane, record);
  }
}

// False if the record is of another kind.
bool ProcessAssembler::OnStackRecord(Lane& lane, const wire::RecordView& record) {
  using enum wire::Kind;
  switch (record.kind) {
    case kFrame: stacks_.On(record.As<wire::Frame>(), record.TextAfter<wire::Frame>()); break;
    case kStack: stacks_.On(record.As<wire::Stack>(), record.TextAfter<wire::Stack>()); break;
    case kAtStack: {
      const auto at = record.As<wire::AtStack>();
      lane.calls.next_site = {stacks_.Number(at.key), at.caller, at.ticks, at.in_allocator != 0};
      break;
    }
    case kGraphNode:
      origins_.OnNode(record.As<wire::GraphNode>(),
                      {lane.calls.thread, lane.calls.is_autograd, ranges_.AnyOpen(lane.ranges),
                       std::exchange(lane.calls.next_site, {})});
      break;
    case kGraphUpdate: origins_.OnUpdate(record.As<wire::GraphUpdate>()); break;
    case kCpuSample: {
      const auto sample = record.As<wire::CpuSample>();
      cpu_samples_.On(sample, stacks_.Number(sample.stack));
      break;
    }
    case kSequence: {
      const auto sequence = record.As<wire::Sequence>();
      lane.ranges.next_link = {sequence.number, stacks_.Number(sequence.stack)};
      lane.stack_ticks = sequence.ticks;
      break;
    }
    case kOperatorText:
      lane.operators[record.As<wire::OperatorText>().number] =
          record.TextAfter<wire::OperatorText>();
      break;
    case kKnownOperator: {
      const auto known = record.As<wire::KnownOperator>();
      OnOperator(lane, {.window = known.window, .ticks = known.ticks},
                 lane.operators[known.number]);
      break;
    }
    case kOperator:
      OnOperator(lane, record.As<wire::Push>(), record.TextAfter<wire::Push>());
      break;
    case kOperatorEnd: ranges_.OnPop(lane.ranges, pytorch_, record.As<wire::Pop>(), {}); break;
    default: return false;
  }
  return true;
}

// False if the record is of another kind.
bool ProcessAssembler::OnMemoryRecord(Lane& lane, const wire::RecordView& record) {
  using enum wire::Kind;
  const uint32_t thread = lane.calls.thread;
  if (record.kind == kTensorEvent) {
    const auto event = record.As<wire::TensorEvent>();
    const CallSite site = std::exchange(lane.calls.next_site, {});
    if (site.ticks != 0)
      cost_.OnStack(scope_.run.clock.ToNs(event.ticks) - scope_.run.clock.ToNs(site.ticks));
    memory_.On(event, thread, site.stack, record.TextAfter<wire::TensorEvent>());
  } else if (record.kind == kTensorLabel) {
    memory_.On(record.As<wire::TensorLabel>(), thread, record.TextAfter<wire::TensorLabel>());
  } else if (record.kind == kTensorFailure) {
    memory_.On(record.As<wire::TensorFailure>(), thread,
               std::exchange(lane.calls.next_site, {}).stack);
  } else {
    return false;
  }
  return true;
}

void ProcessAssembler::OnOperator(Lane& lane, const wire::Push& push, std::string_view text) {
  ranges_.OnPush(lane.ranges, pytorch_, push, text, true);
  cost_.OnOperator();
  if (const uint64_t ticks = std::exchange(lane.stack_ticks, 0))
    cost_.OnStack(scope_.run.clock.ToNs(push.ticks) - scope_.run.clock.ToNs(ticks));
}

// False if the record is of another kind.
bool ProcessAssembler::OnAnnotation(Lane& lane, const wire::RecordView& record) {
  using enum wire::Kind;
  const uint32_t thread = lane.ranges.thread;
  // All but a counter begin as a push does.
  const auto edge = record.As<wire::Push>();
  const Name* domain = lane.names[edge.domain];
  switch (record.kind) {
    case kPush:
      ranges_.OnPush(lane.ranges, domain, edge, record.TextAfter<wire::Push>());
      if (domain == nccl_) collectives_.OnPush(thread, edge, record.TextAfter<wire::Push>());
      break;
    case kPop:
      if (domain == nccl_) collectives_.OnPop(thread, record.As<wire::Pop>());
      ranges_.OnPop(lane.ranges, domain, record.As<wire::Pop>(), record.TextAfter<wire::Pop>());
      break;
    case kRangeStart:
      ranges_.OnStart(thread, domain, record.As<wire::RangeStart>(),
                      record.TextAfter<wire::RangeStart>());
      break;
    case kRangeEnd:
      ranges_.OnEnd(thread, record.As<wire::RangeEnd>(), record.TextAfter<wire::RangeEnd>());
      break;
    case kDeferred:
      ranges_.OnDeferred(thread, domain, record.As<wire::Deferred>(),
                         record.TextAfter<wire::Deferred>());
      break;
    case kMark:
      scope_.run.sink.Add(store::MarkRow{record.TextAfter<wire::Mark>(),
                                         scope_.run.clock.ToNs(edge.ticks), scope_.process, thread,
                                         domain != nullptr ? domain->raw : ""});
      break;
    case kCounter: {
      const auto counter = record.As<wire::Counter>();
      scope_.run.sink.Add(store::SampleRow{.name = record.TextAfter<wire::Counter>(),
                                           .time_ns = scope_.run.clock.ToNs(counter.ticks),
                                           .value = counter.value,
                                           .source = "user",
                                           .process = scope_.process});
      break;
    }
    default: return false;
  }
  return true;
}

void ProcessAssembler::OnDefinition(Lane& lane, const wire::RecordView& record) {
  using enum wire::Kind;
  switch (record.kind) {
    case kThreadName: {
      const auto named = record.As<wire::ThreadName>();
      const std::string_view name = record.TextAfter<wire::ThreadName>();
      if (named.is_explicit == 0)
        lane.calls.is_autograd = name.starts_with(wire::kAutogradThreadPrefix);
      return labels_.OnThreadName(named.thread, name, named.is_explicit != 0);
    }
    case kStreamName:
      return labels_.OnStreamName(record.As<wire::StreamName>().stream,
                                  record.TextAfter<wire::StreamName>());
    case kIdentity:
      return labels_.OnIdentity(record.As<wire::Identity>(), record.TextAfter<wire::Identity>());
    case kWindow: return labels_.OnWindow(record.As<wire::Window>());
    case kDetail: return labels_.OnDetail(record.As<wire::Detail>());
    case kUnobserved: return labels_.OnUnobserved(record.As<wire::Unobserved>());
    case kBackEnd: {
      const auto back_end = record.As<wire::BackEnd>();
      scope_.BackEndOf(back_end.api) = back_end;
      return;
    }
    case kDevice: {
      const auto device = record.As<wire::Device>();
      scope_.devices[device.device] = {scope_.run.devices.Add(scope_.BackEndOf(device.api), device,
                                                              record.TextAfter<wire::Device>()),
                                       device};
      return;
    }
    case kNotice: {
      const auto notice = record.As<wire::Notice>();
      const std::string_view severity = WordFor(notice.severity, kInfo, kWarning, kError);
      std::string_view text = record.TextAfter<wire::Notice>();
      const std::string_view code = TakeUntil(text, '\0');
      return scope_.Count({severity.empty() ? kError : severity, code, text}, notice.count);
    }
    case kStartUp: {
      const auto start_up = record.As<wire::StartUp>();
      return cost_.OnStartUp(scope_.run.clock.ToNs(start_up.end_ticks) -
                             scope_.run.clock.ToNs(start_up.start_ticks));
    }
    default: return scope_.Count(kUnreadable);
  }
}

void ProcessAssembler::OnDrained(const RingState& state) {
  calls_.OnDrained(scope_.run.clock.ToNs(state.complete_until_ticks));
  cost_.OnDrained(state.stalled_ns);
  if (state.dropped_records > dropped_records_) {
    scope_.Count(kDropped,
                 state.dropped_records - std::exchange(dropped_records_, state.dropped_records));
  }
}

void ProcessAssembler::Checkpoint() {
  for (auto& [number, lane] : lanes_) {
    calls_.Checkpoint(lane.calls);
    ranges_.Checkpoint(lane.ranges);
    collectives_.Checkpoint(lane.calls.thread);
  }
  calls_.ReportFault(scope_.run.clock.now_ns());
  ranges_.Checkpoint();
  memory_.Checkpoint();
  results_.Checkpoint();
  pending_.Checkpoint();
  cpu_samples_.Flush();
  labels_.Checkpoint();
  cost_.Checkpoint();
}

void ProcessAssembler::Finish(wire::Ending ending) {
  for (auto& [number, lane] : lanes_) Abandon(lane);
  calls_.OnDrained(store::kMaxTimeNs);
  calls_.ReportFault(store::kMaxTimeNs);
  ranges_.Finish();
  collectives_.Finish();
  memory_.Finish();
  results_.Finish();
  pending_.Finish();
  cpu_samples_.Flush();
  origins_.Finish();
  stacks_.Finish();
  cost_.Finish();
  labels_.Finish(ending);
  wire::RecordBuffer records;
  harvest_.WriteTo(records);
  if (!records.bytes.empty() && scope_.run.save_harvest)
    scope_.run.save_harvest(scope_.process, records.bytes);
}

void ProcessAssembler::Abandon(Lane& lane, bool lost_records) {
  collectives_.Abandon(lane.calls.thread, lost_records);
  calls_.Abandon(lane.calls);
  ranges_.Abandon(lane.ranges);
  lane.ranges.next_link = {};
  lane.series = nullptr;
}

}  // namespace wg::record
