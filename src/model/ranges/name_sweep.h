// Sums work by the names of the ranges that hold it, once for each name. Charging a launch to every
// open name would cost as much as there are names. So launches are added to *series*, such as all
// those of one thread, and a name holds what a series gets between Enter and Leave.
#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <deque>
#include <optional>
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
  // Also for kAnyThread.
  struct Thread {
    bool Has(uint32_t name) const { return !open.empty() && open.contains({name}); }

    KeyMap<1, int64_t> open;     // How many ranges of each name.
    std::vector<size_t> series;  // Those that its ranges hold.
  };
  // What a thread launches for one caller. With kAnyThread, all that a process launches.
  struct Series {
    bool Has(uint32_t name) const { return entered.contains({name}); }

    const Thread *thread, *caller, *any_thread;
    size_t of_process;
    tsl::robin_set<Key<1>, KeyHash, KeyEqual> entered;  // Names.
  };
  // For one launch at a time, with the names that hold it otherwise than by an open range.
  static constexpr size_t kSingleLaunch = 0;

  void Open(const HostRange& range) override;
  void Close(const HostRange& range) override;
  Thread& ThreadOf(int64_t process, int64_t thread);
  size_t SeriesOf(int64_t process, int64_t thread, int64_t caller);
  void NameChanged(const HostRange& range, const Thread& thread);
  void Update(size_t series, uint32_t name);

  std::vector<Series> series_{1};
  KeyMap<3, size_t> series_numbers_;
  std::deque<Thread> threads_;
  KeyMap<2, Thread*> thread_by_id_;
  // By process, name and thread. Kept from the first range that holds a whole process.
  std::optional<std::set<Key<3>>> open_;
  std::vector<uint32_t> single_names_;
};

}  // namespace wg::model
