// Reads the requests of one connection. Boost.Beast parses them, behind this header because it is
// slow to compile.
#pragma once

#include <memory>
#include <optional>

#include "net/connection.h"
#include "net/listener.h"

namespace wg::net {

class RequestReader {
 public:
  RequestReader(Connection& connection, const ListenerOptions& options);
  ~RequestReader();

  // Waits for a header. Nothing if the connection ends, stays idle, or is idle at the alarm. Throws
  // an HttpError for a header that is malformed, too large or too slow. The request's body reads
  // from this object, until the next call.
  std::optional<Request> Next(const os::Alarm& stopping);

  // Of the last request: whether another may follow it, and whether its client knows chunks.
  bool reusable() const;
  bool takes_chunks() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace wg::net
