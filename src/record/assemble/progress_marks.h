#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>

namespace wg::record {

// How far a process's streams are known to have got. It tells a kernel that never finished from one
// whose times were lost.
class ProgressMarks {
 public:
  // All that was handed to the stream before `time_ns` has finished. Stream 0 is the whole device.
  void Reach(uint16_t device, uint32_t stream, int64_t time_ns) {
    // Forgetting only means knowing less.
    if (reached_ns_.size() > kMaxStreams) reached_ns_.clear();
    int64_t& reached_ns = reached_ns_[Key(device, stream)];
    reached_ns = std::max(reached_ns, time_ns);
  }

  bool Finished(uint16_t device, uint32_t stream, int64_t handed_over_ns) const {
    const auto passed = [&](uint64_t key) {
      const auto found = reached_ns_.find(key);
      return found != reached_ns_.end() && found->second > handed_over_ns;
    };
    return passed(Key(device, stream)) || passed(Key(device, 0));
  }

 private:
  static constexpr size_t kMaxStreams = 65'536;
  static uint64_t Key(uint16_t device, uint32_t stream) { return uint64_t{device} << 32 | stream; }

  std::unordered_map<uint64_t, int64_t> reached_ns_;
};

}  // namespace wg::record
