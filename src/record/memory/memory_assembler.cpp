#include "record/memory/memory_assembler.h"

#include "record/assemble/wire_text.h"

namespace wg::record {
namespace {

// Freeing waits for the GPU, so a second attempt may come this long after the first.
constexpr int64_t kLongestRetryNs = 10 * os::kSecondNs;

// A program may ask for more than any number holds.
int64_t SizeOf(uint64_t bytes) {
  return static_cast<int64_t>(std::min<uint64_t>(bytes, INT64_MAX));
}
int64_t SizeIfKnown(uint64_t bytes) { return bytes == 0 ? store::kNull : SizeOf(bytes); }

std::string_view RoleText(wire::TensorRole role) {
  return WordFor(role, "", "parameter", "gradient", "workspace");
}

}  // namespace

void MemoryAssembler::On(const wire::TensorEvent& event, uint32_t thread, int64_t stack,
                         std::string_view op) {
  const auto bytes = static_cast<uint64_t>(event.bytes);
  scope_.run.sink.Add(
      store::TensorEventRow{.operation = event.bytes < 0 ? "free" : "allocate",
                            .time_ns = scope_.run.clock.ToNs(event.ticks),
                            .bytes = SizeOf(event.bytes < 0 ? -bytes : bytes),
                            .address = static_cast<int64_t>(event.address),
                            .requested_bytes = SizeIfKnown(event.requested_bytes),
                            .allocated_bytes = SizeOf(event.allocated_bytes),
                            .reserved_bytes = SizeOf(event.reserved_bytes),
                            .device = scope_.DeviceNumber(event.device),
                            .process = scope_.process,
                            .thread = thread,
                            .stack = stack,
                            .op = op,
                            .phase = WordFor(event.phase, "", "backward", "optimizer"),
                            .role = RoleText(event.role),
                            .captured = event.captured != 0 ? 1 : store::kNull});
}

void MemoryAssembler::On(const wire::TensorLabel& label, uint32_t thread, std::string_view module) {
  scope_.run.sink.Add(store::TensorEventRow{.operation = "label",
                                            .time_ns = scope_.run.clock.ToNs(label.ticks),
                                            .address = static_cast<int64_t>(label.address),
                                            .device = scope_.DeviceNumber(label.device),
                                            .process = scope_.process,
                                            .thread = thread,
                                            .role = RoleText(label.role),
                                            .module = module});
}

void MemoryAssembler::On(const wire::TensorFailure& failure, uint32_t thread, int64_t stack) {
  const int64_t time_ns = scope_.run.clock.ToNs(failure.ticks);
  // Under a limit of its own, PyTorch does not even ask CUDA.
  const auto refusal =
      refusals_.try_emplace(thread, Refusal{{.outcome = "failed", .start_ns = time_ns}}).first;
  store::FailureRow& row = refusal->second.row;
  row.end_ns = std::max(row.start_ns, time_ns);
  row.bytes = SizeOf(failure.bytes);
  row.allocator = "pytorch";
  row.allocated_bytes = SizeOf(failure.allocated_bytes);
  row.reserved_bytes = SizeOf(failure.reserved_bytes);
  row.device = scope_.DeviceNumber(failure.device);
  row.process = scope_.process;
  row.thread = thread;
  row.stack = stack;
  Close(refusal);
}

void MemoryAssembler::FollowRefusal(const store::CallRow& call, uint16_t device, uint64_t bytes) {
  const std::string_view role = call.role.view;
  const bool is_of_host = call.name.view.find("Host") != std::string_view::npos;
  // With --api all, calls such as cudaGetLastError repeat the error.
  const bool is_refused =
      call.result == kOutOfMemory && !is_of_host && call.name.view.find("Error") == role.npos;
  if (const auto open = refusals_.find(call.thread); open != refusals_.end()) {
    store::FailureRow& row = open->second.row;
    const bool asks_again = role == "allocate" && !is_of_host && SizeIfKnown(bytes) == row.bytes;
    if (asks_again) row.end_ns = call.end_ns;
    if (asks_again && is_refused) return;
    if (asks_again && call.result == 0) row.outcome = "retried";
    const bool has_gone_on = role == "allocate" || role == "launch" || role.ends_with("copy");
    if (is_refused || has_gone_on) Close(open);
  }
  if (!is_refused) return;
  refusals_[call.thread] = {{.outcome = "failed",
                             .start_ns = call.start_ns,
                             .end_ns = call.end_ns,
                             .bytes = SizeIfKnown(bytes),
                             .call = call.name,
                             .device = scope_.DeviceNumber(device),
                             .process = scope_.process,
                             .thread = call.thread,
                             .stack = call.stack}};
}

MemoryAssembler::Refusals::iterator MemoryAssembler::Close(Refusals::iterator refusal) {
  scope_.run.sink.AddFinal(refusal->second.row, refusal->second.key);
  return refusals_.erase(refusal);
}

void MemoryAssembler::Checkpoint() {
  for (auto each = refusals_.begin(); each != refusals_.end();) {
    auto& [row, key] = each->second;
    if (key == 0) scope_.run.sink.AddOpen(row, key);
    each = scope_.run.clock.now_ns() - row.end_ns > kLongestRetryNs ? Close(each) : std::next(each);
  }
}

void MemoryAssembler::Finish() {
  while (!refusals_.empty()) Close(refusals_.begin());
}

}  // namespace wg::record
