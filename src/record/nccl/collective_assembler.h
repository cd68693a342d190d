#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "collectives/nccl_calls.h"
#include "record/assemble/process_labels.h"
#include "record/assemble/process_scope.h"

namespace wg::record {

// Writes the collectives and communicators of one process, from its ranges in NCCL's domain.
class CollectiveAssembler {
 public:
  CollectiveAssembler(ProcessScope& scope, ProcessLabels& labels);

  void OnPush(uint32_t thread, const wire::Push& push, std::string_view name);
  void OnPayload(uint32_t thread, const wire::NcclPayload& payload, int64_t stack);
  void OnLaunch(uint32_t thread, int64_t correlation);
  void OnPop(uint32_t thread, const wire::Pop& pop);

  void Checkpoint(uint32_t thread);
  void Abandon(uint32_t thread, bool lost_records);
  void Finish();

 private:
  ProcessScope& scope_;
  ProcessLabels& labels_;
  collectives::NcclCalls calls_;
  // With their keys, by name.
  std::map<std::string_view, std::pair<const store::CommunicatorRow*, uint64_t>> communicators_;
  bool uses_nccl_ = false;
};

}  // namespace wg::record
