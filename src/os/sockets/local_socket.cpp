#include "os/sockets/local_socket.h"

#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>

#include "base/error.h"
#include "os/clock.h"
#include "os/sockets/backlog.h"

namespace wg::os {
namespace {

struct Address {
  explicit Address(const std::string& name) {
    const size_t copied = name.copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
    size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + copied);
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size;
};

// One byte, with room for one descriptor beside it.
struct Envelope {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

Descriptor NewSocket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

Peer Identify(Descriptor socket) {
  ucred who{};
  socklen_t size = sizeof(who);
  const bool known = getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &who, &size) == 0;
  return {std::move(socket), who.pid, known && (who.uid == geteuid() || who.uid == 0)};
}

std::string RandomName() {
  uint64_t random = 0;
  if (getrandom(&random, sizeof(random), 0) != sizeof(random)) random = NowNs();
  return fmt::format("warpglass-{}-{:016x}", getpid(), random);
}

}  // namespace

Listener::Listener() : Listener(RandomName()) {}

Listener::Listener(std::string name) : socket_(NewSocket()), name_(std::move(name)) {
  const Address address(name_);
  if (!socket_ || bind(descriptor(), address.get(), address.size) != 0 ||
      listen(descriptor(), kLongestBacklog) != 0) {
    throw Error("cannot open a local socket: {}.", SystemMessage(errno));
  }
}

std::optional<Peer> Listener::Accept() {
  Descriptor socket(accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) return std::nullopt;
  return Identify(std::move(socket));
}

std::array<Descriptor, 2> SocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error("cannot make a socket pair: {}.", SystemMessage(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void SendIfOpen(const Descriptor& socket, std::string_view bytes) {
  send(socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool WaitForInput(int one, int other, int timeout_ms) {
  std::array<pollfd, 2> inputs{{{one, POLLIN}, {other, POLLIN}}};
  return poll(inputs.data(), inputs.size(), timeout_ms) > 0;
}

bool SendDescriptor(const Peer& to, const Descriptor& descriptor) {
  Envelope envelope;
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  header->cmsg_len = CMSG_LEN(sizeof(int));
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  const int number = descriptor.number();
  std::memcpy(CMSG_DATA(header), &number, sizeof(number));
  return sendmsg(to.socket.number(), &envelope.message, MSG_NOSIGNAL) == 1;
}

std::optional<Peer> Connect(const std::string& name, int64_t timeout_ns) {
  Descriptor socket = NewSocket();
  const Address address(name);
  if (!socket) return std::nullopt;
  const int64_t deadline_ns = NowNs() + timeout_ns;
  while (connect(socket.number(), address.get(), address.size) != 0) {
    if (errno != EAGAIN || NowNs() > deadline_ns) return std::nullopt;
    SleepNs(kMillisecondNs);  // The listener's queue is full.
  }
  return Identify(std::move(socket));
}

Descriptor ReceiveDescriptor(const Peer& from) {
  Envelope envelope;
  if (recvmsg(from.socket.number(), &envelope.message, MSG_CMSG_CLOEXEC) != 1) return {};
  const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return {};
  int number = -1;
  std::memcpy(&number, CMSG_DATA(header), sizeof(number));
  return Descriptor(number);
}

Descriptor FetchDescriptor(const std::string& name, int64_t timeout_ns) {
  const int64_t deadline_ns = NowNs() + timeout_ns;
  const std::optional<Peer> peer = Connect(name, timeout_ns);
  if (!peer || !peer->trusted) return {};
  pollfd readable{.fd = peer->socket.number(), .events = POLLIN};
  while (poll(&readable, 1, 100) != 1) {
    if (NowNs() > deadline_ns) return {};
  }
  return ReceiveDescriptor(*peer);
}

}  // namespace wg::os
