// A connection as a blocking stream for Boost.Beast, in the clear or through TLS. Asio's own
// blocking sockets have no time limits, and are inherited by the programs that we start.
#pragma once

// clang-format off
#include <utility>  // Boost 1.74 needs it, and does not include it.
// clang-format on

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <chrono>
#include <memory>
#include <string>

#include "os/sockets/tcp.h"

namespace wg::net {

using ErrorCode = boost::system::error_code;
using TlsContext = boost::asio::ssl::context;

// These two throw an Error. The files are PEM; with no `ca_file`, the system's are trusted.
TlsContext ServerTls(const std::string& certificate_path, const std::string& key_path);
TlsContext ClientTls(const std::string& ca_file);

// When a read or a write stops waiting, and fails with `timed_out`.
struct Patience {
  std::chrono::milliseconds stall = std::chrono::hours(24);  // For any one wait.
  os::Deadline deadline = os::Deadline::max();
  const os::Alarm* alarm = nullptr;
  bool write_until_answered = false;  // A write that has to wait fails if there is input.
};

class Connection {
 public:
  // The socket must outlive it.
  explicit Connection(int socket) : socket_(socket) {}

  // From now on the bytes go through TLS, which may lie within another. A client gives the `host`
  // that the certificate must name, and gets an Error if it is not to be trusted.
  ErrorCode StartTls(TlsContext& context, const std::string& host = "");
  bool tls() const { return tls_ != nullptr; }

  void SetPatience(const Patience& patience) { *patience_ = patience; }
  // A read fails with `message_size` once so many bytes have come in all.
  void SetReceiveLimit(uint64_t bytes) { receive_limit_ = bytes; }
  uint64_t received_bytes() const { return received_bytes_; }

  // Receive gives at least one byte, and Send takes all, unless they set `error`.
  size_t Receive(std::span<char> into, ErrorCode& error);
  void Send(std::string_view bytes, ErrorCode& error);

  // Closing with unread input resets the connection, which can destroy an answer on its way. So
  // this discards input until the other side closes too, or `linger` has passed.
  void Finish(std::chrono::milliseconds linger);

  // The rest is what Asio asks of a stream.
  using lowest_layer_type = Connection;
  using executor_type = boost::asio::io_context::executor_type;
  Connection& lowest_layer() { return *this; }
  static executor_type get_executor();

  template <class Buffers>
  size_t read_some(const Buffers& buffers, ErrorCode& error) {
    const boost::asio::mutable_buffer first = *boost::asio::buffer_sequence_begin(buffers);
    return Receive({static_cast<char*>(first.data()), first.size()}, error);
  }
  // A header comes as many small buffers, which should not each be a packet.
  template <class Buffers>
  size_t write_some(const Buffers& buffers, ErrorCode& error) {
    std::array<char, 64 << 10> joined;
    const size_t size = boost::asio::buffer_copy(boost::asio::buffer(joined), buffers);
    Send({joined.data(), size}, error);
    return error ? 0 : size;
  }
  // Beast checks that the forms which throw are declared, but we never have it call them.
  size_t read_some(const auto& buffers);
  size_t write_some(const auto& buffers);

 private:
  bool Wait(os::Direction direction) const;

  int socket_;
  std::shared_ptr<Patience> patience_ = std::make_shared<Patience>();  // With the layers below.
  std::shared_ptr<boost::asio::ssl::stream<Connection>> tls_;
  uint64_t received_bytes_ = 0;
  uint64_t receive_limit_ = UINT64_MAX;
};

}  // namespace wg::net
