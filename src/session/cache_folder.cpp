#include "session/cache_folder.h"

#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "os/file_stamp.h"
#include "os/staged_file.h"
#include "os/variable.h"

namespace wg::session {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultGib = 20;
// Each entry has a symbolic link of this name to its trace. A folder without one is not ours.
constexpr const char* kTraceLink = "cached-trace";

uint64_t LimitInEnvironment() {
  const std::string text = os::Variable("WARPGLASS_CACHE_GIB");
  double gib = kDefaultGib;
  const char* const end = text.data() + text.size();
  if (!text.empty() && (std::from_chars(text.data(), end, gib).ptr != end || !(gib >= 0))) {
    throw Error("WARPGLASS_CACHE_GIB is '{}', which is no number of GiB.\n  Write it like 20.",
                text);
  }
  return static_cast<uint64_t>(std::min(gib, 1e9) * (1 << 30));
}

// What a file begins with. Another build may derive other data, or lay it out differently.
std::string SealOf(std::string_view content) {
  static const os::FileStamp kBuild = os::FileStamp::OfExecutable();
  return fmt::format("{:016x}{:016x}{:016x}", kBuild.bytes, kBuild.modified_ns, HashOf(content));
}

struct ListedEntry {
  bool trace_exists;
  fs::file_time_type used;
  fs::path folder;
  uint64_t bytes = 0;

  auto operator<=>(const ListedEntry&) const = default;
};

// In the order in which they are given up.
std::vector<ListedEntry> ListEntries(const fs::path& root) {
  std::vector<ListedEntry> entries;
  std::error_code gone;  // Another process may be removing them too.
  for (const fs::path& folder : fs::directory_iterator(root, gone)) {
    if (!fs::is_symlink(folder / kTraceLink, gone)) continue;
    entries.push_back(
        {fs::exists(folder / kTraceLink, gone), fs::last_write_time(folder, gone), folder});
    for (const fs::path& file : fs::directory_iterator(folder, gone)) {
      if (file.filename() != kTraceLink) entries.back().bytes += os::FileStamp::Of(file).bytes;
    }
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace

uint64_t HashOf(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

CacheFolder::CacheFolder(fs::path root) : CacheFolder(std::move(root), LimitInEnvironment()) {}

CacheFolder CacheFolder::OfUser() {
  const fs::path chosen = os::Variable("WARPGLASS_CACHE_DIR"),
                 caches = os::Variable("XDG_CACHE_HOME"), home = os::Variable("HOME");
  if (!chosen.empty()) return CacheFolder(chosen);
  if (caches.is_absolute()) return CacheFolder(caches / "warpglass");
  return home.is_absolute() ? CacheFolder(home / ".cache/warpglass") : CacheFolder();
}

std::optional<CacheEntry> CacheFolder::EntryFor(const std::string& trace_path) const {
  std::error_code error;
  const fs::path real_path = fs::weakly_canonical(fs::absolute(trace_path, error), error);
  if (most_bytes_ == 0 || error) return std::nullopt;
  return CacheEntry(*this, real_path);
}

CacheEntry::CacheEntry(CacheFolder cache, std::string trace_path)
    : cache_(std::move(cache)),
      trace_path_(std::move(trace_path)),
      folder_(cache_.root_ / fmt::format("{:016x}", HashOf(trace_path_))) {}

bool CacheEntry::Create() const {
  std::error_code error;
  fs::create_directories(folder_, error);
  // It holds names from the trace, which others may not be allowed to read.
  fs::permissions(folder_, fs::perms::owner_all, error);
  if (error) return false;
  fs::create_symlink(trace_path_, folder_ / kTraceLink, error);
  return fs::is_symlink(folder_ / kTraceLink, error);
}

std::optional<std::string> CacheEntry::Read(std::string_view name) const {
  try {
    const os::File file = os::File::OpenForReading(folder_ / name);
    const std::string seal = file.FirstBytes(SealOf("").size());
    std::string content(file.Size() - seal.size(), '\0');
    file.ReadAt(seal.size(), content);
    if (seal != SealOf(content)) return std::nullopt;
    std::error_code read_only;
    fs::last_write_time(folder_, fs::file_time_type::clock::now(), read_only);
    return content;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool CacheEntry::Write(std::string_view name, std::string_view bytes) const {
  const std::string seal = SealOf(bytes);
  if (!MakeRoom(seal.size() + bytes.size())) return false;
  try {
    os::WriteWholeFile(folder_ / name, os::IfExists::kReplace, [&](os::File& file) {
      file.Write(seal);
      file.Write(bytes);
    });
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<os::File> CacheEntry::OpenForAppending(std::string_view name) const {
  try {
    if (Create()) return os::File::OpenForAppending(folder_ / name);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller does without.
  }
  return std::nullopt;
}

bool CacheEntry::MakeRoom(uint64_t bytes) const {
  if (!Create()) return false;
  const std::vector<ListedEntry> entries = ListEntries(cache_.root_);
  uint64_t own_bytes = bytes, other_bytes = 0;
  for (const ListedEntry& entry : entries) {
    (entry.folder == folder_ ? own_bytes : other_bytes) += entry.bytes;
  }
  std::error_code error;
  const uint64_t usable = fs::space(folder_, error).available + own_bytes - bytes + other_bytes;
  const uint64_t limit = std::min(cache_.most_bytes_, usable / 2);
  if (error || own_bytes > limit) return false;
  for (const ListedEntry& entry : entries) {
    if (entry.folder == folder_) continue;
    if (entry.trace_exists && own_bytes + other_bytes <= limit) break;
    fs::remove_all(entry.folder, error);
    other_bytes -= entry.bytes;
  }
  return true;
}

void CacheEntry::Remove(std::string_view name) const {
  std::error_code absent;
  fs::remove(folder_ / name, absent);
}

void CacheEntry::RemoveAll() const {
  std::error_code absent;
  fs::remove_all(folder_, absent);
}

}  // namespace wg::session
