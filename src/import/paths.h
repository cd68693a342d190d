#pragma once

#include <string>
#include <vector>

namespace wg::import {

struct FoundFile {
  std::string path;
  bool in_folder;  // The user did not name it, so it need not be a trace.
};

// The files that `paths` stand for, each once. A folder stands for all below it that is not hidden,
// with rank2 before rank10, and `-` for standard input.
std::vector<FoundFile> FindFiles(const std::vector<std::string>& paths);

}  // namespace wg::import
