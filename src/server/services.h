// The parts of a running server, which its routes share.
#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "http/router.h"
#include "server/caller.h"
#include "server/data_folder.h"
#include "server/library.h"
#include "server/monitor.h"
#include "server/options.h"
#include "server/part_memory.h"
#include "server/throttle.h"
#include "server/uploads.h"
#include "upload/fields.h"

namespace wg::server {

struct Services {
  Services(DataFolder& occupied, Options chosen)
      : options(std::move(chosen)), folder(occupied), database(occupied.database()) {}

  Caller Who(const http::Request& request) { return Caller::Of(database, request); }

  const Options options;
  DataFolder& folder;
  Database& database;
  std::atomic<bool> stopping = false;
  Uploads uploads{folder, options};
  Library library{folder, options, stopping};
  Monitor monitor{options};
  Throttle logins_by_name{10, 5 * kMinuteMs};
  Throttle logins_by_address{50, 5 * kMinuteMs};
  PartMemory part_memory{192 << 20, std::chrono::milliseconds(200)};
  std::function<void()> wake_checkers = [] {};
};

// Anyone may use the first of these. The others are reached only with a session or a key.
void AddOpenRoutes(http::Router& router, Services& services);
void AddAccountRoutes(http::Router& router, Services& services);
void AddProjectRoutes(http::Router& router, Services& services);
void AddCatalogueRoutes(http::Router& router, Services& services);
void AddUploadRoutes(http::Router& router, Services& services);

// Every route, each behind its guard.
http::Router AllRoutes(Services& services);

using Action = http::Response (*)(Services&, http::Request&);
void AddRoute(http::Router& router, Services& services, std::string method, std::string pattern,
              Action action, uint64_t max_body_bytes = 64 << 10);

upload::Fields BodyOf(http::Request& request);
http::Response Done();
// {"NAME": [rows]}
http::Response Listing(std::string_view name, const std::vector<Row>& rows);
// What stood for {name} in the route, as a number.
int64_t NumberPart(const http::Request& request, std::string_view name);

}  // namespace wg::server
