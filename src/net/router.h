#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "net/message.h"

namespace wg::net {

struct Route {
  std::string method;
  std::string pattern;  // Such as /api/traces/{trace}/views/{view}. The first that fits wins.
  Handler handler;
  uint64_t max_body_bytes = 1 << 20;
};

// Add every route before the first request; then any number of threads may use it.
class Router {
 public:
  void Add(Route route) { routes_.push_back(std::move(route)); }
  std::span<const Route> routes() const { return routes_; }

  // Throws an HttpError (404, or 413 for a declared length), and whatever the handler throws.
  Response Dispatch(Request& request) const;

 private:
  std::vector<Route> routes_;
};

}  // namespace wg::net
