#include "net/response_writer.h"

#include <strings.h>

#include <algorithm>
#include <boost/beast/http/status.hpp>

namespace wg::net {
namespace {

constexpr std::pair<const char*, const char*> kSafetyHeaders[] = {
    {"Content-Security-Policy",
     "default-src 'none'; frame-ancestors 'none'; sandbox allow-downloads"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},  // The URL may hold a token.
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

void AppendHeader(std::string_view name, std::string_view value, std::string& out) {
  out.append(name).append(": ");
  for (const char letter : value) out += static_cast<uint8_t>(letter) < ' ' ? ' ' : letter;
  out += "\r\n";
}

std::string Head(const Response& response) {
  const auto reason =
      boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(response.status));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status,
                                 std::string_view(reason.data(), reason.size()));
  for (const auto& [name, value] : response.headers) AppendHeader(name, value, head);
  for (const auto& safety : kSafetyHeaders) {
    const auto same = [&](const auto& given) {
      return strcasecmp(given.first.c_str(), safety.first) == 0;
    };
    if (std::ranges::none_of(response.headers, same)) {
      AppendHeader(safety.first, safety.second, head);
    }
  }
  return head;
}

}  // namespace

void WriteResponse(const Response& response, Framing framing, Connection& connection,
                   std::chrono::milliseconds stall, uint64_t& sent_bytes) {
  const bool bodiless = response.status == 204 || response.status == 304;
  const std::optional<uint64_t> length =
      response.stream ? response.stream_bytes : response.body.size();
  const bool chunked = !bodiless && !length && framing.chunks;
  std::string pending = Head(response);
  if (!bodiless && length) AppendHeader("Content-Length", std::to_string(*length), pending);
  if (chunked) AppendHeader("Transfer-Encoding", "chunked", pending);
  if (!framing.keep_alive) AppendHeader("Connection", "close", pending);
  pending += "\r\n";
  if (bodiless || framing.head_only) return connection.Send(pending, stall);

  const Sink send = [&](std::string_view piece) {
    if (piece.empty()) return;
    sent_bytes += piece.size();
    if (length && sent_bytes > *length) throw Error("the body is longer than was declared.");
    if (chunked) pending += fmt::format("{:x}\r\n", piece.size());
    pending.append(piece).append(chunked ? "\r\n" : "");
    connection.Send(pending, stall);
    pending.clear();
  };
  if (response.stream) {
    response.stream(send);
  } else {
    send(response.body);
  }
  if (length && sent_bytes < *length) throw Error("the body is shorter than was declared.");
  connection.Send(pending + (chunked ? "0\r\n\r\n" : ""), stall);
}

}  // namespace wg::net
