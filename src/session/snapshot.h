// A trace as it was at one moment, and the one way in for every front end: the terminal, the
// dashboard's routes, the exported page and SQL's views all call Query.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "import/import.h"
#include "os/file_stamp.h"
#include "session/cache_folder.h"
#include "session/kept_results.h"
#include "session/request.h"
#include "store/trace.h"

namespace wg::session {

// Stands for a trace's first chunks, whose headers hold the checksums of all else.
struct Fingerprint {
  static Fingerprint Of(const store::Trace& trace);
  bool IsStartOf(const store::Trace& trace) const;

  uint64_t chunks = 0;
  uint64_t hash = 0;
};

// Any number of threads may use one.
class Snapshot : public std::enable_shared_from_this<Snapshot> {
 public:
  using Pointer = std::shared_ptr<const Snapshot>;

  // A file of any supported kind. The chunks of a .wg file that `earlier` or the cache has listed
  // are not read again, if the file is the same or has only grown.
  static Pointer OfFile(const std::string& path, const CacheFolder& cache,
                        const import::Progress& progress = {}, const Snapshot* earlier = nullptr);
  // What a user named: files, pipes and folders, merged if there are several.
  static Pointer OfPaths(const std::vector<std::string>& paths, const CacheFolder& cache,
                         const import::Progress& progress = {},
                         const import::OpenOptions& options = {});
  // Nothing of it goes to a cache folder.
  static Pointer Of(store::Trace trace) { return std::make_shared<Snapshot>(std::move(trace)); }

  explicit Snapshot(store::Trace trace, os::FileStamp stamp = {},
                    std::optional<CacheEntry> cache_entry = {});

  // Throws a UsageError for a request that makes no sense, and an Error if the trace cannot answer.
  Answer Query(const Request& request) const;

  // Whether its file now holds something else, and not the same or more. It reads little.
  bool IsReplacedAt(const std::string& path) const;

  void ForgetResults() const { results_.Forget(); }

  const store::Trace& trace() const { return trace_; }
  // Of the file that it was opened or imported from, if that was one.
  const os::FileStamp& stamp() const { return stamp_; }
  const std::optional<CacheEntry>& cache_entry() const { return cache_entry_; }
  const Fingerprint& fingerprint() const { return fingerprint_; }

 private:
  Answer Compute(const Request& request) const;

  store::Trace trace_;
  os::FileStamp stamp_;
  std::optional<CacheEntry> cache_entry_;
  Fingerprint fingerprint_;
  mutable KeptResults results_;
};

}  // namespace wg::session
