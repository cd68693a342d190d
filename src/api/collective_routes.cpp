// The ranks' sides of one collective, for the timeline's arrows. A span of the view
// `collective-calls` would not do: the sides need not run at the same time, and a large job makes
// thousands of other calls meanwhile.
#include <algorithm>
#include <set>

#include "analysis/ranks/names.h"
#include "api/routes.h"
#include "api/table_json.h"
#include "collectives/reader.h"
#include "model/ranks/rank_times.h"

namespace wg::api {
namespace {

using analysis::Table;
using analysis::Unit;
using collectives::Call;
using collectives::Traffic;
using store::kNull;

// With the call itself. A kernel that carries several messages is in several meetings.
std::set<uint32_t> SidesOf(const Traffic& traffic, uint32_t own) {
  std::set<uint32_t> sides{own};
  for (const collectives::Meeting& meeting : traffic.meetings) {
    const auto calls = traffic.CallsOf(meeting);
    if (std::ranges::find(calls, own) != calls.end()) sides.insert(calls.begin(), calls.end());
  }
  return sides;
}

void AddSides(Table& table, const store::Trace& trace, const Traffic& traffic, uint32_t own) {
  const std::set<uint32_t> sides = SidesOf(traffic, own);
  uint32_t last = traffic.calls[own].awaited;
  if (last == collectives::kNone &&
      std::ranges::any_of(sides, [&](uint32_t side) { return traffic.calls[side].awaited == own; }))
    last = own;
  for (const uint32_t side : sides) {
    const Call& call = traffic.calls[side];
    if (!call.timed()) continue;
    const collectives::Member& member = traffic.members[call.member];
    table.Add({analysis::OperationName(trace, call), member.rank, call.bytes, call.start_ns,
               call.end_ns, call.wait_ns, call.transfer_ns(), int64_t{side == last}, member.process,
               member.device, call.stream});
  }
}

}  // namespace

net::Response GetCollective(const TraceRequest& call) {
  const net::Request& request = call.request;
  const int64_t process = request.Integer("process", kNull);
  const int64_t device = request.Integer("device", kNull);
  const int64_t stream = request.Integer("stream", kNull);
  const auto snapshot = call.session.Current();
  const store::Trace& trace = snapshot->trace();
  Table table({{"name", Unit::kName},
               {"rank"},
               {"bytes", Unit::kBytes},
               {"start_ns", Unit::kTime},
               {"end_ns", Unit::kTime},
               {"wait_ns", Unit::kDuration},
               {"transfer_ns", Unit::kDuration},
               {"came_last"},
               {"process"},
               {"device"},
               {"stream"}});
  table.origin_ns = model::Selection(trace).origin_ns();
  const auto time_of = [&](std::string_view name) {
    return model::Clamped(model::WideSum{table.origin_ns} + RequiredTime(request, name));
  };
  const int64_t start_ns = time_of("start_ns"), end_ns = time_of("end_ns");
  if (end_ns < start_ns) throw net::HttpError(400, "end_ns must not be earlier than start_ns.");

  const auto look_in = [&](const model::RankStretch& stretch) {
    const Traffic& traffic = stretch.traffic;
    const auto own = std::ranges::find_if(traffic.calls, [&](const Call& one) {
      const collectives::Member& member = traffic.members[one.member];
      return one.start_ns == start_ns && one.end_ns == end_ns && one.stream == stream &&
             member.process == process && member.device == device && stretch.Owns(one);
    });
    if (own != traffic.calls.end())
      AddSides(table, trace, traffic, static_cast<uint32_t>(own - traffic.calls.begin()));
  };
  if (collectives::MayCommunicate(trace))
    model::ForEachRankStretch(trace, {start_ns, end_ns}, {}, look_in);
  JsonWriter json;
  WriteTable(json, table);
  return net::Response::Json(json.Take());
}

}  // namespace wg::api
