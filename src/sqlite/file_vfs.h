// Lets SQLite read an os::File, which may have no name, and nothing else: no journal, no lock, no
// write.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <string>

#include "os/file.h"

namespace wg::sqlite {

class FileVfs {
 public:
  explicit FileVfs(os::File file);
  FileVfs(const FileVfs&) = delete;
  FileVfs& operator=(const FileVfs&) = delete;
  ~FileVfs();

  // For sqlite3_open_v2.
  const char* name() const { return name_.c_str(); }
  uint64_t file_bytes() const { return file_bytes_; }
  uint64_t bytes_read() const { return bytes_read_; }

 private:
  static int Open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* granted);
  static int Read(sqlite3_file* file, void* into, int size, sqlite3_int64 offset);

  os::File file_;
  uint64_t file_bytes_;
  uint64_t bytes_read_ = 0;
  std::string name_;
  sqlite3_vfs vfs_{};
};

}  // namespace wg::sqlite
