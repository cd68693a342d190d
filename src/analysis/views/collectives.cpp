#include <tuple>

#include "analysis/ranks/names.h"
#include "analysis/ranks/selected_calls.h"
#include "analysis/table/arrange.h"
#include "analysis/views/views.h"
#include "collectives/reader.h"

namespace wg::analysis {
namespace {

// Of the calls with one operation, communicator and size.
struct CollectiveSums {
  struct Transfers {
    int64_t calls = 0, time_ns = 0;
    double bus_bytes = 0;
  };

  int64_t size = kNull;
  int64_t wait_ns = kNull, exposed_ns = 0;
  Transfers matched, unmatched;
  std::map<int64_t, int64_t> awaited_ns;  // By the process that came last.
};

// "ranks 0-3", for each communicator.
std::vector<std::string> MembersInWords(const collectives::Traffic& traffic,
                                        const RankNames& names) {
  std::vector<std::string> texts;
  for (const collectives::Communicator& communicator : traffic.communicators) {
    std::vector<int64_t> processes;
    processes.reserve(communicator.members.size());
    for (const uint32_t member : communicator.members)
      processes.push_back(traffic.members[member].process);
    texts.push_back(names.Of(processes));
  }
  return texts;
}

const collectives::Communicator* CommunicatorOf(const collectives::Traffic& traffic,
                                                const collectives::Call& call) {
  return call.communicator != collectives::kNone ? &traffic.communicators[call.communicator]
                                                 : nullptr;
}

}  // namespace

Table CollectivesView(const Selection& selection) {
  const store::Trace& trace = selection.trace();
  const RankNames names(trace);
  // By name, communicator, members and bytes.
  std::map<std::tuple<std::string, std::string_view, std::string, int64_t>, CollectiveSums> rows;
  SelectedCalls calls(selection);
  const auto add = [&](const RankStretch& stretch) {
    const collectives::Traffic& traffic = stretch.traffic;
    const std::vector<std::string> members = MembersInWords(traffic, names);
    KeyMap<4, CollectiveSums*> known;
    for (size_t index = 0; index < traffic.calls.size(); ++index) {
      const collectives::Call& call = traffic.calls[index];
      if (!call.timed() || !calls.Selects(stretch, call)) continue;
      const collectives::Communicator* communicator = CommunicatorOf(traffic, call);
      CollectiveSums*& sums =
          known[{static_cast<int64_t>(call.operation), call.kernel, call.communicator, call.bytes}];
      if (sums == nullptr) {
        sums = &rows[{OperationName(trace, call), communicator != nullptr ? communicator->name : "",
                      communicator != nullptr ? members[call.communicator] : "", call.bytes}];
        if (communicator != nullptr) sums->size = communicator->size;
      }
      CollectiveSums::Transfers& transfers =
          call.wait_ns != kNull ? sums->matched : sums->unmatched;
      ++transfers.calls;
      AddTo(transfers.time_ns, call.transfer_ns());
      transfers.bus_bytes += traffic.BusBytes(call);
      AddTo(sums->wait_ns, call.wait_ns);
      AddTo(sums->exposed_ns,
            stretch.costs[index].exposed_wait_ns + stretch.costs[index].exposed_transfer_ns);
      if (call.awaited != collectives::kNone)
        AddTo(sums->awaited_ns[traffic.members[traffic.calls[call.awaited].member].process],
              call.wait_ns);
    }
  };
  if (collectives::MayCommunicate(trace)) calls.ForEachStretch(add);

  Table table({{"name", Unit::kName},
               {"communicator", Unit::kName, Priority::kUnlessEmpty},
               {"bytes", Unit::kBytes},
               {"calls", Unit::kCount},
               {"wait_ns", Unit::kDuration, Priority::kEssential},
               {"transfer_ns", Unit::kDuration, Priority::kEssential},
               {"bus_bytes_per_second", Unit::kRate},
               {"last_rank", Unit::kPlain, Priority::kUnlessEmpty},
               {"members", Unit::kName, Priority::kDetail},
               {"exposed_ns", Unit::kDuration, Priority::kDetail},
               {"unmatched", Unit::kCount, Priority::kUnlessZero},
               {"size", Unit::kCount, Priority::kDataOnly},
               {"total_ns", Unit::kDuration, Priority::kDataOnly}});
  for (const auto& [key, sums] : rows) {
    const auto& [name, communicator, members, bytes] = key;
    const CollectiveSums::Transfers& exact = sums.matched.calls > 0 ? sums.matched : sums.unmatched;
    const auto last =
        std::ranges::max_element(sums.awaited_ns, {}, [](const auto& each) { return each.second; });
    const int64_t transfer_ns = Clamped(WideSum{sums.matched.time_ns} + sums.unmatched.time_ns);
    table.Add({name, store::Text(communicator), bytes, sums.matched.calls + sums.unmatched.calls,
               sums.wait_ns, transfer_ns,
               exact.bus_bytes > 0 && exact.time_ns > 0
                   ? exact.bus_bytes / static_cast<double>(exact.time_ns) * 1e9
                   : store::kNullReal,
               last != sums.awaited_ns.end() ? names.RankOf(last->first) : kNull,
               store::Text(members), sums.exposed_ns, sums.unmatched.calls, sums.size,
               Clamped(WideSum{transfer_ns} + OrElse(sums.wait_ns, 0))});
  }
  table.notes = calls.Notes();
  return Arrange(std::move(table), {"total_ns"});
}

Table CollectiveCallsView(const Selection& selection) {
  const auto produce = [selection](const RowVisitor& visit) {
    const store::Trace& trace = selection.trace();
    if (!collectives::MayCommunicate(trace)) return;
    SelectedCalls calls(selection);
    int64_t earlier = 0;
    bool going = true;
    calls.ForEachStretch([&](const RankStretch& stretch) {
      const collectives::Traffic& traffic = stretch.traffic;
      std::vector<const collectives::Call*> in_order;
      for (const collectives::Call& call : traffic.calls) {
        if (going && calls.Selects(stretch, call)) in_order.push_back(&call);
      }
      std::ranges::stable_sort(
          in_order, {}, [](const auto* call) { return OrElse(call->start_ns, call->launch_ns); });
      for (const collectives::Call* call : in_order) {
        const collectives::Member& member = traffic.members[call->member];
        const collectives::Communicator* communicator = CommunicatorOf(traffic, *call);
        const collectives::Member none, *last = &none, *peer = &none;
        if (call->awaited != collectives::kNone)
          last = &traffic.members[traffic.calls[call->awaited].member];
        const bool is_matched = call->meeting != collectives::kNone;
        if (is_matched && traffic.meetings[call->meeting].is_message) {
          for (const uint32_t index : traffic.CallsOf(traffic.meetings[call->meeting])) {
            if (&traffic.calls[index] != call) peer = &traffic.members[traffic.calls[index].member];
          }
        }
        going = Give(
            {OperationName(trace, *call), member.rank, call->bytes, call->start_ns, call->end_ns,
             call->wait_ns, call->timed() ? call->transfer_ns() : kNull, last->rank, peer->rank,
             store::Text(communicator != nullptr ? communicator->name : ""), call->sequence,
             is_matched ? earlier + call->meeting + 1 : kNull, member.process, member.device,
             call->stream, last->process, call->launch_ns},
            visit);
        if (!going) return;
      }
      earlier += std::ssize(traffic.meetings);
    });
  };
  return {{{"name", Unit::kName},
           {"rank"},
           {"bytes", Unit::kBytes},
           {"start_ns", Unit::kTime},
           {"end_ns", Unit::kTime, Priority::kDataOnly},
           {"wait_ns", Unit::kDuration},
           {"transfer_ns", Unit::kDuration},
           {"last_rank"},
           {"peer_rank", Unit::kPlain, Priority::kUnlessEmpty},
           {"communicator", Unit::kName, Priority::kUnlessEmpty},
           {"sequence", Unit::kPlain, Priority::kUnlessEmpty},
           {"collective", Unit::kPlain, Priority::kDetail},
           {"process", Unit::kPlain, Priority::kDetail},
           {"device", Unit::kPlain, Priority::kDetail},
           {"stream", Unit::kPlain, Priority::kDetail},
           {"last_process", Unit::kPlain, Priority::kDataOnly},
           {"call_start_ns", Unit::kTime, Priority::kDataOnly}},
          produce};
}

}  // namespace wg::analysis
