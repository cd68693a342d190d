#include "session/served_trace.h"

#include <filesystem>

#include "base/error.h"
#include "os/clock.h"
#include "os/thread.h"
#include "session/trace_cache.h"

namespace wg::session {
namespace {

namespace timeline = analysis::timeline;
using Clock = std::chrono::steady_clock;

// Following a recording takes at most a quarter of the time, so that the job keeps its cores.
constexpr int kRestPerWork = 3;

// A trace that is opened anew starts at the wall clock, so that its revisions are not taken for
// those of an earlier opening.
int64_t FirstRevision() { return os::WallNs() / os::kMillisecondNs; }

}  // namespace

FileStamp FileStamp::Of(const std::string& path) {
  std::error_code no_size, no_time;
  const uint64_t bytes = std::filesystem::file_size(path, no_size);
  const auto modified = std::filesystem::last_write_time(path, no_time);
  if (no_size || no_time) return {};
  return {bytes,
          std::chrono::nanoseconds(std::chrono::file_clock::to_sys(modified).time_since_epoch())
              .count()};
}

ServedTrace::ServedTrace(const std::string& path)
    : ServedTrace(
          [path](const import::Progress& progress) {
            return import::OpenFile(os::File::OpenForReading(path), progress);
          },
          path) {}

ServedTrace::ServedTrace(Open open, std::string followed_path)
    : path_(std::move(followed_path)), open_(std::move(open)) {
  const std::lock_guard lock(mutex_);
  StartIndexingIfStale();
}

ServedTrace::~ServedTrace() {
  closing_ = true;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !indexing_; });
}

std::shared_ptr<const OpenedTrace> ServedTrace::Opened() {
  const std::lock_guard lock(open_mutex_);
  const FileStamp stamp = FileStamp::Of(path_);
  const bool deleted = opened_ && stamp == FileStamp{};  // What is open stays readable.
  if (tried_ != stamp && !deleted) {
    tried_ = stamp;
    opened_.reset();
    try {
      store::Trace trace = open_([this](const std::string&, double fraction) {
        progress_ = fraction;
        if (closing_) throw Error("the trace was closed.");
      });
      opened_.reset(new OpenedTrace{std::move(trace), stamp});
    } catch (const std::exception& error) {
      open_error_ = error.what();
    }
    if (path_.empty()) open_ = nullptr;  // It may hold a large temporary file.
  }
  if (!opened_) throw Error("{}", open_error_);
  return opened_;
}

void ServedTrace::StartIndexingIfStale() {
  if (indexing_ || Clock::now() < rested_) return;
  const FileStamp stamp = FileStamp::Of(path_);
  if (indexed_stamp_ == stamp || (indexed_ && stamp == FileStamp{})) return;
  indexing_ = os::StartBackgroundThread("wg-index", [this] { Index(); });
  if (!indexing_) throw Error("cannot start a thread to open the trace.");
  indexed_stamp_ = stamp;
}

void ServedTrace::Index() {
  const Clock::time_point start = Clock::now();
  const timeline::BuildOptions options{.check = [this] {
    if (closing_) throw Error("the trace was closed.");
  }};
  std::string failure;
  try {
    const std::shared_ptr<const OpenedTrace> opened = Opened();
    timeline::Timeline index(opened->trace);
    // Tracks that are on screen should not vanish while their successors are built.
    const bool in_steps = !indexed_;
    if (in_steps) Publish(opened, index, 0);
    for (size_t stage = 0; stage < timeline::kStageNames.size(); ++stage) {
      options.check();
      try {
        index.AddStage(static_cast<timeline::Stage>(stage), options);
      } catch (const std::exception& error) {
        index.notes.push_back(fmt::format("the {} tracks are missing: {}",
                                          timeline::kStageNames[stage], error.what()));
      }
      if (in_steps || stage + 1 == timeline::kStageNames.size()) Publish(opened, index, stage + 1);
    }
  } catch (const std::exception& error) {
    failure = error.what();
  }
  const std::lock_guard lock(mutex_);
  if (!failure.empty()) indexed_.reset();
  index_error_ = failure;
  rested_ = Clock::now() + kRestPerWork * (Clock::now() - start);
  indexing_ = false;
  changed_.notify_all();
}

void ServedTrace::Publish(const std::shared_ptr<const OpenedTrace>& opened,
                          const timeline::Timeline& timeline, size_t stages) {
  const int64_t revision = indexed_ ? indexed_->revision + 1 : FirstRevision();
  std::shared_ptr<const IndexedTrace> indexed(new IndexedTrace{opened, timeline, stages, revision});
  const std::lock_guard lock(mutex_);
  indexed_.swap(indexed);
  changed_.notify_all();
}

std::shared_ptr<const IndexedTrace> ServedTrace::Indexed(timeline::Stage stage) {
  std::unique_lock lock(mutex_);
  StartIndexingIfStale();
  changed_.wait(lock, [&] {
    return !indexing_ || (indexed_ && indexed_->stages > static_cast<size_t>(stage));
  });
  if (!indexed_) throw Error("{}", index_error_);
  return indexed_;
}

ServedTrace::Status ServedTrace::StatusAfter(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  StartIndexingIfStale();
  changed_.wait_for(lock, patience, [&] { return !indexing_; });
  return {indexed_, indexing_ ? "" : index_error_, progress_};
}

std::shared_ptr<ServedTrace> TraceCache::Get(const std::string& path) {
  std::shared_ptr<ServedTrace> evicted;  // Closing it may take a while, so not under the lock.
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(traces_, path, [](const auto& one) { return one.first; });
  if (found != traces_.end()) {
    traces_.splice(traces_.begin(), traces_, found);
  } else {
    traces_.emplace_front(path, std::make_shared<ServedTrace>(path));
  }
  std::shared_ptr<ServedTrace> wanted = traces_.front().second;
  if (traces_.size() > most_) {
    evicted = std::move(traces_.back().second);
    traces_.pop_back();
  }
  return wanted;
}

void TraceCache::Forget(const std::string& path) {
  std::shared_ptr<ServedTrace> evicted;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(traces_, path, [](const auto& one) { return one.first; });
  if (found == traces_.end()) return;
  evicted = std::move(found->second);
  traces_.erase(found);
}

}  // namespace wg::session
