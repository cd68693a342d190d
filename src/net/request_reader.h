// Reads the requests of one connection with Boost.Beast, within limits of size and time.
#pragma once

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <optional>

#include "net/connection.h"
#include "net/listener.h"

namespace wg::net {

class RequestReader {
 public:
  RequestReader(Connection& connection, const ListenerOptions& options);

  // Waits for a header. Nothing if the connection ends, stays idle, or is idle at the alarm. Throws
  // an HttpError for a header that is malformed, too large or too slow. The request's body reads
  // from this object, until the next call.
  std::optional<Request> Next(const os::Alarm& stopping);

  // Of the last request: whether another may follow it, and whether its client knows chunks.
  bool reusable() const { return parser_->is_done() && parser_->keep_alive(); }
  bool takes_chunks() const { return parser_->get().version() >= 11; }

 private:
  void ReadHeader();
  Request MakeRequest();
  size_t ReadBody(std::span<char> into);
  void ReadSomeOfBody();

  Connection& connection_;
  const ListenerOptions& options_;
  boost::beast::flat_buffer buffer_;
  // The rest is of the present request.
  std::optional<boost::beast::http::request_parser<boost::beast::http::buffer_body>> parser_;
  uint64_t start_byte_ = 0;  // Among all that the connection has received.
  uint64_t body_bytes_ = 0;
  os::Deadline::duration waited_{};
  bool owes_continue_ = false;
};

}  // namespace wg::net
