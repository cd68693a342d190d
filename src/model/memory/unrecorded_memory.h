#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "model/memory/balance.h"

namespace wg::model {

// What NVML reports of one GPU beyond the recorded allocations. It is known only at samples, and is
// taken to stay the same between them.
class UnrecordedMemory {
 public:
  static constexpr int64_t kQuietNs = 5'000'000;

  void OnProcess() {
    ++processes_;
    has_counted_ = false;
  }
  void OnProcessEnd() {
    context_bytes_ -= measured_processes_ > 0 ? context_bytes_ / measured_processes_-- : 0;
    --processes_;
    sample_ns_ = kNull;
    unexplained_bytes_ = 0;
    nvml_bytes_ = kNull;
  }
  // The driver has allocated or freed.
  void OnChange(int64_t time_ns) {
    last_change_ns_ = time_ns;
    nvml_bytes_ = kNull;
    if (CanAwaitQuiet(time_ns)) sample_ns_ = kNull;
  }
  void OnOthers(int64_t bytes) { others_bytes_ = bytes; }
  // `may_be_ending`: a process has freed its last block, so the driver may be taking the rest back.
  void OnSample(int64_t time_ns, int64_t used_bytes, int64_t recorded_bytes, bool may_be_ending) {
    if (counted_ns_ == kNull) counted_ns_ = time_ns;
    if (CanAwaitQuiet(time_ns) && last_change_ns_ > time_ns - kQuietNs) return;
    sample_ns_ = time_ns;
    used_bytes_ = used_bytes;
    beyond_bytes_ = used_bytes - recorded_bytes;
    may_be_ending_ = may_be_ending;
  }

  void OnCodeLoad(int64_t end_ns) { loads_until_ns_ = std::max(loads_until_ns_, end_ns); }

  // A sample counts once it is known not to have met a change, which NVML and the trace may place
  // on different sides of it. Returns whether one has come to count by then.
  bool CountSample(int64_t time_ns) {
    if (sample_ns_ == kNull || time_ns - sample_ns_ < kQuietNs) return false;
    const bool has_loaded_code = loads_until_ns_ >= counted_ns_;
    counted_ns_ = std::exchange(sample_ns_, kNull);
    const int64_t rest_bytes = beyond_bytes_ - OrElse(others_bytes_, 0);
    if (may_be_ending_ && rest_bytes < context_bytes_) return false;
    if (processes_ > measured_processes_ && others_bytes_ != kNull) {
      measured_processes_ = processes_;
      TakeAsContext(rest_bytes);
    } else if (has_loaded_code && context_bytes_ > 0) {
      TakeAsContext(std::max(context_bytes_, rest_bytes - unexplained_bytes_));
    }
    nvml_bytes_ = last_change_ns_ <= counted_ns_ ? used_bytes_ : kNull;
    has_counted_ = true;
    counted_others_bytes_ = OrElse(others_bytes_, 0);
    unexplained_bytes_ = rest_bytes - context_bytes_;
    return true;
  }

  void AddTo(Balance& balance) const {
    balance[Holder::kContext] = context_bytes_;
    balance[Holder::kOtherProcesses] = counted_others_bytes_;
    balance[Holder::kUnexplained] = unexplained_bytes_;
    balance.nvml_bytes = nvml_bytes_;
    balance.is_complete = has_counted_;
  }

 private:
  // A program that is never quiet gets a rough figure this often.
  static constexpr int64_t kLongestWaitNs = 2'000'000'000;
  // Even with all its modules loaded at once, a context is smaller.
  static constexpr int64_t kLargestContextBytes = int64_t{2} << 30;

  bool CanAwaitQuiet(int64_t time_ns) const { return counted_ns_ > time_ns - kLongestWaitNs; }
  void TakeAsContext(int64_t bytes) {
    if (bytes > 0 && bytes <= processes_ * kLargestContextBytes) context_bytes_ = bytes;
  }

  int64_t processes_ = 0, measured_processes_ = 0;
  int64_t last_change_ns_ = kNull, counted_ns_ = kNull, loads_until_ns_ = kNull;
  int64_t nvml_bytes_ = kNull, others_bytes_ = kNull;
  // Of the sample that waits to be counted.
  int64_t sample_ns_ = kNull, used_bytes_ = 0, beyond_bytes_ = 0;
  bool may_be_ending_ = false;
  bool has_counted_ = false;  // A sample, since the latest process came.
  int64_t context_bytes_ = 0, counted_others_bytes_ = 0, unexplained_bytes_ = 0;
};

}  // namespace wg::model
