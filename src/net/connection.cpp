#include "net/connection.h"

#include <boost/asio/ip/address.hpp>
#include <boost/asio/write.hpp>

#include "base/error.h"
#include "os/variable.h"

namespace wg::net {
namespace {

namespace asio = boost::asio;

// Where Debian, Red Hat, SUSE and Alpine keep the certificates that they trust.
constexpr std::array kSystemCertificates{"/etc/ssl/certs/ca-certificates.crt",
                                         "/etc/pki/tls/certs/ca-bundle.crt",
                                         "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

// Our OpenSSL would look for its configuration and certificates in a folder of the machine that
// built it, which on this one may be anybody's. Even a hash would read that configuration.
[[maybe_unused]] const int kIgnoresConfiguration =
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);

TlsContext NewTls(TlsContext::method method) {
  TlsContext context(method);
  context.set_options(TlsContext::no_tlsv1 | TlsContext::no_tlsv1_1 | SSL_OP_NO_RENEGOTIATION);
  return context;
}

// Asio has no words for an errno value that comes through OpenSSL 3.
std::string TlsReason(const ErrorCode& error) {
  const auto code = static_cast<unsigned>(error.value());
  return ERR_SYSTEM_ERROR(code) ? SystemMessage(ERR_GET_REASON(code)) : error.message();
}

}  // namespace

TlsContext ServerTls(const std::string& certificate_path, const std::string& key_path) {
  TlsContext context = NewTls(TlsContext::tls_server);
  // A key with a passphrase fails, rather than asking at the terminal.
  context.set_password_callback([](size_t, TlsContext::password_purpose) { return ""; });
  if (ErrorCode error; context.use_certificate_chain_file(certificate_path, error)) {
    throw Error("cannot use {} as a PEM certificate: {}.", certificate_path, TlsReason(error));
  }
  if (ErrorCode error; context.use_private_key_file(key_path, TlsContext::pem, error) ||
                       SSL_CTX_check_private_key(context.native_handle()) != 1) {
    throw Error("cannot use {} as the PEM key of {}: {}.", key_path, certificate_path,
                error ? TlsReason(error) : "it is another certificate's");
  }
  return context;
}

TlsContext ClientTls(const std::string& ca_file) {
  TlsContext context = NewTls(TlsContext::tls_client);
  context.set_verify_mode(asio::ssl::verify_peer);
  // A trusted certificate need not be a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.native_handle()),
                              X509_V_FLAG_PARTIAL_CHAIN);
  ErrorCode error;
  if (ca_file.empty()) {
    if (const std::string file = os::Variable("SSL_CERT_FILE"); !file.empty()) {
      std::ignore = context.load_verify_file(file, error);
    }
    const std::string folders = os::Variable("SSL_CERT_DIR");
    std::ignore = context.add_verify_path(folders.empty() ? "/etc/ssl/certs" : folders, error);
    for (const char* path : kSystemCertificates) {
      if (!context.load_verify_file(path, error)) break;
    }
  } else if (context.load_verify_file(ca_file, error)) {
    throw Error("cannot use {} as PEM certificates: {}.", ca_file, TlsReason(error));
  }
  return context;
}

Connection::executor_type Connection::get_executor() {
  static asio::io_context never_run;
  return never_run.get_executor();
}

ErrorCode Connection::StartTls(TlsContext& context, const std::string& host) {
  Connection below = *this;
  below.receive_limit_ = UINT64_MAX;
  tls_ = std::make_shared<asio::ssl::stream<Connection>>(std::move(below), context);
  ErrorCode error;
  if (host.empty()) return tls_->handshake(asio::ssl::stream_base::server, error);

  SSL* session = tls_->native_handle();
  if (SSL_set1_host(session, host.c_str()) != 1) throw Error("'{}' is no host's name.", host);
  ErrorCode not_an_address;
  asio::ip::make_address(host, not_an_address);
  if (not_an_address) SSL_set_tlsext_host_name(session, host.c_str());
  std::ignore = tls_->handshake(asio::ssl::stream_base::client, error);
  if (const auto verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    throw Error("the certificate is not trusted for {}: {}.", host,
                X509_verify_cert_error_string(verdict));
  }
  return error;
}

bool Connection::Wait(os::Direction direction) const {
  const os::Deadline stalled = os::Deadline::clock::now() + patience_->stall;
  return os::WaitUntilReady(socket_, direction, std::min(stalled, patience_->deadline),
                            patience_->alarm);
}

size_t Connection::Receive(std::span<char> into, ErrorCode& error) {
  error = {};
  if (received_bytes_ >= receive_limit_) error = asio::error::message_size;
  if (error) return 0;
  into = into.first(std::min<uint64_t>(into.size(), receive_limit_ - received_bytes_));
  std::optional<size_t> got;
  if (tls_) {
    got = tls_->read_some(asio::buffer(into.data(), into.size()), error);
    // Many close without ending TLS first. HTTP's own framing shows whether anything is missing.
    if (error == asio::ssl::error::stream_truncated) error = asio::error::eof;
  } else {
    while (!(got = os::ReceiveSome(socket_, into)) && Wait(os::Direction::kIn)) {
    }
    if (!got) error = asio::error::timed_out;
    if (got == 0) error = asio::error::eof;
  }
  received_bytes_ += got.value_or(0);
  return got.value_or(0);
}

void Connection::Send(std::string_view bytes, ErrorCode& error) {
  error = {};
  if (tls_) {
    asio::write(*tls_, asio::buffer(bytes.data(), bytes.size()), error);
    return;
  }
  const bool until_answered = patience_->write_until_answered;
  for (bool woken = false; !bytes.empty() && !error;) {
    const std::optional<size_t> sent = os::SendSome(socket_, bytes);
    bytes.remove_prefix(sent.value_or(0));
    // If a wait has ended and there is still no room, then input ended it.
    if (sent == 0 || (!sent && woken && until_answered)) error = asio::error::broken_pipe;
    woken = !sent && !error;
    if (woken && !Wait(until_answered ? os::Direction::kEither : os::Direction::kOut)) {
      error = asio::error::timed_out;
    }
  }
}

void Connection::Finish(std::chrono::milliseconds linger) {
  SetPatience({.stall = {}});  // TLS says goodbye, but waits for no answer.
  if (ErrorCode ignored; tls_) std::ignore = tls_->shutdown(ignored);
  os::StopSending(socket_);
  SetPatience({.deadline = os::Deadline::clock::now() + linger});
  std::array<char, 16 << 10> discarded;
  while (Wait(os::Direction::kIn) && os::ReceiveSome(socket_, discarded) != 0) {
  }
}

}  // namespace wg::net
