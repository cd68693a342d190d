#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wg::import {

struct FoundFile {
  std::string path;
  bool in_folder;  // The user did not name it, so it need not be a trace.
};

// The files that `paths` stand for, each once under all its names. A folder stands for all below it
// that is neither hidden nor one of `outputs`, with rank2 before rank10, and `-` for standard
// input.
std::vector<FoundFile> FindFiles(const std::vector<std::string>& paths,
                                 const std::vector<std::string>& outputs = {});

// The files in the working folder that are not hidden, and none below it.
std::vector<FoundFile> FilesHere();

// How the regular file `output` is among the files that `paths` stand for, if it is.
std::optional<FoundFile> FindAmong(const std::vector<std::string>& paths,
                                   const std::string& output);

// Whether the file begins as a trace of any kind that we read. Throws an Error if it cannot be
// read.
bool BeginsAsTrace(const std::string& path);

}  // namespace wg::import
