#pragma once

#include <atomic>
#include <cstdlib>
#include <thread>

#include "os/clock.h"
#include "os/shared_memory.h"
#include "os/sockets/local_socket.h"
#include "wire/ring_reader.h"

namespace wg::bench {

// Stands in for the recorder, on a thread of this process: it serves one probe and drains its ring,
// so that the probe pays for new chunks and for cache lines that another core has read. Make it
// before the probe's first use.
class FakeRecorder {
 public:
  explicit FakeRecorder(wire::Settings settings = {.use_tsc = os::HasStableTsc()})
      : reader_(wire::Ring(mapping_.bytes()), settings) {
    reader_.header().gate = 1;
    reader_.header().heartbeat_ns = os::NowNs();
    setenv(wire::kSocketVariable, listener_.name().c_str(), 1);
    thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  }

  // A time counts only if the first of these grew and the second did not.
  uint64_t drained_bytes() const { return drained_bytes_; }
  uint64_t dropped_records() const { return reader_.header().dropped_records; }

 private:
  void Run(const std::stop_token& stop) {
    for (bool served = false; !stop.stop_requested(); os::SleepNs(os::kMillisecondNs)) {
      if (const auto peer = served ? std::nullopt : listener_.Accept()) {
        served = os::SendDescriptor(*peer, memory_);
      }
      reader_.header().heartbeat_ns = os::NowNs();
      drained_bytes_ += reader_.Drain([](const wire::Slice&) {});
    }
  }

  os::Listener listener_;
  os::Descriptor memory_ = os::CreateSharedMemory(wire::kRingBytes);
  os::Mapping mapping_{memory_};
  wire::RingReader reader_;
  std::atomic<uint64_t> drained_bytes_ = 0;
  std::jthread thread_;
};

}  // namespace wg::bench
