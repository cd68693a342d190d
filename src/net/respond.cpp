#include "net/respond.h"

#include <algorithm>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/write.hpp>

#include "base/memory_budget.h"

namespace wg::net {
namespace {

namespace http = boost::beast::http;

constexpr std::pair<const char*, const char*> kSafetyHeaders[] = {
    {"Content-Security-Policy",
     "default-src 'none'; frame-ancestors 'none'; sandbox allow-downloads"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},  // The URL may hold a token.
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

http::response<http::buffer_body> HeaderOf(const Response& response) {
  http::response<http::buffer_body> message;
  message.result(response.status);
  for (auto [name, value] : response.headers) {
    std::ranges::replace_if(value, [](unsigned char letter) { return letter < ' '; }, ' ');
    message.insert(name, value);
  }
  for (const auto& [name, value] : kSafetyHeaders) {
    if (message.count(name) == 0) message.insert(name, value);
  }
  return message;
}

}  // namespace

bool Respond(const Response& response, Framing framing, Connection& connection,
             uint64_t& sent_bytes) try {
  const bool bodiless = response.status == 204 || response.status == 304;
  const std::optional<uint64_t> length =
      response.stream ? response.stream_bytes : response.body.size();
  http::response<http::buffer_body> message = HeaderOf(response);
  if (!bodiless && length) message.content_length(*length);
  if (!bodiless && !length) message.chunked(framing.chunks);
  message.keep_alive(framing.keep_alive);
  http::response_serializer<http::buffer_body> serializer(message);
  ErrorCode error;
  if (bodiless || framing.head_only) {
    http::write_header(connection, serializer, error);
    return !error;
  }

  const Sink send = [&](std::string_view piece) {
    if (piece.empty()) return;
    sent_bytes += piece.size();
    if (length && sent_bytes > *length) throw Error("the body is longer than was declared.");
    message.body() = {.data = const_cast<char*>(piece.data()), .size = piece.size(), .more = true};
    http::write(connection, serializer, error);
    if (error != http::error::need_buffer) throw Error("the client has gone, or stopped reading.");
  };
  response.stream ? response.stream(send) : send(response.body);
  if (length && sent_bytes < *length) return false;
  message.body() = {.more = false};
  http::write(connection, serializer, error);
  return !error;
} catch (const OverBudget& error) {
  // The header goes out with the first piece, so until then the client can still be told why.
  return sent_bytes == 0 &&
         Respond(Response::Failure(422, error.what()), framing, connection, sent_bytes);
} catch (const std::exception&) {
  return false;
}

}  // namespace wg::net
