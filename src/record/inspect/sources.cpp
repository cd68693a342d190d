#include "record/inspect/sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/text.h"
#include "os/file.h"

namespace wg::record {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestFileBytes = 64 << 20;
constexpr size_t kLongestLineBytes = 2000;
constexpr uint64_t kMarginLines = 3;
constexpr uint64_t kLongestFilledGap = 20;

// Under each of the user's folders by ever shorter endings of its path, then where it was compiled.
std::optional<std::string> Read(const fs::path& path, const std::vector<std::string>& folders) {
  std::vector<fs::path> places;
  const fs::path relative = path.lexically_normal().relative_path();
  for (const std::string& folder : folders) {
    for (auto first = relative.begin(); first != relative.end(); ++first) {
      fs::path& place = places.emplace_back(folder);
      for (auto part = first; part != relative.end(); ++part) place /= *part;
    }
  }
  places.push_back(path);
  for (const fs::path& place : places) {
    std::error_code absent;
    if (fs::is_regular_file(place, absent) && fs::file_size(place, absent) <= kLargestFileBytes) {
      return os::ReadSmallFile(place);
    }
  }
  return std::nullopt;
}

std::vector<std::string_view> LinesOf(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = TakeUntil(text, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line.substr(0, kLongestLineBytes));
  }
  return lines;
}

}  // namespace

std::string_view SourceKeeper::Want(int64_t process, const symbols::SourcePlace& place) {
  File& file = files_[place.file->path];
  if (file.name.empty()) {
    file.name = fs::path(place.file->path).lexically_normal();
    file.bytes = place.file->bytes;
  }
  if (place.line != 0) file.lines[process].insert(place.line);
  return file.name;
}

void SourceKeeper::Write(const InspectRequest& request, store::RowSink& sink,
                         InspectionNotes& notes) const {
  for (const auto& [path, file] : files_) {
    const std::optional<std::string> text = Read(path, request.source_folders);
    if (!text) {
      notes.Count({kInfo, "source_missing",
                   fmt::format("{} was not found, so its lines have no text. If it has moved, give "
                               "its folder with --source-dir.",
                               file.name)});
      continue;
    }
    if (file.bytes != 0 && file.bytes != text->size()) {
      notes.Count({kWarning, "source_changed",
                   fmt::format("{} has changed since it was compiled, so its text is left out. "
                               "Build the program again.",
                               file.name)});
      continue;
    }
    const std::vector<std::string_view> lines = LinesOf(*text);
    for (const auto& [process, wanted] : file.lines) {
      uint64_t next = 1;
      for (const uint64_t line : wanted) {
        if (line > next + (next == 1 ? kMarginLines : kLongestFilledGap))
          next = line - kMarginLines;
        for (; next <= std::min<uint64_t>(line + kMarginLines, lines.size()); ++next) {
          sink.Add(store::SourceLineRow{process, file.name, static_cast<int64_t>(next),
                                        lines[next - 1]});
        }
      }
    }
  }
}

}  // namespace wg::record
