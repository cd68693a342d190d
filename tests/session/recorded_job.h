// Writes a made-up job as the recorder would: calls at once, their work late, and long ranges and
// launches as open rows that are amended.
#pragma once

#include <deque>
#include <random>

#include "store/writer.h"

namespace wg::test {

class RecordedJob {
 public:
  RecordedJob(const std::string& path, uint64_t seed)
      : random_(seed), writer_(os::File::Create(path, os::IfExists::kReplace)) {
    writer_.Add(store::RunRow{.start_ns = now_ns_});
    writer_.AddOpen(Range("train", now_ns_, store::kNull), train_key_);
  }

  // The file then holds all but the work that is still queued.
  void RunSteps(int steps, int launches = 20) {
    for (; steps > 0; --steps) {
      if (epoch_key_ == 0)
        writer_.AddOpen(Range("epoch", epoch_ns_ = now_ns_, store::kNull), epoch_key_);
      const int64_t step_ns = now_ns_ += 1 + Below(50'000);
      for (int i = 0; i < launches; ++i) Launch();
      writer_.Add(Range("step", step_ns, now_ns_ += 1));
      writer_.Add(
          store::SampleRow{"power", now_ns_, static_cast<double>(Below(400)), "W", "nvml", 0});
      const char* operation = Below(2) == 0 ? "allocate" : "free";
      writer_.Add(store::AllocationRow{operation, now_ns_, 64, Below(4), "device", 0, 0});
      if (Below(12) == 0)
        writer_.AddFinal(Range("epoch", epoch_ns_, now_ns_), std::exchange(epoch_key_, 0));
    }
    WriteWork(Below(50));
  }

  // Makes the file larger, with text that does not compress.
  void Pad(size_t bytes) {
    std::string name(50'000, ' ');
    for (size_t added = 0; added < bytes; added += name.size()) {
      for (char& letter : name) letter = static_cast<char>(random_());
      writer_.Add(store::SourceLineRow{.text = name});
    }
  }

  void Finish() {
    WriteWork(0);
    writer_.AddFinal(Range("train", kStartNs, now_ns_), train_key_);
    writer_.Finish();
  }

 private:
  static constexpr int64_t kStartNs = 1'000'000'000;

  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  static store::RangeRow Range(const char* name, int64_t start_ns, int64_t end_ns) {
    return {name, start_ns, end_ns, 0, 1};
  }

  void Launch() {
    const int64_t call_ns = now_ns_ += Below(3'000), stream = Below(8) == 0 ? 1 : 0;
    now_ns_ += 4'000;
    writer_.Add(store::CallRow{"cudaLaunchKernel", call_ns, now_ns_, "runtime", 0, 1, ++calls_, 0});
    const int64_t start_ns = std::max(free_ns_[stream], call_ns + 6'000);
    free_ns_[stream] = start_ns + Below(Below(100) == 0 ? 300'000 : 6'000);
    queued_.push_back({Below(2) == 0 ? "gemm" : "add", call_ns, start_ns, free_ns_[stream], 0,
                       stream, 0, 1, "cudaLaunchKernel", calls_});
  }

  void WriteWork(size_t left_queued) {
    for (; queued_.size() > left_queued; queued_.pop_front()) writer_.Add(queued_.front());
    writer_.Flush();
  }

  std::mt19937_64 random_;
  store::Writer writer_;
  int64_t now_ns_ = kStartNs, epoch_ns_ = 0, calls_ = 0;
  uint64_t train_key_ = 0, epoch_key_ = 0;
  std::array<int64_t, 2> free_ns_{};
  std::deque<store::KernelRow> queued_;
};

}  // namespace wg::test
