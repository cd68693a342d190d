#include "os/staged_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "os/clock.h"
#include "os/error.h"

namespace wg::os {
namespace {

std::string FolderOf(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

}  // namespace

StagedFile::StagedFile(std::string path)
    : path_(std::move(path)),
      hidden_path_(fmt::format("{}/.warpglass-{}-{}", FolderOf(path_), getpid(), NowNs())),
      file_(Open()) {}

StagedFile::~StagedFile() {
  if (hidden_exists_) unlink(hidden_path_.c_str());
}

File StagedFile::Open() {
  Descriptor descriptor(open(FolderOf(path_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
  if (!descriptor) {
    descriptor =
        Descriptor(open(hidden_path_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
    hidden_exists_ = static_cast<bool>(descriptor);
  }
  if (!descriptor) throw Error("cannot create {}: {}.", path_, SystemMessage(errno));
  return {std::move(descriptor), path_};
}

void StagedFile::Publish(IfExists if_exists) {
  const auto fail = [&] { throw Error("cannot create {}: {}.", path_, SystemMessage(errno)); };
  const std::string source =
      hidden_exists_ ? hidden_path_ : fmt::format("/proc/self/fd/{}", file_.descriptor());
  const auto link_as = [&](const std::string& name) {
    return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  if (link_as(path_)) {
    if (std::exchange(hidden_exists_, false)) unlink(hidden_path_.c_str());
    return;
  }
  // The name is taken, or the file system has no links. Creating it refuses the one and, in the
  // other case, claims the name against a second writer.
  struct stat old{};
  if (if_exists == IfExists::kRefuse) {
    File::Create(path_, if_exists);
  } else if (stat(path_.c_str(), &old) == 0 && !S_ISREG(old.st_mode)) {
    throw Error("cannot replace {}: it is not a regular file.", path_);
  }
  if (!hidden_exists_ && !link_as(hidden_path_)) fail();
  hidden_exists_ = true;
  if (std::rename(hidden_path_.c_str(), path_.c_str()) != 0) fail();
  hidden_exists_ = false;
}

}  // namespace wg::os
