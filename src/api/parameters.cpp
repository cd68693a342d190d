#include "api/routes.h"
#include "base/text.h"

namespace wg::api {
namespace {

std::vector<int64_t> Numbers(const net::Request& request, std::string_view name) {
  std::vector<int64_t> numbers;
  for (const std::string& text : ListOf(request, name))
    numbers.push_back(net::WholeNumber(name, text));
  return numbers;
}

std::vector<std::string> Texts(const net::Request& request, std::string_view name) {
  std::vector<std::string> texts = request.QueryAll(name);
  std::erase(texts, "");
  return texts;
}

}  // namespace

model::Filter FilterOf(const net::Request& request) {
  model::Filter filter{
      .from_ns = request.Integer("from_ns", store::kNull, -kFarthestNs, kFarthestNs),
      .to_ns = request.Integer("to_ns", store::kNull, -kFarthestNs, kFarthestNs),
      .processes = Numbers(request, "process"),
      .pids = Numbers(request, "pid"),
      .ranks = Numbers(request, "rank"),
      .devices = Numbers(request, "device"),
      .streams = Numbers(request, "stream"),
      .kernels = Texts(request, "kernel"),
      .ranges = Texts(request, "range"),
      .in_range = request.Query("in_range").value_or(""),
      .in_no_range = request.Integer("in_no_range", 0, 0, 1) == 1};
  if (filter.to_ns != store::kNull && filter.to_ns <= filter.from_ns) {
    throw net::HttpError(400, "to_ns must be later than from_ns.");
  }
  return filter;
}

bool WantsCsv(const net::Request& request) {
  const std::string format = request.Query("format").value_or("json");
  if (format != "json" && format != "csv") throw net::HttpError(400, "format must be json or csv.");
  return format == "csv";
}

std::string Required(const net::Request& request, std::string_view name) {
  std::string value = request.Query(name).value_or("");
  if (value.empty()) throw net::HttpError(400, "the parameter {} is missing.", name);
  return value;
}

int64_t RequiredTime(const net::Request& request, std::string_view name) {
  return net::WholeNumber(name, Required(request, name), -kFarthestNs, kFarthestNs);
}

model::TimeSpan RequiredSpan(const net::Request& request) {
  const model::TimeSpan span{RequiredTime(request, "from_ns"), RequiredTime(request, "to_ns")};
  if (span.end_ns <= span.start_ns) throw net::HttpError(400, "to_ns must be later than from_ns.");
  return span;
}

std::vector<std::string> ListOf(const net::Request& request, std::string_view name) {
  std::vector<std::string> items;
  for (const std::string& list : request.QueryAll(name)) {
    for (std::string_view rest = list; !rest.empty();) items.emplace_back(TakeUntil(rest, ','));
  }
  return items;
}

}  // namespace wg::api
