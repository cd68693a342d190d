#include "collectives/nccl_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace wg::collectives {
namespace {

// A damaged source may push without end, or never end a group.
constexpr size_t kMostNestedRanges = 64;
constexpr size_t kMostCallsInGroup = 1 << 16;

}  // namespace

NcclCalls::Call* NcclCalls::OnPush(int64_t id, std::string_view name, int64_t time_ns) {
  Thread& thread = threads_[id];
  if (thread.ranges.size() == kMostNestedRanges || thread.calls.size() == kMostCallsInGroup)
    Abandon(id, true);
  // ncclBcast calls ncclBroadcast.
  const bool is_nested = !thread.ranges.empty() && thread.ranges.back() == Range::kCall;
  const auto operation = name.starts_with("ncclComm") || name.starts_with("ncclGroup") || is_nested
                             ? std::nullopt
                             : OperationNamed(name);
  const bool creates = name.starts_with("ncclCommInit") || name == "ncclCommSplit" ||
                       name == "ncclCommShrink" || name == "ncclCommGrow";
  thread.groups += name == "ncclGroupStart";
  thread.ranges.push_back(operation                ? Range::kCall
                          : name == "ncclGroupEnd" ? Range::kGroupEnd
                          : creates                ? Range::kCreation
                                                   : Range::kOther);
  if (!operation) return nullptr;
  return &thread.calls.emplace_back(store::CollectiveRow{.name = NameOf(*operation),
                                                         .start_ns = time_ns,
                                                         .process = process_,
                                                         .thread = id,
                                                         .library = "nccl"});
}

const store::CommunicatorRow* NcclCalls::OnPayload(int64_t id, const NcclPayload& payload) {
  Thread& thread = threads_[id];
  if (thread.ranges.empty()) return nullptr;
  const bool creates = thread.ranges.back() == Range::kCreation;
  Communicator* communicator = nullptr;
  bool has_news = false;
  if (payload.communicator != 0) {
    const auto [found, is_new] = communicators_.try_emplace(payload.communicator);
    communicator = &found->second;
    NcclPayload told = payload;
    if (is_new) {
      communicator->name = fmt::format("{:016x}", payload.communicator);
      communicator->row = {.process = process_, .communicator = communicator->name};
      if (!creates && unnamed_.size() == 1) told = std::exchange(unnamed_, {}).front();
    }
    const bool tells_size =
        told.size > 0 && told.member >= 0 && told.size != communicator->row.size;
    if (tells_size) {
      communicator->row.size = told.size;
      communicator->row.member = told.member;
    }
    has_news = is_new || tells_size;
  } else if (creates && unnamed_.size() < 2) {
    unnamed_.push_back(payload);
  }
  if (payload.bytes >= 0 && !thread.calls.empty() && thread.ranges.front() == Range::kCall) {
    Describe(payload, communicator, thread.calls.back().row);
  }
  return has_news ? &communicator->row : nullptr;
}

void NcclCalls::Describe(const NcclPayload& payload, const Communicator* communicator,
                         store::CollectiveRow& row) {
  const Operation operation = *OperationNamed(row.name.view);
  (HasParts(operation) ? row.part_bytes : row.bytes) = payload.bytes;
  if (payload.peer >= 0) row.peer = payload.peer;
  if (communicator == nullptr) return;
  row.communicator = communicator->name;
  if (HasParts(operation) && communicator->row.size != store::kNull &&
      __builtin_mul_overflow(payload.bytes, communicator->row.size, &row.bytes)) {
    row.bytes = store::kNull;
  }
  if (payload.sequence >= 0) row.sequence = payload.sequence;
}

void NcclCalls::OnPop(int64_t id, int64_t time_ns) {
  Thread& thread = threads_[id];
  if (thread.ranges.empty()) return;
  if (thread.ranges.back() == Range::kGroupEnd && thread.groups > 0) --thread.groups;
  thread.ranges.pop_back();
  if (thread.groups == 0 && thread.ranges.empty()) Flush(thread, time_ns);
}

void NcclCalls::Abandon(int64_t id, bool lost_some) {
  Thread& thread = threads_[id];
  if (lost_some) {
    // They may well have returned.
    for (Call& call : thread.calls) call.row.end_ns = call.row.start_ns;
  }
  Flush(thread, store::kNull);
  thread = {};
}

void NcclCalls::Flush(Thread& thread, int64_t end_ns) {
  for (Call& call : thread.calls) {
    if (end_ns != store::kNull) call.row.end_ns = std::max(call.row.start_ns, end_ns);
    write_(call);
  }
  thread.calls.clear();
}

}  // namespace wg::collectives
