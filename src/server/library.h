// The stored traces as the dashboard sees them, and their end: deletion and retention.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "http/trace_api.h"
#include "http/trace_cache.h"
#include "server/archive.h"
#include "server/data_folder.h"
#include "server/options.h"

namespace wg::server {

class Library final : public http::TraceSource {
 public:
  Library(DataFolder& folder, const Options& options, const std::atomic<bool>& stopping);

  std::vector<http::TraceEntry> List(const http::Request& request) override;
  http::FoundTrace Find(const http::Request& request, const std::string& id) override;

  // Makes sure that the trace's files are on the local disk.
  void Fetch(const Row& trace);
  // Removes the files of traces that have left the database.
  void RemoveDeleted();
  // Deletes the traces, sessions and invitations whose time is up.
  void Expire(int64_t now_ms);

  // Null without S3.
  Archive* archive() { return archive_.get(); }

 private:
  DataFolder& folder_;
  Database& database_;
  const Options& options_;
  http::TraceCache cache_{8};
  std::unique_ptr<Archive> archive_;
};

}  // namespace wg::server
