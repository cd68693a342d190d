#include "team/client/plain_client.h"

#include <algorithm>
#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cctype>
#include <charconv>

#include "base/lowercase.h"
#include "os/tcp.h"
#include "os/variable.h"

namespace wg::upload {
namespace {

namespace beast = boost::beast;
using ReplyParser = beast::http::response_parser<beast::http::string_body>;

constexpr uint32_t kMostHeaderBytes = 64 << 10;

os::Deadline After(long seconds) {
  return std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
}

// Which hosts a list of exceptions covers is left to libcurl.
bool MayHaveProxy() {
  if (os::Variable(os::Variable("no_proxy").empty() ? "NO_PROXY" : "no_proxy") == "*") return false;
  return std::ranges::any_of(std::array{"http_proxy", "all_proxy", "ALL_PROXY"},
                             [](const char* name) { return !os::Variable(name).empty(); });
}

bool IsMadeOf(std::string_view text, std::string_view signs) {
  return std::ranges::all_of(text, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || signs.find(static_cast<char>(letter)) != signs.npos;
  });
}

Reply ReplyOf(ReplyParser::value_type message) {
  Reply reply{.status = message.result_int(), .body = std::move(message.body())};
  for (const auto& field : message) {
    reply.headers[Lowercase(std::string(field.name_string()))] = std::string(field.value());
  }
  return reply;
}

}  // namespace

std::string FilePart::Read() const {
  std::string text(bytes, '\0');
  if (file->ReadAt(offset, text) < bytes) throw Error("the file has shrunk.");
  return text;
}

std::optional<PlainClient> PlainClient::For(const std::string& url) {
  constexpr std::string_view kScheme = "http://";
  if (!url.starts_with(kScheme) || MayHaveProxy()) return std::nullopt;
  PlainClient client;
  const size_t slash = std::min(url.find('/', kScheme.size()), url.size());
  client.authority_ = url.substr(kScheme.size(), slash - kScheme.size());
  client.base_ = url.substr(slash);
  const size_t colon = client.authority_.find(':');
  client.host_ = client.authority_.substr(0, colon);
  if (colon != std::string::npos) {
    const std::string_view port = std::string_view(client.authority_).substr(colon + 1);
    const auto [end, error] = std::from_chars(port.begin(), port.end(), client.port_);
    if (error != std::errc() || end != port.end()) return std::nullopt;
  }
  // libcurl resolves names under .localhost itself.
  if (client.host_.empty() || client.host_.ends_with(".localhost") ||
      !IsMadeOf(client.host_, "-._") || !IsMadeOf(client.base_, "-_/")) {
    return std::nullopt;
  }
  return client;
}

Reply PlainClient::Send(const std::string& method, const std::string& path,
                        const std::vector<std::string>& headers, const Body& body) {
  const auto* part = std::get_if<FilePart>(&body);
  const std::string_view text = part != nullptr ? "" : std::get<std::string_view>(body);
  std::string start = fmt::format(
      "{} {}{} HTTP/1.1\r\nHost: {}\r\nUser-Agent: warpglass/{}\r\nContent-Length: {}\r\n", method,
      base_, path, authority_, WARPGLASS_VERSION, part != nullptr ? part->bytes : text.size());
  for (const std::string& header : headers) start.append(header).append("\r\n");
  start.append("\r\n").append(text);

  // The server may have closed a connection that was kept, so then a new one is tried.
  for (bool kept = static_cast<bool>(socket_);; kept = false) {
    try {
      if (!kept) socket_ = os::ConnectTcp(host_, port_, After(kConnectSeconds));
    } catch (const Error& error) {
      throw Unavailable("{}", error.what());
    }
    try {
      const bool sent = Write(start) && (part == nullptr || Write(*part));
      std::optional<Reply> reply = Receive();
      if (!sent || !reply) socket_ = {};
      if (reply) return std::move(*reply);
    } catch (const Error&) {
      socket_ = {};
      throw;
    }
    if (!kept) throw Unavailable("the server closed the connection with no answer.");
  }
}

bool PlainClient::Write(std::string_view text) const {
  while (!text.empty()) {
    const std::optional<size_t> sent = os::SendSome(socket_.number(), text);
    if (sent ? *sent == 0 : !AwaitRoom()) return false;
    text.remove_prefix(sent.value_or(0));
  }
  return true;
}

bool PlainClient::Write(FilePart part) const {
  while (part.bytes > 0) {
    const std::optional<size_t> sent =
        os::SendSomeOfFile(socket_.number(), part.file->descriptor(), part.offset, part.bytes);
    // The ordinary way tells a fault of the file from one of the socket, and works on any file.
    if (sent == 0) return Write(part.Read());
    if (!sent && !AwaitRoom()) return false;
    part.offset += sent.value_or(0);
    part.bytes -= sent.value_or(0);
  }
  return true;
}

// False if an answer comes first.
bool PlainClient::AwaitRoom() const {
  if (!os::WaitUntilReady(socket_.number(), os::Direction::kEither, After(kSilentSeconds))) {
    throw Unavailable("the server took nothing for {} s.", kSilentSeconds);
  }
  return !os::HasInput(socket_.number());
}

std::optional<Reply> PlainClient::Receive() {
  const size_t most_bytes = WebOptions().max_reply_bytes;
  std::optional<ReplyParser> parser;
  std::string unread;
  std::array<char, 4096> piece;
  for (size_t received = 0;;) {
    if (!parser) {
      parser.emplace().header_limit(kMostHeaderBytes);
      parser->body_limit(most_bytes);
    }
    beast::error_code error = beast::http::error::need_more;
    if (!unread.empty()) unread.erase(0, parser->put(boost::asio::buffer(unread), error));
    if (error == beast::http::error::need_more) {
      if (!os::WaitUntilReady(socket_.number(), os::Direction::kIn, After(kSilentSeconds))) {
        throw Unavailable("the server said nothing for {} s.", kSilentSeconds);
      }
      const std::optional<size_t> got = os::ReceiveSome(socket_.number(), piece);
      received += got.value_or(0);
      unread.append(piece.data(), got.value_or(0));
      if (got == 0 && received == 0) return std::nullopt;
      if (got != 0) error = {};
      if (got == 0 && parser->is_header_done()) parser->put_eof(error);
    }
    if (error == beast::http::error::body_limit || received > most_bytes + kMostHeaderBytes) {
      throw Error("the reply is over {} bytes.", most_bytes);
    }
    if (error == beast::http::error::need_more || error == beast::http::error::partial_message) {
      throw Unavailable("the server's answer was cut off.");
    }
    if (error) throw Unavailable("the server's answer is not HTTP: {}.", error.message());
    if (!parser->is_done()) continue;
    if (parser->get().result_int() >= 200) break;
    parser.reset();  // It was only an interim answer.
  }
  if (!parser->keep_alive() || !unread.empty()) socket_ = {};
  return ReplyOf(parser->release());
}

}  // namespace wg::upload
