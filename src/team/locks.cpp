#include "team/locks.h"

#include "net/message.h"

namespace wg::team {

Hold Claims::Take(const std::string& name) {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return !taken_.contains(name); });
  return Insert(name);
}

Hold Claims::TryTake(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return taken_.contains(name) ? nullptr : Insert(name);
}

Hold Claims::Insert(const std::string& name) {
  return {this, [this, place = taken_.insert(name).first](void*) {
            const std::lock_guard lock(mutex_);
            taken_.erase(place);
            freed_.notify_all();
          }};
}

Hold Budget::Take(int64_t amount, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (!freed_.wait_for(lock, patience, [&] { return left_ >= amount; })) {
    throw net::HttpError(503, "the server is busy. Try again in a moment.");
  }
  left_ -= amount;
  return {this, [this, amount](void*) {
            const std::lock_guard giving_back(mutex_);
            left_ += amount;
            freed_.notify_all();
          }};
}

}  // namespace wg::team
