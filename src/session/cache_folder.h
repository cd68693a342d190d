// Where data that was derived from traces is kept between runs: a folder for each trace file. All
// of it can be built again, so a file that is missing, damaged, from another build of Warpglass or
// impossible to write is no error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "os/file.h"

namespace wg::session {

uint64_t HashOf(std::string_view bytes);

class CacheEntry;

class CacheFolder {
 public:
  // One that keeps nothing.
  CacheFolder() = default;
  // It holds at most $WARPGLASS_CACHE_GIB. Throws an Error if that is no number.
  explicit CacheFolder(std::filesystem::path root);
  CacheFolder(std::filesystem::path root, uint64_t most_bytes)
      : root_(std::move(root)), most_bytes_(most_bytes) {}
  // $WARPGLASS_CACHE_DIR, or else `warpglass` in the user's cache folder.
  static CacheFolder OfUser();

  // Nothing if it keeps nothing.
  std::optional<CacheEntry> EntryFor(const std::string& trace_path) const;

 private:
  friend class CacheEntry;

  std::filesystem::path root_;
  uint64_t most_bytes_ = 0;
};

class CacheEntry {
 public:
  // Whole files, which are replaced in one step. Write returns whether it did.
  std::optional<std::string> Read(std::string_view name) const;
  bool Write(std::string_view name, std::string_view bytes) const;

  // A file that grows. Whoever appends to it holds its lock, and first makes room.
  std::optional<os::File> OpenForAppending(std::string_view name) const;

  // Whether so many more bytes fit, both in the cache's limit and in half of what the disk has
  // free. For that it removes other entries: those of deleted traces, and then the least recent.
  bool MakeRoom(uint64_t bytes) const;

  void Remove(std::string_view name) const;
  void RemoveAll() const;

 private:
  friend class CacheFolder;

  CacheEntry(CacheFolder cache, std::string trace_path);
  bool Create() const;

  CacheFolder cache_;
  std::string trace_path_;
  std::filesystem::path folder_;
};

}  // namespace wg::session
