#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>

namespace wg::session {

// Keeps the last few results of slow work. Threads that want the same one wait for the first.
template <class Result>
class Memo {
 public:
  explicit Memo(size_t most) : most_(most) {}

  // `keep` says whether a result may serve again.
  template <class Make, class Keep>
  std::shared_ptr<const Result> Get(const std::string& key, Make make, Keep keep) const {
    const std::shared_ptr<Entry> entry = EntryFor(key);
    const std::lock_guard lock(entry->mutex);
    if (entry->result) return entry->result;
    auto result = std::make_shared<const Result>(make());
    if (keep(*result)) entry->result = result;
    return result;
  }
  template <class Make>
  std::shared_ptr<const Result> Get(const std::string& key, Make make) const {
    return Get(key, make, [](const Result&) { return true; });
  }

 private:
  struct Entry {
    std::string key;
    std::mutex mutex;
    std::shared_ptr<const Result> result;
  };

  std::shared_ptr<Entry> EntryFor(const std::string& key) const {
    const std::lock_guard lock(mutex_);
    auto found = entries_.begin();
    while (found != entries_.end() && (*found)->key != key) ++found;
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.push_front(std::make_shared<Entry>());
      entries_.front()->key = key;
      if (entries_.size() > most_) entries_.pop_back();
    }
    return entries_.front();
  }

  size_t most_;
  mutable std::mutex mutex_;
  mutable std::list<std::shared_ptr<Entry>> entries_;  // The latest first.
};

}  // namespace wg::session
