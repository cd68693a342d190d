// The options that `upload` and `trace --upload` share.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "record/config.h"
#include "team/client/follower.h"

namespace wg::cli {

// The server comes from these options or the environment. The key comes from the environment or a
// file, and never from the command line, which every user of the machine can read.
class DestinationOptions {
 public:
  // Declares them. `url_option` is the name of the one for the server's URL.
  DestinationOptions(Arguments& arguments, const std::string& url_option);

  // After parsing. Throws a UsageError.
  team::client::Destination Resolve() const;
  const std::vector<std::string>& tags() const { return tags_; }
  // The options that were given, as `warpglass upload` takes them.
  std::vector<std::string> AsWords() const;

 private:
  std::string url_;
  std::string key_file_;
  std::vector<std::string> tags_;
};

class LiveUpload {
 public:
  // Declares the options.
  explicit LiveUpload(Arguments& arguments);

  // After parsing, and before the job starts. Throws a UsageError.
  void Resolve(const record::RecordConfig& config, const std::string& path);
  // These two do nothing without --upload, and never throw.
  // Start returns the uploader's process, or 0.
  pid_t Start(const os::File& trace);
  // `path` is where the trace ended up, or empty if there is none.
  void Finish(const std::string& path);

 private:
  bool wanted_ = false;
  int64_t wait_ns_ = 2 * os::kSecondNs;
  DestinationOptions destination_;
  team::client::FollowOptions options_;
  bool quiet_ = false;
  std::unique_ptr<team::client::Follower> follower_;
};

// Without a slash at its end. Throws a UsageError unless it is an HTTP or HTTPS URL.
std::string CheckedUrl(std::string url);

}  // namespace wg::cli
