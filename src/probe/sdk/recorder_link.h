#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "os/descriptor.h"

namespace wg::probe::sdk {

// As in warpglass_options; any may be null.
struct RecorderOptions {
  const char* executable;
  const char* output;
  const char* const* arguments;
};

// A `warpglass record` of this process, and the socket that controls it.
class RecorderLink {
 public:
  // These two throw an Error.
  explicit RecorderLink(const RecorderOptions& options);
  // Waits until the trace exists. Returns the NAME=value entries that the process has to set.
  std::vector<std::string> ReadEnvironment();

  // Has the recorder finish the trace, and waits. False if it may not have.
  bool Finish();

 private:
  // Bytes read; 0 at the end; negative for an error or a long silence.
  ssize_t Receive(std::string& into);

  os::Descriptor socket_;
  ino_t inode_ = 0;
};

}  // namespace wg::probe::sdk
