// Sends one file to a team server. It keeps nothing on disk: the file's own bytes name the upload,
// so any process on any machine can take up where another stopped.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "net/client.h"
#include "os/file.h"
#include "team/fields.h"
#include "team/protocol.h"

namespace wg::team::client {

struct Destination {
  std::string url;  // With no slash at its end.
  std::string key;
  std::string ca_file;
};

struct Labels {
  std::string name;  // Empty leaves it to the server.
  std::vector<std::string> tags;
  std::string folder;  // The server shows it if it has another file of this one's name.
};

// What becomes of the command lines in another tool's trace.
struct CommandHandling {
  bool keep_arguments = false;  // The server is to keep the file as it is.
  // If what is sent is the masked import of a file: all of that file, which then names the upload.
  std::optional<Prefix> source;
};

class Uploader {
 public:
  enum class Stage {
    kBehind,    // There is more to send.
    kCaughtUp,  // With a file that is still growing.
    kSent,      // The server has every byte, and is checking the file.
    kCompleted,
  };

  Uploader(Destination destination, os::File file, Labels labels, CommandHandling commands = {});

  // Makes at most one request. `whole` says that the file ends where it does now.
  // After an Unavailable it may be called again; any other Error is final.
  Stage Step(bool whole);

  // Asks whether the server would take a file from this key, and throws as Step does.
  void CheckAccess();

  // The trace's page; empty until the server has answered.
  std::string page() const;
  // What the server could not do with a trace that it has kept; empty if nothing.
  const std::string& problem() const { return problem_; }
  uint64_t acknowledged_bytes() const { return held_.bytes; }
  bool was_already_there() const { return stage_ == Stage::kCompleted && !sent_any_; }

 private:
  uint64_t Bytes() const { return whole_bytes_ ? *whole_bytes_ : file_.Size(); }
  void Begin(bool whole);
  void Append(uint64_t file_bytes);
  void Finish();
  Fields Call(const std::string& method, const std::string& path, std::string_view type,
              std::string_view body);
  void Adopt(const Fields& state);
  bool AdoptAsEarlierCopy(const Fields& state, uint64_t their_bytes);
  void StartOver();

  Destination destination_;
  os::File file_;
  Labels labels_;
  CommandHandling commands_;
  net::Client client_;
  std::string id_;
  std::string problem_;
  std::optional<uint64_t> whole_bytes_;
  std::optional<Prefix> head_;
  std::optional<Prefix> whole_;  // Worked out only if the server's trace is longer than the file.
  int64_t variant_ = 0;          // Counts other files on the server that begin as this one does.
  Prefix held_;
  Stage stage_ = Stage::kBehind;
  bool sent_any_ = false;
};

// Waits that double up to a limit, with jitter so that a fleet does not come back all at once.
class Backoff {
 public:
  int64_t NextNs();
  void Reset() { failures_ = 0; }

 private:
  int failures_ = 0;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace wg::team::client
