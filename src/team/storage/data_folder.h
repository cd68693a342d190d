// The folder that holds all of a server's state:
//   warpglass.db      accounts and the catalogue
//   traces/ID.sent    a trace, byte for byte as it was uploaded
//   traces/ID.wg      the same converted, if it came in another format
//                     (alone, if the upload held a command line)
//   cache/            what was derived from traces, which can be deleted at any time
//   tmp/              scratch files
#pragma once

#include <cstdint>
#include <string>

#include "os/durable_file.h"
#include "team/storage/database.h"

namespace wg::team {

class DataFolder {
 public:
  enum class IfMissing { kRefuse, kCreate };

  // Brings the database up to date. Several processes may have the folder open.
  DataFolder(const std::string& path, IfMissing if_missing);

  // Throws if another server has the folder. Empties tmp/.
  void Occupy();

  Database& database() { return database_; }
  std::string ScratchPath() const { return path_ + "/tmp"; }
  std::string CachePath() const { return path_ + "/cache"; }
  std::string SentPath(const std::string& id) const { return path_ + "/traces/" + id + ".sent"; }
  std::string ConvertedPath(const std::string& id) const { return path_ + "/traces/" + id + ".wg"; }
  // For a row of `traces`: the file that its `bytes` and `checksum` describe, and its .wg file.
  std::string KeptPath(const Row& trace) const;
  std::string TracePath(const Row& trace) const;

  uint64_t FreeBytes() const;
  void RemoveFiles(const std::string& id) const;

 private:
  std::string path_;
  Database database_;
  os::Descriptor lock_;
};

// Takes the result of a function of os/durable_file.h. Throws a 507 if the disk is full, and a 500
// for any other failure.
void CheckStored(int error);

}  // namespace wg::team
