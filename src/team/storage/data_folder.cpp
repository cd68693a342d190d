#include "team/storage/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "net/message.h"
#include "team/storage/migrations.h"

namespace wg::team {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDatabaseName = "warpglass.db";

[[noreturn]] void ThrowUnwritten(int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw net::HttpError(full ? 507 : 500, "the server cannot store the data: {}.",
                       SystemMessage(error));
}

os::Descriptor Open(const std::string& path, int flags) {
  os::Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) ThrowUnwritten(errno);
  return file;
}

// Returns 0, or the reason.
int WriteAt(const os::Descriptor& file, uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(
        pwrite(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (put < 0) return errno;
    offset += put;
    bytes.remove_prefix(put);
  }
  return 0;
}

std::string Prepared(const std::string& given, DataFolder::IfMissing if_missing) {
  if (given.empty()) throw UsageError("the data folder's name is empty.");
  const fs::path path = fs::absolute(given);
  std::error_code error;
  if (!fs::exists(path / kDatabaseName, error)) {
    if (if_missing == DataFolder::IfMissing::kRefuse) {
      throw Error("{} is not a server's data folder: it has no {}.", given, kDatabaseName);
    }
    if (fs::is_directory(path / "traces", error) && !fs::is_empty(path / "traces", error)) {
      throw Error("{} has traces, but no {}.\n  Restore that, or choose another folder.", given,
                  kDatabaseName);
    }
    if (fs::create_directories(path, error)) chmod(path.c_str(), 0700);
    // SQLite would let everyone read it.
    if (!os::Descriptor(
            open((path / kDatabaseName).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600))) {
      throw Error("cannot keep data in {}: {}.", given, SystemMessage(errno));
    }
  }
  for (const char* name : {"traces", "tmp"}) mkdir((path / name).c_str(), 0700);
  return path;
}

}  // namespace

DataFolder::DataFolder(const std::string& path, IfMissing if_missing)
    : path_(Prepared(path, if_missing)), database_(fs::path(path_) / kDatabaseName) {
  Migrate(database_);
}

void DataFolder::Occupy() {
  lock_ = Open(path_ + "/lock", O_RDWR | O_CREAT);
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0) {
    throw Error("another server is using {}.", path_);
  }
  Flush(path_ + "/traces");
  for (const auto& entry : fs::directory_iterator(ScratchPath())) {
    if (entry.path().filename().string().starts_with("warpglass-")) fs::remove_all(entry);
  }
}

std::string DataFolder::KeptPath(const Row& trace) const {
  const std::string id = trace.Text("id");
  return trace.Int("masked_here") != 0 ? ConvertedPath(id) : SentPath(id);
}

std::string DataFolder::TracePath(const Row& trace) const {
  return trace.Int("native") != 0 ? KeptPath(trace) : ConvertedPath(trace.Text("id"));
}

uint64_t DataFolder::FreeBytes() const { return fs::space(path_ + "/traces").available; }

void DataFolder::RemoveFiles(const std::string& id) const {
  unlink(SentPath(id).c_str());
  unlink(ConvertedPath(id).c_str());
}

void CreateDurably(const std::string& path) {
  Open(path, O_WRONLY | O_CREAT);
  Flush(path);
}

void WriteDurably(const std::string& path, uint64_t offset, std::string_view bytes) {
  const os::Descriptor file = Open(path, O_WRONLY);
  int error = WriteAt(file, offset, bytes);
  if (error == 0 && fdatasync(file.number()) != 0) error = errno;
  if (error == 0) return;
  std::error_code no_worse;
  fs::resize_file(path, offset, no_worse);
  ThrowUnwritten(error);
}

void CopyDurably(const os::File& from, uint64_t bytes, const std::string& to) {
  const os::Descriptor file = Open(to, O_WRONLY | O_CREAT | O_TRUNC);
  std::string block;
  for (uint64_t at = 0; at < bytes; at += block.size()) {
    block.resize(std::min<uint64_t>(1 << 20, bytes - at));
    if (from.ReadAt(at, block) < block.size()) throw Error("{} has lost its end.", from.name());
    if (const int error = WriteAt(file, at, block)) ThrowUnwritten(error);
  }
  Flush(to);
}

void RemoveDurably(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) ThrowUnwritten(errno);
  if (fsync(Open(fs::path(path).parent_path(), O_RDONLY).number()) != 0) ThrowUnwritten(errno);
}

void Flush(const std::string& path) {
  for (const std::string& one : {path, fs::path(path).parent_path().string()}) {
    if (fsync(Open(one, O_RDONLY).number()) != 0) ThrowUnwritten(errno);
  }
}

}  // namespace wg::team
