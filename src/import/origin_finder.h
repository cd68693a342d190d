// Gives imported work its origin, so that it inherits ranges as recorded work does: from the caller
// of backward(), and from the capture of its graph.
//
// Some sources say when each node of a graph was made. Others show only the calls between the start
// and end of a capture. A replay is then tied to the one earlier capture with as many kernels.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/key_map.h"
#include "import/notes.h"
#include "store/row_sink.h"

namespace wg::import {

// Processes go by their numbers in the trace.
class OriginFinder {
 public:
  // The origin of a graph's node that was made then. The work that has it tells its process.
  int64_t AddCapture(int64_t thread, int64_t time_ns);
  // That of work with no call, which was launched inside the ranges that were open then.
  int64_t AddScope(int64_t thread, int64_t time_ns);

  // Takes all calls in order of their starts. `caller` is the thread that waits for the calling
  // one, or that one itself, and `kind` says why it waits.
  void Add(const store::CallRow& call, int64_t caller, std::string_view kind);

  // Whether work may be a node of a graph that is known only by its captured calls.
  bool MayBeReplay(const auto& work) const {
    return !captures_.empty() && work.origin == store::kNull &&
           work.call.view.find("GraphLaunch") != std::string_view::npos;
  }
  // Each takes one table's work of one such launch, in order of their starts. Kernels come first.
  void TieReplay(std::span<store::KernelRow> kernels, Notes& notes);
  template <class Row>
  void TieReplay(std::span<Row> work, Notes& /*notes*/) {
    const auto found = replayed_.find({work[0].process, work[0].correlation});
    if (found == replayed_.end() || found->second->forks) return;
    const auto& nodes = found->second->nodes;
    if (!nodes.contains(Row::kTable) || nodes.at(Row::kTable).size() != work.size()) return;
    for (size_t i = 0; i < work.size(); ++i) work[i].origin = nodes.at(Row::kTable)[i];
  }

  // Gives the origin to store for work that has `origin` so far, and writes its row if it is new.
  int64_t Settle(int64_t origin, int64_t process, int64_t thread, int64_t call_start_ns,
                 store::RowSink& sink);

 private:
  struct Origin {
    std::string_view kind;
    int64_t thread;
    int64_t time_ns;  // Null for a thread that waits.
    bool is_written = false;
  };
  struct Capture {
    int64_t end_ns = store::kNull;
    bool forks = false;  // Onto other streams, so its nodes may run in another order.
    std::map<store::TableId, std::vector<int64_t>> nodes;  // Their origins, in the calls' order.
  };
  struct CallerSince {
    int64_t time_ns;
    int64_t origin;
  };

  void AddCaptured(const store::CallRow& call, int64_t caller);
  // Null unless the thread is an autograd thread.
  int64_t BackwardOrigin(int64_t process, int64_t thread, int64_t time_ns) const;

  std::vector<Origin> origins_;                  // Numbered from 1.
  KeyMap<2, int64_t> backward_origins_;          // By process and caller.
  KeyMap<2, std::vector<CallerSince>> callers_;  // By process and autograd thread.
  std::map<Key<2>, Capture> capturing_;          // By process and thread.
  std::multimap<Key<2>, Capture> captures_;      // By process and number of kernels.
  KeyMap<2, const Capture*> replayed_;           // By the launch's process and correlation.
};

}  // namespace wg::import
