// HTTP and HTTPS requests to one server, through the proxy that the environment names.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "net/message.h"
#include "os/sockets/tcp.h"

namespace wg::net {

// The request may succeed if it is made again.
class Unavailable : public Error {
 public:
  using Error::Error;
};

struct Reply {
  int status = 0;
  std::map<std::string, std::string> headers;  // Names in lower case.
  std::string body;
};

struct ClientOptions {
  std::string ca_file;  // Instead of the system's certificates.
  size_t max_reply_bytes = 1 << 20;
  std::chrono::milliseconds connect_timeout{10'000};  // With the proxy's part, and TLS.
  std::chrono::milliseconds stall_timeout{60'000};
  const os::Alarm* cancelled = nullptr;
};

// Keeps its connection between requests, and follows no redirect. For one thread at a time.
class Client {
 public:
  // Throws an Error if the URL, or its proxy's, cannot be used.
  explicit Client(const std::string& url, ClientOptions options = {});
  ~Client();

  // `path` is what follows the URL. With no reply it throws Unavailable, or an Error where trying
  // again cannot help.
  Reply Send(const std::string& method, const std::string& path, const Pairs& headers = {},
             std::string_view body = {});

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace wg::net
