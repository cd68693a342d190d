#include "net/request_reader.h"

#include <algorithm>
#include <boost/beast/http/read.hpp>

#include "base/text.h"

namespace wg::net {
namespace {

namespace beast = boost::beast;
using Clock = std::chrono::steady_clock;

// A chunk's header can be padded at will, so the framing has a limit too. A chunk of one byte
// takes 6.
constexpr uint64_t kWireBytesPerBodyByte = 16;

bool IsTooLarge(const ErrorCode& error) {
  return error == beast::http::error::header_limit ||
         error == beast::http::error::buffer_overflow || error == boost::asio::error::message_size;
}

}  // namespace

RequestReader::RequestReader(Connection& connection, const ListenerOptions& options)
    : connection_(connection), options_(options), buffer_(options.max_header_bytes) {
  buffer_.reserve(buffer_.max_size());
}

std::optional<Request> RequestReader::Next(const os::Alarm& stopping) {
  // A first request has no idle time before it.
  const auto patience = parser_ ? options_.idle_timeout : options_.header_timeout;
  parser_.emplace();
  parser_->header_limit(options_.max_header_bytes);
  parser_->body_limit(UINT64_MAX);  // Request::Read holds each route to its own.
  start_byte_ = connection_.received_bytes() - buffer_.size();
  body_bytes_ = 0;
  waited_ = {};
  // Beast's own limit misses a header that comes a line at a time.
  connection_.SetReceiveLimit(start_byte_ + options_.max_header_bytes);
  if (buffer_.size() == 0) {
    connection_.SetPatience({.deadline = Clock::now() + patience, .alarm = &stopping});
    ErrorCode error;
    buffer_.commit(connection_.read_some(buffer_.prepare(buffer_.max_size()), error));
    if (error) return std::nullopt;
  }
  ReadHeader();
  return MakeRequest();
}

void RequestReader::ReadHeader() {
  connection_.SetPatience({.deadline = Clock::now() + options_.header_timeout});
  ErrorCode error;
  beast::http::read_header(connection_, buffer_, *parser_, error);
  if (IsTooLarge(error)) {
    throw HttpError(431, "the request's header is over {} bytes.", options_.max_header_bytes);
  }
  if (error == boost::asio::error::timed_out)
    throw HttpError(408, "the request's header took too long.");
  if (error) throw HttpError(400, "malformed request: {}.", error.message());
}

Request RequestReader::MakeRequest() {
  const auto& header = parser_->get();
  // A proxy in front might read any of these in another way.
  const size_t encodings = header.count(beast::http::field::transfer_encoding);
  if (encodings > 1 ||
      (encodings == 1 &&
       (!beast::iequals(header[beast::http::field::transfer_encoding], "chunked") ||
        header.count(beast::http::field::content_length) > 0))) {
    throw HttpError(400, "a body must either have a length or be chunked.");
  }
  if (header.count(beast::http::field::host) > 1) throw HttpError(400, "Host is given twice.");

  Request request = Request::For(std::string(header.method_string()), std::string(header.target()));
  for (const auto& field : header) {
    request.headers.emplace_back(Lowercase(std::string(field.name_string())),
                                 std::string(field.value()));
  }
  request.tls = connection_.tls();
  if (!parser_->chunked()) request.content_length = parser_->content_length().value_or(0);
  owes_continue_ = beast::iequals(header[beast::http::field::expect], "100-continue");
  request.body = [this](std::span<char> into) { return ReadBody(into); };
  return request;
}

size_t RequestReader::ReadBody(std::span<char> into) {
  if (into.empty() || parser_->is_done()) return 0;
  if (std::exchange(owes_continue_, false)) {
    ErrorCode shows_in_reading;
    connection_.Send("HTTP/1.1 100 Continue\r\n\r\n", shows_in_reading);
  }
  connection_.SetReceiveLimit(start_byte_ + 2 * uint64_t{options_.max_header_bytes} +
                              kWireBytesPerBodyByte * body_bytes_);
  auto& body = parser_->get().body();
  body.data = into.data();
  body.size = into.size();
  while (body.size == into.size() && !parser_->is_done()) ReadSomeOfBody();
  body_bytes_ += into.size() - body.size;
  return into.size() - body.size;
}

// Only time spent waiting counts against the client: the handler may be the slow one.
void RequestReader::ReadSomeOfBody() {
  const std::chrono::seconds earned(std::min<uint64_t>(
      body_bytes_ / std::max<uint64_t>(options_.min_bytes_per_second, 1), INT32_MAX));
  const Clock::time_point start = Clock::now();
  const Clock::duration debt = std::max<Clock::duration>(waited_ - earned, {});
  connection_.SetPatience({.deadline = start + options_.stall_timeout - debt});
  ErrorCode error;
  beast::http::read_some(connection_, buffer_, *parser_, error);
  waited_ += Clock::now() - start;
  if (!error || error == beast::http::error::need_buffer) return;
  if (IsTooLarge(error)) throw HttpError(413, "the body's chunks hold far more framing than data.");
  if (error == boost::asio::error::timed_out) {
    throw HttpError(408, "the request's body has stalled, or comes too slowly.");
  }
  throw HttpError(400, "the request's body is malformed or cut off: {}.", error.message());
}

}  // namespace wg::net
