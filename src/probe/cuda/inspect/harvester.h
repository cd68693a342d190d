// Sends what this process measures to the recorder, and keeps its cubins. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "nvidia/inspect/pc_sampler.h"
#include "probe/session.h"
#include "wire/harvest.h"

namespace wg::probe::cuda {

class Harvester {
 public:
  struct Launch {
    const char* symbol;
    uint64_t threads;
    uint32_t correlation;
  };

  explicit Harvester(Session& session) : session_(session) {}

  void KeepCubin(uint32_t checksum, std::string_view cubin);
  // A launch that goes into a graph is only named. Returns how many have been chosen so far.
  size_t OnLaunch(const Launch& launch, bool captured);
  void OnChosen(const Launch& launch);
  // Sends the counts that `produce` gives as those of `launch`, or with null as the whole run's.
  // Returns whether there were any.
  bool Gather(const Launch* launch, const std::function<void(const nvidia::TakeCount&)>& produce);
  // Those since the last call.
  void SendLaunches();

 private:
  Session& session_;
  std::mutex mutex_;
  wire::Harvest unsent_;
  std::map<std::string, size_t, std::less<>> chosen_;  // How many launches, by symbol.
};

}  // namespace wg::probe::cuda
