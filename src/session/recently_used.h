#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace wg::session {

// Keeps the last few values that were asked for, by a key. Any thread may call it.
template <class Value>
class RecentlyUsed {
 public:
  explicit RecentlyUsed(size_t most) : most_(most) {}

  // A missing value is constructed from `arguments`, which must be quick.
  template <class... Arguments>
  std::shared_ptr<Value> Get(const std::string& key, Arguments&&... arguments) {
    std::list<Entry> dropped;  // Destroying it may take a while, so not under the lock.
    const std::lock_guard lock(mutex_);
    if (const auto found = Find(key); found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.emplace_front(key, std::make_shared<Value>(std::forward<Arguments>(arguments)...));
    }
    if (entries_.size() > most_) dropped.splice(dropped.end(), entries_, --entries_.end());
    return entries_.front().second;
  }

  void Forget(const std::string& key) {
    std::list<Entry> dropped;
    const std::lock_guard lock(mutex_);
    if (const auto found = Find(key); found != entries_.end()) {
      dropped.splice(dropped.end(), entries_, found);
    }
  }

  void Clear() {
    std::list<Entry> dropped;
    const std::lock_guard lock(mutex_);
    dropped.swap(entries_);
  }

  std::vector<std::shared_ptr<Value>> All() {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Value>> values;
    values.reserve(entries_.size());
    for (const Entry& entry : entries_) values.push_back(entry.second);
    return values;
  }

 private:
  using Entry = std::pair<std::string, std::shared_ptr<Value>>;

  auto Find(const std::string& key) { return std::ranges::find(entries_, key, &Entry::first); }

  size_t most_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest first.
};

// The result of slow work. Threads that want it hold the mutex, and so wait for the first of them.
template <class Result>
struct SharedResult {
  std::mutex mutex;
  std::shared_ptr<const Result> result;
};

}  // namespace wg::session
