#include "import/paths.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "os/error.h"

namespace wg::import {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> FilesBelow(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code dangling;
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(dangling)) {
      files.push_back(entry->path());
    }
  }
  if (error) throw Error("cannot list all of {}: {}.", folder, error.message());
  std::ranges::sort(files, [](const std::string& left, const std::string& right) {
    return strverscmp(left.c_str(), right.c_str()) < 0;
  });
  return files;
}

}  // namespace

std::vector<FoundFile> FindFiles(const std::vector<std::string>& paths) {
  std::vector<FoundFile> found;
  std::set<fs::path> seen;
  std::error_code error;  // Opening the file reports it better.
  const auto add = [&](const std::string& path, bool in_folder) {
    const fs::path real = fs::canonical(path, error);
    if (seen.insert(error ? fs::path(path) : real).second) found.push_back({path, in_folder});
  };
  for (const std::string& path : paths) {
    if (path == "-") {
      add("/dev/stdin", false);
    } else if (fs::is_directory(path, error)) {
      for (const std::string& file : FilesBelow(path)) add(file, true);
    } else {
      add(path, false);
    }
  }
  return found;
}

}  // namespace wg::import
