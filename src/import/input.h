#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "import/import.h"
#include "os/file.h"

namespace wg::import {

// The input is of some other kind, which a folder's reader may pass over.
class NotATrace : public Error {
 public:
  using Error::Error;
};

// The content of a file or pipe, unpacked if it is gzip. A text that begins with a byte-order mark
// comes as UTF-8, without the mark.
class Input {
 public:
  Input(os::File file, Progress progress);
  ~Input();

  const std::string& name() const { return file_.name(); }
  // The first few kilobytes, whatever has been read since.
  std::string_view start() const { return start_; }

  // Fewer bytes than asked for only at the end.
  size_t Read(std::span<char> into);
  // The whole content with random access, instead of Read.
  os::File AsFile();
  // Whether the gzip data ended early.
  bool cut_short() const;

  void ReportProgress(double fraction) const;

 private:
  class Gunzip;
  class Transcoder;

  size_t ReadStored(std::span<char> into);
  size_t ReadUnpacked(std::span<char> into);

  os::File file_;
  Progress progress_;
  uint64_t file_bytes_;  // 0 for a pipe.
  uint64_t stored_bytes_read_ = 0;
  std::unique_ptr<Gunzip> gunzip_;
  std::unique_ptr<Transcoder> transcoder_;
  std::string start_;
  std::string_view unread_start_;
};

}  // namespace wg::import
