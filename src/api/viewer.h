// The dashboard for one person on one machine. Other users of that machine, and any page in that
// person's browser, can reach its port; only the token lets a request in.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/trace_api.h"
#include "net/listener.h"
#include "net/router.h"

namespace wg::api {

class LocalTraces;

// 128 random bits, in hexadecimal.
std::string NewToken();

class Viewer {
 public:
  // For `view --launch`. The routes that it adds are behind the token and its checks too.
  using AddLaunchRoutes = std::function<void(net::Router&, LocalTraces&)>;

  // Serves at once. Throws an Error. `awaited` is as for LocalTraces.
  Viewer(std::vector<std::string> paths, uint16_t port, bool awaited = false,
         const AddLaunchRoutes& add_launch_routes = {});

  // It ends with the token and a slash, so relative links carry the token.
  std::string url() const { return listener_->url() + prefix_ + "/"; }
  uint16_t port() const { return listener_->port(); }
  const net::Router& router() const { return router_; }

 private:
  net::Response Handle(net::Request& request) const;

  std::string prefix_;
  std::unique_ptr<TraceSource> traces_;
  net::Router router_;
  std::unique_ptr<net::Listener> listener_;
};

}  // namespace wg::api
