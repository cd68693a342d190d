#pragma once

#include <cstdint>
#include <unordered_map>

#include "base/nccl_fields.h"
#include "record/assemble/call_assembler.h"
#include "record/assemble/process_labels.h"
#include "record/assemble/range_assembler.h"
#include "record/assemble/result_assembler.h"
#include "record/feed.h"
#include "record/nccl/collective_assembler.h"
#include "record/stacks/cpu_sample_assembler.h"
#include "record/stacks/stack_assembler.h"
#include "wire/harvest.h"

namespace wg::record {

// Hands each record of one process to the part that understands it.
class ProcessAssembler {
 public:
  ProcessAssembler(RunScope& run, int64_t process) : scope_{run, process} {}

  void OnSlice(const wire::Slice& slice);
  void OnDrained(const RingState& state);
  void Checkpoint();
  void Finish(wire::Ending ending);

  ProcessLabels& labels() { return labels_; }

 private:
  struct Lane {
    LaneNames names;
    CallStack calls;
    RangeStack ranges;
    wire::Harvest::Series* series = nullptr;
    std::unordered_map<uint16_t, std::string> operators;  // Their texts.
    uint64_t stack_ticks = 0;  // When the probe began to take the stack of the next operator.
  };

  void OnRecord(Lane& lane, const wire::RecordView& record);
  bool OnAnnotation(Lane& lane, const wire::RecordView& record);
  bool OnStackRecord(Lane& lane, const wire::RecordView& record);
  bool OnMemoryRecord(Lane& lane, const wire::RecordView& record);
  void OnOperator(Lane& lane, const wire::Push& push, std::string_view text);
  void OnDefinition(Lane& lane, const wire::RecordView& record);
  void Abandon(Lane& lane, bool lost_records = false);

  ProcessScope scope_;
  Correlations correlations_{scope_};
  PendingCalls pending_{scope_};
  ConditionalLaunches conditionals_{pending_};
  CostEstimate cost_{scope_};
  StackAssembler stacks_{scope_};
  OriginAssembler origins_{scope_};
  CpuSampleAssembler cpu_samples_{scope_};
  MemoryAssembler memory_{scope_};
  CallAssembler calls_{scope_, correlations_, pending_, conditionals_, cost_, origins_, memory_};
  ResultAssembler results_{scope_, correlations_, pending_, conditionals_, cost_, origins_};
  RangeAssembler ranges_{scope_};
  ProcessLabels labels_{scope_};
  CollectiveAssembler collectives_{scope_, labels_};
  wire::Harvest harvest_;
  std::unordered_map<uint32_t, Lane> lanes_;
  const Name* pytorch_ = scope_.run.names.Intern("PyTorch");  // The domain of its operators.
  const Name* nccl_ = scope_.run.names.Intern(kNcclDomain);
  uint64_t dropped_records_ = 0;
};

}  // namespace wg::record
