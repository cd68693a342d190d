// The handlers behind trace_api.h, and the parameters that they share.
#pragma once

#include <string>
#include <string_view>

#include "api/trace_api.h"
#include "base/json.h"
#include "model/filter.h"
#include "model/numbers.h"
#include "session/session.h"

namespace wg::api {

// A request about one trace, which it may see.
struct TraceRequest {
  const net::Request& request;
  const std::string& body;
  const std::string& name;
  wg::session::Session& session;
  TraceSource& source;
};

net::Response GetState(const TraceRequest& call);
net::Response GetTracks(const TraceRequest& call);
net::Response GetTimeline(const TraceRequest& call);
net::Response GetEvent(const TraceRequest& call);
net::Response GetSpan(const TraceRequest& call);
net::Response GetSearch(const TraceRequest& call);
net::Response GetViews(const TraceRequest& call);
net::Response GetView(const TraceRequest& call);
net::Response GetSummary(const TraceRequest& call);
net::Response GetExplain(const TraceRequest& call);
net::Response GetDiff(const TraceRequest& call);
net::Response GetSection(const TraceRequest& call);
net::Response GetHistogram(const TraceRequest& call);
net::Response GetCollective(const TraceRequest& call);
net::Response GetSchema(const TraceRequest& call);
net::Response PostSql(const TraceRequest& call);

// What a reader must know of a timeline that is thinned to `most_events`, which may be null.
std::vector<std::string> TimelineNotes(const analysis::timeline::Timeline& timeline,
                                       int64_t most_events);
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
// Likewise, for a time, and for the span from `from_ns` to `to_ns`.
int64_t RequiredTime(const net::Request& request, std::string_view name);
model::TimeSpan RequiredSpan(const net::Request& request);
// Each `name` parameter, cut at its commas.
std::vector<std::string> ListOf(const net::Request& request, std::string_view name);

}  // namespace wg::api
