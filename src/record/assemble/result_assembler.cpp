#include "record/assemble/result_assembler.h"

#include <fmt/core.h>

#include "record/assemble/wire_text.h"
#include "record/duty/duty_cycle.h"

namespace wg::record {
namespace {

// An end mark that has not come by then is of a launch that was still running.
constexpr int64_t kEndMarkWaitNs = os::kSecondNs;
constexpr size_t kMaxStreamEnds = 65'536;

constexpr Problem kWithoutCall{
    kInfo, "work_without_call",
    "This GPU work is not tied to a call. It was launched by a call that was dropped, or that only "
    "`--api all` records."};
constexpr Problem kBeforeCall{
    kInfo, "start_before_call",
    "By the device's clock this work began before the call that caused it. It was moved to begin "
    "with the call, and keeps its duration."};

}  // namespace

void ResultAssembler::On(const wire::Kernel& kernel, const LaneNames& names) {
  Tie(kernel, names[kernel.name]);
}
void ResultAssembler::On(const wire::Copy& copy) { Tie(copy, nullptr); }
void ResultAssembler::On(const wire::Memset& memset) { Tie(memset, nullptr); }
void ResultAssembler::On(const wire::Graph& graph) { Tie(graph, nullptr); }

template <class Result>
void ResultAssembler::Tie(const Result& result, const Name* name) {
  const wire::Work& work = result.work;
  if (work.correlation == 0 && work.graph != 0) {
    bodies_.push_back({result, name, scope_.run.clock.now_ns()});
    return TieBodies(0);
  }
  const int64_t correlation = correlations_.Widen(work.api, work.correlation);
  Write(result, {correlation, pending_.Find(correlation), name});
}

void ResultAssembler::TieBodies(int64_t give_up_before_ns) {
  const auto tie = [&](const auto& result) {
    const Body& body = bodies_.front();
    const auto times = TimesOf(result.work);
    const ConditionalLaunches::Match match =
        times ? conditionals_.Find(result.work.graph, times->start_ns, times->end_ns)
              : ConditionalLaunches::Match();
    if (!match.is_sure && body.arrived_ns >= give_up_before_ns) return false;
    Write(result, {match.call != nullptr ? match.call->correlation : 0, match.call, body.name});
    return true;
  };
  while (!bodies_.empty() && std::visit(tie, bodies_.front().result)) bodies_.pop_front();
}

void ResultAssembler::On(const wire::EndMark& mark) {
  const int64_t correlation = correlations_.Widen(wire::Api::kDriver, mark.correlation);
  const auto times = HostTimes(mark.ticks, mark.ticks);
  if (!times) return;
  if (PendingCall* call = pending_.Find(correlation); call != nullptr && call->launches_graph) {
    call->last_result_ns = scope_.run.clock.now_ns();
    conditionals_.OnEndMark(correlation, *call, times->end_ns);
    TieBodies(0);
    if (!call->may_launch_more) return;
  }
  device_launches_.OnEndMark(correlation, times->end_ns);
}

void ResultAssembler::Checkpoint() {
  TieBodies(scope_.run.clock.now_ns() - kEndMarkWaitNs);
  conditionals_.Checkpoint();
  device_launches_.Checkpoint();
  pools_.Checkpoint();
}

void ResultAssembler::Finish() {
  TieBodies(store::kMaxTimeNs);
  device_launches_.Finish();
}

void ResultAssembler::Write(const wire::Kernel& kernel, Cause cause) {
  PendingCall* call = cause.call;
  const bool is_launch = call != nullptr && call->launches_kernel;
  if (cause.kernel == nullptr && is_launch) cause.kernel = call->kernel;
  cause.may_launch_more = kernel.may_launch_more != 0;
  store::KernelRow row{.name = KernelName(cause.kernel)};
  if (!Place(kernel.work, kernel.graph_node, cause, row)) return;
  shapes_.Describe(kernel, row);

  if (row.start_ns == store::kNull) {
    if (is_launch && kernel.work.end == 0) {
      // It faulted, or its stamps are bad. Whether a later sync succeeds will tell which.
      call->without_times = std::make_unique<store::KernelRow>(row);
      return;
    }
    row.untimed = "invalid";
    scope_.Count(kInvalidTimes);
  } else if (scope_.BackEndOf(kernel.work.api).streams_run_in_order != 0) {
    NoteWait(kernel.work.stream, row);
  }
  scope_.run.sink.AddFinal(row, is_launch ? call->key : 0);
  ++scope_.run.work;
  if (is_launch) pending_.Remove(cause.correlation);
}

// A kernel that starts early and outlasts the one before it has waited for that one's results.
void ResultAssembler::NoteWait(uint32_t stream, store::KernelRow& row) {
  if (last_kernels_.size() > kMaxStreamEnds) last_kernels_.clear();
  Span& before = last_kernels_[stream];
  if (row.end_ns <= before.end_ns) return;
  if (row.start_ns >= before.start_ns && row.start_ns < before.end_ns) {
    row.waited_ns = before.end_ns - row.start_ns;
  }
  before = {row.start_ns, row.end_ns};
}

void ResultAssembler::Write(const wire::Copy& copy, Cause cause) {
  const std::string_view direction = TextOf(copy.direction);
  const std::string name = direction.empty() ? "Memcpy" : "Memcpy " + std::string(direction);
  WriteRow(
      copy.work, copy.graph_node, cause,
      store::CopyRow{.name = name,
                     .bytes = static_cast<int64_t>(copy.bytes),
                     .direction = direction,
                     .source_memory = TextOf(copy.source),
                     .destination_memory = TextOf(copy.destination),
                     .source_device = scope_.DeviceNumber(copy.source_device),
                     .destination_device = scope_.DeviceNumber(copy.destination_device),
                     .batched = copy.count > 1 ? static_cast<int64_t>(copy.count) : store::kNull});
}

void ResultAssembler::Write(const wire::Memset& memset, Cause cause) {
  WriteRow(memset.work, memset.graph_node, cause,
           store::MemsetRow{.name = "Memset",
                            .bytes = static_cast<int64_t>(memset.bytes),
                            .memory = TextOf(memset.memory)});
}

void ResultAssembler::Write(const wire::Graph& graph, Cause cause) {
  cause.may_launch_more = cause.call != nullptr && cause.call->may_launch_more;
  const std::string name = fmt::format("Graph {}", graph.work.graph);
  WriteRow(graph.work, 0, cause, store::GraphRow{.name = name});
}

void ResultAssembler::On(const wire::Allocation& allocation) {
  PendingCall* call =
      pending_.Find(correlations_.Widen(wire::Api::kDriver, allocation.correlation));
  const auto times = HostTimes(allocation.ticks, allocation.ticks);
  // CUPTI reports pieces of the pool behind a graph's memory nodes. The probe tells of the nodes.
  if (allocation.address == 0 && times)
    pools_.OnGraphPiece(allocation.device, times->start_ns, allocation.bytes,
                        allocation.is_free != 0);
  if (allocation.address == 0 || (call != nullptr && call->launches_graph)) return;
  // What comes of a call that we do not trace has the number of the one before it.
  const bool is_in_call = call != nullptr && (!times || times->start_ns <= call->end_ns);
  if (!is_in_call && scope_.mapped.Has(allocation.address)) return;
  // A module's variables are allocated by no call that we record, which is no cause for remark.
  if (call == nullptr && scope_.has_windows && scope_.run.settings.api != wire::ApiDetail::kNone)
    return;
  store::AllocationRow row{.operation = allocation.is_free != 0 ? "free" : "allocate",
                           .time_ns = times             ? times->start_ns
                                      : call != nullptr ? call->start_ns
                                                        : store::kNull,
                           .bytes = static_cast<int64_t>(allocation.bytes),
                           .address = static_cast<int64_t>(allocation.address),
                           .memory = TextOf(allocation.memory),
                           .device = scope_.DeviceNumber(allocation.device),
                           .process = scope_.process,
                           .pool = allocation.is_pooled != 0 ? "stream" : ""};
  if (call != nullptr) {
    TakeCall(*call, row);
    if (call->in_allocator) row.allocator = "pytorch";
    if (!call->launches_kernel) call->last_result_ns = scope_.run.clock.now_ns();
  }
  scope_.run.sink.Add(row);
}

void ResultAssembler::On(const wire::PoolSize& size) {
  if (const auto times = HostTimes(size.ticks, size.ticks))
    pools_.OnStreamPool(size.device, times->start_ns, size.pool, size.bytes);
}

void ResultAssembler::On(const wire::Overhead& overhead) {
  const auto times = HostTimes(overhead.start_ticks, overhead.end_ticks);
  if (!times) return;
  cost_.OnOverhead(overhead.what, times->end_ns - times->start_ns);
  scope_.run.sink.Add(store::OverheadRow{TextOf(overhead.what), times->start_ns, times->end_ns,
                                         scope_.process, NullIfZero(overhead.thread)});
}

void ResultAssembler::On(const wire::Migration& migration) {
  const auto times = HostTimes(migration.start_ticks, migration.end_ticks);
  if (!times) scope_.Count(kInvalidTimes);
  store::MigrationRow row{.kind = TextOf(migration.what),
                          .start_ns = times ? times->start_ns : store::kNull,
                          .end_ns = times ? times->end_ns : store::kNull,
                          .address = static_cast<int64_t>(migration.address),
                          .device = scope_.DeviceNumber(migration.device),
                          .process = scope_.process};
  (row.kind.view.ends_with("fault") ? row.faults : row.bytes) =
      static_cast<int64_t>(migration.amount);
  scope_.run.sink.Add(row);
}

template <class Row>
void ResultAssembler::WriteRow(const wire::Work& work, uint32_t node, const Cause& cause, Row row) {
  if (!Place(work, node, cause, row)) return;
  if (row.start_ns == store::kNull) scope_.Count(kInvalidTimes);
  scope_.run.sink.Add(row);
  ++scope_.run.work;
}

template <class Row>
bool ResultAssembler::Place(const wire::Work& work, uint32_t node, const Cause& cause, Row& row) {
  PendingCall* call = cause.call;
  if (!Accept(call)) return false;
  row.device = scope_.DeviceNumber(work.device);
  row.stream = NullIfZero(work.stream);
  row.process = scope_.process;
  row.graph = NullIfZero(work.graph);
  if (call != nullptr) TakeCall(*call, row);
  if (work.graph != 0 && Row::kTable != store::TableId::graphs) {
    cost_.OnGraphNode();
    origins_.Inherit(work.graph, node, row);
  }

  const std::optional<Span> times = TimesOf(work);
  if (!times) return true;
  const int64_t early_ns =
      call != nullptr ? std::max<int64_t>(call->start_ns - times->start_ns, 0) : 0;
  if (early_ns > 0) scope_.Count(kBeforeCall);
  row.start_ns = times->start_ns + early_ns;
  row.end_ns = times->end_ns + early_ns;
  if (scope_.run.duty != nullptr && (cause.kernel != nullptr || work.graph != 0)) {
    // A name stays at one address for the whole recording.
    const uint64_t what =
        cause.kernel != nullptr ? reinterpret_cast<uintptr_t>(cause.kernel) : work.graph;
    scope_.run.duty->OnLaunch(what, call != nullptr ? call->start_ns : row.start_ns,
                              row.end_ns - row.start_ns);
  }
  if (scope_.BackEndOf(work.api).streams_run_in_order == 0) return true;
  device_launches_.OnWork(
      cause.correlation, call,
      {row.start_ns, row.end_ns, row.device, row.stream, cause.may_launch_more, cause.kernel});
  // The stream runs in order, so all before this has ended.
  if (call != nullptr) {
    const uint32_t stream = call->stream != 0 ? call->stream : work.stream;
    if (stream != 0) pending_.progress().Reach(work.device, stream, call->start_ns);
  }
  return true;
}

bool ResultAssembler::Accept(PendingCall* call) {
  if (call != nullptr) {
    call->last_result_ns = scope_.run.clock.now_ns();
  } else if (scope_.run.settings.api != wire::ApiDetail::kNone) {
    if (scope_.has_windows || scope_.gave_way) return false;
    scope_.Count(kWithoutCall);
  }
  return true;
}

std::optional<ResultAssembler::Span> ResultAssembler::TimesOf(const wire::Work& work) const {
  if (scope_.BackEndOf(work.api).clock == wire::Clock::kHost)
    return HostTimes(work.start, work.end);
  const auto start_ns = clocks_.ToNs(work.device, work.start);
  const auto end_ns = clocks_.ToNs(work.device, work.end);
  const TickClock& clock = scope_.run.clock;
  if (!start_ns || *end_ns < *start_ns || !clock.Plausible(*start_ns) ||
      !clock.Plausible(*end_ns)) {
    return std::nullopt;
  }
  return Span{*start_ns, *end_ns};
}

std::optional<ResultAssembler::Span> ResultAssembler::HostTimes(uint64_t start_ticks,
                                                                uint64_t end_ticks) const {
  const TickClock& clock = scope_.run.clock;
  if (start_ticks == 0 || end_ticks < start_ticks || !clock.Plausible(start_ticks) ||
      !clock.Plausible(end_ticks)) {
    return std::nullopt;
  }
  const int64_t start_ns = clock.ToNs(start_ticks);
  return Span{start_ns, std::max(start_ns, clock.ToNs(end_ticks))};
}

}  // namespace wg::record
