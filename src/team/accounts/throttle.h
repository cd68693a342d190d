#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>

namespace wg::team {

// Allows each name so many attempts in a window that opens with its first. An attempt is counted
// before its outcome is known, so that many at once cannot slip through.
class Throttle {
 public:
  Throttle(int64_t attempts, int64_t window_ms) : attempts_(attempts), window_ms_(window_ms) {}

  // Throws a 429 that says how long to wait.
  void Attempt(const std::string& name, int64_t now_ms);
  // Takes back one that succeeded.
  void Forgive(const std::string& name);

 private:
  struct Window {
    int64_t end_ms;
    int64_t attempts;
  };

  int64_t attempts_;
  int64_t window_ms_;
  std::mutex mutex_;
  std::map<std::string, Window> windows_;
  std::deque<std::map<std::string, Window>::iterator> oldest_first_;
};

}  // namespace wg::team
