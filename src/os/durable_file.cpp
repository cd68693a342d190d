#include "os/durable_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>

namespace wg::os {
namespace {

Descriptor OpenPrivately(const std::string& path, int flags) {
  return Descriptor(open(path.c_str(), flags | O_CLOEXEC, 0600));
}

int WriteAt(const Descriptor& file, uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(
        pwrite(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (put < 0) return errno;
    offset += put;
    bytes.remove_prefix(put);
  }
  return 0;
}

int Sync(const std::string& path) {
  const Descriptor file = OpenPrivately(path, O_RDONLY);
  return file && fsync(file.number()) == 0 ? 0 : errno;
}

int SyncFolderOf(const std::string& path) {
  return Sync(std::filesystem::path(path).parent_path());
}

}  // namespace

int CreateDurably(const std::string& path) {
  return OpenPrivately(path, O_WRONLY | O_CREAT) ? Flush(path) : errno;
}

int WriteDurably(const std::string& path, uint64_t offset, std::string_view bytes) {
  const Descriptor file = OpenPrivately(path, O_WRONLY);
  if (!file) return errno;
  int error = WriteAt(file, offset, bytes);
  if (error == 0 && fdatasync(file.number()) != 0) error = errno;
  std::error_code no_worse;
  if (error != 0) std::filesystem::resize_file(path, offset, no_worse);
  return error;
}

int CopyDurably(const File& from, uint64_t bytes, const std::string& to) {
  const Descriptor file = OpenPrivately(to, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file) return errno;
  std::string block;
  for (uint64_t at = 0; at < bytes; at += block.size()) {
    block.resize(std::min<uint64_t>(1 << 20, bytes - at));
    if (from.ReadAt(at, block) < block.size()) throw Error("{} has lost its end.", from.name());
    if (const int error = WriteAt(file, at, block)) return error;
  }
  return Flush(to);
}

int RemoveDurably(const std::string& path) {
  return unlink(path.c_str()) == 0 || errno == ENOENT ? SyncFolderOf(path) : errno;
}

int Flush(const std::string& path) {
  const int error = Sync(path);
  return error != 0 ? error : SyncFolderOf(path);
}

Descriptor TryLockFile(const std::string& path) {
  Descriptor file = OpenPrivately(path, O_RDWR | O_CREAT);
  if (!file) throw Error("cannot open {}: {}.", path, SystemMessage(errno));
  if (flock(file.number(), LOCK_EX | LOCK_NB) != 0) file.Close();
  return file;
}

}  // namespace wg::os
