#include "net/client.h"

#include <openssl/evp.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "base/text.h"
#include "net/connection.h"
#include "net/socks.h"
#include "net/url.h"

namespace wg::net {
namespace {

namespace http = boost::beast::http;
using Outgoing = http::request<http::span_body<const char>>;

constexpr uint32_t kMostReplyHeaderBytes = 64 << 10;

std::string Base64(const std::string& bytes) {
  std::string text(2 * bytes.size() + 4, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()),
                              reinterpret_cast<const uint8_t*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

Url ServerUrl(const std::string& text) {
  const std::optional<Url> url = Url::Parse(text);
  if (url && (url->scheme == "http" || url->scheme == "https")) return *url;
  throw Error("'{}' is not a URL like https://HOST:PORT.", text);
}

}  // namespace

class Client::Impl {
 public:
  Impl(const std::string& url, ClientOptions options)
      : options_(std::move(options)), url_(ServerUrl(url)), proxy_(ProxyFor(url_)) {}

  Reply Send(const std::string& method, const std::string& path, const Pairs& headers,
             std::string_view body) {
    // An HTTP proxy takes plain requests itself, and is a tunnel for the others.
    const bool to_proxy = proxy_ && proxy_->scheme != "socks5" && url_.scheme == "http";
    Outgoing request = to_proxy ? ForProxy(method, "http://" + url_.authority + url_.path + path)
                                : Begin(method, url_.path + path);
    for (const auto& [name, value] : headers) request.set(name, value);
    request.body() = {body.data(), body.size()};
    request.prepare_payload();
    try {
      if (options_.cancelled != nullptr && options_.cancelled->rung()) {
        throw Unavailable("the request was called off.");
      }
      // The server may have closed a connection that was kept, so then a new one is tried.
      std::optional<Reply> reply = connection_ ? Exchange(request) : std::nullopt;
      if (reply) return std::move(*reply);
      Connect();
      reply = Exchange(request);
      if (reply) return std::move(*reply);
      throw Unavailable("the server closed the connection with no answer.");
    } catch (const std::exception&) {
      connection_.reset();
      throw;
    }
  }

 private:
  Outgoing Begin(const std::string& method, const std::string& target) const {
    Outgoing request;
    request.method_string(method);
    request.target(target);
    request.set(http::field::host, url_.authority);
    request.set(http::field::user_agent, "warpglass/" WARPGLASS_VERSION);
    return request;
  }

  Outgoing ForProxy(const std::string& method, const std::string& target) const {
    Outgoing request = Begin(method, target);
    if (!proxy_->credentials.empty()) {
      request.set(http::field::proxy_authorization,
                  "Basic " + Base64(PercentDecoded(proxy_->credentials)));
    }
    return request;
  }

  void Connect() {
    const Url& first = proxy_ ? *proxy_ : url_;
    const os::Deadline deadline = os::Deadline::clock::now() + options_.connect_timeout;
    try {
      const std::string host = first.host.ends_with(".localhost") ? "localhost" : first.host;
      socket_ = os::ConnectTcp(host, first.port, deadline, options_.cancelled);
    } catch (const Error& error) {
      throw Unavailable("{}", error.what());
    }
    connection_.emplace(socket_.number());
    connection_->SetPatience({.deadline = deadline, .alarm = options_.cancelled});
    if (proxy_ && proxy_->scheme == "https") StartTls(proxy_->host, "");
    if (proxy_ && proxy_->scheme == "socks5") {
      ConnectThroughSocks(*connection_, *proxy_, url_);
    } else if (proxy_ && url_.scheme == "https") {
      OpenTunnel();
    }
    if (url_.scheme == "https") StartTls(url_.host, options_.ca_file);
  }

  void StartTls(const std::string& host, const std::string& ca_file) {
    if (!trust_.contains(ca_file)) trust_.emplace(ca_file, ClientTls(ca_file));
    if (const ErrorCode error = connection_->StartTls(trust_.at(ca_file), host)) {
      throw Unavailable("cannot start TLS with {}: {}.", host, error.message());
    }
  }

  void OpenTunnel() {
    const bool is_ipv6 = url_.host.find(':') != std::string::npos;
    const std::string target =
        fmt::format("{}:{}", is_ipv6 ? "[" + url_.host + "]" : url_.host, url_.port);
    Outgoing request = ForProxy("CONNECT", target);
    request.set(http::field::host, target);
    ErrorCode error;
    http::write(*connection_, request, error);
    const int status = Receive(false).value_or(Reply{}).status;
    if (status / 100 == 2) return;
    if (status / 100 == 4) throw Error("the proxy refused {} with status {}.", target, status);
    throw Unavailable("the proxy did not reach {}: its status was {}.", target, status);
  }

  // Nothing if the connection ended before the reply began.
  std::optional<Reply> Exchange(const Outgoing& request) {
    // A server may refuse a request before it has taken the body. TLS has input of its own.
    connection_->SetPatience({.stall = options_.stall_timeout,
                              .alarm = options_.cancelled,
                              .write_until_answered = !connection_->tls()});
    ErrorCode unsent;
    http::write(*connection_, request, unsent);
    if (unsent == boost::asio::error::timed_out) connection_->SetPatience({.stall = {}});
    std::optional<Reply> reply = Receive(true);
    if (unsent) connection_.reset();
    return reply;
  }

  std::optional<Reply> Receive(bool with_body) {
    const uint64_t start_byte = connection_->received_bytes();
    connection_->SetReceiveLimit(start_byte + kMostReplyHeaderBytes + 2 * options_.max_reply_bytes);
    boost::beast::flat_buffer buffer;
    std::optional<http::response_parser<http::string_body>> parser;
    ErrorCode error;
    // A status of 1xx is only an interim answer.
    while (!error && (!parser || parser->get().result_int() < 200)) {
      parser.emplace().header_limit(kMostReplyHeaderBytes);
      parser->body_limit(options_.max_reply_bytes);
      http::read_header(*connection_, buffer, *parser, error);
    }
    if (!error && with_body) http::read(*connection_, buffer, *parser, error);
    if (error == boost::asio::error::timed_out)
      throw Unavailable("the server took too long to answer.");
    if (error && connection_->received_bytes() == start_byte) return std::nullopt;
    if (error == http::error::body_limit || error == boost::asio::error::message_size) {
      throw Error("the reply is over {} bytes.", options_.max_reply_bytes);
    }
    if (error == http::error::partial_message)
      throw Unavailable("the server's answer was cut off.");
    if (error) throw Unavailable("the server's answer is not HTTP: {}.", error.message());

    if (with_body && (!parser->keep_alive() || buffer.size() != 0)) connection_.reset();
    auto message = parser->release();
    Reply reply{.status = static_cast<int>(message.result_int()),
                .body = std::move(message.body())};
    for (const auto& field : message) {
      reply.headers[Lowercase(std::string(field.name_string()))] = std::string(field.value());
    }
    return reply;
  }

  const ClientOptions options_;
  const Url url_;
  const std::optional<Url> proxy_;
  std::map<std::string, TlsContext> trust_;  // By the file of certificates, which is slow to load.
  os::Descriptor socket_;
  std::optional<Connection> connection_;
};

Client::Client(const std::string& url, ClientOptions options)
    : impl_(std::make_unique<Impl>(url, std::move(options))) {}
Client::~Client() = default;

Reply Client::Send(const std::string& method, const std::string& path, const Pairs& headers,
                   std::string_view body) {
  return impl_->Send(method, path, headers, body);
}

}  // namespace wg::net
