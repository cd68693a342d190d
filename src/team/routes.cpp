#include <charconv>

#include "base/json.h"
#include "team/services.h"

namespace wg::team {

void AddRoute(net::Router& router, Services& services, std::string method, std::string pattern,
              Action action, uint64_t max_body_bytes) {
  const auto handler = [&services, action](net::Request& request) {
    return action(services, request);
  };
  router.Add({std::move(method), std::move(pattern), handler, max_body_bytes});
}

Fields BodyOf(net::Request& request) { return Fields::Parse(request.ReadAll()); }

net::Response Done() { return net::Response::Json("{}"); }

net::Response Listing(std::string_view name, const std::vector<Row>& rows) {
  return net::Response::Json(
      JsonWriter().BeginObject().Key(name).Raw(JsonArray(rows)).End().Take());
}

int64_t NumberPart(const net::Request& request, std::string_view name) {
  const std::string_view text = request.Part(name);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    throw net::HttpError(404, "there is no such {}.", name);
  }
  return number;
}

net::Router AllRoutes(Services& services) {
  net::Router all;
  AddOpenRoutes(all, services);
  api::AddPageRoutes(all);

  net::Router guarded;
  AddAccountRoutes(guarded, services);
  AddProjectRoutes(guarded, services);
  AddCatalogueRoutes(guarded, services);
  AddUploadRoutes(guarded, services);
  api::AddTraceRoutes(guarded, services.library);

  // The guard is put on here, so that a route cannot forget it.
  for (net::Route route : guarded.routes()) {
    route.handler = [&services, inner = route.handler](net::Request& request) {
      request.parts.emplace_back(kUserPart, services.Who(request).name());
      return inner(request);
    };
    all.Add(std::move(route));
  }
  return all;
}

}  // namespace wg::team
