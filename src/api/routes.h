// The handlers behind trace_api.h, and the parameters that they share.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "api/trace_api.h"
#include "base/json.h"
#include "model/filter.h"
#include "session/served_trace.h"

namespace wg::api {

// A request about one trace, which it may see.
struct Call {
  net::Request& request;
  const std::string& name;
  session::ServedTrace& served;
  TraceSource& source;
};

net::Response GetState(const Call& call);
net::Response GetTracks(const Call& call);
net::Response GetTimeline(const Call& call);
net::Response GetEvent(const Call& call);
net::Response GetSpan(const Call& call);
net::Response GetSearch(const Call& call);
net::Response GetViews(const Call& call);
net::Response GetView(const Call& call);
net::Response GetSummary(const Call& call);
net::Response GetExplain(const Call& call);
net::Response GetDiff(const Call& call);
net::Response GetHistogram(const Call& call);
net::Response GetSchema(const Call& call);
net::Response PostSql(const Call& call);

// The whole of every track, with at most `most_events` of a row before it goes into buckets.
std::string WholeTimelineJson(const session::IndexedTrace& indexed, int64_t buckets,
                              size_t most_events);
std::string TracksJson(const session::IndexedTrace& indexed);
// The member `pending`.
void WritePending(JsonWriter& json, const session::IndexedTrace& indexed);

inline constexpr int64_t kDefaultRows = 1'000;
inline constexpr int64_t kMaxRows = 100'000;
// Two of these differ by less than 2^63.
inline constexpr int64_t kFarthestNs = store::kMaxTimeNs;

model::Filter FilterOf(const net::Request& request);
bool WantsCsv(const net::Request& request);
// Throws an HttpError if it is absent.
std::string Required(const net::Request& request, std::string_view name);
// Each `name` parameter, cut at its commas.
std::vector<std::string> ListOf(const net::Request& request, std::string_view name);
// Whether a text is the one that came to the client as `shown`: JSON spells out a stray byte.
std::function<bool(std::string_view)> IsShownAs(std::string shown);

}  // namespace wg::api
