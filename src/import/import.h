// Any traces in, one .wg trace out.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/file.h"
#include "store/trace.h"

namespace wg::import {

// Told how far the reading of a file has come, from 0 to 1, or -1 if its size is unknown. It may
// throw to stop the import.
using Progress = std::function<void(const std::string& name, double fraction)>;

// Whose command lines are masked. A .wg file is otherwise taken as its owner stored it.
enum class Masking { kNone, kOtherTools, kAll };

struct OpenOptions {
  Masking masking = Masking::kOtherTools;
  // What the command is going to write. A folder does not stand for these files.
  std::vector<std::string> outputs;
};

// A .wg file opens in place. Anything else is recognised by its content and imported into a
// temporary file. It may be a stranger's, so masking its commands looks at no file on this machine.
store::Trace OpenFile(os::File file, const Progress& progress = {});

struct Imported {
  store::Trace trace;
  // The file holds a command line, or may, that `trace` has masked or left out.
  bool hid_commands = false;
};

// As OpenFile, for a trace that is to be stored in place of the file. Its bytes do not depend on
// the file's name.
Imported ImportFile(os::File file, const Progress& progress = {});

// Files, pipes and folders, merged if there are several.
store::Trace OpenPaths(const std::vector<std::string>& paths, const Progress& progress = {},
                       const OpenOptions& options = {});

}  // namespace wg::import
