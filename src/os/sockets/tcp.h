// TCP sockets that never block: a caller waits with WaitUntilReady, and so always with a time
// limit.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace wg::os {

using Deadline = std::chrono::steady_clock::time_point;

// Ends waits on other threads, from then on.
class Alarm {
 public:
  Alarm();
  void Ring();
  bool rung() const { return rung_; }
  int descriptor() const { return event_.number(); }

 private:
  Descriptor event_;
  std::atomic<bool> rung_ = false;
};

enum class Direction : uint8_t { kIn, kOut, kEither };

// False at the deadline, or if the alarm has rung and the socket is not ready.
bool WaitUntilReady(int socket, Direction direction, Deadline deadline,
                    const Alarm* alarm = nullptr);

// These two throw an Error.
Descriptor ConnectTcp(const std::string& host, uint16_t port, Deadline deadline,
                      const Alarm* alarm = nullptr);
Descriptor ListenTcp(const std::string& host, uint16_t port);
uint16_t LocalPort(const Descriptor& socket);

struct Accepted {
  Descriptor socket;  // None if nobody waited, or if descriptors have run out.
  std::string peer;
};
Accepted AcceptTcp(const Descriptor& listener);

// These give the bytes moved, 0 if the connection has ended, and nothing if they would have to
// wait.
std::optional<size_t> ReceiveSome(int socket, std::span<char> into);
std::optional<size_t> SendSome(int socket, std::string_view bytes);

void StopSending(int socket);
// Makes every wait and transfer on it end, on any thread.
void Cut(int socket);

}  // namespace wg::os
