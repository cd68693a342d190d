#include "net/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "base/error.h"

namespace wg::net {
namespace {

using Clock = std::chrono::steady_clock;

std::string TlsReason() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return SystemMessage(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "no reason given";
}

}  // namespace

TlsContext LoadTls(const std::string& certificate_path, const std::string& key_path) {
  if (certificate_path.empty() || key_path.empty()) {
    throw UsageError("TLS needs both a certificate and its key.");
  }
  // The system's configuration is for its own OpenSSL, and may name modules that ours cannot load.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) throw Error("cannot start TLS: {}.", TlsReason());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  // A key with a passphrase fails, rather than asking at the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate_path.c_str()) != 1) {
    throw Error("cannot use {} as a PEM certificate: {}.", certificate_path, TlsReason());
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), key_path.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    throw Error("cannot use {} as the PEM key of {}: {}.", key_path, certificate_path, TlsReason());
  }
  return context;
}

Connection::Connection(int socket, const TlsContext& tls)
    : socket_(socket), tls_(tls ? SSL_new(tls.get()) : nullptr, SSL_free) {
  if (!tls) return;
  if (!tls_ || SSL_set_fd(tls_.get(), socket) != 1) throw Error("cannot start TLS.");
  SSL_set_accept_state(tls_.get());
}

std::optional<size_t> Connection::Outcome(int result, size_t moved, os::Direction& wait_for) {
  if (result == 1) return moved;
  const int error = SSL_get_error(tls_.get(), result);
  ERR_clear_error();
  if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) {
    broken_ = true;
    return 0;
  }
  wait_for = error == SSL_ERROR_WANT_READ ? os::Direction::kIn : os::Direction::kOut;
  return std::nullopt;
}

std::optional<size_t> Connection::Receive(std::span<char> into, os::Deadline deadline,
                                          const os::Alarm* alarm) {
  for (os::Direction wait_for = os::Direction::kIn;;) {
    std::optional<size_t> got;
    if (tls_) {
      size_t moved = 0;
      const int result = SSL_read_ex(tls_.get(), into.data(), into.size(), &moved);
      got = Outcome(result, moved, wait_for);
    } else {
      got = os::ReceiveSome(socket_, into);
    }
    if (got || !os::WaitUntilReady(socket_, wait_for, deadline, alarm)) return got;
  }
}

void Connection::Send(std::string_view bytes, std::chrono::milliseconds stall) {
  for (os::Direction wait_for = os::Direction::kOut; !bytes.empty();) {
    std::optional<size_t> sent;
    if (tls_) {
      size_t moved = 0;
      const int result = SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &moved);
      sent = Outcome(result, moved, wait_for);
    } else {
      sent = os::SendSome(socket_, bytes);
    }
    if (sent ? *sent == 0 : !os::WaitUntilReady(socket_, wait_for, Clock::now() + stall)) {
      broken_ = true;
      throw Error("the client has gone, or has stopped reading.");
    }
    bytes.remove_prefix(sent.value_or(0));
  }
}

void Connection::Finish(std::chrono::milliseconds linger) {
  if (broken_) return;
  if (tls_) SSL_shutdown(tls_.get());
  os::StopSending(socket_);
  std::array<char, 16 << 10> discarded;
  const os::Deadline deadline = Clock::now() + linger;
  while (os::WaitUntilReady(socket_, os::Direction::kIn, deadline) &&
         os::ReceiveSome(socket_, discarded) != 0) {
  }
}

}  // namespace wg::net
