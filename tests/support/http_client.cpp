#include "support/http_client.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/error.h"

namespace wg::test {

std::string HttpAnswer::Header(std::string_view name) const {
  const size_t line = head.find(fmt::format("\r\n{}: ", name));
  if (line == std::string::npos) return {};
  const size_t start = line + name.size() + 4;
  return head.substr(start, head.find('\r', start) - start);
}

HttpClient::HttpClient(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) < 0) {
    throw Error("cannot connect to port {}: {}.", port, SystemMessage(errno));
  }
}

bool HttpClient::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

bool HttpClient::Readable(int timeout_ms) const {
  pollfd watched{socket_.number(), POLLIN};
  return !unread_.empty() || poll(&watched, 1, timeout_ms) > 0;
}

bool HttpClient::ReadMore() {
  pollfd watched{socket_.number(), POLLIN};
  if (poll(&watched, 1, 60'000) == 0) throw Error("the server has not answered for a minute.");
  std::array<char, 64 << 10> piece;
  const ssize_t got = recv(socket_.number(), piece.data(), piece.size(), 0);
  if (got > 0) unread_.append(piece.data(), got);
  return got > 0;
}

bool HttpClient::Take(size_t bytes, std::string& into) {
  while (unread_.size() < bytes && ReadMore()) {
  }
  const bool whole = unread_.size() >= bytes;
  into += unread_.substr(0, bytes);
  unread_.erase(0, bytes);
  return whole;
}

bool HttpClient::TakeThrough(std::string_view end, std::string& into) {
  while (unread_.find(end) == std::string::npos) {
    if (!ReadMore()) return false;
  }
  return Take(unread_.find(end) + end.size(), into);
}

HttpAnswer HttpClient::Receive(bool has_body) {
  HttpAnswer answer;
  if (!TakeThrough("\r\n\r\n", answer.head)) return answer;
  answer.status = std::stoi(answer.head.substr(9, 3));
  if (!has_body || answer.status == 100 || answer.status == 204) {
    answer.whole = true;
  } else if (const std::string length = answer.Header("Content-Length"); !length.empty()) {
    answer.whole = Take(std::stoull(length), answer.body);
  } else if (answer.Header("Transfer-Encoding").empty()) {
    answer.whole = !Take(SIZE_MAX, answer.body);
  } else {
    for (std::string line; !answer.whole && TakeThrough("\r\n", line); line.clear()) {
      const size_t size = std::stoull(line, nullptr, 16);
      if (!Take(size, answer.body) || !Take(2, line)) break;
      answer.whole = size == 0;
    }
  }
  return answer;
}

HttpAnswer Fetch(uint16_t port, std::string_view method, std::string_view target,
                 std::string_view body, std::string_view headers) {
  const bool has_host = headers.find("Host:") != std::string_view::npos;
  HttpClient client(port);
  client.Send(fmt::format("{} {} HTTP/1.1\r\n{}{}Content-Length: {}\r\n\r\n{}", method, target,
                          has_host ? "" : fmt::format("Host: 127.0.0.1:{}\r\n", port), headers,
                          body.size(), body));
  return client.Receive(method != "HEAD");
}

}  // namespace wg::test
