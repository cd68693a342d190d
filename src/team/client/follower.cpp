#include "team/client/follower.h"

#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "os/shared_with_forks.h"

namespace wg::team::client {
namespace {

// Each part costs the server two flushes of its disk, so a fleet should not send them faster.
constexpr int64_t kPeriodNs = os::kSecondNs;
constexpr int64_t kFirstPeriodNs = 50 * os::kMillisecondNs;
constexpr unsigned kOrphanSeconds = 30;
constexpr char kSent = '+';
constexpr char kNotSent = '-';

class Following {
 public:
  Following(const FollowOptions& options, const os::MessageLink& link,
            std::atomic<int64_t>& asked_ns)
      : options_(options), link_(link), asked_ns_(asked_ns), path_(options.path) {}

  std::string Run(const os::File& file) {
    if (!options_.live) CheckAccess(file);
    while (!options_.live && !whole_) Pause(kPeriodNs);
    Uploader uploader(options_.destination,
                      options_.live ? file.Duplicate() : os::File::OpenForReading(path_),
                      options_.labels);
    Backoff backoff;
    bool announced = false;
    bool told_unavailable = false;
    for (int last_tries = 2;;) {
      try {
        asked_ns_ = os::NowNs();
        const Uploader::Stage stage = uploader.Step(whole_);
        backoff.Reset();
        if (stage >= Uploader::Stage::kSent) return uploader.page();
        if (!announced && !whole_ && !uploader.page().empty()) {
          announced = true;
          options_.on_page(uploader.page());
        }
        Pause(stage == Uploader::Stage::kBehind ? 0 : announced ? kPeriodNs : kFirstPeriodNs);
      } catch (const net::Unavailable& error) {
        // Nobody should wait for a server that is down.
        if (whole_ && --last_tries == 0) throw;
        if (!whole_ && !std::exchange(told_unavailable, true))
          options_.on_unavailable(error.what());
        Pause(backoff.NextNs());
      } catch (const Error& error) {
        if (!whole_) options_.on_refusal(error.what());
        throw;
      }
    }
  }

 private:
  // For a trace that is sent only at the end, which may be days away.
  void CheckAccess(const os::File& file) {
    try {
      asked_ns_ = os::NowNs();
      Uploader(options_.destination, file.Duplicate(), options_.labels).CheckAccess();
    } catch (const net::Unavailable& error) {
      options_.on_unavailable(error.what());
    } catch (const Error& error) {
      options_.on_refusal(error.what());
    }
  }

  // Ends early when the file becomes whole.
  void Pause(int64_t wait_ns) {
    asked_ns_ = 0;
    if (whole_ || !link_.Await(wait_ns)) return;
    whole_ = true;
    os::LetGoOfStandardError();
    if (std::string path = link_.Receive(); !path.empty()) {
      path_ = std::move(path);
    } else {
      os::DieAfter(kOrphanSeconds);  // Our parent was killed.
    }
  }

  const FollowOptions& options_;
  const os::MessageLink& link_;
  std::atomic<int64_t>& asked_ns_;
  std::string path_;
  bool whole_ = false;
};

}  // namespace

Follower::Follower(const FollowOptions& options, const os::File& file)
    : asked_ns_(os::MakeSharedWithForks<std::atomic<int64_t>>()) {
  const auto follow = [&](const os::MessageLink& parent) {
    try {
      parent.Send(kSent + Following(options, parent, *asked_ns_).Run(file));
    } catch (const std::exception& error) {
      parent.Send(kNotSent + std::string(error.what()));
    }
  };
  try {
    if (!asked_ns_) throw Error("there is no memory for the uploader.");
    process_ = os::StartSideProcess("wg-uploader", file, follow);
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

Follower::~Follower() {
  if (!finished_) process_.Kill();
}

Follower::Outcome Follower::Finish(const std::string& path, int64_t wait_ns) {
  finished_ = true;
  if (!failure_.empty()) return {false, failure_};
  process_.link.Send(path);
  // A server that has kept a request waiting has already had some of its time.
  const int64_t asked_ns = *asked_ns_;
  if (asked_ns != 0) wait_ns = std::max<int64_t>(0, wait_ns - (os::NowNs() - asked_ns));
  if (!process_.link.AwaitUnlessStopped(wait_ns)) {
    process_.Kill();
    return {false, "the server has not taken all of it yet."};
  }
  const std::string outcome = process_.link.Receive();
  if (outcome.empty()) return {false, "the uploader was killed."};
  return {outcome[0] == kSent, outcome.substr(1)};
}

}  // namespace wg::team::client
