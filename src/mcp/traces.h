// The traces that an agent may read: what lies under the server's paths at the time of a call. A
// name only chooses among those files and is never opened itself, so it cannot lead elsewhere.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/table/table.h"
#include "import/paths.h"
#include "session/recently_used.h"
#include "session/snapshot.h"

namespace wg::mcp {

// For one thread at a time.
class Traces {
 public:
  // With no paths, the traces in the working folder, but not below it. A path need not exist yet.
  // Throws a UsageError for one that can be read only once, such as a pipe.
  Traces(std::vector<std::string> paths, session::CacheFolder cache);

  // The newest first.
  analysis::Table List();

  // `name` is a trace, or else a folder or a pattern whose traces are merged. It may be empty if
  // there is only one trace. Adds to `notes` what a merge leaves out. Throws an Error.
  session::Snapshot::Pointer Open(const std::string& name, std::vector<std::string>& notes);

 private:
  using Files = std::vector<import::FoundFile>;

  struct Opened {
    std::vector<os::FileStamp> stamps;
    session::Snapshot::Pointer snapshot;
  };

  Files AllFiles() const;
  // Those of `files` that are traces and may be read.
  std::vector<std::string> TracesAmong(const Files& files, std::vector<std::string>& notes);
  bool HoldsTrace(const std::string& path);
  std::vector<std::string> Choose(const std::string& name, std::vector<std::string>& notes);

  std::vector<std::string> paths_;
  session::CacheFolder cache_;
  std::map<std::string, std::pair<os::FileStamp, bool>> examined_;
  session::RecentlyUsed<Opened> opened_{3};
};

}  // namespace wg::mcp
