// The server's end of an upload. A part is checked, then written and flushed, then noted in the
// database, and only then acknowledged. So after a crash the database's length is never past the
// file's, and what lies beyond it is cut off.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/trace.h"
#include "team/locks.h"
#include "team/options.h"
#include "team/protocol.h"
#include "team/storage/data_folder.h"

namespace wg::team {

struct UploadRequest {
  int64_t project = 0;
  int64_t user = 0;
  std::string fingerprint;
  std::string file_name;
  std::string folder;
  std::string name;
  std::vector<std::string> tags;
  std::optional<int64_t> bytes;         // Unless the file is still growing.
  std::optional<int64_t> source_bytes;  // Of the file whose masked import this is.
};

struct FinishRequest {
  Prefix whole;
  bool keep_arguments = false;
  std::optional<Prefix> source;  // The file of which the client sent the masked import.
};

// Whether Append takes more of this row's file although it is completed.
bool CanReopen(const Row& trace);

// Any thread may call it. Refusals are HttpErrors.
class Uploads {
 public:
  // Mends what a crash left.
  Uploads(DataFolder& folder, const Options& options);

  // The id of the trace that the request would continue. The client has to check that it is its
  // own.
  std::optional<std::string> Find(const UploadRequest& request);
  // Throws unless the project and the disk can take `more` on top of an upload's `held` bytes.
  void CheckRoom(int64_t project, int64_t held, int64_t more);
  // Find, or else a new upload.
  std::string Begin(const UploadRequest& request);

  // Whether the trace begins with `copy`. Its file must be on the local disk.
  bool Contains(const Row& trace, Prefix copy);

  // A .wg file with no end takes more even after it was completed: it may have been a copy of a
  // recording that went on.
  // These two return false if the upload does not stand where the client thinks.
  bool Append(const std::string& id, uint64_t offset, std::string_view part, uint64_t checksum);
  bool Finish(const std::string& id, const FinishRequest& request);

  // Each of these does one piece of background work, and returns false if there was none.
  // Opens a finished upload, converts it if need be, and completes or fails it.
  bool CheckNext();
  bool DescribeNextLive();
  bool IndexNext();
  // For traces from before the server noted whether each is whole.
  bool ReviewNext();

  // Returns early if it leaves the state `processing`.
  void AwaitCheck(const std::string& id, std::chrono::milliseconds patience);

 private:
  void Recover();
  Row Current(const std::string& id);
  Hold Reserve(int64_t project, int64_t held, int64_t more);
  void Check(const Row& row);
  void KeepUnread(const Row& row, const std::string& problem);
  void KeepOnlyImport(const std::string& id, const store::Trace& trace);
  void Fail(const std::string& id, const std::string& problem);

  DataFolder& folder_;
  Database& database_;
  const Options& options_;
  Claims claims_;
  std::recursive_mutex reserved_mutex_;
  std::map<int64_t, int64_t> reserved_bytes_;  // By project: being written, and not yet counted.
  std::mutex checked_mutex_;
  std::condition_variable checked_;
};

}  // namespace wg::team
