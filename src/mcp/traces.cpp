#include "mcp/traces.h"

#include <algorithm>
#include <filesystem>

#include "analysis/table/units.h"
#include "base/abridged.h"
#include "base/error.h"
#include "base/wildcard.h"
#include "import/importers.h"
#include "import/input.h"
#include "os/clock.h"

namespace wg::mcp {
namespace {

namespace fs = std::filesystem;

std::string ShownName(const std::string& path) {
  return path.substr(path.starts_with("./") ? 2 : 0);
}

// Whether `path` is `root` or lies below it, once links are followed.
bool LiesUnder(const std::string& path, const std::string& root) {
  std::error_code no_file, no_root;
  const fs::path file = fs::canonical(path, no_file), folder = fs::canonical(root, no_root);
  return !no_file && !no_root && std::ranges::mismatch(folder, file).in1 == folder.end();
}

// Any JSON begins as a Chrome trace does, and a project's folder has much that is none.
bool LooksLikeTrace(const std::string& path) {
  import::Input input(os::File::OpenForReading(path), {});
  if (!import::IsChromeJson(input.start()) || import::IsRocprofJson(input.start())) {
    return import::IsTrace(input.start());
  }
  std::string start(1 << 20, '\0');
  start.resize(input.Read(start));
  return import::IsXplane(input.start()) || start.find("\"traceEvents\"") != std::string::npos ||
         start.find("\"ph\"") != std::string::npos;
}

std::string WhatThereIs(const std::vector<std::string>& traces) {
  if (traces.empty()) return "There is none yet: `warpglass trace -o FILE -- COMMAND` records one.";
  std::string names;
  for (const std::string& path : traces) names += (names.empty() ? "" : ", ") + ShownName(path);
  return "The tool `traces` lists these: " + Abridged(names, 500);
}

}  // namespace

Traces::Traces(std::vector<std::string> paths, session::CacheFolder cache)
    : paths_(std::move(paths)), cache_(std::move(cache)) {
  for (const std::string& path : paths_) {
    if (std::error_code absent; path == "-" || fs::is_other(path, absent)) {
      throw UsageError("{} is not a file or a folder.\n  Save the trace to a file first.", path);
    }
  }
}

Traces::Files Traces::AllFiles() const {
  return paths_.empty() ? import::FilesHere() : import::FindFiles(paths_);
}

bool Traces::HoldsTrace(const std::string& path) {
  const os::FileStamp stamp = os::FileStamp::Of(path);
  auto& examined = examined_[path];
  try {
    if (examined.first != stamp) examined = {stamp, LooksLikeTrace(path)};
  } catch (const Error&) {
    return false;  // It may become readable.
  }
  return examined.second;
}

std::vector<std::string> Traces::TracesAmong(const Files& files, std::vector<std::string>& notes) {
  std::vector<std::string> traces, links;
  for (const import::FoundFile& file : files) {
    const auto holds = [&](const std::string& root) { return LiesUnder(file.path, root); };
    std::error_code absent;
    if (!fs::is_regular_file(file.path, absent)) {
      notes.push_back(file.path + " does not exist yet.");
    } else if (fs::is_symlink(file.path, absent) &&
               !(paths_.empty() ? holds(".") : std::ranges::any_of(paths_, holds))) {
      links.push_back(ShownName(file.path));
    } else if (!file.in_folder || HoldsTrace(file.path)) {
      traces.push_back(file.path);
    }
  }
  if (!links.empty()) {
    notes.push_back(fmt::format("passed over {} to files outside the server's paths, such as {}.",
                                analysis::Counted(std::ssize(links), "link"), links[0]));
  }
  return traces;
}

analysis::Table Traces::List() {
  analysis::Table table({{"name"}, {"bytes", analysis::Unit::kBytes}, {"age_s"}});
  std::vector<std::pair<os::FileStamp, std::string>> traces;
  for (const std::string& path : TracesAmong(AllFiles(), table.notes)) {
    traces.emplace_back(os::FileStamp::Of(path), ShownName(path));
  }
  std::ranges::stable_sort(traces, std::greater(), [](auto& it) { return it.first.modified_ns; });
  for (const auto& [stamp, name] : traces) {
    table.Add({name, stamp.bytes, (os::WallNs() - stamp.modified_ns) / os::kSecondNs});
  }
  if (traces.empty()) table.notes.push_back("no trace was found. " + WhatThereIs({}));
  return table;
}

std::vector<std::string> Traces::Choose(const std::string& name, std::vector<std::string>& notes) {
  const Files all = AllFiles();
  const auto is_shown = session::IsShownAs(name);
  std::error_code absent;
  const bool is_folder = fs::is_directory(name, absent);
  Files named, grouped;
  for (const import::FoundFile& file : all) {
    const std::string shown = ShownName(file.path);
    if (is_shown(shown) || fs::equivalent(name, file.path, absent)) {
      named = {file};
    } else if (is_folder ? LiesUnder(fs::absolute(file.path).parent_path(), name)
                         : wildcard::Matches(ShownName(name), shown)) {
      grouped.push_back(file);
    }
  }
  std::vector<std::string> chosen = TracesAmong(named.empty() ? grouped : named, notes);
  if (!chosen.empty()) return chosen;

  std::vector<std::string> about_others;
  chosen = TracesAmong(all, about_others);
  if (name.empty() && chosen.size() == 1) return chosen;
  if (name.empty()) throw Error("no trace was named.\n  {}", WhatThereIs(chosen));
  throw Error("there is no trace {} under the server's paths.\n  {}", Abridged(name, 200),
              WhatThereIs(chosen));
}

session::Snapshot::Pointer Traces::Open(const std::string& name, std::vector<std::string>& notes) {
  std::vector<std::string> paths = Choose(name, notes);
  std::string key;
  std::vector<os::FileStamp> stamps;
  for (std::string& path : paths) {
    if (path == "-") path = "./-";
    key += path + '\0';
    stamps.push_back(os::FileStamp::Of(path));
  }
  const auto opened = opened_.Get(key);
  if (!opened->snapshot || opened->stamps != stamps) {
    *opened = {};  // Two large traces need not be open at once.
    *opened = {stamps, session::Snapshot::OfPaths(paths, cache_)};
  }
  return opened->snapshot;
}

}  // namespace wg::mcp
