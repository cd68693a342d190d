#include <charconv>

#include "server/services.h"

namespace wg::server {

void AddRoute(http::Router& router, Services& services, std::string method, std::string pattern,
              Action action, uint64_t max_body_bytes) {
  const auto handler = [&services, action](http::Request& request) {
    try {
      return action(services, request);
    } catch (const upload::BadFields& error) {
      throw UsageError("{}", error.what());
    }
  };
  router.Add({std::move(method), std::move(pattern), handler, max_body_bytes});
}

upload::Fields BodyOf(http::Request& request) { return upload::Fields::Parse(request.ReadAll()); }

http::Response Done() { return http::Response::Json("{}"); }

http::Response Listing(std::string_view name, const std::vector<Row>& rows) {
  return http::Response::Json(fmt::format(R"({{"{}":{}}})", name, JsonArray(rows)));
}

int64_t NumberPart(const http::Request& request, std::string_view name) {
  const std::string_view text = request.Part(name);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    throw http::HttpError(404, "there is no such {}.", name);
  }
  return number;
}

http::Router AllRoutes(Services& services) {
  http::Router all;
  AddOpenRoutes(all, services);
  http::AddPageRoutes(all);

  http::Router guarded;
  AddAccountRoutes(guarded, services);
  AddProjectRoutes(guarded, services);
  AddCatalogueRoutes(guarded, services);
  AddUploadRoutes(guarded, services);
  http::AddTraceRoutes(guarded, services.library);

  // The guard is put on here, so that a route cannot forget it.
  for (http::Route route : guarded.routes()) {
    route.handler = [&services, inner = route.handler](http::Request& request) {
      request.parts.emplace_back(kUserPart, services.Who(request).name());
      return inner(request);
    };
    all.Add(std::move(route));
  }
  return all;
}

}  // namespace wg::server
