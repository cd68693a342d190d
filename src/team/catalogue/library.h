// The stored traces as the dashboard sees them, and their end: deletion and retention.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/trace_api.h"
#include "session/trace_cache.h"
#include "team/options.h"
#include "team/storage/archive.h"
#include "team/storage/data_folder.h"

namespace wg::team {

class Library final : public api::TraceSource {
 public:
  Library(DataFolder& folder, const Options& options, const os::Alarm& stopping);

  std::vector<api::TraceEntry> List(const net::Request& request) override;
  api::FoundTrace Find(const net::Request& request, const std::string& id) override;

  // Makes sure that the trace's files are on the local disk.
  void Fetch(const Row& trace);
  // Removes the files of traces that have left the database.
  void RemoveDeleted();
  // Deletes the traces, sessions and invitations whose time is up.
  void Expire(int64_t now_ms);

  void FreeCaches(const void* spared) { cache_.FreeMemory(spared); }

  // Null without S3.
  Archive* archive() { return archive_.get(); }

 private:
  DataFolder& folder_;
  Database& database_;
  const Options& options_;
  session::TraceCache cache_{8, session::CacheFolder(folder_.CachePath())};
  std::unique_ptr<Archive> archive_;
};

}  // namespace wg::team
