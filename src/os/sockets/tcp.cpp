#include "os/sockets/tcp.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "base/error.h"
#include "os/sockets/backlog.h"

namespace wg::os {
namespace {

void SwitchOn(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.number(), level, option, &on, sizeof(on));
}

std::optional<size_t> Moved(ssize_t result) {
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  return std::max<ssize_t>(result, 0);
}

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Addresses Resolve(const std::string& host, uint16_t port, std::string_view to_do) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw Error("cannot {} {}: {}.", to_do, host, gai_strerror(error));
  }
  return {found, freeaddrinfo};
}

Descriptor SocketFor(const addrinfo& address) {
  return Descriptor(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

// Returns 0, or the reason.
int Connect(const Descriptor& socket, const addrinfo& address, Deadline deadline,
            const Alarm* alarm) {
  if (connect(socket.number(), address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  if (!WaitUntilReady(socket.number(), Direction::kOut, deadline, alarm)) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof(error);
  getsockopt(socket.number(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

}  // namespace

Alarm::Alarm() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw Error("cannot make an event descriptor: {}.", SystemMessage(errno));
}

void Alarm::Ring() {
  rung_ = true;
  eventfd_write(event_.number(), 1);
}

bool WaitUntilReady(int socket, Direction direction, Deadline deadline, const Alarm* alarm) {
  const int events =
      (direction != Direction::kOut ? POLLIN : 0) | (direction != Direction::kIn ? POLLOUT : 0);
  std::array<pollfd, 2> watched{{{socket, static_cast<int16_t>(events)},
                                 {alarm != nullptr ? alarm->descriptor() : -1, POLLIN}}};
  for (;;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    const auto timeout_ms = static_cast<int>(std::min<int64_t>(left.count(), 60'000));
    if (poll(watched.data(), watched.size(), timeout_ms) > 0) return watched[0].revents != 0;
  }
}

Descriptor ConnectTcp(const std::string& host, uint16_t port, Deadline deadline,
                      const Alarm* alarm) {
  const Addresses found = Resolve(host, port, "find");
  int error = 0;
  for (const addrinfo* address = found.get(); address != nullptr; address = address->ai_next) {
    // An address that never answers must leave time for the next.
    const Deadline now = std::chrono::steady_clock::now();
    const Deadline limit = address->ai_next != nullptr ? now + (deadline - now) / 4 : deadline;
    Descriptor socket = SocketFor(*address);
    error = socket ? Connect(socket, *address, limit, alarm) : errno;
    if (error != 0) continue;
    SwitchOn(socket, IPPROTO_TCP, TCP_NODELAY);
    return socket;
  }
  throw Error("cannot connect to {} port {}: {}.", host, port, SystemMessage(error));
}

Descriptor ListenTcp(const std::string& host, uint16_t port) {
  const Addresses found = Resolve(host, port, "listen on");
  int error = 0;
  for (const addrinfo* address = found.get(); address != nullptr; address = address->ai_next) {
    Descriptor listener = SocketFor(*address);
    if (listener) {
      SwitchOn(listener, SOL_SOCKET, SO_REUSEADDR);
      if (bind(listener.number(), address->ai_addr, address->ai_addrlen) == 0 &&
          listen(listener.number(), kLongestBacklog) == 0) {
        return listener;
      }
    }
    error = errno;
  }
  throw Error("cannot listen on {} port {}: {}.{}", host, port, SystemMessage(error),
              error == EADDRINUSE ? "\n  Choose another port, or 0 for any that is free." : "");
}

uint16_t LocalPort(const Descriptor& socket) {
  sockaddr_in6 address{};  // The port is at the same place for IPv4.
  socklen_t size = sizeof(address);
  getsockname(socket.number(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

Accepted AcceptTcp(const Descriptor& listener) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof(storage);
  Descriptor socket(accept4(listener.number(), address, &size, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) return {};
  SwitchOn(socket, IPPROTO_TCP, TCP_NODELAY);
  std::array<char, NI_MAXHOST> peer{};
  getnameinfo(address, size, peer.data(), peer.size(), nullptr, 0, NI_NUMERICHOST);
  return {std::move(socket), peer.data()};
}

std::optional<size_t> ReceiveSome(int socket, std::span<char> into) {
  return Moved(recv(socket, into.data(), into.size(), 0));
}

std::optional<size_t> SendSome(int socket, std::string_view bytes) {
  return Moved(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

void StopSending(int socket) { shutdown(socket, SHUT_WR); }
void Cut(int socket) { shutdown(socket, SHUT_RDWR); }

}  // namespace wg::os
