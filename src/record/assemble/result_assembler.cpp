#include "record/assemble/result_assembler.h"

#include <fmt/core.h>

#include "record/assemble/wire_text.h"

namespace wg::record {
namespace {

constexpr size_t kMaxOccupancies = 16'384;

constexpr Problem kWithoutCall{
    kInfo, "work_without_call",
    "This GPU work is not tied to a call. It was launched from the device, or by a call that was "
    "dropped or that only `--api all` records."};
constexpr Problem kBeforeCall{
    kInfo, "start_before_call",
    "By the device's clock this work began before the call that caused it. It was moved to begin "
    "with the call, and keeps its duration."};

nvidia::SmLimits LimitsOf(const wire::Device& device) {
  return {device.compute_major,
          device.compute_minor,
          device.sm_count,
          device.warp_size,
          device.threads_per_sm,
          device.threads_per_block,
          device.registers_per_sm,
          device.registers_per_block,
          device.shared_bytes_per_sm,
          device.shared_bytes_per_block,
          device.shared_bytes_per_block_opt_in,
          device.reserved_shared_bytes_per_block};
}

}  // namespace

void ResultAssembler::On(const wire::Kernel& kernel, const LaneNames& names) {
  const int64_t correlation = correlations_.Widen(kernel.work.api, kernel.work.correlation);
  PendingCall* call = pending_.Find(correlation);
  const bool is_launch = call != nullptr && call->launches_kernel;
  const Name* name = names[kernel.name];
  store::KernelRow row{.name = KernelName(name == nullptr && is_launch ? call->kernel : name)};
  if (!Place(kernel.work, kernel.graph_node, call, row)) return;
  DescribeLaunch(kernel, row);

  if (row.start_ns == store::kNull) {
    if (is_launch && kernel.work.end == 0) {
      // It faulted, or its stamps are bad. Whether a later sync succeeds will tell which.
      call->without_times = std::make_unique<store::KernelRow>(row);
      return;
    }
    row.untimed = "invalid";
    scope_.Count(kInvalidTimes);
  }
  scope_.run.sink.AddFinal(row, is_launch ? call->key : 0);
  ++scope_.run.work;
  if (is_launch) pending_.Remove(correlation);
}

void ResultAssembler::DescribeLaunch(const wire::Kernel& kernel, store::KernelRow& row) {
  if (kernel.work.graph != 0) row.graph_node = kernel.graph_node;
  row.grid_x = NullIfZero(kernel.grid[0]);
  row.grid_y = NullIfZero(kernel.grid[1]);
  row.grid_z = NullIfZero(kernel.grid[2]);
  row.block_x = NullIfZero(kernel.block[0]);
  row.block_y = NullIfZero(kernel.block[1]);
  row.block_z = NullIfZero(kernel.block[2]);
  row.cluster_x = NullIfZero(kernel.cluster[0]);
  row.cluster_y = NullIfZero(kernel.cluster[1]);
  row.cluster_z = NullIfZero(kernel.cluster[2]);
  if (kernel.work.api == wire::Api::kOpenCl) {
    // OpenCL reports no registers, and memory only if it likes.
    row.work_items = static_cast<int64_t>(kernel.work_items);
    row.static_shared_bytes = NullIfZero(kernel.static_shared_bytes);
    row.local_bytes = NullIfZero(kernel.local_bytes);
    return;
  }
  row.registers = kernel.registers;
  row.static_shared_bytes = kernel.static_shared_bytes;
  row.dynamic_shared_bytes = kernel.dynamic_shared_bytes;
  row.local_bytes = kernel.local_bytes;

  const ProcessScope::Device* device = scope_.FindDevice(kernel.work.device);
  if (device == nullptr) return;
  const nvidia::BlockNeeds needs{
      .threads = uint64_t{kernel.block[0]} * kernel.block[1] * kernel.block[2],
      .registers_per_thread = kernel.registers,
      .static_shared_bytes = kernel.static_shared_bytes,
      .dynamic_shared_bytes = kernel.dynamic_shared_bytes,
      .carveout_percent = kernel.has_carveout != 0 ? kernel.carveout_percent : -1,
      .cache_preference = kernel.cache_preference};
  if (occupancies_.size() > kMaxOccupancies) occupancies_.clear();
  const auto [known, is_new] = occupancies_.try_emplace({kernel.work.device, needs});
  if (is_new) known->second = nvidia::TheoreticalOccupancy(LimitsOf(device->facts), needs);
  if (known->second) {
    row.occupancy = known->second->share;
    row.occupancy_limit = known->second->limit;
  }
}

void ResultAssembler::On(const wire::Copy& copy) {
  const std::string_view direction = TextOf(copy.direction);
  const std::string name = direction.empty() ? "Memcpy" : "Memcpy " + std::string(direction);
  Write(copy.work, copy.graph_node,
        store::CopyRow{.name = name,
                       .bytes = static_cast<int64_t>(copy.bytes),
                       .direction = direction,
                       .source_memory = TextOf(copy.source),
                       .destination_memory = TextOf(copy.destination),
                       .source_device = scope_.DeviceNumber(copy.source_device),
                       .destination_device = scope_.DeviceNumber(copy.destination_device)});
}

void ResultAssembler::On(const wire::Memset& memset) {
  Write(memset.work, memset.graph_node,
        store::MemsetRow{.name = "Memset",
                         .bytes = static_cast<int64_t>(memset.bytes),
                         .memory = TextOf(memset.memory)});
}

void ResultAssembler::On(const wire::Graph& graph) {
  const std::string name = fmt::format("Graph {}", graph.work.graph);
  Write(graph.work, 0, store::GraphRow{.name = name});
}

void ResultAssembler::On(const wire::Allocation& allocation) {
  PendingCall* call =
      pending_.Find(correlations_.Widen(wire::Api::kDriver, allocation.correlation));
  // A module's variables are allocated by no call that we record, which is no cause for remark.
  if (call == nullptr && scope_.has_windows && scope_.run.settings.api != wire::ApiDetail::kNone)
    return;
  const auto times = HostTimes(allocation.ticks, allocation.ticks);
  store::AllocationRow row{.operation = allocation.is_free != 0 ? "free" : "allocate",
                           .time_ns = times             ? times->start_ns
                                      : call != nullptr ? call->start_ns
                                                        : store::kNull,
                           .bytes = static_cast<int64_t>(allocation.bytes),
                           .address = static_cast<int64_t>(allocation.address),
                           .memory = TextOf(allocation.memory),
                           .device = scope_.DeviceNumber(allocation.device),
                           .process = scope_.process};
  if (call != nullptr) {
    TakeCall(*call, row);
    if (!call->launches_kernel) call->last_result_ns = scope_.run.clock.now_ns();
  }
  scope_.run.sink.Add(row);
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
void ResultAssembler::Write(const wire::Work& work, uint32_t node, Row row) {
  if (!Place(work, node, pending_.Find(correlations_.Widen(work.api, work.correlation)), row))
    return;
  if (row.start_ns == store::kNull) scope_.Count(kInvalidTimes);
  scope_.run.sink.Add(row);
  ++scope_.run.work;
}

template <class Row>
bool ResultAssembler::Place(const wire::Work& work, uint32_t node, PendingCall* call, Row& row) {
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
  // A CUDA stream runs in order, so all before this has ended. An OpenCL queue need not.
  if (call != nullptr && work.api != wire::Api::kOpenCl) {
    const uint32_t stream = call->stream != 0 ? call->stream : work.stream;
    if (stream != 0) pending_.progress().Reach(work.device, stream, call->start_ns);
  }
  return true;
}

bool ResultAssembler::Accept(PendingCall* call) {
  if (call != nullptr) {
    call->last_result_ns = scope_.run.clock.now_ns();
  } else if (scope_.run.settings.api != wire::ApiDetail::kNone) {
    if (scope_.has_windows) return false;
    scope_.Count(kWithoutCall);
  }
  return true;
}

std::optional<ResultAssembler::Span> ResultAssembler::TimesOf(const wire::Work& work) const {
  if (work.api != wire::Api::kOpenCl) return HostTimes(work.start, work.end);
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
