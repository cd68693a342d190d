#include "os/staged_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "os/clock.h"

namespace wg::os {
namespace {

namespace fs = std::filesystem;

std::string FolderOf(const std::string& path) {
  const std::string folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

bool IsInProc(const std::string& path) {
  struct statfs system{};
  return statfs(FolderOf(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

// Also to a target that does not exist yet. It stops at /proc, whose links stand for descriptors.
std::string FollowLinks(std::string path) {
  // The system refuses to follow a loop, or a stranger's link in /tmp.
  if (struct stat info{}; stat(path.c_str(), &info) != 0 && errno != ENOENT) {
    throw Error("cannot create {}: {}.", path, SystemMessage(errno));
  }
  for (std::error_code no_link; !IsInProc(path);) {
    const fs::path target = fs::read_symlink(path, no_link);
    if (no_link) break;
    path = fs::path(path).parent_path() / target;
  }
  return path;
}

// False if `from` has a list that `to` did not get.
bool CopyAccessList(const std::string& from, int to) {
  constexpr const char* kName = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kName, list.data(), list.size());
  if (size > 0) return fsetxattr(to, kName, list.data(), size, 0) == 0;
  fremovexattr(to, kName);  // The folder may have given it one.
  return true;
}

}  // namespace

bool CopyAccess(const std::string& from, int to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0 || !S_ISREG(old.st_mode)) return false;
  // Only root may give a file away, and others only to a group that they are in.
  const bool same_group = fchown(to, old.st_uid, old.st_gid) == 0 ||
                          fchown(to, static_cast<uid_t>(-1), old.st_gid) == 0;
  mode_t mode = old.st_mode & ACCESSPERMS;
  // The group's rights were meant for other people, so this group gets only what everyone has.
  if (!same_group || !CopyAccessList(from, to)) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  fchmod(to, mode);  // Some file systems have no modes.
  return true;
}

StagedFile::StagedFile(std::string path, std::string model)
    : path_(std::move(path)),
      model_(std::move(model)),
      target_(FollowLinks(path_)),
      hidden_path_(fmt::format("{}/.warpglass-{}-{}", FolderOf(target_), getpid(), NowNs())),
      file_(Open()) {}

StagedFile::~StagedFile() {
  if (hidden_exists_) unlink(hidden_path_.c_str());
}

File StagedFile::Open() {
  std::error_code absent;
  // Private until it has the model's mode: whoever opened it meanwhile could go on reading.
  const mode_t mode = fs::is_regular_file(model_, absent) ? 0600 : 0666;
  Descriptor descriptor(open(FolderOf(target_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  if (!descriptor) {
    descriptor =
        Descriptor(open(hidden_path_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
    hidden_exists_ = static_cast<bool>(descriptor);
  }
  if (!descriptor) throw Error("cannot create {}: {}.", path_, SystemMessage(errno));
  CopyAccess(model_, descriptor.number());
  return {std::move(descriptor), path_};
}

void StagedFile::Publish(IfExists if_exists) {
  const auto fail = [&] { throw Error("cannot create {}: {}.", path_, SystemMessage(errno)); };
  const std::string source = hidden_exists_ ? hidden_path_ : file_.DescriptorPath();
  const auto link_as = [&](const std::string& name) {
    return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  CopyAccess(model_, file_.descriptor());  // It may have changed since.
  if (link_as(if_exists == IfExists::kRefuse ? path_ : target_)) {
    if (std::exchange(hidden_exists_, false)) unlink(hidden_path_.c_str());
    return;
  }
  // The name is taken, or the file system has no links. Creating it refuses the one and, in the
  // other case, claims the name against a second writer.
  struct stat old{};
  if (if_exists == IfExists::kRefuse) {
    File::Create(path_, if_exists);
  } else if (stat(target_.c_str(), &old) == 0 && !S_ISREG(old.st_mode)) {
    throw Error("cannot replace {}: it is not a regular file.", path_);
  }
  if (!hidden_exists_ && !link_as(hidden_path_)) fail();
  hidden_exists_ = true;
  if (std::rename(hidden_path_.c_str(), target_.c_str()) != 0) fail();
  hidden_exists_ = false;
}

bool IsWrittenInPlace(const std::string& path) {
  constexpr uint64_t kMountRoot = 0x2000;  // STATX_ATTR_MOUNT_ROOT, since Linux 5.8.
  struct statx info{};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_TYPE, &info) != 0) return false;
  if (!S_ISREG(info.stx_mode) || (info.stx_attributes & kMountRoot) != 0) return true;
  const std::string target = FollowLinks(path);
  return IsInProc(target) || access(FolderOf(target).c_str(), W_OK) != 0;
}

void WriteWholeFile(const std::string& path, IfExists if_exists,
                    const std::function<void(File&)>& write) {
  if (IsWrittenInPlace(path)) {
    File file = File::Create(path, if_exists);
    return write(file);
  }
  StagedFile staged(path);
  File file = staged.file().Duplicate();
  write(file);
  // A network file system may tell of a full disk only now, and after the rename is too late.
  std::error_code absent;
  if (fs::exists(path, absent) && fdatasync(file.descriptor()) != 0 && errno != EINVAL) {
    throw Error("cannot write {}: {}.", path, SystemMessage(errno));
  }
  staged.Publish(if_exists);
}

}  // namespace wg::os
