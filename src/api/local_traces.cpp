#include "api/local_traces.h"

#include <filesystem>

#include "import/paths.h"
#include "os/clock.h"

namespace wg::api {
namespace {

namespace fs = std::filesystem;

// Stands for all the files as one timeline, as the ranks of a job need.
constexpr const char* kMergedId = "all";

std::string MergedName(size_t files) { return fmt::format("All {} as one timeline", files); }

}  // namespace

LocalTraces::LocalTraces(std::vector<std::string> paths, bool awaited) : paths_(std::move(paths)) {
  if (awaited) {
    Rescan();
    return;
  }
  for (const std::string& given : paths_) {
    const std::string path = given == "-" ? "/dev/stdin" : given;
    std::error_code unreadable;  // Opening it says that better.
    if (fs::is_directory(path, unreadable)) continue;
    os::File file = os::File::OpenForReading(path);
    if (!fs::is_regular_file(path, unreadable)) {
      Adopt(std::move(file), path, 0);
    } else if (!import::BeginsAsTrace(path)) {
      import::OpenFile(std::move(file));  // It says what the file is instead.
    }
  }
  Rescan();
  if (paths_.size() == 1 && items_.size() == 1) Find({}, "1");  // While the browser starts.
}

bool LocalTraces::IsTrace(const std::string& path) {
  const os::FileStamp stamp = os::FileStamp::Of(path);
  if (const auto seen = other_files_.find(path); seen != other_files_.end()) {
    if (seen->second == stamp) return false;
  }
  try {
    if (import::BeginsAsTrace(path)) return true;
  } catch (const Error&) {
    return false;  // It may become readable.
  }
  other_files_[path] = stamp;
  return false;
}

// It shares the item of any path in `maybe_same` that leads to the same file.
size_t LocalTraces::PlaceFor(const std::string& path, const std::vector<std::string>& maybe_same) {
  std::error_code absent;
  for (const std::string& other : maybe_same) {
    if (fs::equivalent(path, other, absent)) return places_[path] = places_[other];
  }
  const auto [place, is_new] = places_.try_emplace(path, items_.size());
  const std::string name = path.substr(path.starts_with("./") ? 2 : 0);
  if (is_new) items_.push_back({{std::to_string(items_.size() + 1), name}, path});
  return place->second;
}

void LocalTraces::Rescan() {
  auto found = paths_.empty() ? import::FilesHere() : import::FindFiles(paths_);
  for (const std::string& path : followed_) found.push_back({path, false});
  for (Item& item : items_) item.listed = item.path.empty();
  for (const import::FoundFile& file : found) {
    const os::FileStamp stamp = os::FileStamp::Of(file.path);
    if (stamp == os::FileStamp{}) continue;
    if (!places_.contains(file.path)) {
      if (file.in_folder && !IsTrace(file.path)) continue;
      PlaceFor(file.path, followed_);
    }
    Item& item = items_[places_[file.path]];
    item.listed = true;
    item.entry.bytes = stamp.bytes;
    item.entry.modified_ms = stamp.modified_ns / os::kMillisecondNs;
  }
}

std::vector<std::string> LocalTraces::ListedPaths() const {
  std::vector<std::string> paths;
  for (const Item& item : items_) {
    if (item.listed && !item.path.empty()) paths.push_back(item.path);
  }
  return paths;
}

std::vector<TraceEntry> LocalTraces::List(const net::Request& /*request*/) {
  const std::lock_guard lock(mutex_);
  Rescan();
  std::vector<TraceEntry> entries;
  const size_t files = ListedPaths().size();
  TraceEntry merged{kMergedId, MergedName(files)};
  for (const Item& item : items_) {
    if (item.listed) entries.push_back(item.entry);
    if (!item.listed || item.path.empty()) continue;
    merged.bytes += item.entry.bytes;
    merged.modified_ms = std::max(merged.modified_ms, item.entry.modified_ms);
  }
  if (files > 1) entries.push_back(merged);
  return entries;
}

FoundTrace LocalTraces::Find(const net::Request& /*request*/, const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (const auto paths = id == kMergedId ? ListedPaths() : std::vector<std::string>();
      paths.size() > 1) {
    if (std::exchange(merged_paths_, paths) != paths) {
      merged_ = std::make_shared<session::Session>(
          session::Session::Open([paths](const import::Progress& progress) {
            return session::Snapshot::Of(import::OpenPaths(paths, progress));
          }));
    }
    return {MergedName(paths.size()), merged_};
  }
  const auto item = std::ranges::find_if(items_, [&](const Item& it) { return it.entry.id == id; });
  if (item == items_.end()) throw net::HttpError(404, "there is no trace {}.", id);
  return {item->entry.name, item->fixed ? item->fixed : cache_.Get(item->path)};
}

std::string LocalTraces::Follow(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const size_t place = PlaceFor(path, ListedPaths());
  if (std::ranges::count(followed_, path) == 0) followed_.push_back(path);
  return items_[place].entry.id;
}

std::string LocalTraces::Adopt(os::File file, const std::string& name, uint64_t bytes) {
  const auto served = std::make_shared<session::Session>(session::Session::Open(
      [held = std::make_shared<os::File>(std::move(file))](const import::Progress& progress) {
        return session::Snapshot::Of(import::OpenFile(std::move(*held), progress));
      }));
  const std::lock_guard lock(mutex_);
  const std::string id = std::to_string(items_.size() + 1);
  items_.push_back({{id, name, bytes, os::WallNs() / os::kMillisecondNs}, "", served});
  return items_.back().entry.id;
}

}  // namespace wg::api
