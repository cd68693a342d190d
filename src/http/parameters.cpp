#include "export/inert.h"
#include "http/routes.h"

namespace wg::http {
namespace {

std::vector<int64_t> Numbers(const Request& request, std::string_view name) {
  std::vector<int64_t> numbers;
  for (const std::string& text : ListOf(request, name)) numbers.push_back(WholeNumber(name, text));
  return numbers;
}

std::vector<std::string> Texts(const Request& request, std::string_view name) {
  std::vector<std::string> texts = request.QueryAll(name);
  std::erase(texts, "");
  return texts;
}

std::string Quoted(std::string_view text) {
  std::string quoted;
  exports::AppendJsonString(text, quoted);
  return quoted;
}

}  // namespace

analysis::Filter FilterOf(const Request& request) {
  analysis::Filter filter{
      .from_ns = request.Integer("from_ns", store::kNull, -kFarthestNs, kFarthestNs),
      .to_ns = request.Integer("to_ns", store::kNull, -kFarthestNs, kFarthestNs),
      .processes = Numbers(request, "process"),
      .pids = Numbers(request, "pid"),
      .ranks = Numbers(request, "rank"),
      .devices = Numbers(request, "device"),
      .streams = Numbers(request, "stream"),
      .kernels = Texts(request, "kernel"),
      .ranges = Texts(request, "range")};
  if (filter.to_ns != store::kNull && filter.to_ns <= filter.from_ns) {
    throw HttpError(400, "to_ns must be later than from_ns.");
  }
  return filter;
}

bool WantsCsv(const Request& request) {
  const std::string format = request.Query("format").value_or("json");
  if (format != "json" && format != "csv") throw HttpError(400, "format must be json or csv.");
  return format == "csv";
}

std::string Required(const Request& request, std::string_view name) {
  std::string value = request.Query(name).value_or("");
  if (value.empty()) throw HttpError(400, "the parameter {} is missing.", name);
  return value;
}

std::vector<std::string> ListOf(const Request& request, std::string_view name) {
  std::vector<std::string> items;
  for (const std::string& list : request.QueryAll(name)) {
    for (std::string_view rest = list; !rest.empty();) items.emplace_back(Cut(rest, ','));
  }
  return items;
}

std::function<bool(std::string_view)> IsShownAs(std::string shown) {
  if (shown.find("\\x") == std::string::npos) {
    return [shown = std::move(shown)](std::string_view text) { return text == shown; };
  }
  return [quoted = Quoted(shown)](std::string_view text) { return Quoted(text) == quoted; };
}

}  // namespace wg::http
