#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "record/assemble/process_scope.h"
#include "wire/memory_records.h"

namespace wg::record {

// Writes what PyTorch's allocator did, and one row for each request for memory that was refused.
// An allocator that is refused frees what it can and asks again, so a row spans all its attempts.
class MemoryAssembler {
 public:
  explicit MemoryAssembler(ProcessScope& scope) : scope_(scope) {}

  void On(const wire::TensorEvent& event, uint32_t thread, int64_t stack, std::string_view op);
  void On(const wire::TensorLabel& label, uint32_t thread, std::string_view module);
  void On(const wire::TensorFailure& failure, uint32_t thread, int64_t stack);
  // For each of the program's own CUDA calls. `bytes` is what it asked for, or 0.
  void OnCall(const store::CallRow& call, uint16_t device, uint64_t bytes) {
    if (call.result == kOutOfMemory || !refusals_.empty()) [[unlikely]]
      FollowRefusal(call, device, bytes);
  }

  void Checkpoint();
  void Finish();

 private:
  static constexpr int64_t kOutOfMemory = 2;  // In the runtime and in the driver.

  struct Refusal {
    store::FailureRow row;
    uint64_t key = 0;
  };
  using Refusals = std::map<int64_t, Refusal>;  // By thread, while it may yet ask again.

  void FollowRefusal(const store::CallRow& call, uint16_t device, uint64_t bytes);
  Refusals::iterator Close(Refusals::iterator refusal);

  ProcessScope& scope_;
  Refusals refusals_;
};

}  // namespace wg::record
