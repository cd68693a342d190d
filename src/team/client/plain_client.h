// HTTP with no TLS and no proxy. It hands a file's pages to the socket as they are, which libcurl
// cannot do, and it spares a process the loading of libcurl.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "os/descriptor.h"
#include "os/file.h"
#include "team/client/web_client.h"

namespace wg::upload {

struct FilePart {
  // Throws an Error if the file has shrunk.
  std::string Read() const;

  const os::File* file;
  uint64_t offset;
  uint64_t bytes;
};
using Body = std::variant<std::string_view, FilePart>;

// Keeps its connection between requests, and follows no redirect. For one thread at a time.
class PlainClient {
 public:
  // Nothing unless `url` is like http://HOST[:PORT][/PATH], and no proxy can be meant for it.
  static std::optional<PlainClient> For(const std::string& url);

  // As WebClient::Send. `path` is what follows the URL.
  Reply Send(const std::string& method, const std::string& path,
             const std::vector<std::string>& headers, const Body& body);

 private:
  PlainClient() = default;

  // False if the server stopped taking it, as it may once it has refused the request.
  bool Write(std::string_view text) const;
  bool Write(FilePart part) const;
  bool AwaitRoom() const;
  // Nothing if the connection ended before the reply began.
  std::optional<Reply> Receive();

  std::string authority_, host_, base_;
  uint16_t port_ = 80;
  os::Descriptor socket_;
};

}  // namespace wg::upload
