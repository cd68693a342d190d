#include "session/session.h"

#include "base/error.h"
#include "os/clock.h"
#include "os/thread.h"

namespace wg::session {
namespace {

using analysis::timeline::Timeline;
using Clock = std::chrono::steady_clock;

// Following a recording takes at most a quarter of the time, so that the job keeps its cores.
constexpr int kRestPerWork = 3;

// A trace that is opened anew starts at the wall clock, so that its revisions are not taken for
// those of an earlier opening.
int64_t FirstRevision() { return os::WallNs() / os::kMillisecondNs; }

}  // namespace

std::shared_ptr<const analysis::timeline::Matches> IndexedTrace::Search(
    const std::string& key, const std::function<bool(std::string_view)>& name_matches,
    const std::vector<analysis::timeline::EventKind>& kinds) const {
  const auto shared = searches.Get(key);
  const std::lock_guard lock(shared->mutex);
  if (!shared->result) {
    shared->result = std::make_shared<analysis::timeline::Matches>(timeline, name_matches, kinds);
  }
  return shared->result;
}

Session::Session(std::string path, CacheFolder cache)
    : path_(std::move(path)),
      cache_(std::move(cache)),
      open_([this](const import::Progress& progress) {
        return Snapshot::OfFile(path_, cache_, progress, current_.get());
      }),
      revision_(FirstRevision()) {
  const std::lock_guard lock(mutex_);
  StartIndexingIfStale();
}

Session::Session(Open open) : open_(std::move(open)), revision_(FirstRevision()) {
  const std::lock_guard lock(mutex_);
  StartIndexingIfStale();
}

Session::~Session() {
  closing_ = true;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !indexing_; });
}

void Session::ReportProgress(double share) {
  progress_.store(share, std::memory_order_relaxed);
  if (closing_) throw Error("the trace was closed.");
}

Snapshot::Pointer Session::Current() {
  const std::lock_guard lock(open_mutex_);
  const os::FileStamp stamp = os::FileStamp::Of(path_);
  const bool deleted = current_ && stamp == os::FileStamp{};  // What is open stays readable.
  if (tried_ != stamp && !deleted) {
    tried_ = stamp;
    try {
      current_ = open_([this](const std::string&, double share) { ReportProgress(share); });
    } catch (const std::exception& error) {
      current_.reset();
      open_error_ = error.what();
    }
    if (path_.empty()) open_ = nullptr;  // It may hold a large temporary file.
  }
  if (!current_) throw Error("{}", open_error_);
  return current_;
}

void Session::StartIndexingIfStale() {
  if (indexing_) return;
  const os::FileStamp stamp = os::FileStamp::Of(path_);
  if (indexed_ && indexed_->timeline.index().pieces->broken()) {
    indexed_.reset();
  } else if (Clock::now() < rested_ || indexed_stamp_ == stamp ||
             (indexed_ && stamp == os::FileStamp{})) {
    return;
  }
  indexing_ = os::StartBackgroundThread("wg-index", [this] { Index(); });
  if (!indexing_) throw Error("cannot start a thread to open the trace.");
  indexed_stamp_ = stamp;
}

void Session::Index() {
  // A kept index may be damaged, and the disk that takes its successor may be full.
  constexpr int kAttempts = 3;
  const Clock::time_point start = Clock::now();
  std::string failure;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    try {
      BuildIndex(Current());
      failure.clear();
    } catch (const analysis::timeline::BrokenIndex& error) {
      failure = error.what();
      continue;
    } catch (const std::exception& error) {
      failure = error.what();
    }
    break;
  }
  const std::lock_guard lock(mutex_);
  if (!failure.empty()) indexed_.reset();
  index_error_ = failure;
  rested_ = Clock::now() + kRestPerWork * (Clock::now() - start);
  indexing_ = false;
  changed_.notify_all();
}

void Session::BuildIndex(const Snapshot::Pointer& snapshot) {
  Timeline timeline = kept_index_.Resume(*snapshot);
  // Tracks that are on screen should not vanish while their successors are built.
  const bool in_steps = !indexed_ || indexed_->timeline.pending();
  while (timeline.pending()) {
    ReportProgress(0);
    if (in_steps) Publish(snapshot, timeline);
    timeline.BuildNextStage({.progress = [this](double share) { ReportProgress(share); }});
    if (in_steps || !timeline.pending()) kept_index_.Keep(timeline, *snapshot);
  }
  Publish(snapshot, timeline);
}

void Session::Publish(const Snapshot::Pointer& snapshot, const Timeline& timeline) {
  std::shared_ptr<const IndexedTrace> indexed(new IndexedTrace{snapshot, timeline, revision_++});
  const std::lock_guard lock(mutex_);
  indexed_.swap(indexed);
  changed_.notify_all();
}

std::shared_ptr<const IndexedTrace> Session::Indexed(analysis::timeline::Stage stage) {
  std::unique_lock lock(mutex_);
  StartIndexingIfStale();
  changed_.wait(lock, [&] {
    return !indexing_ || (indexed_ && indexed_->timeline.ready_stages() > static_cast<size_t>(stage));
  });
  if (!indexed_) throw Error("{}", index_error_);
  return indexed_;
}

Session::Status Session::StatusAfter(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  StartIndexingIfStale();
  changed_.wait_for(lock, patience, [&] { return !indexing_; });
  return {indexed_, indexing_ ? "" : index_error_, progress_};
}

}  // namespace wg::session
