// Stands between a client and the test's own server, one connection at a time, and cuts some.
#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "base/error.h"
#include "os/descriptor.h"

namespace wg::test {

// A port on loopback that nothing else can take. It refuses connections until it is listened on.
class Port {
 public:
  Port() {
    socklen_t size = sizeof(address_);
    if (bind(socket_.number(), Address(address_), size) != 0 ||
        getsockname(socket_.number(), Address(address_), &size) != 0) {
      throw Error("cannot bind: {}", SystemMessage(errno));
    }
  }

  static sockaddr_in Loopback(uint16_t port) {
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  }
  static sockaddr* Address(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }
  static os::Descriptor Socket() {
    return os::Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  }

  void Listen() const { listen(socket_.number(), 16); }
  int descriptor() const { return socket_.number(); }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }

 private:
  os::Descriptor socket_ = Socket();
  sockaddr_in address_ = Loopback(0);
};

// Given each piece before it is passed on, which it may change. False cuts the connection.
using Filter = std::function<bool(bool to_server, std::string& piece)>;

// Passes bytes both ways until one side closes.
inline void Carry(const os::Descriptor& client, uint16_t server_port, const Filter& filter,
                  const std::stop_token& stop = {}) {
  const os::Descriptor server = Port::Socket();
  sockaddr_in address = Port::Loopback(server_port);
  if (connect(server.number(), Port::Address(address), sizeof(address)) != 0) return;
  std::array<pollfd, 2> ends{{{client.number(), POLLIN}, {server.number(), POLLIN}}};
  while (!stop.stop_requested()) {
    if (poll(ends.data(), 2, 20) <= 0) continue;
    const size_t from = ends[0].revents != 0 ? 0 : 1;
    std::string piece(64 << 10, '\0');
    const ssize_t size = recv(ends[from].fd, piece.data(), piece.size(), 0);
    if (size <= 0) return;
    piece.resize(size);
    if (!filter(from == 0, piece)) return;
    send(ends[1 - from].fd, piece.data(), piece.size(), MSG_NOSIGNAL);
  }
}

class Relay {
 public:
  Relay(uint16_t server_port, Filter filter)
      : server_port_(server_port), filter_(std::move(filter)) {
    port_.Listen();
    thread_ = std::jthread([this](const std::stop_token& stop) {
      for (pollfd waiting{port_.descriptor(), POLLIN}; !stop.stop_requested();) {
        if (poll(&waiting, 1, 20) <= 0) continue;
        const os::Descriptor client(accept4(port_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
        Carry(client, server_port_, filter_, stop);
      }
    });
  }

  std::string url() const { return port_.url(); }

 private:
  Port port_;
  uint16_t server_port_;
  Filter filter_;
  std::jthread thread_;
};

}  // namespace wg::test
