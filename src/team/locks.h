// Ways for requests and background work to take turns.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace wg::team {

// Gives back what was taken when it goes.
using Hold = std::shared_ptr<void>;

// A lock for each name.
class Claims {
 public:
  Hold Take(const std::string& name);
  // Null if it is taken.
  Hold TryTake(const std::string& name);

 private:
  Hold Insert(const std::string& name, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable freed_;
  std::set<std::string> taken_;
};

// An amount of something, such as memory, that is lent out.
class Quota {
 public:
  explicit Quota(int64_t amount) : left_(amount) {}

  // Throws a 503 if there is still too little after `patience`.
  Hold Take(int64_t amount, std::chrono::milliseconds patience);

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int64_t left_;
};

}  // namespace wg::team
