#include "api/viewer.h"

#include <openssl/crypto.h>

#include <array>

#include "api/local_traces.h"
#include "base/json.h"

namespace wg::api {
namespace {

constexpr uint64_t kMaxDroppedBytes = uint64_t{64} << 30;

// Any other name may be an outside site's, made to point here. A tunnel may change the port.
bool IsLoopback(std::string_view host) {
  const size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

net::Response TakeDropped(LocalTraces& traces, net::Request& request) {
  std::string name = request.Query("name").value_or("").substr(0, 255);
  if (name.empty()) name = "dropped file";
  os::File file = os::File::CreateTemporary(name);
  std::vector<char> piece(256 << 10);
  while (const size_t size = request.Read(piece)) file.Write({piece.data(), size});
  const std::string id = traces.Adopt(std::move(file), name, request.body_bytes_read);
  return net::Response::Json(JsonWriter().BeginObject().Member("id", id).End().Take(), 201);
}

net::Response GetSession(bool launches) {
  JsonWriter json;
  json.BeginObject().Member("mode", "view").Member("version", WARPGLASS_VERSION);
  if (launches) json.Member("launch", true);
  return net::Response::Json(json.End().Take());
}

}  // namespace

std::string NewToken() {
  std::array<char, 16> bytes{};
  os::File::OpenForReading("/dev/urandom").Read(bytes);
  std::string token;
  for (const char byte : bytes) token += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return token;
}

Viewer::Viewer(std::vector<std::string> paths, uint16_t port, bool awaited,
               const AddLaunchRoutes& add_launch_routes)
    : prefix_("/" + NewToken()) {
  auto traces = std::make_unique<LocalTraces>(std::move(paths), awaited);
  const bool launches = add_launch_routes != nullptr;
  router_.Add({"GET", "/api/session", [launches](net::Request&) { return GetSession(launches); }});
  if (launches) add_launch_routes(router_, *traces);
  router_.Add({"POST", "/api/traces",
               [&local = *traces](net::Request& request) { return TakeDropped(local, request); },
               kMaxDroppedBytes});
  traces_ = std::move(traces);
  AddTraceRoutes(router_, *traces_);
  AddPageRoutes(router_);
  listener_ =
      std::make_unique<net::Listener>(net::ListenerOptions{.port = port},
                                      [this](net::Request& request) { return Handle(request); });
}

net::Response Viewer::Handle(net::Request& request) const {
  if (!IsLoopback(request.Header("host"))) {
    throw net::HttpError(403, "this server answers only as localhost or 127.0.0.1.");
  }
  net::RefuseCrossSite(request);
  if (request.path.size() < prefix_.size() ||
      CRYPTO_memcmp(request.path.data(), prefix_.data(), prefix_.size()) != 0) {
    throw net::HttpError(403,
                         "the token is missing or wrong. Open the whole URL that was printed.");
  }
  if (request.path == prefix_) return {.status = 308, .headers = {{"Location", prefix_ + "/"}}};
  request.path.erase(0, prefix_.size());
  return router_.Dispatch(request);
}

}  // namespace wg::api
