// The files that stretches of a recording are saved as, beside its trace.
#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "os/file.h"

namespace wg::record {

// "run.dump1.wg", "run.dump2.wg" and so on, for "run.wg". Any thread may ask.
class DumpNames {
 public:
  explicit DumpNames(const std::string& trace_path);

  // Passes over the names of files that exist.
  std::string Next();

 private:
  std::string stem_;
  std::atomic<int> count_ = 0;
};

// Makes the file that `write` fills. It is as private as `trace`, and has no name until it is
// whole.
void WriteDump(const std::string& path, const os::File& trace,
               const std::function<void(os::File)>& write);

}  // namespace wg::record
