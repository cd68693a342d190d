// Runs programs as a user would, for end-to-end tests.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "os/file.h"

namespace wg::test {

using Command = std::vector<std::string>;

struct Outcome {
  int status = 0;  // As a shell gives it: 128 + N for signal N.
  std::string out;
  std::string err;
};

struct RunOptions {
  std::string folder;                    // The working folder, if not the test's.
  std::vector<std::string> environment;  // "NAME=value", added to the test's own.
};

// A running program, in a process group of its own that is killed with this object.
class Child {
 public:
  explicit Child(const Command& command, const RunOptions& options = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // These two throw after two minutes, so that a hang fails its test.
  Outcome Wait();
  // Returns the standard output so far, once it holds `text`.
  std::string WaitForOutput(const std::string& text);

  pid_t pid() const { return pid_; }

 private:
  os::File out_ = os::File::CreateTemporary("stdout");
  os::File err_ = os::File::CreateTemporary("stderr");
  pid_t pid_ = 0;
  bool reaped_ = false;
};

Outcome RunProgram(const Command& command, const RunOptions& options = {});
// Runs the built executable with `arguments`.
Outcome Warpglass(const Command& arguments, const RunOptions& options = {});

Command operator+(Command left, const Command& right);

}  // namespace wg::test
