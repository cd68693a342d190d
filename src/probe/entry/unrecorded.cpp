#include "probe/entry/unrecorded.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <ctime>

#include "os/cpu/cpu.h"

namespace wg::probe::entry {
namespace {

using os::cpu::SystemCall;

const char* FindVariable(char** environment, const char* name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    size_t length = 0;
    while (name[length] != '\0' && (*environment)[length] == name[length]) ++length;
    if (name[length] == '\0' && (*environment)[length] == '=') return *environment + length + 1;
  }
  return nullptr;
}

long AddressOf(const void* object) { return reinterpret_cast<long>(object); }

// The descriptor that the recorder answers with. Negative if none comes.
int ReceiveRing(long socket) {
  pollfd answer{.fd = static_cast<int>(socket), .events = POLLIN};
  timespec timeout{.tv_sec = wire::kConnectTimeoutSeconds};
  while (SystemCall(SYS_ppoll, AddressOf(&answer), 1, AddressOf(&timeout)) == -EINTR) {
  }
  // Static, since a compiler may call memset to clear local ones.
  static char byte = 0;
  static iovec data{&byte, 1};
  alignas(cmsghdr) static std::array<int, CMSG_SPACE(sizeof(int)) / sizeof(int)> control;
  static msghdr message{.msg_iov = &data,
                        .msg_iovlen = 1,
                        .msg_control = &control,
                        .msg_controllen = sizeof(control)};
  const long received = SystemCall(SYS_recvmsg, socket, AddressOf(&message), MSG_CMSG_CLOEXEC);
  return received == 1 && message.msg_controllen != 0 ? control[CMSG_LEN(0) / sizeof(int)] : -1;
}

}  // namespace

void ReportUnrecorded(char** environment, wire::Attachment reason) {
  const char* name = FindVariable(environment, wire::kSocketVariable);
  if (name == nullptr) return;
  static sockaddr_un address{.sun_family = AF_UNIX};
  size_t length = 1;  // A name in the abstract namespace follows a NUL.
  while (*name != '\0' && length < sizeof(address.sun_path)) address.sun_path[length++] = *name++;

  const long socket = SystemCall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (socket < 0) return;
  const auto address_bytes = static_cast<long>(offsetof(sockaddr_un, sun_path) + length);
  const bool connected = SystemCall(SYS_connect, socket, AddressOf(&address), address_bytes) == 0;
  if (const int ring = connected ? ReceiveRing(socket) : -1; ring >= 0) {
    SystemCall(SYS_pwrite64, ring, AddressOf(&reason), sizeof(reason),
               offsetof(wire::RingHeader, attachment));
    SystemCall(SYS_close, ring);
  }
  SystemCall(SYS_close, socket);
}

}  // namespace wg::probe::entry
