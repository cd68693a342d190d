// The traces of `warpglass view`: named files, what folders hold now, and what was dropped on the
// page.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "api/trace_api.h"
#include "session/session.h"
#include "session/trace_cache.h"

namespace wg::api {

class LocalTraces : public TraceSource {
 public:
  // With no paths, the traces in the working folder, but not below it. Throws an Error for a named
  // file that cannot be read or is no trace, unless it is `awaited`: a recording is about to take
  // its place.
  explicit LocalTraces(std::vector<std::string> paths, bool awaited = false);

  std::vector<TraceEntry> List(const net::Request& request) override;
  FoundTrace Find(const net::Request& request, const std::string& id) override;

  // For a file that can be read only once. Returns its id.
  std::string Adopt(os::File file, const std::string& name, uint64_t bytes);
  // For a trace that is being recorded, wherever it is. It has one id, even if it is also among the
  // paths.
  std::string Follow(const std::string& path);

 private:
  struct Item {
    TraceEntry entry;
    std::string path;                         // Of a file that is followed.
    std::shared_ptr<session::Session> fixed;  // Otherwise.
    bool listed = true;
  };

  void Rescan();
  size_t PlaceFor(const std::string& path, const std::vector<std::string>& maybe_same);
  bool IsTrace(const std::string& path);
  std::vector<std::string> ListedPaths() const;

  std::vector<std::string> paths_;
  std::vector<std::string> followed_;
  session::TraceCache cache_{3, session::CacheFolder::OfUser()};
  std::mutex mutex_;
  std::vector<Item> items_;  // An id is a place here, from 1.
  std::map<std::string, size_t> places_;
  std::map<std::string, os::FileStamp> other_files_;
  std::vector<std::string> merged_paths_;
  std::shared_ptr<session::Session> merged_;
};

}  // namespace wg::api
