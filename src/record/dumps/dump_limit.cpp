#include "record/dumps/dump_limit.h"

#include <algorithm>
#include <filesystem>

namespace wg::record {

bool DumpLimit::Allows(int64_t time_ns, int64_t lost_ns) const {
  return dumps_.empty() || std::max<int64_t>(time_ns - dumps_.back().time_ns, 0) >= interval_ns_ ||
         lost_ns / 2 >= dumps_.back().lost_ns;
}

std::optional<std::string> DumpLimit::OnDumped(int64_t time_ns, int64_t lost_ns,
                                               const std::string& path) {
  // A file that someone has moved, replaced or changed is theirs now.
  std::erase_if(dumps_, [](const Dump& dump) {
    const auto now = os::StatusOfFile(dump.path);
    return !now || !dump.status || now->id != dump.status->id ||
           now->modified_ns != dump.status->modified_ns;
  });
  dumps_.push_back({time_ns, lost_ns, path, os::StatusOfFile(path)});
  if (dumps_.size() <= kMostFiles) return std::nullopt;
  const bool is_worst = std::ranges::max_element(dumps_, {}, &Dump::lost_ns) == dumps_.begin();
  const auto oldest = dumps_.begin() + (is_worst ? 1 : 0);
  std::string removed = oldest->path;
  dumps_.erase(oldest);
  std::error_code failed;
  if (!std::filesystem::remove(removed, failed)) return std::nullopt;
  return removed;
}

}  // namespace wg::record
