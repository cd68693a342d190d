// Sums work by the names of the ranges that hold it, once for each name. Charging a launch to every
// open name would cost as much as there are names. So launches are added to *series*, such as all
// those of one thread, and a name holds what a series gets between Enter and Leave.
#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <set>
#include <vector>

#include "model/ranges/range_sweep.h"

namespace wg::model {

class NameSweep : public RangeSweep {
 public:
  // In the place of a name, for the work that no range holds.
  static constexpr uint32_t kNoRange = UINT32_MAX;

 protected:
  // Series are numbered from 0. A launch is added to several, but a name holds it through only one.
  virtual void Enter(size_t series, uint32_t name) = 0;
  virtual void Leave(size_t series, uint32_t name) = 0;
  virtual void Add(size_t series, const Work& work) = 0;

  void Launch(const Work& work, const WorkMoments& moments) override;

 private:
  // What a thread launches for one caller. With kAnyThread, all that a process launches.
  struct Series {
    int64_t process, thread, caller;
    int64_t names = 0;  // That have entered it.
  };
  struct Thread {
    KeyMap<1, int64_t> open;     // How many ranges of each name.
    std::vector<size_t> series;  // Those that its ranges hold.
  };
  // For one launch at a time, with the names that hold it otherwise than by an open range.
  static constexpr size_t kSingleLaunch = 0;

  void Open(const HostRange& range) override;
  void Close(const HostRange& range) override;
  size_t SeriesOf(int64_t process, int64_t thread, int64_t caller);
  void NameChanged(const HostRange& range);
  void Update(size_t series, uint32_t name);

  std::vector<Series> series_{1};
  KeyMap<3, size_t> series_numbers_;
  KeyMap<2, Thread> threads_;
  std::set<Key<3>> open_;                              // Process, name and thread.
  tsl::robin_set<Key<2>, KeyHash, KeyEqual> entered_;  // Series and name.
  std::vector<uint32_t> single_names_;
};

}  // namespace wg::model
