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
    const std::vector<analysis::timeline::EventKind>& kinds,
    const std::vector<std::string>& causes) const {
  const auto shared = searches.Get(key);
  const std::lock_guard lock(shared->mutex);
  if (!shared->result) {
    shared->result =
        std::make_shared<analysis::timeline::Matches>(timeline, name_matches, kinds, causes);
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
    } catch (const std::bad_alloc&) {
      tried_.reset();  // There may be more memory next time.
      throw;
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
  // Tables are made from the file as it is now, and the timeline must not show another run.
  if (indexed_ && indexed_->snapshot->IsReplacedAt(path_)) {
    indexed_.reset();
    rested_ = {};
  }
  if (indexing_) return;
  const os::FileStamp stamp = os::FileStamp::Of(path_);
  if (IsUnloaded() || (indexed_ && indexed_->timeline.index().pieces->broken())) {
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
  const Clock::time_point start = Clock::now();
  std::string failure;
  bool too_large = false;
  try {
    RunJob([this] { BuildSoundIndex(); }, {.spared = this, .cancelled = &closing_});
  } catch (const std::exception& error) {
    failure = error.what();
    too_large = dynamic_cast<const OverBudget*>(&error) != nullptr;
  }
  const std::lock_guard lock(mutex_);
  if (!failure.empty()) indexed_.reset();
  index_error_ = failure;
  rested_ = Clock::now() + kRestPerWork * (Clock::now() - start);
  if (too_large) rested_ = Clock::time_point::max();  // It would be no smaller for having grown.
  indexing_ = false;
  changed_.notify_all();
}

// A kept index may be damaged, and the disk that takes its successor may be full.
void Session::BuildSoundIndex() {
  for (int attempts_left = 3;;) {
    try {
      return BuildIndex(Current());
    } catch (const analysis::timeline::BrokenIndex&) {
      if (--attempts_left == 0) throw;
    } catch (const std::bad_alloc&) {
      // It may have been left halfway, and other jobs need its memory meanwhile.
      kept_index_ = {};
      const std::lock_guard lock(mutex_);
      indexed_.reset();
      throw;
    }
  }
}

void Session::BuildIndex(const Snapshot::Pointer& snapshot) {
  Timeline timeline = kept_index_.Resume(*snapshot);
  // Tracks that are on screen should not vanish while their successors are built.
  std::unique_lock lock(mutex_);
  const bool in_steps = !indexed_ || indexed_->timeline.pending();
  lock.unlock();
  while (timeline.pending()) {
    ReportProgress(0);
    if (in_steps) Publish(snapshot, timeline);
    timeline.BuildNextStage({.progress = [this](double share) { ReportProgress(share); }});
    if (in_steps || !timeline.pending()) kept_index_.Keep(timeline, *snapshot);
  }
  Publish(snapshot, timeline);
}

void Session::Publish(const Snapshot::Pointer& snapshot, const Timeline& timeline) {
  if (!published_ || !published_->IsStartOf(snapshot->trace())) run_ = snapshot->stamp().changed_ns;
  published_ = snapshot->fingerprint();
  std::shared_ptr<const IndexedTrace> indexed(
      new IndexedTrace{snapshot, timeline, revision_++, run_});
  const std::lock_guard lock(mutex_);
  indexed_.swap(indexed);
  changed_.notify_all();
}

std::shared_ptr<const IndexedTrace> Session::Indexed(analysis::timeline::Stage stage) {
  std::unique_lock lock(mutex_);
  StartIndexingIfStale();
  while (indexing_ &&
         !(indexed_ && indexed_->timeline.ready_stages() > static_cast<size_t>(stage))) {
    const StepAside aside;
    changed_.wait(lock);
    if (IsUnloaded()) StartIndexingIfStale();
  }
  if (!indexed_) throw Error("{}", index_error_);
  return indexed_;
}

Session::Status Session::StatusAfter(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  StartIndexingIfStale();
  changed_.wait_for(lock, patience, [&] { return !indexing_; });
  return {indexed_, indexing_ ? "" : index_error_, progress_};
}

void Session::Run(const std::string& key, const std::function<void()>& work) {
  const auto refusal = refusals_.Get(key);
  const auto unless_refused = [&] {
    if (const std::lock_guard lock(refusal->mutex); refusal->result)
      throw OverBudget(*refusal->result);
    work();
  };
  try {
    RunJob(unless_refused, {.spared = this});
  } catch (const OverBudget& error) {
    const std::lock_guard lock(refusal->mutex);
    refusal->result = std::make_shared<OverBudget>(error);
    throw;
  }
}

void Session::ForgetResults() {
  if (const std::lock_guard lock(open_mutex_); current_) current_->ForgetResults();
  if (const std::lock_guard lock(mutex_); indexed_) indexed_->searches.Clear();
}

void Session::Unload() {
  if (path_.empty()) return ForgetResults();  // It could not be opened again.
  if (const std::lock_guard lock(open_mutex_); current_) {
    current_.reset();
    tried_.reset();
  }
  const std::lock_guard lock(mutex_);
  indexed_.reset();
  if (!indexing_) kept_index_ = {};
}

}  // namespace wg::session
