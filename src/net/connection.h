// The bytes of one client, in the clear or through TLS.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "os/tcp.h"

struct ssl_ctx_st;
struct ssl_st;

namespace wg::net {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// From PEM files. Throws an Error.
TlsContext LoadTls(const std::string& certificate_path, const std::string& key_path);

class Connection {
 public:
  // The socket must outlive it. With TLS, the handshake is part of the first Receive.
  Connection(int socket, const TlsContext& tls);

  // 0 if the connection has ended; nothing at the deadline or the alarm.
  std::optional<size_t> Receive(std::span<char> into, os::Deadline deadline,
                                const os::Alarm* alarm = nullptr);
  // Throws an Error if the client has gone, or takes nothing for `stall`.
  void Send(std::string_view bytes, std::chrono::milliseconds stall);

  // Closing with unread input resets the connection, which can destroy an answer on its way. So
  // this discards input until the client closes too, or `linger` has passed.
  void Finish(std::chrono::milliseconds linger);

  bool tls() const { return tls_ != nullptr; }

 private:
  // Turns OpenSSL's result into that of os::ReceiveSome, and says what to wait for.
  std::optional<size_t> Outcome(int result, size_t moved, os::Direction& wait_for);

  int socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  bool broken_ = false;
};

}  // namespace wg::net
