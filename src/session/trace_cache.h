#pragma once

#include <memory>
#include <string>

#include "session/session.h"

namespace wg::session {

// Keeps the traces that were last used open, with their indexes. Any thread may call it.
class TraceCache {
 public:
  TraceCache(size_t most, CacheFolder folder) : sessions_(most), folder_(std::move(folder)) {}

  // Returns at once: the file opens in the background.
  std::shared_ptr<Session> Get(const std::string& path) {
    return sessions_.Get(path, path, folder_);
  }

  // For a file that was deleted. What was derived from it is deleted too.
  void Forget(const std::string& path) {
    sessions_.Forget(path);
    if (const auto entry = folder_.EntryFor(path)) entry->RemoveAll();
  }

  // For a job on the session `spared`, which keeps its trace and its index.
  void FreeMemory(const void* spared) {
    for (const auto& session : sessions_.All()) {
      session.get() == spared ? session->ForgetResults() : session->Unload();
    }
  }

 private:
  RecentlyUsed<Session> sessions_;
  CacheFolder folder_;
};

}  // namespace wg::session
