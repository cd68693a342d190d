#include "import/rocprof/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "import/words.h"

namespace wg::import::rocprof {
namespace {

constexpr int64_t kLargestFactor = int64_t{1} << 30;

int64_t Product(int64_t left, int64_t right) {
  const auto is_sane = [](int64_t factor) { return factor > 0 && factor < kLargestFactor; };
  return is_sane(left) && is_sane(right) ? left * right : kNull;
}

int64_t Blocks(int64_t work_items, int64_t workgroup) {
  return work_items > 0 && workgroup > 0 ? (work_items - 1) / workgroup + 1 : kNull;
}

// Ids begin at 1, and 0 is none.
int64_t CorrelationOf(const Span& span) { return span.correlation > 0 ? span.correlation : kNull; }

}  // namespace

int64_t AddressIn(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  uint64_t address = 0;
  std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), address, is_hex ? 16 : 10);
  return address == 0 ? kNull : static_cast<int64_t>(address);
}

Records::Records(Assembler& assembler, int64_t key) : assembler_(assembler), key_(key) {
  assembler.roster().run.source = "rocprofv3";
  assembler.roster().device_api = "hip";
}

void Records::AddRegion(std::string_view domain, std::string_view name, const Span& span) {
  const bool is_hsa = domain.starts_with("HSA_") || domain.starts_with("rocm_hsa");
  if (is_hsa || domain.starts_with("HIP_") || domain.starts_with("rocm_hip")) {
    return assembler_.AddCall({.name = name,
                               .start_ns = span.start_ns,
                               .end_ns = span.end_ns,
                               .api = is_hsa ? "driver" : "runtime",
                               .process = key_,
                               .thread = span.thread,
                               .correlation = CorrelationOf(span)});
  }
  const bool is_roctx = domain.starts_with("MARKER_");
  if (is_roctx && span.start_ns == span.end_ns) {
    return assembler_.Add(store::MarkRow{
        .name = name, .time_ns = span.start_ns, .process = key_, .thread = span.thread});
  }
  assembler_.Add(store::RangeRow{.name = name,
                                 .start_ns = span.start_ns,
                                 .end_ns = span.end_ns,
                                 .process = key_,
                                 .thread = span.thread,
                                 .kind = "range",
                                 .domain = is_roctx ? "" : domain.substr(0, domain.find("_API"))});
}

void Records::Add(const Dispatch& dispatch) {
  has_streams_ |= dispatch.stream > 0;
  if (dispatches_.empty()) first_queue_ = dispatch.queue;
  has_queues_ |= dispatch.queue != first_queue_;
  dispatches_.Add(dispatch);
}

void Records::Add(const Copy& copy) {
  has_streams_ |= copy.stream > 0;
  copies_.Add(copy);
}

void Records::Finish() {
  dispatches_.ForEach([&](const Dispatch& dispatch) { Write(dispatch); });
  copies_.ForEach([&](const Copy& copy) { Write(copy); });
  allocations_.ForEach([&](const Allocation& allocation) { Write(allocation); });
}

// Without HIP's calls traced, every stream is 0, and only the hardware's queues tell them apart.
int64_t Records::StreamOf(int64_t stream, int64_t queue) const {
  return std::max<int64_t>(has_streams_ || !has_queues_ ? stream : queue, 0);
}

int64_t Records::DeviceOf(int64_t agent) {
  const auto [known, is_new] = devices_.try_emplace(agent, kNull);
  const Agent& gpu = agents[agent];
  if (!is_new || !gpu.is_gpu || agent == kNull) return known->second;
  auto& devices = assembler_.roster().devices;
  const auto is_another_hosts = [&](int64_t number) {
    return devices.contains(number) && devices[number].host.view != process().host.view;
  };
  int64_t number = std::clamp<int64_t>(gpu.number >= 0 ? gpu.number : agent, 0, kLargestFactor);
  for (const auto& [other, device] : devices) {
    if (!gpu.uuid.empty() && device.uuid.view == gpu.uuid && !is_another_hosts(other))
      number = other;
  }
  while (is_another_hosts(number)) ++number;
  devices[number] = {.name = gpu.name,
                     .host = process().host,
                     .uuid = gpu.uuid,
                     .sm_count = gpu.compute_units,
                     .clock_khz = Product(gpu.clock_mhz, 1000),
                     .threads_per_sm = Product(gpu.waves_per_unit, gpu.wave_size),
                     .shared_bytes_per_sm = Product(gpu.lds_kib, 1024),
                     .warp_size = gpu.wave_size > 0 ? gpu.wave_size : kNull};
  return known->second = number;
}

void Records::Write(const Dispatch& dispatch) {
  const KernelSymbol& symbol =
      dispatch.symbol.name.empty() ? symbols[dispatch.kernel] : dispatch.symbol;
  const std::string unnamed = symbol.name.empty() ? fmt::format("Kernel {}", dispatch.kernel) : "";
  const auto& [span, grid, workgroup] = std::tie(dispatch.span, dispatch.grid, dispatch.workgroup);
  const int64_t registers = Product(symbol.vector_registers, 1);
  assembler_.Add(store::KernelRow{
      .name = symbol.name.empty() ? unnamed : assembler_.Demangled(symbol.name),
      .start_ns = span.start_ns,
      .end_ns = span.end_ns,
      .device = std::max<int64_t>(DeviceOf(dispatch.agent), 0),
      .stream = StreamOf(dispatch.stream, dispatch.queue),
      .process = key_,
      .thread = span.thread,
      .correlation = CorrelationOf(span),
      .grid_x = Blocks(grid[0], workgroup[0]),
      .grid_y = Blocks(grid[1], workgroup[1]),
      .grid_z = Blocks(grid[2], workgroup[2]),
      .block_x = workgroup[0],
      .block_y = workgroup[1],
      .block_z = workgroup[2],
      .registers =
          registers == kNull
              ? kNull
              : registers + std::clamp<int64_t>(symbol.accumulation_registers, 0, kLargestFactor),
      .shared_bytes = dispatch.lds_bytes,
      .local_bytes = dispatch.scratch_bytes});
}

void Records::Write(const Copy& copy) {
  std::string_view direction = DirectionIn(copy.operation);
  const int64_t source = direction.starts_with('H') ? kNull : DeviceOf(copy.source_agent);
  const int64_t destination = direction.ends_with('H') ? kNull : DeviceOf(copy.destination_agent);
  const bool is_peer = source != kNull && destination != kNull && source != destination;
  if (is_peer) direction = "PtoP";
  const std::string name = fmt::format("Memcpy {}", direction);
  assembler_.Add(store::CopyRow{.name = direction.empty() ? copy.operation : name,
                                .start_ns = copy.span.start_ns,
                                .end_ns = copy.span.end_ns,
                                .device = source != kNull ? source : destination,
                                .stream = StreamOf(copy.stream, kNull),
                                .process = key_,
                                .thread = copy.span.thread,
                                .correlation = CorrelationOf(copy.span),
                                .bytes = copy.bytes,
                                .direction = direction,
                                .source_memory = source == kNull ? "" : "device",
                                .destination_memory = destination == kNull ? "" : "device",
                                .source_device = is_peer ? source : kNull,
                                .destination_device = is_peer ? destination : kNull});
}

void Records::Write(const Allocation& allocation) {
  const int64_t device = allocation.frees ? kNull : DeviceOf(allocation.agent);
  assembler_.Add(store::AllocationRow{
      .operation = allocation.frees ? "free" : "allocate",
      .time_ns = allocation.span.end_ns,
      .bytes = allocation.frees ? kNull : allocation.bytes,
      .address = allocation.address,
      .memory = allocation.frees ? "" : (device == kNull ? "pinned" : "device"),
      .device = device,
      .process = key_,
      .thread = allocation.span.thread,
      .correlation = CorrelationOf(allocation.span)});
}

}  // namespace wg::import::rocprof
