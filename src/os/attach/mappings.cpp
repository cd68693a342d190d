#include "os/attach/mappings.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "os/file.h"
#include "os/process_info.h"

namespace wg::os {
namespace {

// Removes from `text` and returns what comes before the next `separator`.
std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

uint64_t ToNumber(std::string_view digits, int base) {
  uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
  return number;
}

// "7f5c1a226000-7f5c1a37b000 r-xp 00026000 fe:00 1837    /usr/lib/libc.so.6"
Region ParseLine(std::string_view line) {
  Region mapping;
  mapping.start = ToNumber(TakeUntil(line, '-'), 16);
  mapping.end = ToNumber(TakeUntil(line, ' '), 16);
  const std::string_view access = TakeUntil(line, ' ');
  mapping.readable = access.find('r') != std::string_view::npos;
  mapping.writable = access.find('w') != std::string_view::npos;
  mapping.executable = access.find('x') != std::string_view::npos;
  mapping.file_offset = ToNumber(TakeUntil(line, ' '), 16);
  TakeUntil(line, ' ');  // The device.
  mapping.inode = ToNumber(TakeUntil(line, ' '), 10);
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  constexpr std::string_view kDeleted = " (deleted)";
  if (line.ends_with(kDeleted)) line.remove_suffix(kDeleted.size());
  mapping.path = line;
  return mapping;
}

}  // namespace

std::vector<Region> ParseRegions(std::string_view maps) {
  std::vector<Region> mappings;
  while (!maps.empty()) {
    Region mapping = ParseLine(TakeUntil(maps, '\n'));
    if (mapping.start < mapping.end) mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::vector<Region> RegionsOf(pid_t pid) {
  std::optional<std::string> maps = ReadSmallFile(fmt::format("/proc/{}/maps", pid));
  if (maps && maps->empty()) {
    // A main thread that has ended before the others lists nothing.
    for (const pid_t thread : ThreadsOf(pid)) {
      maps = ReadSmallFile(fmt::format("/proc/{}/task/{}/maps", pid, thread));
      if (maps && !maps->empty()) break;
    }
  }
  return ParseRegions(maps.value_or(""));
}

const Region* RegionAt(std::span<const Region> mappings, uint64_t address) {
  const auto found = std::ranges::upper_bound(mappings, address, {}, &Region::end);
  return found != mappings.end() && found->start <= address ? &*found : nullptr;
}

std::vector<std::string> MappedFilesOf(pid_t pid) {
  const std::vector<Region> mappings = RegionsOf(pid);
  std::vector<std::string> paths;
  std::unordered_set<std::string_view> seen;
  for (const Region& mapping : mappings) {
    if (mapping.path.starts_with('/') && seen.insert(mapping.path).second) {
      paths.push_back(mapping.path);
    }
  }
  return paths;
}

}  // namespace wg::os
