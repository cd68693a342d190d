// An HTTP/1.1 server with a thread for each connection, so that a handler may block on its body, on
// a disk or on a query. Every wait for a client has a time limit.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "net/message.h"

namespace wg::net {

// One answered request, for a log. The method and path are empty if the header was refused.
struct Exchange {
  const Request& request;
  int status;
  uint64_t sent_bytes;
  std::chrono::nanoseconds took;
};

struct ListenerOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 0;            // 0 takes any that is free.
  std::string tls_certificate;  // Paths of PEM files: both or neither.
  std::string tls_key;

  size_t max_connections = 512;  // Further ones get 503.
  uint32_t max_header_bytes = 64 << 10;
  std::chrono::milliseconds header_timeout{10'000};  // For a whole header, or a TLS handshake.
  std::chrono::milliseconds idle_timeout{60'000};    // Between the requests of a connection.
  // For a body in either direction to move at all. The time spent waiting for a request's body may
  // also not pass this plus a second for each min_bytes_per_second that have come.
  std::chrono::milliseconds stall_timeout{30'000};
  uint64_t min_bytes_per_second = 1024;

  std::function<void(const Exchange&)> log;  // Called on the connection's thread.
};

class Listener {
 public:
  // Binds, and serves on threads of its own, which take no signals. Throws an Error.
  Listener(ListenerOptions options, Handler handler);
  ~Listener();

  uint16_t port() const;
  // Such as http://127.0.0.1:8080, with no slash at the end.
  std::string url() const;

  // Stops accepting and closes idle connections. Requests under way get `grace`, and then their
  // connections are cut and `cancel_handlers` is called. Returns when every handler has.
  void Stop(
      std::chrono::milliseconds grace = {}, const std::function<void()>& cancel_handlers = [] {});

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace wg::net
