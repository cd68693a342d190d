// The outlines of uploads that are under way, so that checking one does not read it all again. They
// only save time: an upload that has lost its outline, as in a restart, is read from the disk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "store/outline.h"

namespace wg::team {

// Any thread may call it.
class Outlines {
 public:
  // Past `most_bytes` of memory, it forgets those that have waited longest.
  explicit Outlines(size_t most_bytes) : most_bytes_(most_bytes) {}

  void Put(const std::string& id, store::Outline outline);
  // Removes the upload's outline, and returns it if it has seen exactly the first `bytes`.
  std::optional<store::Outline> Take(const std::string& id, uint64_t bytes);

 private:
  struct Entry {
    std::string id;
    store::Outline outline;
    size_t bytes;
  };

  std::optional<store::Outline> Remove(const std::string& id);

  const size_t most_bytes_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The oldest first.
  std::unordered_map<std::string, std::list<Entry>::iterator> by_id_;
  size_t bytes_ = 0;
};

}  // namespace wg::team
