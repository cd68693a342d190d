#include "team/locks.h"

#include "net/message.h"

namespace wg::team {

Hold Claims::Take(const std::string& name) {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return !taken_.contains(name); });
  return Insert(name, lock);
}

Hold Claims::TryTake(const std::string& name) {
  std::unique_lock lock(mutex_);
  return taken_.contains(name) ? nullptr : Insert(name, lock);
}

Hold Claims::Insert(const std::string& name, std::unique_lock<std::mutex>& lock) {
  const auto place = taken_.insert(name).first;
  lock.unlock();  // If there is no memory for the Hold, it is given back at once.
  return {this, [this, place](void*) {
            const std::lock_guard giving_back(mutex_);
            taken_.erase(place);
            freed_.notify_all();
          }};
}

Hold Quota::Take(int64_t amount, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (!freed_.wait_for(lock, patience, [&] { return left_ >= amount; })) {
    throw net::HttpError(503, "the server is busy. Try again in a moment.");
  }
  left_ -= amount;
  lock.unlock();
  return {this, [this, amount](void*) {
            const std::lock_guard giving_back(mutex_);
            left_ += amount;
            freed_.notify_all();
          }};
}

}  // namespace wg::team
