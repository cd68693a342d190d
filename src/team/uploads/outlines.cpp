#include "team/uploads/outlines.h"

namespace wg::team {

void Outlines::Put(const std::string& id, store::Outline outline) {
  constexpr size_t kBookkeepingBytes = 256;
  const size_t bytes = outline.memory_bytes() + kBookkeepingBytes;
  const std::lock_guard lock(mutex_);
  Remove(id);
  by_id_[id] = entries_.insert(entries_.end(), {id, std::move(outline), bytes});
  bytes_ += bytes;
  while (bytes_ > most_bytes_) Remove(entries_.front().id);
}

std::optional<store::Outline> Outlines::Take(const std::string& id, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  std::optional<store::Outline> outline = Remove(id);
  if (outline && outline->added_bytes() != bytes) outline.reset();
  return outline;
}

std::optional<store::Outline> Outlines::Remove(const std::string& id) {
  const auto found = by_id_.extract(id);
  if (!found) return std::nullopt;
  store::Outline outline = std::move(found.mapped()->outline);
  bytes_ -= found.mapped()->bytes;
  entries_.erase(found.mapped());
  return outline;
}

}  // namespace wg::team
