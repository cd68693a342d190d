// The routes under /api/traces that docs/api.md describes, over any source of traces.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "net/router.h"

namespace wg::session {
class Session;
}

namespace wg::api {

struct TraceEntry {
  std::string id;
  std::string name;
  uint64_t bytes = 0;
  int64_t modified_ms = 0;  // Since 1970.
};

struct FoundTrace {
  std::string name;
  std::shared_ptr<session::Session> trace;
};

// Decides what a request may see. Each route asks it before doing anything else, from any thread.
// It refuses by throwing an HttpError.
class TraceSource {
 public:
  virtual ~TraceSource() = default;
  virtual std::vector<TraceEntry> List(const net::Request& request) = 0;
  virtual FoundTrace Find(const net::Request& request, const std::string& id) = 0;
};

// GET /api/traces, and the routes under /api/traces/{trace}. The source must outlive the router.
void AddTraceRoutes(net::Router& router, TraceSource& source);

// GET /, /app.js and /app.css, which hold no data.
void AddPageRoutes(net::Router& router);

}  // namespace wg::api
