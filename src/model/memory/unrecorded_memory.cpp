#include "model/memory/unrecorded_memory.h"

#include <algorithm>
#include <utility>

namespace wg::model {
namespace {

// A program that is never quiet gets a rough figure this often, from beside small changes only.
constexpr int64_t kLongestWaitNs = 2'000'000'000;
constexpr int64_t kSmallBytes = int64_t{64} << 20;
// Even with all its modules loaded at once, a context is smaller.
constexpr int64_t kLargestContextBytes = int64_t{2} << 30;

// When NVML and the trace surely agree on a change of that size at that time. The driver maps about
// 300 GB a second, and NVML's figure rises meanwhile.
int64_t SettledNs(int64_t time_ns, int64_t bytes) {
  constexpr int64_t kLeastNs = 5'000'000, kSlowestBytesPerNs = 100;
  return Clamped(WideSum{time_ns} + kLeastNs + std::abs(bytes) / kSlowestBytesPerNs);
}

}  // namespace

void UnrecordedMemory::OnProcess(int64_t context_bytes) {
  ++processes_;
  is_complete_ &= context_bytes > 0;
  if (context_bytes == 0) return;
  context_bytes_ += context_bytes;
  unexplained_bytes_ = 0;  // It was the context, while that was being made.
}

void UnrecordedMemory::OnProcessEnd() {
  context_bytes_ -= context_bytes_ / processes_--;
  measured_processes_ = std::min(measured_processes_, processes_);
  waiting_ = {};
  unexplained_bytes_ = 0;
  nvml_bytes_ = kNull;
}

void UnrecordedMemory::OnChange(int64_t time_ns, int64_t bytes) {
  last_change_ns_ = time_ns;
  nvml_bytes_ = kNull;
  const bool is_overdue = counted_ns_ != kNull && Elapsed(counted_ns_, time_ns) > kLongestWaitNs;
  if (is_overdue && std::abs(bytes) < kSmallBytes) return;
  disturbed_ns_ = time_ns;
  waiting_ = {};
}

void UnrecordedMemory::OnCodeLoad(int64_t end_ns) {
  loads_until_ns_ = std::max(loads_until_ns_, end_ns);
}

void UnrecordedMemory::OnSample(int64_t time_ns, int64_t used_bytes, int64_t recorded_bytes,
                                bool may_be_ending) {
  if (counted_ns_ == kNull) counted_ns_ = time_ns;
  waiting_ = {time_ns, used_bytes, used_bytes - recorded_bytes, may_be_ending};
}

// The more it differs from what is known, the larger the change that it may have met.
int64_t UnrecordedMemory::DueNs() const {
  if (waiting_.time_ns == kNull) return kNever;
  const int64_t surprise_bytes = RestBytes() - context_bytes_ - unexplained_bytes_;
  const bool is_too_soon = SettledNs(disturbed_ns_, surprise_bytes) > waiting_.time_ns;
  return is_too_soon ? kNever : SettledNs(waiting_.time_ns, surprise_bytes);
}

bool UnrecordedMemory::CountSample() {
  const int64_t rest_bytes = RestBytes();
  const Sample sample = std::exchange(waiting_, {});
  if (sample.may_be_ending && rest_bytes < context_bytes_) return false;
  const bool has_loaded_code = loads_until_ns_ >= std::exchange(counted_ns_, sample.time_ns);
  if (processes_ > measured_processes_ && others_bytes_ != kNull) {
    if (TakeAsContext(rest_bytes)) measured_processes_ = processes_;
  } else if (has_loaded_code && context_bytes_ > 0) {
    TakeAsContext(std::max(context_bytes_, rest_bytes - unexplained_bytes_));
  }
  nvml_bytes_ = last_change_ns_ <= counted_ns_ ? sample.used_bytes : kNull;
  is_complete_ = true;
  counted_others_bytes_ = OrElse(others_bytes_, 0);
  unexplained_bytes_ = rest_bytes - context_bytes_;
  return true;
}

bool UnrecordedMemory::TakeAsContext(int64_t bytes) {
  const bool is_possible = bytes > 0 && bytes <= processes_ * kLargestContextBytes;
  if (is_possible) context_bytes_ = bytes;
  return is_possible;
}

void UnrecordedMemory::AddTo(Balance& balance) const {
  balance[Holder::kContext] = context_bytes_;
  balance[Holder::kOtherProcesses] = counted_others_bytes_;
  balance[Holder::kUnexplained] = unexplained_bytes_;
  balance.nvml_bytes = nvml_bytes_;
  balance.is_complete = is_complete_;
}

}  // namespace wg::model
