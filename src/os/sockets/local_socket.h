// Unix sockets in the abstract namespace, which leave no file behind, used to hand over one
// descriptor. Anyone can connect to such a socket, so both ends check who the other is.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace wg::os {

struct Peer {
  Descriptor socket;
  pid_t pid = 0;
  bool trusted = false;  // It is our own user, or root.
};

class Listener {
 public:
  // Listens under a new random name, or under that one. Throws an Error.
  Listener();
  explicit Listener(std::string name);

  // Never waits.
  std::optional<Peer> Accept();
  const std::string& name() const { return name_; }
  int descriptor() const { return socket_.number(); }

 private:
  Descriptor socket_;
  std::string name_;
};

// Connected to each other. Throws an Error.
std::array<Descriptor, 2> SocketPair();
// If the other end has gone, nothing happens.
void SendIfOpen(const Descriptor& socket, std::string_view bytes);
// True once either can be read; false after `timeout_ms`, unless that is -1. A descriptor may be
// -1.
bool WaitForInput(int one, int other, int timeout_ms);

// Never waits. False if the peer has gone.
bool SendDescriptor(const Peer& to, const Descriptor& descriptor);

// Nothing if no Listener has that name, or if its queue stays full for `timeout_ns`.
std::optional<Peer> Connect(const std::string& name, int64_t timeout_ns);
// Never waits. Empty if none has come.
Descriptor ReceiveDescriptor(const Peer& from);

// Connects to a Listener and takes the descriptor that it sends. Empty on any failure, or once
// `timeout_ns` has passed.
Descriptor FetchDescriptor(const std::string& name, int64_t timeout_ns);

}  // namespace wg::os
