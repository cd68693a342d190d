#include "os/tcp.h"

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

#include "os/error.h"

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

}  // namespace

Alarm::Alarm() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throw Error("cannot make an event descriptor: {}.", SystemMessage(errno));
}

void Alarm::Ring() const { eventfd_write(event_.number(), 1); }

bool WaitUntilReady(int socket, Direction direction, Deadline deadline, const Alarm* alarm) {
  std::array<pollfd, 2> watched{
      {{socket, static_cast<int16_t>(direction == Direction::kIn ? POLLIN : POLLOUT)},
       {alarm != nullptr ? alarm->descriptor() : -1, POLLIN}}};
  for (;;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    const auto timeout_ms = static_cast<int>(std::min<int64_t>(left.count(), 60'000));
    if (poll(watched.data(), watched.size(), timeout_ms) > 0) return watched[0].revents != 0;
  }
}

Descriptor ListenTcp(const std::string& host, uint16_t port) {
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw Error("cannot listen on {}: {}.", host, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor listener(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (listener) {
      SwitchOn(listener, SOL_SOCKET, SO_REUSEADDR);
      if (bind(listener.number(), address->ai_addr, address->ai_addrlen) == 0 &&
          listen(listener.number(), SOMAXCONN) == 0) {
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
