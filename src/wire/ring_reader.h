#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "wire/ring.h"

namespace wg::wire {

// Some whole records of one lane.
struct Slice {
  uint32_t lane = 0;
  uint32_t thread = 0;
  bool follows_gap = false;
  bool ends_lane = false;
  std::string_view records;
};

// The recorder's side of a ring. The process can scribble on any of it, so the reader keeps its own
// account of where it is, and copies records out before anyone looks at them.
class RingReader {
 public:
  // Sets up `ring`, which must be all zeros.
  RingReader(Ring ring, const Settings& settings);

  // Passes on what is new: definitions, then each thread's records, then results. Returns the
  // number of bytes.
  size_t Drain(const std::function<void(const Slice&)>& take);

  RingHeader& header() const { return *ring_.header; }

 private:
  struct Seen {
    int stage;
    uint32_t lane;
    uint32_t sequence;
    uint32_t chunk;
    uint32_t committed;
  };

  void Look(int stage);
  void Free(uint32_t chunk);

  Ring ring_;
  std::vector<uint32_t> read_bytes_;                      // By chunk.
  std::unordered_map<uint32_t, uint32_t> next_sequence_;  // By lane.
  std::vector<Seen> seen_;
  std::vector<char> copy_;
};

}  // namespace wg::wire
