// A client for a test's own server on loopback. It sends exactly the bytes that it is given.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace wg::test {

struct HttpAnswer {
  // Empty if there is none. `name` is in the case in which the server sends it.
  std::string Header(std::string_view name) const;

  int status = 0;  // 0 if the connection ended first.
  std::string head;
  std::string body;
  bool whole = false;  // Whether the body ended as its framing said.
};

class HttpClient {
 public:
  explicit HttpClient(uint16_t port);

  // False if the server has closed the connection.
  bool Send(std::string_view bytes);
  // The next answer. Throws after a minute, so that a hang fails its test.
  HttpAnswer Receive(bool has_body = true);
  // Whether something can be read within that time.
  bool Readable(int timeout_ms) const;

 private:
  bool ReadMore();
  bool Take(size_t bytes, std::string& into);
  bool TakeThrough(std::string_view end, std::string& into);

  os::Descriptor socket_;
  std::string unread_;
};

// One request. `headers` are whole lines, each ending in \r\n; Host is added unless it is among
// them.
HttpAnswer Fetch(uint16_t port, std::string_view method, std::string_view target,
                 std::string_view body = {}, std::string_view headers = {});

}  // namespace wg::test
