#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace wg::session {

class ServedTrace;

// Keeps the traces that were last used open, with their indexes. Any thread may call it.
class TraceCache {
 public:
  explicit TraceCache(size_t most = 4) : most_(most) {}

  // Returns at once: the file, of any supported kind, opens in the background. If it grows or is
  // replaced, the trace follows it.
  std::shared_ptr<ServedTrace> Get(const std::string& path);
  // For a file that was deleted.
  void Forget(const std::string& path);

 private:
  size_t most_;
  std::mutex mutex_;
  std::list<std::pair<std::string, std::shared_ptr<ServedTrace>>> traces_;  // The latest first.
};

}  // namespace wg::session
