#pragma once

#include <cstdint>

#include "model/memory/balance.h"

namespace wg::model {

// What NVML reports of one GPU beyond the recorded allocations. It is known only at samples, and is
// taken to stay the same between them. NVML and the trace may place an allocation on different
// sides of a sample, so a sample counts only once it is known to have met none.
class UnrecordedMemory {
 public:
  // Until a sample tells, its context is taken to have `context_bytes`; 0 if there is no guess.
  void OnProcess(int64_t context_bytes);
  void OnProcessEnd();
  // The driver has allocated or freed.
  void OnChange(int64_t time_ns, int64_t bytes);
  void OnCodeLoad(int64_t end_ns);
  void OnOthers(int64_t bytes) { others_bytes_ = bytes; }
  // `may_be_ending`: a process has freed its last block, so the driver may be taking the rest back.
  void OnSample(int64_t time_ns, int64_t used_bytes, int64_t recorded_bytes, bool may_be_ending);

  // When the latest sample may count; kNever if there is none that can.
  int64_t DueNs() const;
  // Call it then. Returns whether the sample was of use.
  bool CountSample();

  void AddTo(Balance& balance) const;

 private:
  struct Sample {
    int64_t time_ns = kNull;
    int64_t used_bytes = 0;
    int64_t beyond_bytes = 0;  // Beyond what is recorded.
    bool may_be_ending = false;
  };

  int64_t RestBytes() const { return waiting_.beyond_bytes - OrElse(others_bytes_, 0); }
  bool TakeAsContext(int64_t bytes);

  int64_t processes_ = 0, measured_processes_ = 0;
  int64_t last_change_ns_ = kNull, disturbed_ns_ = -kNever, loads_until_ns_ = kNull;
  int64_t others_bytes_ = kNull;
  Sample waiting_;
  // From the latest sample that counted.
  int64_t counted_ns_ = kNull, nvml_bytes_ = kNull;
  int64_t context_bytes_ = 0, counted_others_bytes_ = 0, unexplained_bytes_ = 0;
  bool is_complete_ = false;
};

}  // namespace wg::model
