#pragma once

#include <string>

#include "os/file.h"

namespace wg::os {

// A file that gets its name only when it is worth opening, so that a process killed at any moment
// leaves either that or nothing. Where the file system has no nameless files, a killed process may
// leave a hidden one beside it.
class StagedFile {
 public:
  explicit StagedFile(std::string path);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  // Readable and writable, before and after Publish.
  const File& file() const { return file_; }
  // Replaces an old file in one step.
  void Publish(IfExists if_exists);

 private:
  File Open();

  std::string path_;
  std::string hidden_path_;
  bool hidden_exists_ = false;
  File file_;
};

}  // namespace wg::os
