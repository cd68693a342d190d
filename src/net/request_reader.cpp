#include "net/request_reader.h"

#include <algorithm>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <cstring>
#include <functional>
#include <vector>

#include "base/lowercase.h"

namespace wg::net {
namespace {

namespace beast = boost::beast;
using Clock = std::chrono::steady_clock;

// A chunk's header can be padded at will, so the framing has a limit too. A chunk of one byte
// takes 6.
constexpr uint64_t kWireBytesPerBodyByte = 16;

std::string Copied(beast::string_view text) { return {text.data(), text.size()}; }

}  // namespace

class RequestReader::Impl {
 public:
  Impl(Connection& connection, const ListenerOptions& options)
      : connection_(connection), options_(options), buffer_(options.max_header_bytes) {}

  std::optional<Request> Next(const os::Alarm& stopping) {
    // A first request, with its handshake, has no idle time before it.
    const auto patience = parser_ ? options_.idle_timeout : options_.header_timeout;
    parser_.emplace();
    parser_->header_limit(options_.max_header_bytes);
    parser_->body_limit(UINT64_MAX);  // Request::Read holds each route to its own.
    wire_bytes_ = body_bytes_ = 0;
    waited_ = {};
    if (unread_.empty() && Fill(Clock::now() + patience, &stopping).value_or(0) == 0) return {};
    ReadHeader();
    return MakeRequest();
  }

  bool reusable() const { return BodyEnded() && parser_->keep_alive(); }
  bool takes_chunks() const { return parser_->get().version() >= 11; }

 private:
  void ReadHeader() {
    const os::Deadline deadline = Clock::now() + options_.header_timeout;
    for (;;) {
      const beast::error_code error = Parse();
      const bool needs_more = error == beast::http::error::need_more;
      if (error == beast::http::error::header_limit || wire_bytes_ > buffer_.size() ||
          (needs_more && wire_bytes_ + unread_.size() >= buffer_.size())) {
        throw HttpError(431, "the request's header is over {} bytes.", buffer_.size());
      }
      if (error && !needs_more) throw HttpError(400, "malformed request: {}.", error.message());
      if (parser_->is_header_done()) return;
      const std::optional<size_t> got = Fill(deadline);
      if (!got) throw HttpError(408, "the request's header took too long.");
      if (*got == 0) throw HttpError(400, "the request's header was cut off.");
    }
  }

  Request MakeRequest() {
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

    Request request = Request::For(Copied(header.method_string()), Copied(header.target()));
    for (const auto& field : header) {
      request.headers.emplace_back(Lowercase(Copied(field.name_string())), Copied(field.value()));
    }
    request.tls = connection_.tls();
    if (!parser_->chunked()) request.content_length = parser_->content_length().value_or(0);
    owes_continue_ = beast::iequals(header[beast::http::field::expect], "100-continue");
    request.body = [this](std::span<char> into) { return ReadBody(into); };
    return request;
  }

  uint64_t LengthLeft() const { return parser_->content_length().value_or(0) - body_bytes_; }
  bool BodyEnded() const {
    return parser_->is_header_done() &&
           (parser_->chunked() ? parser_->is_done() : LengthLeft() == 0);
  }

  size_t ReadBody(std::span<char> into) {
    if (into.empty() || BodyEnded()) return 0;
    if (std::exchange(owes_continue_, false)) {
      connection_.Send("HTTP/1.1 100 Continue\r\n\r\n", options_.stall_timeout);
    }
    const size_t got = parser_->chunked() ? ReadChunks(into) : ReadPlain(into);
    body_bytes_ += got;
    return got;
  }

  // A body with a length needs no parsing, so it goes from the socket straight to the reader.
  size_t ReadPlain(std::span<char> into) {
    into = into.first(std::min<uint64_t>(into.size(), LengthLeft()));
    if (unread_.empty()) {
      return WaitForBody([&](os::Deadline end) { return connection_.Receive(into, end); });
    }
    const size_t got = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(got);
    return got;
  }

  size_t ReadChunks(std::span<char> into) {
    auto& body = parser_->get().body();
    body.data = into.data();
    body.size = into.size();
    while (body.size > 0 && !parser_->is_done()) {
      const beast::error_code error = Parse();
      const size_t got = into.size() - body.size;
      if (wire_bytes_ > 2 * buffer_.size() + kWireBytesPerBodyByte * (body_bytes_ + got)) {
        throw HttpError(413, "the chunks of the body hold far more framing than data.");
      }
      if (error == beast::http::error::need_more) {
        if (got > 0) break;
        if (unread_.size() == buffer_.size())
          throw HttpError(413, "a chunk's header is too large.");
        WaitForBody([&](os::Deadline end) { return Fill(end); });
      } else if (error && error != beast::http::error::need_buffer) {
        throw HttpError(400, "malformed body: {}.", error.message());
      }
    }
    return into.size() - body.size;
  }

  // Only time spent waiting counts against the client: the handler may be the slow one.
  size_t WaitForBody(const std::function<std::optional<size_t>(os::Deadline)>& receive) {
    const std::chrono::seconds earned(std::min<uint64_t>(
        body_bytes_ / std::max<uint64_t>(options_.min_bytes_per_second, 1), INT32_MAX));
    const Clock::time_point start = Clock::now();
    const Clock::duration debt = std::max<Clock::duration>(waited_ - earned, {});
    const std::optional<size_t> got = receive(start + options_.stall_timeout - debt);
    waited_ += Clock::now() - start;
    if (!got) throw HttpError(408, "the request's body has stalled, or comes too slowly.");
    if (*got == 0) throw HttpError(400, "the request's body was cut off.");
    return *got;
  }

  beast::error_code Parse() {
    if (unread_.empty()) return beast::http::error::need_more;
    beast::error_code error;
    const size_t used =
        parser_->put(boost::asio::const_buffer(unread_.data(), unread_.size()), error);
    unread_.remove_prefix(used);
    wire_bytes_ += used;
    return error;
  }

  std::optional<size_t> Fill(os::Deadline deadline, const os::Alarm* alarm = nullptr) {
    const size_t kept = unread_.size();
    if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
    const auto got = connection_.Receive(std::span(buffer_).subspan(kept), deadline, alarm);
    unread_ = {buffer_.data(), kept + got.value_or(0)};
    return got;
  }

  Connection& connection_;
  const ListenerOptions& options_;
  std::vector<char> buffer_;
  std::string_view unread_;
  // The rest is of the present request.
  std::optional<beast::http::request_parser<beast::http::buffer_body>> parser_;
  uint64_t wire_bytes_ = 0;
  uint64_t body_bytes_ = 0;
  Clock::duration waited_{};
  bool owes_continue_ = false;
};

RequestReader::RequestReader(Connection& connection, const ListenerOptions& options)
    : impl_(std::make_unique<Impl>(connection, options)) {}
RequestReader::~RequestReader() = default;

std::optional<Request> RequestReader::Next(const os::Alarm& stopping) {
  return impl_->Next(stopping);
}
bool RequestReader::reusable() const { return impl_->reusable(); }
bool RequestReader::takes_chunks() const { return impl_->takes_chunks(); }

}  // namespace wg::net
