// Adds up what this process measures, and keeps it and the cubins in the inspection's folder. Any
// thread may call it.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "nvidia/inspect/pc_sampler.h"
#include "probe/session.h"
#include "wire/inspection.h"

namespace wg::probe::cuda {

class Harvester {
 public:
  struct Launch {
    const char* symbol;
    uint64_t threads;
    uint32_t correlation;
  };

  Harvester(Session& session, std::string folder, wire::Pass pass);

  void KeepCubin(uint32_t checksum, std::string_view cubin);
  // A launch that goes into a graph is only named. Returns how many have been chosen so far.
  size_t OnLaunch(const Launch& launch, bool captured);
  void OnChosen(const Launch& launch);
  // Takes the counts that `produce` gives as those of `launch`, or with null as the whole run's.
  // Returns whether there were any.
  bool Gather(const Launch* launch, const std::function<void(const nvidia::TakeCount&)>& produce);
  // Unless `now`, it spends at most a twentieth of the time on writing.
  void Save(bool now);

 private:
  void Write(const std::string& path, std::string_view bytes);

  Session& session_;
  const std::string folder_;
  const std::string path_;
  std::mutex mutex_;
  wire::Harvest harvest_;
  bool changed_ = false;
  std::mutex saving_mutex_;
  int64_t next_save_ns_ = 0;
};

}  // namespace wg::probe::cuda
