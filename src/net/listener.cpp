#include "net/listener.h"

#include <condition_variable>
#include <map>
#include <mutex>

#include "net/request_reader.h"
#include "net/respond.h"
#include "os/thread.h"

namespace wg::net {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

struct Listener::Impl {
  void AcceptAll() {
    while (!alarm.rung()) {
      if (!os::WaitUntilReady(socket.number(), os::Direction::kIn, Clock::now() + 1h, &alarm)) {
        continue;
      }
      os::Accepted accepted = os::AcceptTcp(socket);
      if (accepted.socket) {
        Start(std::move(accepted));
      } else {
        // With no descriptor to take it, the same client would wake us at once.
        os::WaitUntilReady(-1, os::Direction::kIn, Clock::now() + 10ms, &alarm);
      }
    }
    const std::lock_guard lock(mutex);
    socket.Close();
    changed.notify_all();
  }

  void Start(os::Accepted accepted) {
    const int client = accepted.socket.number();
    const auto serve = [this, client, peer = accepted.peer] {
      Serve(client, peer);
      const std::lock_guard lock(mutex);
      clients.erase(client);
      changed.notify_all();
    };
    const std::lock_guard lock(mutex);
    if (clients.size() < options.max_connections && os::StartBackgroundThread("wg-http", serve)) {
      clients[client] = std::move(accepted.socket);
    } else if (!tls) {
      Response refusal = Response::Failure(503, "too many connections.");
      refusal.headers.emplace_back("Retry-After", "1");
      Connection connection(client);
      connection.SetPatience({.stall = {}});
      uint64_t sent_bytes = 0;
      Respond(refusal, {}, connection, sent_bytes);
    }
  }

  void Serve(int client, const std::string& peer) noexcept {
    try {
      Connection connection(client);
      connection.SetPatience({.deadline = Clock::now() + options.header_timeout, .alarm = &alarm});
      if (tls && connection.StartTls(*tls)) return;
      RequestReader reader(connection, options);
      while (ServeRequest(connection, reader, peer)) {
      }
    } catch (const std::exception&) {
      os::Cut(client);  // Part of an answer may have gone out, so nothing more can be said.
    }
  }

  // Whether another may follow.
  bool ServeRequest(Connection& connection, RequestReader& reader, const std::string& peer) {
    std::optional<Request> request;
    std::optional<Response> response;
    try {
      request = reader.Next(alarm);
      if (!request) return false;
    } catch (const HttpError& error) {
      request.emplace();
      response = Response::Failure(error.status(), error.what());
    }
    const Clock::time_point start = Clock::now();
    request->peer = peer;
    Framing framing{.head_only = request->method == "HEAD"};
    if (!response) {
      if (framing.head_only) request->method = "GET";
      response = Answer(handler, *request);
      framing.chunks = reader.takes_chunks();
      framing.keep_alive = framing.chunks && reader.reusable() && !alarm.rung();
    }
    uint64_t sent_bytes = 0;
    connection.SetPatience({.stall = options.stall_timeout});
    const bool whole = Respond(*response, framing, connection, sent_bytes);
    if (options.log) options.log({*request, response->status, sent_bytes, Clock::now() - start});
    if (whole && !framing.keep_alive) connection.Finish(2s);
    return whole && framing.keep_alive;
  }

  ListenerOptions options;
  Handler handler;
  std::optional<TlsContext> tls;
  uint16_t port = 0;
  os::Alarm alarm;

  std::mutex mutex;
  std::condition_variable changed;
  os::Descriptor socket;  // Closed when the thread that accepts has ended.
  std::map<int, os::Descriptor> clients;
};

Listener::Listener(ListenerOptions options, Handler handler) : impl_(std::make_unique<Impl>()) {
  if (!options.tls_certificate.empty() || !options.tls_key.empty()) {
    impl_->tls = ServerTls(options.tls_certificate, options.tls_key);
  }
  impl_->socket = os::ListenTcp(options.host, options.port);
  impl_->port = os::LocalPort(impl_->socket);
  impl_->options = std::move(options);
  impl_->handler = std::move(handler);
  if (!os::StartBackgroundThread("wg-accept", [impl = impl_.get()] { impl->AcceptAll(); })) {
    throw Error("cannot start a thread to accept connections.");
  }
}

Listener::~Listener() { Stop(); }

uint16_t Listener::port() const { return impl_->port; }

std::string Listener::url() const {
  const std::string& host = impl_->options.host;
  return fmt::format("{}://{}:{}", impl_->tls ? "https" : "http",
                     host.find(':') == std::string::npos ? host : "[" + host + "]", impl_->port);
}

void Listener::Stop(std::chrono::milliseconds grace, const std::function<void()>& cancel_handlers) {
  impl_->alarm.Ring();
  std::unique_lock lock(impl_->mutex);
  const auto all_gone = [&] { return impl_->clients.empty(); };
  impl_->changed.wait(lock, [&] { return !impl_->socket; });
  impl_->changed.wait_for(lock, grace, all_gone);
  for (const auto& [client, owner] : impl_->clients) os::Cut(client);
  cancel_handlers();
  impl_->changed.wait(lock, all_gone);
}

}  // namespace wg::net
