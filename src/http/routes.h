// The handlers behind trace_api.h, and the parameters that they share.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analysis/filter.h"
#include "http/json.h"
#include "http/served_trace.h"
#include "http/trace_api.h"

namespace wg::http {

// A request about one trace, which it may see.
struct Call {
  Request& request;
  const std::string& name;
  ServedTrace& served;
  TraceSource& source;
};

Response GetState(const Call& call);
Response GetTracks(const Call& call);
Response GetTimeline(const Call& call);
Response GetEvent(const Call& call);
Response GetSpan(const Call& call);
Response GetSearch(const Call& call);
Response GetViews(const Call& call);
Response GetView(const Call& call);
Response GetSummary(const Call& call);
Response GetExplain(const Call& call);
Response GetDiff(const Call& call);
Response GetHistogram(const Call& call);
Response GetSchema(const Call& call);
Response PostSql(const Call& call);

// The whole of every track, with at most `most_events` of a row before it goes into buckets.
std::string WholeTimelineJson(const IndexedTrace& indexed, int64_t buckets, size_t most_events);
std::string TracksJson(const IndexedTrace& indexed);
// The member `pending`.
void WritePending(JsonWriter& json, const IndexedTrace& indexed);

inline constexpr int64_t kDefaultRows = 1'000;
inline constexpr int64_t kMaxRows = 100'000;
// Two of these differ by less than 2^63.
inline constexpr int64_t kFarthestNs = store::kMaxTimeNs;

analysis::Filter FilterOf(const Request& request);
bool WantsCsv(const Request& request);
// Throws an HttpError if it is absent.
std::string Required(const Request& request, std::string_view name);
// Each `name` parameter, cut at its commas.
std::vector<std::string> ListOf(const Request& request, std::string_view name);
// Whether a text is the one that came to the client as `shown`: JSON spells out a stray byte.
std::function<bool(std::string_view)> IsShownAs(std::string shown);

}  // namespace wg::http
