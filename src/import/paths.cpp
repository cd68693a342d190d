#include "import/paths.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "import/importers.h"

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

// The same for all the names and links of a file. Nothing if there is no such file.
using FileIdentity = std::optional<std::pair<uint64_t, uint64_t>>;

FileIdentity IdentityOf(const std::string& path) {
  const auto status = os::StatusOfFile(path);
  return status ? FileIdentity(status->id) : std::nullopt;
}

// With repeats.
std::vector<FoundFile> Expand(const std::vector<std::string>& paths) {
  std::vector<FoundFile> found;
  for (const std::string& path : paths) {
    std::error_code error;  // Opening the file reports it better.
    if (path == "-") {
      found.push_back({"/dev/stdin", false});
    } else if (fs::is_directory(path, error)) {
      for (const std::string& file : FilesBelow(path)) found.push_back({file, true});
    } else {
      found.push_back({path, false});
    }
  }
  return found;
}

}  // namespace

std::vector<FoundFile> FindFiles(const std::vector<std::string>& paths,
                                 const std::vector<std::string>& outputs) {
  std::set<FileIdentity> written, seen;
  for (const std::string& output : outputs) written.insert(IdentityOf(output));
  std::vector<FoundFile> found;
  for (FoundFile& file : Expand(paths)) {
    const FileIdentity identity = IdentityOf(file.path);
    if (identity && file.in_folder && written.contains(identity)) continue;
    if (!identity || seen.insert(identity).second) found.push_back(std::move(file));
  }
  return found;
}

std::vector<FoundFile> FilesHere() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(".", ignored)) {
    const std::string name = entry.path().filename();
    if (entry.is_regular_file(ignored) && !name.starts_with('.')) names.push_back(name);
  }
  std::ranges::sort(names);
  std::vector<FoundFile> files;
  files.reserve(names.size());
  for (const std::string& name : names) files.push_back({name, true});
  return files;
}

std::optional<FoundFile> FindAmong(const std::vector<std::string>& paths,
                                   const std::string& output) {
  std::optional<FoundFile> found;
  if (std::error_code absent; !fs::is_regular_file(output, absent)) return found;
  const FileIdentity identity = IdentityOf(output);
  for (const FoundFile& file : Expand(paths)) {
    if (IdentityOf(file.path) == identity && (!found || !file.in_folder)) found = file;
  }
  return found;
}

bool BeginsAsTrace(const std::string& path) {
  const Input input(os::File::OpenForReading(path), {});
  return IsTrace(input.start());
}

}  // namespace wg::import
