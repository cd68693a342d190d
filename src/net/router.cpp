#include "net/router.h"

#include <algorithm>
#include "base/text.h"

namespace wg::net {
namespace {

std::optional<Pairs> Match(std::string_view pattern, std::string_view path) {
  if (std::ranges::count(pattern, '/') != std::ranges::count(path, '/')) return std::nullopt;
  Pairs parts;
  while (!pattern.empty() || !path.empty()) {
    const std::string_view wanted = TakeUntil(pattern, '/'), given = TakeUntil(path, '/');
    if (wanted.starts_with('{') && !given.empty()) {
      parts.emplace_back(wanted.substr(1, wanted.size() - 2), PercentDecoded(given));
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  return parts;
}

}  // namespace

Response Router::Dispatch(Request& request) const {
  std::string allowed;
  for (const Route& route : routes_) {
    std::optional<Pairs> parts = Match(route.pattern, request.path);
    if (!parts) continue;
    if (route.method != request.method) {
      allowed += (allowed.empty() ? "" : ", ") + route.method;
      continue;
    }
    request.parts = std::move(*parts);
    request.pattern = route.pattern;
    request.max_body_bytes = route.max_body_bytes;
    request.CheckBodySize();
    return route.handler(request);
  }
  if (allowed.empty()) throw HttpError(404, "there is nothing at {}.", request.path);
  Response response = Response::Failure(405, fmt::format("this route takes {}.", allowed));
  response.headers.emplace_back("Allow", allowed);
  return response;
}

}  // namespace wg::net
