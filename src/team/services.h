// The parts of a running server, which its routes share.
#pragma once

#include <algorithm>
#include <functional>
#include <string>

#include "base/memory_budget.h"
#include "net/router.h"
#include "team/accounts/caller.h"
#include "team/accounts/throttle.h"
#include "team/catalogue/library.h"
#include "team/fields.h"
#include "team/monitor.h"
#include "team/options.h"
#include "team/storage/data_folder.h"
#include "team/uploads/uploads.h"

namespace wg::team {

using net::HttpError;
using net::Request;
using net::Response;

struct Services {
  Services(DataFolder& occupied, Options chosen)
      : options(std::move(chosen)), folder(occupied), database(occupied.database()) {}

  Caller Who(const net::Request& request) { return Caller::Of(database, request); }

  const Options options;
  DataFolder& folder;
  Database& database;
  os::Alarm stopping;
  Uploads uploads{folder, options};
  Library library{folder, options, stopping};
  Monitor monitor{options};
  Throttle logins_by_name{10, 5 * kMinuteMs};
  Throttle logins_by_address{50, 5 * kMinuteMs};
  // For the parts of uploads on their way to the disk.
  Quota part_memory{std::clamp<int64_t>(MemoryBudget::bytes() / 16, kMaxPartBytes, 192 << 20)};
  std::function<void()> wake_checkers = [] {};
};

// Anyone may use the first of these. The others are reached only with a session or a key.
void AddOpenRoutes(net::Router& router, Services& services);
void AddAccountRoutes(net::Router& router, Services& services);
void AddProjectRoutes(net::Router& router, Services& services);
void AddCatalogueRoutes(net::Router& router, Services& services);
void AddUploadRoutes(net::Router& router, Services& services);

// Every route, each behind its guard.
net::Router AllRoutes(Services& services);

using Action = net::Response (*)(Services&, net::Request&);
void AddRoute(net::Router& router, Services& services, std::string method, std::string pattern,
              Action action, uint64_t max_body_bytes = 64 << 10);

Fields BodyOf(net::Request& request);
net::Response Done();
// {"NAME": [rows]}
net::Response Listing(std::string_view name, const std::vector<Row>& rows);
// What stood for {name} in the route, as a number.
int64_t NumberPart(const net::Request& request, std::string_view name);

}  // namespace wg::team
