// Uploads a trace while it is being recorded, from a process of its own: whatever the network
// does, the job and its exit status are out of reach.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "os/launch/side_process.h"
#include "team/client/uploader.h"

namespace wg::team::client {

struct FollowOptions {
  Destination destination;
  Labels labels;
  std::string path;
  bool live = true;  // False for a trace that is replaced again and again until the end.
  // These run in the other process, while the job does: once the trace has a page; when the server
  // first fails to answer; and when it refuses the upload.
  std::function<void(const std::string& page)> on_page;
  std::function<void(std::string_view reason)> on_unavailable;
  std::function<void(std::string_view reason)> on_refusal;
};

class Follower {
 public:
  struct Outcome {
    bool sent = false;
    std::string text;  // The trace's page if it was sent, else the reason.
  };

  // Never throws. This process must have no other threads. If it dies without calling Finish, the
  // file counts as whole once the processes that it has forked since are gone too. A live upload
  // follows `file`, since the path may still lead to an older trace, or later to none.
  Follower(const FollowOptions& options, const os::File& file);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  // Without Finish, it calls the upload off.
  ~Follower();

  pid_t pid() const { return process_.pid; }

  // Says that the trace is whole and at `path`, and waits at most `wait_ns` for the rest to be
  // sent. A blocked SIGHUP, SIGINT or SIGTERM ends the wait.
  Outcome Finish(const std::string& path, int64_t wait_ns);

 private:
  os::SideProcess process_;
  std::shared_ptr<std::atomic<int64_t>> asked_ns_;  // When the request under way began, or 0.
  std::string failure_;
  bool finished_ = false;
};

}  // namespace wg::team::client
