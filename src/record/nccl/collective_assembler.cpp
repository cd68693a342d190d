#include "record/nccl/collective_assembler.h"

namespace wg::record {

using collectives::NcclCalls;

// A call that is made while capture is off has no row. It is marked by having no process.
CollectiveAssembler::CollectiveAssembler(ProcessScope& scope, ProcessLabels& labels)
    : scope_(scope), labels_(labels), calls_(scope.process, [this](const NcclCalls::Call& call) {
        if (call.row.process != store::kNull) scope_.run.sink.AddFinal(call.row, call.key);
      }) {}

void CollectiveAssembler::OnPush(uint32_t thread, const wire::Push& push, std::string_view name) {
  uses_nccl_ = true;
  NcclCalls::Call* call = calls_.OnPush(thread, name, scope_.run.clock.ToNs(push.ticks));
  if (call != nullptr && push.window % 2 == 0) call->row.process = store::kNull;
}

void CollectiveAssembler::OnPayload(uint32_t thread, const wire::NcclPayload& payload,
                                    int64_t stack) {
  const store::CommunicatorRow* news =
      calls_.OnPayload(thread, {payload.communicator, payload.bytes, payload.peer, payload.size,
                                payload.member, payload.sequence});
  if (news != nullptr) {
    auto& [row, key] = communicators_[news->communicator.view];
    row = news;
    scope_.run.sink.AddOpen(*row, key);
  }
  if (payload.size > 0) labels_.OnCommunicator(payload.size, payload.member);
  auto& open = calls_.OpenCalls(thread);
  if (stack != store::kNull && !open.empty()) open.back().row.stack = stack;
}

void CollectiveAssembler::OnLaunch(uint32_t thread, int64_t correlation) {
  if (!uses_nccl_) return;
  for (NcclCalls::Call& call : calls_.OpenCalls(thread)) call.row.correlation = correlation;
}

void CollectiveAssembler::OnPop(uint32_t thread, const wire::Pop& pop) {
  calls_.OnPop(thread, scope_.run.clock.ToNs(pop.ticks));
}

void CollectiveAssembler::Checkpoint(uint32_t thread) {
  if (!uses_nccl_) return;
  for (NcclCalls::Call& call : calls_.OpenCalls(thread)) {
    if (call.key == 0 && call.row.process != store::kNull &&
        call.row.start_ns < scope_.run.clock.now_ns() - kWriteOpenAfterNs) {
      scope_.run.sink.AddOpen(call.row, call.key);
    }
  }
}

void CollectiveAssembler::Abandon(uint32_t thread, bool lost_records) {
  if (uses_nccl_) calls_.Abandon(thread, lost_records);
}

void CollectiveAssembler::Finish() {
  for (const auto& [name, open] : communicators_)
    scope_.run.sink.AddFinal(*open.first, open.second);
}

}  // namespace wg::record
