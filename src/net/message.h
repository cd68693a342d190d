// What a handler sees of a request, and what it answers. Bodies stream in both directions.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace wg::net {

using Pairs = std::vector<std::pair<std::string, std::string>>;

// Becomes an answer with this status. A UsageError becomes 400, any other Error 422, the rest 500.
class HttpError : public Error {
 public:
  template <class... Args>
  HttpError(int status, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), status_(status) {}
  int status() const { return status_; }

  Pairs headers;  // For the answer, such as Retry-After.

 private:
  int status_;
};

struct Request {
  // Splits `target` into `path` and `query`. Throws an HttpError if it is malformed.
  static Request For(std::string method, std::string_view target);

  // Empty if there is none. `name` is in lower case.
  std::string_view Header(std::string_view name) const;
  std::string_view Cookie(std::string_view name) const;
  // What stood for {name} in the route's pattern, decoded. It may hold any bytes.
  const std::string& Part(std::string_view name) const;

  std::optional<std::string> Query(std::string_view name) const;
  std::vector<std::string> QueryAll(std::string_view name) const;
  // Throws an HttpError unless it is absent, empty or a whole number from `least` to `most`.
  int64_t Integer(std::string_view name, int64_t fallback, int64_t least = -INT64_MAX,
                  int64_t most = INT64_MAX) const;

  // Some more of the body; 0 at its end. Throws an HttpError: 413 past max_body_bytes, 408 if it
  // stalls, 400 if it is malformed or cut off.
  size_t Read(std::span<char> into);
  std::string ReadAll();
  // Throws the 413 as soon as the declared length, or what was read, calls for it.
  void CheckBodySize() const;

  std::string method;  // HEAD comes as GET, and the listener leaves out the answer's body.
  std::string path;    // As it was sent, still percent-encoded.
  Pairs query;
  Pairs headers;        // Names are in lower case.
  Pairs parts;          // Set by the router, as is the next.
  std::string pattern;  // Of the route that took it.
  std::string peer;     // The client's address, with no port.
  bool tls = false;
  std::optional<uint64_t> content_length;  // Absent for a chunked body.
  uint64_t max_body_bytes = 1 << 20;       // Set by the router. A handler may lower it.
  uint64_t body_bytes_read = 0;
  std::function<size_t(std::span<char>)> body;  // Read calls it. Null if there is no body.
};

// Takes a body in pieces, and throws if the client has gone.
using Sink = std::function<void(std::string_view)>;

struct Response {
  static Response Of(std::string type, std::string body, int status = 200);
  static Response Json(std::string body, int status = 200);
  // {"error": message}
  static Response Failure(int status, std::string_view message);
  // A file to save. `file_name` may hold any bytes.
  static Response Download(std::string type, std::string_view file_name,
                           std::function<void(const Sink&)> stream);

  int status = 200;
  Pairs headers;  // The listener adds the framing, and those for safety that are not here.
  std::string body;
  // If set, it writes the body. If it throws, the connection is cut, so that the client can tell.
  std::function<void(const Sink&)> stream;
  std::optional<uint64_t> stream_bytes;  // If known; else the body is chunked.
};

using Handler = std::function<Response(Request&)>;

// Calls the handler, and turns whatever it throws into an answer.
Response Answer(const Handler& handler, Request& request);

// Throws an HttpError that names the parameter.
int64_t WholeNumber(std::string_view name, std::string_view text, int64_t least = -INT64_MAX,
                    int64_t most = INT64_MAX);

// Throws an HttpError for a bad escape.
std::string PercentDecoded(std::string_view text);
// Letters, digits, "-._" and the characters in `also_kept` stay as they are.
std::string PercentEncoded(std::string_view text, std::string_view also_kept = "");

// Throws a 403 if a browser says that another site made the request: by Origin, which must name the
// Host, or by Sec-Fetch-Site for anything but following a link.
void RefuseCrossSite(const Request& request);

}  // namespace wg::net
