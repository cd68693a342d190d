// Turns one process's NVTX ranges of NCCL into rows, for the recorder and for Nsight Systems'
// files.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/operation.h"
#include "store/schema.h"

namespace wg::collectives {

// What a range's payload says. A figure that it does not give is -1, and an unknown communicator 0.
struct NcclPayload {
  uint64_t communicator = 0;
  int64_t bytes = -1;
  int32_t peer = -1;
  int32_t size = -1;
  int32_t member = -1;
  int64_t sequence = -1;
};

class NcclCalls {
 public:
  // `key` is 0 until the row has been written as open.
  struct Call {
    store::CollectiveRow row;
    uint64_t key = 0;
  };
  using Write = std::function<void(const Call&)>;

  NcclCalls(int64_t process, Write write) : process_(process), write_(std::move(write)) {}

  // In each thread's own order. Returns the call, if the range is one.
  Call* OnPush(int64_t thread, std::string_view name, int64_t time_ns);
  // Returns the communicator, if this told something new of it. The row lasts as long as this.
  const store::CommunicatorRow* OnPayload(int64_t thread, const NcclPayload& payload);
  void OnPop(int64_t thread, int64_t time_ns);
  // Nothing more will come from the thread, or some of its ranges were lost.
  void Abandon(int64_t thread, bool lost_some);

  // Those that have not returned, or whose group has not. NCCL launches their kernel meanwhile.
  std::vector<Call>& OpenCalls(int64_t thread) { return threads_[thread].calls; }

 private:
  enum class Range : uint8_t { kCall, kGroupEnd, kCreation, kOther };

  struct Thread {
    std::vector<Range> ranges;
    std::vector<Call> calls;
    int64_t groups = 0;
  };
  struct Communicator {
    std::string name;
    store::CommunicatorRow row;
  };

  void Flush(Thread& thread, int64_t end_ns);
  static void Describe(const NcclPayload& payload, const Communicator* communicator,
                       store::CollectiveRow& row);

  int64_t process_;
  Write write_;
  std::map<int64_t, Thread> threads_;
  std::map<uint64_t, Communicator> communicators_;
  std::vector<NcclPayload> unnamed_;  // Creations that returned before their hash was known.
};

}  // namespace wg::collectives
