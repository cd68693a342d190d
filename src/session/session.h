// A trace that stays open, as the dashboard needs it: opened and indexed in the background, and
// again when its file changes. What a request has been given never changes under it.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "analysis/timeline/search.h"
#include "base/memory_budget.h"
#include "session/kept_index.h"
#include "session/recently_used.h"
#include "session/snapshot.h"

namespace wg::session {

struct IndexedTrace {
  // As analysis::timeline::Matches finds them. `key` is the same for the same search.
  std::shared_ptr<const analysis::timeline::Matches> Search(
      const std::string& key, const std::function<bool(std::string_view)>& name_matches,
      const std::vector<analysis::timeline::EventKind>& kinds,
      const std::vector<std::string>& causes) const;

  Snapshot::Pointer snapshot;
  analysis::timeline::Timeline timeline;
  int64_t revision = 0;
  int64_t run = 0;  // Stays while the file grows, and changes when another trace takes its place.
  mutable RecentlyUsed<SharedResult<analysis::timeline::Matches>> searches{2};
};

class Session {
 public:
  using Open = std::function<Snapshot::Pointer(const import::Progress&)>;

  // Follows the file, of any supported kind, as it grows or is replaced.
  Session(std::string path, CacheFolder cache);
  // Opens a trace once.
  explicit Session(Open open);
  ~Session();

  // The file as it is now. Throws the Error that kept it from opening.
  Snapshot::Pointer Current();
  // The latest index, once it has at least that stage. It may lag behind a file that grows, but is
  // never of one that was replaced. Throws too. After reading one has thrown a BrokenIndex, this
  // gives a new one.
  std::shared_ptr<const IndexedTrace> Indexed(analysis::timeline::Stage stage);

  struct Status {
    std::shared_ptr<const IndexedTrace> indexed;  // Null while it opens, or if that failed.
    std::string error;
    double progress;  // Of opening, and then of the stage that is being built. Negative if unknown.
  };
  // Gives work that is under way so long to end.
  Status StatusAfter(std::chrono::milliseconds patience);

  // Runs `work` as a job of base/memory_budget.h. Once it has been over the budget, later work with
  // the same `key` is refused at once.
  void Run(const std::string& key, const std::function<void()>& work);
  // These free memory. What they drop is made again when it is next needed.
  void ForgetResults();
  void Unload();

 private:
  bool IsUnloaded() const { return !indexed_ && index_error_.empty(); }
  void StartIndexingIfStale();
  void Index();
  void BuildSoundIndex();
  void BuildIndex(const Snapshot::Pointer& snapshot);
  void Publish(const Snapshot::Pointer& snapshot, const analysis::timeline::Timeline& timeline);
  void ReportProgress(double share);

  const std::string path_;
  const CacheFolder cache_;
  std::atomic<bool> closing_ = false;
  std::atomic<double> progress_ = -1;

  RecentlyUsed<SharedResult<OverBudget>> refusals_{64};

  std::mutex open_mutex_;
  Open open_;
  std::optional<os::FileStamp> tried_;
  Snapshot::Pointer current_;
  std::string open_error_;

  KeptIndex kept_index_;  // The indexing thread's.
  int64_t revision_;      // Likewise, as are the next two.
  std::optional<Fingerprint> published_;
  int64_t run_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool indexing_ = false;
  std::optional<os::FileStamp> indexed_stamp_;
  std::chrono::steady_clock::time_point rested_;  // When indexing may start again.
  std::shared_ptr<const IndexedTrace> indexed_;
  std::string index_error_;
};

}  // namespace wg::session
