// PyTorch runs a backward pass on its autograd threads, while the thread that called backward()
// waits. No source says which thread that was, so it is taken to be the last other one that
// launched a kernel. A thread that launches beside the autograd threads cannot be waiting for them,
// and is passed over.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "base/key_map.h"
#include "import/notes.h"
#include "import/roster.h"

namespace wg::import {

// Processes go by the roster's keys. The functions are called in the order in which they stand.
class BackwardPasses {
 public:
  // These take the source's rows in any order.
  void Note(const store::RangeRow& range);
  void Note(const store::CallRow& call);

  // Returns whether some process has several possible callers, so that Compare is needed.
  bool FindAutogradThreads(const Roster& roster);
  // Each of these two takes all calls in order of their starts.
  void Compare(const store::CallRow& call);
  // The thread for which an autograd thread makes this call. For any other call, its own thread.
  int64_t CallerOf(const store::CallRow& call, Notes& notes);

 private:
  struct Thread {
    // Whether it may be the one that waits. A CPU's part of the pass runs on the caller itself, so
    // a few launches beside the autograd threads are allowed.
    bool seems_to_wait() const { return launches_beside * 100 <= launches; }

    int64_t first_operator_ns = store::kMaxTimeNs;
    int64_t first_operator_end_ns = store::kNull;
    bool is_autograd = false;
    int64_t launches = 0;
    int64_t launches_beside = 0;  // Made during a call of an autograd thread.
  };
  // One that has autograd threads.
  struct Process {
    std::vector<int64_t> candidates;       // Its other threads with launches or operators.
    int64_t busy_until_ns = store::kNull;  // The end of the autograd threads' latest call.
    int64_t caller = store::kNull;
    bool any_waits = false;
  };

  void ChooseFirstCaller(int64_t key, Process& process) const;

  KeyMap<2, Thread> threads_;
  std::map<int64_t, Process> processes_;
};

}  // namespace wg::import
