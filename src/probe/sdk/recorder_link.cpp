#include "probe/sdk/recorder_link.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

#include "base/error.h"
#include "os/clock.h"
#include "os/launch/child.h"
#include "os/sockets/local_socket.h"

namespace wg::probe::sdk {
namespace {

constexpr int64_t kLongestSilenceNs = 60 * os::kSecondNs;

ino_t InodeOf(const os::Descriptor& descriptor) {
  struct stat status{};
  return fstat(descriptor.number(), &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

RecorderLink::RecorderLink(const RecorderOptions& options) {
  if (options.executable == nullptr) throw Error("The warpglass executable was not found.");
  auto [ours, theirs] = os::SocketPair();
  socket_ = std::move(ours);
  inode_ = InodeOf(socket_);

  std::vector<std::string> command = {
      options.executable,       "record", "--pid",
      std::to_string(getpid()), "--fd",   std::to_string(os::kPassedDescriptor)};
  if (options.output != nullptr) command.insert(command.end(), {"-o", options.output});
  for (const char* const* word = options.arguments; word != nullptr && *word != nullptr; ++word) {
    command.emplace_back(*word);
  }
  os::SpawnDetached(command, theirs);
}

std::vector<std::string> RecorderLink::ReadEnvironment() {
  std::vector<std::string> entries;
  for (std::string unread;;) {
    const size_t end = unread.find('\0');
    if (end == 0) return entries;
    if (end != std::string::npos) {
      if (unread.front() == '!') throw Error("{}", unread.substr(1, end - 1));
      entries.push_back(unread.substr(0, end));
      unread.erase(0, end + 1);
    } else if (Receive(unread) <= 0) {
      throw Error(
          "The recorder did not start. Check its options; its reason is on standard error.");
    }
  }
}

bool RecorderLink::Finish() {
  if (InodeOf(socket_) != inode_) {
    // The program has closed it, and the number may be one of its own files by now.
    socket_.Release();
    return false;
  }
  while (send(socket_.number(), "", 1, MSG_NOSIGNAL) != 1) {
    if (errno != EINTR) return false;
  }
  std::string ignored;
  ssize_t received = 1;
  while (received > 0) received = Receive(ignored);
  return received == 0;
}

ssize_t RecorderLink::Receive(std::string& into) {
  pollfd readable{.fd = socket_.number(), .events = POLLIN};
  for (const int64_t deadline_ns = os::NowNs() + kLongestSilenceNs;
       poll(&readable, 1, 1000) != 1;) {
    if (os::NowNs() > deadline_ns) return -1;
  }
  std::array<char, 4096> bytes{};
  const ssize_t count = recv(socket_.number(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count > 0) into.append(bytes.data(), count);
  return count;
}

}  // namespace wg::probe::sdk
