// HTTP requests through the system's libcurl, which is loaded on first use. So the system's
// certificates and proxy settings apply, and a machine that has no use for it needs no libcurl.
#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace wg::upload {

inline constexpr long kConnectSeconds = 10;
inline constexpr long kSilentSeconds = 60;

// The request may succeed if it is made again.
class Unavailable : public Error {
 public:
  using Error::Error;
};

struct Reply {
  long status = 0;
  std::map<std::string, std::string> headers;  // Names in lowercase.
  std::string body;
};

struct WebOptions {
  std::string ca_file;  // Instead of the system's certificates.
  size_t max_reply_bytes = 1 << 20;
  const std::atomic<bool>* cancelled = nullptr;
};

// Keeps its connection between requests, and follows no redirect. For one thread at a time.
class WebClient {
 public:
  // Throws an Error if there is no libcurl.
  explicit WebClient(WebOptions options = {});

  // `headers` are like "Name: value". With no reply it throws Unavailable, or an Error where trying
  // again cannot help.
  Reply Send(const std::string& method, const std::string& url,
             const std::vector<std::string>& headers, std::string_view body = {});

 private:
  WebOptions options_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace wg::upload
