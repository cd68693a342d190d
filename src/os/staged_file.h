#pragma once

#include <functional>
#include <string>

#include "os/file.h"

namespace wg::os {

// A file that gets its name only when it is worth opening, so that a process killed at any moment
// leaves either that or nothing. Where the file system has no nameless files, a killed process may
// leave a hidden one beside it.
//
// It has the mode and group of the file that it replaces, from the start. If `path` is a symbolic
// link, the link stays and its target is replaced.
class StagedFile {
 public:
  explicit StagedFile(const std::string& path) : StagedFile(path, path) {}
  // It takes its mode and group from the file at `model` instead.
  StagedFile(std::string path, std::string model);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  // Readable and writable, before and after Publish.
  const File& file() const { return file_; }
  // Replaces an old file in one step.
  void Publish(IfExists if_exists);
  // After a fork: leaves the file to the other process.
  void Disown() { hidden_exists_ = false; }

 private:
  File Open();

  std::string path_;
  std::string model_;
  std::string target_;  // `path_`, with links followed.
  std::string hidden_path_;
  bool hidden_exists_ = false;
  File file_;
};

// Gives the open file `to` the mode, owner, group and access list of the file at `from`, as far as
// we may, and never lets in more people than that one does. False if `from` is no regular file.
bool CopyAccess(const std::string& from, int to);

// Whether `path` is something that cannot be replaced, but only written to: a pipe, a device,
// /dev/stdout, a file that is mounted into a container, or one in a folder that we may not change.
bool IsWrittenInPlace(const std::string& path);

// Makes the file that `write` fills. If that fails, an old file stays as it was, unless it is
// written in place.
void WriteWholeFile(const std::string& path, IfExists if_exists,
                    const std::function<void(File&)>& write);

}  // namespace wg::os
